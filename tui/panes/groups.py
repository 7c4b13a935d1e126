"""The Groups tab."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import polars as pl
from rich.text import Text

from ...analysis.groups import in_block, in_group, module_path
from ...analysis.view import ranking_measure
from ...model import Profile
from ...views import Table, style
from ...views.charts.icicle import Box, icicle_boxes, icicle_lines
from ...views.charts.strip import strip_lines
from ...views.names import shortened
from ...views.pages.layer_lists import listing, worst_rows
from ...views.pages.page import heading
from ...views.tables.groups import (
    GROUP_VIEWS,
    VIEW_OF_GROUPING,
    groupings,
    groups_table,
    tree_labels,
)
from ...views.tables.layers import cost_words, layers_table
from ...views.tables.query import filter_members, parse_filter
from ..actions import Key, bind
from ..pane import Host, Pane, Partners
from ..planning import offer_speed_step, plan_key
from .layers import LayersPane
from .split import SplitPane
from .switching import SwitchingPane

_OPEN_SHARE_PCT, _MAX_STRIP_LINES = 20, 12


class GroupsPane(SwitchingPane):
    enter_label = "Layers"
    title = "Groups"
    aside_title = "Its layers"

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

    def mirror(self, leader: Pane, partners: Partners) -> None:
        if isinstance(leader, GroupsPane) and leader.grid.table.tree and leader.shown in self.words:
            if self.shown != leader.shown:
                self.switch(leader.shown)
            if self._open != leader._open:
                self._set_open(leader._open)
        super().mirror(leader, partners)

    def partner_of(self, row: dict[str, Any], partners: Partners) -> pl.Expr:
        if self.shown != "op":
            return pl.col(self._column) == row[self._column]
        # FULLY_CONNECTED and FullyConnected are one op.
        own = pl.col("op").str.to_lowercase().str.replace_all("_", "")
        return own == row["op"].lower().replace("_", "")

    def intro(self, width: int, height: int) -> list[Text]:
        grid, row = self.grid, self.grid.current
        if not grid.table.tree or self.side is not None:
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
        table = worst_rows(self._layers.only(self._in_group(row)), self._profile, height - 1)
        figure = table.sort.column if ranking_measure(self._profile) and table.sort else "op"
        table = replace(table, lead=("index", "name", figure), bar=None)
        title = heading(shortened(row[self._column], width - 4), width)
        return [line.text for line in listing(title, table, width, "")]

    def below(self, width: int, height: int) -> list[Text]:
        """Where in the run the cursor's group lies."""
        row, cost = self.grid.current, self._profile.cost
        if row is None or cost is None or self.side is not None:
            return []
        own = self._layers.frame.filter(self._in_group(row))["index"].to_list()
        bars = min(height - 2, _MAX_STRIP_LINES)
        lines = strip_lines(self._profile, cost, own, style.ACCENT, width, bars)
        title = f"{shortened(row[self._column], width // 2)} in run order"
        return [heading(title, width, cost_words(self._profile)), *lines] if lines else []

    def scope(self) -> pl.Expr:
        # A filter searches the whole tree, open or not.
        if not self.grid.table.tree or self.grid.query:
            return super().scope()
        return pl.col("parent").is_null() | pl.col("parent").is_in(list(self._open))

    def own_keys(self) -> list[Key]:
        if not self.grid.table.tree:
            return super().own_keys()
        return [
            *super().own_keys(),
            bind("more", lambda: self._toggle(to_open=True), "Unfold", "unfold the module"),
            bind("less", lambda: self._toggle(to_open=False), "Fold", "fold the module"),
            bind("fold-all", self._toggle_all),
        ]

    def plan_keys(self) -> list[Key]:
        def plan() -> None:
            if row := self.grid.current:
                layers = self._layers.frame.filter(self._in_group(row))["index"].to_list()
                offer_speed_step(self.host, self._profile, row[self._column], layers)

        help = "the time without this group, or with a faster one"
        return [plan_key(plan, help)] if self._profile.has("time_us") else []

    def enter(self, row: dict[str, Any]) -> None:
        host, group = self.host, row[self._column]
        if self.side is None:
            pane = self._layers_of(self._profile, group)
        else:
            comparison = host.session.comparison
            sides = [self._layers_of(profile, group) for profile in (comparison.a, comparison.b)]
            pane = SplitPane(host, comparison, sides, title=group)
        host.open(pane)

    def _layers_of(self, profile: Profile, group: str) -> LayersPane:
        layers = LayersPane(self.host, profile, self._is_in(profile, group), group)
        layers.grid.query = self.grid.member_query
        layers.refilter()
        return layers

    def _is_in(self, profile: Profile, group: str) -> pl.Expr:
        return in_block(profile, group) if self.shown == "block" else in_group(self._column, group)

    @property
    def _column(self) -> str:
        return GROUP_VIEWS[VIEW_OF_GROUPING[self.shown]]

    @cached_property
    def _layers(self) -> Table:
        return layers_table(self._profile)

    def _in_group(self, row: dict[str, Any]) -> pl.Expr:
        chosen = parse_filter(self._layers, self.grid.member_query)
        return self._is_in(self._profile, row[self._column]) & chosen

    def _toggle(self, *, to_open: bool) -> None:
        row = self.grid.current
        if row and to_open != (row["module"] in self._open):
            inside = {name for name in self._open if name.startswith(f"{row['module']}/")}
            self._set_open((self._open ^ {row["module"]}) - inside)

    def _toggle_all(self) -> None:
        parents = set(self.grid.table.frame["parent"].drop_nulls())
        self._set_open(set() if parents <= self._open else parents)

    def _set_open(self, modules: set[str]) -> None:
        self._open = modules
        self.grid.update(tree_labels(pl.col("module").is_in(list(modules))))
        self.refilter(follow=True)
