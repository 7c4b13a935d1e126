"""The thumb at the right edge of whatever is longer than the screen."""

from rich.text import Text

from ..views import style


def with_scrollbar(lines: list[Text], width: int, top: int, total: int) -> list[Text]:
    """The lines in sight, of `total` from `top`, with a thumb in their last column."""
    height = len(lines)
    if total <= height:
        return lines
    length = max(height * height // total, 1)
    first = round(top * (height - length) / (total - height))
    lines = lines.copy()
    for y in range(first, min(first + length, height)):
        line = lines[y].copy()
        line.truncate(width - 1, overflow="crop", pad=True)
        lines[y] = Text.assemble(line, ("▐", style.QUIET))
    return lines
