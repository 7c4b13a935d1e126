"""Spread a run of steps over the columns of a chart, with zoom and pan."""

from dataclasses import dataclass, replace

_MIN_SPAN = 6


@dataclass(frozen=True)
class Window:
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
        return replace(self, span=span).moved_to(around - span // 2)

    def moved_to(self, start: int) -> "Window":
        return replace(self, start=min(max(start, 0), self.steps - self.span))

    def showing(self, step: int) -> "Window":
        inside = self.start <= step < self.start + self.span
        return self if inside else self.moved_to(step - self.span // 2)
