"""The cosine series in run order, and what is said above a tuning log's trials."""

from typing import NamedTuple

import polars as pl
from rich.text import Text

from ...analysis import first_collapse
from ...analysis.accuracy import (
    COLLAPSE_COSINE,
    has_measured_outputs,
    layer_number,
    layer_numbers,
    measured,
    scaled,
    so_far_scale,
    trial_table,
    worst_outputs_first,
)
from ...analysis.error_scale import scale_of
from ...model import Profile, Tuning
from ...model.units import counted, exact, short
from .. import style
from ..cells import cut, flowed
from ..names import shortened
from ..pages.outputs import output_look
from .axis import Window, axis_line, cursor_column

GUTTER = 8
_NAMED_OUTPUTS = 3
#: The lower end of the axis is the first of these that takes all values.
_FLOORS = (0.999, 0.998, 0.996, 0.99, 0.98, 0.96, 0.94, 0.9, 0.8, 0.6, 0.4, 0, -0.2, -0.6, -1)
_BOTH = "●"
_MARKS = (("●", style.ACCENT), ("+", "magenta"), ("○", style.GOOD))


def plotted_rows(profile: Profile) -> pl.DataFrame:
    """The rows of the chart, from left to right."""
    return scaled(profile) if profile.traits.run_order else measured(profile)


class Curve(NamedTuple):
    label: str
    sign: str
    colour: str
    #: One cosine for each step of the chart.
    values: list[float | None]


def own_curves(profile: Profile) -> list[Curve]:
    """The series that the table and the findings use comes first."""
    rows, scale = plotted_rows(profile), so_far_scale(profile)
    own = (c.name for c in profile.extra_columns if c.error in ("so_far", "simulator"))
    names = [name for name in own if profile.has(name)] or ["_cosine"]
    names.sort(key=lambda name: not rows[name].equals(rows["_cosine"]))
    label = "Cosine" if scale.column.scale == "cosine" else f"Cosine, from the {scale.noun}"
    return [
        Curve(
            label if name == "_cosine" else profile.columns[name].label, *mark, rows[name].to_list()
        )
        for name, mark in zip(names, _MARKS, strict=False)
    ]


def side_curve(side: int, name: str, values: list[float | None]) -> Curve:
    return Curve(shortened(name, 18), "AB"[side], style.SIDES[side], values)


class CosineChart:
    """Each column shows the lowest value of its layers. A column without one stays empty."""

    def __init__(self, profile: Profile, curves: list[Curve], window: Window, width: int) -> None:
        """The steps are the rows of `profile`."""
        self.window, self.width, self._curves = window, width, curves
        self.columns = window.columns(max(width - GUTTER, 1))
        rows = plotted_rows(profile)
        self._numbers: list[int] = (
            rows.select(layer_number(rows).fill_null(0)).to_series().to_list()
        )
        self._lowest = [self._by_column(curve.values) for curve in curves]
        known = [value for values in self._lowest for value in values if value is not None]
        self._floor = next((one for one in _FLOORS if one <= min(known, default=1)), _FLOORS[-1])

    def legend(self) -> Text:
        items = [Text.assemble((one.sign, one.colour), f" {one.label}") for one in self._curves]
        if self._are_sides:
            items.append(Text(f"{_BOTH} both"))
        if self._floor < COLLAPSE_COSINE:
            items.append(Text(f"┄ collapse under {COLLAPSE_COSINE}", style.QUIET))
        if self.window.span > len(self.columns):
            items.append(Text("each column is the lowest of its layers", style.QUIET))
        while len(items) > 1 and sum(one.cell_len + 2 for one in items) - 2 > len(self.columns):
            items.pop()
        return Text("  ").join(items)

    def lines(self, height: int, cursor: int) -> list[Text]:
        floor = self._floor

        def row_of(value: float) -> int:
            return min(max(round((1 - value) / (1 - floor) * (height - 1)), 0), height - 1)

        rows = [[(" ", "")] * len(self.columns) for _ in range(height)]
        labels = {0: 1, height - 1: floor}
        if height >= 5:
            labels[row_of((1 + floor) / 2)] = (1 + floor) / 2
        if floor < COLLAPSE_COSINE:
            mark = row_of(COLLAPSE_COSINE)
            rows[mark] = [("┄", style.QUIET)] * len(self.columns)
            labels.setdefault(mark, COLLAPSE_COSINE)
        at = cursor_column(self.columns, cursor)
        if at is not None:
            for row in rows:
                row[at] = ("│", style.CAUTION)
        for curve, values in reversed(list(zip(self._curves, self._lowest, strict=True))):
            for column, value in enumerate(values):
                if value is None:
                    continue
                row, cell = rows[row_of(value)], (curve.sign, curve.colour)
                if self._are_sides and row[column][0] in "AB":
                    cell = (_BOTH, "")
                row[column] = (cell[0], f"bold {style.CAUTION}") if column == at else cell
        texts = {row: f"{value:g}" for row, value in labels.items()}
        lines = [
            Text.assemble(
                (f"{texts.get(n, ''):>{GUTTER - 2}} {'┤' if n in texts else '│'}", style.QUIET),
                *row,
            )
            for n, row in enumerate(rows)
        ]
        axis = axis_line(self.columns, self._numbers, lambda step: f"#{self._numbers[step]}", 9)
        return [*lines, Text.assemble((f"{'layer':>{GUTTER - 2}}  ", style.QUIET), axis)]

    @property
    def _are_sides(self) -> bool:
        return self._curves[0].sign in "AB"

    def _by_column(self, values: list[float | None]) -> list[float | None]:
        return [
            min((v for v in values[steps.start : steps.stop] if v is not None), default=None)
            for steps in self.columns
        ]


def accuracy_facts(profile: Profile, width: int) -> list[Text]:
    """The first collapse, and the outputs from the worst up."""
    items: list[Text] = []
    so_far, own = scale_of(profile, "so_far"), scale_of(profile, "own")
    if so_far and so_far.column.scale != "cosine":
        items.append(Text(so_far.column.meaning, style.QUIET))
    elif own and not so_far:
        items.append(
            Text(f"Each {own.noun} is the layer's own, without the error so far.", style.QUIET)
        )
    if collapse := first_collapse(profile):
        number = layer_numbers(profile)[profile.position(collapse.index)]
        text = f"Collapse at #{number}{', recovers' if collapse.recovers else ''}"
        items.append(Text(text, style.CAUTION if collapse.recovers else f"bold {style.BAD}"))
    for number, output in enumerate(worst_outputs_first(profile.outputs)):
        value = short(output.cosine, "cosine")
        if output.worst_cosine is not None and output.worst_cosine < output.cosine:
            value += f", worst {short(output.worst_cosine, 'cosine')}"
        if output.top1_pct is not None:
            value += f", top-1 {output.top1_pct:.0f}%"
        figures = value, output_look(output)
        lead = "" if number else "Output " if len(profile.outputs) == 1 else "Outputs "
        items.append(Text.assemble((lead, style.HEADING), f"{cut(output.name, 24)} ", figures))
    if has_measured_outputs(profile):
        # What was measured on all samples leads, and a decoder's many caches leave room.
        first = len(items) - len(profile.outputs)
        items = [*items[first:][:_NAMED_OUTPUTS], *items[:first]]
    return flowed(items, width, "  ")


def tuning_facts(tuning: Tuning, width: int) -> list[Text]:
    items = [Text(counted(len(tuning.trials), "trial"), style.HEADING)]
    if tuning.baseline_metric is not None:
        latency = tuning.baseline_latency_us
        at = "" if latency is None else f" at {short(latency, 'time')}"
        items.append(Text(f"Baseline metric {exact(tuning.baseline_metric, 'number')}{at}"))
    direction = {True: "Lower is better", False: "Higher is better", None: "Direction unknown"}
    items.append(Text(direction[tuning.lower_is_better]))
    if tuning.target_met is not None:
        look = style.GOOD if tuning.target_met else f"bold {style.BAD}"
        items.append(Text("Target met" if tuning.target_met else "Target missed", look))
    closest = trial_table(tuning).drop_nulls("loss_pct").sort("loss_pct", maintain_order=True)
    for trial in closest.head(1).iter_rows(named=True):
        ratio = trial["latency_ratio"]
        pace = "" if ratio is None else f" at {ratio:.2f}x the latency"
        loss = short(trial["loss_pct"], "percent")
        items.append(Text(f"Closest: trial {trial['trial']} loses {loss}{pace}"))
    return flowed(items, width)
