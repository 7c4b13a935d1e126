"""A titled border around some lines."""

from collections.abc import Sequence

from rich.text import Text

from . import style

#: The cells that the corners and the spaces around a title take.
TITLE_MARGIN = 4
_LIGHT, _DOUBLE = "─│┌┐└┘", "═║╔╗╚╝"


def framed(
    title: Text | str,
    lines: Sequence[Text],
    width: int,
    height: int,
    *,
    focus_colour: str = "",
    aside: Text | str = "",
    foot: Text | str = "",
    is_joined: bool = False,
) -> list[Text]:
    """Exactly `width` by `height`. `aside` stands at the right of the title, if there is room.

    Of several panes, the one that has the keys has a double border in its colour. A box that
    `is_joined` stands under another, in place of that one's lower border.
    """
    across, down, *corners = _DOUBLE if focus_colour else _LIGHT
    look, inside = focus_colour or style.QUIET, width - 2
    corners = ["├", "┤", *corners[2:]] if is_joined else corners
    label = spaced(title)
    label.stylize_before(style.HEADING)
    body = [*lines[: height - 2], *[Text()] * (height - 2 - len(lines))]
    top = Text(corners[0] + across * inside + corners[1], look)
    bottom = Text(corners[2] + across * inside + corners[3], look)
    return [
        with_labels(top, label, spaced(aside)),
        *(Text.assemble((down, look), fitted(line, inside), (down, look)) for line in body),
        with_labels(bottom, spaced(foot), Text()),
    ]


def spaced(text: Text | str) -> Text:
    return Text.assemble(" ", text, " ") if text else Text()


def fitted(line: Text, width: int) -> Text:
    line = line.copy()
    line.truncate(width, overflow="crop", pad=True)
    return line


def with_labels(line: Text, left: Text, right: Text) -> Text:
    """Write over both ends of a border. The right label gives way to the left."""
    room = len(line) - 2
    left = left.copy()
    left.truncate(room, overflow="ellipsis")
    if left.cell_len + right.cell_len >= room:
        right = Text()
    start, stop = 1 + left.cell_len, len(line) - 1 - right.cell_len
    return Text.assemble(line[:1], left, line[start:stop], right, line[-1:])


def written_over(border: Text, line: Text) -> Text:
    """A line of the inside on the lower border."""
    return Text.assemble(border[:1], line, border[1 + line.cell_len :])


def indented(lines: Sequence[Text]) -> list[Text]:
    """Keep text off the left border."""
    return [Text.assemble(" ", line) for line in lines]
