"""The page of `plan fit`."""

from rich.text import Text

from ....analysis.plans import FitPlan
from ....model.units import plain
from ..page import Row
from .parts import grid_rows, listed_section

_BUDGETS = {"ram": "RAM", "arena": "Arena", "flash": "Flash", "on-chip": "On-chip RAM"}


def fit_rows(plan: FitPlan, width: int) -> list[Row]:
    if plan.allowed_bytes is None or plan.needed_bytes is None:
        return []
    what = "weights" if plan.budget == "flash" else "arena"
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
    page = [Row(Text()), *grid_rows(grid, "<>", width)[1:]]
    return page + listed_section("What to change", plan.advice, width)


def _bytes(size: int | None) -> str:
    return "" if size is None else plain(size, "bytes")
