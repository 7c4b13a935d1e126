"""The headline figures of a profile."""

from dataclasses import dataclass, field
from typing import cast

import polars as pl

from ..model import Profile, unit_class
from .cache import per_profile
from .measures import measures, total_of
from .memory import live_ram
from .tensors import by_tensor


@dataclass(frozen=True)
class Totals:
    """None stands for what the report does not say."""

    layers: int
    latency_us: float | None
    time_us: float | None
    cycles: float | None
    macs: float | None
    fallback_layers: int | None
    fallback_time_us: float | None
    min_cosine: float | None
    ram_bytes: int | None
    peak_live_bytes: int | None
    flash_bytes: int | None
    ticks: float | None = None
    #: The total of each measure that the profile has.
    measures: dict[str, float] = field(default_factory=dict[str, float])
    weights_bytes: int | None = None
    #: The lowest of the outputs' cosines.
    output_cosine: float | None = None

    def of(self, name: str) -> float | None:
        """One of the fields above, or a measure."""
        return self.measures[name] if name in self.measures else getattr(self, name, None)


@per_profile
def totals(profile: Profile) -> Totals:
    placed = knows_placement(profile)
    return Totals(
        layers=count_layers(profile.layers),
        latency_us=profile.latency_us,
        time_us=profile.total("time_us"),
        cycles=profile.total("cycles"),
        macs=profile.total("macs") or profile.stated.macs,
        fallback_layers=_count_fallbacks(profile.layers) if placed else None,
        fallback_time_us=fallback_cost(profile, "time_us") if placed else None,
        min_cosine=cast(float | None, by_tensor(profile).layers["cosine"].min()),
        ram_bytes=sum(profile.ram.values()) if profile.ram else None,
        peak_live_bytes=max(live_ram(profile), default=None),
        flash_bytes=sum(profile.flash.values()) if profile.flash else None,
        ticks=profile.total("ticks"),
        measures={name: total_of(profile, name) or 0 for name in measures(profile)},
        weights_bytes=_weights_bytes(profile),
        output_cosine=min((output.cosine for output in profile.outputs), default=None),
    )


def _weights_bytes(profile: Profile) -> int | None:
    """A stated total comes first, since layers can share their weights."""
    totals = (
        profile.stated.weights_bytes,
        profile.flash.get("weights"),
        profile.total("weight_bytes"),
    )
    return next((int(total) for total in totals if total is not None), None)


def cells_where(cells: pl.Series, is_kept: pl.Series) -> pl.Series:
    """Some cells of one column. This is 30 times faster than filtering a small frame."""
    return cast(pl.Series, cells.filter(is_kept))  # pyright: ignore[reportUnknownMemberType]


def operators(layers: pl.DataFrame) -> pl.Expr:
    """How many operators each row stands for. Most stand for one."""
    if "count" in layers.columns:
        return pl.col("count").fill_null(1)
    return pl.col("index").is_not_null().cast(pl.Int64)


def count_layers(layers: pl.DataFrame) -> int:
    return int(layers["count"].fill_null(1).sum()) if "count" in layers.columns else layers.height


def _count_fallbacks(layers: pl.DataFrame) -> int:
    if "count" in layers.columns:
        return count_layers(layers.filter("fallback"))
    return int(layers["fallback"].sum())


def knows_placement(profile: Profile) -> bool:
    """Whether the report says enough of where layers run for a count of fallbacks to hold."""
    if profile.layers["fallback"].any():
        return True
    if profile.traits.omits_fallbacks or not profile.has("unit"):
        return False
    cost, unplaced = pl.col(profile.cost or "index"), pl.col("unit").is_null()
    return (
        not profile.cost
        or profile.layers.select(cost.filter(unplaced).sum() <= cost.sum() / 2).item()
    )


def unused_accelerator(profile: Profile) -> str | None:
    """The unit that the build is meant for, if every layer is known to run on the CPU instead."""
    units = cells_where(profile.layers["unit"], profile.layers["role"] == "compute")
    all_on_cpu = {unit_class(unit) for unit in units.unique()} == {"CPU"}
    target = profile.traits.target_unit
    return target if all_on_cpu and unit_class(target) != "CPU" and not profile.partial else None


def uncosted(profile: Profile, column: str) -> pl.DataFrame:
    """The layers that do work but have no figure in this column, and so are in no sum."""
    layers = profile.layers
    is_uncosted = (layers["role"] == "compute") & layers[column].is_null()
    return layers.filter(is_uncosted) if is_uncosted.any() else layers.clear()


def is_lower_bound(profile: Profile, column: str | None = None) -> bool:
    """Whether the sum of a column, by default the cost, lacks rows or fallbacks."""
    return profile.partial or uncosted(profile, column or profile.cost or "index")["fallback"].any()


def left_out_of(profile: Profile, column: str) -> pl.DataFrame:
    """The layers that a sum, or `latency_us`, leaves out."""
    if column != "latency_us":
        return uncosted(profile, column)
    # A measured latency covers everything; an estimate covers only the accelerator.
    if column in profile.traits.estimates:
        return uncosted(profile, "time_us").filter("fallback")
    return profile.layers.clear()


def lack_the_same(a: Profile, b: Profile, column: str) -> bool:
    """Whether the layers that a figure leaves out do the same work on both sides."""

    def left_out(side: Profile) -> pl.DataFrame:
        layers = left_out_of(side, column)
        # Without shapes, only the name shows that a layer is the same.
        name = pl.when(pl.col("output_shapes").is_null()).then("name")
        described = ("op", "unit", "dtype", "input_shapes", "output_shapes")
        work = layers.select(name, *described, count=operators(layers))
        return work.sort(work.columns)

    return left_out(a).equals(left_out(b))


def fallback_share(profile: Profile) -> float | None:
    """The fallbacks' part of the time, or None where missing times would distort it."""
    time_us, whole_us = fallback_cost(profile, "time_us"), profile.total("time_us")
    if not uncosted(profile, "time_us")["fallback"].all():
        whole_us = profile.latency_us and max(profile.latency_us, whole_us or 0)
    return time_us / whole_us if time_us is not None and whole_us else None


def fallback_cost(profile: Profile, column: str) -> float | None:
    """What the fallbacks cost: 0 if there are none, and None if the report has no figure."""
    costs = cells_where(profile.layers[column], profile.layers["fallback"])
    if not profile.has(column) or (len(costs) and costs.null_count() == len(costs)):
        return None
    return round(float(costs.sum()), 6)


def fallback_units(profile: Profile) -> list[str]:
    units = cells_where(profile.layers["unit"], profile.layers["fallback"])
    return sorted({unit or "CPU" for unit in units.unique()})


def known_sum(values: pl.Expr) -> pl.Expr:
    """A sum that is null, not zero, when no value is known."""
    return pl.when(values.count() > 0).then(values.sum())


def share_pct(profile: Profile, cost: pl.Expr) -> pl.Expr:
    """A cost as a percentage of the profile's layer sum."""
    total = profile.total(profile.cost) if profile.cost else count_layers(profile.layers)
    return (cost * 100.0 / (total or None)).round(6).alias("share_pct")
