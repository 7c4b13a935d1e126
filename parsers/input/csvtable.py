"""Find a CSV table by its header, also after a spreadsheet has saved it again."""

import csv
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from .document import Document, Line
from .numbers import NumberStyle

DELIMITERS = (",", ";", "\t")
_MAX_HEADER_CHARS = 20_000
_MAX_HEADER_TRIES = 200
_MAX_CELL_LINES = 20

csv.field_size_limit(1 << 30)


def header_key(cell: str) -> str:
    """A header cell without case, spaces or underscores: `realTime (ms)` is `realtime(ms)`."""
    return re.sub(r"[\s_]+", "", cell).lower()


class CsvRow(NamedTuple):
    line: int
    cells: list[str]
    text: str


@dataclass(frozen=True)
class CsvTable:
    """A header and every non-empty row after it, repeated headers and totals included."""

    header: list[str]
    rows: list[CsvRow]
    delimiter: str

    @cached_property
    def keys(self) -> list[str]:
        return [header_key(cell) for cell in self.header]

    @cached_property
    def _style(self) -> NumberStyle:
        return NumberStyle({cell for row in self.rows for cell in row.cells}, self.delimiter)

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the header has."""
        keys = map(header_key, names)
        return next((self.keys.index(key) for key in keys if key in self.keys), None)

    def is_header(self, row: CsvRow) -> bool:
        keys = map(header_key, row.cells[:2])
        return len(row.cells) > 1 and all(map(str.__eq__, keys, self.keys))

    def text(self, row: CsvRow, position: int | None) -> str | None:
        """A cell without its padding; None if it is empty or absent."""
        if position is None or position >= len(row.cells):
            return None
        return row.cells[position].strip() or None

    def number(self, row: CsvRow, position: int | None, *, whole: bool = False) -> float | None:
        """A cell as a number, or None. Raises InputError if it can be read two ways."""
        cell = self.text(row, position)
        return None if cell is None else self._style.read(cell, row.line, whole=whole)


def find_table(
    doc: Document, hint: str, accept: Callable[[list[str]], bool], *, exact: bool = False
) -> CsvTable | None:
    """Return the table under the first line that matches `hint` and whose keys are accepted.

    The header decides the delimiter. With `exact`, a file that needs no mending to show its
    header keeps its cells to the letter.
    """
    for candidate in doc.grep(f"(?i){hint}")[:_MAX_HEADER_TRIES]:
        if len(candidate.text) > _MAX_HEADER_CHARS:
            continue
        for delimiter in DELIMITERS:
            cells = split_cells(candidate.text, delimiter)
            if len(cells) > 1 and accept([header_key(cell) for cell in cells]):
                lines = _unmended(doc, candidate) if exact else None
                lines = lines or doc.lines[doc.lines.index(candidate) :]
                header, *rows = read_rows(lines, delimiter)
                return CsvTable([cell.strip() for cell in header.cells], rows, delimiter)
    return None


def _unmended(doc: Document, header: Line) -> list[Line] | None:
    texts = doc.plain.split("\n")[header.number - 1 :]
    if not texts or texts[0].rstrip("\r ") != header.text:
        return None
    return [Line(number, text.rstrip("\r")) for number, text in enumerate(texts, header.number)]


def split_cells(text: str, delimiter: str) -> list[str]:
    if '"' not in text:
        return text.split(delimiter)
    inert = text.replace("\r", " ").replace("\n", " ").replace("\0", "")
    return next(csv.reader([inert], delimiter=delimiter, skipinitialspace=True))


def read_rows(lines: Sequence[Line], delimiter: str) -> Iterator[CsvRow]:
    """Yield the non-empty rows. A quoted cell may span lines, but a stray quote swallows none."""
    position = 0
    while position < len(lines):
        number, text = lines[position]
        position += 1
        if text.count('"') % 2:
            ahead = [line.text for line in lines[position : position + _MAX_CELL_LINES]]
            end = next((n for n, more in enumerate(ahead, 1) if more.count('"') % 2), 0)
            # Lines with several cells before their first quote are rows of their own.
            if end and (" ".join(ahead[:end]).partition('"')[0].count(delimiter) < 2):
                text, position = " ".join([text, *ahead[:end]]), position + end
        cells = split_cells(text, delimiter)
        if any(cell.strip() for cell in cells):
            yield CsvRow(number, cells, text)
