"""What is said of several builds together."""

from collections.abc import Sequence

from rich.text import Text

from ...analysis.trade_offs import Axis, TradeOff, is_ruled_out, mixes_times
from ...model import Profile
from ...model.units import counted
from .. import style
from ..charts.trade_off import BEATEN, BEST, RULED_OUT


def builds_headline(profiles: Sequence[Profile], trade: TradeOff | None, width: int) -> Text:
    """How many there are, and which to choose from."""
    noun = "phase" if all(profile.phase for profile in profiles) else "build"
    labels = {profile.traits.label for profile in profiles}
    count = Text(counted(len(profiles), noun), f"bold {style.ACCENT}")
    label = Text(labels.pop() if len(labels) == 1 else "")
    ruled_out = len(trade.ruled_out) if trade else sum(map(is_ruled_out, profiles))
    out = Text(f"{ruled_out} ruled out" if ruled_out else "", style.BAD)
    answers = [Text(one, style.GOOD) for one in _answers(profiles, trade)] or [Text()]
    forms = [[count, *some, answer, out] for answer in answers for some in ([label], [])]
    lines = [Text("  ").join(filter(None, form)) for form in forms]
    return next((line for line in lines if line.cell_len <= width), lines[-1])


def _answers(profiles: Sequence[Profile], trade: TradeOff | None) -> list[str]:
    """From the longest form to the shortest."""
    if tuned := [one.name for one in profiles if one.stated.is_best and not is_ruled_out(one)]:
        return [f"Best: {tuned[0]}"]
    if trade is None or not trade.best:
        return []
    names = ", ".join(profiles[at].name for at in trade.best)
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
