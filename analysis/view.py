"""What the user looks at: a measure, a statistic and a chip. It stands beside a profile."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any
from weakref import WeakValueDictionary

import polars as pl

from ..model import STATISTICS, Bounds, Column, Profile, UsageError
from ..model.arena import KERNELS, Schedule
from ..model.arena_buffers import ESTIMATED_PART, arena_buffers, size_range
from ..model.chip import NO_TARGET, Chip, Target

#: What the sum of each statistic is called.
SUM_NAMES = {
    "mean": "layer times",
    "median": "layer medians",
    "min": "layer minima",
    "p90": "layer p90s",
}


@dataclass(frozen=True)
class View:
    #: None for the profile's own cost.
    measure: Column | None = None
    #: One of STATISTICS.
    statistic: str = "mean"
    target: Target = NO_TARGET


@dataclass(frozen=True, eq=False, kw_only=True)
class Viewed(Profile):
    """A profile and a view as one argument, which any function that takes a profile accepts.

    Its `cost` is the view's measure, its `time_us` the view's statistic, and its arena is planned
    for the view's kernels.
    """

    measured: Profile
    view: View

    @property
    def cost(self) -> str | None:
        """Shares and bars need a measure that adds up."""
        measure = self.view.measure
        return measure.name if measure and measure.over_layers == "sum" else self.measured.cost


#: Results are cached by profile, so an equal pair must be the same object while it is in use.
_in_use: WeakValueDictionary[tuple[int, View], Viewed] = WeakValueDictionary()


def view_of(profile: Profile) -> View:
    return profile.view if isinstance(profile, Viewed) else View()


def as_measured(profile: Profile) -> Profile:
    return profile.measured if isinstance(profile, Viewed) else profile


def viewed(profile: Profile, view: View) -> Profile:
    """The profile in this view, in place of any that it had."""
    profile = as_measured(profile)
    if view == View():
        return profile
    if (known := _in_use.get((id(profile), view))) is not None:
        return known
    values: dict[str, Any] = {item.name: getattr(profile, item.name) for item in fields(Profile)}
    if measure := view.measure:
        columns = (measure if one.name == measure.name else one for one in profile.extra_columns)
        values["extra_columns"] = tuple(columns)
    if view.statistic != "mean":
        values["layers"] = profile.layers.with_columns(time_us=pl.col(STATISTICS[view.statistic]))
        values["latency_us"] = None
    if kernels := view.target.named_kernels:
        values |= _memory_with(kernels, profile)
    pair = _in_use[id(profile), view] = Viewed(**values, measured=profile, view=view)
    return pair


def _memory_with(kernels: str, profile: Profile) -> dict[str, object]:
    """The fields that these kernels change. A log's own figures stay, unless they are lower."""
    network = profile.model and profile.model.network
    if not (network and network.arena and profile.traits.arena_constant and profile.pools):
        return {}
    arena = network.arena.with_kernels(kernels)
    schedule = Schedule(arena)
    offsets = schedule.planned(arena.stored_offsets)
    head, pool = schedule.used_bytes(offsets), profile.pools[0]
    is_measured = ESTIMATED_PART not in profile.ram or profile.stated.kernels
    if is_measured and head < pool.used_bytes + arena.alignment:
        return {}
    epochs = profile.layers["epoch", "index"].drop_nulls().rows()
    layer_of = {epoch - 1: index for epoch, index in epochs}
    least, most = size_range(arena, head)
    why = "the runtime's part is an estimate"
    bounds = profile.ram_bounds if profile.ram_bounds and not is_measured else Bounds(0, 0, why)
    return {
        "pools": (replace(pool, used_bytes=head),),
        "buffers": arena_buffers(network, schedule, offsets, pool.name, layer_of),
        "ram": {"activations": head, ESTIMATED_PART: arena.persistent.likely_bytes},
        "ram_bounds": replace(bounds, least_bytes=least, most_bytes=most),
    }


def with_chip(profile: Profile, chip: Chip | None, kernels: str | None = None) -> Profile:
    """The profile as it stands on this chip. `kernels` take the place of the chip's own."""
    if kernels is not None and kernels not in KERNELS:
        raise UsageError(f'the kernels are one of {", ".join(KERNELS)}, and not "{kernels}"')
    return with_target(profile, view_of(profile).target._replace(chip=chip, kernels=kernels))


def with_target(profile: Profile, target: Target) -> Profile:
    if target == view_of(profile).target:
        return profile
    return viewed(profile, replace(view_of(profile), target=target))


def chip_of(profile: Profile) -> Chip | None:
    """The user's chip, or else the one that the report names."""
    return view_of(profile).target.chip or profile.stated.chip


def shown_kernels(profile: Profile) -> str:
    return view_of(profile).target.named_kernels or profile.stated.kernels or KERNELS[0]


def ranking_measure(profile: Profile) -> str | None:
    """The column that tables are ranked by."""
    measure = view_of(profile).measure
    return measure.name if measure else profile.cost


def by_own_cost(profile: Profile) -> Profile:
    """Findings and plans do not depend on the measure that the user has chosen."""
    return viewed(profile, replace(view_of(profile), measure=None))


def has_statistic(profile: Profile, statistic: str) -> bool:
    """Whether every layer that has a time has this statistic of it."""
    if statistic == "mean":
        return True
    column, times = STATISTICS[statistic], as_measured(profile).layers["time_us"]
    return profile.has(column) and profile.layers[column].count() >= times.count()


def with_statistic(profile: Profile, statistic: str) -> Profile:
    """With this statistic in `time_us`, and no latency. A profile that lacks it keeps its means."""
    statistic = statistic if has_statistic(profile, statistic) else "mean"
    if statistic == view_of(profile).statistic:
        return profile
    return viewed(profile, replace(view_of(profile), statistic=statistic))


def by_one_statistic(profiles: Sequence[Profile]) -> list[Profile]:
    """Profiles are compared by their means, unless all are viewed by the same statistic."""
    is_mixed = len({view_of(profile).statistic for profile in profiles}) > 1
    return list(map(by_means, profiles)) if is_mixed else list(profiles)


def by_means(profile: Profile) -> Profile:
    return with_statistic(profile, "mean")
