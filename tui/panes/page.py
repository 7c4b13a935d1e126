"""A scrolling page whose links are chosen with the same keys that scroll it."""

from rich.text import Text

from ...model.units import counted
from ...views import style
from ...views.pages.page import Link, Row
from ..actions import Key, bind, moving_keys
from ..pane import Host, Pane
from ..scrollbar import with_scrollbar

#: Longer lines of prose are hard to read.
MAX_PAGE_WIDTH = 120


class PagePane(Pane):
    #: In a list, the chosen line has a cursor like that of a table.
    is_list = False
    enter_label = "Open"

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.selected: Link | None = None
        self._top = 0
        self._size = (80, 20)
        self._built: tuple[object, list[Row]] | None = None

    def build(self, width: int, height: int) -> list[Row]:
        raise NotImplementedError

    def state(self) -> object:
        """Whatever the page depends on besides its size; it is built again when this changes."""
        return None

    def follow(self, link: Link) -> None:
        """Go where a link leads."""

    def take_over(self, old: Pane) -> None:
        if isinstance(old, PagePane):
            self._top, self.selected = old._top, old.selected

    def restart(self) -> None:
        self.selected, self._top = None, 0

    @property
    def rows(self) -> list[Row]:
        key = (self._size, self.state())
        if self._built is None or self._built[0] != key:
            self._built = key, self.build(self._size[0] - 2, self._size[1])
        return self._built[1]

    def draw(self, width: int, height: int) -> list[Text]:
        self._size = (width, height)
        self.scroll(0)
        rows = self.rows
        lines = [self._line(rows, y) for y in range(self._top, min(self._top + height, len(rows)))]
        return with_scrollbar(lines, width, self._top, len(rows))

    def _line(self, rows: list[Row], y: int) -> Text:
        text, link = rows[y]
        is_first = y == self._top or rows[y - 1].link != link
        if link is None or link != self.selected or not is_first or not self.shows_selection:
            return Text.assemble(" ", text)
        if self.is_list and self.is_focused:
            return Text(f" {text.plain} ", "reverse")
        return Text.assemble(("►", f"bold {style.ACCENT}"), text)

    @property
    def shows_selection(self) -> bool:
        return self.is_focused

    def status(self) -> tuple[Text, str]:
        below = len(self.rows) - self._top - self._size[1]
        return Text(), f"↓ {counted(below, 'more line')}" if below > 0 else ""

    def bindings(self) -> list[Key]:
        enter = [bind("open", self._enter, self.enter_label, "open the chosen line")]
        return [
            *(enter if self.selected is not None else ()),
            *moving_keys(self._move, lambda pages: self.scroll(pages * (self._size[1] - 1))),
        ]

    def click(self, x: int, y: int, *, double: bool) -> None:
        if self._top + y < len(self.rows) and (link := self.rows[self._top + y].link):
            self.selected = link
            if double:
                self._enter()

    def scroll(self, lines: int) -> None:
        self._top = max(min(self._top + lines, len(self.rows) - self._size[1]), 0)
        visible = self._links()
        if self.selected not in visible:
            self.selected = visible[-1 if lines < 0 else 0] if visible else None

    def _links(self) -> list[Link]:
        rows = self.rows[self._top : self._top + self._size[1]]
        return list(dict.fromkeys(row.link for row in rows if row.link is not None))

    def _move(self, step: int) -> None:
        """Go to the next link in sight; if there is none, scroll and look again."""
        if not self._select(step):
            before = self.selected
            self.scroll(step)
            if self.selected == before or abs(step) > 1:
                self._select(step)

    def _select(self, step: int) -> bool:
        links = self._links()
        if self.selected is None or self.selected not in links:
            return False
        wanted = links.index(self.selected) + step
        self.selected = links[min(max(wanted, 0), len(links) - 1)]
        return 0 <= wanted < len(links)

    def _enter(self) -> None:
        if self.selected is not None:
            self.follow(self.selected)
