"""Read from a part's facts the statements that analysis acts on."""

import re
from collections.abc import Mapping
from dataclasses import replace

from ...model import Stated, Traits
from ...model.chip import Chip

_Facts = Mapping[str, str | int | float]


def stated_in(facts: _Facts) -> Stated:
    """A layout or an export can give a fact of any type. One of the wrong type states nothing."""

    def text(key: str) -> str | None:
        return str(facts[key]) if facts.get(key) else None

    def number(key: str) -> float | None:
        value = facts.get(key)
        return None if isinstance(value, str) else value

    def whole(key: str) -> int | None:
        value = number(key)
        return None if value is None else int(value)

    outliers = text("outlier_weights")
    cpu_mhz = re.search(r"@([0-9]{1,4})(?:/[0-9]{1,4})?MHz", text("device") or "")
    npu_mhz, core_gmacs = number("clock_mhz"), number("peak_gmacs_per_core")
    return Stated(
        device=text("device"),
        chip=_chip(text("device")),
        cpu_clock_hz=int(cpu_mhz[1]) * 1e6 if cpu_mhz else None,
        npu_clock_hz=npu_mhz and npu_mhz * 1e6,
        core_macs_per_s=core_gmacs and core_gmacs * 1e9,
        memory_settings=tuple(filter(None, map(text, ("system_config", "memory_mode")))),
        threads=whole("threads"),
        has_random_inputs=text("inputs") == "random",
        ram_is_of_process=any(
            key in facts for key in ("peak_memory_bytes", "overall_memory_bytes")
        ),
        is_best="written_as" in facts,
        missed_target=text("missed_target"),
        close_call_cosine=number("close_call_cosine"),
        score=number("score") if "score_of" in facts else None,
        score_label=text("score_of"),
        score_is_cost=text("score_is_better") == "lower",
        was_busy="cpu_share_pct" in facts,
        macs=number("model_macs"),
        weights_bytes=whole("weights_bytes"),
        accelerator_us=number("accelerator_time_us"),
        remote_call_us=number("rpc_time_us"),
        outside_executor_us=number("outside_executor_us"),
        span_us=number("span_us"),
        profiler_overhead_pct=number("profiler_overhead_pct"),
        prompt_tokens=whole("prompt_tokens"),
        time_to_first_token_us=number("time_to_first_token_us"),
        tokens_per_second=number("tokens_per_second"),
        subgraphs=whole("subgraphs") or whole("delegated_subgraphs"),
        fallback_reason=text("fallback_reason"),
        outlier_weights=tuple(outliers.split(", ")) if outliers else (),
        arena_missing_bytes=whole("arena_missing_bytes"),
        load_error=text("load_error"),
        load_fix=text("load_fix"),
        kernels=text("arena_kernels"),
        activation_segments=whole("activation_segments"),
    )


def _chip(device: str | None) -> Chip | None:
    if device is None:
        return None
    from ..chips import chip_of_device

    return chip_of_device(device)


def without_followed_tips(traits: Traits, facts: _Facts) -> Traits:
    """Drop the advice to set an option that the facts show to be set."""
    settings = [f"{name}={value}" for name, value in facts.items()]
    tips = (tip for tip in traits.tips if not any(re.search(tip.unless, one) for one in settings))
    return replace(traits, tips=tuple(tips))
