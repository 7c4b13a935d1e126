"""The page of `plan fit`."""

from rich.text import Text

from ....analysis.plans import FitPlan
from ....model.units import counted, plain
from ..page import LayerLink, Row
from .parts import grid_rows, listed_section, more_row, section

_MAX_LAYERS, _MAX_BUFFERS = 20, 10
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
    return (
        page
        + listed_section("What to change", plan.advice, width)
        + _layers(plan, width)
        + _buffers(plan, width)
    )


def _bytes(size: int | None) -> str:
    return "" if size is None else plain(size, "bytes")


def _layers(plan: FitPlan, width: int) -> list[Row]:
    if not plan.layers:
        return []
    shown, is_flash = plan.layers[:_MAX_LAYERS], plan.budget == "flash"
    columns = {
        "#": [str(layer.index) for layer in shown],
        "Layer": [layer.name for layer in shown],
        "Op": [layer.op or "" for layer in shown],
        "Weights" if is_flash else "Live": [_bytes(layer.size_bytes) for layer in shown],
    }
    if not is_flash:
        columns["Over"] = [_bytes(layer.over_bytes) for layer in shown]
    if any(layer.int8_bytes != layer.size_bytes for layer in shown):
        columns["In int8"] = [_bytes(layer.int8_bytes) for layer in shown]
    grid = [tuple(columns), *zip(*columns.values(), strict=True)]
    title = (
        "Largest weights" if is_flash else f"{counted(len(plan.layers), 'layer')} over the budget"
    )
    links = [LayerLink(layer.index) for layer in shown]
    table = grid_rows(grid, "><<".ljust(len(columns), ">"), width, links)
    return section(title, width) + table + more_row(len(plan.layers), _MAX_LAYERS)


def _buffers(plan: FitPlan, width: int) -> list[Row]:
    if not plan.buffers:
        return []
    grid = [("Buffer", "Size", "Type", "Shape", "Pool")]
    grid += (
        (
            buffer.name or "",
            _bytes(buffer.size_bytes),
            buffer.dtype or "",
            buffer.shape or "",
            buffer.pool,
        )
        for buffer in plan.buffers[:_MAX_BUFFERS]
    )
    if len({buffer.pool for buffer in plan.buffers}) == 1:
        grid = [row[:-1] for row in grid]
    title = "Their buffers" if plan.layers else "Buffers that end past the budget"
    table = grid_rows(grid, "<><<<"[: len(grid[0])], width)
    return (
        section(title, width, "largest first") + table + more_row(len(plan.buffers), _MAX_BUFFERS)
    )
