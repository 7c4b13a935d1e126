"""A page of text in which some lines lead somewhere."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Union

from rich.text import Text

from .. import style

if TYPE_CHECKING:
    from ...analysis.plans import Snippet
    from .overview import Entry


@dataclass(frozen=True)
class LayerLink:
    index: int
    #: Tells two links to one layer apart.
    why: str = ""


@dataclass(frozen=True)
class BufferLink:
    number: int


Link = Union["Entry", LayerLink, BufferLink, "Snippet"]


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
