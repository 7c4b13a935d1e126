"""The Compare tab: what explains the change, and the two profiles as one table."""

from functools import partial
from typing import Any

import polars as pl
from rich.text import Text

from ...analysis import Comparison
from ...analysis.comparison import GROUPINGS, layers_in_group
from ...analysis.history import versions_of
from ...analysis.reasons import explained_measure
from ...analysis.view import by_one_statistic
from ...views import arrange, compare_table
from ...views.cells import cut_end
from ...views.pages.comparison import caveat_lines, totals_and_verdict
from ...views.pages.pair_details import MATCH_WORDS
from ...views.pages.pair_layers import cost_bar_lines, layers_of_both_lines
from ...views.tables.history import history_table, version_lines
from ...views.tables.reasons import reasons_table
from ...views.writers.reports import Report, diff_report
from ..actions import Key
from ..exporting import export_report, rows_report
from ..pane import Host
from .details import PairPane
from .layers import LayersPane
from .split import SplitPane
from .switching import SwitchingPane

_PAGE_WIDTH, _PAGE_ROWS = 120, 10
_MAX_VERSIONS, _MIN_LISTED = 20, 4
_HISTORIES = {"history": "layer", "module history": "module"}


class ComparePane(SwitchingPane):
    enter_label = "Open"

    def __init__(self, host: Host) -> None:
        self.comparison = comparison = host.session.comparison
        a, b = comparison.a, comparison.b
        tables = {"why": partial(reasons_table, comparison)} | {
            by: partial(compare_table, comparison, by)
            for by, column in GROUPINGS.items()
            if a.has(column) or b.has(column)
        }
        versions = versions_of(b, host.session.in_order)[-_MAX_VERSIONS:]
        versions = by_one_statistic(versions)
        self._versions = versions
        if len(versions) > 2:
            for word, by in _HISTORIES.items():
                if by == "layer" or b.has("module"):
                    tables[word] = partial(history_table, versions, by)
        super().__init__(host, tables, f"{a.name}-vs-{b.name}")
        self._intros: dict[int, list[Text]] = {}
        self._width = 80
        self.switch("why" if self.grid.rows.height else comparison.best_grouping)

    def switch(self, word: str) -> None:
        super().switch(word)
        comparison = self.comparison
        measure = comparison.measures[comparison.measure]
        self.title = f"B against A, by {measure.noun}"
        if word in _HISTORIES:
            self.title = f"{len(self._versions)} versions, by {_HISTORIES[word]}"
        elif word == "why":
            explained = explained_measure(comparison)
            noun = {"live_bytes": "RAM", "layers": "layer count"}.get(
                explained.name, explained.noun
            )
            self.title = f"What changed the {noun}, largest first"

    def intro(self, width: int, height: int) -> list[Text]:
        self._width = width
        if self.shown in _HISTORIES:
            return version_lines(self._versions, width)[: height // 3]
        if width not in self._intros:
            parts = (totals_and_verdict, caveat_lines)
            self._intros[width] = [line for part in parts for line in part(self.comparison, width)]
        return [*self._intros[width], Text()]

    def own_keys(self) -> list[Key]:
        return [self.enter_key(), *super().own_keys()]

    def export(self) -> None:
        """The page for a pull request. As .csv or .json, the table."""
        if self.shown in _HISTORIES or self.grid.marked:
            super().export()
            return
        comparison, chosen = self.comparison, self.exported()

        def report(form: str) -> Report:
            if form not in ("md", "table"):
                return rows_report(chosen, form)
            if self.shown != "why":
                return diff_report(
                    comparison, chosen.table, chosen.rows, form, _PAGE_WIDTH, _PAGE_ROWS
                )
            # The page has the reasons above its table.
            below = compare_table(comparison, comparison.best_grouping)
            ranked = arrange(below, sort=below.sort)
            return diff_report(comparison, below, ranked, form, _PAGE_WIDTH, _PAGE_ROWS)

        export_report(self.host, "the comparison", self.subject, "diff.md", report)

    def status(self) -> tuple[Text, str]:
        """What the cursor's row has no room for, in words."""
        (line, hint), row = super().status(), self.grid.current
        room = self._width - line.cell_len - 6
        if row is None or self.is_narrowed:
            return line, hint
        if "match" in row:
            how = "the change is noise" if row["_noise"] else MATCH_WORDS[row["match"]]
            return line, cut_end(
                how + (f"; changed: {row['changes']}" if row["changes"] else ""), room
            )
        if self.shown == "why":
            return Text(cut_end(f"{row['what']}: {row['detail']}", self._width - 2)), ""
        return line, hint

    def enter(self, row: dict[str, Any]) -> None:
        host, comparison = self.host, self.comparison
        if self.shown in _HISTORIES:
            host.say("To compare two of these versions, press p, mark both and press 6.")
        elif self.shown == "layer":
            host.open(
                PairPane(host, comparison, self.grid.rows["pair"].to_list(), self.grid.cursor)
            )
        elif self.shown == "why" and row["kind"] == "memory":
            host.session.split()
            host.show_tab("Memory")
        else:
            self._open_layers(row[self.grid.table.names[0]], *self._layers_of(row))

    def below(self, width: int, height: int) -> list[Text]:
        row, bars = self.grid.current, cost_bar_lines(self.comparison, width)
        if self.shown in ("layer", *_HISTORIES):
            return []
        room = height - len(bars)
        if row is None or room < _MIN_LISTED:
            return bars
        return bars + layers_of_both_lines(self.comparison, *self._layers_of(row), width, room)

    def _layers_of(self, row: dict[str, Any]) -> tuple[list[int], list[int]]:
        if self.shown == "why":
            return row["_layers_a"], row["_layers_b"]
        return layers_in_group(self.comparison, self.shown, row[GROUPINGS[self.shown]])

    def _open_layers(self, title: str, of_a: list[int], of_b: list[int]) -> None:
        self.host.open(_layers_of_both(self.host, self.comparison, title, of_a, of_b))


def _layers_of_both(
    host: Host, comparison: Comparison, title: str, of_a: list[int], of_b: list[int]
) -> SplitPane:
    """The keys go to B, unless only A has such layers."""
    sides = zip((comparison.a, comparison.b), (of_a, of_b), strict=True)
    panes = [
        LayersPane(host, profile, pl.col("index").is_in(indexes)) for profile, indexes in sides
    ]
    host.session.focus_on(int(bool(of_b)))
    return SplitPane(host, comparison, panes, title=title)
