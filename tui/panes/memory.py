"""The Memory tab: the verdict, the timeline, and the buffers that are live at its cursor."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
from rich.text import Text

from ...model import Profile
from ...model.units import counted
from ...views import Table
from ...views.frame import framed
from ...views.pages.footprint import verdict_line
from ...views.pages.page import heading
from ...views.tables.memory import buffers_table, memory_table, pool_buffers_table
from ...views.tables.sides import Rows
from ..actions import Key, bind, bind_quietly, choice
from ..pane import Host, Pane, Partners
from ..planning import open_plan, plan_key
from ..questions import ask_budget
from .details import BufferPane, LayerPane
from .pools import PoolsPane
from .table import TablePane
from .timeline import LIFETIMES, LIVE, TimelineChart

#: The verdict, the axis and three borders.
_OTHER_LINES = 5
_MIN_CHART_LINES, _TABLE_LINES, _ROOM_FOR_TWO_CHARTS = 3, 5, 22


class MemoryPane(TablePane):
    enter_label = "Details"

    def __init__(self, host: Host, profile: Profile) -> None:
        self.profile, self.chart = profile, TimelineChart(profile)
        self._all_buffers = self._has_two_charts = False
        self._table_y = 0
        #: The other side's step when this one last followed it.
        self._followed_step: int | None = None
        self.is_at_partner = True
        super().__init__(host, pool_buffers_table(profile, self.chart.timeline), profile.name)
        self.refilter()

    def show_pool(self, name: str) -> None:
        chart = self.chart
        chart.timeline = next(one for one in chart.timelines if one.pool.name == name)
        chart.go_to(chart.timeline.peak_steps[0])
        self.set_table(pool_buffers_table(self.profile, chart.timeline))

    def show_buffer(self, number: int) -> None:
        for timeline in self.chart.timelines:
            for first_step in timeline.blocks.filter(buffer=number)["first_step"]:
                self.show_pool(timeline.pool.name)
                self.go_to(first_step)
                self.grid.find(pl.col("buffer") == number)
                return
        self.host.say("This buffer has no place in any pool.")

    def go_to(self, step: int | None) -> None:
        if step is not None:
            self.chart.go_to(step)
            self.refilter(follow=True)

    def to_first_peak(self) -> None:
        self._followed_step, self.is_at_partner = None, True
        self.go_to(self.chart.timeline.peak_steps[0])

    @property
    def selected(self) -> int | None:
        row = self.grid.current
        return row["buffer"] if row else None

    def take_over(self, old: Pane) -> None:
        # Another profile opens at its own peak.
        if not isinstance(old, MemoryPane) or old.profile.name != self.profile.name:
            return
        if (old.side is None) == (self.side is None):
            self._take_view(old)
        if old.chart.window.steps == self.chart.window.steps:
            self.chart.window = old.chart.window
        self.go_to(old.chart.step)
        super().take_over(old)

    def mirror(self, leader: Pane, partners: Partners) -> None:
        if not isinstance(leader, MemoryPane):
            return
        self._take_view(leader)
        own, theirs = self.chart, leader.chart
        # Each side stays at its own peak until the cursor is moved in time.
        if self._followed_step not in (None, theirs.step):
            index = partners.get(theirs.indexes[theirs.step])
            step = None if index is None else own.indexes.index_of(index)
            self.is_at_partner = step is not None
            self.go_to(step)
        self._followed_step, leader._followed_step, leader.is_at_partner = theirs.step, None, True
        span = round(own.window.steps * theirs.window.span / theirs.window.steps)
        if span != own.window.span:
            own.window = own.window._replace(span=max(span, 1)).moved_to(own.step - span // 2)
        super().mirror(leader, partners)

    def partner_of(self, row: dict[str, Any], partners: Partners) -> pl.Expr | None:
        """The buffer that the partner layer writes."""
        producer: int | None = row["producer_index"]
        if producer is not None and producer not in partners:
            return None
        is_written = pl.col("producer_index").eq_missing(producer and partners[producer])
        return is_written & (pl.col("kind") == row["kind"])

    @property
    def row_name(self) -> str:
        row = self.grid.current or {}
        return "  ".join(filter(None, (row.get(name) for name in ("name", "dtype", "shape"))))

    def scope(self) -> pl.Expr:
        live = pl.lit(self.chart.step).is_between("_first_step", "_last_step")
        return super().scope() if self._all_buffers else live

    def draw_boxes(self, width: int, height: int) -> list[Text]:
        lines = [Text.assemble(" ", verdict_line(self.profile, width - 2))]
        room = height - _OTHER_LINES
        rows = self.grid.rows.height if self._all_buffers else self.chart.timeline.most_live
        chart_height = room - max(min(rows + 1, max(room // 4, _TABLE_LINES), room // 3), 2)
        has_chart = chart_height >= _MIN_CHART_LINES
        lines += self._chart_box(width, chart_height) if has_chart else []
        self._table_y, table_height = len(lines), height - len(lines)
        title = f"Live in {self.chart.cursor_text(width - 14)}"
        title = "All buffers" if self._all_buffers else title
        table = self.draw(width - 2, table_height - 2)
        return lines + framed(title, table, width, table_height, is_joined=has_chart)

    def _chart_box(self, width: int, height: int) -> list[Text]:
        """Without its lower border. A tall one has the live bytes above the chosen chart."""
        chart, lower = self.chart, list[Text]()
        self._has_two_charts = height >= _ROOM_FOR_TWO_CHARTS
        if self._has_two_charts and chart.kinds[0] == LIVE:
            chart.show(LIFETIMES)
        kind = chart.kinds[0]
        lower_height = height * 2 // 5 if self._has_two_charts else 0
        upper, upper_height = (LIVE, height - lower_height - 1) if lower_height else (kind, height)
        chart.lay_out(width - 3 - (chart.legend_width(upper_height) if upper == LIVE else 0))
        if lower_height:
            rule = heading(chart.title(kind), width - 4, chart.remark(kind, lower_height).plain)
            lower = [Text.assemble(" ", rule), *chart.lines(kind, lower_height, self.selected)]
        lines = [*chart.lines(upper, upper_height, self.selected), *lower, chart.axis()]
        remark = chart.remark(upper, upper_height)
        return framed(chart.title(upper), lines, width, len(lines) + 2, aside=remark)[:-1]

    def counts(self) -> str:
        shown, total = self.grid.rows.height, self.grid.table.frame.height
        return f"{shown:,} of {counted(total, 'buffer')}"

    def status(self) -> tuple[Text, str]:
        line, hint = super().status()
        row = self.grid.current
        if row and not self.is_narrowed:
            unseen = (row[name] for name in ("dtype", "shape") if name not in self.grid.columns)
            hint = " ".join(filter(None, unseen))
        return line, hint

    def own_keys(self) -> list[Key]:
        chart, host = self.chart, self.host
        pools = bind("next-table", self._next_pool, "Pool", "the buffers of the next pool")
        return [
            bind(
                "left",
                lambda: self.go_to(chart.step - 1),
                chart.word.capitalize(),
                f"the {chart.word} before",
            ),
            bind("chart", self._next_chart, self._next_kind, "live bytes, lifetimes or offsets"),
            bind("budget", lambda: ask_budget(host)),
            plan_key(lambda: open_plan(host, self.profile, "fit"), "what must shrink to fit"),
            bind("jump", self._to_peak, help="go to the peak, and on to the next one"),
            *([pools] if len(chart.timelines) > 1 else []),
            bind_quietly(
                "right", lambda: self.go_to(chart.step + 1), help=f"the next {chart.word}"
            ),
            bind("more", lambda: self._zoom(0.5)),
            bind_quietly("less", lambda: self._zoom(2)),
            self.enter_key(),
            bind_quietly("mark", self.grid.toggle_mark),
            bind(
                "pools",
                lambda: host.open(PoolsPane(host, self.profile, chart.timeline, self.show_pool)),
            ),
            bind("all-buffers", self._toggle_all),
            bind("layer", self._open_layer),
            bind("export-timeline", partial(self._export_view, memory_table)),
            bind("export-buffers", partial(self._export_view, buffers_table)),
        ]

    def choices(self) -> list[Key]:
        names = [one.pool.name for one in self.chart.timelines]
        pools = [choice(f"Pool: {name}", partial(self.show_pool, name)) for name in names]
        return pools + super().choices()

    def enter(self, row: dict[str, Any]) -> None:
        numbers = self.grid.rows["buffer"].to_list()
        self.host.open(BufferPane(self.host, self.profile, numbers, self.grid.cursor))

    def click_boxes(self, x: int, y: int, *, double: bool) -> None:
        if y < self._table_y:
            self.go_to(self.chart.step_at(x - 1))
        else:
            super().click_boxes(x, y - self._table_y, double=double)

    def _take_view(self, other: "MemoryPane") -> None:
        own, theirs = self.chart, other.chart
        name = theirs.timeline.pool.name
        if theirs.timeline is theirs.first_timeline and self.side is not None:
            name = own.first_timeline.pool.name
        if name != own.timeline.pool.name and any(one.pool.name == name for one in own.timelines):
            self.show_pool(name)
        own.show(theirs.kinds[0])
        if self._all_buffers != other._all_buffers:
            self._toggle_all()

    def _export_view(self, view: Callable[[Profile], Table]) -> None:
        from ..exporting import export

        table = view(self.profile)
        export(self.host, self.subject, Rows(table, table.frame))

    def _to_peak(self) -> None:
        peaks = self.chart.timeline.peak_steps
        self.go_to(next((step for step in peaks if step > self.chart.step), peaks[0]))

    def _zoom(self, factor: float) -> None:
        self.chart.window = self.chart.window.zoomed(factor, self.chart.step)

    def _next_pool(self) -> None:
        """Empty pools are passed over."""
        shown = self.chart.timeline
        pools = [one for one in self.chart.timelines if one.blocks.height or one is shown]
        self.show_pool(pools[(pools.index(shown) + 1) % len(pools)].pool.name)

    @property
    def _next_kind(self) -> str:
        kinds = self.chart.kinds
        others = (kind for kind in kinds[1:] if kind != LIVE or not self._has_two_charts)
        return next(others, kinds[0])

    def _next_chart(self) -> None:
        self.chart.show(self._next_kind)

    def _toggle_all(self) -> None:
        self._all_buffers = not self._all_buffers
        self.refilter(follow=True)

    def _open_layer(self) -> None:
        indexes = self.chart.indexes.to_list()
        self.host.open(LayerPane(self.host, self.profile, indexes, self.chart.step))
