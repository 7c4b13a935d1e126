"""Tell a real change from noise. docs/rules.md gives the rule."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from ...model import Profile
from ...model.runs import has_plain_runs
from ..phases import other_work
from ..runs import sample_count
from ..totals import lack_the_same
from ..view import by_means, ranking_measure
from .apart import Sides, by_counts, by_layers, by_reports, slow_runs_change
from .machine import measure_machine
from .outcome import SAME, Outcome, gap_of, more_or_less
from .spread import (
    Processes,
    Spread,
    has_layer_statistics,
    lows_by_turn,
    outside_us,
    plain_processes,
    spread_of,
    stated_latency,
)
from .turns import by_turns

NoiseVerdict = Literal["slower", "faster", "within-noise", "unknown"]
WITHIN_NOISE = "within-noise"

#: One layer varies more than the sum of all, and a small one cannot be timed well.
_ROW_FACTOR, _MIN_ROW_SHARE = 2.5, 0.002


@dataclass(frozen=True)
class Noise:
    verdict: NoiseVerdict
    #: The change in the fast runs. For `slower` and `faster`, it leaves out `machine_pct`.
    change_pct: float | None = None
    #: The gap that cannot be told from noise.
    band_pct: float | None = None
    #: Of the side that has fewer.
    samples: int | None = None
    #: Why the verdict is unknown, and what would settle it.
    reason: str = ""
    mean_change_pct: float | None = None
    #: Whether the slower runs have changed, whatever the fast ones did.
    slow_runs_differ: bool = False
    #: How much more time the unchanged layers took for B, where that is put down to the machine.
    machine_pct: float = 0.0
    #: The lowest and the highest change that any reading of the runs gives.
    least_pct: float | None = None
    most_pct: float | None = None
    #: The band of a row that is most of the model.
    row_band_pct: float | None = None
    is_estimate: bool = False

    @property
    def is_judged(self) -> bool:
        return self.verdict != "unknown"

    @property
    def has_machine_changed(self) -> bool:
        return gap_of(self.machine_pct / 100) > SAME

    @property
    def machine_text(self) -> str:
        way = "slower" if self.machine_pct > 0 else "faster"
        return f"not counting that the machine was {abs(self.machine_pct):.0f}% {way} for B"


class Judgement(NamedTuple):
    noise: Noise
    #: Each layer's low on each side, B's as if on A's machine. Null where there is no judgement.
    lows: tuple[pl.Series | pl.Expr, pl.Series | pl.Expr]


def noise_between(a: Profile, b: Profile) -> Noise:
    return judgement(a, b).noise


def judgement(a: Profile, b: Profile) -> Judgement:
    a, b = by_means(a), by_means(b)
    if reason := _why_not_comparable(a, b):
        return _unknown(reason)
    if b.cost in b.traits.estimates:
        return _of_estimates(a, b)
    lacking = [name for name, side in (("A", a), ("B", b)) if not _has_runs(side)]
    if lacking and not (b.cost == "time_us" and _have_plain_runs(a, b)):
        who = "each side has" if len(lacking) == 2 else f"{lacking[0]} has"
        return _unknown(f"{who} one figure per layer; several runs would settle it")
    if a.partial or b.partial:
        return _unknown("rows are missing; a whole report would settle it")
    return _of_runs(a, b)


def _unknown(reason: str) -> Judgement:
    lows = pl.lit(None, pl.Float64)
    return Judgement(Noise("unknown", reason=reason), (lows, lows))


def _why_not_comparable(a: Profile, b: Profile) -> str | None:
    if ranking_measure(b) != b.cost:
        return "only a measure that adds up over the layers is judged"
    if difference := other_work(a, b):
        return f"{difference}; the same input on both sides would settle it"
    if a.cost != b.cost:
        return "the sides measure different things"
    if b.cost in a.traits.estimates ^ b.traits.estimates:
        return "one side is measured, and the other is an estimate"
    return None


def _has_runs(profile: Profile) -> bool:
    is_listed = profile.samples is not None and profile.cost in profile.samples.columns
    return sample_count(profile) > 1 and (is_listed or has_layer_statistics(profile))


def _have_plain_runs(a: Profile, b: Profile) -> bool:
    return has_plain_runs(a.run_table) and has_plain_runs(b.run_table)


def _verdict(profile: Profile, change: float) -> NoiseVerdict:
    is_lower_better = profile.columns[profile.cost or ""].better == "lower"
    return "slower" if (change > 0) == is_lower_better else "faster"


def _of_estimates(a: Profile, b: Profile) -> Judgement:
    """A compiler gives the same figures each time, so any gap is a change."""
    cost = b.cost or ""
    old, new = a.total(cost), b.total(cost)
    if a.partial or b.partial or not old or not new or not lack_the_same(a, b, cost):
        return _unknown("the estimates leave out layers that differ between the sides")
    change_pct = _pct(new / old - 1)
    verdict = _verdict(b, change_pct) if change_pct else WITHIN_NOISE
    noise = Noise(
        verdict, change_pct, 0.0, mean_change_pct=change_pct, row_band_pct=0.0, is_estimate=True
    )
    return Judgement(noise, (a.layers[cost], b.layers[cost]))


def _of_runs(a: Profile, b: Profile) -> Judgement:
    latencies = _latencies_apart(a, b)
    with_outside = latencies is None and _have_outside_times(a, b)
    old, new = (spread_of(side, with_outside=with_outside) for side in (a, b))
    of_layers = Sides(old.processes, new.processes, min(sample_count(a), sample_count(b)))
    if not all(_took_time(side) for side in (old.processes, new.processes)):
        return _unknown("the fast runs took no time")
    sides = of_layers
    if latencies:
        plain_count = min(int((~side.run_table["profiled"]).sum()) for side in (a, b))
        sides = Sides(*latencies, plain_count or of_layers.samples)
    slow_change = None
    if turns := _shared_turns(a, b):
        outcome = by_turns(*turns)
        readings = [outcome.change]
    else:
        outcome, readings = _apart(a, b, sides, of_layers, (old, new))
        slow_change = slow_runs_change(sides)
    doubt = outcome.doubt
    if slow_change is not None:
        readings.append(slow_change)
        doubt = doubt or (
            f"the fast runs agree, but the others take {more_or_less(slow_change)} time in B; "
            "measuring both again on a quiet machine would settle it"
        )
    verdict: NoiseVerdict = "unknown" if doubt else WITHIN_NOISE
    means = [side.rows.select(pl.mean("mean")).item() for side in (sides.old, sides.new)]
    noise = Noise(
        _verdict(b, outcome.change) if outcome.is_change else verdict,
        change_pct=_pct(outcome.change),
        band_pct=_pct(outcome.band),
        samples=sides.samples,
        reason="" if outcome.is_change else doubt,
        mean_change_pct=_pct(means[1] / means[0] - 1),
        slow_runs_differ=slow_change is not None,
        machine_pct=_pct(outcome.factor - 1),
        least_pct=_pct(min(readings)),
        most_pct=_pct(max(readings)),
        row_band_pct=_pct(of_layers.spread_band) if of_layers.samples > 1 else None,
    )
    factor = outcome.factor if noise.has_machine_changed else 1
    return Judgement(noise, (old.layer_lows, new.layer_lows / factor))


def _took_time(side: Processes) -> bool:
    return side.rows.select(pl.min_horizontal("low", "median", "mean").min() > 0).item()


def _have_outside_times(a: Profile, b: Profile) -> bool:
    return b.cost == "time_us" and None not in (outside_us(a), outside_us(b))


def _latencies_apart(a: Profile, b: Profile) -> tuple[Processes, Processes] | None:
    """The latencies of both sides, if they are not those of the runs that the layers are of."""
    if b.cost != "time_us":
        return None
    old, new = plain_processes(a), plain_processes(b)
    if not (old and new) and not _have_outside_times(a, b):
        old, new = stated_latency(a), stated_latency(b)
    return (old, new) if old and new and _took_time(old) and _took_time(new) else None


def _shared_turns(a: Profile, b: Profile) -> tuple[list[float], list[float]] | None:
    if b.cost != "time_us":
        return None
    old, new = lows_by_turn(a), lows_by_turn(b)
    turns = sorted(old.keys() & new.keys())
    return ([old[turn] for turn in turns], [new[turn] for turn in turns]) if turns else None


def _apart(
    a: Profile, b: Profile, sides: Sides, of_layers: Sides, spreads: tuple[Spread, Spread]
) -> tuple[Outcome, list[float]]:
    """The outcome, and each change that the runs can be read as."""
    readings = [
        sides.new.low("higher") / sides.old.low("lower") - 1,
        sides.new.low("lower") / sides.old.low("higher") - 1,
    ]
    cost = b.columns[b.cost or ""]
    if cost.kind != "time" or cost.name in b.traits.derived:
        return by_reports(sides) or by_counts(sides), readings
    machine = measure_machine(a, b, *spreads)
    own = (1 + sides.change) / machine.factor - 1
    if sides is not of_layers and machine.evidence != "none":
        # The latency was timed at another moment, so only what the layers show too is the model's.
        in_layers = (1 + of_layers.change) / machine.factor - 1
        if in_layers > 0:
            own = (1 + own) * _spell_in_plain_runs(a, sides.old) - 1
        own = min(own, in_layers, key=gap_of) if own * in_layers > 0 else 0.0
    return by_reports(sides) or by_layers(sides, machine, own), [*readings, own]


def _spell_in_plain_runs(profile: Profile, plain: Processes) -> float:
    """The profiler only adds time, so plain runs that took longer were slowed by that factor."""
    if outside_us(profile) is None:
        return 1
    return max(plain.low() / spread_of(profile, with_outside=True).processes.low(), 1)


def _pct(share: float) -> float:
    return round(share * 100, 6)


def row_verdict(noise: Noise, low_a: pl.Expr, low_b: pl.Expr, whole: float) -> pl.Expr:
    """The verdict for a layer or a group. `whole` is the larger side's sum of lows."""
    # Where only the slow runs differ, the lows would hide the rows that do it.
    has_same_lows = abs(noise.change_pct or 0) <= SAME * 100 and not noise.is_judged
    if noise.row_band_pct is None or (noise.slow_runs_differ and has_same_lows):
        return pl.lit("unknown").alias("verdict")
    a, b = low_a.fill_null(0), low_b.fill_null(0)
    smaller = pl.min_horizontal(a, b)
    # A row that is most of the model varies no more than the model does.
    factor = 1 + (_ROW_FACTOR - 1) * (1 - pl.max_horizontal(a, b) / whole)
    smallest = 0 if noise.is_estimate else _MIN_ROW_SHARE * whole
    limit = pl.max_horizontal(smaller * factor * noise.row_band_pct / 100, smallest)
    is_one_sided = low_a.is_null() != low_b.is_null()
    is_real = ((b - a).abs() > limit) | (is_one_sided & (a != b))
    direction = pl.when(b > a).then(pl.lit("slower")).otherwise(pl.lit("faster"))
    # A row that moved with all the others is as open as the whole is.
    is_open = noise.has_machine_changed and not noise.is_judged
    otherwise = pl.lit("unknown" if is_open else WITHIN_NOISE)
    return pl.when(is_real).then(direction).otherwise(otherwise).alias("verdict")


def is_explanation(delta: pl.Expr) -> pl.Expr:
    """Whether a row with a `verdict` may explain a change: not if noise made or reversed it."""
    verdict = pl.col("verdict")
    return (
        (verdict == "unknown")
        | ((verdict == "slower") & (delta > 0))
        | ((verdict == "faster") & (delta < 0))
    )
