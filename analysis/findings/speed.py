"""Rules on where the time goes."""

import polars as pl

from ...model import Profile
from ...model.units import counted, short
from ..totals import fallback_cost, fallback_share, fallback_units, uncosted
from .finding import Finding, cost_text, indexes, top_ops

FALLBACK_SHARE, FALLBACK_PROBLEM_SHARE = 0.03, 0.10
SINGLE_CORE_SHARE = 0.25
MOVEMENT_SHARE = 0.15
LATENCY_GAP = 0.10


def cpu_fallback(profile: Profile) -> Finding | None:
    fallen = profile.layers.filter("fallback")
    if fallen.is_empty():
        return None
    time_us, share = fallback_cost(profile, "time_us"), fallback_share(profile)
    if share is not None and share < FALLBACK_SHARE:
        return None
    one = fallen.height == 1
    units = " and ".join(fallback_units(profile))
    ops = top_ops(fallen, None if share is None else "time_us")
    message = f"{counted(fallen.height, 'layer')}{ops} {'runs' if one else 'run'} on the {units}"
    if time_us is None or share is None:
        message += " at a cost that this report does not give"
    else:
        message += f" for {cost_text(profile, 'time_us', time_us)}, {share:.1%} of the time"
    if (pieces := _pieces(profile)) > 1:
        message += f", cutting the accelerator's work into {pieces} pieces"
    elif pieces:
        message += "; the accelerator's work stays in one piece"
    return Finding(
        "cpu-fallback",
        "problem" if share and share >= FALLBACK_PROBLEM_SHARE else "warning",
        message + ".",
        indexes(fallen),
        "Check these layers against the accelerator's operator list. Replace those in "
        "mid-network, and move those at either end into pre- or post-processing.",
    )


def _pieces(profile: Profile) -> int:
    """How many separate stretches the accelerator runs; 0 if the report cannot tell."""
    placed = profile.layers.filter(pl.col("role") == "compute", pl.col("unit").is_not_null())
    # Parallel branches interleave in a listing, so the tool's own numbering is better.
    if subgraphs := placed.filter(~pl.col("fallback"))["subgraph"].drop_nulls().n_unique():
        return subgraphs
    starts = ~pl.col("fallback") & pl.col("fallback").shift(1).fill_null(True)
    return placed.select(starts.sum()).item() if profile.traits.run_order else 0


def single_core(profile: Profile) -> Finding | None:
    layers, total_us = profile.layers, profile.total("time_us")
    if not total_us or not (layers["cores"] > 1).any():
        return None
    alone = layers.filter(pl.col("cores") == 1, pl.col("op_family").is_in(["conv", "matmul"]))
    time_us = float(alone["time_us"].sum())
    if time_us < SINGLE_CORE_SHARE * total_us:
        return None
    ops = alone["op"].drop_nulls().unique()
    which = f", all {ops[0]}," if len(ops) == 1 else top_ops(alone, "time_us")
    return Finding(
        "single-core",
        "warning",
        f"{counted(alone.height, 'layer')}{which} on a single core "
        f"{'takes' if alone.height == 1 else 'take'} {cost_text(profile, 'time_us', time_us)}, "
        f"{time_us / total_us:.0%} of the time, while other layers use up to "
        f"{layers['cores'].max()} cores.",
        indexes(alone),
        "Look at what the one-core layers have in common, such as a fused activation.",
    )


def data_movement(profile: Profile) -> Finding | None:
    cost = profile.cost
    if cost is None or cost == "macs":
        return None
    model = profile.layers.filter(pl.col("role") != "tap")
    moving = model.filter(
        pl.col("op_family").is_in(["layout", "convert"]), ~pl.col("fallback"), pl.col(cost) > 0
    )
    spent, total = float(moving[cost].sum()), float(model[cost].sum())
    if moving.is_empty() or total <= 0 or spent < MOVEMENT_SHARE * total:
        return None
    aside = " without statistics taps" if model.height < profile.layers.height else ""
    return Finding(
        "data-movement",
        "warning",
        f"Rearranging and converting data takes {cost_text(profile, cost, spent)} in "
        f"{counted(moving.height, 'layer')}{top_ops(moving, cost)}, {spent / total:.0%} of the "
        f"{'time' if cost == 'time_us' else 'cycles'}{aside}.",
        indexes(moving),
        "Look for neighbouring layers that disagree on layout or precision, and for transposes "
        "that the export added.",
    )


def latency_gap(profile: Profile) -> float | None:
    """The layer sum over the latency, where the two are far apart."""
    total_us, latency_us = profile.total("time_us"), profile.latency_us
    if not total_us or not latency_us or abs(total_us - latency_us) < LATENCY_GAP * latency_us:
        return None
    return total_us / latency_us


def totals_disagree(profile: Profile) -> Finding | None:
    ratio = latency_gap(profile)
    if ratio is None or profile.latency_us is None:
        return None
    taps = profile.layers.filter(pl.col("role") == "tap")
    how_far = f"{ratio:.1f} times" if ratio > 1 else f"{ratio:.0%} of"
    message = (
        f"The layers add up to {short(profile.total('time_us') or 0, 'time')}, {how_far} the "
        f"latency of {short(profile.latency_us, 'time')}"
    )
    if tap_us := float(taps["time_us"].sum()):
        message += f"; {short(tap_us, 'time')} of the sum is statistics taps that the tool added"
    elif (untimed := uncosted(profile, "time_us").height) and ratio < 1:
        message += f", as the report has no time for {counted(untimed, 'layer')}"
    elif profile.partial and ratio < 1:
        message += ", likely because rows are missing"
    elif not profile.traits.sum_is_latency:
        message += ", which is usual for this kind of report"
    return Finding(
        "totals-disagree",
        "warning" if profile.traits.sum_is_latency else "note",
        message + ".",
        indexes(taps),
        "Use the layer times to rank layers, and the latency to judge speed. Profiling adds "
        "overhead, layers can overlap, and time between layers belongs to none of them.",
    )
