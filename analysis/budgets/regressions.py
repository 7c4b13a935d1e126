"""Budgets on the change from a baseline."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from ...model import Bounds, Kind, Profile, Topic
from ...model.units import exact, short, signed
from ..compare import compare
from ..measures import measures, total_of
from ..noise import Noise, is_explanation, judge
from ..phases import other_work
from ..spread import outside_us, run_statistics
from ..totals import operators
from . import limits
from .verdict import BLAMED, NO_LIMIT, Status, Verdict, speed_figure, status_of, unknown_layers

_BUDGET = "max-regression"
_WORK = ("op", "unit", "dtype", "input_shapes", "output_shapes")


class _Change(NamedTuple):
    """The change in one figure of each side, in percent. More is worse."""

    pct: float
    figure: str
    is_open: bool = False
    #: Set if the baseline's figure is only a lower bound.
    open_baseline: str = ""


def regression(profile: Profile, baseline: Profile, limit_pct: float, statistic: str) -> Verdict:
    limit = exact(limit_pct, "percent")
    change = _plain_change(profile, baseline)
    if isinstance(change, str):
        return Verdict(_BUDGET, "unknown", limit, figure=change)
    noise = judge(baseline, profile)
    status = status_of(change.pct > limit_pct)
    if noise.change_pct is not None:
        status, change = _by_runs(profile, baseline, noise, change, limit_pct)
    # The verdict rests on the fast runs already.
    if statistic != "mean" and not (statistic == "min" and noise.change_pct is not None):
        old, new = (_statistic(side, statistic) for side in (baseline, profile))
        if not old or not new:
            who = "the baseline" if new else "the report"
            return Verdict(
                _BUDGET, "unknown", limit, figure=f"{who} has no {statistic} of whole runs"
            )
        figure = f"{statistic} of the runs: {exact(old, 'time')} -> {exact(new, 'time')}"
        pct = round((new - old) / old * 100, 9)
        if noise.change_pct is None:
            status, change = status_of(pct > limit_pct), change._replace(pct=pct, figure=figure)
        elif pct > limit_pct and status != "fail":
            status = "fail" if noise.verdict == "slower" else "unknown"
            change = change._replace(pct=pct, figure=f"{figure}; {change.figure}")
    figure = change.figure
    if status == "pass" and change.is_open:
        status = "unknown"
    elif status == "fail" and change.open_baseline:
        status, figure = "unknown", f"{figure}; the baseline is the {change.open_baseline}"
    elif status == "pass" and (doubt := baseline.unproven.get("time")):
        status, figure = "unknown", f"{figure}; as for the baseline, {doubt}"
    value = signed(exact(change.pct, "percent"), change.pct)
    blame = _slower(baseline, profile) if status == "fail" else ()
    return Verdict(_BUDGET, status, limit, value, figure, blame, value_number=change.pct)


def _statistic(profile: Profile, statistic: str) -> float | None:
    if (value := run_statistics(profile).get(statistic)) is not None:
        return value
    is_printed = statistic == "median" and profile.sample_count == 1 and not profile.latency_us
    return profile.total("time_median_us") if is_printed else None


def _plain_change(profile: Profile, baseline: Profile) -> _Change | str:
    """The change in the best figure that both sides have, or why there is none."""
    if difference := other_work(baseline, profile):
        return f"the sides do different work: {difference}"
    chosen = profile.chosen
    speeds = [name for name, column in measures(profile).items() if column.is_speed]
    for name in [chosen.name] if chosen and chosen.name != "time_us" else ["latency_us", *speeds]:
        column = measures(profile).get(name)
        if name != "latency_us" and name not in measures(baseline):
            continue
        if column and column.over_layers != "sum":
            new, old = total_of(profile, name), total_of(baseline, name)
            figure, open_new, old_figure, open_old = (
                column.of_groups.noun,
                profile.partial,
                "",
                False,
            )
        else:
            (new, figure, open_new), (old, old_figure, open_old) = (
                speed_figure(side, name) for side in (profile, baseline)
            )
            if (
                open_new
                and not (profile.partial or baseline.partial)
                and _lack_the_same(baseline, profile, name)
            ):
                figure, open_new, open_old = f"{figure}, the same on both sides", False, False
        if new is None or not old or name in profile.traits.estimates ^ baseline.traits.estimates:
            continue
        kind: Kind = column.kind if column else "time"
        sign = -1 if column and column.better == "higher" else 1
        figure += f": {exact(old, kind)} -> {exact(new, kind)}"
        pct = round(sign * (new - old) / abs(old) * 100, 9)
        return _Change(pct, figure, open_new, old_figure if open_old else "")
    what = chosen.noun if chosen else "latency, layer times or cycles"
    return f"the report and the baseline share no {what} of the same kind"


def _lack_the_same(baseline: Profile, profile: Profile, column: str) -> bool:
    """Whether the layers that a figure leaves out do the same work on both sides."""

    def left_out(side: Profile) -> pl.DataFrame:
        layers = unknown_layers(side, column)
        # Without shapes, only the name shows that a layer is the same.
        name = pl.when(pl.col("output_shapes").is_null()).then("name")
        work = layers.select(name, *_WORK, count=operators(layers))
        return work.sort(work.columns)

    return left_out(baseline).equals(left_out(profile))


def _by_runs(
    profile: Profile, baseline: Profile, noise: Noise, plain: _Change, limit_pct: float
) -> tuple[Status, _Change]:
    """Only a change that is no noise fails. One that may be real does not pass."""
    sign = 1 if profile.columns[profile.cost or ""].better == "lower" else -1
    pct = sign * (noise.change_pct or 0)
    if pct > limit_pct and noise.verdict == "slower":
        status: Status = "fail"
    elif plain.pct > limit_pct and _has_unjudged_latency(profile, baseline):
        old, new = (side.latencies.get("min") for side in (baseline, profile))
        if not (old and new) or (new - old) / old * 100 > limit_pct:
            return "fail", plain
        status = "unknown"
    elif pct > limit_pct or (noise.slow_runs_differ and plain.pct > limit_pct):
        status = "unknown"
    else:
        status = "pass"
    lead = f"the fast runs change by {signed(short(pct, 'percent'), pct)}"
    verdict = {"unknown": f"cannot tell: {noise.reason}", "within-noise": "within noise"}
    figure = f"{lead} ({verdict.get(noise.verdict, noise.verdict)}); mean {plain.figure}"
    if status == "pass":
        figure = f"{lead}; mean {plain.figure}"
    elif status == "unknown" and noise.is_judged:
        figure += "; more reports a side would settle whether the limit holds"
    return status, plain._replace(pct=pct, figure=figure)


def _has_unjudged_latency(*sides: Profile) -> bool:
    """The verdict covers the time outside the layers only where that is known for each run."""
    if not all(
        side.latency_us and side.measure in (side.default_cost, "time_us") for side in sides
    ):
        return False
    return not all(side.cost == "time_us" and outside_us(side) for side in sides)


def _slower(baseline: Profile, profile: Profile) -> tuple[str, ...]:
    comparison = compare(baseline, profile)
    if comparison.measure == "layers":
        return ()
    column = comparison.measures[comparison.measure]
    worse = pl.col(column.delta_name) * (1 if column.better == "lower" else -1)
    slower = comparison.pairs.filter(worse > 0, is_explanation(worse)).sort(worse, descending=True)
    return tuple(
        f"#{row['index_b']} {row['name_b']}: "
        + signed(exact(row[column.delta_name], column.kind), row[column.delta_name])
        + (" (new)" if row["match"] == "only-B" else "")
        for row in slower.head(BLAMED).iter_rows(named=True)
    )


def ram_growth(profile: Profile, baseline: Profile, limit_pct: float) -> Verdict:
    new, old = (replace(side, ram_bounds=None) for side in (profile, baseline))
    verdict = _change("max-ram-growth", limits.ram, "memory", new, old, limit_pct)
    return _within_bounds(verdict, profile.ram_bounds, baseline.ram_bounds)


def flash_growth(profile: Profile, baseline: Profile, limit_pct: float) -> Verdict:
    new, old = (replace(side, flash_bounds=None) for side in (profile, baseline))
    verdict = _change("max-flash-growth", limits.flash, "memory", new, old, limit_pct)
    return _within_bounds(verdict, profile.flash_bounds, baseline.flash_bounds)


def _within_bounds(verdict: Verdict, new: Bounds | None, old: Bounds | None) -> Verdict:
    """Two estimates of one kind err alike. A lower bound, or a pair of two kinds, proves less."""
    doubts = [bounds.why for bounds in (new, old) if bounds]
    is_open = any(bounds.most_bytes is None for bounds in (new, old) if bounds)
    if (len(doubts) == 1 or (is_open and verdict.status == "pass")) and verdict.value:
        return replace(verdict, status="unknown", figure=f"{verdict.figure}, but {doubts[0]}")
    return verdict


def new_fallbacks(profile: Profile, baseline: Profile, limit: float) -> Verdict:
    return _change("max-new-fallbacks", limits.fallbacks, "placement", profile, baseline, limit)


def cosine_drop(profile: Profile, baseline: Profile, limit: float) -> Verdict:
    return _change("max-cosine-drop", limits.output_cosine, "accuracy", profile, baseline, limit)


def _change(
    budget: str,
    measure: Callable[[Profile, float], Verdict],
    topic: Topic,
    profile: Profile,
    baseline: Profile,
    limit: float,
) -> Verdict:
    """Take each side's figure from a budget that nothing can break, with its doubts."""
    kinds: dict[Topic, Kind] = {"memory": "percent", "placement": "count", "accuracy": "cosine"}
    kind, loosest = kinds[topic], -NO_LIMIT if topic == "accuracy" else NO_LIMIT
    new, old = measure(profile, loosest), measure(baseline, loosest)
    if new.value_number is None:
        return Verdict(budget, "unknown", exact(limit, kind), figure=new.figure)
    doubt = baseline.unproven.get(topic) or (old.figure if old.status != "pass" else None)
    if doubt or old.value_number is None or (topic == "memory" and not old.value_number):
        figure = f"as for the baseline, {doubt or 'its figure is zero'}"
        return Verdict(budget, "unknown", exact(limit, kind), figure=figure)
    change = new.value_number - old.value_number
    if topic == "memory":
        change = change / old.value_number * 100
    change = round(-change if topic == "accuracy" else change, 9)
    status = status_of(change > limit, incomplete=new.status != "pass")
    figure = f"{old.value} -> {new.value}; {new.figure}"
    value = signed(exact(change, kind), change)
    return Verdict(
        budget, status, exact(limit, kind), value, figure, new.blame, value_number=change
    )
