"""The Overview tab: the causes, and beside them the chosen one's evidence and fix."""

from rich.text import Text

from ...analysis.view import view_of
from ...model import Profile
from ...views.pages.evidence import evidence_rows
from ...views.pages.overview import Entry, entries, entry_rows, opening_entry, overview_rows
from ...views.pages.page import LayerLink, Link, Row
from ..actions import Key, bind, merged
from ..pane import Host, Pane, Partners
from ..planning import finding_plan_keys, open_plan, plan_key
from ..questions import ask_budget
from .facts import FactsPane
from .page import MAX_PAGE_WIDTH, PagePane
from .two_panes import TwoPanes, one_above_other, side_by_side

_NARROW, _MIN_LIST_WIDTH, _MAX_LIST_WIDTH = 72, 37, 64
_TAB_OF_ENTRY = {"costliest": "Layers", "inexact": "Accuracy", "memory": "Memory"}


class CausesPane(PagePane):
    is_list = True

    def __init__(self, host: Host, profile: Profile) -> None:
        super().__init__(host)
        self.profile, self.selected = profile, opening_entry(profile)
        self._has_partner = True

    @property
    def entry(self) -> Entry:
        """The chosen entry, or the first while the page is scrolled past them all."""
        return next(
            (one for one in entries(self.profile) if one == self.selected), entries(self.profile)[0]
        )

    def build(self, width: int, height: int) -> list[Row]:
        return overview_rows(self.profile, width, height)

    @property
    def shows_selection(self) -> bool:
        return self.is_focused or self._has_partner

    def bindings(self) -> list[Key]:
        return merged(super().bindings(), self.entry_keys())

    def entry_keys(self) -> list[Key]:
        cause, host = self.entry.cause, self.host
        memory_keys = (
            bind("budget", lambda: ask_budget(host)),
            plan_key(lambda: open_plan(host, self.profile, "fit"), "what must shrink to fit"),
        )
        return [
            *(finding_plan_keys(host, self.profile, cause.finding) if cause else ()),
            *(memory_keys if self.entry.id == "memory" else ()),
            bind("facts", lambda: host.open(FactsPane(host, self.profile))),
            bind(
                "export", self._export, help="write the summary as Markdown; as .csv, the findings"
            ),
        ]

    def take_over(self, old: Pane) -> None:
        shown = self.profile.name, view_of(self.profile).measure
        if (
            isinstance(old, CausesPane)
            and (old.profile.name, view_of(old.profile).measure) == shown
        ):
            super().take_over(old)

    def follow(self, link: Link) -> None:
        entry = self.entry
        if entry.id == "free-ram":
            open_plan(self.host, self.profile, "fit")
        elif entry.cause:
            from .layers import FindingPane

            self.host.open(FindingPane(self.host, self.profile, entry.cause.finding))
        elif entry.id in _TAB_OF_ENTRY:
            self.host.show_tab(_TAB_OF_ENTRY[entry.id])
        else:
            self.host.open(FactsPane(self.host, self.profile))

    def mirror(self, leader: Pane, partners: Partners) -> None:
        if isinstance(leader, CausesPane):
            self._has_partner = leader.entry in entries(self.profile)
            self.selected = leader.entry if self._has_partner else self.selected

    @property
    def has_partner(self) -> bool:
        return self._has_partner

    def _export(self) -> None:
        from ..exporting import export_summary

        export_summary(self.host, [self.profile])


class EvidencePane(PagePane):
    enter_label = "Details"

    def __init__(self, host: Host, causes: CausesPane) -> None:
        super().__init__(host)
        self._causes, self._entry = causes, causes.entry

    def state(self) -> object:
        if self._entry != self._causes.entry:
            self._entry = self._causes.entry
            self.restart()
        return self._entry

    def build(self, width: int, height: int) -> list[Row]:
        return evidence_rows(self._causes.profile, self._entry, min(width, MAX_PAGE_WIDTH), height)

    def bindings(self) -> list[Key]:
        return merged(super().bindings(), self._causes.entry_keys())

    def follow(self, link: Link) -> None:
        profile = self._causes.profile
        if isinstance(link, LayerLink):
            listed = [row.link.index for row in self.rows if isinstance(row.link, LayerLink)]
            from .details import LayerPane

            self.host.open(LayerPane(self.host, profile, listed, listed.index(link.index)))
        else:
            self.host.follow(profile, link)


class OverviewPane(TwoPanes):
    def __init__(self, host: Host, profile: Profile) -> None:
        self._causes = CausesPane(host, profile)
        super().__init__(host, self._causes, EvidencePane(host, self._causes))

    def draw_boxes(self, width: int, height: int) -> list[Text]:
        profile = self._causes.profile
        self.other_label = "Causes" if self.focus else "Evidence"
        areas = side_by_side(width, height, min(max(width // 3, _MIN_LIST_WIDTH), _MAX_LIST_WIDTH))
        if width < _NARROW:
            areas = one_above_other(
                width, height, min(len(entry_rows(profile, width)) + 2, height // 2)
            )
        title = "What costs most" if profile.cost else "What stands out"
        if chosen := view_of(profile).measure:
            title += f", by {chosen.noun}"
        return self.draw_in(areas, [title, self._causes.entry.title])

    def status(self) -> tuple[Text, str]:
        below = self.panes[1].status()[1]
        return Text(), below if self.focus or not below else f"{below} (Tab)"

    def take_over(self, old: Pane) -> None:
        self._causes.take_over(old._causes if isinstance(old, OverviewPane) else old.active)

    def escape(self) -> None:
        self.focus = 0
