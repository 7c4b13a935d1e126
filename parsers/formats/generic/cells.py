"""Whole columns of a CSV, also those that nothing is known about."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from ....model import Column, Kind, kind_of
from ....model.columns import cosine
from ...tables import CsvRow, CsvTable

#: A spreadsheet writes flags in its own language.
_TRUE = "true yes wahr vrai verdadero vero verdadeiro waar prawda pravda истина sant sand sann tosi"
_FALSE = "false no falsch faux falso onwaar fałsz nepravda ложь falskt falsk usann epätosi"
TRUTH = dict.fromkeys(_TRUE.split(), True) | dict.fromkeys(_FALSE.split(), False)
NUMBER = r"[+-]?[\d.,' ]{1,40}(?:[eE][+-]?\d{1,3})?"
GUARDED = r"'\s*[=+\-@']"


def text_of(table: CsvTable, row: CsvRow, position: int | None) -> str | None:
    """A text cell without the one `'` that keeps a spreadsheet from running it."""
    text = table.text(row, position)
    return text[1:] if text and text[0] == "'" and re.match(GUARDED, text) else text


def read_column(rows: Sequence[CsvRow], position: int, read: Callable[[CsvRow], Any]) -> list[Any]:
    """Apply `read` to a column, once for each distinct cell."""
    cells = [row.cells[position] if position < len(row.cells) else "" for row in rows]
    values: dict[str, Any] = {}
    for cell, row in zip(cells, rows, strict=True):
        if cell not in values:
            values[cell] = read(row)
    return list(map(values.__getitem__, cells))


def read_unknown(table: CsvTable, rows: Sequence[CsvRow], position: int) -> list[Any]:
    """A column's cells as numbers or flags if they all are, and else as text."""
    texts = read_column(rows, position, lambda row: text_of(table, row, position))
    filled = set(texts) - {None}
    if all(text.lower() in TRUTH for text in filled):
        return [text and TRUTH[text.lower()] for text in texts]
    if all(re.fullmatch(NUMBER, text) for text in filled):
        numbers = read_column(rows, position, lambda row: table.number(row, position))
        if numbers.count(None) == texts.count(None):
            return numbers
    return texts


def describe(name: str, label: str, values: Sequence[Any]) -> Column:
    """An unknown column. Its kind comes from its values and its name."""
    filled = [value for value in values if value is not None]
    types = set(map(type, filled))
    kind: Kind = "flag" if types <= {bool} else "text"
    if types and types <= {int, float} and -(2**53) < min(filled) <= max(filled) < 2**53:
        whole = all(value == int(value) for value in set(filled))
        stated = "cosine" if name.endswith("cosine") else kind_of(name)
        kind = stated if stated and (whole or stated != "bytes") else "count" if whole else "number"
    meaning = "A column of the file that edgetui passes on as it is."
    if kind == "cosine":
        return cosine(name, label[:30], meaning, None)
    return Column(name, label[:30], kind, meaning, is_users=True)
