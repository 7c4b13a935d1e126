"""A plan on screen: its page, and its lists as tables."""

from collections.abc import Sequence
from typing import Any

from rich.text import Text

from ...analysis.plans import (
    Plan,
    Snippet,
    Step,
    plan_cut,
    plan_fit,
    plan_precision,
    plan_speed,
)
from ...analysis.plans.fit_changes import best_plan
from ...analysis.view import as_measured, by_own_cost
from ...model import Profile
from ...model.units import counted
from ...views import Table
from ...views.pages.page import Link, Row
from ...views.pages.plans import plan_json, plan_page, plan_snippets
from ...views.pages.plans.fit import WRITE_MODEL
from ...views.tables.plans import plan_tables
from ...views.writers.reports import Report, as_plain_text
from ..actions import Key, bind, merged
from ..clipboard import copy
from ..exporting import export_report, write_smaller_model
from ..pane import Host, Pane
from ..questions import ask_budget
from .details import LayerPane
from .page import PagePane
from .switching import SwitchingPane
from .two_panes import TwoPanes, one_above_other, side_by_side

_SAVED_WIDTH, _WIDE = 100, 150


class PlanPage(PagePane):
    def __init__(self, host: Host, profile: Profile, kind: str) -> None:
        super().__init__(host)
        self._profile, self._kind, self.title = by_own_cost(profile), kind, f"Plan: {kind}"
        self._made: tuple[object, Plan] | None = None

    def state(self) -> object:
        return self.host.session.target.latency_us, len(self._steps)

    @property
    def plan(self) -> Plan:
        if self._made is None or self._made[0] != self.state():
            self._made = self.state(), self._make_plan()
        return self._made[1]

    def build(self, width: int, height: int) -> list[Row]:
        page = plan_page(self._profile, self.plan, width, with_tables=False)
        return [Row(part, link) for line, link in page for part in _broken(line, width)]

    def status(self) -> tuple[Text, str]:
        hint = "y copies the text that ► points at" if isinstance(self.selected, Snippet) else ""
        return Text(hint), super().status()[1]

    def bindings(self) -> list[Key]:
        keys = [
            bind("copy", self._copy, help="copy the text to paste, or else the whole plan"),
            bind("export", self._save, help="export the plan as text, or as .json"),
        ]
        self.enter_label = "Write model" if self.selected == WRITE_MODEL else "Open"
        moving = super().bindings()
        return (
            keys
            + self.target_keys()
            + (moving[1:] if isinstance(self.selected, Snippet) else moving)
        )

    def target_keys(self) -> list[Key]:
        budget = bind("budget", lambda: ask_budget(self.host))
        if self._kind == "speed":
            return [budget, bind("undo", self._steps.pop)] if self._steps else [budget]
        if self._kind != "fit":
            return []
        best = best_plan(self._profile)
        return [budget, bind("write-model", self._write_model)] if best and best.gains else [budget]

    def _write_model(self) -> None:
        write_smaller_model(self.host, self._profile)

    def follow(self, link: Link) -> None:
        if link == WRITE_MODEL:
            self._write_model()
        else:
            self.host.follow(self._profile, link)

    @property
    def _steps(self) -> list[Step]:
        return self.host.session.speed_steps.setdefault(as_measured(self._profile), [])

    def _make_plan(self) -> Plan:
        profile, session = self._profile, self.host.session
        if self._kind == "cut":
            return plan_cut(profile)
        if self._kind == "precision":
            return plan_precision(profile)
        if self._kind == "speed":
            return plan_speed(profile, self._steps, session.target.latency_us, session.loaded)
        return plan_fit(profile, session.loaded)

    def _report(self, form: str) -> Report:
        if form == "json":
            return plan_json(self._profile, self.plan)
        return [row.text for row in plan_page(self._profile, self.plan, _SAVED_WIDTH)]

    def _copy(self) -> None:
        chosen = [self.selected] if isinstance(self.selected, Snippet) else plan_snippets(self.plan)
        text = chosen[0].text if chosen else as_plain_text(self._report("table"))
        copy(self.host, text, counted(text.count("\n"), "line"))

    def _save(self) -> None:
        ending = f"{self._kind}.txt"
        export_report(self.host, "the plan", self._profile.name, ending, self._report)


class PlanLists(SwitchingPane):
    switch_label = "Next list"
    enter_label = "Details"

    def __init__(self, host: Host, profile: Profile, tables: dict[str, Table]) -> None:
        super().__init__(
            host, {title: (lambda one=one: one) for title, one in tables.items()}, profile.name
        )
        self._profile = profile

    def above(self, width: int, height: int) -> list[Text]:
        return []

    def enter(self, row: dict[str, Any]) -> None:
        if "index" in row:
            indexes = self.grid.rows["index"].to_list()
            self.host.open(LayerPane(self.host, self._profile, indexes, self.grid.cursor))
        else:
            self.host.say("The Memory tab has the details of each buffer.")


class PlanPane(TwoPanes):
    def __init__(self, host: Host, profile: Profile, kind: str) -> None:
        self._page = PlanPage(host, profile, kind)
        super().__init__(host, self._page, self._page)
        self._profile, self._kind = by_own_cost(profile), kind
        self._lists: tuple[Plan | None, PlanLists | None] = (None, None)

    @property
    def lists(self) -> PlanLists | None:
        """A plan changes with its budget and its steps, and may then have other lists or none."""
        plan = self._page.plan
        if self._lists[0] is not plan:
            tables = plan_tables(self._profile, plan)
            lists = PlanLists(self.host, self._profile, tables) if tables else None
            self._lists, self.panes[1] = (plan, lists), lists or self._page
            self.focus = self.focus if lists else 0
        return self._lists[1]

    def draw_boxes(self, width: int, height: int) -> list[Text]:
        lists = self.lists
        if lists is None:
            self._page.is_focused = True
            return self._page.draw_boxes(width, height)
        self.other_label = "Plan" if self.focus else "Lists"
        areas = side_by_side(width, height, width // 2)
        if width < _WIDE:
            # The pane that has the keys has most of the room.
            list_height = min(
                height * 2 // 3 if self.focus else height // 3, lists.grid.table.frame.height + 3
            )
            areas = one_above_other(width, height, height - max(list_height, 4))
        place = f" ({lists.words.index(lists.shown) + 1} of {len(lists.words)})"
        titles = [self._page.title, lists.shown + (place if len(lists.words) > 1 else "")]
        return self.draw_in(areas, titles)

    def status(self) -> tuple[Text, str]:
        line, hint = super().status()
        # Under the lists, the count of the page's further lines would be taken for theirs.
        return line, hint if self.focus or not self.lists else ""

    def bindings(self) -> list[Key]:
        return (
            merged(super().bindings(), self._page.target_keys())
            if self.lists
            else self._page.bindings()
        )

    def click_boxes(self, x: int, y: int, *, double: bool) -> None:
        (super() if self.lists else self._page).click_boxes(x, y, double=double)

    def take_over(self, old: Pane) -> None:
        if isinstance(old, PlanPane):
            self._page.take_over(old._page)

    def reopened(self, profile: Profile) -> Pane:
        return PlanPane(self.host, profile, self._kind)


def _broken(line: Text, width: int) -> Sequence[Text]:
    """A line of a snippet that is wider than the screen goes on below."""
    return list(line.divide(range(width, len(line), width))) if len(line) > width else [line]
