"""The Layers tab, and the layers behind a group or a finding."""

from typing import Any

import polars as pl
from rich.text import Text

from ...analysis import Finding
from ...analysis.causes import ranked_causes, title_of
from ...model import Profile
from ...views.pages.details import layer_panel
from ...views.pages.summary import finding_lines
from ...views.tables.layers import finding_table, layers_table
from ..actions import Key
from ..pane import Host, Pane
from ..planning import finding_plan_keys, offer_speed_step, plan_key
from .details import details_of
from .table import TablePane


class LayersPane(TablePane):
    enter_label = "Details"
    aside_title = "Layer"

    def __init__(
        self, host: Host, profile: Profile, only: pl.Expr | None = None, title: str = ""
    ) -> None:
        super().__init__(host, layers_table(profile), f"{profile.name} {title}")
        self.profile, self.title, self._only = profile, title or "Layers", only
        if only is not None:
            self.refilter()

    def reopened(self, profile: Profile) -> Pane | None:
        return LayersPane(self.host, profile, self._only, self.title)

    def aside(self, row: dict[str, Any], width: int, height: int) -> list[Text]:
        return layer_panel(self.profile, row["index"], width)

    def scope(self) -> pl.Expr:
        return super().scope() if self._only is None else self._only

    def plan_keys(self) -> list[Key]:
        help = "the time without the marked or filtered rows, or with faster ones"
        return [plan_key(self._plan_speed, help)] if self.profile.has("time_us") else []

    def _plan_speed(self) -> None:
        grid = self.grid
        if grid.marked:
            rows, label = grid.marked_rows(), f"{len(grid.marked):,} marked"
        elif grid.rows.height < grid.table.frame.height:
            rows, label = (
                grid.rows,
                grid.query or ("fallbacks" if self._only is None else self.title),
            )
        else:
            rows = grid.rows[grid.cursor]
            label = f"#{rows['index'][0]}"
        offer_speed_step(self.host, self.profile, label, rows["index"].to_list())

    def enter(self, row: dict[str, Any]) -> None:
        indexes, cursor = self.grid.rows["index"].to_list(), self.grid.cursor
        self.host.open(details_of(self, self.profile, indexes, cursor))


class FindingPane(LayersPane):
    """A finding with its advice, over the layers behind it; over all if it names none."""

    def __init__(self, host: Host, profile: Profile, finding: Finding) -> None:
        only = finding.is_behind if finding.layers else None
        super().__init__(host, profile, only, title_of(finding, profile))
        self._finding = finding
        if finding.ranked_by:
            self.set_table(finding_table(profile, finding))

    def reopened(self, profile: Profile) -> Pane | None:
        same = [one.finding for one in ranked_causes(profile) if one.finding.id == self._finding.id]
        return FindingPane(self.host, profile, same[0]) if same else None

    def plan_keys(self) -> list[Key]:
        own = finding_plan_keys(self.host, self.profile, self._finding)
        return own if own and not self.grid.marked else super().plan_keys()

    def above(self, width: int, height: int) -> list[Text]:
        return [*finding_lines(self._finding, width, advice=True), Text()]
