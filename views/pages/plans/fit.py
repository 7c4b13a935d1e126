"""The page of `plan fit`."""

from rich.text import Text

from ....analysis.memory import arena_size_to_set
from ....analysis.plans import FitPlan
from ....analysis.plans.fit_changes import best_plan
from ....model import Profile
from ....model.units import plain
from ... import style
from ...cells import wrapped
from ..page import Row, rows
from .parts import grid_rows, listed_section, section

_BUDGETS = {"ram": "RAM", "arena": "Arena", "flash": "Flash", "on-chip": "On-chip RAM"}


def fit_rows(profile: Profile, plan: FitPlan, width: int) -> list[Row]:
    what = "tensors" if profile.traits.arena_constant else "arena"
    return [
        *_sums(plan, "weights" if plan.budget == "flash" else what, width),
        *listed_section("Written", _written(profile, plan), width),
        *_changes(plan, what, width),
        *listed_section("What to change", plan.advice, width),
        *_size_to_set(profile, plan, width),
    ]


def _sums(plan: FitPlan, what: str, width: int) -> list[Row]:
    if plan.allowed_bytes is None or plan.needed_bytes is None:
        return []
    sums = [(f"{_BUDGETS[plan.budget]} budget", plan.budget_bytes or 0)]
    if plan.fixed:
        sums += ((f"- {name}", size) for name, size in plan.fixed)
        sums.append((f"Left for the {what}", plan.allowed_bytes))
    sums.append(
        ("Live at the peak" if plan.budget == "on-chip" else f"The {what} now", plan.needed_bytes)
    )
    spare = plan.allowed_bytes - plan.needed_bytes
    sums.append(("Over" if spare < 0 else "Spare", abs(spare)))
    if plan.int8_bytes is not None:
        sums.append(("With float as int8", plan.int8_bytes))
    grid = [("", ""), *((label, _bytes(size)) for label, size in sums)]
    return [Row(Text()), *grid_rows(grid, "<>", width)[1:]]


def _changes(plan: FitPlan, what: str, width: int) -> list[Row]:
    now, remarks = plan.arena_bytes or 0, _search_remarks(plan)
    if not (plan.changes or remarks):
        return []
    page = section(f"Changes to the {what}", width, f"now {_bytes(now)}")
    grid = [("", "", "", "")]
    for change in plan.changes:
        after = change.arena_bytes
        share = "" if after is None or after == now else f"{after / now - 1:+.0%}"
        grid.append((change.title, _bytes(after), share, "fits" if change.is_enough else ""))
    for change, row in zip(plan.changes, grid_rows(grid, "<>><", width)[1:], strict=True):
        page.append(Row(Text(row.text.plain, "bold")))
        page += rows(wrapped(change.text, width, Text("  ")))
    return page + rows(wrapped(Text(remarks, style.QUIET), width) if remarks else [])


def _search_remarks(plan: FitPlan) -> str:
    if plan.floor_bytes is None:
        return ""
    floor = _bytes(plan.floor_bytes)
    can_write = any(change.kind.startswith(("order", "offsets")) for change in plan.changes)
    if not plan.is_search_exact:
        remark = f"The search could not try everything. No order and no offsets go below {floor}."
    elif can_write:
        remark = f"No order and no offsets give less than {floor}."
    else:
        remark = "Nothing can be gained by another order or by stored offsets."
    offer = " To write that model: plan fit --write FILE, or T in the explorer."
    return remark + (offer if can_write and not plan.written else "")


def _written(profile: Profile, plan: FitPlan) -> list[str]:
    if plan.written is None or plan.written_arena_bytes is None:
        return []
    best = best_plan(profile)
    if not (best and best.gains):
        return [f"{plan.written} is an unchanged copy, since nothing could be gained."]
    return [
        f"{plan.written} needs {_bytes(plan.written_arena_bytes)} for its tensors in place of "
        f"{_bytes(best.now_bytes)}, and gives the same results.",
        "Its stored offsets are for TFLite Micro. Give a compiler the original model.",
    ]


def _size_to_set(profile: Profile, plan: FitPlan, width: int) -> list[Row]:
    if plan.arena_size_to_set is None:
        return []
    size, aside = plan.arena_size_to_set, "with the runtime's part"
    if plan.written_arena_bytes is not None:
        size = arena_size_to_set(profile, plan.written_arena_bytes) or size
        aside = "for the written model"
    line = Text(f"constexpr int {profile.traits.arena_constant} = {size};", style.ACCENT)
    return [*section("The arena to start from", width, aside), Row(line)]


def _bytes(size: int | None) -> str:
    return "" if size is None else plain(size, "bytes")
