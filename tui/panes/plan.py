"""A plan on screen, and the ways to open one."""

from collections.abc import Sequence

from rich.text import Text

from ...analysis.plans import (
    MemoryBudget,
    Plan,
    Snippet,
    Step,
    plan_cut,
    plan_fit,
    plan_precision,
    plan_speed,
)
from ...model import Profile
from ...model.units import counted, parse_frame_time
from ...views.pages.page import Link, Row
from ...views.pages.plans import plan_json, plan_page, plan_snippets
from ...views.writers.reports import Report, as_plain_text
from ..exporting import export_report
from ..pane import Host, Key, Pane
from ..questions import ask_ram_budget, ask_value
from .page import PagePane

_SAVED_WIDTH = 100


class PlanPane(PagePane):
    def __init__(self, host: Host, profile: Profile, kind: str) -> None:
        super().__init__(host)
        self._profile, self._kind, self.title = profile.by_default_cost, kind, f"Plan: {kind}"
        self._made: tuple[object, Plan] | None = None

    def state(self) -> object:
        return self.host.session.ram_budget_bytes, self.host.session.target_us, len(self._steps)

    @property
    def plan(self) -> Plan:
        if self._made is None or self._made[0] != self.state():
            self._made = self.state(), self._make_plan()
        return self._made[1]

    def build(self, width: int, height: int) -> list[Row]:
        page = plan_page(self._profile, self.plan, width)
        return [Row(part, link) for line, link in page for part in _broken(line, width)]

    def status(self) -> tuple[Text, str]:
        hint = "y copies the text that ► points at" if isinstance(self.selected, Snippet) else ""
        return Text(hint), super().status()[1]

    def keys(self) -> list[Key]:
        keys = [
            Key("y", self._copy, "copy the text to paste, or else the whole plan", "Copy"),
            Key("e", self._save, "save the plan as text, or as .json", "Save"),
        ]
        if self._kind == "fit":
            keys.append(Key("b", lambda: ask_ram_budget(self.host), "set the RAM budget", "Budget"))
        if self._kind == "speed":
            keys.append(Key("t", self._ask_target, "set the target", "Target"))
            keys += [Key("u", self._steps.pop, "undo the last step", "Undo")] if self._steps else []
        moving = super().keys()
        return keys + (moving[1:] if isinstance(self.selected, Snippet) else moving)

    def reopened(self, profile: Profile) -> Pane:
        return PlanPane(self.host, profile, self._kind)

    def follow(self, link: Link) -> None:
        self.host.follow(self._profile, link)

    @property
    def _steps(self) -> list[Step]:
        return self.host.session.speed_steps.setdefault(
            self._profile.with_means or self._profile, []
        )

    def _make_plan(self) -> Plan:
        profile, session = self._profile, self.host.session
        if self._kind == "cut":
            return plan_cut(profile)
        if self._kind == "precision":
            return plan_precision(profile)
        if self._kind == "speed":
            return plan_speed(profile, self._steps, session.target_us)
        size = session.ram_budget_bytes
        return plan_fit(profile, MemoryBudget("ram", size) if size else MemoryBudget("on-chip"))

    def _report(self, form: str) -> Report:
        if form == "json":
            return plan_json(self._profile, self.plan)
        return [row.text for row in plan_page(self._profile, self.plan, _SAVED_WIDTH)]

    def _copy(self) -> None:
        chosen = [self.selected] if isinstance(self.selected, Snippet) else plan_snippets(self.plan)
        text = chosen[0].text if chosen else as_plain_text(self._report("table"))
        self.host.copy_to_clipboard(text)
        lines = counted(text.count("\n"), "line")
        self.host.say(f"Sent {lines} to the clipboard (the terminal must allow OSC 52).")

    def _save(self) -> None:
        ending = f"{self._kind}.txt"
        export_report(self.host, "the plan", self._profile.name, ending, self._report)

    def _ask_target(self) -> None:
        def accept(target_us: float | None) -> None:
            self.host.session.target_us = target_us

        ask_value(self.host, "Target:", "30fps or 20ms", parse_frame_time, accept)


def _broken(line: Text, width: int) -> Sequence[Text]:
    """A line of a snippet that is wider than the screen goes on below."""
    return list(line.divide(range(width, len(line), width))) if len(line) > width else [line]
