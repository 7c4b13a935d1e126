"""A profile: one model's layers, with whatever else its report says."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from functools import cached_property

import polars as pl

from .columns import COLUMNS, RECORD, Column
from .evidence import TOPICS, Evidence, Topic
from .graph import ModelJoin
from .memory import Bounds, Pool
from .templates import Template


@dataclass(frozen=True)
class Tip:
    """A sentence of advice about one option, left out where the report shows it to be set."""

    #: Keys of `Traits.advice`.
    after: tuple[str, ...]
    text: str
    #: A pattern for one of the profile's facts, each written as `key=value`.
    unless: str


@dataclass(frozen=True)
class Traits:
    """What a format's figures mean. This is all that code outside a parser knows of a vendor."""

    #: The toolchain's short name, for headings.
    label: str = ""
    run_order: bool = True
    #: Columns, and `latency_us`, that are a compiler's estimates rather than measurements.
    estimates: frozenset[str] = frozenset()
    #: Columns that edgetui has worked out from shapes, where the report has no figure.
    derived: frozenset[str] = frozenset()
    #: Whether the layer sum of a healthy report comes close to its latency.
    sum_is_latency: bool = True
    #: Whether layers that fell back are left out of the report, so that seeing none proves nothing.
    omits_fallbacks: bool = False
    #: Whether the model may have more outputs than those that the report shows.
    omits_outputs: bool = False
    #: The accelerator that the build was meant for, if the report shows that.
    target_unit: str | None = None
    #: Why some layers have no cost, as the end of a sentence.
    why_uncosted: str = ""
    #: Why the layers add up to less than the latency, as the end of a sentence.
    why_latency_differs: str = ""
    #: Whether sizes are shown to the byte, as a microcontroller needs them.
    exact_bytes: bool = False
    #: A pattern for the ops of rows that each hold a whole piece of the model.
    opaque_ops: str | None = None
    #: A pattern for the kernels that are the runtime's general and slowest ones.
    reference_kernels: str | None = None
    #: What to try, by finding id; or by `id/case`, where the rule tells cases apart.
    advice: Mapping[str, str] = field(default_factory=dict[str, str])
    tips: tuple[Tip, ...] = ()
    #: How to get what a file may lack, by topic: `time`, `placement`, `accuracy`, `memory` or
    #: `memory plan`.
    how_to_get: Mapping[str, str] = field(default_factory=dict[str, str])
    #: The toolchain's config texts, for plans.
    templates: tuple[Template, ...] = ()
    #: A pattern for the names in an accuracy table that the toolchain's config does not take.
    unconfigurable_names: str | None = None
    #: Whether a row's own error is only the rounding of its result, and not that of its inputs.
    own_error_is_rounding: bool = False
    #: The parts of the RAM that are another memory, and so have a budget of their own.
    separate_ram: tuple[str, ...] = ()
    #: The constant in which the application gives the arena its size.
    arena_constant: str = ""
    #: The compiler's option that gives up speed for RAM.
    less_ram_option: str = ""

    def sign(self, column: str) -> str:
        """What stands before a figure: `~` for an estimate, and `^` for a derived one."""
        if column in self.estimates:
            return "~"
        return "^" if column in self.derived else ""


@dataclass(frozen=True)
class FileShare:
    """What one file gave to a profile."""

    source: str
    #: Columns of `layers`, and the names of other fields of the profile, such as `edges`.
    gave: tuple[str, ...]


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
class Contents:
    """What a report says of one model. A parser's part and a finished profile both hold this."""

    layers: pl.DataFrame
    #: The model's title. A profile whose report has none is named after its file.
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
    #: Of the end-to-end time, those of LATENCY_STATISTICS that are known.
    latencies: Mapping[str, float] = field(default_factory=dict[str, float])
    #: The end-to-end time of each run.
    run_latencies_us: tuple[float, ...] = ()
    #: What these runs do, if others in the file do different work: `prompt`, `token`, a shape.
    phase: str | None = None
    #: Whether the only run is the first, which is slower than those after it.
    is_cold: bool = False
    #: `run`, `index`, the layer's default cost in that run as `value`, and each other figure that
    #: the runs give. None for a single table. A table that is the mean of many runs is one sample.
    samples: pl.DataFrame | None = None
    #: The number of samples behind a layer's median. An export has the count without the samples.
    sample_count: int = 1
    #: For a pool of reports, how many of the samples each has given.
    report_sizes: tuple[int, ...] = ()
    #: The dataflow between the layers, in EDGE_SCHEMA; None where no file shows it.
    edges: pl.DataFrame | None = None
    model: ModelJoin | None = None
    #: Empty unless several files, or several tables of one, were joined.
    files: tuple[FileShare, ...] = ()
    #: The model's nodes behind each name that the compiler made, where it prints its steps.
    fusions: Mapping[str, tuple[str, ...]] = field(default_factory=dict[str, tuple[str, ...]])
    #: For an export, what it says of the report that it was made from.
    exported: Evidence | None = None
    #: For a saved profile, the report that it was read from.
    saved_from: str = ""
    #: For processes that took turns with another model's: each one's low latency, by its turn.
    turns: Mapping[str, float] = field(default_factory=dict[str, float])
    ram_bounds: Bounds | None = None
    flash_bounds: Bounds | None = None

    def has(self, column: str) -> bool:
        """Whether any layer has a value in this column."""
        cells = self.layers.get_column(column, default=None)
        return cells is not None and cells.null_count() < len(cells)

    @property
    def is_timed_apart(self) -> bool:
        """Whether the latencies are of other runs than the layers, made without the profiler."""
        return "latency_with_profiler_us" in self.facts

    @property
    def stable_names(self) -> pl.Series:
        """The layers' names, as far as they are the same in every report of one model."""
        names = self.layers["name"]
        return self.layers.get_column("stable_name", default=names).fill_null(names).alias("name")

    def total(self, column: str) -> float | None:
        """The sum of a column, or None when it is empty."""
        if not self.has(column):
            return None
        total = self.layers[column].sum()
        return total if isinstance(total, int) else round(float(total), 6)

    @cached_property
    def default_cost(self) -> str | None:
        """Of the measures that the layers have, the one of the lowest rank."""
        ranked = (c for c in (*COLUMNS.values(), *self.extra_columns) if c.cost_rank is not None)
        known = sorted(
            (column.cost_rank, column.name) for column in ranked if self.has(column.name)
        )
        return known[0][1] if known else None

    @property
    def cost(self) -> str | None:
        """The column that shares and bars use: time, else cycles, ticks or MACs."""
        return self.default_cost

    @property
    def cost_is_speed(self) -> bool:
        return self.cost is not None and self.columns[self.cost].is_speed

    @cached_property
    def columns(self) -> dict[str, Column]:
        """A description of each column of `layers`, in order."""
        known = {column.name: column for column in self.extra_columns} | COLUMNS
        return {
            name: known.get(name) or Column(name, name, "number" if dtype.is_numeric() else "text")
            for name, dtype in self.layers.schema.items()
            if name != RECORD
        }


@dataclass(frozen=True, eq=False)
class Profile(Contents):
    """One model as its reports describe it, with what may be wrong about them."""

    warnings: tuple[str, ...] = ()
    #: Rows are known or likely to be missing, so sums are lower bounds.
    partial: bool = False
    #: The topics on which no budget may pass, each with the reason.
    unproven: Mapping[Topic, str] = field(default_factory=dict[Topic, str])
    #: A joined accuracy table, which has several rows for a fused layer, each with `layer_index`.
    accuracy_rows: "Profile | None" = None
    #: In a copy whose `time_us` holds another of STATISTICS: which, and the profile with the means.
    statistic: str = "mean"
    with_means: "Profile | None" = None
    #: The measure that the user has chosen in place of the default cost.
    chosen: Column | None = None

    @property
    def cost(self) -> str | None:
        """The column that shares and bars use. A chosen measure is that only if it is summed."""
        is_summed = self.chosen is not None and self.chosen.over_layers == "sum"
        return self.chosen.name if self.chosen and is_summed else self.default_cost

    @property
    def measure(self) -> str | None:
        """The column that tables are ranked by."""
        return self.chosen.name if self.chosen else self.default_cost

    @property
    def by_default_cost(self) -> "Profile":
        """Findings and plans do not depend on what the user is looking at."""
        return self._without_choice if self.chosen else self

    @cached_property
    def _without_choice(self) -> "Profile":
        return replace(self, chosen=None)

    @property
    def is_cut(self) -> bool:
        """Whether the report lacks rows or its end."""
        return self.partial or len(self.unproven) == len(TOPICS)

    @property
    def accuracy(self) -> "Profile":
        """The profile that has every cosine: the joined accuracy table, or else this one."""
        return self.accuracy_rows or self

    def position(self, index: int) -> int:
        """The row of `layers` that has this `index`. Rows may have been removed before it."""
        position = self.layers["index"].index_of(index)
        if position is None:
            raise KeyError(index)
        return position


def have_same_contents(a: object, b: object) -> bool:
    """Whether two profiles agree in all that they hold."""
    if isinstance(a, pl.DataFrame) and isinstance(b, pl.DataFrame):
        return a.equals(b)
    if is_dataclass(a) and type(a) is type(b):
        return all(have_same_contents(getattr(a, f.name), getattr(b, f.name)) for f in fields(a))
    return not isinstance(a, pl.DataFrame) and not isinstance(b, pl.DataFrame) and a == b
