"""The memory of A and B: two charts on one scale, over the buffers that are live in each."""

from rich.text import Text

from ...analysis import Comparison
from ...views import style
from ...views.frame import TITLE_MARGIN, framed, written_over
from ...views.names import NameShortener
from ...views.pages.footprint import verdict_line
from ...views.pages.pair_headline import are_arenas
from ..actions import Key, bind
from ..pane import Host
from .memory import MemoryPane
from .split import SplitPane
from .timeline import LIVE, MAP

_MIN_TABLE_HEIGHT, _MIN_CHART_HEIGHT, _MIN_NAME_CELLS = 6, 4, 14


class MemorySplit(SplitPane):
    def __init__(self, host: Host, comparison: Comparison) -> None:
        self._sides = [MemoryPane(host, profile) for profile in (comparison.a, comparison.b)]
        super().__init__(host, comparison, self._sides)
        self._chart_height = 0
        peaks = {side.chart.timeline.peak_bytes for side in self._sides}
        if are_arenas(comparison) and len(peaks) == 1:
            # They can differ only in where their buffers lie.
            for side in self._sides:
                side.chart.show(MAP)

    @property
    def total(self) -> str:
        has_totals = self.comparison.a.ram and self.comparison.b.ram
        return "ram_bytes" if has_totals else "peak_live_bytes"

    def draw_above(self, width: int, height: int) -> list[Text]:
        each = self._chart_height = (height - max(height // 4, _MIN_TABLE_HEIGHT)) // 2
        if each < _MIN_CHART_HEIGHT:
            self._chart_height = 0
            return []
        charts = [side.chart for side in self._sides]
        top = max(max(one.timeline.pool.used_bytes, one.timeline.peak_bytes) for one in charts)
        legend = max(one.legend_width(each - 2) if one.kinds[0] == LIVE else 0 for one in charts)
        lines: list[Text] = []
        for number, (side, chart) in enumerate(zip(self._sides, charts, strict=True)):
            kind = chart.kinds[0]
            chart.lay_out(width - 3 - legend, top, style.SIDES[number])
            drawn = chart.lines(kind, each - 2, side.selected)
            title, what = self._title(number, width), Text(chart.title(kind), style.QUIET)
            *box, bottom = framed(title, drawn, width, each, aside=what)
            lines += [*box, written_over(bottom, chart.axis())]
        return lines

    def _title(self, number: int, width: int) -> Text:
        room, side = width - TITLE_MARGIN - 4, self._sides[number]
        verdict = verdict_line(side.profile, room - _MIN_NAME_CELLS)
        names = NameShortener(one.profile.name for one in self._sides)
        name = names.shorten(side.profile.name, max(room - verdict.cell_len, 4))
        verdict.stylize_before("not bold")
        return Text.assemble((f"{'AB'[number]} {name}", style.SIDES[number]), "  ", verdict)

    def lower_titles(self, width: int) -> list[Text]:
        if not self._chart_height:
            return self.titles(width)
        return [
            Text(f"{letter} in {side.chart.cursor_text(width - 10)}", colour)
            for letter, side, colour in zip("AB", self._sides, style.SIDES, strict=True)
        ]

    def lacks_partner(self) -> bool:
        """Of a layer. At two different peaks, it is usual that the buffers have none."""
        return not self._sides[1 - self.focus].is_at_partner

    def bindings(self) -> list[Key]:
        peaks = bind("jump", self._to_peaks, help="put each side at its own peak")
        return [peaks if key.id == "jump" else key for key in super().bindings()]

    def click_boxes(self, x: int, y: int, *, double: bool) -> None:
        if y < 2 * self._chart_height:
            self.focus_on(y // self._chart_height)
            side = self._sides[self.focus]
            side.go_to(side.chart.step_at(x - 1))
        else:
            super().click_boxes(x, y, double=double)

    def _to_peaks(self) -> None:
        for side in self._sides:
            side.to_first_peak()
