"""The "Network Layer Information Table", in every version, pasted or as printed.

Rows are neither of fixed width nor of a fixed number of words, so a pattern for them is built
from the header.
"""

import re
from dataclasses import replace
from itertools import pairwise

import polars as pl

from ...model import RECORD, Profile
from ..input import Document
from ..tables import cut_off, missing_rows, total_mismatch, unreadable_rows
from .columns import FIELDS, Field, to_profile, unknown_field
from .titles import title_above

HEADER = r"^\s*ID\s+OpType\s+(?:DataType|Target)\s"
# Searched one by one: each has a fixed word to look for, which is ten times faster.
_ENDS = ("Total Operator Elapsed", "Information Table", r"OpType\s+Call ?Number", r"ID\s+User\s")
_TOTAL = re.compile(r"Total Operator Elapsed.{0,20}Time ?\(us\): *(\d{1,15})")
_ROW_START = r"^\s*\d+\s+[A-Za-z]\S*\s+(?:[A-Z]+\d*|\\)(?:\s|$)"
_KNOWN = "|".join(f"(?P<{field.name}>{field.header})" for field in FIELDS)
_MAX_HEADER_CHARS = 1000
_MAX_WRAPS = 4
# The width of the column before the name.
_MAX_GAP = 13


def read(doc: Document) -> list[Profile]:
    """One profile per table, not yet merged into runs."""
    lines = doc.frame
    starts = lines["text"].str.contains(HEADER).arg_true().to_list()
    profiles: list[Profile] = []
    for start, stop in pairwise([*starts, lines.height]):
        if profile := _read_table(lines[start:stop]):
            above = lines["text"][max(start - 12, 0) : start].to_list()
            profiles.append(replace(profile, name=title_above(above)))
    return profiles


def _read_table(block: pl.DataFrame) -> Profile | None:
    is_end = pl.any_horizontal(pl.col("text").str.contains(mark) for mark in _ENDS)
    ends = block.select(is_end.arg_true()).to_series()
    end: int = ends[0] if len(ends) else block.height
    body = _unwrap(block[: max(end, 1)])
    cells = _split(body, _fields(body["text"][0][:_MAX_HEADER_CHARS]))
    read = pl.col("id").is_not_null()
    bad = cells.filter(~read).filter(pl.col("text").str.contains(_ROW_START))["line"].to_list()
    cells = cells.filter(read).rename({"text": RECORD})
    if cells.is_empty():
        return None
    profile = to_profile(cells)
    layers = profile.layers
    warnings = unreadable_rows(bad) or numbering_faults(layers)
    total = _TOTAL.search(block["text"][end]) if end < block.height else None
    if total and profile.has("time_us"):
        found = profile.total("time_us") or 0
        warnings += total_mismatch(found, int(total[1]), block["line"][end])
    elif layers["op"][-1] != "OutputOperator" or (profile.has("time_us") and not _closed(body)):
        warnings.append(cut_off(layers["line"][-1]))
    facts = {"printed_total_us": int(total[1])} if total and warnings else {}
    return replace(profile, warnings=tuple(warnings), partial=bool(warnings), facts=facts)


def numbering_faults(layers: pl.DataFrame) -> list[str]:
    """IDs count up from 0 in a build table and from 1 at run time."""
    step = pl.col("id").diff().fill_null(pl.col("id").clip(lower_bound=1))
    return missing_rows(layers.filter(step != 1)["line"].to_list())


def _closed(body: pl.DataFrame) -> bool:
    """Whether a rule follows the last row. Outputs also occur in mid-table, so one is no proof."""
    text = body["text"]
    rules, rows = (text.str.contains(mark).arg_true() for mark in (r"^\s*[-=]{9}", _ROW_START))
    return len(rules) > 0 and len(rows) > 0 and rules[-1] > rows[-1]


def _fields(header: str) -> list[Field]:
    known = {field.name: field for field in FIELDS}
    # Titles can hold a space, which can be told from a gap only if the gaps were not collapsed.
    unknown = r"\S+(?: \S+)*" if "  " in header.strip() else r"\S+"
    fields: dict[str, Field] = {}
    for match in re.finditer(rf"(?:{_KNOWN})(?!\S)|{unknown}", header):
        field = known.get(match.lastgroup or "")
        if field is None or field.name in fields:
            field = unknown_field(match[0], set(fields))
        fields[field.name] = field
    return list(fields.values())


def _split(body: pl.DataFrame, fields: list[Field]) -> pl.DataFrame:
    """Add a column per field, null in lines that are no row."""

    def extract(lines: pl.DataFrame, *, whole: bool) -> pl.DataFrame:
        cells = pl.col("text").str.extract_groups(_row_pattern(fields, whole=whole))
        return lines.with_columns(cells=cells).unnest("cells")

    # A row with every cell is matched without backtracking, three times faster than the rest.
    rows = extract(body.with_row_index("_row"), whole=True)
    missed = pl.col("id").is_null()
    rest = extract(rows.filter(missed).select("_row", "line", "text"), whole=False)
    if rest["id"].null_count() < rest.height:
        rows = pl.concat([rows.filter(~missed), rest]).sort("_row")
    return rows.drop("_row")


def _row_pattern(fields: list[Field], *, whole: bool) -> str:
    cells = (
        rf"[ \t]+(?P<{f.name}>{f.cell})"
        if whole
        else rf"(?:[ \t]+(?P<{f.name}>{f.cell}){f.trailer}){'?' * f.optional}"
        for f in fields[1:]
    )
    pattern = rf"^[ \t]*(?P<id>{fields[0].cell}){''.join(cells)}" + ("$" if whole else r"[ \t]*$")
    # ASCII classes keep the automaton small, which makes it several times faster.
    return pattern.replace(r"[\d", "[0-9").replace(r"\d", "[0-9]").replace(r"\S", r"[^ \t]")


def _unwrap(body: pl.DataFrame) -> pl.DataFrame:
    """Rejoin the rows that a terminal broke at its right edge."""
    text = body["text"]
    starts = text.str.contains(rf"{_ROW_START}|{HEADER}")
    width = body.filter(starts)["text"].str.len_chars().max()
    loose = ~starts & ~text.str.contains(r"^\s*(?:[-=]*|\.\.\.)$")
    if not isinstance(width, int) or not loose.any():
        return body
    # Under a header that fits the terminal, only a name can have gone past the edge.
    header_fits = "FullName" in text[0] or not loose[1]
    if header_fits and "FullName" not in text[0]:
        return body
    # Without this, foreign output after the longest row would pass for the rest of its name.
    at_edge = (starts & (text.str.len_chars() == width)).sum()
    if at_edge < 2 and header_fits:
        return body
    blank = _MAX_GAP if header_fits else width
    rows: list[tuple[int, str]] = []
    wraps = _MAX_WRAPS
    for (line, part), is_start, is_loose in zip(body.iter_rows(), starts, loose, strict=True):
        edge = (wraps + 1) * width
        if is_loose and wraps < _MAX_WRAPS and _goes_on(rows[-1][1], part, edge, blank):
            wraps += 1
            rows[-1] = (rows[-1][0], rows[-1][1].ljust(wraps * width) + part)
        else:
            wraps = 0 if is_start else _MAX_WRAPS
            rows.append((line, part))
    return pl.DataFrame(rows, schema=body.schema, orient="row")


def _goes_on(row: str, part: str, edge: int, blank: int) -> bool:
    """A row is whole once it has its name, unless the edge falls inside that name.

    It is also whole if it ends more than `blank` characters before the edge.
    """
    named = re.search(r"\s(?:FullName|(?!Up:)[A-Za-z]\w*:\S*)$", row[-500:])
    return len(row) == edge and " " not in part if named else len(row) >= edge - blank
