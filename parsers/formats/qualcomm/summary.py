"""The whole-model figures of an AI Hub profile, under their own names or a digest's."""

import re
from statistics import median
from typing import Any

from ....model import kind_of
from ...input.values import Facts, amount, as_list

#: Where digests count the layers on each unit.
UNIT_COUNTS = ("ops_per_compute_unit", "layers_by_compute_unit")

_LAYER_COUNTS = ("ops_total", "total_ops", "total_layers", "num_layers")
_LATENCY = ("estimated_inference_time", "inference_time")
_TIME_UNITS = {"": 1, "_us": 1, "_ms": 1000}
_TIMES = {
    "first_load_us": ("first_load_time",),
    "warm_load_us": ("warm_load_time",),
    "compile_us": ("compile_time",),
}
_SIZES = {
    "peak_memory_bytes": (
        "estimated_inference_peak_memory",
        "inference_peak_memory",
        "peak_memory",
    ),
    "first_load_peak_memory_bytes": ("first_load_peak_memory",),
    "warm_load_peak_memory_bytes": ("warm_load_peak_memory",),
    "compile_peak_memory_bytes": ("compile_peak_memory",),
}
_RANGES = ("inference_memory_peak", "inference_memory_increase")
_MAX_OTHER_FACTS = 20
_MAX_FACT_CHARS = 200


def latency_us(summary: dict[str, Any]) -> float | None:
    """The headline figure, which is the fastest of the timed inferences."""
    return _time_us(summary, _LATENCY) or min(inference_times_us(summary), default=None)


def stated_layers(summary: dict[str, Any]) -> int | None:
    """How many layers a digest says that the model has."""
    counts = [amount(summary.get(key)) for key in _LAYER_COUNTS]
    for key in UNIT_COUNTS:
        if hasattr(summary.get(key), "values"):
            counts.append(sum(amount(count) or 0 for count in summary[key].values()))
    return next((int(count) for count in counts if count), None)


def facts_of(summary: dict[str, Any]) -> Facts:
    device: Any = summary.get("device") or summary.get("device_name")
    device = device.get("name") if hasattr(device, "keys") else device
    facts: Facts = {"device": device[:_MAX_FACT_CHARS]} if isinstance(device, str) else {}
    # AI Hub writes 0 for a step that it did not measure.
    facts |= {fact: us for fact, stems in _TIMES.items() if (us := _time_us(summary, stems))}
    for fact, stems in _SIZES.items():
        sizes = (amount(summary.get(stem + unit)) for stem in stems for unit in ("", "_bytes"))
        if size := next(filter(None, sizes), None):
            facts[fact] = int(size)
    if samples := inference_times_us(summary):
        facts |= {"median_latency_us": median(samples), "timed_inferences": len(samples)}
    for stem in _RANGES:
        bounds = [_signed(bound) for bound in as_list(summary.get(f"{stem}_range"))]
        if len(bounds) == 2 and any(bounds):
            named = zip((f"{stem}_min_bytes", f"{stem}_max_bytes"), bounds, strict=True)
            facts |= {key: bound for key, bound in named if bound is not None}
    return facts | {key: value for key, value in _others(summary).items() if key not in facts}


def ram_of(facts: Facts) -> dict[str, int]:
    """The top of the range that Qualcomm's own tools report; else the deprecated older figure."""
    for key in ("inference_memory_peak_max_bytes", "peak_memory_bytes"):
        peak = facts.get(key)
        if isinstance(peak, int) and peak > 0:
            return {"inference peak": peak}
    return {}


def _time_us(summary: dict[str, Any], stems: tuple[str, ...]) -> float | None:
    times = (
        amount(summary.get(stem + unit), scale)
        for stem in stems
        for unit, scale in _TIME_UNITS.items()
        # This name is a user's, not AI Hub's, so without a unit it could be in any.
        if stem + unit != "inference_time"
    )
    return next(filter(None, times), None)


def inference_times_us(summary: dict[str, Any]) -> list[float]:
    return [time for time in map(amount, as_list(summary.get("all_inference_times"))) if time]


def _signed(value: object) -> int | None:
    """Memory that shrank is written as a negative number wrapped to 64 bits."""
    if isinstance(value, bool) or not isinstance(value, int) or not -(2**63) <= value < 2**64:
        return None
    return value - 2**64 if value >= 2**63 else value


def _others(summary: dict[str, Any]) -> Facts:
    """Whatever else a digest's author noted, such as the precision or the input's shape."""
    stems = [*_LATENCY, *(stem for group in (_TIMES | _SIZES).values() for stem in group)]
    taken = {stem + unit for stem in stems for unit in (*_TIME_UNITS, "_bytes")}
    taken |= {*_LAYER_COUNTS, "device_name", "model", "model_name"}
    facts: Facts = {}
    for key, value in summary.items():
        name = re.sub(r"[^a-z0-9]+", "_", key[:60].lower()).strip("_")
        if not name or name in taken or len(facts) == _MAX_OTHER_FACTS:
            continue
        if name in ("input", "input_shape") and (sizes := as_list(value)):
            facts["input_shape"] = "x".join(map(str, sizes))[:_MAX_FACT_CHARS]
        elif isinstance(value, str):
            if value and kind_of(name) is None:
                facts[name] = value[:_MAX_FACT_CHARS]
        elif amount(value) is not None:
            facts[name] = value
    return facts
