"""Two panes, each in its border, of which one has the keys."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from ...model import Column
from ...views import style
from ...views.frame import framed
from ..actions import Key, bind, merged
from ..pane import Host, Pane


class Area(NamedTuple):
    x: int
    y: int
    width: int
    height: int


def side_by_side(width: int, height: int, left_width: int, y: int = 0) -> tuple[Area, Area]:
    return Area(0, y, left_width, height), Area(left_width, y, width - left_width, height)


def one_above_other(width: int, height: int, top_height: int) -> tuple[Area, Area]:
    return Area(0, 0, width, top_height), Area(0, top_height, width, height - top_height)


class TwoPanes(Pane):
    #: The footer's word for Tab.
    other_label = ""

    def __init__(self, host: Host, first: Pane, second: Pane) -> None:
        super().__init__(host)
        self.panes, self.focus = [first, second], 0
        self._areas: Sequence[Area] = ()

    @property
    def active(self) -> Pane:
        return self.panes[self.focus].active

    def focus_on(self, number: int) -> None:
        self.focus = number

    def draw_in(
        self,
        areas: tuple[Area, Area],
        titles: Sequence[Text | str],
        foots: Sequence[Text | str] = ("", ""),
    ) -> list[Text]:
        self._areas, self.panel_x = areas, areas[1].x
        boxes: list[list[Text]] = [[], []]
        # The other pane scrolls by where the focused one has scrolled to.
        for number in (self.focus, 1 - self.focus):
            pane, (_, _, width, height) = self.panes[number], areas[number]
            pane.is_focused = number == self.focus
            boxes[number] = framed(
                titles[number],
                pane.draw(width - 2, height - 2),
                width,
                height,
                focus_colour=style.SIDES[pane.side or 0] if pane.is_focused else "",
                foot=foots[number],
            )
        if areas[0].y != areas[1].y:
            return boxes[0] + boxes[1]
        return [Text.assemble(left, right) for left, right in zip(*boxes, strict=True)]

    def status(self) -> tuple[Text, str]:
        return self.active.status()

    def bindings(self) -> list[Key]:
        other = bind("other-pane", lambda: self.focus_on(1 - self.focus), self.other_label)
        return merged([other], self.active.bindings())

    def explained_columns(self) -> Sequence[Column]:
        return self.active.explained_columns()

    def escape(self) -> None:
        self.active.escape()

    def click_boxes(self, x: int, y: int, *, double: bool) -> None:
        for number, area in enumerate(self._areas):
            if 0 <= x - area.x < area.width and 0 <= y - area.y < area.height:
                self.focus_on(number)
                self.panes[number].click_boxes(x - area.x, y - area.y, double=double)

    def scroll(self, lines: int) -> None:
        self.active.scroll(lines)
