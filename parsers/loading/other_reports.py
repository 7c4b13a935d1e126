"""Read the reports of a file that the parsers of its first one have passed over."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import msgspec
import polars as pl

from ...model import InputError, NoLayersError, UnknownFormatError
from ..bugs import bugs_reported
from ..faults import Fault, Harm
from ..format import Origin, Part
from ..input import Document, jsontext
from ..registry.catalog import Catalog
from ..registry.detect import claiming, marked_formats
from ..registry.manifest import LAST_RESORT, FormatEntry
from .attempt import Reading, line_range, read_as

#: Each has other headings than those before it.
_MAX_PLAIN_TABLES = 100
_Read = Callable[[Document, Catalog], Reading]


def with_other_reports(reading: Reading, catalog: Catalog, read: _Read) -> Reading:
    if not reading.parts or reading.doc.headings:
        return reading
    if not any(map(line_range, reading.parts)) or reading.doc.starts_as_json:
        return _with_other_pieces(reading, catalog, read)
    return reading if catalog.forced else _with_other_tables(reading, catalog)


def _with_other_pieces(reading: Reading, catalog: Catalog, read: _Read) -> Reading:
    """For JSON that is followed by more JSON, or by text."""
    doc = reading.doc
    if b"{" not in doc.data or _is_one_json_value(doc):
        return reading
    pieces = jsontext.pieces(doc.text)
    # The entries of a list that has lost its brackets are one report.
    if len(pieces) < 2 or (reading.harms and len(pieces) > reading.rows / 2 > 1):
        return reading
    # Empty lines in front give each piece's lines the numbers that they have in the file.
    readings = [read(Document(("\n" * line + text).encode()), catalog) for line, text in pieces]
    rows = sum(one.rows for one in readings)
    parts = reading.parts
    if rows > reading.rows and not any(part.layers.is_empty() for part in parts):
        parts = [_apart(part, number) for one in readings for number, part in enumerate(one.parts)]
    reading = replace(reading, parts=parts)
    for (lines_before, _), one in zip(pieces, readings, strict=True):
        if one.error and one.is_damaged and not reading.harms:
            reading = _with_lost_report(reading, f"after line {lines_before}", one.error)
    return reading


def _with_lost_report(reading: Reading, which: str, error: InputError) -> Reading:
    """Nothing is known of its figures, so no budget may pass on the file."""
    fault = Fault(
        Harm.END_MISSING, f"another report, {which}, is not read: it {error.cause}", unread=1
    )
    *others, last = reading.parts
    return Reading(reading.doc, [*others, replace(last, faults=(*last.faults, fault))])


def _is_one_json_value(doc: Document) -> bool:
    try:
        msgspec.json.decode(doc.data, type=msgspec.Raw)
    except (ValueError, RecursionError):
        return False
    return True


def _apart(part: Part, number: int) -> Part:
    return part if number else replace(part, origin=Origin.NEW_REPORT)


def _with_other_tables(reading: Reading, catalog: Catalog) -> Reading:
    """Ask the formats that were not asked, and then look for plain tables in what is left."""
    lines = _outside_tables(reading)
    if not lines["text"].str.contains("[0-9]").any():
        return reading
    rest = reading.doc.with_lines(lines)
    entries = catalog.entries_beside(reading.formats, rest)
    own_markers = [
        word for one in entries if one.name in reading.formats for word in one.markers.split()
    ]
    others = [one for one in entries if one.name not in reading.formats and one is not LAST_RESORT]
    for entry in marked_formats(rest, others):
        found = _with_parts_of(entry, rest, reading, catalog)
        if found is not reading:
            reading, own_markers = found, [*own_markers, *entry.markers.split()]
            rest = reading.doc.with_lines(_outside_tables(reading))
    # A toolchain's own summaries, such as one by type, are plain tables too.
    is_own = pl.col("text").str.contains_any(own_markers or ["\n"], ascii_case_insensitive=True)
    for _ in range(_MAX_PLAIN_TABLES):
        found = _with_parts_of(
            LAST_RESORT, rest.with_lines(rest.frame.filter(~is_own)), reading, catalog
        )
        if found is reading:
            break
        reading, rest = found, reading.doc.with_lines(_outside_tables(found))
    return reading


def _with_parts_of(
    entry: FormatEntry, rest: Document, reading: Reading, catalog: Catalog
) -> Reading:
    try:
        with bugs_reported():
            found = read_as(rest, [entry]).parts if claiming(rest, [entry], catalog) else []
    except (NoLayersError, UnknownFormatError):
        return reading
    except InputError as error:
        # A tool's other tables may look like plain ones that lack a unit.
        if entry is LAST_RESORT or reading.harms:
            return reading
        return _with_lost_report(reading, f"of {entry.label or entry.name}", error)
    if entry is LAST_RESORT and reading.formats != {entry.name}:
        # Errors of the outputs are what several toolchains print below their table.
        found = [part for part in found if part.cost_is_speed]
    if not found:
        return reading
    found = [_apart(part, number) for number, part in enumerate(found)]
    return Reading(reading.doc, _in_order([reading.parts, found]))


def _outside_tables(reading: Reading) -> pl.DataFrame:
    """The lines that are no part of a table that has been read."""
    lines = reading.unread_lines
    starts, stops = zip(
        *((one.start, one.stop) for one in map(line_range, reading.parts)), strict=True
    )
    ranges = (
        pl.DataFrame({"line": starts, "stop": stops})
        .sort("line")
        .with_columns(pl.col("stop").cum_max())
    )
    placed = lines.join_asof(ranges, on="line", check_sortedness=False)
    outside = placed.filter((pl.col("line") >= pl.col("stop")).fill_null(True)).drop("stop")
    worded = outside.filter(pl.col("text").str.contains("[A-Za-z]")).select("line", header="line")
    headers = ranges.join_asof(worded, on="line", check_sortedness=False).select(line="header")
    return outside.join(headers, "line", "anti", maintain_order="left")


def _in_order(series: Sequence[list[Part]]) -> list[Part]:
    """By where each series starts in the file."""
    ordered = sorted(series, key=lambda parts: line_range(parts[0]).start)
    return [part for parts in ordered for part in parts]
