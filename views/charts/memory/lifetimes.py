"""A named bar for each of the buffers that are nearest to the cursor."""

import polars as pl
from rich.text import Text

from ....model.units import size_text
from ... import style
from .plot import EMPTY, GUTTER, Block, Plot, as_blocks
from .stack import Cell

_SELECTED: Cell = ("█", style.CAUTION)
_LIVE, _NOT_LIVE = "━", "─"
_MIN_NAME_CELLS = 18
LEGEND = f"{_LIVE} live at the cursor"


def lifetime_lines(plot: Plot, height: int, cursor: int, selected: int | None) -> list[Text]:
    window, first, last = plot.window, pl.col("first_step"), pl.col("last_step")
    # A buffer that lies in several banks counts once.
    blocks = plot.timeline.blocks.filter(
        last >= window.start,
        first < window.start + window.span,
        pl.col("buffer").is_first_distinct(),
    )
    distance = pl.max_horizontal(first - cursor, cursor - last, 0)
    is_other = pl.col("buffer").ne_missing(selected)
    nearest = blocks.bottom_k(height, by=(is_other, distance, -pl.col("size_bytes"), "buffer"))
    lines: list[Text] = []
    for block in as_blocks(nearest.sort("first_step", "last_step", "start")):
        span = plot.columns_of(block)
        is_live = block.first_step <= cursor <= block.last_step
        look = (_LIVE, f"bold {plot.colour}") if is_live else (_NOT_LIVE, plot.colour)
        look = _SELECTED if block.buffer == selected else look
        cells = [look if column in span else EMPTY for column in range(len(plot.columns))]
        line = plot.line(size_text(block.size_bytes), cells, cursor)
        lines.append(_named(line, block, span, plot))
    blank = plot.line("", [EMPTY] * len(plot.columns), cursor)
    return lines + [blank] * (height - len(lines))


def _named(line: Text, block: Block, span: range, plot: Plot) -> Text:
    """Write the name after its bar, or before it, or else on it."""
    name = block.name or ""
    before, after = span.start - 1, len(plot.columns) - span.stop - 1
    if max(before, after) < min(len(name), _MIN_NAME_CELLS) and len(span) > _MIN_NAME_CELLS:
        label = Text(f" {plot.names.shorten(name, len(span) - 4)} ")
        at = span.start + 1
    else:
        label = Text(plot.names.shorten(name, max(before, after, 1)))
        at = span.stop + 1 if label.cell_len <= after else max(before - label.cell_len, 0)
    at += GUTTER
    return Text.assemble(line[:at], label, line[at + label.cell_len :])
