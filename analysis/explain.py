"""The few changes that explain most of a comparison, and reasons not to take it at face value."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from ..model import Profile
from ..model.units import counted
from .comparison import Comparison, grouped
from .findings.speed import latency_gap
from .groups import STATISTICS_GROUP, group_key
from .noise import is_explanation
from .phases import other_work
from .totals import known_sum, uncosted
from .view import view_of

_EXPLAINED_SHARE, _MAX_FAMILIES, _MAX_OPS = 0.85, 4, 2
LARGE_KERNEL_SHARE = 0.10


@dataclass(frozen=True)
class OpChange:
    op: str
    delta: float
    #: The slower unit that all of this op's layers are on, on the side that has more of it.
    fell_back_to: str | None


@dataclass(frozen=True)
class FamilyChange:
    family: str
    delta: float
    ops: tuple[OpChange, ...]


@dataclass(frozen=True)
class KernelChange:
    kernel_a: str
    kernel_b: str
    layers: int
    #: The layers' op, if they share one.
    op: str | None
    cost_a: float
    cost_b: float


def family_changes(comparison: Comparison) -> list[FamilyChange]:
    """The largest changes by family, until they cover most of all that changed."""
    if comparison.measure != comparison.cost:
        return []
    delta = comparison.cost_delta
    families = grouped(comparison, "family").filter(
        pl.col(delta) != 0, is_explanation(pl.col(delta))
    )
    size = pl.col(delta).abs()
    needed = (size.cum_sum() - size < _EXPLAINED_SHARE * size.sum()) | (
        pl.col("op_family") == STATISTICS_GROUP
    )
    return [
        FamilyChange(family, change, _family_ops(comparison, family))
        for family, change in families.filter(needed).head(_MAX_FAMILIES)["op_family", delta].rows()
    ]


def _family_ops(comparison: Comparison, family: str) -> tuple[OpChange, ...]:
    sides = [group_key("op_family", f"_{side}") == family for side in "ab"]
    return () if family == STATISTICS_GROUP else op_changes(comparison, sides)


def op_changes(comparison: Comparison, chosen: Sequence[pl.Expr]) -> tuple[OpChange, ...]:
    """The ops that change most among some layers. `chosen` selects them, for A and for B."""
    sides = [
        comparison.members.filter(is_chosen).select(
            op=f"_op_{side}",
            cost=pl.col(f"{comparison.cost}_{side}").cast(pl.Float64) * sign,
            unit=pl.when(f"fallback_{side}").then(f"unit_{side}"),
            side=pl.lit(side),
            low=f"low_{side}",
        )
        for side, sign, is_chosen in zip("ab", (-1, 1), chosen, strict=True)
    ]
    cost = pl.col("cost")
    units = pl.col("unit").filter(cost.sign() == cost.sum().sign())
    lows = (known_sum(pl.col("low").filter(side=side)).alias(f"low_{side}") for side in "ab")
    ops = (
        pl.concat(sides)
        .drop_nulls("op")
        .group_by("op")
        .agg(cost.sum().round(6), *lows, unit=pl.when(units.n_unique() == 1).then(units.first()))
        .with_columns(comparison.verdicts(pl.col("low_a"), pl.col("low_b")))
        .filter(cost != 0, is_explanation(cost))
        .select("op", "cost", "unit")
        .sort(cost.abs(), "op", descending=(True, False))
    )
    return tuple(OpChange(*row) for row in ops.head(_MAX_OPS).rows())


def kernel_changes(comparison: Comparison) -> list[KernelChange]:
    """Kernel swaps that move a tenth of the difference, or of a twentieth of the whole."""
    if comparison.measure != comparison.cost:
        return []
    a, b = (pl.col(f"{comparison.cost}_{side}").sum() for side in "ab")
    scale = max(abs(comparison.delta), *(comparison.total(side) / 20 for side in "ab"))
    op = pl.col("op_b")
    swaps = (
        comparison.pairs.filter(pl.col("kernel_a") != pl.col("kernel_b"), pl.col("role_a") != "tap")
        .filter(is_explanation(pl.col(comparison.cost_delta)))
        .group_by("kernel_a", "kernel_b")
        .agg(pl.len(), op=pl.when(op.n_unique() == 1).then(op.first()), a=a, b=b, gap=(b - a).abs())
        .filter(pl.col("gap") > 0, pl.col("gap") >= LARGE_KERNEL_SHARE * scale)
        .sort("gap", "kernel_a", "kernel_b", descending=(True, False, False))
    )
    return [KernelChange(*row) for row in swaps.drop("gap").rows()]


def caveats(comparison: Comparison) -> list[str]:
    a, b, cost = comparison.a, comparison.b, comparison.cost
    notes: list[str] = []
    devices = a.stated.device, b.stated.device
    if all(devices) and str(devices[0]).lower() != str(devices[1]).lower():
        notes.append(f"The devices differ: A is {devices[0]}, B is {devices[1]}.")
    elif a.traits.label != b.traits.label and comparison.measures[cost].is_speed:
        notes.append(f"A is from {a.traits.label}, B from {b.traits.label}; devices may differ.")
    if cost != "time_us" and not view_of(b).measure:
        untimed = " and ".join(n for n, p in zip("AB", (a, b), strict=True) if not p.has("time_us"))
        used = "layer counts" if cost == "layers" else comparison.measures[cost].noun
        if cost == "layers" and (best := comparison.measures[comparison.shared[0]]).name != cost:
            used = f"{best.noun} by layer, and layer counts by group"
        notes.append(f"No layer times in {untimed}, so this compares {used}.")
    if difference := other_work(a, b):
        notes.append(f"The sides do different work: {difference}.")
    for side, profile, other in (("A", a, b), ("B", b, a)):
        notes += _side_caveats(side, profile, other, cost)
    return notes


def _side_caveats(side: str, profile: Profile, other: Profile, cost: str) -> list[str]:
    notes: list[str] = []
    if cost in profile.traits.estimates - other.traits.estimates:
        notes.append(f"{side}'s figures are estimates; the other side's are measured.")
    if cost == "time_us" and (ratio := latency_gap(profile)):
        notes.append(f"{side}'s layer sum is {ratio:.{1 if ratio >= 1.5 else 2}f}x its latency.")
    if profile.partial:
        notes.append(f"Rows of {side} are missing.")
    if cost != "layers" and (unknown := uncosted(profile, cost).height):
        notes.append(f"{side}'s sum leaves out {counted(unknown, 'layer')} of unknown cost.")
    if profile.layers["op"].null_count() > max(
        profile.layers.height / 4, other.layers["op"].null_count()
    ):
        notes.append(f"{side} names no op for many layers, which count as other.")
    return notes
