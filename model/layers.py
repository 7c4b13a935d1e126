"""Build the layers frame from whatever columns a parser could read."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any

import polars as pl

from .columns import COLUMNS, DTYPES, LAYER_COLUMNS, RECORD, Column
from .dtypes import common_dtype
from .families import op_family
from .parallel import with_row_wise_column
from .processors import RANKS, unit_class

Rows = pl.DataFrame | Sequence[Mapping[str, Any]]


# A column of these that is zero throughout was not measured.
_NEVER_ALL_ZERO = [c.name for c in LAYER_COLUMNS if c.over_layers == "sum" or c.kind == "time"]


def build_layers(rows: Rows, extra_columns: Iterable[Column] = ()) -> pl.DataFrame:
    """Return the rows as a layers frame: every common column, then the others that have values.

    `index` and `common_dtype` are always set here. `op_family`, `module`, `role` and `fallback`
    are derived wherever the rows leave them out or null.
    """
    frame = rows if isinstance(rows, pl.DataFrame) else frame_of(rows)
    return build_layers_of_tables(frame, [frame.height], extra_columns)[0]


def build_layers_of_tables(
    frame: pl.DataFrame, heights: Sequence[int], extra_columns: Iterable[Column] = ()
) -> list[pl.DataFrame]:
    """`build_layers` for several tables that stand one under the other, in one pass."""
    kinds = {column.name: DTYPES[column.kind] for column in (*extra_columns, *COLUMNS.values())}
    kinds[RECORD] = pl.String()
    common = [column.name for column in LAYER_COLUMNS]
    frame = frame.with_columns(
        *(pl.lit(None, kinds[name]).alias(name) for name in common if name not in frame.columns),
        *(_cast(name, dtype, kinds[name]) for name, dtype in frame.schema.items() if name in kinds),
    )
    families = {op: op_family(op) for op in frame["op"].drop_nulls().unique()}
    family = pl.col("op").replace_strict(families, default="other", return_dtype=pl.String)
    dtypes = {dtype: common_dtype(dtype) for dtype in frame["dtype"].drop_nulls().unique()}
    in_each = in_each_table(heights)
    measured = (pl.col(name) for name in _NEVER_ALL_ZERO if frame[name].count())
    frame = frame.with_columns(
        *(pl.when(in_each((column != 0).any())).then(column) for column in measured),
        index=in_each(pl.int_range(1, pl.len() + 1)),
        name=pl.col("name").fill_null(""),
        op_family=pl.col("op_family").fill_null(family),
        common_dtype=pl.col("dtype").replace(dtypes),
    )
    role = pl.when(pl.col("op_family") == "io").then(pl.lit("io")).otherwise(pl.lit("compute"))
    frame = frame.with_columns(
        pl.col("role").fill_null(role), pl.col("module").fill_null(_modules(frame["name"]))
    )
    frame = frame.with_columns(pl.col("fallback").fill_null(_fallback(frame["unit"], in_each)))
    frame = frame[[*common, *(name for name in frame.columns if name not in common)]]
    starts = accumulate(heights, initial=0)
    tables = (frame.slice(start, height) for start, height in zip(starts, heights, strict=False))
    return [_without_empty_extras(table, len(common)) for table in tables]


def in_each_table(heights: Sequence[int]) -> Callable[[pl.Expr], pl.Expr]:
    """Return a function that makes an expression see only the rows of one table at a time."""
    if len(heights) == 1:
        return lambda expression: expression
    numbers = pl.Series([number for number, height in enumerate(heights) for _ in range(height)])
    return lambda expression: expression.over(pl.lit(numbers))


def _without_empty_extras(layers: pl.DataFrame, common: int) -> pl.DataFrame:
    nulls = zip(layers.columns[common:], layers.null_count().row(0)[common:], strict=True)
    for name in [name for name, count in nulls if count == layers.height]:
        layers.drop_in_place(name)
    return layers


def frame_of(rows: Sequence[Mapping[str, Any]]) -> pl.DataFrame:
    """Rows as a frame, column by column, which is several times faster than polars' own way."""
    names = dict.fromkeys(chain.from_iterable(rows))
    return pl.DataFrame(
        [pl.Series(name, [row.get(name) for row in rows], strict=False) for name in names]
    )


def _cast(name: str, found: pl.DataType, wanted: pl.DataType) -> pl.Expr:
    column = pl.col(name)
    if found.is_float() and wanted.is_integer():
        column = column.round()
    column = column.cast(wanted)
    # NaN sorts above every number and would spread through sums.
    return pl.when(column.is_finite()).then(column) if wanted.is_float() else column


def _fallback(units: pl.Series, in_each: Callable[[pl.Expr], pl.Expr]) -> pl.Expr:
    ranks = {unit: RANKS[unit_class(unit)] for unit in units.drop_nulls().unique()}
    speed = pl.col("unit").replace_strict(ranks, default=None, return_dtype=pl.Int8)
    computing = pl.col("role") == "compute"
    return (computing & (speed < in_each(pl.when(computing).then(speed).max()))).fill_null(False)


def _modules(names: pl.Series) -> pl.Series:
    """The path above each layer: `/model.10/attn` for `/model.10/attn/Softmax`."""
    path = pl.col("name")
    # Of a fused name, the first part. A name whose start was cut off has no known path.
    first = path.str.replace(r"[ ;,+\]].*", "").str.strip_prefix("[").str.replace(r"^\.\.\..*", "")
    # Tools glue a word of their own before a path, or a second path after it, with `_/`.
    unglued = first.str.replace(r"^[A-Za-z_]+[_:]/", "/").str.replace("_/.*", "")
    paths = with_row_wise_column(names.to_frame(), unglued)
    slashed = pl.when(path.str.contains("[^/]/")).then(path.str.replace(r"/+[^/]*$", ""))
    # PyTorch's dotted paths: a number stays with the container that it indexes.
    dotted = path.str.extract(r"^([A-Za-z_][0-9A-Za-z_.]*)\.[A-Za-z_][0-9A-Za-z_]*$")
    module = slashed.fill_null(dotted.str.replace_all(r"\.([A-Za-z_])", "/$1"))
    return with_row_wise_column(paths, module.alias("name")).to_series()
