"""Builds as points between two axes, each with its name where there is room."""

import math
from collections.abc import Sequence

from rich.cells import cell_len
from rich.text import Text

from ...analysis.trade_offs import Axis, TradeOff
from .. import style
from ..names import NameShortener
from .axis import round_step

BEST, BEATEN, RULED_OUT = "●", "○", style.SIGNS["problem"]
_LOOKS = {BEST: f"bold {style.GOOD}", BEATEN: "", RULED_OUT: style.BAD}
_NAME_CELLS, _TICK_CELLS, _MARGIN = (26, 14), 11, 0.04
#: From this ratio of the largest to the smallest, most points would crowd into one corner.
_LOG_RATIO = 30
#: A row of the chart stands for one of these steps, times a power of ten.
_ROW_STEPS = (1, 1.25, 1.5, 2, 2.5, 3, 4, 5, 7.5, 10)
#: A cosine that is nearer to 1 than this is drawn as 1.
_LEAST_LOSS = 5e-5
_UNITS = {
    "time": ((10**6, " s"), (10**3, " ms"), (1, " us")),
    "bytes": ((1 << 20, " MiB"), (1 << 10, " KiB"), (1, " B")),
    "number": ((10**9, " G"), (10**6, " M"), (1, "")),
}
_Cell = tuple[str, str]
_BLANK: _Cell = (" ", "")


def sign_of(trade: TradeOff, position: int) -> str | None:
    """None for a build that lacks a figure."""
    if position in trade.ruled_out:
        return RULED_OUT
    return {True: BEST, False: BEATEN, None: None}[trade.is_best(position)]


def _is_spread(axis: Axis, values: Sequence[float]) -> bool:
    return axis.is_cost and axis.name != "score" and 0 < _LOG_RATIO * min(values) < max(values)


class _Scale:
    """Linear, or by powers of ten where the points would crowd into one corner."""

    def __init__(self, axis: Axis, values: Sequence[float], cells: int) -> None:
        self._low, self._high, self._cells = min(values), max(values), cells
        self._is_log = _is_spread(axis, values)
        units = _UNITS.get(axis.kind, ((1, ""),))
        least = 10 if axis.kind == "bytes" else 2
        suited = (one for one in units if self._high >= least * one[0])
        self._unit, self._unit_name = next(suited, units[-1])

    def place(self, value: float) -> int:
        low, own, high = map(self._stretched, (self._low, value, self._high))
        return (
            round((own - low) / (high - low) * (self._cells - 1))
            if low < high
            else self._cells // 2
        )

    def ticks(self, count: int) -> dict[int, str]:
        """At most about so many round values, by their places."""
        low, high = self._low / self._unit, self._high / self._unit
        values = self._round_values(low, high, count) if low < high else []
        inside = [value for value in values if low <= value <= high]
        return {
            self.place(value * self._unit): f"{value:,.6g}{self._unit_name}"
            for value in (inside if len(inside) > 1 else (low, high))
        }

    def _stretched(self, value: float) -> float:
        return math.log(value) if self._is_log else value

    def _round_values(self, low: float, high: float, count: int) -> list[float]:
        if self._is_log:
            powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
            steps = (1, 3) if 2 * math.log10(high / low) <= count else (1,)
            return [step * 10.0**power for power in powers for step in steps]
        step = round_step((high - low) / max(count, 2))
        return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


class _CosineScale(_Scale):
    """Good builds differ in their nines, so each further nine gets about the same room."""

    def __init__(self, axis: Axis, values: Sequence[float], cells: int) -> None:
        super().__init__(axis, values, cells)
        losses = [1 - value for value in values if 1 - value > _LEAST_LOSS]
        # This leaves room for two round figures between 1 and the nearest build.
        self._least_loss = min(losses, default=_LEAST_LOSS) / 6

    def _stretched(self, value: float) -> float:
        return -math.log(max(1 - value, self._least_loss))

    def _round_values(self, low: float, high: float, count: int) -> list[float]:
        losses = (step * 10.0**-power for power in range(1, 7) for step in (5, 2, 1))
        return [*(1 - loss for loss in losses if loss > self._least_loss), 1]


class _RowScale(_Scale):
    """Rows are few, so each one stands for a round value, and the labels are evenly spaced."""

    def __init__(self, axis: Axis, values: Sequence[float], cells: int) -> None:
        super().__init__(axis, values, cells)
        low, high = self._low / self._unit, self._high / self._unit
        step = round_step((high - low) / (cells - 1), _ROW_STEPS)
        while round(high / step) - round(low / step) >= cells:
            step = round_step(step * 1.01, _ROW_STEPS)
        spare_rows = cells - 1 - (round(high / step) - round(low / step))
        first = round(low / step) - spare_rows // 2
        self._step, self._first = step, max(first, 0) if low >= 0 else first

    def place(self, value: float) -> int:
        return round(value / self._unit / self._step) - self._first

    def ticks(self, count: int) -> dict[int, str]:
        every = 2 if self._cells <= 2 * count else 4
        return {
            row: f"{(self._first + row) * self._step:,.6g}{self._unit_name}"
            for row in range(self._cells)
            if (self._first + row) % every == 0
        }


def _scale(axis: Axis, values: Sequence[float], cells: int, *, is_upright: bool = False) -> _Scale:
    if axis.kind == "cosine":
        return _CosineScale(axis, values, cells)
    is_linear = min(values) < max(values) and not _is_spread(axis, values)
    return (_RowScale if is_upright and is_linear else _Scale)(axis, values, cells)


def trade_off_lines(
    trade: TradeOff, names: Sequence[str], cursor: int | None, width: int, height: int
) -> list[Text]:
    """`cursor` is the position of the build to highlight."""
    values = {
        at: (x, y)
        for at, (x, y) in enumerate(zip(trade.x.values, trade.y.values, strict=True))
        if x is not None and y is not None
    }
    down = _scale(trade.y, [y for _, y in values.values()], height - 1, is_upright=True)
    ticks = down.ticks(min(height * 3 // 5, 7))
    gutter = max(map(len, ticks.values()))
    columns = width - gutter - 2
    margin = max(round(columns * _MARGIN), 1)
    across = _scale(trade.x, [x for x, _ in values.values()], columns - 2 * margin)
    rows = [[_BLANK] * columns for _ in range(height - 1)]
    points = {at: (down.place(y), margin + across.place(x)) for at, (x, y) in values.items()}
    signs = {at: sign_of(trade, at) or BEATEN for at in points}
    # What comes first here gets the room. Those that it covers are counted after its name.
    order = sorted(points, key=lambda at: (at != cursor, signs[at] != BEST))
    looks = {at: style.SELECTED if at == cursor else _LOOKS[signs[at]] for at in order}
    on_top: dict[tuple[int, int], int] = {}
    for at in order:
        on_top.setdefault(points[at], at)
    for (row, column), at in on_top.items():
        rows[row][column] = signs[at], looks[at]
    shortener = NameShortener(names)
    for point, at in on_top.items():
        hidden = sum(one == point for one in points.values()) - 1
        forms = [
            shortener.shorten(names[at], cells) + (f" +{hidden}" if hidden else "")
            for cells in _NAME_CELLS
        ]
        _write_beside(rows, point, forms, looks[at])
    lines = [
        Text.assemble(
            (f"{ticks.get(n, ''):>{gutter}} {'┤' if n in ticks else '│'}", style.QUIET), *rows[n]
        )
        for n in reversed(range(len(rows)))
    ]
    axis = _bottom_axis(across.ticks(columns // _TICK_CELLS), margin, columns)
    return [*lines, Text(f"{'':{gutter}} └{axis}", style.QUIET)]


def _write_beside(
    rows: list[list[_Cell]], point: tuple[int, int], forms: Sequence[str], look: str
) -> None:
    """The first form that has room: to the right or the left, or else above or below."""
    row, column = point
    for name in forms:
        size = cell_len(name)
        places = [(row, column + 2, name), (row, column - 1 - size, name)]
        places += ((row + 1, column, f"┌{name}"), (row - 1, column, f"└{name}"))
        places += ((row + 1, column - size, f"{name}┐"), (row - 1, column - size, f"{name}┘"))
        for y, start, text in places:
            stop = start + cell_len(text)
            if not (0 <= y < len(rows) and start >= 0 and stop <= len(rows[y])):
                continue
            if all(cell == _BLANK for cell in rows[y][max(start - 1, 0) : stop + 1]):
                rows[y][start:stop] = [(text, look), *[("", look)] * (stop - start - 1)]
                return


def _bottom_axis(ticks: dict[int, str], margin: int, columns: int) -> str:
    """Each label follows its tick, on the line."""
    line = ""
    for place, label in ticks.items():
        if len(line) <= margin + place <= columns - len(label) - 1:
            line = line.ljust(margin + place, "─") + f"┴{label}"
    return line.ljust(columns, "─")
