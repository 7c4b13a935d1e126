"""Which operators to leave in float, where a quantized model is no faster."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

import polars as pl

from ...model import WEIGHTED_FAMILIES, Network, Profile, op_family
from ...model.units import short
from .plan import Snippet, snippets

#: INT8 is worth its error only below this share of the float model's time.
_FASTER = 0.9
#: Without the float model, conversions that take this share are the sign.
_CONVERTING_SHARE = 0.1
_INTEGERS = ("int8", "uint8")


@dataclass(frozen=True)
class FloatAdvice:
    reason: str
    #: Types of operators.
    leave_in_float: tuple[str, ...]
    snippets: tuple[Snippet, ...]


def is_quantized(profile: Profile) -> bool:
    nodes = profile.model.network.nodes if profile.model else ()
    return any(node.op == "QuantizeLinear" for node in nodes)


def float_advice(profile: Profile, others: Sequence[Profile]) -> FloatAdvice | None:
    """`others` may hold the float model's profile. Both need their models."""
    has_template = any(one.plan == "speed" for one in profile.traits.templates)
    if profile.model is None or not (has_template and is_quantized(profile)):
        return None
    floats = (one for one in others if one.model and one.format == profile.format)
    exact = next((one for one in floats if not is_quantized(one)), None)
    times = _times_by_family(profile)
    reason = _reason(profile, exact, times)
    if reason is None:
        return None
    network = profile.model.network
    ops = dict.fromkeys(node.op for node in network.nodes if not node.is_constant)
    kept = {op for op in ops if op_family(op) in WEIGHTED_FAMILIES}
    is_transformer = _macs(network, "matmul") > _macs(network, "conv")
    if not is_transformer:
        # Between convolutions, an operator that stays an integer one saves two conversions.
        kept |= _integer_ops(profile, times, exact and _times_by_family(exact))
    left = tuple(op for op in ops if op not in kept and op_family(op) != "convert")
    source = PurePath(exact.model.network.source if exact and exact.model else "float.onnx")
    values = {
        # The quantizer takes these into the operator before them, if they are in its list.
        "integer_ops": sorted(kept | (set() if is_transformer else {"Relu", "Clip"})),
        "float_model": str(source),
        "new_model": str(source.with_name(f"{source.stem}_dynamic.onnx")),
    }
    plans = ["speed"] if left else []
    if is_transformer:
        plans.append("speed for transformers")
    elif _has_float_convolutions(profile):
        plans = ["speed for float kernels"]
    texts = (
        one for plan in plans for one in snippets(profile.traits.templates, plan, profile, values)
    )
    return FloatAdvice(reason, left, tuple(texts))


def _reason(profile: Profile, exact: Profile | None, times: dict[str, float]) -> str | None:
    total_us = sum(times.values())
    share = times.get("convert", 0) / total_us if total_us else 0
    converting = f"Conversions take {share:.0%} of the time of the layers."
    if exact is None:
        return converting if share >= _CONVERTING_SHARE else None
    ours, theirs = (one.latency_us or one.total("time_us") or 0 for one in (profile, exact))
    if ours < _FASTER * theirs:
        return None
    figures = f"{short(ours, 'time')}, and in float {short(theirs, 'time')}"
    return f"INT8 is {'no' if ours >= theirs else 'hardly'} faster: {figures}. {converting}"


def _times_by_family(profile: Profile) -> dict[str, float]:
    return dict(profile.layers.group_by("op_family").agg(pl.col("time_us").sum()).iter_rows())


def _has_float_convolutions(profile: Profile) -> bool:
    """Whether most of their time on the CPU is spent in float, in spite of the quantization."""
    convolutions = profile.layers.filter(op_family="conv", unit="CPU")
    in_float = convolutions.filter(~pl.col("common_dtype").is_in(_INTEGERS))
    return float(in_float["time_us"].sum()) > float(convolutions["time_us"].sum()) / 2


def _macs(network: Network, family: str) -> float:
    return sum(
        (node.macs_per_value or 0) * (network.tensor(node.outputs[0]).size_bytes or 1)
        for node in network.nodes
        if node.outputs and op_family(node.op) == family
    )


def _integer_ops(
    profile: Profile, times: dict[str, float], float_times: dict[str, float] | None
) -> set[str]:
    """The types that always ran as integers, and gain more than the conversions would cost."""
    assert profile.model is not None
    as_integers: dict[str, bool] = {}
    for index, dtype, family in profile.layers["index", "common_dtype", "op_family"].iter_rows():
        limit_us = (float_times or {}).get(family, times[family]) + times.get("convert", 0)
        for at in profile.model.nodes.get(index, ()):
            op = profile.model.network.nodes[at].op
            is_good = dtype in _INTEGERS and times[family] <= limit_us
            as_integers[op] = as_integers.get(op, True) and is_good
    return {op for op, is_good in as_integers.items() if is_good and op_family(op) != "convert"}
