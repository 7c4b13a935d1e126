"""Tell a real change from noise. docs/noise.md gives the rule, and how often it is wrong."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal, NamedTuple

import polars as pl

from ..model import Profile
from .spread import Spread, spreads

NoiseVerdict = Literal["slower", "faster", "within-noise", "unknown"]
WITHIN_NOISE = "within-noise"

_MIN_BAND, _MAX_BAND = 0.02, 0.25
#: With fewer samples, no run may have been undisturbed: the band is wider, and has no limit.
ENOUGH_SAMPLES, _FEW_SAMPLES_FACTOR = 10, 3
ENOUGH_REPORTS, ENOUGH_TURNS = 5, 6
#: How seldom chance alone may make as many turns agree, and how large a change is surely not there.
_CHANCE, _SURELY_SAME = 0.001, 0.04
#: As a logarithm: what each of fewer turns must show, divided by their number.
_FEW_TURNS_GAP = 0.6
#: The gaps up to which two sides count as the same.
_SAME_LOWS, _SAME_MIDDLES, _SAME_MEANS, _SAME_CALM_MEANS = 0.06, 0.30, 0.50, 0.06
_CALM_SPREAD = 0.15
#: One layer varies more than the sum of all, and a small one cannot be timed well.
_ROW_FACTOR, _MIN_ROW_SHARE = 2.5, 0.002


@dataclass(frozen=True)
class Noise:
    verdict: NoiseVerdict
    #: The change in the sum of the layers' 10th percentiles, and what noise alone can make.
    change_pct: float | None = None
    band_pct: float | None = None
    #: Of the side that has fewer.
    samples: int | None = None
    #: Why the verdict is unknown, and what would settle it.
    reason: str = ""
    mean_change_pct: float | None = None
    #: Whether the slower runs have changed, whatever the fast ones did.
    slow_runs_differ: bool = False

    @property
    def is_judged(self) -> bool:
        return self.verdict != "unknown"


class Judgement(NamedTuple):
    noise: Noise
    #: For each side, each layer's low figure. Null where the sides have no runs to judge.
    lows: tuple[pl.Series | pl.Expr, pl.Series | pl.Expr]


def judge(a: Profile, b: Profile) -> Noise:
    return judgement(a, b).noise


def judgement(a: Profile, b: Profile) -> Judgement:
    sides = spreads(a.with_means or a, b.with_means or b)
    if b.measure != b.cost:
        sides = "only a measure that adds up over the layers is judged"
    if isinstance(sides, str):
        unknown = pl.lit(None, pl.Float64)
        return Judgement(Noise("unknown", reason=sides), (unknown, unknown))
    old, new = sides
    has_reports = min(len(old.report_lows), len(new.report_lows)) >= ENOUGH_REPORTS
    samples = min(a.sample_count, b.sample_count)
    if b.cost == "time_us" and (gaps := _gaps_by_turn(a, b)):
        finding = _by_turns(gaps) if len(gaps) >= ENOUGH_TURNS else _by_few_turns(gaps)
    else:
        finding = _by_reports(old, new) if has_reports else _by_runs(old, new, samples)
    is_worse = (finding.change > 0) == (b.columns[b.cost or ""].better == "lower")
    verdict: NoiseVerdict = "unknown" if finding.doubt else WITHIN_NOISE
    if finding.is_change:
        verdict = "slower" if is_worse else "faster"
    noise = Noise(
        verdict,
        change_pct=round(finding.change * 100, 6),
        band_pct=round(finding.band * 100, 6),
        samples=samples,
        reason="" if finding.is_change else finding.doubt,
        mean_change_pct=round((new.mean / old.mean - 1) * 100, 6),
        slow_runs_differ=finding.slow_runs_differ,
    )
    return Judgement(noise, (old.layer_lows, new.layer_lows))


class _Finding(NamedTuple):
    change: float
    band: float
    is_change: bool
    #: Why the sides cannot be called the same either.
    doubt: str
    slow_runs_differ: bool


def _by_runs(old: Spread, new: Spread, samples: int) -> _Finding:
    band = max(old.spread, new.spread, _MIN_BAND)
    band = min(band, _MAX_BAND) if samples >= ENOUGH_SAMPLES else _FEW_SAMPLES_FACTOR * band
    is_calm = min(old.spread, new.spread) <= _CALM_SPREAD
    lows, middles, means = (
        _gap(old.low, new.low),
        _gap(old.middle, new.middle),
        _gap(old.mean, new.mean),
    )
    slow_runs_differ = middles > _SAME_MIDDLES or means > (
        _SAME_CALM_MEANS if is_calm else _SAME_MEANS
    )
    cure = f"{ENOUGH_REPORTS} reports a side, each from its own process, would settle it"
    if samples < ENOUGH_SAMPLES:
        cure = f"{ENOUGH_SAMPLES} or more runs a side would narrow that"
    doubt = ""
    if lows > _SAME_LOWS:
        doubt = f"the fast runs are {lows:.0%} apart, but noise can make {band:.0%}; {cure}"
    elif slow_runs_differ:
        doubt = _slow_runs_doubt(max(middles, means))
    return _Finding(new.low / old.low - 1, band, lows > band, doubt, slow_runs_differ)


def _by_reports(old: Spread, new: Spread) -> _Finding:
    """The runs of one process are not independent of each other, but reports are."""
    low_a, low_b = median(old.report_lows), median(new.report_lows)
    overlap = min(old.report_lows) <= max(new.report_lows) and min(new.report_lows) <= max(
        old.report_lows
    )
    lows, means = _gap(low_a, low_b), _gap(old.mean, new.mean)
    doubt = ""
    if lows > _SAME_LOWS:
        doubt = (
            f"the sides are {lows:.0%} apart, but their reports overlap; a quiet machine, or "
            "running the two in turns, would settle it"
        )
    elif means > _SAME_MEANS:
        doubt = _slow_runs_doubt(means)
    is_change = not overlap and lows > _MIN_BAND
    band = _MIN_BAND if is_change else _SAME_LOWS
    return _Finding(low_b / low_a - 1, band, is_change, doubt, means > _SAME_MEANS)


def _gaps_by_turn(a: Profile, b: Profile) -> list[float]:
    return sorted(
        math.log(b.turns[turn] / a.turns[turn]) for turn in a.turns.keys() & b.turns.keys()
    )


def _by_turns(gaps: list[float]) -> _Finding:
    """What slows the machine down for a while hits both sides of a turn, and so drops out."""
    middle, count = median(gaps), len(gaps)
    # A few turns must agree closely. Of many, it is enough that nearly all point one way.
    beyond = sum(gap * math.copysign(1, middle) > _MIN_BAND for gap in gaps)
    against = sum(gap * middle <= 0 for gap in gaps)
    chance = 2 * sum(math.comb(count, n) for n in range(against + 1)) / 2**count
    is_tight = beyond == count and max(gaps) - min(gaps) < abs(middle) / 2
    is_change = abs(middle) > _MIN_BAND and (is_tight or chance <= _CHANCE)
    doubt = ""
    if _reach(gaps) > _SAME_LOWS:
        doubt = (
            f"the sides are {abs(math.expm1(middle)):.0%} apart, but their {count} turns disagree; "
            "a quiet machine, or a longer --limit, would settle it"
        )
    return _Finding(
        math.expm1(middle), _MIN_BAND if is_change else _SAME_LOWS, is_change, doubt, False
    )


def _by_few_turns(gaps: list[float]) -> _Finding:
    """Only a large gap counts, and the sides are never called the same."""
    band = _FEW_TURNS_GAP / len(gaps)
    is_change = min(gaps) > band or max(gaps) < -band
    doubt = f"only {len(gaps)} of {ENOUGH_TURNS} turns fitted in; a longer --limit would settle it"
    return _Finding(math.expm1(median(gaps)), math.expm1(band), is_change, doubt, False)


def _reach(gaps: list[float]) -> float:
    """How far from zero the true gap may well lie. The spread ignores single disturbed turns."""
    middle = median(gaps)
    spread = 1.5 * median(abs(gap - middle) for gap in gaps)
    return abs(middle) + 2 * spread / math.sqrt(len(gaps))


def is_settled(a_lows: Sequence[float], b_lows: Sequence[float]) -> bool:
    """Whether more turns would hardly change the verdict."""
    gaps = [math.log(b / a) for a, b in zip(a_lows, b_lows, strict=True)]
    return len(gaps) >= ENOUGH_TURNS and (_by_turns(gaps).is_change or _reach(gaps) <= _SURELY_SAME)


def _slow_runs_doubt(gap: float) -> str:
    return (
        f"the fast runs agree, but the others are {gap:.0%} apart; measuring both again on a quiet "
        "machine would settle it"
    )


def _gap(a: float, b: float) -> float:
    return max(a, b) / min(a, b) - 1


def row_verdict(noise: Noise, low_a: pl.Expr, low_b: pl.Expr, whole: float) -> pl.Expr:
    """The verdict for a layer or a group. `whole` is the larger side's sum of lows."""
    # Where only the slow runs differ, the lows would hide the rows that do it.
    has_same_lows = abs(noise.change_pct or 0) <= _SAME_LOWS * 100 and not noise.is_judged
    if noise.band_pct is None or (noise.slow_runs_differ and has_same_lows):
        return pl.lit("unknown").alias("verdict")
    a, b = low_a.fill_null(0), low_b.fill_null(0)
    smaller = pl.min_horizontal(a, b)
    # A row that is most of the model varies no more than the model does.
    factor = 1 + (_ROW_FACTOR - 1) * (1 - pl.max_horizontal(a, b) / whole)
    limit = pl.max_horizontal(smaller * factor * noise.band_pct / 100, _MIN_ROW_SHARE * whole)
    is_one_sided = low_a.is_null() != low_b.is_null()
    is_real = ((b - a).abs() > limit) | (is_one_sided & (a != b))
    direction = pl.when(b > a).then(pl.lit("slower")).otherwise(pl.lit("faster"))
    return pl.when(is_real).then(direction).otherwise(pl.lit(WITHIN_NOISE)).alias("verdict")


def is_explanation(delta: pl.Expr) -> pl.Expr:
    """Whether a row with a `verdict` may explain a change: not if noise made or reversed it."""
    verdict = pl.col("verdict")
    return (
        (verdict == "unknown")
        | ((verdict == "slower") & (delta > 0))
        | ((verdict == "faster") & (delta < 0))
    )
