"""A and B side by side. The side that has the keys leads, and the other mirrors it."""

from collections.abc import Sequence
from functools import cached_property

from rich.text import Text

from ...analysis import Comparison
from ...analysis.comparison import partners
from ...views import style
from ...views.cells import cut_end
from ...views.frame import TITLE_MARGIN
from ...views.names import shortened
from ...views.pages.pair_headline import side_titles, total_name
from ...views.tables.sides import both_sides
from ..actions import Key, bind
from ..pane import Host, Pane, Partners
from .two_panes import TwoPanes, side_by_side


class SplitPane(TwoPanes):
    other_label = "Side"

    def __init__(
        self, host: Host, comparison: Comparison, sides: Sequence[Pane], title: str = ""
    ) -> None:
        a, b = sides
        super().__init__(host, a, b)
        self.comparison, self.title, self.focus = comparison, title, host.session.focus
        a.side, b.side = 0, 1
        self._titles: dict[int, list[Text]] = {}
        self._width = 80

    @property
    def total(self) -> str:
        """The figure in the titles."""
        return total_name(self.comparison.leading.name)

    @cached_property
    def partners(self) -> tuple[Partners, Partners]:
        """From A to B, and from B to A."""
        return partners(self.comparison)

    def focus_on(self, number: int) -> None:
        self.link()
        self.focus = number
        self.host.session.focus_on(number)

    def link(self) -> None:
        self.panes[1 - self.focus].mirror(self.panes[self.focus], self.partners[self.focus])

    def titles(self, width: int) -> list[Text]:
        if width not in self._titles:
            self._titles[width] = side_titles(self.comparison, self.total, width - TITLE_MARGIN)
        return self._titles[width]

    def draw_above(self, width: int, height: int) -> list[Text]:
        """The boxes above the two sides."""
        return []

    def lower_titles(self, width: int) -> list[Text]:
        return self.titles(width)

    def lacks_partner(self) -> bool:
        return bool(self.active.row_name) and not self.panes[1 - self.focus].has_partner

    def draw_boxes(self, width: int, height: int) -> list[Text]:
        self._width = width
        self.link()
        above = self.draw_above(width, height - 1)
        areas = side_by_side(width, height - 1 - len(above), width // 2, len(above))
        foots = [pane.status()[0] for pane in self.panes]
        if self.lacks_partner():
            foots[1 - self.focus] = Text("no partner here", f"bold {style.CAUTION}")
        return above + self.draw_in(areas, self.lower_titles(width // 2), foots)

    def status(self) -> tuple[Text, str]:
        """Half a screen leaves little of a name, so here it stands in full."""
        hint = self.hint()
        shorten = cut_end if self.active.row_name.endswith(".") else shortened
        return Text(shorten(self.active.row_name, self._width - len(hint) - 8)), hint

    def hint(self) -> str:
        return f"in {shortened(self.title, self._width // 3)}" if self.title else ""

    def bindings(self) -> list[Key]:
        keys = super().bindings()
        export = bind("export", self.export, help="export both sides to one file")
        return [export if key.id == "export" else key for key in keys]

    def take_over(self, old: Pane) -> None:
        self.active.take_over(old.active)

    def export(self) -> None:
        from ..exporting import export

        self.link()
        profiles = self.comparison.a, self.comparison.b
        sides = [
            (letter, profile.name, rows)
            for letter, profile, pane in zip("AB", profiles, self.panes, strict=True)
            if (rows := pane.exported())
        ]
        export(self.host, f"{profiles[0].name}-vs-{profiles[1].name}", both_sides(sides))
