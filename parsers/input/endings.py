"""Tell a file that was cut inside its last line from one that only lacks its last newline."""

import re
from collections.abc import Sequence

import polars as pl

from .document import Document

_NUMBER = r"[0-9][0-9.,]*"
_PROMPT = re.compile(r".*[@:~\\].*[$#>]\s*|[A-Za-z][\w-]* ?[$#>]\s*")
_MAX_CHARS = 400
_MAX_LINES = 5000
_MAX_ROWS = 20


def stops_inside_line(doc: Document, known_lines: Sequence[str]) -> bool:
    """Whether the last line is only the beginning of a line like the others.

    The others are the file's own lines and `known_lines`. Numbers and spacing do not count.
    """
    if not doc.lacks_final_newline:
        return False
    cleaned = _shapes(pl.concat([pl.Series(known_lines, dtype=pl.String), doc.frame["text"]]))
    if not cleaned[-1] or cleaned[-1] in cleaned[:-1] or _PROMPT.fullmatch(cleaned[-1]):
        return False
    if _is_short_row(cleaned):
        return True
    # A cut inside a logger's prefix shows only against lines that still have theirs.
    raw_lines = _shapes(doc.raw_lines["text"])
    return any(shapes[:-1].str.starts_with(shapes[-1]).any() for shapes in (cleaned, raw_lines))


def _is_short_row(shapes: pl.Series) -> bool:
    """Whether the last line starts like the rows right above it, but has fewer cells than any."""
    kinds = shapes.str.replace_all(r"[^ 0][^ ]*", "a").str.replace_all(r"0[^ ]*", "0")
    last, above = kinds[-1], kinds[-3:-1]
    if len(above) < 2 or len(last.split()) < 2 or last in kinds[:-1].tail(_MAX_ROWS):
        return False
    return above[0] == above[1] and above[0].startswith(last) and "0 0" in above[0]


def _shapes(texts: pl.Series) -> pl.Series:
    if len(texts) > 2 * _MAX_LINES:
        texts = pl.concat([texts.head(_MAX_LINES), texts.tail(_MAX_LINES)])
    shapes = texts.str.head(_MAX_CHARS).str.strip_chars()
    return shapes.str.replace_all(_NUMBER, "0").str.replace_all(r"\s+", " ")
