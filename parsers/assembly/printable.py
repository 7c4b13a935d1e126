"""Strip from a profile's text whatever a terminal would obey instead of show."""

import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from typing import Any, TypeVar, cast

import polars as pl

from ...model import RECORD, Column
from ...model.parallel import matches
from ..input.cleaning import UNPRINTABLE

T = TypeVar("T")

_UNPRINTABLE = re.compile(rf"{UNPRINTABLE}|[\ud800-\udfff]")
_SUSPECT = r"[^ -~]"


def strip_control_chars(value: T) -> T:
    """Return a copy of a string, frame, mapping, tuple or dataclass with only printable text.

    The input stage has done this for lines, but JSON escapes and file names get past it.
    """
    return cast(T, _strip(value))


def _strip(value: Any) -> Any:
    if isinstance(value, str):
        if value.isprintable():
            return value
        return _UNPRINTABLE.sub("", value).replace("\t", " ").replace("\n", " ")
    if value is None or isinstance(value, (int, float)):
        return value
    if isinstance(value, Column):
        return _strip_column(value)
    if isinstance(value, pl.DataFrame):
        return _strip_frame(value)
    if isinstance(value, tuple):
        return tuple(map(_strip, cast(tuple[Any, ...], value)))
    if isinstance(value, Mapping):
        return {_strip(key): _strip(item) for key, item in cast(Mapping[Any, Any], value).items()}
    if is_dataclass(value) and not isinstance(value, type):
        return replace(value, **{f.name: _strip(getattr(value, f.name)) for f in fields(value)})
    return value


@lru_cache(maxsize=256)
def _strip_column(column: Column) -> Column:
    """All profiles of a format have the same columns."""
    return replace(column, **{f.name: _strip(getattr(column, f.name)) for f in fields(column)})


def _strip_frame(frame: pl.DataFrame) -> pl.DataFrame:
    # The record stays as the report has it; the one screen that shows it makes it printable.
    texts = [s for s in frame if s.dtype == pl.String and s.name != RECORD and s.count()]
    if not (texts and matches(pl.concat(texts), _SUSPECT).any()):
        return frame
    return frame.with_columns(
        cells.str.replace_all(UNPRINTABLE, "").str.replace_all(r"[\t\n]", " ")
        for cells in texts
        if cells.str.contains(_SUSPECT).any()
    )
