"""Several pools in one bar: those on the chip at the bottom, and the others on top."""

from collections.abc import Sequence
from itertools import cycle

from rich.text import Text

from ....analysis import Timeline
from ... import style
from ...cells import beside
from ...names import NameShortener

#: A character and its style.
Cell = tuple[str, str]

#: Each pool has a sign of its own, so that the colours only help.
_SIGNS, _OFF_CHIP_SIGNS = "█▒▓░≡╱╲┇▞", "▚╬╳"
_COLOURS = (style.GOOD, "color(69)", "color(137)")
_NAME_CELLS = 12


class PoolStack:
    def __init__(self, pools: Sequence[Timeline], colour: str) -> None:
        """`colour` is that of the lowest pool, which is the most used one."""
        ordered = sorted(pools, key=lambda one: -sum(one.live_bytes))
        on_chip = (one for one in ordered if one.pool.on_chip is not False)
        off_chip = (one for one in ordered if one.pool.on_chip is False)
        looks = zip(cycle(_SIGNS), cycle((colour, *_COLOURS)))
        self._looks: list[tuple[Timeline, Cell]] = [
            *zip(on_chip, looks, strict=False),
            *zip(off_chip, ((sign, style.BAD) for sign in cycle(_OFF_CHIP_SIGNS)), strict=False),
        ]

    def legend(self, height: int) -> list[Text]:
        """The pools as they are stacked, in as many columns as this height needs."""
        names = NameShortener(one.pool.name for one, _ in self._looks)
        items: list[Text] = []
        for one, look in reversed(self._looks):
            items.append(Text.assemble(look, " ", names.shorten(one.pool.name, _NAME_CELLS)))
            if one.pool.on_chip is False:
                items.append(Text("└ off chip", style.BAD))
        lines = items[:height]
        for start in range(height, len(items), height):
            width = max(line.cell_len for line in lines) + 2
            lines = beside(lines, items[start : start + height], width)
        return [Text()] * (height - len(lines)) + lines

    def cell(self, step: int, below_bytes: float, cell_bytes: float, bar: str) -> Cell:
        """The pool that fills the middle of a cell. Anything off the chip shows in the top one.

        `bar` is the cell of a plain bar. Only the lowest pool's sign has such parts of a cell.
        """
        filled = [(one, look) for one, look in self._looks if one.live_bytes[step]]
        total = sum(one.live_bytes[step] for one, _ in filled)
        topmost, found = filled[-1]
        if total <= below_bytes + cell_bytes and topmost.pool.on_chip is False:
            return found
        level = min(below_bytes + cell_bytes / 2, (below_bytes + total) / 2)
        for one, look in filled:
            level -= one.live_bytes[step]
            if level < 0:
                found = look
                break
        if found[0] == _SIGNS[0]:
            return bar, found[1]
        is_half_full = total - below_bytes >= cell_bytes / 2
        return found if is_half_full or not below_bytes else (" ", "")
