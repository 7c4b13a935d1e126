"""The Accuracy tab: cosine curves over a table of layers, or a tuning log's trials."""

from collections.abc import Callable
from typing import Any

import polars as pl
from rich.text import Text

from ...analysis import first_collapse
from ...analysis.accuracy import knows_accuracy, measured
from ...analysis.tensors import by_tensor
from ...model import Profile
from ...views.charts.accuracy import (
    GUTTER,
    CosineChart,
    Curve,
    accuracy_facts,
    own_curves,
    plotted_rows,
    tuning_facts,
)
from ...views.charts.axis import Window
from ...views.tables.accuracy import accuracy_tables
from ..actions import Key, bind, bind_quietly
from ..pane import Host, Partners
from ..planning import open_plan, plan_key
from .details import details_of
from .switching import SwitchingPane


class AccuracyPane(SwitchingPane):
    title = "Accuracy"
    switch_label = "Show"
    enter_label = "Details"

    def __init__(self, host: Host, profile: Profile, *, with_chart: bool = True) -> None:
        super().__init__(host, accuracy_tables(profile), profile.name)
        #: The profile whose layers the rows belong to, and the one that has every row.
        self._layers, self._profile = profile, by_tensor(profile)
        profile = self._profile
        self._plotted, self._with_chart = measured(profile).height > 0, with_chart
        self._indexes = plotted_rows(profile)["index"]
        self._window = Window.whole(len(self._indexes))
        self._chart: CosineChart | None = None

    def intro(self, width: int, height: int) -> list[Text]:
        profile = self._profile
        if not self._with_chart:
            return []
        if profile.tuning:
            return tuning_facts(profile.tuning, width)
        facts = accuracy_facts(profile, width)[: max(height // 10, 1)]
        if not self._plotted:
            return facts
        legend, lines = self.chart(lambda: own_curves(profile), width, max(height * 2 // 5, 3))
        return [*facts, Text.assemble(" " * GUTTER, legend), *lines]

    def chart(
        self, curves: Callable[[], list[Curve]], width: int, height: int
    ) -> tuple[Text, list[Text]]:
        """The legend and the lines of a chart over this profile's layers."""
        self._window = self._window.showing(self._step_shown)
        if self._chart is None or (self._chart.window, self._chart.width) != (self._window, width):
            self._chart = CosineChart(self._profile, curves(), self._window, width)
        return self._chart.legend(), self._chart.lines(height, self._step_shown)

    def partner_of(self, row: dict[str, Any], partners: Partners) -> pl.Expr | None:
        if "trial" in row:
            return pl.col("trial") == row["trial"]
        return super().partner_of(row, partners)

    def own_keys(self) -> list[Key]:
        keys = [
            bind("jump", self._to_collapse, help="go to the first collapse, or the lowest cosine"),
            bind("more", lambda: self._zoom(0.5)),
            bind_quietly("less", lambda: self._zoom(2)),
        ]
        keys = keys if self._plotted else []
        if knows_accuracy(self._profile):
            keys.insert(1, plan_key(lambda: open_plan(self.host, self._layers, "precision")))
        return super().own_keys() + keys

    def enter(self, row: dict[str, Any]) -> None:
        if "layer_index" in row:
            indexes = (
                self.grid.rows["layer_index"].drop_nulls().unique(maintain_order=True).to_list()
            )
            position = indexes.index(row["layer_index"]) if row["layer_index"] else 0
        elif "index" in row:
            indexes, position = self.grid.rows["index"].to_list(), self.grid.cursor
        else:
            # A trial that varies one layer is named after it.
            named = self._profile.layers.filter(pl.col("name") == row["setting"])
            indexes, position = named["index"].to_list(), 0
        if indexes:
            self.host.open(details_of(self, self._layers, indexes, position))
        else:
            self.host.say("This trial is not about one layer.")

    def click_above(self, x: int, y: int) -> None:
        self.click_chart(x)
        super().click_above(x, y)

    def click_chart(self, x: int) -> None:
        if self._chart and 0 <= x - GUTTER < len(self._chart.columns):
            self.go_to(self._indexes[self._chart.columns[x - GUTTER].start])

    @property
    def _step_shown(self) -> int:
        row = self.grid.current
        step = self._indexes.index_of(row["index"]) if row else None
        return self._window.start if step is None else step

    def _zoom(self, factor: float) -> None:
        self._window = self._window.zoomed(factor, self._step_shown)

    def _to_collapse(self) -> None:
        collapse = first_collapse(self._profile)
        layers = measured(self._profile)
        self.go_to(
            collapse.index if collapse else layers["index"][layers["_cosine"].arg_min() or 0]
        )

    def go_to(self, index: int) -> None:
        if not self.grid.find(pl.col("index") == index):
            self.host.say("That row is hidden by the filter.")
