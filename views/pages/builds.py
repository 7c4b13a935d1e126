"""What is said above and below the list of builds."""

from collections.abc import Sequence

from rich.text import Text

from ...analysis.causes import ranked_causes
from ...analysis.trade_offs import (
    Axis,
    TradeOff,
    is_a_choice,
    is_ruled_out,
    limits_status,
    mixes_times,
)
from ...model import Profile
from ...model.names import build_labels
from ...model.units import counted
from .. import style
from ..charts.trade_off import BEATEN, BEST, RULED_OUT
from ..tables.verdicts import worst_finding
from .summary import finding_lines


def builds_headline(profiles: Sequence[Profile], trade: TradeOff | None, width: int) -> Text:
    """How many there are, and which to choose from."""
    noun = "phase" if all(profile.phase for profile in profiles) else "build"
    labels = {profile.traits.label for profile in profiles}
    count = Text(counted(len(profiles), noun), f"bold {style.ACCENT}")
    label = Text(labels.pop() if len(labels) == 1 else "")
    answers = [Text(one, style.GOOD) for one in _answers(profiles, trade)] or [Text()]
    others = _others(profiles, trade)
    forms = [[count, *some, answer, *others] for answer in answers for some in ([label], [])]
    lines = [Text("  ").join(filter(None, form)) for form in forms]
    return next((line for line in lines if line.cell_len <= width), lines[-1])


def _others(profiles: Sequence[Profile], trade: TradeOff | None) -> list[Text]:
    """How many builds may miss a limit, and how many do."""
    if not is_a_choice(profiles, trade):
        return []
    out = trade.ruled_out if trade else {n for n, one in enumerate(profiles) if is_ruled_out(one)}
    unsure = {n for n, one in enumerate(profiles) if limits_status(one) == "unknown"} - out
    counts = (len(unsure), "unsure", style.CAUTION), (len(out), "ruled out", style.BAD)
    return [Text(f"{count} {words}", look) for count, words, look in counts if count]


def _answers(profiles: Sequence[Profile], trade: TradeOff | None) -> list[str]:
    """From the longest form to the shortest."""
    labels = build_labels([one.name for one in profiles])
    labelled = list(zip(labels, profiles, strict=True))
    if tuned := [name for name, one in labelled if one.stated.is_best and not is_ruled_out(one)]:
        return [f"Best: {tuned[0]}"]
    if trade is None:
        passed = [name for name, one in labelled if limits_status(one) == "pass"]
        forms = [f"Within the limits: {', '.join(passed)}", f"{len(passed)} within the limits"]
        return forms if passed else []
    if not trade.best:
        return []
    names = ", ".join(labels[at] for at in trade.best)
    if len(trade.best) == 1:
        return [f"Best trade-off: {names}", "1 best trade-off"]
    if trade.y.is_cost or not trade.x.is_cost:
        return [f"Best trade-offs: {names}", f"{len(trade.best)} best trade-offs"]
    cost = trade.x.label
    return [f"Worth their {cost}: {names}", f"{len(trade.best)} are worth their {cost}"]


def axes_title(x: Axis, y: Axis) -> str:
    """A score keeps the user's spelling."""
    first = y.label if y.name == "score" else y.label[0].upper() + y.label[1:]
    return f"{first} against {x.label}"


def chart_remark(trade: TradeOff, profiles: Sequence[Profile]) -> Text:
    """What the signs mean, unless a warning needs the room."""
    if trade.x.name == "inference_us" and mixes_times(profiles):
        return Text("some times are only sums of layers", style.CAUTION)
    out = Text.assemble("  ", (RULED_OUT, style.BAD), " ruled out") if trade.ruled_out else ""
    return Text.assemble((BEST, style.GOOD), f" best  {BEATEN} beaten", out)


def findings_from_worst(profile: Profile, width: int) -> list[Text]:
    worst = worst_finding(profile)
    others = [cause.finding for cause in ranked_causes(profile) if cause.finding != worst]
    found = [worst, *others] if worst else others
    return [line for one in found for line in finding_lines(one, width, advice=False)]
