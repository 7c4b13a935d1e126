"""The widget that everything is drawn on: a block of lines that repaints only what changed."""

from collections.abc import Iterable, Sequence

from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget

from .segments import segments_of


class Lines(Widget):
    ALLOW_SELECT = False

    def __init__(self, id: str | None = None, *, ascii_only: bool = False) -> None:
        super().__init__(id=id)
        self._ascii_only = ascii_only
        self._lines: Sequence[Text] = ()
        self._strips: list[Strip] = []

    def show(self, lines: Sequence[Text]) -> None:
        """Show these lines. Over a slow link, every cell that is left alone counts."""
        old_lines, old = self._lines, self._strips
        self._lines = lines
        self._strips = [
            old[y] if y < len(old) and _same(line, old_lines[y]) else self._strip(line)
            for y, line in enumerate(lines)
        ]
        blank = Strip([])
        for y in range(max(len(old), len(lines))):
            before, after = (s[y] if y < len(s) else blank for s in (old, self._strips))
            if before is not after and before != after:
                start = _common_start(before, after)
                end = max(before.cell_length, after.cell_length)
                if before.cell_length == after.cell_length:
                    end -= _common_end(before, after)
                self.refresh(Region(start, y, end - start, 1))

    def render_line(self, y: int) -> Strip:
        strip = self._strips[y] if y < len(self._strips) else Strip([])
        return strip.adjust_cell_length(self.size.width, Style())

    def _strip(self, line: Text) -> Strip:
        console = self.app.console  # pyright: ignore[reportUnknownMemberType]
        return Strip(segments_of(line, console, ascii_only=self._ascii_only))


def _same(a: Text, b: Text) -> bool:
    return a is b or (a == b and a.style == b.style)


def _common_start(a: Iterable[Segment], b: Iterable[Segment]) -> int:
    cells = 0
    for left, right in zip(a, b, strict=False):
        if left != right:
            break
        cells += left.cell_length
    return cells


def _common_end(a: Strip, b: Strip) -> int:
    """Whole segments, and the spaces with which the last two that differ both end."""
    cells = 0
    for left, right in zip(reversed(a), reversed(b), strict=False):
        if left != right:
            spaces = min(len(one.text) - len(one.text.rstrip(" ")) for one in (left, right))
            return cells + (spaces if left.style == right.style else 0)
        cells += left.cell_length
    return cells
