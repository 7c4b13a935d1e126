"""What the charts of one pool share: their columns, their margins and the axis of time."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import polars as pl
from rich.text import Text

from ....analysis import Timeline
from ... import style
from ...names import NameShortener
from ..axis import Window, axis_line, cursor_column
from .stack import Cell

EMPTY: Cell = (" ", "")
_CURSOR: Cell = ("│", style.CAUTION)
#: Room for a label such as `1,500 KiB`, and for the axis.
GUTTER = 11


class Block(NamedTuple):
    """A buffer's bytes in the pool."""

    buffer: int
    name: str | None
    kind: str
    size_bytes: int
    start: int
    end: int
    first_step: int
    last_step: int


def as_blocks(frame: pl.DataFrame) -> list[Block]:
    return list(map(Block._make, frame.select(Block._fields).iter_rows()))


@dataclass(frozen=True)
class Plot:
    timeline: Timeline
    window: Window
    #: Without the legend.
    width: int
    #: What a budget leaves for the pool.
    limit_bytes: int | None = None
    #: The least that the scale must reach, to be that of another chart too.
    shared_top_bytes: int = 0
    colour: str = style.ACCENT

    @cached_property
    def columns(self) -> list[range]:
        return self.window.columns(max(self.width - GUTTER, 1))

    @cached_property
    def shown(self) -> list[int]:
        """The step that each column shows: the fullest of those under it."""
        return [max(steps, key=self.timeline.live_bytes.__getitem__) for steps in self.columns]

    @cached_property
    def top_bytes(self) -> int:
        timeline = self.timeline
        return max(self.shared_top_bytes, timeline.pool.used_bytes, timeline.peak_bytes, 1)

    @cached_property
    def names(self) -> NameShortener:
        return NameShortener(self.timeline.blocks["name"].drop_nulls())

    def is_over(self, column: int) -> bool:
        size = self.timeline.live_bytes[self.shown[column]]
        return self.limit_bytes is not None and size > self.limit_bytes

    def columns_of(self, block: Block) -> range:
        first = bisect_right(self.columns, block.first_step, key=lambda steps: steps.stop)
        return range(first, bisect_right(self.columns, block.last_step, key=lambda s: s.start))

    def line(self, label: str, cells: list[Cell], cursor: int) -> Text:
        """One row of a chart. The cursor shows where the row is blank."""
        column = cursor_column(self.columns, cursor)
        if column is not None and cells[column][0] == " ":
            cells = [*cells[:column], _CURSOR, *cells[column + 1 :]]
        margin = f"{label:>{GUTTER - 2}} {'┤' if label else '│'}"
        return Text.assemble((margin, style.QUIET), *cells)

    def axis(self, word: str, numbers: Sequence[int], cursor: int) -> Text:
        """The steps' numbers on a line, which is heavy under those that are over the budget."""
        labels = axis_line(self.columns, numbers, lambda step: str(numbers[step]), 8).plain
        at = cursor_column(self.columns, cursor)
        cells: list[Cell] = [
            ("━", style.BAD) if self.is_over(column) else ("─", style.QUIET)
            for column in range(len(self.columns))
        ]
        for label in re.finditer(r"\S+", labels):
            if at not in range(*label.span()):
                for column in range(*label.span()):
                    cells[column] = labels[column], cells[column][1]
        if at is not None:
            cells[at] = "▲", f"bold {style.CAUTION}"
        return Text.assemble((f"{word:>{GUTTER - 2}} └", style.QUIET), *cells)
