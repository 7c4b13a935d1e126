"""The Compare tab, and the pairs of one of its groups."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
from rich.text import Text

from ...analysis import Comparison, compare
from ...analysis.compare import GROUPINGS, pairs_in_group
from ...model import Profile
from ...views import compare_table, style
from ...views.cells import cut
from ...views.compare_text import explanation
from ...views.details import MATCH_WORDS
from ..grid import Grid
from ..pane import Host, Key
from .details import PairPane
from .switching import SwitchingPane
from .table import TablePane

_ROOM_FOR_NAMES = 120


class ComparePane(SwitchingPane):
    enter_label = "Open"

    def __init__(self, host: Host, a: Profile, b: Profile) -> None:
        self.comparison = comparison = compare(a, b)
        tables = {
            by: partial(compare_table, comparison, by)
            for by, column in GROUPINGS.items()
            if a.has(column) or b.has(column)
        }
        super().__init__(host, tables, f"{a.name}-vs-{b.name}", comparison.best_grouping)
        self._explanations: dict[int, list[Text]] = {}

    def intro(self, width: int, height: int) -> list[Text]:
        if width not in self._explanations:
            self._explanations[width] = explanation(self.comparison, width)
        return self._explanations[width] + [Text()] * (height > 28)

    def draw(self, width: int, height: int) -> list[Text]:
        return _with_full_name(self.grid, super().draw, width, height)

    def own_keys(self) -> list[Key]:
        return [*super().own_keys(), Key("x", self._swap, "swap A and B", "Swap")]

    def status(self) -> tuple[Text, str]:
        line, hint = super().status()
        return line, _how_paired(self.grid) or hint

    def enter(self, row: dict[str, Any]) -> None:
        if self.shown == "layer":
            _open_pair(self, self.comparison)
        else:
            group = row[GROUPINGS[self.shown]]
            self.host.open(PairsPane(self.host, self.comparison, self.shown, group))

    def _swap(self) -> None:
        a, b = self.host.session.pair
        self.host.session.picked = (b, a)
        swapped = self.host.show_tab("Compare")
        if isinstance(swapped, ComparePane) and swapped.shown != self.shown:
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
    words = "inferred from shapes" if row["match"] == "inferred" else MATCH_WORDS[row["match"]]
    return words + (f"; changed: {row['changes']}" if row["changes"] else "")
