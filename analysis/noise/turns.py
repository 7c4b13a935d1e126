"""Judge two builds that took turns. A slow spell hits both sides of a turn, and so drops out."""

import math
from collections.abc import Sequence
from statistics import median

from .outcome import SAME, SMALLEST_CHANGE, Outcome

ENOUGH_TURNS = 6
#: The p-value for the sign test.
_SIGNIFICANCE = 0.001
#: More turns are not worth their time once the gap is known to be under this.
_SURELY_SAME = 0.04
#: With too few turns, each log ratio must exceed this, divided by their number.
_FEW_TURNS_GAP = 0.6
#: From a median absolute deviation to a standard deviation.
_MAD_FACTOR = 1.5


def turn_low_us(times_us: Sequence[float]) -> float:
    """The 25th percentile. Noise only adds time, but the very fastest runs are luck."""
    return sorted(times_us)[len(times_us) // 4]


def by_turns(a_lows: Sequence[float], b_lows: Sequence[float]) -> Outcome:
    """Each turn has one low on each side."""
    gaps = _log_ratios(a_lows, b_lows)
    return _by_enough_turns(gaps) if len(gaps) >= ENOUGH_TURNS else _by_few_turns(gaps)


def is_settled(a_lows: Sequence[float], b_lows: Sequence[float]) -> bool:
    """Whether more turns would hardly change the verdict."""
    gaps = _log_ratios(a_lows, b_lows)
    if len(gaps) < ENOUGH_TURNS:
        return False
    return _by_enough_turns(gaps).is_change or _largest_likely_gap(gaps) <= _SURELY_SAME


def _log_ratios(a_lows: Sequence[float], b_lows: Sequence[float]) -> list[float]:
    return [math.log(b / a) for a, b in zip(a_lows, b_lows, strict=True)]


def _by_enough_turns(gaps: list[float]) -> Outcome:
    middle, count = median(gaps), len(gaps)
    # A few turns must agree closely. Of many, it is enough that nearly all point one way.
    beyond = sum(gap * math.copysign(1, middle) > SMALLEST_CHANGE for gap in gaps)
    against = sum(gap * middle <= 0 for gap in gaps)
    p_value = 2 * sum(math.comb(count, n) for n in range(against + 1)) / 2**count
    is_tight = beyond == count and max(gaps) - min(gaps) < abs(middle) / 2
    if abs(middle) > SMALLEST_CHANGE and (is_tight or p_value <= _SIGNIFICANCE):
        return Outcome(math.expm1(middle), SMALLEST_CHANGE, is_change=True)
    doubt = ""
    if _largest_likely_gap(gaps) > SAME:
        doubt = (
            f"the sides are {abs(math.expm1(middle)):.0%} apart, but their {count} turns disagree; "
            "a quiet machine, or a longer --limit, would settle it"
        )
    return Outcome(math.expm1(middle), SAME, is_change=False, doubt=doubt)


def _by_few_turns(gaps: list[float]) -> Outcome:
    """Only a large gap counts, and the sides are never called the same."""
    band = _FEW_TURNS_GAP / len(gaps)
    is_change = min(gaps) > band or max(gaps) < -band
    doubt = (
        f"they ran only {len(gaps)} of {ENOUGH_TURNS} turns; "
        "edgetui run with a longer --limit would settle it"
    )
    return Outcome(math.expm1(median(gaps)), math.expm1(band), is_change, doubt)


def _largest_likely_gap(gaps: list[float]) -> float:
    """The median and twice its standard error, which single disturbed turns do not widen."""
    middle = median(gaps)
    deviation = _MAD_FACTOR * median(abs(gap - middle) for gap in gaps)
    return abs(middle) + 2 * deviation / math.sqrt(len(gaps))
