"""Text of a given width: cells, cut names, bars and wrapped paragraphs."""

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import zip_longest
from typing import Any

from rich.cells import cell_len, set_cell_size
from rich.console import Console
from rich.text import Text

from ..model import Column
from ..model.units import short, signed
from .style import QUIET

_LEVELS = " ▁▂▃▄▅▆▇█"
_LEAST_CELLS = 0.2
_MAX_HALF, _SHORT_VALUE = 46, 12


def cell_text(value: Any, column: Column, *, delta: bool = False) -> str:
    if value is None:
        return ""
    if column.kind == "flag":
        return "yes" if value else "no"
    if column.kind == "text":
        return str(value)
    if column.name.endswith("ratio"):
        return f"{value:,.{2 if abs(value) < 10 else 1 if abs(value) < 100 else 0}f}x"
    text = short(value, column.kind)
    return signed(text, value) if delta else text


def cut(text: str, width: int) -> str:
    """Shorten in the middle, since names differ at both ends."""
    if len(text) <= 2 * width and cell_len(text) <= width:
        return text
    if width < 2:
        return "…"[:width]
    tail = text[-(width // 2) :]
    while cell_len(tail) > width // 2:
        tail = tail[1:]
    return f"{set_cell_size(text[:width], width - 1 - cell_len(tail))}…{tail}"


def cut_end(text: str, width: int) -> str:
    """Shorten a sentence, whose start says most."""
    if len(text) <= 2 * width and cell_len(text) <= width:
        return text
    return set_cell_size(text[:width], max(width - 1, 0)).rstrip() + "…"[:width]


def pad(text: str, width: int, *, right: bool = False) -> str:
    text = cut(text, width)
    gap = " " * (width - cell_len(text))
    return gap + text if right else text + gap


def bar(fraction: float, width: int) -> str:
    """A bar from the left, thin enough to stay apart from the next. Anything above zero shows."""
    halves = max(round(min(fraction, 1) * width * 2), 1) if fraction > 0 else 0
    return ("━" * (halves // 2) + "╸" * (halves % 2)).ljust(width)


def diverging_bar(fraction: float, width: int) -> tuple[str, str]:
    """The two halves of a bar that grows left for a fall and right for a rise."""
    half = (width - 1) // 2
    # Beside the largest change, a tiny one would look larger than it is.
    fraction = fraction if abs(fraction) * half >= _LEAST_CELLS else 0
    return bar(-fraction, half)[::-1].replace("╸", "╺"), bar(fraction, width - 1 - half)


def span_bar(start: float, stop: float, width: int) -> tuple[str, str, str]:
    """A stretch between two fractions of a track: what lies before it, itself, and what after."""
    first = min(int(start * width), width - 1)
    length = max(round(stop * width) - first, 1)
    return "·" * first, "━" * length, "·" * (width - first - length)


def column_cell(fraction: float, row: int, height: int) -> str:
    """One cell of an upright bar; `row` counts from the top. Anything above zero shows."""
    eighths = max(round(min(fraction, 1) * height * 8), 1) if fraction > 0 else 0
    return _LEVELS[min(max(eighths - 8 * (height - 1 - row), 0), 8)]


def wrapped(text: Text | str, width: int, lead: Text | str = "") -> list[Text]:
    """A paragraph with `lead` before its first line and the others indented to match."""
    lead = Text(lead) if isinstance(lead, str) else lead
    body = Text(text) if isinstance(text, str) else text
    lines = body.wrap(_console(), max(width - lead.cell_len, 8))
    for line in lines:
        line.rstrip()
    indent = " " * lead.cell_len
    return [Text.assemble(indent if n else lead, line) for n, line in enumerate(lines)]


def flowed(items: Iterable[Text], width: int, gap: str = "   ") -> list[Text]:
    """Short items, as many to a line as fit."""
    lines: list[Text] = []
    for item in items:
        if lines and lines[-1].cell_len + len(gap) + item.cell_len <= width:
            lines[-1] = Text.assemble(lines[-1], gap, item)
        else:
            lines += wrapped(item, width)
    return lines


def labelled_lines(items: Sequence[tuple[str, str]], width: int) -> list[Text]:
    """Values beside their labels. Short ones stand in two columns, and the others below them."""

    def lines_of(some: Sequence[tuple[str, str]], room: int) -> list[Text]:
        cells = min(max((cell_len(label) for label, _ in some), default=0), room * 2 // 3)
        leads = (Text.assemble((pad(label, cells) + "  ", QUIET)) for label, _ in some)
        return [
            line
            for lead, (_, text) in zip(leads, some, strict=True)
            for line in wrapped(text, room, lead)
        ]

    half = min(width // 2 - 2, _MAX_HALF)
    is_short = [
        len(label) <= half - _SHORT_VALUE - 2 and len(text) <= _SHORT_VALUE for label, text in items
    ]
    short_ones = [item for item, is_one in zip(items, is_short, strict=True) if is_one]
    if len(short_ones) < 4:
        return lines_of(items, width)
    middle = (len(short_ones) + 1) // 2
    left, right = lines_of(short_ones[:middle], half), lines_of(short_ones[middle:], half)
    return beside(left, right, half + 4) + lines_of(
        [one for one in items if one not in short_ones], width
    )


def beside(left: list[Text], right: list[Text], width: int) -> list[Text]:
    """Two blocks side by side, the right one starting at `width`."""
    rows = zip_longest(left, right, fillvalue=Text())
    return [Text.assemble(a, " " * (width - a.cell_len), b) for a, b in rows]


@cache
def _console() -> Console:
    return Console(color_system=None)
