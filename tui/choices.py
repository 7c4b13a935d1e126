"""A row of words of which one is chosen, such as the tabs or what a table is grouped by."""

from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from ..views import style


def choice_line(words: Sequence[str], chosen: int | None, lead: str = "") -> Text:
    looks = (f"bold reverse {style.ACCENT}" if n == chosen else "" for n in range(len(words)))
    parts = ((f" {word} ", look) for word, look in zip(words, looks, strict=True))
    return Text.assemble((lead, style.QUIET), *parts)


def choice_at(words: Sequence[str], x: int, lead: str = "") -> int | None:
    """Which word of such a line a click hit."""
    edge = cell_len(lead)
    for position, word in enumerate(words):
        if edge <= x < edge + cell_len(word) + 2:
            return position
        edge += cell_len(word) + 2
    return None
