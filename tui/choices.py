"""A row of words of which one is chosen, such as the tabs or what a table is grouped by."""

from collections.abc import Collection, Sequence

from rich.cells import cell_len
from rich.text import Text

from ..views import style


def choice_line(
    words: Sequence[str], chosen: int | None, dim: Collection[int] = (), *, brackets: bool = False
) -> Text:
    """The chosen word is in reverse video, or else in brackets."""
    line = Text()
    for position, word in enumerate(words):
        if position != chosen:
            line.append(f" {word} ", style.QUIET if position in dim else "")
        elif not brackets:
            line.append(f" {word} ", style.SELECTED)
        else:
            line.append(f"[{word}]", f"bold {style.ACCENT}")
    return line


def choice_at(words: Sequence[str], x: int) -> int | None:
    """Which word of such a line a click hit."""
    edge = 0
    for position, word in enumerate(words):
        if edge <= x < edge + cell_len(word) + 2:
            return position
        edge += cell_len(word) + 2
    return None
