"""Turn the text of cells into the values of columns, by the names that a layout gives them."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import polars as pl

from ...model import COLUMNS, Column
from ...model.columns import kind_of
from ..input.numbers import MICROSECONDS, NumberStyle, last_digit, number_and_scale
from .spec import Spec

_TIMES = ("time", "each", "latency", "min_latency", "max_latency")
_BYTES = {"kib": 1 << 10, "mib": 1 << 20}
_NO_VALUE = ["", "-", "--", "N/A", "n/a", "NA", "None", "null"]
_LARGEST = 2.0**53
#: These say how rows belong together, and are no columns of a profile.
GROUPING = ("run", "model")


class Target(NamedTuple):
    column: str
    #: None if each cell has its own unit of time.
    scale: float | None = 1


class Cells(NamedTuple):
    #: The columns, `_broken`, and for each that is summed `_step_<name>`: its last digit's worth.
    frame: pl.DataFrame
    extra_columns: tuple[Column, ...]


def target_of(name: str, spec: Spec) -> Target:
    stem, _, unit = name.rpartition("_")
    if name in _TIMES:
        return Target(f"{name}_us", None)
    if name in spec.measures or not stem:
        return Target(name)
    if unit in ("ns", "ms") or (unit == "s" and stem in _TIMES):
        return Target(f"{stem}_us", MICROSECONDS[unit])
    return Target(f"{stem}_bytes", _BYTES[unit]) if unit in _BYTES else Target(name)


def read_cells(
    lines: pl.DataFrame, names: Sequence[str], spec: Spec, delimiter: str, summed: Sequence[str]
) -> Cells:
    """`summed` are the columns that a total is printed for."""
    frame = lines.drop(names).with_columns(_broken=False)
    style = NumberStyle(chain.from_iterable(lines[n].drop_nulls() for n in names), delimiter)
    extras: dict[str, Column] = {}
    for name in names:
        target, texts = target_of(name, spec), lines[name].str.strip_chars()
        column = _column(target.column, texts, spec)
        if column.numeric:
            cells = _numbers(texts, lines["line"], target, column, style, spec)
            frame = frame.with_columns(pl.col("_broken") | cells["is_broken"])
            frame = _with(frame, column.name, pl.lit(cells["value"]))
            if column.name in (*summed, "each_us"):
                step = cells.select(last_digit(pl.col("number")) * pl.col("scale")).to_series()
                frame = _with(frame, f"_step_{column.name}", pl.lit(step))
        else:
            frame = _with(frame, column.name, _text(texts, column, spec))
        if column.name not in (*COLUMNS, *GROUPING, "each_us"):
            extras[column.name] = column
    return Cells(_with_times_of_counts(frame), tuple(extras.values()))


def _with(frame: pl.DataFrame, name: str, values: pl.Expr) -> pl.DataFrame:
    """Two patterns can give one column in different units."""
    return frame.with_columns(pl.coalesce(name, values) if name in frame else values.alias(name))


def _column(name: str, texts: pl.Series, spec: Spec) -> Column:
    """Of a name that is not known, the cells show whether it is a number."""
    if known := spec.measure_columns.get(name) or COLUMNS.get(name):
        return known
    label = name.replace("_", " ").capitalize()
    if kind := kind_of(name):
        return Column(name, label.rpartition(" ")[0], kind, is_users=True)
    filled = texts.to_frame("text").filter(~pl.col("text").is_in(_NO_VALUE))
    numbers = filled.filter(pl.col("text").cast(pl.Float64, strict=False).is_finite())
    is_number = numbers.height == filled.height > 0
    if not is_number or name in GROUPING or name in spec.run_repeats:
        return Column(name, label)
    return Column(name, label, "number", is_users=True)


def _may_be_negative(column: Column) -> bool:
    return column.kind in ("cosine", "number", "percent", "id") and not column.is_speed


def _numbers(
    texts: pl.Series,
    lines: pl.Series,
    target: Target,
    column: Column,
    style: NumberStyle,
    spec: Spec,
) -> pl.DataFrame:
    """`number` and `scale` as they were printed, `value`, and `is_broken`."""
    text = pl.when(~pl.col("text").is_in(_NO_VALUE)).then("text")
    if spec.thousands:
        text = text.str.replace_all(spec.thousands, "", literal=True)
    number, scale = number_and_scale(text) if target.scale is None else (text, pl.lit(target.scale))
    cells = texts.to_frame("text").select(text, number=number, scale=scale)
    value = (pl.lit(_read(cells["number"], lines, style, column)) * pl.col("scale")).round(9)
    is_usable = (value.abs() < _LARGEST) & ((value >= 0) | _may_be_negative(column))
    return cells.with_columns(
        value=pl.when(is_usable).then(value),
        is_broken=pl.col("text").is_not_null() & ~is_usable.fill_null(False),
    )


def _read(cells: pl.Series, lines: pl.Series, style: NumberStyle, column: Column) -> pl.Series:
    is_whole = column.kind in ("count", "id")
    values = style.read_plain(cells, whole=is_whole)
    others = (values.is_null() & cells.is_not_null()).arg_true()
    pairs = zip(cells.gather(others), lines.gather(others), strict=True)
    read = [style.read(cell, line, whole=is_whole) for cell, line in pairs]
    return values.scatter(others, pl.Series(read, dtype=pl.Float64)) if read else values


def _text(texts: pl.Series, column: Column, spec: Spec) -> pl.Expr:
    text = pl.lit(texts)
    if column.name == "name":
        return text
    if column.kind == "flag":
        return ~text.str.to_lowercase().is_in([*_NO_VALUE, "0", "no", "false"]).fill_null(True)
    text = pl.when(~text.is_in(_NO_VALUE)).then(text)
    if column.name == "unit":
        units = {cell.lower(): unit for cell, unit in spec.units.items()}
        return text.str.to_lowercase().replace_strict(units, default=text) if units else text
    if column.name.endswith("put_shapes"):
        distinct = texts.drop_nulls().unique().to_frame("text")
        shapes = distinct.select(_as_shapes(pl.col("text"))).to_series()
        return text.replace_strict(distinct["text"], shapes, return_dtype=pl.String)
    return text


def _as_shapes(text: pl.Expr) -> pl.Expr:
    """`1x3x8;16`, `{1 3 8} {16}` and `f32[1, 3, 8], i8[16]` all become `(1,3,8),(16)`."""
    plain = text.str.replace_all(r"\b[A-Za-z]\w*([\[({])", "$1").str.replace_all("-1", "?")
    tensors = plain.str.replace_all(r"[\])}]\s*,?\s*[\[({]", ";")
    words = tensors.str.extract_all(r"[0-9]+|[;?]").list.join(",")
    sizes = words.str.replace_all(",?;,?", "),(")
    return pl.when(sizes.str.contains("[0-9]")).then("(" + sizes + ")")


def _with_times_of_counts(frame: pl.DataFrame) -> pl.DataFrame:
    """The time of one call may have been cut off after its last digit, and not rounded."""
    if "each_us" not in frame:
        return frame
    count = pl.col("count").fill_null(1) if "count" in frame else 1
    frame = _with(frame, "_step_time_us", 2 * pl.col("_step_each_us") * count)
    return _with(frame, "time_us", (pl.col("each_us") * count).round(6)).drop("each_us")
