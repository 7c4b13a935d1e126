"""A pane with several tables of the same thing, which `b` steps through."""

from collections.abc import Callable, Mapping
from functools import partial

from rich.text import Text

from ...views import Table
from ..actions import Key, bind, choice
from ..choices import choice_at, choice_line
from ..pane import Host, Pane, Partners
from .table import TablePane


class SwitchingPane(TablePane):
    #: The footer's word for `b`.
    switch_label = "Group by"

    def __init__(
        self, host: Host, tables: Mapping[str, Callable[[], Table]], subject: str, first: str = ""
    ) -> None:
        self._tables, self.words = tables, list(tables)
        self.shown = first or self.words[0]
        self._line_y, self._listed = -1, self.words
        super().__init__(host, tables[self.shown](), subject)

    def intro(self, width: int, height: int) -> list[Text]:
        """The lines above the choice of tables."""
        return []

    def above(self, width: int, height: int) -> list[Text]:
        intro = self.intro(width, height)[: max(height - 6, 0)]
        if len(self.words) < 2:
            return intro
        self._line_y, self._listed = len(intro), self.words.copy()
        # Where not all words fit, those furthest from the chosen one give way.
        while len(self._listed) > 1 and choice_line(self._listed, None).cell_len > width + 1:
            is_nearer_start = 2 * self._listed.index(self.shown) < len(self._listed)
            del self._listed[-1 if is_nearer_start else 0]
        return [*intro, choice_line(self._listed, self._listed.index(self.shown), brackets=True)]

    def own_keys(self) -> list[Key]:
        help = f"the next table: {', '.join(self.words)}"
        key = bind("next-table", self._step, self.switch_label, help)
        return [key] if len(self.words) > 1 else []

    def choices(self) -> list[Key]:
        tables = [choice(f"Table: {word}", partial(self.switch, word)) for word in self.words]
        return (tables if len(tables) > 1 else []) + super().choices()

    def take_over(self, old: Pane) -> None:
        if self._shows_table_of(old):
            super().take_over(old)

    def mirror(self, leader: Pane, partners: Partners) -> None:
        if self._shows_table_of(leader):
            super().mirror(leader, partners)
        else:
            self.grid.has_partner = False

    def _shows_table_of(self, other: Pane) -> bool:
        """Switch to the other pane's table, if this profile has such a table."""
        if not isinstance(other, SwitchingPane) or other.shown not in self.words:
            return False
        if other.shown != self.shown:
            self.switch(other.shown)
        return True

    def click_above(self, x: int, y: int) -> None:
        if y == self._line_y and (position := choice_at(self._listed, x)) is not None:
            self.switch(self._listed[position])

    def switch(self, word: str) -> None:
        self.shown = word
        self.set_table(self._tables[word]())

    def _step(self) -> None:
        self.switch(self.words[(self.words.index(self.shown) + 1) % len(self.words)])
