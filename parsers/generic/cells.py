"""Columns of a CSV that nothing is known about."""

import re
from collections.abc import Sequence
from typing import Any

from ...model import Column, Kind, kind_of
from ..input import CsvRow, CsvTable

TRUTH = {"true": True, "false": False, "yes": True, "no": False}
_NUMBER = re.compile(r"[+-]?[\d.,' ]{1,40}(?:[eE][+-]?\d{1,3})?")


def text_of(table: CsvTable, row: CsvRow, position: int | None) -> str | None:
    """A text cell without the one `'` that keeps a spreadsheet from running it."""
    text = table.text(row, position)
    return text[1:] if text and re.match(r"'[=+\-@']", text) else text


def read_unknown(table: CsvTable, rows: Sequence[CsvRow], position: int) -> list[Any]:
    """A column's cells as numbers or flags if they all are, and else as text."""
    texts = [text_of(table, row, position) for row in rows]
    filled = [text for text in texts if text is not None]
    if all(text.lower() in TRUTH for text in filled):
        return [text and TRUTH[text.lower()] for text in texts]
    if all(_NUMBER.fullmatch(text) for text in filled):
        numbers = [table.number(row, position) for row in rows]
        if numbers.count(None) == texts.count(None):
            return numbers
    return texts


def describe(name: str, label: str, values: Sequence[Any]) -> Column:
    """A column that rides along, with its kind told from its values and its name."""
    filled = [value for value in values if value is not None]
    kind: Kind = "text"
    if all(isinstance(value, bool) for value in filled):
        kind = "flag"
    elif all(isinstance(value, (int, float)) and abs(value) < 2**53 for value in filled):
        whole = all(value == int(value) for value in filled)
        stated = "cosine" if name.endswith("cosine") else kind_of(name)
        kind = stated if stated and (whole or stated != "bytes") else "count" if whole else "number"
    return Column(name, label[:30], kind, "A column of the file that edgetui passes on as it is.")
