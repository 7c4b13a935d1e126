"""The accuracy of A and B: both curves in one chart, over the layers of each."""

from functools import cached_property

from rich.text import Text

from ...analysis import Comparison, compare
from ...analysis.accuracy import layer_numbers, measured
from ...analysis.comparison import partners
from ...analysis.parting import Parting, parting, partner_cosines, stretched_cosines
from ...analysis.tensors import by_tensor
from ...model.units import short
from ...views.charts.accuracy import Curve, plotted_rows, side_curve
from ...views.frame import framed
from ..actions import Key, bind
from ..pane import Host, Pane, Partners
from .accuracy import AccuracyPane
from .split import SplitPane

_MIN_HEIGHT = 14


class AccuracySplit(SplitPane):
    def __init__(self, host: Host, comparison: Comparison) -> None:
        profiles = comparison.a, comparison.b
        self._accuracy = [by_tensor(profile) for profile in profiles]
        self._has_chart = all(measured(one).height and not one.tuning for one in self._accuracy)
        self._sides = [AccuracyPane(host, one, with_chart=not self._has_chart) for one in profiles]
        super().__init__(host, comparison, self._sides)
        self._chart_height = 0
        if self._has_chart and (found := self._partings[self.focus]):
            self._sides[self.focus].go_to(found.row_index)

    @property
    def total(self) -> str:
        return "min_cosine"

    @cached_property
    def partners(self) -> tuple[Partners, Partners]:
        """A joined accuracy table has rows of its own."""
        is_joined = self._accuracy != [self.comparison.a, self.comparison.b]
        return partners(compare(*self._accuracy) if is_joined else self.comparison)

    def take_over(self, old: Pane) -> None:
        # Another pair opens where its curves part.
        if isinstance(old, AccuracySplit) and old._names == self._names:
            super().take_over(old)

    def draw_above(self, width: int, height: int) -> list[Text]:
        self._chart_height = height * 11 // 20 if self._has_chart and height >= _MIN_HEIGHT else 0
        if not self._chart_height:
            return []
        legend, lines = self._sides[self.focus].chart(
            self._curves, width - 3, self._chart_height - 3
        )
        return framed(self._chart_title(), lines, width, self._chart_height, foot=legend)

    def bindings(self) -> list[Key]:
        keys, found = super().bindings(), self._partings[self.focus] if self._has_chart else None
        if found is None:
            return keys
        side = self._sides[self.focus]
        jump = bind("jump", lambda: side.go_to(found.row_index), help="go to where the curves part")
        return [jump if key.id == "jump" else key for key in keys]

    def click_boxes(self, x: int, y: int, *, double: bool) -> None:
        if y < self._chart_height:
            self._sides[self.focus].click_chart(x - 1)
        else:
            super().click_boxes(x, y, double=double)

    @property
    def _names(self) -> tuple[str, str]:
        return self.comparison.a.name, self.comparison.b.name

    @cached_property
    def _others(self) -> list[list[float | None] | None]:
        """For each side, the other's cosines at its rows; None where the layers do not pair."""
        rows = [plotted_rows(one) for one in self._accuracy]
        return [partner_cosines(rows[side], rows[1 - side], self.partners[side]) for side in (0, 1)]

    @cached_property
    def _partings(self) -> list[Parting | None]:
        sides = zip(self._accuracy, self._others, strict=True)
        return [parting(plotted_rows(one), others) if others else None for one, others in sides]

    def _curves(self) -> list[Curve]:
        own, other = (plotted_rows(self._accuracy[side]) for side in (self.focus, 1 - self.focus))
        values = {
            self.focus: own["_cosine"].to_list(),
            1 - self.focus: self._others[self.focus] or stretched_cosines(other, own.height),
        }
        return [side_curve(side, self._names[side], values[side]) for side in (0, 1)]

    def _chart_title(self) -> str:
        found, profile = self._partings[self.focus], self._accuracy[self.focus]
        if self._others[self.focus] is None:
            return "Cosine. Few layers pair, so each curve runs over its own"
        if found is None:
            return "Cosine. The curves do not part"
        own, other = (short(cosine, "cosine") for cosine in found[1:])
        a, b = (other, own) if self.focus else (own, other)
        number = layer_numbers(profile)[profile.position(found.row_index)]
        return f"The cosines part at #{number}: A {a}, B {b}"
