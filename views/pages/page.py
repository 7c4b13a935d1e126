"""A page of text in which some lines lead somewhere."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

import msgspec
from rich.text import Text

from .. import style


class LayerLink(msgspec.Struct, frozen=True):
    index: int
    #: Tells two links to one layer apart.
    why: str = ""


class BufferLink(msgspec.Struct, frozen=True):
    number: int


#: Where a line leads: one of the links above, or an object of its page, such as a text to paste.
Link = Hashable


class Row(NamedTuple):
    text: Text
    link: Link | None = None


def rows(lines: Iterable[Text], link: Link | None = None) -> list[Row]:
    return [Row(line, link) for line in lines]


def heading(title: str, width: int, aside: str = "") -> Text:
    """A section's title on a rule, which takes no more height than the title alone."""
    aside = aside if len(title + aside) + 3 <= width else ""
    line = Text.assemble((title, style.HEADING), (f" ({aside}) " if aside else " ", style.QUIET))
    line.append("─" * (width - line.cell_len), style.QUIET)
    line.truncate(width, overflow="ellipsis")
    return line
