"""The live bytes at each step, as bars."""

import math

from rich.text import Text

from ....model.units import size_text
from ... import style
from ...cells import column_cell
from ..axis import round_step
from .plot import Plot
from .stack import Cell, PoolStack

_USED: Cell = ("┄", style.QUIET)
_LIMIT: Cell = ("═", style.CAUTION)
#: A row stands for one of these sizes, times a power of ten, so that the labels are round.
_ROW_SIZES = (1, 1.25, 1.5, 2, 2.5, 3, 3.5, 4, 5, 6, 7, 8, 10)
#: A budget up to so many times the top of the chart is drawn, though it makes the bars lower.
_NEAR_BUDGET = 1.4


def live_lines(plot: Plot, stack: PoolStack | None, height: int, cursor: int) -> list[Text]:
    """A row's label is the size at its middle, where its tick is. Lines cross only blank cells."""
    limit, used = plot.limit_bytes, plot.timeline.pool.used_bytes
    is_near = limit is not None and limit <= _NEAR_BUDGET * plot.top_bytes
    top = max(plot.top_bytes, (limit or 0) if is_near and not plot.shared_top_bytes else 0)
    unit, unit_name = _unit(top)
    row_bytes = round_step(max(top / unit / (height + 0.5), 1 / unit), _ROW_SIZES) * unit
    every = 2 if height < 16 else 4

    def level_of(size: int) -> int:
        return max(math.ceil(size / row_bytes - 0.5), 1)

    lines: list[Text] = []
    for level in range(height, 0, -1):
        cells = _bars(plot, stack, level, row_bytes, cursor)
        label = f"{level * row_bytes / unit:,g} {unit_name}" if level % every == 0 else ""
        if limit is not None and level == level_of(limit):
            label, cells = size_text(limit), _with_line(cells, _LIMIT, "left by the budget")
        elif used > plot.timeline.peak_bytes and level == level_of(used):
            cells = _with_line(cells, _USED, f"{size_text(used)} with holes")
        lines.append(plot.line(label, cells, cursor))
    return lines


def _unit(top_bytes: int) -> tuple[int, str]:
    name = size_text(top_bytes).rpartition(" ")[2]
    return {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20}[name], name


def _bars(
    plot: Plot, stack: PoolStack | None, level: int, row_bytes: float, cursor: int
) -> list[Cell]:
    """One row of all bars. `level` counts from 1, and the first row reaches down to zero."""
    below = (level - 0.5) * row_bytes if level > 1 else 0
    cell_bytes = (level + 0.5) * row_bytes - below
    cells: list[Cell] = []
    for column, step in enumerate(plot.shown):
        sign = column_cell((plot.timeline.live_bytes[step] - below) / cell_bytes, 0, 1)
        look = style.CAUTION if cursor in plot.columns[column] else plot.colour
        if stack and sign != " ":
            sign, look = stack.cell(step, below, cell_bytes, sign)
        if plot.is_over(column) and below + cell_bytes > (plot.limit_bytes or 0):
            look = style.BAD
        cells.append((sign, look if sign != " " else ""))
    return cells


def _with_line(cells: list[Cell], line: Cell, caption: str) -> list[Cell]:
    """The caption stands in the last stretch of the line that is long enough."""
    cells = [line if sign == " " else (sign, look) for sign, look in cells]
    at = "".join(sign for sign, _ in cells).rfind(line[0] * (len(caption) + 3))
    if at >= 0:
        cells[at + 1 : at + len(caption) + 3] = [(char, line[1]) for char in f" {caption} "]
    return cells
