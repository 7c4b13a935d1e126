"""A line as the terminal gets it, the same before and after Textual has loaded."""

from rich.console import Console
from rich.segment import Segment
from rich.text import Text

from ..views.style import to_ascii


def segments_of(line: Text, console: Console, *, ascii_only: bool) -> list[Segment]:
    base = console.get_style(line.style, default="")
    segments = (
        Segment(to_ascii(text) if ascii_only else text, base + look)
        for text, look, _ in line.render(console)
    )
    return list(Segment.simplify(segments))
