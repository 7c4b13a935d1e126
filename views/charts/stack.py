"""Several pools in one bar: those on the chip at the bottom, and the others on top."""

from collections.abc import Sequence
from itertools import cycle

from rich.text import Text

from ...analysis import Timeline
from .. import style
from ..cells import cut, flowed

#: A character and its style.
Cell = tuple[str, str]

_OFF_CHIP: Cell = ("!", f"bold reverse {style.BAD}")
_COLOURS = (style.ACCENT, "blue", style.GOOD, "magenta", "blue", style.GOOD)
_LOOKS: tuple[Cell, ...] = tuple(zip("█▒▓░█▒", _COLOURS, strict=True))


class PoolStack:
    def __init__(self, pools: Sequence[Timeline]) -> None:
        ordered = sorted(pools, key=lambda one: one.pool.on_chip is False)
        self._looks = [
            (one, _OFF_CHIP if one.pool.on_chip is False else look)
            for one, look in zip(ordered, cycle(_LOOKS))
        ]

    def legend(self, width: int) -> list[Text]:
        items = (
            Text.assemble(
                look,
                (f" {cut(one.pool.name, 20)}", style.QUIET),
                (" off chip" if look is _OFF_CHIP else "", style.BAD),
            )
            for one, look in self._looks
        )
        return flowed(items, width, "  ")

    def cell(self, step: int, below_bytes: float, cell_bytes: float, bar: str) -> Cell:
        """The pool that fills the middle of a cell. Anything off the chip shows in the top one."""
        filled = [(one.live_bytes[step], look) for one, look in self._looks if one.live_bytes[step]]
        total = sum(size for size, _ in filled)
        if total <= below_bytes + cell_bytes and filled[-1][1] is _OFF_CHIP:
            return _OFF_CHIP
        level, found = min(below_bytes + cell_bytes / 2, (below_bytes + total) / 2), filled[-1][1]
        for size, look in filled:
            level -= size
            if level < 0:
                found = look
                break
        return found if bar == "█" or found is _OFF_CHIP else (bar, found[1])
