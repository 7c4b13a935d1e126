"""What the budgets on the change from a baseline are about."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import polars as pl

from ...model import Kind, Profile, unit_class
from ...model.figure import Figure
from ...model.processors import RANKS
from ...model.units import counted, exact, signed
from .. import figures
from ..comparison import compare
from ..measures import measures
from ..noise import Noise, is_explanation, noise_between
from ..noise.spread import spread_of
from ..phases import other_work
from ..tensors import by_tensor
from ..totals import count_layers, lack_the_same
from ..view import view_of
from . import limits
from .verdict import BLAMED, Quantity, cost_column, worst_layers


def _change_writer(kind: Kind) -> Callable[[float], str]:
    return lambda change: signed(exact(change, kind), change)


def _ratio_pct(new: float, old: float) -> float:
    if math.isinf(old) or math.isinf(new) or old == 0:
        return math.copysign(math.inf, new - old)
    return round((new - old) / abs(old) * 100, 9)


def _difference(new: float, old: float) -> float:
    return round(new - old, 9)


def _change(
    old: Figure, new: Figure, kind: Kind, between: Callable[[float, float], float]
) -> Figure:
    """The growth from one figure to another. It lies wherever the truth of both allows."""
    if new.value is None:
        return new
    if old.value is None or (between is _ratio_pct and not old.value):
        why = old.what if old.value is None else "its figure is zero"
        return Figure(None, f"as for the baseline, {why}")
    doubt = new.doubt or (old.doubt and f"as for the baseline, {old.doubt}")
    return Figure(
        between(new.value, old.value),
        f"{new.what}: {exact(old.value, kind)} -> {exact(new.value, kind)}",
        between(new.least, old.most),
        between(new.most, old.least),
        new.is_estimate,
        doubt,
    )


def _negated(figure: Figure) -> Figure:
    if figure.value is None:
        return figure
    return replace(figure, value=0 - figure.value, least=-figure.most, most=-figure.least)


def _against(old: Figure, change: Figure) -> Figure:
    """A baseline that its own report cannot prove lets nothing pass."""
    return change if old.is_closed else change.or_more(f"as for the baseline, {old.doubt}")


def regression(profile: Profile, baseline: Profile, statistic: str) -> Quantity:
    """How much worse the profile is, in percent."""
    figure = _regression(profile, baseline, statistic)
    blame = partial(_slower_layers, baseline, profile)
    if loss := _lost_accelerator(profile, baseline) or _gained_nan(profile, baseline):
        figure, blame = _broken(figure, loss.what), lambda: loss.blame
    return Quantity(figure, "pct", _change_writer("percent"), blame=blame)


def _broken(figure: Figure, why: str) -> Figure:
    """A loss that no limit allows, whatever the figure is."""
    return Figure(figure.value, why, math.inf, math.inf)


def _regression(profile: Profile, baseline: Profile, statistic: str) -> Figure:
    if difference := other_work(baseline, profile):
        return Figure(None, f"the sides do different work: {difference}")
    name = _shared_figure(profile, baseline)
    if name is None:
        chosen = view_of(profile).measure
        what = chosen.noun if chosen else "latency, layer times or cycles"
        return Figure(None, f"the report and the baseline share no {what} of the same kind")
    column = measures(profile).get(name)
    old, new = _totals(baseline, profile, name)
    of_means = _change(old, new, column.kind if column else "time", _ratio_pct)
    noise = noise_between(baseline, profile)
    has_runs = noise.most_pct is not None and (column is None or name == profile.cost)
    if has_runs and column is None and profile.cost != "time_us":
        # The layers' cycles say nothing of the time around them.
        has_runs = False
    change = (
        _by_runs(noise, of_means) if has_runs else _by_fast_reports(of_means, baseline, profile)
    )
    # The runs are judged by their fast ones already.
    if statistic != "mean" and not (statistic == "min" and has_runs):
        of_statistic = _change(
            figures.inference_time(baseline, statistic),
            figures.inference_time(profile, statistic),
            "time",
            _ratio_pct,
        )
        change = _with_statistic(change, of_statistic, noise) if has_runs else of_statistic
    if column and column.better == "higher":
        change = _negated(change)
    if has_runs and noise.verdict != "slower":
        change = replace(change, least=-math.inf)
    return _against(old, change if new.is_closed else change.or_more(new.doubt))


def _shared_figure(profile: Profile, baseline: Profile) -> str | None:
    """The chosen measure, or else the best figure of speed, that both sides have alike."""
    chosen = view_of(profile).measure
    names = [name for name, column in measures(profile).items() if column.is_speed]
    if profile.latency_us and baseline.latency_us:
        names.insert(0, "latency_us")
    if chosen and chosen.name != "time_us":
        names = [chosen.name]
    unlike = profile.traits.estimates ^ baseline.traits.estimates
    known = {"latency_us", *measures(baseline)} - unlike
    return next((name for name in names if name in known), None)


def _totals(baseline: Profile, profile: Profile, name: str) -> tuple[Figure, Figure]:
    column = measures(profile).get(name)
    if column and column.over_layers != "sum":
        bound = "max" if column.over_layers == "max" else "min"
        return figures.of_column(baseline, column, bound), figures.of_column(profile, column, bound)
    are_gaps_alike = lack_the_same(baseline, profile, name)
    old, new = (
        figures.summed_figure(side, name, counts_gaps=not are_gaps_alike)
        for side in (baseline, profile)
    )
    if are_gaps_alike and new.is_closed and not figures.summed_figure(profile, name).is_closed:
        new = replace(
            new, what=f"{new.what}, without the same layers of unknown cost on both sides"
        )
    return old, new


def _by_runs(noise: Noise, of_means: Figure) -> Figure:
    """Only a change that is no noise can fail. One that may be real does not pass."""
    change = noise.change_pct or 0
    least, most = min(noise.least_pct or 0, change), max(noise.most_pct or 0, change)
    if noise.verdict in ("slower", "faster"):
        least, most = (change, most) if change > 0 else (least, max(most, change))
    what = "change in the fast runs"
    if noise.has_machine_changed and noise.is_judged:
        what += f", {noise.machine_text}"
    doubt = noise.reason or "some runs show more; more reports a side would settle it"
    return Figure(change, f"{what} (mean {of_means.what})", least, most, doubt=doubt)


def _by_fast_reports(of_means: Figure, baseline: Profile, profile: Profile) -> Figure:
    """Against a single figure, a slow spell in one of several reports settles nothing."""
    if of_means.value is None or not profile.cost_is_speed or profile.cost != baseline.cost:
        return of_means
    old, new = (_mean_over_fast(side) for side in (baseline, profile))
    if old == new == 1:
        return of_means
    return replace(
        of_means,
        least=(100 + of_means.least) / new - 100,
        most=(100 + of_means.most) * old - 100,
        doubt=of_means.doubt or "the reports of one side vary; several runs a side would settle it",
    )


def _mean_over_fast(profile: Profile) -> float:
    if profile.samples is None or profile.run_table["process"].n_unique() == 1:
        return 1
    means = spread_of(profile, with_outside=False).processes.rows["mean"]
    mean, fast = (
        means.to_frame().select(pl.mean("mean"), fast=pl.quantile("mean", 0.25, "lower")).row(0)
    )
    return mean / fast if fast > 0 else 1


def _with_statistic(of_runs: Figure, of_statistic: Figure, noise: Noise) -> Figure:
    """The limit must hold for the statistic too."""
    if of_statistic.value is None:
        return of_statistic
    if of_statistic.most <= of_runs.most:
        return of_runs
    return Figure(
        of_statistic.value,
        f"{of_statistic.what}; {of_runs.what}",
        of_runs.least if noise.has_machine_changed else max(of_statistic.least, of_runs.least),
        of_statistic.most,
        doubt=noise.reason or "the fast runs do not show it, so it may be noise",
    )


def _slower_layers(baseline: Profile, profile: Profile) -> tuple[str, ...]:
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


class _Loss(NamedTuple):
    what: str
    blame: tuple[str, ...]


def _working(profile: Profile) -> pl.DataFrame:
    return profile.layers.filter(pl.col("role") == "compute")


def _lost_accelerator(profile: Profile, baseline: Profile) -> _Loss | None:
    """Beside no accelerator, no layer is a fallback, and so counting them would miss this."""
    old, new = (_working(side)["unit"].unique() for side in (baseline, profile))
    if new.is_empty() or new.has_nulls() or profile.partial or not old.count():
        return None
    best_old, best_new = (
        max(units.drop_nulls(), key=lambda unit: RANKS[unit_class(unit)]) for units in (old, new)
    )
    if RANKS[unit_class(best_new)] >= RANKS[unit_class(best_old)]:
        return None
    what = f"the baseline runs on the {best_old}, and no layer of this build does"
    return _Loss(what, worst_layers(_working(profile), cost_column(profile)))


def _gained_nan(profile: Profile, baseline: Profile) -> _Loss | None:
    def not_finite(side: Profile) -> list[str]:
        rows = by_tensor(side)
        names = rows.layers.drop_nulls("invalid")["name"] if rows.has("invalid") else ()
        return [*side.invalid_outputs, *names]

    old, new = not_finite(baseline), not_finite(profile)
    has_errors = any(column.error for column in measures(baseline).values()) or baseline.outputs
    if len(new) <= len(old) or not has_errors:
        return None
    gained = [name for name in dict.fromkeys(new) if name not in old]
    what = f"{counted(len(new) - len(old), 'more figure')} of accuracy became nan or inf"
    return _Loss(what, tuple(gained[:BLAMED]))


def ram_growth(profile: Profile, baseline: Profile) -> Quantity:
    return _growth(limits.ram(profile), figures.ram(baseline))


def flash_growth(profile: Profile, baseline: Profile) -> Quantity:
    return _growth(limits.flash(profile), figures.flash(baseline))


def _growth(quantity: Quantity, old: Figure) -> Quantity:
    """Growth between two estimates is valid if both were made the same way."""
    new = quantity.figure
    change = _change(old, new, "bytes", _ratio_pct)
    if change.value is not None and old.standing == new.standing:
        most = change.value if new.is_closed else math.inf
        change = replace(change, least=change.value, most=most)
    return Quantity(_against(old, change), "pct", _change_writer("percent"), blame=quantity.blame)


def new_fallbacks(profile: Profile, baseline: Profile) -> Quantity:
    quantity, old = limits.fallbacks(profile), figures.fallbacks(baseline)
    new, blame = quantity.figure, quantity.blame
    if loss := _lost_accelerator(profile, baseline):
        new, blame = Figure.exact(count_layers(_working(profile)), loss.what), lambda: loss.blame
    change = _against(old, _change(old, new, "count", _difference))
    figure = _broken(change, change.what) if loss else change
    return Quantity(figure, "layers", _change_writer("count"), blame=blame)


def cosine_drop(profile: Profile, baseline: Profile) -> Quantity:
    old = figures.output_cosine(baseline)
    change = _change(old, figures.output_cosine(profile), "cosine", _difference)
    quantity = Quantity(_against(old, _negated(change)), "cosine", _change_writer("cosine"))
    if loss := _gained_nan(profile, baseline):
        return replace(
            quantity, figure=_broken(quantity.figure, loss.what), blame=lambda: loss.blame
        )
    return quantity
