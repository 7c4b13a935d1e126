"""Read one document into parts, and repair only those of its lines that do not read as they are.

Wrapped lines, an unknown logger's prefix and Markdown's bars cannot be told from content by looking
at the text alone. So the parsers read it first, and show what is left over.
"""

from dataclasses import replace
from functools import partial

import polars as pl

from ..assembly.spelling import with_names_as_written
from ..input import Document, prefixes, repairs
from ..input.memory import require_memory
from ..registry.catalog import Catalog
from ..registry.detect import claiming, marked_formats
from .attempt import Reading, attempt, is_better, is_no_worse
from .long_logs import shortened
from .other_reports import with_other_reports
from .wrapped_lines import with_wraps_repaired


def read(doc: Document, catalog: Catalog) -> Reading:
    if short := shortened(doc, catalog):
        reading = _read_all(short.doc, catalog)
        if not reading.is_damaged and not short.may_cut_rows(reading.row_lines):
            return reading
    return _read_all(doc, catalog)


def _read_all(doc: Document, catalog: Catalog) -> Reading:
    reading = with_other_reports(_read_with_repairs(doc, catalog), catalog, _read_with_repairs)
    return replace(reading, parts=with_names_as_written(reading.parts, doc))


def _read_with_repairs(doc: Document, catalog: Catalog) -> Reading:
    if not doc.starts_as_json:
        require_memory(doc.memory_needed)
    read_form = partial(_read_without_prefix, catalog=catalog)
    best = with_wraps_repaired(read_form(doc), doc, read_form)
    if not doc.starts_as_json and not _is_whole_export(best):
        best = _with_stretches_repaired(best, catalog)
    for rejoined in repairs.with_rows_rejoined(best.doc, best.unreadable_lines, best.row_lines):
        other = attempt(rejoined, catalog)
        best = other if other.rows > best.rows and other.is_cut <= best.is_cut else best
    return best


def _is_whole_export(reading: Reading) -> bool:
    """Its rows name the lines of another file, so its own would all seem unread."""
    are_exported = (part.provenance.exported is not None for part in reading.parts)
    return bool(reading.parts) and not reading.harms and all(are_exported)


def _with_stretches_repaired(best: Reading, catalog: Catalog) -> Reading:
    """Take prefixes and Markdown's bars off the lines that no parser has used."""
    for prefix, lines in prefixes.prefixes_of_stretches(best.unread_lines):
        if _may_hold_rows(best, prefix, lines, catalog):
            other = attempt(prefixes.without_prefix(best.doc, prefix, lines["line"]), catalog)
            best = other if is_better(other, best) else best
    unbarred = repairs.without_markdown_bars(best.doc, best.unread_lines["line"])
    if unbarred is None:
        return best
    changed = unbarred.frame.filter(pl.col("text") != best.doc.frame["text"])
    if best.error or _is_report(unbarred.with_lines(changed), best, catalog):
        other = attempt(unbarred, catalog)
        best = other if is_better(other, best) else best
    return best


def _may_hold_rows(reading: Reading, prefix: str, lines: pl.DataFrame, catalog: Catalog) -> bool:
    """Whether a stretch is a report without its prefix, or may be the rest of a harmed one."""
    if reading.harms:
        rows, line = reading.row_lines.to_list(), pl.col("line")
        if lines.filter((line - 1).is_in(rows) | (line + 1).is_in(rows)).height:
            return True
    return _is_report(
        prefixes.without_prefix(reading.doc.with_lines(lines), prefix), reading, catalog
    )


def _is_report(stretch: Document, reading: Reading, catalog: Catalog) -> bool:
    if catalog.forced:
        return bool(claiming(stretch, [catalog.forced], catalog))
    entries = catalog.entries_beside(reading.formats, stretch)
    return bool(claiming(stretch, marked_formats(stretch, entries), catalog))


def _read_without_prefix(doc: Document, catalog: Catalog) -> Reading:
    """A logger's prefix stands above the rows too. What only rows start with is their own."""
    reading = attempt(doc, catalog)
    prefix = prefixes.repeated_prefix(doc)
    if prefix is None:
        return reading
    is_above_rows = prefixes.stands_above(doc, prefix, reading.row_lines)
    if not (is_above_rows or reading.error or reading.harms):
        return reading
    if not reading.error and not reading.unread_lines["text"][:-1].str.contains(prefix).any():
        # No other line has it, but for the last, which may be a row that was cut off.
        return reading
    other = attempt(prefixes.without_prefix(doc, prefix), catalog)
    # Without their own first word, rows may only have lost what showed a fault.
    has_gained = other.rows > reading.rows or other.is_cut < reading.is_cut
    is_loggers = is_above_rows and prefixes.stands_on(doc, prefix, reading.row_lines)
    if not (has_gained or is_loggers or reading.row_lines.is_empty()):
        return reading
    is_cleaner = other.trouble < reading.trouble and other.rows >= reading.rows
    return other if is_cleaner or (is_above_rows and is_no_worse(other, reading)) else reading
