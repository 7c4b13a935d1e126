"""The input stage: every kind of damage is mended here, once, before any parser looks."""

from .csvtable import CsvRow, CsvTable, find_table, header_key
from .document import Document, Line
from .numbers import is_not_finite, to_number

__all__ = [
    "CsvRow",
    "CsvTable",
    "Document",
    "Line",
    "find_table",
    "header_key",
    "is_not_finite",
    "to_number",
]
