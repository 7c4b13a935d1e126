"""Spread a run of steps over the columns of a chart, with zoom and pan."""

from collections.abc import Callable
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from .. import style
from ..cells import cut, pad

_MIN_SPAN = 6


class Window(NamedTuple):
    """The `span` steps from `start` that a chart shows, out of `steps`."""

    steps: int
    start: int
    span: int

    @classmethod
    def whole(cls, steps: int) -> "Window":
        return cls(steps, 0, steps)

    def columns(self, width: int) -> list[range]:
        """The steps under each column: several if they are many, else one for several columns."""
        edges = [self.start + column * self.span // width for column in range(width + 1)]
        return [range(edges[n], max(edges[n + 1], edges[n] + 1)) for n in range(width)]

    def zoomed(self, factor: float, around: int) -> "Window":
        span = min(max(round(self.span * factor), _MIN_SPAN), self.steps)
        return self._replace(span=span).moved_to(around - span // 2)

    def moved_to(self, start: int) -> "Window":
        return self._replace(start=min(max(start, 0), self.steps - self.span))

    def showing(self, step: int) -> "Window":
        inside = self.start <= step < self.start + self.span
        return self if inside else self.moved_to(step - self.span // 2)


def cursor_column(columns: list[range], cursor: int) -> int | None:
    """The middle one of the columns that show a step."""
    under = [n for n, steps in enumerate(columns) if cursor in steps]
    return under[len(under) // 2] if under else None


def axis_line(columns: list[range], label: Callable[[int], str], spacing: int) -> Text:
    """Labels about `spacing` apart, each starting at the first column of its step."""
    text, position = "", 0
    while position < len(columns):
        begins = position == 0 or columns[position] != columns[position - 1]
        name = cut(label(columns[position].start), spacing - 2) if begins else ""
        piece = pad(name, spacing) if name and position + cell_len(name) <= len(columns) else " "
        text, position = text + piece, position + cell_len(piece)
    return Text(text.rstrip(), style.QUIET)


def pointer_line(column: int | None, caption: Text, width: int) -> Text:
    """`▲` under a column, with a caption on whichever side has room."""
    if column is None:
        return caption
    pointer = Text("▲", f"bold {style.CAUTION}")
    if caption.cell_len + 1 <= column and column + 2 + caption.cell_len > width:
        return Text.assemble(" " * (column - caption.cell_len - 1), caption, " ", pointer)
    return Text.assemble(" " * column, pointer, " ", caption)
