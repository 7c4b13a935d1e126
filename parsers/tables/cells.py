"""The one reader of cells, for plain tables, exports and layouts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from ...model import Column, Kind, kind_of
from ...model.columns import cosine
from ..input.numbers import NumberStyle, last_digit, number_and_scale

#: A spreadsheet writes flags in its own language.
_TRUE = "true yes wahr vrai verdadero vero verdadeiro waar prawda pravda истина sant sand sann tosi"
_FALSE = "false no falsch faux falso onwaar fałsz nepravda ложь falskt falsk usann epätosi"
_TRUTH = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
_FLAGS = _TRUTH | {"1": True, "0": False, "y": True, "n": False}
_NO_VALUE = "(?i)^(?:|--?|n/?a|nan|null|none)$"
_NOT_FINITE = "^[+-]?(?:nan|inf|infinity)$"
_NUMBER = r"^[+-]?[\d.,' ]{1,40}(?:[eE][+-]?\d{1,3})?$"
_ROUGHLY = r"(?i)^(?:[~≈]|about |approx\.? )\s*"
_GUARDED = r"^'\s*[=+\-@']"
_LARGEST = 2.0**53
# Rounding can take a cosine just past 1.
_RANGES = {"cosine": (-1.001, 1.001), "sqnr_db": (-1000, 1000), "noise_pct": (0, _LARGEST)}

_CELL = pl.col("cell")
_LOWER = _CELL.str.to_lowercase()


class Values(NamedTuple):
    """What one column's cells say."""

    values: pl.Series
    #: Where a cell has something that is no value of this column.
    is_broken: pl.Series
    #: For numbers, each cell's `number` as it was printed, and the `scale` of its unit.
    printed: pl.DataFrame | None = None

    @property
    def steps(self) -> pl.Series:
        """What the last printed digit of each number is worth."""
        assert self.printed is not None
        return self.printed.select(last_digit(pl.col("number")) * pl.col("scale")).to_series()


class CellReader:
    """Reads the columns of one table, which share a decimal mark."""

    def __init__(
        self, columns: Sequence[pl.Series], lines: pl.Series, delimiter: str, thousands: str = ""
    ) -> None:
        self._style = NumberStyle(_numbers_with_marks(columns), delimiter)
        self._lines, self._thousands = lines, thousands

    def read(self, cells: pl.Series, column: Column, scale: float | pl.Series | None = 1) -> Values:
        """`scale` turns a number into the column's unit. A unit in the cell holds in its place."""
        if column.numeric:
            return self._numbers(cells, column, scale)
        frame = _frame(cells)
        if column.kind == "flag":
            flag = _LOWER.str.replace(r"[.,]0+$", "").replace_strict(
                _FLAGS, default=None, return_dtype=pl.Boolean
            )
            frame = frame.select(flag.alias("flag"), is_broken=_has_value() & flag.is_null())
            return Values(frame["flag"], frame["is_broken"])
        frame = frame.select(pl.when(_has_value()).then(unguarded(_CELL)), is_broken=False)
        return Values(frame["cell"], frame["is_broken"])

    def read_unknown(self, cells: pl.Series) -> pl.Series:
        """Flags or numbers if all cells are, and else text."""
        frame = _frame(cells).select(pl.when(_CELL != "").then(unguarded(_CELL)))
        distinct = frame.unique().filter(_has_value())["cell"]
        if len(distinct) and distinct.str.to_lowercase().is_in(list(_TRUTH)).all():
            return self.read(cells, Column("", "", "flag")).values
        if len(distinct) and distinct.str.contains(_NUMBER).all():
            found = self._numbers(frame["cell"], Column("", "", "number"), 1)
            if not found.is_broken.any():
                return found.values
        return frame["cell"]

    def _numbers(self, cells: pl.Series, column: Column, scale: float | pl.Series | None) -> Values:
        frame = _frame(cells).with_columns(scale=pl.lit(scale, pl.Float64))
        # Most cells are plain digits, and need none of the slower steps.
        is_plain = frame["cell"].str.contains(r"^[0-9]+(?:\.[0-9]+)?$").all()
        if is_plain and not self._thousands:
            frame = frame.with_columns(number=_CELL, is_filled=_CELL.is_not_null())
        else:
            frame = self._with_units(frame, column)
        is_whole = column.kind in ("count", "id", "bytes") or column.name == "cycles"
        is_unscaled = (frame["scale"] == 1).all()
        numbers = self._parsed(frame["number"], whole=is_whole and is_unscaled)
        value = pl.lit(numbers) if is_unscaled else (pl.lit(numbers) * pl.col("scale")).round(9)
        is_usable = value.is_between(*_range_of(column)) & pl.col("scale").is_not_null()
        found = frame.select(
            value=pl.when(is_usable).then(value),
            is_broken=pl.col("is_filled") & ~is_usable.fill_null(False),
        )
        return Values(found["value"], found["is_broken"], frame.select("number", "scale"))

    def _with_units(self, frame: pl.DataFrame, column: Column) -> pl.DataFrame:
        """Add each cell's `number` and whether it `is_filled`, and take its `scale` from it."""
        is_filled = _has_value()
        if column.error:
            is_filled &= ~_LOWER.str.contains(_NOT_FINITE)
        number, scale = pl.when(is_filled).then(_CELL), pl.col("scale")
        number = number.str.replace(_ROUGHLY, "")
        if self._thousands:
            number = number.str.replace_all(self._thousands, "", literal=True)
        frame = frame.with_columns(number=number, is_filled=is_filled)
        number = pl.col("number")
        is_share = number.str.ends_with("%")
        if column.kind == "time":
            bare, own_scale = number_and_scale(number)
            # A share is no time.
            scale = pl.when(~is_share).then(pl.coalesce(own_scale, scale))
            number = pl.when(own_scale.is_null()).then(number).otherwise(bare)
        elif column.kind == "cosine":
            scale = pl.when(is_share).then(0.01).otherwise(scale)
        return frame.with_columns(number=number.str.strip_chars_end("% "), scale=scale)

    def _parsed(self, cells: pl.Series, *, whole: bool) -> pl.Series:
        values = self._style.read_plain(cells, whole=whole)
        others = pl.DataFrame({"cell": cells, "line": self._lines})
        others = others.filter(values.is_null(), _CELL.is_not_null())
        others = others.unique("cell", keep="first", maintain_order=True)
        read = {
            cell: self._style.read(cell, line, whole=whole) for cell, line in others.iter_rows()
        }
        if not read:
            return values
        number = pl.lit(cells).replace_strict(read, default=values, return_dtype=pl.Float64)
        return pl.select(number).to_series()


def _numbers_with_marks(columns: Sequence[pl.Series]) -> Iterator[str]:
    """The cells that can show which mark is the decimal one, without their units."""
    for cells in columns:
        marked = _frame(cells).filter(_CELL.str.contains(r"^[^A-Za-z(/]*[.,][^(/]*$"))
        yield from marked.select(_CELL.str.replace(r"\s*[a-zµμ]+$", ""))["cell"].unique()


def _frame(cells: pl.Series) -> pl.DataFrame:
    return cells.str.strip_chars().to_frame("cell")


def _has_value() -> pl.Expr:
    return ~_CELL.str.contains(_NO_VALUE).fill_null(True)


def _range_of(column: Column) -> tuple[float, float]:
    if column.error or column.kind == "cosine":
        return _RANGES[column.scale]
    may_be_negative = column.kind in ("number", "percent", "id") and not column.is_speed
    return -_LARGEST if may_be_negative else 0, _LARGEST


def unguarded(text: pl.Expr) -> pl.Expr:
    """A text without the one `'` that keeps a spreadsheet from running it."""
    return pl.when(text.str.contains(_GUARDED)).then(text.str.slice(1)).otherwise(text)


def not_finite(cells: pl.Series, column: Column) -> pl.Series:
    """A nan or inf in place of an error. An infinite SQNR only says that there is none."""
    is_invalid = _LOWER.str.contains(_NOT_FINITE)
    if column.scale == "sqnr_db":
        is_invalid &= _LOWER != "inf"
    return _frame(cells).select(pl.when(is_invalid).then(_LOWER)).to_series()


def describe(name: str, label: str, values: pl.Series) -> Column:
    """An unknown column. Its kind comes from its values and its name."""
    filled = values.drop_nulls()
    kind: Kind = "flag" if filled.is_empty() or values.dtype == pl.Boolean else "text"
    if values.dtype.is_numeric() and len(filled) and (filled.abs() < _LARGEST).all():
        whole = (filled == filled.round()).all()
        stated = "cosine" if name.endswith("cosine") else kind_of(name)
        kind = stated if stated and (whole or stated != "bytes") else "count" if whole else "number"
    meaning = "A column of the file that edgetui passes on as it is."
    if kind == "cosine":
        return cosine(name, label[:30], meaning, None)
    return Column(name, label[:30], kind, meaning, is_users=True)
