"""The memory of A and B: two charts on one scale, over the buffers that are live in each."""

from rich.text import Text

from ...analysis import Comparison
from ...analysis.memory import size_writer
from ...model.units import in_bytes, in_one_unit
from ...views import style
from ...views.charts.axis import round_top
from ...views.frame import framed, written_over
from ...views.names import shortened
from ...views.pages.headline import are_arenas
from ..actions import Key, bind
from ..pane import Host
from .memory import MemoryPane
from .split import SplitPane

_MIN_TABLE_HEIGHT, _MIN_CHART_HEIGHT, _CHART_WITH_AXIS = 7, 3, 9


class MemorySplit(SplitPane):
    def __init__(self, host: Host, comparison: Comparison) -> None:
        profiles = comparison.a, comparison.b
        self._sides = [MemoryPane(host, profile, as_side=True) for profile in profiles]
        super().__init__(host, comparison, self._sides)
        self._chart_height, self._are_arenas = 0, are_arenas(comparison)
        if self._are_arenas and len({side.timeline.peak_bytes for side in self._sides}) == 1:
            # They can differ only in where their buffers lie.
            for side in self._sides:
                side.show_chart("Map")
        tops = [side.timeline.pool.used_bytes for side in self._sides]
        is_exact = any(size_writer(profile) is in_bytes for profile in profiles)
        self._write = in_bytes if is_exact else in_one_unit(tops, "bytes")

    @property
    def total(self) -> str:
        return "ram_bytes" if self._are_arenas else "peak_live_bytes"

    def draw_above(self, width: int, height: int) -> list[Text]:
        each = self._chart_height = (height - max(height // 3, _MIN_TABLE_HEIGHT)) // 2
        if each < _MIN_CHART_HEIGHT:
            self._chart_height = 0
            return []
        largest = max(
            max(one.timeline.pool.used_bytes, one.timeline.peak_bytes) for one in self._sides
        )
        top = round_top(largest, is_binary=self._write is not in_bytes)
        lines: list[Text] = []
        for side, title in zip(self._sides, self.titles(width - 24), strict=True):
            charts, has_axis = side.charts(width - 3, self._write, top), each >= _CHART_WITH_AXIS
            drawn = side.chart_lines(charts, each - 2 - has_axis)
            drawn += [side.axis(charts)] if has_axis else []
            pool = f"live in {shortened(side.timeline.pool.name, 20)}"
            *box, bottom = framed(title, drawn, width, each, aside=Text(pool, style.QUIET))
            lines += [*box, written_over(bottom, side.pointer(charts))]
        return lines

    def lower_titles(self, width: int) -> list[Text]:
        if not self._chart_height:
            return self.titles(width)
        return [
            Text(f"{letter} at {side.step_name(width - 10)}", colour)
            for letter, side, colour in zip("AB", self._sides, style.SIDES, strict=True)
        ]

    def lacks_partner(self) -> bool:
        """Of a layer. At two different peaks, it is usual that the buffers have none."""
        return not self._sides[1 - self.focus].is_at_partner

    def bindings(self) -> list[Key]:
        peaks = bind("jump", self._to_peaks, "Peaks", "put each side at its own peak")
        return [peaks if key.id == "jump" else key for key in super().bindings()]

    def click_boxes(self, x: int, y: int, *, double: bool) -> None:
        if y < 2 * self._chart_height:
            self.focus_on(y // self._chart_height)
            self._sides[self.focus].click_chart(x - 1)
        else:
            super().click_boxes(x, y, double=double)

    def _to_peaks(self) -> None:
        for side in self._sides:
            side.to_first_peak()
