"""The dataflow as lanes beside a list of rows, in the manner of `git log --graph`.

●      Split        Each row that something reads keeps a lane until its last reader.
├─●    Conv
│ ●    Conv
●─╯    Add
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.text import Text

from .. import style

_LIT = f"bold {style.ACCENT}"
_COUNT_CELLS = 4
# By the sides that a cell's lines reach: up, down, left and right. Then the same in heavy lines.
_LINES = {
    (True, True, False, True): "├┣",
    (True, True, True, False): "┤┫",
    (True, True, True, True): "┼╋",
    (True, False, False, True): "╰┗",
    (True, False, True, False): "╯┛",
    (True, False, True, True): "┴┻",
}


class _Row(NamedTuple):
    lane: int
    #: Bit masks: the lanes that come from above, that go on below, and that the row reads.
    above: int
    below: int
    reads: int


class Lanes:
    """Working out the lanes takes one pass over the rows. Drawing a row needs no other row."""

    def __init__(self, producers: Sequence[Sequence[int]]) -> None:
        """`producers` has, for each row, the earlier rows that it reads."""
        self.producers = producers
        self.consumers: list[list[int]] = [[] for _ in producers]
        for row, sources in enumerate(producers):
            for source in sources:
                self.consumers[source].append(row)
        self._rows: list[_Row] = []
        busy = 0
        for row, sources in enumerate(producers):
            reads = _mask(self._rows[source].lane for source in sources)
            ending = _mask(self._rows[s].lane for s in sources if self.consumers[s][-1] == row)
            # Straight under a row that nothing reads, a new lane would seem to come from it.
            taken = busy | (1 << self._rows[-1].lane if self._rows and sources else 0)
            lane = _lowest(ending) if ending else _lowest(~taken)
            below = busy & ~ending | (1 << lane if self.consumers[row] else 0)
            self._rows.append(_Row(lane, busy, below, reads))
            busy = below
        self.count = max(
            ((row.above | 1 << row.lane).bit_length() for row in self._rows), default=0
        )

    def fitting(self, cells: int) -> int:
        """How many lanes to draw in at most this width. The others become a count."""
        return self.count if 2 * self.count <= cells else max((cells - _COUNT_CELLS) // 2, 1)

    def width(self, shown: int) -> int:
        return 2 * shown + (_COUNT_CELLS if shown < self.count else 0)

    def draw(self, position: int, shown: int, selected: int, node: Text) -> Text:
        """One row's lanes. The edges of the `selected` row are in heavy lines."""
        row = self._rows[position]
        lit_down, lit_across = self._lit(position, selected)
        joined = row.reads | 1 << row.lane
        left, right = _lowest(joined), joined.bit_length() - 1
        lit_left, lit_right = (
            _lowest(lit_across | 1 << row.lane),
            (lit_across | 1 << row.lane).bit_length() - 1,
        )
        line = Text()
        for lane in range(shown):
            bit = 1 << lane
            is_crossed = lit_left < lane < lit_right
            if lane == row.lane:
                line.append_text(node)
            elif row.reads & bit:
                sides = (True, bool(row.below & bit), lane > left, lane < right)
                line.append(*_stroke(_LINES[sides], bool(lit_down & bit) or is_crossed))
            elif row.above & bit:
                line.append(*_stroke("│┃", bool(lit_down & bit)))
            else:
                line.append(*_stroke("─━" if left < lane < right else "  ", is_crossed))
            line.append(
                *_stroke("─━" if left <= lane < right else "  ", lit_left <= lane < lit_right)
            )
        if shown < self.count:
            line.append_text(_count(row, shown, node, bool(lit_down >> shown)))
        return line

    def _lit(self, position: int, selected: int) -> tuple[int, int]:
        """The lanes that carry the selected row's edges here, and those that turn into this row."""
        down = _mask(
            self._rows[s].lane for s in self.producers[selected] if s < position <= selected
        )
        across = down if position == selected else 0
        readers = self.consumers[selected]
        if readers and selected < position <= readers[-1]:
            down |= 1 << self._rows[selected].lane
            across = down if selected in self.producers[position] else 0
        return down, across


def _count(row: _Row, shown: int, node: Text, is_lit: bool) -> Text:
    """The lanes that have no room, and the row's own mark if it lies among them."""
    is_hidden = row.lane >= shown
    others = ((row.above & ~(1 << row.lane)) >> shown).bit_count()
    count = Text(f"+{min(others, 99)}" if others else "", _LIT if is_lit else style.QUIET)
    text = Text.assemble(node if is_hidden else "", count)
    text.pad_right(_COUNT_CELLS - text.cell_len)
    return text


def _stroke(light_and_heavy: str, is_lit: bool) -> tuple[str, str]:
    return (light_and_heavy[1], _LIT) if is_lit else (light_and_heavy[0], "")


def _mask(lanes: Iterable[int]) -> int:
    return sum(1 << lane for lane in set(lanes))


def _lowest(mask: int) -> int:
    return (mask & -mask).bit_length() - 1
