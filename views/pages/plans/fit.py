"""The page of `plan fit`."""

from rich.text import Text

from ....analysis.kernels import other_arenas
from ....analysis.memory import budgeted_ram
from ....analysis.plans import FitPlan
from ....analysis.plans.fit_changes import best_plan
from ....model import Profile
from ....model.units import counted, plain
from ... import style
from ...cells import wrapped
from ..facts import footprint_lines, kernels_lines
from ..page import Row, rows
from .parts import grid_rows, listed_section, section, snippet_rows

#: The link of the line that offers to write the smaller model.
WRITE_MODEL = "write-model"


def fit_rows(profile: Profile, plan: FitPlan, width: int) -> list[Row]:
    refused = [f"{r.op} ({counted(r.operators, 'layer')}) {r.why}. {r.fix}" for r in plan.refusals]
    advice = [*plan.advice, *(plan.flash.advice if plan.flash else ())]
    account = footprint_lines(profile, width) + kernels_lines(profile, width)
    return [
        *listed_section("Why it does not load", refused, width),
        *listed_section("What to change", advice, width),
        *_changes(profile, plan, width),
        *(section("Memory", width) if account else []),
        *rows(account),
        *_room(plan, width),
        *_size_to_set(profile, plan, width),
        *(row for snippet in plan.snippets for row in snippet_rows(snippet, width)),
    ]


def _room(plan: FitPlan, width: int) -> list[Row]:
    """What the budget leaves for the part that can shrink."""
    lines: list[Text] = []
    for one in filter(None, (plan, plan.flash)):
        has_less = one.budget == "on-chip" or one.allowed_bytes != one.budget_bytes
        if one.allowed_bytes is None or one.allowed_bytes <= 0 or not has_less:
            continue
        what = "weights" if one.budget == "flash" else "activations and holes"
        where = "on the chip" if one.budget == "on-chip" else f"of {_bytes(one.budget_bytes)}"
        text = f"The {what} may take {_bytes(one.allowed_bytes)} {where}."
        lines += wrapped(Text(text, style.QUIET), width)
    return rows(lines)


def _changes(profile: Profile, plan: FitPlan, width: int) -> list[Row]:
    total, remarks = sum(budgeted_ram(profile).values()), _search_remarks(profile, plan)
    if not (plan.changes or remarks):
        return []
    page = section("Changes to the RAM", width)
    grid = [("", "", "", "")]
    for change in plan.changes:
        saved = change.saved_bytes
        share = f"{saved / total:.0%} of the RAM" if saved and total else ""
        gain = f"saves {_bytes(saved)}" if saved else ""
        enough = "is enough" if change.is_enough else ""
        if change.kind == "int8" and (change.arena_bytes or 0) <= (plan.allowed_bytes or 0):
            enough = "may be enough" if plan.over_bytes else ""
        grid.append((change.title, gain, share, enough))
    for change, row in zip(plan.changes, grid_rows(grid, "<>><", width)[1:], strict=True):
        page.append(Row(Text(row.text.plain, "bold")))
        page += rows(wrapped(change.text, width, Text("  ")))
    page += rows(wrapped(Text(remarks, style.QUIET), width) if remarks else [])
    if _can_write(plan):
        offer = Text("Write the smaller model: plan fit --write FILE", style.ACCENT)
        page += rows(wrapped(offer, width), WRITE_MODEL)
    return page


def _can_write(plan: FitPlan) -> bool:
    return any(change.kind.startswith(("order", "offsets")) for change in plan.changes)


def _search_remarks(profile: Profile, plan: FitPlan) -> str:
    if plan.floor_bytes is None:
        return ""
    floor = _bytes(plan.floor_bytes)
    if not plan.is_search_exact and other_arenas(profile):
        return "With --chip or --kernels, an order or offsets may gain more."
    if not plan.is_search_exact:
        return f"The search could not try everything. The activations cannot go below {floor}."
    if _can_write(plan):
        return f"{floor} is the smallest possible size of the activations."
    return "Nothing can be gained by another order or by stored offsets."


def written_lines(original: Profile, path: str, width: int) -> list[Text]:
    """What stands above the plan of a model that `--write` has made."""
    best = best_plan(original)
    text = f"{path} is an unchanged copy, since nothing could be gained."
    if best and best.gains:
        text = (
            f"Wrote {path}. Its activations take {_bytes(best.size_bytes)} in place of "
            f"{_bytes(best.now_bytes)}, and it gives the same results. Its stored offsets are for "
            "TFLite Micro; give a compiler the original. What follows is about the written model."
        )
    return [*wrapped(text, width), Text()]


def _size_to_set(profile: Profile, plan: FitPlan, width: int) -> list[Row]:
    if plan.arena_size_to_set is None:
        return []
    size, aside = plan.arena_size_to_set, "for any kernels" if other_arenas(profile) else ""
    line = Text(f"constexpr int {profile.traits.arena_constant} = {size};", style.ACCENT)
    return [*section("The arena to start from", width, aside), Row(line)]


def _bytes(size: int | None) -> str:
    return "" if size is None else plain(size, "bytes")
