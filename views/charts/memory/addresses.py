"""The buffers by address and time. Blank cells are holes."""

import math
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, cycle

import polars as pl
from rich.text import Text

from ....analysis import Timeline
from ....model.units import hex_text
from ... import style
from ...names import shortened
from .plot import EMPTY, GUTTER, Block, Plot, as_blocks
from .stack import Cell

#: Buffers that are too narrow for edges take turns with these.
_SHADES = "█▓▒"
_FILL, _TOP_EDGE, _RIGHT_EDGE = "█", "▇", "▌"
_SCRATCH: Cell = ("░", "magenta")
_SELECTED: Cell = ("◆", f"bold {style.CAUTION}")
_IN_PLACE: Cell = ("╳", "bold")
_SMALL = "·"
#: A buffer that fills less of a row than this is drawn as a dot.
_SMALL_SHARE = 0.25
_MIN_NAMED_CELLS = 10


class AddressMap:
    def __init__(self, plot: Plot, height: int, pools: Sequence[Timeline] = ()) -> None:
        """`pools` are those that the plot has laid end to end."""
        self._plot, self._height, self._pools = plot, height, pools
        # Two hexadecimal digits, and then zeros.
        least = math.ceil(plot.top_bytes / height)
        step = 1 << max(least.bit_length() - 5, 0)
        self._row_bytes = math.ceil(least / step) * step
        self._rows = self._painted()

    def legend(self) -> str:
        drawn = {sign for row in self._rows for sign, _ in row}
        words = {_IN_PLACE[0]: "in place", _SCRATCH[0]: "scratch", _SMALL: "small"}
        listed = (f"{sign} {word}" for sign, word in words.items() if sign in drawn)
        return "  ".join((f"{_SELECTED[0]} selected", *listed))

    def lines(self, cursor: int, selected: int | None) -> list[Text]:
        rows = [list(row) for row in self._rows]
        for block in as_blocks(
            self._plot.timeline.blocks.filter(pl.col("buffer").eq_missing(selected))
        ):
            self._draw(rows, block, self._plot.columns_of(block), _SELECTED)
        labels = self._labels()
        return [
            self._plot.line(labels.get(row, ""), rows[row], cursor)
            for row in reversed(range(self._height))
        ]

    def _labels(self) -> dict[int, str]:
        """The offset at the lower edge of some rows. Of several pools, where each one starts."""
        if not self._pools:
            return {row: hex_text(row * self._row_bytes) for row in range(0, self._height, 2)}
        sizes = (max(one.pool.used_bytes, one.peak_bytes) for one in self._pools)
        starts = zip(accumulate(sizes, initial=0), self._pools, strict=False)
        return {
            min(round(start / self._row_bytes), self._height - 1): shortened(
                one.pool.name, GUTTER - 2
            )
            for start, one in starts
        }

    def _painted(self) -> list[list[Cell]]:
        plot = self._plot
        rows = [[EMPTY] * len(plot.columns) for _ in range(self._height)]
        shown = pl.lit(pl.Series(plot.shown))
        is_drawn = shown.search_sorted(pl.col("first_step"), "left") < shown.search_sorted(
            pl.col("last_step"), "right"
        )
        blocks = as_blocks(plot.timeline.blocks.filter(is_drawn).sort("first_step", "start"))
        shaded = zip(blocks, cycle(_SHADES))
        live: defaultdict[int, list[Block]] = defaultdict(list)
        # Large blocks go first, so that small ones stay visible on top of them.
        for block, shade in sorted(shaded, key=lambda one: one[0].start - one[0].end):
            first = bisect_left(plot.shown, block.first_step)
            columns = range(first, bisect_right(plot.shown, block.last_step))
            is_small = block.end - block.start < _SMALL_SHARE * self._row_bytes
            if not is_small:
                look = _SCRATCH if block.kind == "scratch" else (shade, plot.colour)
                self._draw(rows, block, columns, look)
            for column in columns:
                live[column].append(block)
                if is_small and rows[self._rows_of(block)[0]][column] == EMPTY:
                    rows[self._rows_of(block)[0]][column] = _SMALL, plot.colour
        for column, at_step in live.items():
            for shared in _in_place(at_step, plot.shown[column]):
                for row in self._rows_of(shared):
                    rows[row][column] = _IN_PLACE
        return rows

    def _rows_of(self, block: Block) -> range:
        """The rows that a block fills at least half of, or else the one that holds its middle."""
        low, high = (
            min(round(edge / self._row_bytes), self._height) for edge in (block.start, block.end)
        )
        middle = min((block.start + block.end) // (2 * self._row_bytes), self._height - 1)
        return range(low, high) if low < high else range(middle, middle + 1)

    def _draw(self, rows: list[list[Cell]], block: Block, columns: range, look: Cell) -> None:
        """A gap above and to the right parts a block from the next. A wide one gets its name."""
        own, width = self._rows_of(block), len(columns)
        for row in own:
            cells = [look] * width
            if look[0] in _SHADES and width > 1:
                fill = _TOP_EDGE if row == own[-1] else _FILL
                cells = [(char, look[1]) for char in fill * (width - 1) + _RIGHT_EDGE]
            rows[row][columns.start : columns.stop] = cells
        # Only ASCII is sure to take one cell for each character.
        if width >= _MIN_NAMED_CELLS and block.name and block.name.isascii():
            name = self._plot.names.shorten(block.name, width - 2)
            label = [(char, f"reverse {look[1]}") for char in name]
            rows[own[0]][columns.start + 1 : columns.start + 1 + len(name)] = label


def _in_place(blocks: list[Block], step: int) -> list[Block]:
    """The bytes that a step writes over a buffer that it reads for the last time."""
    ending = [block for block in blocks if block.first_step < step == block.last_step]
    return [
        new._replace(start=max(new.start, old.start), end=min(new.end, old.end))
        for new in blocks
        if new.first_step == step
        for old in ending
        if max(new.start, old.start) < min(new.end, old.end)
    ]
