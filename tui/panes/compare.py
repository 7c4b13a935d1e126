"""The Compare tab, and the pairs of one of its groups."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
from rich.text import Text

from ...analysis import Comparison, compare
from ...analysis.compare import GROUPINGS, pairs_in_group
from ...analysis.history import versions_of
from ...model import Profile
from ...views import compare_table, style
from ...views.cells import cut
from ...views.pages.comparison import explanation
from ...views.pages.pair_details import MATCH_WORDS
from ...views.tables.history import history_table, version_lines
from ...views.writers.reports import Report, diff_report, table_report
from ..exporting import export_report
from ..grid import Grid
from ..pane import Host, Key
from .details import PairPane
from .switching import SwitchingPane
from .table import TablePane

_ROOM_FOR_NAMES = 120
_PAGE_WIDTH, _PAGE_ROWS = 120, 10
_MAX_VERSIONS = 20
_HISTORIES = {"history": "layer", "module history": "module"}


class ComparePane(SwitchingPane):
    enter_label = "Open"

    def __init__(self, host: Host, a: Profile, b: Profile) -> None:
        self.comparison = comparison = compare(a, b)
        tables = {
            by: partial(compare_table, comparison, by)
            for by, column in GROUPINGS.items()
            if a.has(column) or b.has(column)
        }
        versions = versions_of(b, host.session.in_order)[-_MAX_VERSIONS:]
        if len({one.statistic for one in versions}) > 1:
            versions = [one.with_means or one for one in versions]
        self._versions = versions
        if len(versions) > 2:
            for word, by in _HISTORIES.items():
                if by == "layer" or b.has("module"):
                    tables[word] = partial(history_table, versions, by)
        super().__init__(host, tables, f"{a.name}-vs-{b.name}", comparison.best_grouping)
        self._explanations: dict[int, list[Text]] = {}

    def intro(self, width: int, height: int) -> list[Text]:
        if self.shown in _HISTORIES:
            return version_lines(self._versions, width)[: height // 3]
        if width not in self._explanations:
            self._explanations[width] = explanation(self.comparison, width)
        gap = [Text()] if height > 28 else []
        return self._explanations[width] + gap

    def draw(self, width: int, height: int) -> list[Text]:
        return _with_full_name(self.grid, super().draw, width, height)

    def own_keys(self) -> list[Key]:
        keys = [*super().own_keys(), Key("x", self._swap, "swap A and B", "Swap")]
        if len(self._versions) > 2:
            keys.insert(
                1,
                Key(
                    "H",
                    self._to_history,
                    "all versions of this model, by layer or module",
                    "History",
                ),
            )
        return keys

    def export(self) -> None:
        """The page for a pull request. As .csv or .json, the table."""
        if self.shown in _HISTORIES or self.grid.marked:
            super().export()
            return
        table, (rows, columns) = self.grid.table, self.exported()

        def report(form: str) -> Report:
            if form in ("md", "table"):
                return diff_report(self.comparison, table, rows, form, _PAGE_WIDTH, _PAGE_ROWS)
            return table_report(table, rows, form, _PAGE_WIDTH, columns)

        export_report(self.host, "the comparison", self.subject, "diff.md", report)

    def _to_history(self) -> None:
        words = [word for word in _HISTORIES if word in self._words]
        self.switch(words[-1] if self.shown != words[-1] else words[0])

    def status(self) -> tuple[Text, str]:
        line, hint = super().status()
        return line, _how_paired(self.grid) or hint

    def enter(self, row: dict[str, Any]) -> None:
        if self.shown in _HISTORIES:
            self.host.say("To compare two of these versions, pick them in the list (p).")
        elif self.shown == "layer":
            _open_pair(self, self.comparison)
        else:
            group = row[GROUPINGS[self.shown]]
            pairs = PairsPane(self.host, self.comparison, self.shown, group)
            pairs.grid.query = self.grid.member_query
            pairs.refilter()
            self.host.open(pairs)

    def _swap(self) -> None:
        a, b = self.host.session.pair
        self.host.session.picked = (b, a)
        swapped = self.host.show_tab("Compare")
        if isinstance(swapped, ComparePane) and self.shown in swapped._words:
            swapped.switch(self.shown)


class PairsPane(TablePane):
    enter_label = "Details"

    def __init__(self, host: Host, comparison: Comparison, by: str, group: str) -> None:
        subject = f"{comparison.a.name}-vs-{comparison.b.name} {group}"
        super().__init__(host, compare_table(comparison, "layer"), subject)
        self._comparison, self.title = comparison, group
        self._pairs = pairs_in_group(comparison, by, group)
        self.refilter()

    def draw(self, width: int, height: int) -> list[Text]:
        return _with_full_name(self.grid, super().draw, width, height)

    def scope(self) -> pl.Expr:
        return pl.col("pair").is_in(self._pairs)

    def status(self) -> tuple[Text, str]:
        line, hint = super().status()
        return line, _how_paired(self.grid) or hint

    def enter(self, row: dict[str, Any]) -> None:
        _open_pair(self, self._comparison)


def _with_full_name(
    grid: Grid, draw: Callable[[int, int], list[Text]], width: int, height: int
) -> list[Text]:
    """Two names to a line leave little of either, so the cursor's is spelt out below."""
    row = grid.current
    if row is None or "match" not in row or width >= _ROOM_FOR_NAMES or height < 12:
        return draw(width, height)
    names = dict.fromkeys(row[side] for side in ("name_a", "name_b") if row[side])
    text = " -> ".join(cut(name, (width - 8) // len(names)) for name in names)
    lines = draw(width, height - 1)
    return [*lines, *[Text()] * (height - 1 - len(lines)), Text(f" ► {text}", style.ACCENT)]


def _open_pair(pane: TablePane, comparison: Comparison) -> None:
    pairs = pane.grid.rows["pair"].to_list()
    pane.host.open(PairPane(pane.host, comparison, pairs, pane.grid.cursor))


def _how_paired(grid: Grid) -> str:
    """The signs of the row under the cursor, in words."""
    row = grid.current
    if row is None or "match" not in row:
        return ""
    if row["_noise"]:
        return "the change is noise"
    words = "inferred from shapes" if row["match"] == "inferred" else MATCH_WORDS[row["match"]]
    return words + (f"; changed: {row['changes']}" if row["changes"] else "")
