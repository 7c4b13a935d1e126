"""How the runs of a profile are spread: the low, the middle and the mean of its cost.

Noise only adds time, so a layer's 10th percentile changes far less than its mean. The time that a
run spends outside its layers counts as one more layer.
"""

from dataclasses import dataclass
from itertools import accumulate

import polars as pl

from ..model import Profile
from ..model.runs import samples_of, statistics_of
from .cache import per_profile
from .phases import other_work

_LOW, _VALUE = 0.1, pl.col("value")
_OUTSIDE = 0
_FIGURES = (
    _VALUE.quantile(_LOW, "linear").alias("low"),
    _VALUE.median().alias("middle"),
    _VALUE.mean().alias("mean"),
)


@dataclass(frozen=True)
class Spread:
    #: Sums over the layers.
    low: float
    middle: float
    mean: float
    #: How far the mean lies above the low.
    spread: float
    layer_lows: pl.Series
    #: For a pool, the `low` of each report by itself.
    report_lows: tuple[float, ...] = ()


def spreads(a: Profile, b: Profile) -> tuple[Spread, Spread] | str:
    """Both sides in the same terms, or why there are none."""
    if difference := other_work(a, b):
        return f"{difference}; the same input on both sides would settle it"
    if lacking := [name for name, side in (("A", a), ("B", b)) if not _has_runs(side)]:
        who = "each side has" if len(lacking) == 2 else f"{lacking[0]} has"
        return f"{who} one figure per layer; several runs would settle it"
    if a.cost != b.cost:
        return "the sides measure different things"
    if a.partial or b.partial:
        return "rows are missing; a whole report would settle it"
    has_latencies = a.cost == "time_us" and bool(a.latency_us and b.latency_us)
    by_runs = has_latencies and all(outside_us(side) for side in (a, b))
    # An export of an earlier release has minima, but no 10th percentiles.
    low = (
        "time_p10_us"
        if all(_samples(s) is not None or s.has("time_p10_us") for s in (a, b))
        else "time_min_us"
    )
    old, new = (_spread(side, low, has_latencies=has_latencies, by_runs=by_runs) for side in (a, b))
    if min(old.low, new.low, old.middle, new.middle, *old.report_lows, *new.report_lows) <= 0:
        return "the fast runs took no time"
    return old, new


@per_profile
def run_statistics(profile: Profile) -> dict[str, float]:
    """The statistics of whole runs: of their latency, or without one of their layer sums."""
    if profile.latency_us is not None:
        return dict(profile.latencies)
    if profile.exported and profile.samples is None:
        return dict(profile.exported.runs_us)
    return statistics_of(run_times_us(profile))


def run_times_us(profile: Profile) -> pl.Series:
    """Each run's latency, or without one its layer sum. Empty if the runs are not listed."""
    samples = samples_of(profile, "time_us")
    if profile.latency_us is not None:
        is_each_run = profile.is_timed_apart or len(profile.run_latencies_us) >= profile.runs
        return pl.Series(profile.run_latencies_us if is_each_run else (), dtype=pl.Float64)
    if samples is None or profile.sample_count < profile.runs:
        return pl.Series(dtype=pl.Float64)
    return _sums_by_run(samples)["value"]


@per_profile
def outside_us(profile: Profile) -> tuple[float, float] | None:
    """The low and the middle of the time outside the layers, if each run's latency is known."""
    if profile.exported and profile.samples is None:
        low, middle = profile.exported.outside_low_us, profile.exported.outside_middle_us
        return None if low is None or middle is None else (low, middle)
    samples = _outside_samples(profile)
    if samples is None:
        return None
    low, middle, _ = samples.select(_FIGURES).row(0)
    return round(low, 6), round(middle, 6)


def _has_runs(profile: Profile) -> bool:
    has_statistics = profile.has("time_min_us") and profile.has("time_median_us")
    is_listed = _samples(profile) is not None
    return profile.sample_count > 1 and (
        is_listed or (has_statistics and profile.cost == "time_us")
    )


@per_profile
def _samples(profile: Profile) -> pl.DataFrame | None:
    samples = samples_of(profile, profile.cost) if profile.cost else None
    return (
        None if samples is None else samples.join(profile.layers.select("index"), "index", "semi")
    )


def _sums_by_run(samples: pl.DataFrame) -> pl.DataFrame:
    return samples.group_by("run").agg(_VALUE.sum()).sort("run")


def _outside_samples(profile: Profile) -> pl.DataFrame | None:
    samples = samples_of(profile, "time_us")
    if (
        samples is None
        or len(profile.run_latencies_us) != profile.sample_count
        or profile.is_timed_apart
    ):
        return None
    latencies = pl.Series(profile.run_latencies_us, dtype=pl.Float64)
    index = pl.lit(_OUTSIDE, samples.schema["index"])
    return _sums_by_run(samples).select("run", index=index, value=pl.lit(latencies) - _VALUE)


def _spread(profile: Profile, low_column: str, *, has_latencies: bool, by_runs: bool) -> Spread:
    samples, layers = _samples(profile), profile.layers
    if samples is None or low_column == "time_min_us":
        figures = layers.select(low=low_column, middle="time_median_us", mean="time_us")
    else:
        by_layer = samples.group_by("index").agg(_FIGURES)
        figures = layers.select("index").join(by_layer, "index", "left", maintain_order="left")
    low, middle, mean = figures.select("low", "middle", "mean").sum().row(0)
    if by_runs and (outside := outside_us(profile)):
        low, middle, mean = low + outside[0], middle + outside[1], profile.latency_us or mean
    spread = mean / low - 1 if low > 0 else 0
    # A latency that is not known for each run shows at least in the mean.
    mean = profile.latency_us if has_latencies and profile.latency_us else mean
    return Spread(low, middle, mean, spread, figures["low"], _report_lows(profile, by_runs))


def _report_lows(profile: Profile, with_outside: bool) -> tuple[float, ...]:
    samples = _samples(profile)
    if samples is None or not profile.report_sizes:
        return ()
    if with_outside and (outside := _outside_samples(profile)) is not None:
        samples = pl.concat([samples, outside], how="vertical_relaxed")
    last_runs = pl.Series(list(accumulate(profile.report_sizes)))
    report = pl.lit(last_runs).search_sorted(pl.col("run").cast(pl.Int64), "left")
    lows = samples.group_by("index", report=report).agg(_FIGURES[0])
    return tuple(lows.group_by("report").agg(pl.col("low").sum())["low"])
