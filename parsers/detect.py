"""Decide from a document's content which parsers read it."""

import re
from importlib import import_module

import polars as pl

from ..model import UnknownFormatError, UsageError
from .format import Format
from .input import Document
from .manifest import FORMAT_NAMES, FORMATS, LAST_RESORT, Entry

_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"


def parser_of(entry: Entry) -> Format:
    return import_module(f".formats.{entry.module}", __package__).FORMAT


def format_named(name: str) -> Format | None:
    """The parser behind a part's `format`. A model file has none."""
    return parser_of(entry_named(name)) if name in FORMAT_NAMES else None


def entry_named(name: str) -> Entry:
    for entry in (*FORMATS, LAST_RESORT):
        if entry.name == name.lower():
            return entry
    raise UsageError(f'no format is called "{name}"; choose from {", ".join(FORMAT_NAMES)}')


def detect(doc: Document) -> list[Entry]:
    """The formats that claim a document: one, unless a post quotes several tools."""
    if doc.headings and _claims(doc, [LAST_RESORT]):
        return [LAST_RESORT]
    excerpt = doc.excerpt()
    marked = marked_formats(excerpt or doc)
    # JSON cannot be decoded in part, so its parsers see all of it.
    claims = _claims(doc if doc.starts_as_json else excerpt or doc, marked)
    if excerpt and not claims:
        claims = _claims(doc, list(FORMATS))
    if claims or (claims := _claims(doc, [LAST_RESORT])):
        return claims
    if doc.starts_as_json:
        # JSON that was cut before its telling keys deserves the position, not "unknown".
        _ = doc.json_values
    if doc.data.startswith(_OLD_OFFICE_FILE):
        raise UnknownFormatError("looks like an .xls workbook; save the sheet as CSV and open that")
    if cause := parser_of(LAST_RESORT).why_not(doc):
        raise UnknownFormatError(cause)
    raise UnknownFormatError(
        f"is not a report that edgetui knows; it reads {', '.join(FORMAT_NAMES)}"
    )


def marked_formats(doc: Document) -> list[Entry]:
    """The formats that have one of their marker words in a document."""
    text = pl.DataFrame({"text": [doc.data.lower().decode(errors="replace")]})
    found = text.select(
        pl.col("text")
        .str.contains("|".join(map(re.escape, entry.markers.split())))
        .alias(entry.name)
        for entry in FORMATS
    )
    return [entry for entry, is_marked in zip(FORMATS, found.row(0), strict=True) if is_marked]


def _claims(doc: Document, entries: list[Entry]) -> list[Entry]:
    claims: list[Entry] = []
    for entry in entries:
        parser = parser_of(entry)
        if parser.claims(doc):
            claims.append(entry)
            if parser.exclusive or doc.starts_as_json:
                break
    return claims
