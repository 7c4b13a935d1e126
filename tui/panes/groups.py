"""The Groups tab."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import polars as pl
from rich.text import Text

from ...analysis.groups import in_group, module_path
from ...model import Profile
from ...views import Table, arrange
from ...views.cells import cut
from ...views.charts.icicle import Box, icicle_boxes, icicle_lines
from ...views.pages.layer_lists import listing
from ...views.pages.page import heading
from ...views.tables.groups import (
    GROUP_VIEWS,
    VIEW_OF_GROUPING,
    groupings,
    groups_table,
    tree_labels,
)
from ...views.tables.layers import layers_table
from ...views.tables.query import filter_members, parse_filter
from ..pane import Host, Key, Pane
from .layers import LayersPane
from .switching import SwitchingPane

_OPEN_SHARE_PCT = 20


class GroupsPane(SwitchingPane):
    enter_label = "Layers"
    has_aside = True

    def __init__(self, host: Host, profile: Profile) -> None:
        tables = {
            word: partial(groups_table, profile, VIEW_OF_GROUPING[word])
            for word in groupings(profile)
        }
        super().__init__(host, tables, profile.name)
        self._profile = profile
        self._open: set[str] = set()
        self._levels: list[list[Box]] = []
        self._chart_state: object = None
        self.switch(self.shown)

    def switch(self, word: str) -> None:
        super().switch(word)
        if self.grid.table.tree:
            heavy = self.grid.table.frame.filter(pl.col("share_pct") >= _OPEN_SHARE_PCT)
            self._set_open(set(heavy["module"]))

    def take_over(self, old: Pane) -> None:
        super().take_over(old)
        if isinstance(old, GroupsPane) and self.grid.table.tree:
            self._set_open(old._open)
            self.grid.take_over(old.grid)

    def intro(self, width: int, height: int) -> list[Text]:
        grid, row = self.grid, self.grid.current
        if not grid.table.tree:
            self._levels, self._chart_state = [], None
        elif self._chart_state != (state := (grid.table, grid.member_query, width, height)):
            modules = filter_members(grid.table, grid.member_query)[0].frame
            self._levels, self._chart_state = icicle_boxes(modules, width, height // 4), state
        return icicle_lines(self._levels, row.get("module") if row else None)

    def click_above(self, x: int, y: int) -> None:
        if y < len(self._levels):
            for box in self._levels[y]:
                if box.start <= x < box.stop:
                    self._set_open(self._open | set(module_path(box.module)[:-1]))
                    self.grid.find(pl.col("module") == box.module)
        super().click_above(x, y)

    def aside(self, row: dict[str, Any], width: int, height: int) -> list[Text]:
        table = self._layers.only(self._in_group(row))
        table = table.with_frame(arrange(table, sort=table.sort).head(height - 1))
        figure = table.sort.column if self._profile.measure and table.sort else "op"
        table = replace(table, lead=("index", "name", figure), bar=None)
        title = heading(cut(row[self._column], width - 16), width, "its layers")
        return [line.text for line in listing(title, table, width, "")]

    def scope(self) -> pl.Expr:
        # A filter searches the whole tree, open or not.
        if not self.grid.table.tree or self.grid.query:
            return super().scope()
        return pl.col("parent").is_null() | pl.col("parent").is_in(list(self._open))

    def own_keys(self) -> list[Key]:
        folding = [
            Key("o + -", self._toggle, "open or close the module", "Open/close"),
            Key("O", self._toggle_all, "open or close all modules"),
        ]
        return super().own_keys() + (folding if self.grid.table.tree else [])

    def enter(self, row: dict[str, Any]) -> None:
        layers = LayersPane(
            self.host, self._profile, in_group(self._column, row[self._column]), row[self._column]
        )
        layers.grid.query = self.grid.member_query
        layers.refilter()
        self.host.open(layers)

    @property
    def _column(self) -> str:
        return GROUP_VIEWS[VIEW_OF_GROUPING[self.shown]]

    @cached_property
    def _layers(self) -> Table:
        return layers_table(self._profile)

    def _in_group(self, row: dict[str, Any]) -> pl.Expr:
        chosen = parse_filter(self._layers, self.grid.member_query)
        return in_group(self._column, row[self._column]) & chosen

    def _toggle(self) -> None:
        if row := self.grid.current:
            module = row["module"]
            inside = {name for name in self._open if name.startswith(f"{module}/")}
            self._set_open((self._open ^ {module}) - inside)

    def _toggle_all(self) -> None:
        parents = set(self.grid.table.frame["parent"].drop_nulls())
        self._set_open(set() if parents <= self._open else parents)

    def _set_open(self, modules: set[str]) -> None:
        self._open = modules
        self.grid.update(tree_labels(pl.col("module").is_in(list(modules))))
        self.refilter(follow=True)
