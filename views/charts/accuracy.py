"""The cosine series in run order, and what is said above a tuning log's trials."""

import polars as pl
from rich.text import Text

from ...analysis import first_collapse
from ...analysis.accuracy import (
    COLLAPSE_COSINE,
    GOOD_OUTPUT,
    layer_number,
    layer_numbers,
    measured,
    scaled,
    so_far_scale,
    trial_table,
)
from ...analysis.error_scale import scale_of
from ...model import Profile, Tuning
from ...model.units import counted, exact, short
from .. import style
from ..cells import cut, flowed
from .axis import Window, axis_line, cursor_column

GUTTER = 8
_MARKS = (("●", style.ACCENT), ("+", "magenta"), ("○", style.GOOD))


def plotted_rows(profile: Profile) -> pl.DataFrame:
    """The rows of the chart, from left to right."""
    return scaled(profile) if profile.traits.run_order else measured(profile)


class CosineChart:
    """Each column shows the lowest value of its layers. A column without one stays empty."""

    def __init__(self, profile: Profile, window: Window, width: int) -> None:
        self.profile, self.window, self.width = profile, window, width
        self.columns = window.columns(max(width - GUTTER, 1))
        self._rows = rows = plotted_rows(profile)
        own = (c.name for c in profile.extra_columns if c.error in ("so_far", "simulator"))
        names = [name for name in own if profile.has(name)] or ["_cosine"]
        # The series that the table and the findings use is drawn over the others.
        names.sort(key=lambda name: not rows[name].equals(rows["_cosine"]))
        self._series = {name: self._lowest(rows[name]) for name in names[: len(_MARKS)]}

    def legend(self) -> Text:
        scale = so_far_scale(self.profile)
        label = "Cosine" if scale.column.scale == "cosine" else f"Cosine, from the {scale.noun}"
        labels = (label if n == "_cosine" else self.profile.columns[n].label for n in self._series)
        items = [Text.assemble(m, f" {label}") for m, label in zip(_MARKS, labels, strict=False)]
        if self.window.span > len(self.columns):
            items.append(Text("each column is the lowest of its layers", style.QUIET))
        return Text("  ").join(items)

    def lines(self, height: int, cursor: int) -> list[Text]:
        known = [v for values in self._series.values() for v in values if v is not None]
        low = max(min(*known, 0.999, 1), -1)
        step = (1 - low) / (height - 1)

        def row_of(value: float) -> int:
            return min(max(round((1 - value) / step), 0), height - 1)

        rows = [[(" ", "")] * len(self.columns) for _ in range(height)]
        labels = {row: f"{1 - row * step:.{4 if low > 0.95 else 2}f}" for row in range(height)}
        if low < COLLAPSE_COSINE and 0 < (mark := row_of(COLLAPSE_COSINE)) < height - 1:
            rows[mark], labels[mark] = (
                [("┄", style.QUIET)] * len(self.columns),
                f"{COLLAPSE_COSINE:.2f}",
            )
        at = cursor_column(self.columns, cursor)
        if at is not None:
            for row in rows:
                row[at or 0] = ("│", style.CAUTION)
        for (char, look), values in reversed(
            list(zip(_MARKS, self._series.values(), strict=False))
        ):
            for column, value in enumerate(values):
                if value is not None:
                    collapsed = char == _MARKS[0][0] and value < COLLAPSE_COSINE
                    shade = style.CAUTION if column == at else style.BAD if collapsed else look
                    rows[row_of(value)][column] = (char, shade)
        lines = [
            Text.assemble((f"{labels[n]:>{GUTTER - 2}} ┤", style.QUIET), *row)
            for n, row in enumerate(rows)
        ]
        numbers = self._rows.select(layer_number(self._rows)).to_series()
        axis = axis_line(self.columns, lambda position: f"#{numbers[position]}", 10)
        return [*lines, Text.assemble((f"{'layer':>{GUTTER - 2}}  ", style.QUIET), axis)]

    def _lowest(self, series: pl.Series) -> list[float | None]:
        values: list[float | None] = series.to_list()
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
    for number, output in enumerate(sorted(profile.outputs, key=lambda output: output.cosine)):
        look = style.GOOD if output.cosine >= GOOD_OUTPUT else style.CAUTION
        value = (
            short(output.cosine, "cosine"),
            style.BAD if output.cosine < COLLAPSE_COSINE else look,
        )
        lead = "" if number else "Output " if len(profile.outputs) == 1 else "Outputs "
        items.append(Text.assemble((lead, style.HEADING), f"{cut(output.name, 24)} ", value))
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
