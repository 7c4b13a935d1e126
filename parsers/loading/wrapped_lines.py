"""Read a text that a terminal has wrapped.

A line that just fills the terminal looks like one that goes on in the next. So several choices of
lines to join are read. Where the parsers cannot tell which is right, the reading gets a warning.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from ...model import RECORD
from ..assembly.unread_rows import RowLikeness, has_own_lines
from ..faults import Fault, note, rows_missing
from ..input import Document
from ..input.wraps import Wraps, wrap_widths
from .attempt import Reading, is_better, is_no_worse

_Read = Callable[[Document], Reading]
#: A single broken line is looked for only in a text as short as a paste.
_PASTE_LINES = 2000
#: So many full lines in a row are more likely lines that each fill the terminal once or twice.
_LONG_CHAIN = 8


class _Choice(NamedTuple):
    reading: Reading
    continues: pl.Series
    #: The first line that was joined of very many pieces which start alike.
    chain_line: int | None


def with_wraps_repaired(reading: Reading, doc: Document, read: _Read) -> Reading:
    """`reading` is that of `doc` as it is."""
    for width in wrap_widths(doc, reading.row_lines):
        wraps = Wraps(doc, width)
        if doc.starts_as_json:
            # A line break inside a JSON string is never right.
            other = read(wraps.rejoined(wraps.after_full_lines))
            return other if other.rows or other.trouble <= reading.trouble else reading
        if not wraps.has_unread_rests(reading.row_lines):
            continue
        if choice := _best_choice(reading, wraps, read):
            choice = _with_labels_parted(choice, wraps, read)
            reading, doc = _with_doubts(choice, wraps), wraps.rejoined(choice.continues)
        elif wraps.is_of_all_lines:
            reading = _with_fragments(reading, wraps, read)
    return reading


def _best_choice(current: Reading, wraps: Wraps, read: _Read) -> _Choice | None:
    chosen: _Choice | None = None
    for continues in wraps.choices(current.row_lines):
        choice = _with_rows_parted(continues, wraps, read)
        other, best = choice.reading, chosen.reading if chosen else current
        has_gained = other.trouble < best.trouble or other.figures > best.figures
        has_lost = other.rows < best.rows or other.placed_rows < best.placed_rows
        if not is_no_worse(other, best) or (chosen and has_lost and not has_gained):
            continue
        # In a stretch, lines of equal length are often chance, so the repair must prove its use.
        if wraps.is_of_all_lines or is_better(other, best):
            chosen = choice
    return chosen


def _with_rows_parted(continues: pl.Series, wraps: Wraps, read: _Read) -> _Choice:
    """Join these lines, but for those that then turn out to be two rows."""
    reading = read(wraps.rejoined(continues))
    chain_line = wraps.start_of_chain(continues, max(_LONG_CHAIN, reading.rows))
    if (second_rows := _second_rows(reading, continues, wraps)).any():
        other = read(wraps.rejoined(continues & ~second_rows))
        if is_better(other, reading):
            return _Choice(other, continues & ~second_rows, chain_line)
    return _Choice(reading, continues, chain_line)


def _with_labels_parted(choice: _Choice, wraps: Wraps, read: _Read) -> _Choice:
    """Undo the joins that may have hidden a figure beside the table."""
    labels = wraps.labels(choice.continues, choice.reading.row_lines)
    if not labels.any():
        return choice
    other = read(wraps.rejoined(choice.continues & ~labels))
    if other.rows == choice.reading.rows and is_no_worse(other, choice.reading):
        return choice._replace(reading=other, continues=choice.continues & ~labels)
    return choice


def _with_doubts(choice: _Choice, wraps: Wraps) -> Reading:
    reading, continues, chain_line = choice
    if (hidden := _second_rows(reading, continues, wraps)).any():
        message = f"line {wraps.first_line(hidden)}: a row may be lost in a line that was wrapped"
        return _with_fault(reading, rows_missing(message))
    return _with_fault(reading, _doubt(chain_line, wraps)) if chain_line else reading


def _second_rows(reading: Reading, continues: pl.Series, wraps: Wraps) -> pl.Series:
    """Where a joined line has a whole row on each side of a join."""
    tables = [part.layers for part in reading.parts if has_own_lines(part)]
    likenesses = [RowLikeness(layers, reading.doc.frame) for layers in tables[:_LONG_CHAIN]]

    def is_row(text: str) -> bool:
        return any(one.is_row(text) for one in likenesses)

    return wraps.where(
        continues, reading.row_lines, lambda head, tail: is_row(head) and is_row(tail)
    )


def _with_fragments(reading: Reading, wraps: Wraps, read: _Read) -> Reading:
    """For a text that does not read better with all its full lines joined."""
    if wraps.doc.frame.height > _PASTE_LINES or reading.harms or reading.row_lines.is_empty():
        return reading
    worded = reading.unread_lines.filter(pl.col("text").str.contains("[A-Za-z]"))
    heads = wraps.heads_of_rows(reading.row_lines, worded["line"])
    if heads.any() and not any(
        part.layers[RECORD].str.contains("\n").any()
        for part in reading.parts
        if RECORD in part.layers
    ):
        return _with_fault(reading, _doubt(wraps.first_line(heads) - 1, wraps))
    for continues in wraps.fragments(reading.row_lines):
        other = read(wraps.rejoined(continues))
        if is_no_worse(other, reading) and other.sums != reading.sums:
            return _with_fault(reading, _doubt(wraps.first_line(continues) - 1, wraps))
    return reading


def _doubt(line: int, wraps: Wraps) -> Fault:
    return note(
        f"line {line}: the text seems wrapped at {wraps.width} columns, and it is not clear where "
        "this line ends; save the output to a file in place of copying it"
    )


def _with_fault(reading: Reading, fault: Fault) -> Reading:
    return replace(
        reading, parts=[replace(one, faults=(*one.faults, fault)) for one in reading.parts]
    )
