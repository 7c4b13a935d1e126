"""The Overviews of A and B, side by side."""

from rich.text import Text

from ...analysis import Comparison
from ...model import Profile
from ...views import style
from ...views.cells import wrapped
from ...views.pages.overview import overview_rows
from ...views.pages.page import Row, heading, rows
from ...views.pages.pair_headline import main_total
from ..pane import Host
from .overview import CausesPane
from .split import SplitPane

_TALL, _MESSAGE_LINES = 22, 9


class SidePane(CausesPane):
    """In half a screen, the chosen cause's message stands under the list."""

    def __init__(self, host: Host, profile: Profile, other: Profile) -> None:
        super().__init__(host, profile)
        self._other = other

    def state(self) -> object:
        return self.entry, self.shows_selection

    def build(self, width: int, height: int) -> list[Row]:
        cause = self.entry.cause if self.shows_selection else None
        room, colour = height - _MESSAGE_LINES * (height > _TALL), style.SIDES[self.side or 0]
        page = overview_rows(self.profile, width, room, self._other, colour)
        if cause is None or height <= _TALL:
            return page
        said = [
            *wrapped(cause.finding.message, width),
            *wrapped(Text(cause.finding.advice, style.QUIET), width),
        ]
        return page + rows([Text(), heading(self.entry.title, width), *said])[: height - len(page)]

    @property
    def row_name(self) -> str:
        cause = self.entry.cause
        return cause.finding.message if cause else self.entry.title


class OverviewSplit(SplitPane):
    def __init__(self, host: Host, comparison: Comparison) -> None:
        a, b = comparison.a, comparison.b
        super().__init__(host, comparison, [SidePane(host, a, b), SidePane(host, b, a)])

    @property
    def total(self) -> str:
        return main_total(self.comparison)

    def hint(self) -> str:
        return "6 shows why"

    def export(self) -> None:
        from ..exporting import export_summary

        export_summary(self.host, [self.comparison.a, self.comparison.b])
