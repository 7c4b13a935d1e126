"""Which of several builds are worth their cost: those that no other beats on two axes."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from ..model import Kind, Profile
from ..model.figure import Status, judge
from ..model.units import cosine_text
from . import figures
from .accuracy import COLLAPSE_COSINE, first_collapse, knows_accuracy
from .cache import per_profile
from .fit import fit_of
from .totals import is_lower_bound, totals
from .view import view_of

FEWEST_BUILDS = 3
#: Times that are this close count as equal.
_SAME_TIME = 0.02


class Axis(NamedTuple):
    #: The column of the list of profiles.
    name: str
    label: str
    kind: Kind
    #: What a build is that has the better figure.
    praise: str
    is_cost: bool
    #: For each build.
    values: tuple[float | None, ...]

    def lead(self, one: int, other: int) -> int:
        """1 if the one build is better than the other, -1 if it is worse, and else 0."""
        a, b = self.values[one] or 0, self.values[other] or 0
        if self.kind == "cosine":
            # A difference that the four decimals on screen do not show is none.
            a, b = float(cosine_text(a)), float(cosine_text(b))
        if abs(a - b) <= (_SAME_TIME * max(a, b) if self.kind == "time" else 0):
            return 0
        return 1 if (a < b) == self.is_cost else -1


class TradeOff(NamedTuple):
    x: Axis
    y: Axis
    #: For each build that is ranked, the position of a best one that beats it, or None.
    beaten_by: dict[int, int | None]
    ruled_out: frozenset[int]

    def is_best(self, position: int) -> bool | None:
        """None for a build that lacks a figure, or that is ruled out."""
        return self.beaten_by[position] is None if position in self.beaten_by else None

    @property
    def best(self) -> list[int]:
        """From the lowest on the first axis to the highest."""
        best = (at for at, winner in self.beaten_by.items() if winner is None)
        return sorted(best, key=lambda at: self.x.values[at] or 0)

    def praise(self, winner: int, loser: int) -> str:
        axes = [axis for axis in (self.x, self.y) if axis.lead(winner, loser) > 0]
        if [axis.kind for axis in axes] == ["bytes", "bytes"]:
            return "smaller in both"
        return " and ".join(axis.praise for axis in axes)


@per_profile
def whole_time_us(profile: Profile) -> float | None:
    """The latency, or else a sum that lacks no layer."""
    figure = figures.inference_time(profile)
    lacks_layers = figure.doubt != figures.work_out_of_sight(profile)
    if figure.standing == "at least" and lacks_layers:
        return None
    return totals(profile).of("time_us" if profile.latency_us is None else "latency_us")


def _whole_cycles(profile: Profile) -> float | None:
    """A compiler's cycles leave out the layers on the CPU, and would favour a build with many."""
    return None if is_lower_bound(profile, "cycles") else totals(profile).cycles


def mixes_times(profiles: Sequence[Profile]) -> bool:
    """Whether some times are latencies, and others sums of layers."""
    return len({one.latency_us is None for one in profiles if whole_time_us(one)}) > 1


def axis_pairs(profiles: Sequence[Profile]) -> list[tuple[Axis, Axis]]:
    """The pairs of figures in which the builds differ. A quality against a cost comes first."""
    if len(profiles) < FEWEST_BUILDS or any(profile.phase for profile in profiles):
        return []

    def of_totals(name: str) -> tuple[float | None, ...]:
        return tuple(totals(profile).of(name) for profile in profiles)

    scored = next((one.stated for one in profiles if one.stated.score is not None), None)
    scores = tuple(profile.stated.score for profile in profiles)
    times = tuple(map(whole_time_us, profiles))
    speed = Axis("inference_us", "time", "time", "faster", True, times)
    if not any(times):
        speed = Axis(
            "cycles", "cycles", "number", "faster", True, tuple(map(_whole_cycles, profiles))
        )
    label, is_cost = (scored.score_label or "", scored.score_is_cost) if scored else ("", False)
    size, less_size = ("flash", "smaller in flash") if have_flash(profiles) else ("size", "smaller")
    axes = [
        speed,
        Axis("ram_bytes", "RAM", "bytes", "smaller in RAM", True, of_totals("ram_bytes")),
        Axis("flash_bytes", size, "bytes", less_size, True, of_totals("flash_bytes")),
        Axis("score", label, "number", "better", is_cost, scores),
        Axis("output_cosine", "cosine", "cosine", "more exact", False, of_totals("output_cosine")),
    ]
    varied = [axis for axis in axes if len({*axis.values} - {None}) > 1]
    pairs = [pair for pair in combinations(varied, 2) if _is_worth_a_chart(*pair)]
    order = {"score": 0, "output_cosine": 1}
    return sorted(pairs, key=lambda pair: order.get(pair[1].name, 2))


def have_flash(profiles: Sequence[Profile]) -> bool:
    """A build for a microcontroller takes flash, and any other is a file of some size."""
    return any(profile.traits.exact_bytes for profile in profiles)


def _is_worth_a_chart(x: Axis, y: Axis) -> bool:
    """Most builds must have both figures, unless the user has asked for a score."""
    known = len(_placed(x, y))
    return known >= FEWEST_BUILDS and (2 * known > len(x.values) or "score" in (x.name, y.name))


def _placed(x: Axis, y: Axis) -> list[int]:
    return [at for at, pair in enumerate(zip(x.values, y.values, strict=True)) if None not in pair]


def trade_off(profiles: Sequence[Profile], choice: int = 0) -> TradeOff | None:
    """On the pair of axes with this number; None if the builds have no two figures to weigh."""
    pairs = axis_pairs(profiles)
    if not pairs:
        return None
    x, y = pairs[choice % len(pairs)]
    ruled_out = frozenset(at for at, profile in enumerate(profiles) if is_ruled_out(profile))
    if y.name != "output_cosine":
        # Where the accuracy is on no axis, nothing else would show that it is lost.
        ruled_out |= {
            at for at, one in enumerate(profiles) if has_ruined_output(one) or collapses(one)
        }
    ranked = [at for at in _placed(x, y) if at not in ruled_out]
    is_as_tuned = x.name in ("inference_us", "cycles") and y.name == "output_cosine"

    def beats(one: int, other: int) -> bool:
        # `tune` has timed its rivals in turns, and has chosen the smallest of the fastest.
        if is_as_tuned and profiles[other].stated.is_best:
            return False
        leads = x.lead(one, other), y.lead(one, other)
        return min(leads) >= 0 and max(leads) > 0

    best = [one for one in ranked if not any(beats(other, one) for other in ranked)]
    # Of several winners, the one that is best on the second axis is named.
    rivals = [*sorted(best, key=lambda at: (y.values[at] or 0) * (1 if y.is_cost else -1)), *ranked]
    beaten_by = {at: next((one for one in rivals if beats(one, at)), None) for at in ranked}
    return TradeOff(x, y, beaten_by, ruled_out)


def is_ruled_out(profile: Profile) -> bool:
    """Whether it does not fit, is too slow, has a nan in an output, or misses `tune`'s target."""
    if profile.invalid_outputs or profile.stated.missed_target:
        return True
    fit = fit_of(profile)
    return (fit is not None and fit.fits is False) or time_status(profile) == "fail"


def limits_status(profile: Profile) -> Status | None:
    """Against all limits that the user has set; None without any."""
    statuses = {time_status(profile)} - {None}
    fit = fit_of(profile) if view_of(profile).target.chip else None
    if fit and (fit.memories or fit.obstacle):
        statuses.add(fit.status)
    if not statuses:
        return None
    if is_ruled_out(profile):
        return "fail"
    return "pass" if statuses == {"pass"} else "unknown"


def is_a_choice(profiles: Sequence[Profile], trade: TradeOff | None) -> bool:
    """Whether they are weighed against each other or against limits, and not only listed."""
    return trade is not None or any(map(limits_status, profiles))


def has_ruined_output(profile: Profile) -> bool:
    return any(output.cosine < COLLAPSE_COSINE for output in profile.outputs)


def collapses(profile: Profile) -> bool:
    """Whether its layers lose their accuracy for good."""
    collapse = first_collapse(profile) if knows_accuracy(profile) else None
    return collapse is not None and not collapse.recovers


def time_status(profile: Profile) -> Status | None:
    """Against the user's limit on the time; None without one."""
    limit_us = view_of(profile).target.latency_us
    return None if limit_us is None else judge(figures.inference_time(profile), limit_us)


def time_over_budget_us(profile: Profile) -> float | None:
    if time_status(profile) != "fail":
        return None
    return figures.inference_time(profile).least - (view_of(profile).target.latency_us or 0)
