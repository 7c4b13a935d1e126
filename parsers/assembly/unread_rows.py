"""Find the lines in and around a table that look like its rows, and that no parser accounted for.

A line is compared with the rows by its outline: where it has words, numbers, and the words that
all rows share. So this needs no knowledge of a format, and works for a plug-in too.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import cast

import polars as pl

from ...model import RECORD
from ..faults import unreadable_rows
from ..format import Part
from ..input import Document

_NUMBER, _WORD = "\0number", "\0word"
# A spreadsheet and Fortran both print a number that does not fit as marks.
_IN_PLACE_OF_NUMBER = r"(?:(?i:nan|inf)|[#?]+)(?:[mun]?s|%)?\b|#+|\?+"
_MAY_HAVE_NUMBER = r"(?i)[0-9#?]|nan|inf"
_STARTS_AS_NUMBER = re.compile(rf"[-+~(\[=\"]*(?:\.?[0-9]|{_IN_PLACE_OF_NUMBER})")
_SHAPES = re.compile(r"(?:[(\[{]+ *[0-9?][^(\[{}\]),]*,[^(\[{}\])]*[)\]}]+,? ?)+")
_FRACTION = re.compile(r"(?<![^\s,;|│])[0-9]+\.([0-9]+)")
_CELL = re.compile(r"[|│]|[^\s,;|│]+")
_TOTAL = re.compile(r"(?i)\W*(?:[a-z]+[ _]){0,2}(?:sub)?totals?\b|.*\stotal$")
# Among the rows, such a word is an operator's name.
_FOOT = re.compile(r"(?i)\W{0,200}(?:[a-z]+[ _]){0,2}(?:sum|overall|average|avg|mean)\b")
_MAX_LINE_CHARS, _MAX_CELLS = 2000, 60
#: How many rows give the outlines, and how far from the first and last row a line may stand.
_SAMPLED_ROWS, _REACH = 60, 3
_LABELS = ("name", "op", "unit", "dtype", "kernel")
_SHARED_BY = 0.9

_Outline = tuple[str, ...]


def with_unread_rows(parts: Sequence[Part], doc: Document) -> list[Part]:
    if doc.starts_as_json:
        return list(parts)
    others = doc.frame.with_row_index("position")
    others = others.join(accounted_lines(parts).to_frame(), "line", "anti", maintain_order="left")
    others = others.filter(pl.col("text").str.contains(_MAY_HAVE_NUMBER))
    loose = _LooseLines(others, doc.frame)
    found: list[Part] = []
    for part in parts:
        lines = sorted(loose.like_rows_of(part)) if _has_table(part) else []
        found.append(replace(part, faults=(*part.faults, *unreadable_rows(lines))))
    return found


def _has_table(part: Part) -> bool:
    """JSON has its own ledger. A row for the whole model, with a count of 0, is of no table."""
    if not has_own_lines(part) or part.total("count") == 0:
        return False
    return RECORD not in part.layers or not (part.layers[RECORD][0] or "").startswith('{"')


def has_own_lines(part: Part) -> bool:
    """The lines in an export are those of the report that it was made from."""
    return part.has("line") and part.provenance.exported is None


def accounted_lines(parts: Sequence[Part], *, with_unreadable: bool = True) -> pl.Series:
    """The lines that are layers, are left out for a reason, or are reported as unreadable."""
    others = [line for part in parts for line in part.other_lines]
    if with_unreadable:
        others += (line for one in parts for fault in one.faults for line in fault.unreadable_lines)
    of_layers = (part.layers["line"] for part in parts if has_own_lines(part))
    return pl.concat([pl.Series("line", others, pl.Int64), *of_layers]).drop_nulls()


class _LooseLines:
    """The lines that nothing has accounted for. Each is given to one part at most."""

    def __init__(self, lines: pl.DataFrame, all_lines: pl.DataFrame) -> None:
        self._lines = lines
        self._positions: list[int] = lines["position"].to_list()
        self._all_lines = all_lines
        self._all_numbers: list[int] = all_lines["line"].to_list()
        self._taken: set[int] = set()
        self._known: dict[tuple[object, ...], RowLikeness] = {}

    def like_rows_of(self, part: Part) -> Iterator[int]:
        numbers = part.layers["line"]
        first = bisect_left(self._all_numbers, cast(int, numbers.min()))
        last = bisect_right(self._all_numbers, cast(int, numbers.max())) - 1
        start = bisect_left(self._positions, first - _REACH)
        stop = bisect_right(self._positions, last + _REACH)
        if start == stop:
            return
        near = {at: (line, text) for at, line, text in self._lines[start:stop].iter_rows()}
        # The tables of many runs are alike, so the first speaks for all.
        names = part.layers["name"]
        key = part.format, len(names), names[0], names[-1]
        rows = self._known.setdefault(key, RowLikeness(part.layers, self._all_lines))
        inside = [at for at in near if first < at < last]
        continued = _continued(part.layers) if inside else set[int]()
        found = [at for at in inside if near[at][0] in continued or rows.resemble(near[at][1])]
        for edge, step in ((first, -1), (last, 1)):
            at = edge + step
            while at in near and not _FOOT.match(near[at][1]) and rows.resemble(near[at][1]):
                found.append(at)
                at += step
        if found and not inside:
            continued = _continued(part.layers)
        yield from (
            near[at][0] for at in found if at not in self._taken and near[at][0] not in continued
        )
        self._taken.update(found)


def _continued(layers: pl.DataFrame) -> set[int]:
    """The further lines of the rows that take several."""
    if RECORD not in layers:
        return set()
    more = layers.select("line", more=pl.col(RECORD).str.count_matches("\n")).drop_nulls()
    pairs = more.filter(pl.col("more") > 0).iter_rows()
    return {line + offset for line, count in pairs for offset in range(1, count + 1)}


class RowLikeness:
    """Whether other lines look like the rows of a table."""

    def __init__(self, layers: pl.DataFrame, all_lines: pl.DataFrame) -> None:
        self._rows, self._all_lines = layers, all_lines

    def is_row(self, text: str) -> bool:
        """Whether a line has just the outline of a row, and not only one like it."""
        return _outline(text, self._shared) in self._outlines

    def resemble(self, text: str) -> bool:
        if _TOTAL.match(text[:_MAX_LINE_CHARS]) or _NUMBER not in _cells(text):
            return False
        # Where a tool prints all figures with the same decimals, others are not its figures.
        decimals = _decimals(text)
        if len(decimals) > 1 and len(self._decimals) == 1 and self._decimals.isdisjoint(decimals):
            return False
        outline = _outline(text, self._shared)
        return any(_is_like(outline, row) for row in self._outlines)

    @cached_property
    def _sample(self) -> pl.DataFrame:
        rows = self._rows.select("line", *_LABELS).drop_nulls("line")
        return rows.gather_every(rows.height // _SAMPLED_ROWS + 1)

    @cached_property
    def _sampled(self) -> list[str]:
        positions = pl.col("line").search_sorted(self._sample["line"], "right") - 1
        return self._all_lines.select(pl.col("text").gather(positions))["text"].to_list()

    @cached_property
    def _shared(self) -> frozenset[str]:
        """The words that nearly every row has, such as a unit. An op may be shared by chance."""
        counts = Counter(word for text in self._sampled for word in set(_cells(text)))
        least = max(_SHARED_BY * len(self._sampled), 2)
        labels = self._sample.select(_LABELS).iter_rows()
        chance = {word for row in labels for label in row if label for word in _cells(label)}
        return frozenset(word for word, count in counts.items() if count >= least) - chance

    @cached_property
    def _decimals(self) -> set[int]:
        return {count for text in self._sampled for count in _decimals(text)}

    @cached_property
    def _outlines(self) -> set[_Outline]:
        return {_outline(text, self._shared) for text in self._sampled}


@lru_cache(maxsize=4096)
def _cells(text: str) -> _Outline:
    cells = _CELL.findall(_SHAPES.sub(" shape ", text[:_MAX_LINE_CHARS]))[:_MAX_CELLS]
    return tuple(_NUMBER if _STARTS_AS_NUMBER.match(cell) else cell for cell in cells)


def _decimals(text: str) -> list[int]:
    return list(map(len, _FRACTION.findall(text[:_MAX_LINE_CHARS])))


def _outline(text: str, shared: frozenset[str]) -> _Outline:
    return tuple(cell if cell == _NUMBER or cell in shared else _WORD for cell in _cells(text))


@lru_cache(maxsize=4096)
def _is_like(line: _Outline, row: _Outline) -> bool:
    """Whether few cells differ. Before a long row, a logger's prefix may stand."""
    marks = Counter(cell for cell in row if cell != _WORD)
    lacking = (marks - Counter(line)).total()
    if _NUMBER not in line or lacking > marks.total() // 4:
        return False
    forms = [line, line[-len(row) :]] if marks.total() >= 4 else [line]
    most = 1 + len(row) // 8
    forms = [one for one in forms if one[:1] == row[:1] and abs(len(one) - len(row)) <= most]
    return any(_differences(form, row) <= most for form in forms)


def _differences(a: _Outline, b: _Outline) -> int:
    """How many cells must be added, removed or changed to make one of the other."""
    above = list(range(len(b) + 1))
    for count, ours in enumerate(a, 1):
        costs = [count]
        for at, theirs in enumerate(b):
            costs.append(min(above[at] + (ours != theirs), above[at + 1] + 1, costs[at] + 1))
        above = costs
    return above[-1]
