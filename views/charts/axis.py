"""Spread a run of steps over the columns of a chart, with zoom and pan."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from .. import style
from ..cells import cut_end, pad

_MIN_SPAN = 6


class Window(NamedTuple):
    """The `span` steps from `start` that a chart shows, out of `steps`."""

    steps: int
    start: int
    span: int

    @classmethod
    def whole(cls, steps: int) -> "Window":
        return cls(steps, 0, steps)

    def columns(self, width: int) -> list[range]:
        """The steps under each column: several if they are many, else one for several columns."""
        edges = [self.start + column * self.span // width for column in range(width + 1)]
        return [range(edges[n], max(edges[n + 1], edges[n] + 1)) for n in range(width)]

    def zoomed(self, factor: float, around: int) -> "Window":
        span = min(max(round(self.span * factor), _MIN_SPAN), self.steps)
        return self._replace(span=span).moved_to(around - span // 2)

    def moved_to(self, start: int) -> "Window":
        return self._replace(start=min(max(start, 0), self.steps - self.span))

    def showing(self, step: int) -> "Window":
        inside = self.start <= step < self.start + self.span
        return self if inside else self.moved_to(step - self.span // 2)


def cursor_column(columns: list[range], cursor: int) -> int | None:
    """The middle one of the columns that show a step."""
    under = [n for n, steps in enumerate(columns) if cursor in steps]
    return under[len(under) // 2] if under else None


def round_step(least: float, steps: Sequence[float] = (1, 2, 2.5, 5, 10)) -> float:
    """The first of these steps, times a power of ten, that is not under `least`."""
    magnitude = 10 ** math.floor(math.log10(least))
    return next(step * magnitude for step in steps if step * magnitude >= least)


def axis_line(
    columns: list[range], numbers: Sequence[int], label: Callable[[int], str], spacing: int
) -> Text:
    """Labels at least `spacing` apart, at the steps whose numbers are round."""
    shown = numbers[columns[0].start : columns[-1].stop]
    least = (max(shown) - min(shown) + 1) * spacing / len(columns)
    every = round_step(max(least, 1), (1, 2, 5, 10))
    text, last = "", None
    for position, steps in enumerate(columns):
        step = next((one for one in steps if numbers[one] % every == 0), None)
        if step is None or numbers[step] == last or cell_len(text) > position:
            continue
        name, last = cut_end(label(step), spacing - 2), numbers[step]
        if position + cell_len(name) <= len(columns):
            text = pad(text, position) + name + " "
    return Text(text.rstrip(), style.QUIET)
