"""The Layers tab, and the layers behind a group or a finding."""

from dataclasses import replace
from typing import Any

import polars as pl
from rich.text import Text

from ...analysis import Finding
from ...model import Profile
from ...views import Sort
from ...views.layer_tables import layers_table
from ...views.overview import finding_lines
from ..pane import Host
from .details import LayerPane
from .table import TablePane


class LayersPane(TablePane):
    enter_label = "Details"

    def __init__(
        self, host: Host, profile: Profile, only: pl.Expr | None = None, title: str = ""
    ) -> None:
        super().__init__(host, layers_table(profile), f"{profile.name} {title}")
        self.profile, self.title, self._only = profile, title, only
        if only is not None:
            self.refilter()

    def scope(self) -> pl.Expr:
        return super().scope() if self._only is None else self._only

    def enter(self, row: dict[str, Any]) -> None:
        self.host.open(
            LayerPane(self.host, self.profile, self.grid.rows["index"].to_list(), self.grid.cursor)
        )


class FindingPane(LayersPane):
    """A finding with its advice, over the layers behind it; over all if it names none."""

    def __init__(self, host: Host, profile: Profile, finding: Finding) -> None:
        only = pl.col("index").is_in(finding.layers) if finding.layers else None
        super().__init__(host, profile, only, finding.id)
        self._finding = finding
        if column := finding.ranked_by:
            table = self.grid.table
            lead = (*table.lead[:3], column)
            more = (*table.lead[3:], *table.more)
            self.set_table(
                replace(table, lead=lead, more=more, sort=Sort(column, True), bar=(column, column))
            )

    def above(self, width: int, height: int) -> list[Text]:
        return [*finding_lines(self._finding, width, advice=True), Text()]
