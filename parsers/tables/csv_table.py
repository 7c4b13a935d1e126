"""Find a CSV, Markdown or box-drawn table by its header, however it was saved.

layerName;execStatus;realTime (ms)        | Layer | Time (ms) |
conv1;EXECUTED;0,25                       |---|---|
                                          | conv1 | 0.25 |
"""

import csv
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, pairwise
from typing import NamedTuple

import polars as pl

from ...model import RECORD
from ..faults import Fault, cut_off
from ..input import Document, Line
from ..input.numbers import NumberStyle
from .names import header_key

DELIMITERS = (",", ";", "\t", "|", "│")
_MAX_HEADER_CHARS = 20_000
_MAX_HEADER_TRIES = 200
_MAX_HEADING_WORDS = 8
_MAX_CELL_LINES = 20
_MARKDOWN_RULE = re.compile(r"[\s|:-]*-[\s|:-]*")
_HAS_NUMBER = re.compile(r"\s*[~≈+-]?[.,]?[0-9]")

#: What a `Line` holds. A plain tuple is several times quicker to make.
_NumberedText = tuple[int, str]


class CsvRow(NamedTuple):
    line: int
    cells: list[str]
    text: str


@dataclass(frozen=True)
class CsvTable:
    """A header and the non-empty rows under it, repeated headers and totals included."""

    header: list[str]
    rows: list[CsvRow]
    delimiter: str
    #: The file's last line, if it has no newline, is one word, and stands right under a row.
    loose_last_line: int | None = None

    @cached_property
    def keys(self) -> list[str]:
        return [header_key(cell) for cell in self.header]

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {key: self.keys.index(key) for key in self.keys}

    @cached_property
    def _style(self) -> NumberStyle:
        return NumberStyle(chain.from_iterable(row.cells for row in self.rows), self.delimiter)

    def find(self, *names: str) -> int | None:
        """The position of the first of these columns that the header has."""
        for name in names:
            if (key := header_key(name)) in self._positions:
                return self._positions[key]
        return None

    def is_header(self, row: CsvRow) -> bool:
        # The rest is slow, and few rows even start like the header.
        if row.cells[0].lstrip()[:1].lower() not in (self.keys[0][:1], "_"):
            return False
        keys = map(header_key, row.cells[:2])
        return len(row.cells) > 1 and all(map(str.__eq__, keys, self.keys))

    def without_other_tables(self, known: Collection[str] = ()) -> "CsvTable":
        """Leave out what stands under another header, up to where this table's comes again.

        Such a header has one of this table's keys, or one that is `known`.
        """
        rows: list[CsvRow] = []
        inside = True
        for row in self.rows:
            if not any(map(_HAS_NUMBER.match, row.cells)):
                titles = {header_key(cell) for cell in row.cells} - {""}
                if self.is_header(row):
                    inside = True
                elif len(titles) > 1 and titles & {*self.keys, *known}:
                    inside = False
            if inside:
                rows.append(row)
        return replace(self, rows=rows)

    @property
    def ending_faults(self) -> list[Fault]:
        return [cut_off(self.loose_last_line)] if self.loose_last_line else []

    def cells(self, least: int, positions: Iterable[int] | None = None) -> pl.DataFrame:
        """The rows of several cells, with all columns, or some, under their positions.

        `_fits` says whether a row has at least `least` cells, and none beyond the header.
        """
        rows, width = [row for row in self.rows if len(row.cells) > 1], len(self.header)
        table = replace(self, rows=rows)
        fits = [len(row.cells) >= least and not "".join(row.cells[width:]).strip() for row in rows]
        return pl.DataFrame(
            [
                *(
                    pl.Series(str(at), table.texts(at), pl.String)
                    for at in positions or range(width)
                ),
                pl.Series("line", [row.line for row in rows], pl.Int64),
                pl.Series(RECORD, [row.text for row in rows], pl.String),
                pl.Series("_is_header", list(map(self.is_header, rows)), pl.Boolean),
                pl.Series("_fits", fits, pl.Boolean),
            ]
        )

    def text(self, row: CsvRow, position: int | None) -> str | None:
        """A cell without its padding; None if it is empty or absent."""
        if position is None or position >= len(row.cells):
            return None
        return row.cells[position].strip() or None

    def number(self, row: CsvRow, position: int | None, *, whole: bool = False) -> float | None:
        """A cell as a number, or None. Raises InputError if it can be read two ways."""
        if position is None or position >= len(row.cells):
            return None
        cell = row.cells[position].strip()
        return self._style.read(cell, row.line, whole=whole) if cell else None

    def texts(self, position: int | None) -> list[str | None]:
        """`text` for every row."""
        if position is None:
            return [None] * len(self.rows)
        return [
            (row.cells[position].strip() or None) if position < len(row.cells) else None
            for row in self.rows
        ]

    def numbers(self, position: int | None, *, whole: bool = False) -> list[float | None]:
        """`number` for every row."""
        if position is None:
            return [None] * len(self.rows)
        read = self._style.read_plain(pl.Series(self.texts(position), dtype=pl.String), whole=whole)
        values: list[float | None] = read.to_list()
        others: list[int] = read.is_null().arg_true().to_list()
        for at in others:
            values[at] = self.number(self.rows[at], position, whole=whole)
        return values


class CsvHeader(NamedTuple):
    line: Line
    cells: list[str]
    delimiter: str


def find_header(doc: Document, hint: str, accept: Callable[[list[str]], bool]) -> CsvHeader | None:
    """The first line that matches `hint` and whose keys are accepted. It decides the delimiter."""
    for line in doc.grep(f"(?i){hint}", limit=_MAX_HEADER_TRIES):
        if len(line.text) <= _MAX_HEADER_CHARS:
            for delimiter in DELIMITERS:
                cells = [cell.strip() for cell in split_cells(line.text, delimiter)]
                if len(cells) > 1 and accept([header_key(cell) for cell in cells]):
                    return CsvHeader(line, cells, delimiter)
    return None


def find_any_header(doc: Document) -> CsvHeader | None:
    """The first line of words that has a row of as many cells, one of them a number, under it."""
    lines = [line for line in doc[:_MAX_HEADER_TRIES].lines if len(line.text) <= _MAX_HEADER_CHARS]
    for delimiter in DELIMITERS:
        rows = [(line, cells) for line in lines if (cells := split_cells(line.text, delimiter))]
        for (line, titles), (_, cells) in pairwise(rows):
            is_words = len(titles) > 1 and not any(map(_HAS_NUMBER.match, titles))
            is_prose = any(len(title.split()) > _MAX_HEADING_WORDS for title in titles)
            has_row = len(cells) == len(titles) and any(map(_HAS_NUMBER.match, cells))
            if is_words and has_row and not is_prose:
                return CsvHeader(line, [title.strip() for title in titles], delimiter)
    return None


def find_table(
    doc: Document,
    hint: str,
    accept: Callable[[list[str]], bool],
    *,
    exact: bool = False,
    long_cells: bool = False,
) -> CsvTable | None:
    """Return the table under the line that `find_header` finds.

    With `exact`, the cells stay as they were saved, unless the header needed cleaning. With
    `long_cells`, a quoted cell may have any number of lines.
    """
    header = find_header(doc, hint, accept)
    if header is None:
        return None
    lines = _saved_lines(doc, header.line) if exact else None
    lines = lines or _lines_from(doc, header.line)
    if long_cells and header.delimiter in ",;\t":
        lines = _with_cells_joined(lines)
    first, *rows = read_rows(lines, header.delimiter)
    table = CsvTable([cell.strip() for cell in first.cells], rows, header.delimiter)
    return _with_ending_checked(table) if doc.lacks_final_newline else table


def _lines_from(doc: Document, first: Line) -> list[_NumberedText]:
    lines = list(zip(doc.frame["line"].to_list(), doc.frame["text"].to_list(), strict=True))
    return lines[lines.index(first) :]


def _with_cells_joined(lines: Sequence[_NumberedText]) -> list[_NumberedText]:
    """Join each line that ends inside quotes with the lines up to where they close."""
    joined: list[_NumberedText] = []
    pieces: list[_NumberedText] = []
    is_open = False
    for line in lines:
        is_open ^= line[1].count('"') % 2 == 1
        if not is_open and not pieces:
            joined.append(line)
            continue
        pieces.append(line)
        if not is_open:
            numbers, texts = zip(*pieces, strict=True)
            joined.append((numbers[0], " ".join(texts)))
            pieces = []
    return joined + pieces[:1]


def _with_ending_checked(table: CsvTable) -> CsvTable:
    """Look for signs that a file without its last newline stops inside a row."""
    if len(table.rows) < 2:
        return table
    *above, last = table.rows
    if len(last.cells) == 1:
        is_loose = last.line == above[-1].line + 1 and len(above[-1].cells) > 1
        return replace(
            table, loose_last_line=last.line if is_loose and " " not in last.text else None
        )
    # A zero at the end of a fraction shows that the tool always writes that many decimals.
    fractions = [
        row.cells[-1].partition(".")[2] for row in above if len(row.cells) == len(last.cells)
    ]
    fractions = [fraction for fraction in fractions if fraction.isdigit()]
    widths = set(map(len, fractions))
    is_fixed = len(widths) == 1 and any(fraction.endswith("0") for fraction in fractions)
    if is_fixed and len(last.cells[-1].partition(".")[2]) < min(widths) and min(widths) > 1:
        return replace(table, rows=[*above, last._replace(cells=last.cells[:-1])])
    return table


def _saved_lines(doc: Document, header: Line) -> list[_NumberedText] | None:
    texts = doc.saved_lines[header.number - 1 :]
    if not texts or texts[0].rstrip("\r ") != header.text:
        return None
    return [(number, text.rstrip("\r")) for number, text in enumerate(texts, header.number)]


def split_cells(text: str, delimiter: str) -> list[str]:
    if delimiter == "|":
        return _markdown_cells(text)
    if delimiter == "│":
        return _box_cells(text)
    if '"' not in text:
        return text.split(delimiter)
    one_line = text.replace("\r", " ").replace("\n", " ").replace("\0", "")
    # The limit is the whole program's, so it is raised for this line only.
    limit = csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    try:
        return next(csv.reader([one_line], delimiter=delimiter, skipinitialspace=True))
    finally:
        csv.field_size_limit(limit)


def _box_cells(text: str) -> list[str]:
    """What follows the last bar of a framed row is a remark, or a cell that was cut off."""
    row = text.replace("┃", "│").strip()
    if row.startswith("│") and row.count("│") > 1:
        return row.split("│")[1:-1]
    return row.removeprefix("│").removesuffix("│").split("│")


def _markdown_cells(text: str) -> list[str]:
    """The cells without their backslashes, backticks and bold signs. A rule has none."""
    if _MARKDOWN_RULE.fullmatch(text):
        return []
    inner = text.strip().removeprefix("|")
    cells = re.split(r"(?<!\\)\|", inner if inner.endswith("\\|") else inner.removesuffix("|"))
    return [re.sub(r"\\([^\w\s]|_)", r"\1", cell.strip().strip("`*")) for cell in cells]


def read_rows(lines: Sequence[_NumberedText], delimiter: str) -> Iterator[CsvRow]:
    """Yield the non-empty rows. A quoted cell may span lines, but a stray quote swallows none."""
    position, header_marks = 0, lines[0][1].count(delimiter) if lines else 0
    while position < len(lines):
        number, text = lines[position]
        position += 1
        if '"' in text and text.count('"') % 2:
            ahead = [more for _, more in lines[position : position + _MAX_CELL_LINES]]
            end = next((n for n, more in enumerate(ahead, 1) if more.count('"') % 2), 0)
            # Lines with several cells before their first quote are rows of their own, and so
            # are two that are each as wide as the header.
            has_cells = " ".join(ahead[:end]).partition('"')[0].count(delimiter) >= 2
            are_whole = all(one.count(delimiter) == header_marks for one in (text, *ahead[:end]))
            if end and not has_cells and not are_whole:
                text, position = " ".join([text, *ahead[:end]]), position + end
        cells = split_cells(text, delimiter)
        if len(cells) == 1 and text.count('"') % 2:
            cells = text.split(delimiter)
        if "".join(cells).strip():
            yield CsvRow(number, cells, text)
