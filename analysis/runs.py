"""A profile by another statistic than the mean, and several profiles as runs of one model."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ..model import STATISTICS, Evidence, Profile, UsageError
from ..model.runs import IDENTITY, averaged

#: What the sum of each statistic is called.
SUM_NAMES = {
    "mean": "layer times",
    "median": "layer medians",
    "min": "layer minima",
    "p90": "layer p90s",
}


def has_statistic(profile: Profile, statistic: str) -> bool:
    """Whether every layer that has a time has this statistic of it."""
    column = STATISTICS[statistic]
    if statistic == "mean":
        return True
    return (
        profile.has(column) and profile.layers[column].count() >= profile.layers["time_us"].count()
    )


def with_statistic(profile: Profile, statistic: str) -> Profile:
    """A copy with this statistic in `time_us`, and no latency. Without it, the profile itself."""
    profile = profile.with_means or profile
    if statistic == "mean" or not has_statistic(profile, statistic):
        return profile
    layers = profile.layers.with_columns(time_us=pl.col(STATISTICS[statistic]))
    return replace(profile, layers=layers, latency_us=None, statistic=statistic, with_means=profile)


def are_runs_of_one_model(profiles: Sequence[Profile]) -> bool:
    """Whether they differ in nothing but their times, and in the order of parallel branches."""
    first, keys = profiles[0], _by_identity(profiles[0]).drop("index")
    return first.by_default_cost.cost_is_speed and all(
        (other.format, other.cost, other.phase) == (first.format, first.cost, first.phase)
        and other.facts.get("device") == first.facts.get("device")
        and (other.ram == first.ram or "cycles" not in first.traits.estimates)
        and _by_identity(other).drop("index").equals(keys)
        for other in profiles[1:]
    )


def pooled(profiles: Sequence[Profile]) -> Profile:
    """One profile with the runs of all. Raises UsageError if they are not of one model."""
    first = profiles[0]
    if len(profiles) == 1:
        return first
    if not are_runs_of_one_model(profiles):
        names = ", ".join(profile.name for profile in profiles)
        raise UsageError(f"these are not runs of one model: {names}")
    return replace(
        averaged([_in_order_of(first, profile) for profile in profiles]),
        name=f"{first.name} +{len(profiles) - 1}",
        warnings=tuple(dict.fromkeys(one for profile in profiles for one in profile.warnings)),
        report_sizes=tuple(size for one in profiles for size in _report_sizes(one)),
        is_cold=all(profile.is_cold for profile in profiles),
        exported=_worst_evidence(profiles),
        partial=any(profile.partial for profile in profiles),
        unproven={topic: why for one in profiles for topic, why in one.unproven.items()},
    )


def without_reports(pool: Sequence[Profile], reports: Sequence[Profile]) -> list[Profile]:
    """A report is never part of its own baseline, under whatever name it lies there."""

    def is_same(a: Profile, b: Profile) -> bool:
        return a.latency_us == b.latency_us and a.layers.equals(b.layers)

    return [one for one in pool if not any(is_same(one, report) for report in reports)]


def _report_sizes(profile: Profile) -> tuple[int, ...]:
    return profile.report_sizes or (1 if profile.samples is None else profile.sample_count,)


def _worst_evidence(profiles: Sequence[Profile]) -> Evidence | None:
    """What exports say of their own runs does not hold for the pool, but their findings do."""
    severities = {profile.exported.finding for profile in profiles if profile.exported}
    worst = next((level for level in ("problem", "warning", "note") if level in severities), None)
    return None if worst is None else Evidence(finding=worst)


def _by_identity(profile: Profile) -> pl.DataFrame:
    layers = profile.layers.with_columns(profile.stable_names).select("index", *IDENTITY)
    return layers.sort(*IDENTITY, "index")


def _in_order_of(first: Profile, profile: Profile) -> Profile:
    renumbered = pl.col("index").replace_strict(
        _by_identity(profile)["index"], _by_identity(first)["index"]
    )
    samples = None if profile.samples is None else profile.samples.with_columns(renumbered)
    return replace(
        profile, layers=profile.layers.with_columns(renumbered).sort("index"), samples=samples
    )
