"""The columns of an RKNN layer table, and how their cells become layers."""

import re
from collections.abc import Sequence

import polars as pl

from ....model import Column, summed
from ....model.layers import build_layers_of_tables, in_each_table
from ...format import Origin, Part
from ...input import to_number
from ...tables import Field
from .traits import ONE_CORE_OPS, TRAITS

_INT = r"\d{1,15}"
_NUMBER = r"\d{1,13}(?:\.\d+)?(?:e\+0\d)?"
_CYCLES = ("ddr_cycles", "npu_cycles", "cycles")
_SHAPES = r"\\+|\(\S*|\.\.\."

FIELDS = (
    Field("id", r"ID", _INT),
    Field("op", r"OpType", r"[A-Za-z]\S*"),
    Field("dtype", r"DataType"),
    Field("unit", r"Target", r"[A-Z]{3}"),
    # Markdown eats the backslash that stands for "none".
    Field("input_shapes", r"InputShape", _SHAPES, optional=True),
    Field("output_shapes", r"OutputShape", _SHAPES, optional=True),
    Field("all_cycles", r"Cycles\(DDR/NPU/Total\)", rf"{_INT}/{_INT}/{_INT}"),
    Field("ddr_cycles", r"DDR ?Cycles", _INT),
    Field("npu_cycles", r"NPU ?Cycles", _INT),
    Field("cycles", r"(?:Total|Max) ?Cycles", _INT),
    Field("time_us", r"Time ?\(us\)", _NUMBER),
    Field("mac_usage", r"MacUsage ?\(%\)", r"\\+|(?:[\d.]+|-?nan|inf)(?:/\S+)?", optional=True),
    Field("workload", r"WorkLoad\S*", r"[\d.]+%(?:/[\d.]+%)*", trailer=r"(?: +-+ +Up:\S+)?"),
    Field("tasks", r"Task ?Number", r"\d[\d/]*"),
    Field("task_size", r"Task ?Size", _INT),
    Field("regcmd_size", r"Regcmd ?Size", _INT),
    Field("luts", r"Lut ?Number", _INT),
    Field("sparse_ratio", r"SparseRation?", optional=True),
    Field("traffic_kb", r"RW ?\(KB\)", _NUMBER),
    Field("full_name", r"FullName", r"\S.*", optional=True),
)

EXTRAS = (
    Column("id", "ID", "id", "The tool's own number for the layer."),
    summed(
        "ddr_cycles",
        "DDR cycles",
        "count",
        "Memory traffic in NPU cycles; above NPU cycles, bandwidth is the limit.",
        prominent=True,
    ),
    summed(
        "npu_cycles",
        "NPU cycles",
        "count",
        "Compute cycles; mostly given for convolutions only.",
        prominent=True,
    ),
    Column(
        "mac_usage_pct",
        "MAC use",
        "percent",
        "Share of the multipliers in use, on the busiest core.",
        prominent=True,
    ),
    Column(
        "mac_usage",
        "MAC use by core",
        "text",
        "Share of the multipliers in use, per core, in percent.",
    ),
    Column("workload", "Workload", "text", "How the layer's work is split over the NPU cores."),
    Column("tasks", "Tasks", "text", "NPU tasks that the layer is split into."),
    Column("task_size", "Task size", "count", "Size of the task list, as the tool prints it."),
    Column(
        "regcmd_size",
        "Regcmd size",
        "count",
        "Size of the register commands, as the tool prints it.",
    ),
    Column("luts", "LUTs", "count", "Look-up tables that the layer loads."),
    Column(
        "sparse_ratio",
        "Sparsity",
        "text",
        "Weight sparsity, along input (IC) or output (OC) channels.",
    ),
    Column("full_name", "Full name", "text", "The source operator and node name, as printed."),
)


def to_parts(tables: Sequence[pl.DataFrame]) -> list[Part]:
    """Build a part from each table of text cells named as in FIELDS, with `line` and `record`."""
    cells, heights = pl.concat(tables, rechunk=True), [table.height for table in tables]
    in_each = in_each_table(heights)
    names = [field.name for field in FIELDS]
    absent = [name for name in names if name not in cells.columns]
    cells = cells.with_columns(pl.lit(None, pl.String).alias(name) for name in absent)
    if cells["all_cycles"].count():
        joint = cells["all_cycles"].str.split_exact("/", 2).struct.rename_fields(_CYCLES)
        cells = cells.with_columns(joint.struct.unnest())
    cells = cells.select(*names, pl.exclude(names)).drop("all_cycles")
    blank = pl.col("input_shapes", "output_shapes", "mac_usage")
    cells = cells.with_columns(pl.when(~blank.str.starts_with("\\")).then(blank))
    # With its backslash gone, an input's only shape was read as the first of the two.
    slipped = (pl.col("op") == "InputOperator") & pl.col("output_shapes").is_null()
    on_npu = pl.col("unit").fill_null("NPU") == "NPU"
    cycles = [pl.col(name).cast(pl.Float64) for name in _CYCLES]
    # The compiler prints 0/0/0 for an operator that it does not estimate, such as attention.
    is_estimated = pl.max_horizontal(cycles) > 0
    splits = cells["workload"].drop_nulls().unique()
    busy = {split: len(re.findall(r"[1-9][\d.]{0,20}%", split)) or None for split in splits}
    busiest = {text: _highest(text) for text in cells["mac_usage"].drop_nulls().unique()}
    usage = pl.col("mac_usage").replace_strict(busiest, default=None, return_dtype=pl.Float64)
    timed = in_each((pl.col("time_us").cast(pl.Float64) > 0).any())
    rows = cells.with_columns(
        # The cycle columns count NPU cycles, so they say nothing of a layer on the CPU.
        *(pl.when(on_npu & is_estimated & in_each((one > 0).any())).then(one) for one in cycles),
        # FullName is "Op:node name", where Op is the source operator, not the fused one.
        name=pl.col("full_name").str.replace(r"^[0-9A-Za-z_]+:", ""),
        input_shapes=pl.when(~slipped).then("input_shapes"),
        output_shapes=pl.when(slipped).then("input_shapes").otherwise("output_shapes"),
        cores=pl.col("workload").replace_strict(busy, default=None, return_dtype=pl.Int64),
        mac_usage_pct=pl.when(timed).then(usage),
        one_core_only=pl.when(pl.col("op").str.contains(ONE_CORE_OPS)).then(True),
        traffic_bytes=pl.col("traffic_kb").cast(pl.Float64) * 1024,
    ).drop("traffic_kb")
    return [
        Part(layers, traits=TRAITS, extra_columns=EXTRAS, origin=Origin.SAME_INVOCATION)
        for layers in build_layers_of_tables(rows, heights, EXTRAS)
    ]


def _highest(by_core: str) -> float | None:
    figures = (to_number(text) for text in by_core.split("/"))
    return max((figure for figure in figures if figure is not None), default=None)
