"""A profile: one model's layers, with whatever else its report says."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import polars as pl

from .columns import COLUMNS, COST_COLUMNS, RECORD, Column
from .memory import Pool


@dataclass(frozen=True)
class Traits:
    """What a format's figures mean. This is all that code outside a parser knows of a vendor."""

    #: The toolchain's short name, for headings.
    label: str = ""
    run_order: bool = True
    #: Columns, and `latency_us`, that are a compiler's estimates rather than measurements.
    estimates: frozenset[str] = frozenset()
    #: Whether the layer sum of a healthy report comes close to its latency.
    sum_is_latency: bool = True
    #: Whether layers that fell back are left out of the report, so that seeing none proves nothing.
    omits_fallbacks: bool = False
    #: The vendor's own columns that hold an accumulated cosine; `cosine` is a copy of one.
    cosine_series: tuple[str, ...] = ()
    #: What to try, by finding id.
    advice: Mapping[str, str] = field(default_factory=dict[str, str])
    #: How to get what a file may lack, by topic: `time`, `placement`, `accuracy` or `memory`.
    how_to_get: Mapping[str, str] = field(default_factory=dict[str, str])


@dataclass(frozen=True)
class OutputCosine:
    """How similar one model output is to the float model's."""

    name: str
    cosine: float


@dataclass(frozen=True)
class Trial:
    """One attempt of a tuning tool."""

    #: What was varied, such as `threshold` or `rollback`, and to what.
    kind: str
    setting: str
    metric: float
    latency_us: float | None = None
    #: Whether the tool itself named this trial its best.
    best: bool = False


@dataclass(frozen=True)
class Tuning:
    """A tool's search for a quantization that keeps a metric near the float model's."""

    trials: tuple[Trial, ...]
    baseline_metric: float | None = None
    baseline_latency_us: float | None = None
    #: None when the log does not show the direction.
    lower_is_better: bool | None = None
    #: None when the log ends before the tool's verdict.
    target_met: bool | None = None


@dataclass(frozen=True, eq=False)
class Profile:
    """One model as one report describes it."""

    layers: pl.DataFrame
    #: The loader fills in `format` and `source`, and the file's stem where `name` is empty.
    name: str = ""
    format: str = ""
    source: str = ""
    traits: Traits = Traits()
    #: How many runs the times are the mean of.
    runs: int = 1
    #: The end-to-end figure that the file reports; never the sum of the layers.
    latency_us: float | None = None
    #: Snake-case keys with the unit last (`first_load_us`, `model_size_bytes`), and `device`.
    facts: Mapping[str, str | int | float] = field(default_factory=dict[str, str | int | float])
    warnings: tuple[str, ...] = ()
    #: Rows are known or likely to be missing, so sums are lower bounds.
    partial: bool = False
    #: The vendor's own columns in `layers`.
    extra_columns: tuple[Column, ...] = ()
    #: Bytes by part. The parts do not overlap, so they add up to the total.
    ram: Mapping[str, int] = field(default_factory=dict[str, int])
    flash: Mapping[str, int] = field(default_factory=dict[str, int])
    pools: tuple[Pool, ...] = ()
    buffers: pl.DataFrame | None = None
    outputs: tuple[OutputCosine, ...] = ()
    #: The outputs whose cosine the tool printed as nan or inf.
    invalid_outputs: tuple[str, ...] = ()
    #: Lowest and highest input value after the configured mean and scale.
    input_range: tuple[float, float] | None = None
    tuning: Tuning | None = None

    def has(self, column: str) -> bool:
        """Whether any layer has a value in this column."""
        layers = self.layers
        return column in layers.columns and layers[column].null_count() < layers.height

    def total(self, column: str) -> float | None:
        """The sum of a column, or None when it is empty."""
        if not self.has(column):
            return None
        total = self.layers[column].sum()
        return total if isinstance(total, int) else round(float(total), 6)

    @property
    def cost(self) -> str | None:
        """The column that shares and bars use: time, else cycles, else MACs."""
        return next((column for column in COST_COLUMNS if self.has(column)), None)

    @property
    def columns(self) -> dict[str, Column]:
        """A description of each column of `layers`, in order."""
        known = {column.name: column for column in self.extra_columns} | COLUMNS
        return {
            name: known.get(name) or Column(name, name, "number" if dtype.is_numeric() else "text")
            for name, dtype in self.layers.schema.items()
            if name != RECORD
        }
