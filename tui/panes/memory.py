"""The Memory tab: one pool's charts, a cursor in time, and the buffers live at the cursor."""

from collections.abc import Callable
from typing import Any

import polars as pl
from rich.text import Text

from ...analysis import timelines, totals
from ...analysis.memory import size_writer, steps
from ...analysis.plans.fit import pool_limit
from ...model import Profile
from ...model.units import counted
from ...views import Table, style
from ...views.cells import cut
from ...views.charts.axis import Window, axis_line, cursor_column, pointer_line
from ...views.charts.memory import PoolCharts, map_legend
from ...views.pages.overview import footprint_lines
from ...views.tables.memory import buffers_table, memory_table, pool_buffers_table, pools_table
from ...views.tables.table import flag
from ...views.writers.rows import to_lines
from ..exporting import export
from ..pane import Host, Key, Pane
from ..planning import open_plan, plan_key
from ..questions import ask_ram_budget
from .details import BufferPane, LayerPane
from .pools import PoolsPane
from .table import TablePane

_TALL = 36


class MemoryPane(TablePane):
    enter_label = "Details"

    def __init__(self, host: Host, profile: Profile) -> None:
        self._profile, self._timelines = profile, timelines(profile)
        self._steps = steps(profile).join(
            profile.layers.select("index", "op"), "index", maintain_order="left"
        )
        self._timeline = max(self._timelines, key=lambda t: (t.pool.kind == "ram", t.peak_bytes))
        self._step = self._timeline.peak_steps[0]
        self._window = Window.whole(self._steps.height)
        self._lifetimes = self._enlarged = self._all_buffers = False
        self._charts: PoolCharts | None = None
        self._charts_y = 0
        self._write = size_writer(profile)
        self._step_word = "layer" if self._steps["epoch"].equals(self._steps["index"]) else "epoch"
        super().__init__(host, pool_buffers_table(profile, self._timeline), profile.name)
        self.refilter()

    def show_pool(self, name: str) -> None:
        self._timeline = next(t for t in self._timelines if t.pool.name == name)
        self._step = self._timeline.peak_steps[0]
        self.set_table(pool_buffers_table(self._profile, self._timeline))
        self._go_to(self._step)

    def show_buffer(self, number: int) -> None:
        for timeline in self._timelines:
            for first_step in timeline.blocks.filter(buffer=number)["first_step"]:
                self.show_pool(timeline.pool.name)
                self._go_to(first_step)
                self.grid.find(pl.col("buffer") == number)
                return
        self.host.say("This buffer has no place in any pool.")

    def take_over(self, old: Pane) -> None:
        if isinstance(old, MemoryPane):
            if any(one.pool.name == old._timeline.pool.name for one in self._timelines):
                self.show_pool(old._timeline.pool.name)
            self._lifetimes, self._enlarged = old._lifetimes, old._enlarged
            self._all_buffers = old._all_buffers
            if old._window.steps == self._window.steps:
                self._window = old._window
            self._go_to(old._step)
        super().take_over(old)

    def scope(self) -> pl.Expr:
        live = pl.lit(self._step).is_between("_first_step", "_last_step")
        return super().scope() if self._all_buffers else live

    def above(self, width: int, height: int) -> list[Text]:
        limit = pool_limit(self._profile, self._timeline.pool, self.host.session.ram_budget_bytes)
        key = (self._timeline, self._window, width, limit)
        charts = self._charts
        if charts is None or (charts.timeline, charts.window, charts.width, charts.limit) != key:
            charts = self._charts = PoolCharts(*key, self._write)
        head = self._head(width, tall=height >= _TALL and not self._enlarged)
        self._charts_y = len(head)
        table_rows = 4 if self._enlarged else max(height // 4, 5)
        room = max(height - len(head) - table_rows - 4, 3)
        bars = 0 if self._enlarged else max(room * 2 // 5, 1)
        row = self.grid.current
        lower = charts.lifetimes if self._lifetimes else charts.address_map
        indent = " " * charts.gutter
        column = cursor_column(charts.columns, self._step)
        return [
            *head,
            *(charts.occupancy(bars, self._step) if bars else ()),
            Text.assemble(indent, map_legend(self._timeline.pool)),
            *lower(room - bars + (not bars), self._step, row["buffer"] if row else None),
            Text.assemble(
                (f"{self._step_word} ".rjust(charts.gutter), style.QUIET),
                axis_line(charts.columns, self._axis_label, 18),
            ),
            pointer_line(column and column + charts.gutter, self._caption(width), width),
        ]

    def counts(self) -> str:
        shown, total = self.grid.rows.height, self.grid.table.frame.height
        where = "in all" if self._all_buffers else "live"
        return f"{shown:,} of {counted(total, 'buffer')} {where}"

    def status(self) -> tuple[Text, str]:
        line, hint = super().status()
        figures = totals(self._profile)
        for label, size in (("RAM", figures.ram_bytes), ("Flash", figures.flash_bytes)):
            if size is not None and not self.grid.query:
                line.append(f"  {label} ", style.QUIET).append(self._write(size))
        row = self.grid.current
        if row and self.grid.out_of_sight and not self.grid.query:
            ends = (cut(row[name] or "-", 11) for name in ("producer", "last_consumer"))
            hint = " → ".join(ends)
        return line, hint

    def own_keys(self) -> list[Key]:
        far = max(self._window.span // 2, 1)
        return [
            Key(
                "left h",
                lambda: self._go_to(self._step - 1),
                f"step through the {self._step_word}s; so do the arrows",
                self._step_word.capitalize(),
            ),
            Key("right l", lambda: self._go_to(self._step + 1)),
            Key("t", self._to_peak, "jump to the peak (the top), and on to the next one", "Peak"),
            Key(
                "m",
                self._toggle_chart,
                "address map or buffer lifetimes",
                "Map" if self._lifetimes else "Lifetimes",
            ),
            Key("b", lambda: ask_ram_budget(self.host), "draw a RAM budget as a line", "Budget"),
            plan_key(lambda: open_plan(self.host, self._profile, "fit"), "what must shrink to fit"),
            Key("o", self._list_pools, "list the pools, with RAM and flash by part", "Pools"),
            Key("+ =", lambda: self._zoom(0.5), "zoom in", "Zoom"),
            Key("-", lambda: self._zoom(2), "zoom out"),
            self.enter_key(),
            Key("H shift+left", lambda: self._pan(-far), "pan left"),
            Key("L shift+right", lambda: self._pan(far), "pan right"),
            Key(",", lambda: self._step_pool(-1), "the previous pool"),
            Key(".", lambda: self._step_pool(1), "the next pool"),
            Key("z", self._toggle_size, "give the map the whole height"),
            Key("a", self._toggle_all, "all buffers of the pool, or only the live ones"),
            Key("i", self._open_layer, "details of the layer at the cursor"),
            Key("tab", lambda: self.grid.move_column(1), "the next column, for sorting"),
        ]

    def enter(self, row: dict[str, Any]) -> None:
        numbers = self.grid.rows["buffer"].to_list()
        self.host.open(BufferPane(self.host, self._profile, numbers, self.grid.cursor))

    def export(self) -> None:
        def write(view: Callable[[Profile], Table]) -> None:
            table = view(self._profile)
            export(self.host, self.subject, table, table.frame)

        choices = (
            Key("t", lambda: write(memory_table), label="Timeline"),
            Key("b", lambda: write(buffers_table), label="All buffers"),
            Key("enter e", super().export, label="This table"),
        )
        self.host.offer("Export:", choices)

    def click_above(self, x: int, y: int) -> None:
        charts = self._charts
        if charts and y >= self._charts_y and 0 <= x - charts.gutter < len(charts.shown):
            self._go_to(charts.shown[x - charts.gutter])

    def _head(self, width: int, *, tall: bool) -> list[Text]:
        pool, number = self._timeline.pool, self._timelines.index(self._timeline) + 1
        figures = {
            "  peak ": self._timeline.peak_bytes,
            "  used ": pool.used_bytes,
            " of ": pool.capacity_bytes,
        }
        where = ", off chip" if pool.on_chip is False else ""
        place = f" ({number}/{len(self._timelines)}{where})"
        line = Text.assemble((cut(pool.name, 24), "bold"), (place, style.QUIET))
        for label, size in figures.items():
            if size is not None:
                line.append(label, style.QUIET).append(self._write(size))
        if not tall:
            return [line]
        table = pools_table(self._profile)
        used = table.frame.filter(pl.col("used_bytes") > 0).head(8)
        used = used.with_columns(flag(pl.col("pool") == pool.name, "►"))
        listing = to_lines(table, used, table.filled(table.lead), width)
        return [*footprint_lines(self._profile, width), *listing, Text(), line]

    def _axis_label(self, step: int) -> str:
        epoch, _, name, op = self._steps.row(step)
        # Where layers are named after their epoch, the op says more.
        return f"{epoch} {op if op and name == f'epoch_{epoch}' else name}"

    def _caption(self, width: int) -> Text:
        size = self._timeline.live_bytes[self._step]
        peak = " peak" if size == self._timeline.peak_bytes else ""
        label = cut(self._axis_label(self._step), max(width // 2 - 22, 12))
        return Text.assemble((f"{label}: ", "bold"), self._write(size), (peak, f"bold {style.BAD}"))

    def _go_to(self, step: int) -> None:
        self._step = min(max(step, 0), self._steps.height - 1)
        self._window = self._window.showing(self._step)
        self.refilter(follow=True)

    def _to_peak(self) -> None:
        peaks = self._timeline.peak_steps
        self._go_to(next((step for step in peaks if step > self._step), peaks[0]))

    def _zoom(self, factor: float) -> None:
        self._window = self._window.zoomed(factor, self._step)

    def _pan(self, steps: int) -> None:
        self._window = self._window.moved_to(self._window.start + steps)
        self._go_to(self._step + steps)

    def _step_pool(self, step: int) -> None:
        position = (self._timelines.index(self._timeline) + step) % len(self._timelines)
        self.show_pool(self._timelines[position].pool.name)

    def _toggle_chart(self) -> None:
        self._lifetimes = not self._lifetimes

    def _toggle_size(self) -> None:
        self._enlarged = not self._enlarged

    def _toggle_all(self) -> None:
        self._all_buffers = not self._all_buffers
        self.refilter(follow=True)

    def _open_layer(self) -> None:
        self.host.open(
            LayerPane(self.host, self._profile, self._steps["index"].to_list(), self._step)
        )

    def _list_pools(self) -> None:
        self.host.open(PoolsPane(self.host, self._profile, self._timeline, self.show_pool))
