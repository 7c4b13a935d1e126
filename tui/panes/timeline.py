"""The chart of the Memory tab: which pool it shows, how, and where its cursor is."""

from rich.text import Text

from ...analysis import Timeline, live_ram, timelines
from ...analysis.memory import (
    arena_timelines,
    ram_timelines,
    step_numbers,
    step_word,
    steps,
    whole_ram,
)
from ...analysis.plans.fit_ram import pool_limit
from ...model import Profile
from ...model.units import counted, size_text
from ...views import style
from ...views.cells import beside
from ...views.charts.axis import Window
from ...views.charts.memory import lifetimes
from ...views.charts.memory.addresses import AddressMap
from ...views.charts.memory.live import live_lines
from ...views.charts.memory.plot import GUTTER, Plot
from ...views.charts.memory.stack import PoolStack
from ...views.names import shortened

LIVE, LIFETIMES, MAP = "Live", "Lifetimes", "Map"


class TimelineChart:
    def __init__(self, profile: Profile) -> None:
        self._profile, self.timelines = profile, list(timelines(profile))
        self.word, self._numbers = step_word(profile), step_numbers(profile).to_list()
        self.indexes = steps(profile)["index"]
        first = max(arena_timelines(profile) or self.timelines, key=lambda one: one.peak_bytes)
        if any(live_ram(profile)) and (whole := whole_ram(profile)) not in self.timelines:
            self.timelines.insert(0, whole)
            # A memory with a budget of its own is not added to the one that the budget is for.
            first = first if profile.traits.separate_ram else whole
        self.timeline = self.first_timeline = first
        self.step = first.peak_steps[0]
        self.window = Window.whole(len(self.indexes))
        has_offsets = all(pool.has_offsets for pool in profile.pools)
        #: The kinds of chart, of which the first is shown.
        self.kinds = [LIVE, LIFETIMES, *([MAP] if has_offsets else [])]
        self._plot = Plot(self.timeline, self.window, 0)
        self._stack: PoolStack | None = None
        self._map: tuple[object, AddressMap] | None = None

    def go_to(self, step: int) -> None:
        self.step = min(max(step, 0), len(self.indexes) - 1)
        self.window = self.window.showing(self.step)

    def show(self, kind: str) -> None:
        while kind in self.kinds[1:]:
            self.kinds.append(self.kinds.pop(0))

    def step_at(self, x: int) -> int | None:
        shown = self._plot.shown
        return shown[x - GUTTER] if 0 <= x - GUTTER < len(shown) else None

    def legend_width(self, height: int) -> int:
        """What the names of the pools take beside bars of this height."""
        if not self._pools:
            return 0
        return max(line.cell_len for line in PoolStack(self._pools, "").legend(height)) + 1

    def lay_out(self, width: int, top_bytes: int = 0, colour: str = style.ACCENT) -> None:
        """Set the columns and the scale for the lines that follow. `width` is without a legend."""
        limit = pool_limit(self._profile, self.timeline.pool)
        plot = Plot(self.timeline, self.window, width, limit, top_bytes, colour)
        if plot != self._plot:
            self._plot, self._stack = plot, PoolStack(self._pools, colour) if self._pools else None

    def lines(self, kind: str, height: int, selected: int | None) -> list[Text]:
        if kind == LIFETIMES:
            return lifetimes.lifetime_lines(self._plot, height, self.step, selected)
        if kind == MAP:
            return self._address_map(height).lines(self.step, selected)
        lines = live_lines(self._plot, self._stack, height, self.step)
        return (
            beside(lines, self._stack.legend(height), self._plot.width + 1)
            if self._stack
            else lines
        )

    def axis(self) -> Text:
        return self._plot.axis(self.word, self._numbers, self.step)

    def title(self, kind: str) -> str:
        pool, where = self.timeline.pool, ""
        if pool in self._profile.pools and len(self.timelines) > 1:
            where = f" in {shortened(pool.name, 20)}" + (
                ", off chip" if pool.on_chip is False else ""
            )
        if kind == LIVE:
            return f"{'Weights' if pool.kind == 'flash' else 'Live RAM'}{where}"
        return f"{'Offsets' if kind == MAP else 'Lifetimes'}{where}"

    def remark(self, kind: str, height: int) -> Text:
        """What stands at the right of the title: the peak, or what the signs mean."""
        if kind != LIVE:
            legend = self._address_map(height).legend() if kind == MAP else lifetimes.LEGEND
            return Text(legend, style.QUIET)
        timeline, limit = self.timeline, self._plot.limit_bytes
        at = self._numbers[timeline.peak_steps[0]]
        line = Text(f"peak {size_text(timeline.peak_bytes)} at {self.word} {at}")
        if limit is not None and timeline.peak_bytes > limit:
            over = sum(size > limit for size in timeline.live_bytes)
            line.append(f", {counted(over, self.word)} over", style.BAD)
        return line

    def cursor_text(self, width: int) -> str:
        """The step at the cursor, with the number that the axis has, and what is live there."""
        index = self.indexes[self.step]
        name, op = self._profile.layers["name", "op"].row(self._profile.position(index))
        lead = f"{self.word} {self._numbers[self.step]}"
        size = size_text(self.timeline.live_bytes[self.step])
        # Where layers are named after their epoch, the op says more.
        what = (op or "") if name == f"epoch_{self._numbers[self.step]}" else name
        room = width - len(lead + size) - 3
        return f"{lead} {shortened(what, room)}: {size}" if what and room > 3 else f"{lead}: {size}"

    @property
    def _pools(self) -> list[Timeline]:
        """The pools in use, while all RAM is shown as one."""
        if self.timeline.pool in self._profile.pools:
            return []
        return [one for one in ram_timelines(self._profile) if one.blocks.height]

    def _address_map(self, height: int) -> AddressMap:
        if self._map is None or self._map[0] != (self._plot, height):
            self._map = (self._plot, height), AddressMap(self._plot, height, self._pools)
        return self._map[1]
