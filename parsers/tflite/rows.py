"""The rows of one operator table, from text or CSV, as a frame of the same columns."""

import re

import polars as pl

from ...model import RECORD
from ..input import CsvRow, CsvTable, Line, header_key
from ..input.csvtable import read_rows, split_cells

#: "Summary by node type" starts alike, but has no name column.
HEADER = r'(?i)^\s*(?:\[node type\]\s.*\[name\]\s*$|"?node[ _]?type"? ?[,;\t].*[,;\t] ?"?name\b)'

_FIGURES = {
    "start": "start_ms",
    "first": "first_ms",
    "avgms": "avg_ms",
    "%": "share",
    "cdf%": "cdf",
    "memkb": "memory_kb",
    "timescalled": "calls",
}
_SCHEMA = pl.Schema(
    {
        "line": pl.Int64(),
        RECORD: pl.String(),
        "type": pl.String(),
        "name": pl.String(),
        **dict.fromkeys(_FIGURES.values(), pl.Float64()),
    }
)
# A table whose total is zero has "nan" for every share.
_NUMBER = r"-?(?:[0-9]{1,12}(?:\.[0-9]+)?(?:e[+-][0-9]{2})?|nan)"
_MAX_HEADER_CHARS = 400


def read_table(lines: pl.DataFrame) -> tuple[pl.DataFrame, list[int]]:
    """The rows under the header in the first line, and the lines of those that are broken."""
    header = lines["text"][0].strip()[:_MAX_HEADER_CHARS]
    body = lines[1:].rename({"text": RECORD})
    rows = _text_rows(header, body) if header.startswith("[") else _csv_rows(header, body)
    rows = rows.select(
        (pl.col(name) if name in rows.columns else pl.lit(None)).cast(dtype).alias(name)
        for name, dtype in _SCHEMA.items()
    )
    rows = rows.with_columns(pl.col(pl.Float64).fill_nan(None)).filter(
        pl.col("avg_ms").is_between(0, 1e12), pl.col("calls").fill_null(0).is_between(0, 1e12)
    )
    left = body.join(rows, on="line", how="anti", maintain_order="left")
    figures = pl.col(RECORD).str.count_matches(r'[ \t,;"][0-9]+(?:[.,][0-9]+|%)')
    looks_like_row = (figures >= 3) & ~pl.col(RECORD).str.contains("=", literal=True)
    return rows, left.filter(looks_like_row)["line"].to_list()


def _text_rows(header: str, body: pl.DataFrame) -> pl.DataFrame:
    """Types and names hold spaces and digits, so the figures between them are the anchor."""
    cells = ""
    for title in re.findall(r"\[([^\[\]]*)\]", header)[1:-1]:
        name = _FIGURES.get(header_key(title))
        known = name and f"<{name}>" not in cells
        cells += r"[ \t]+" + (f"(?P<{name}>{_NUMBER})" + "%" * ("%" in title) if known else r"\S+")
    pattern = rf"^[ \t]*(?P<type>[^ \t].*?){cells}[ \t]+(?P<name>[^ \t].*)$"
    return body.with_columns(cells=pl.col(RECORD).str.extract_groups(pattern)).unnest("cells")


def _csv_rows(header: str, body: pl.DataFrame) -> pl.DataFrame:
    delimiter = max(",;\t", key=header.count)
    titles = split_cells(header.rstrip(delimiter), delimiter)
    lines = [Line(*row) for row in body.iter_rows()]
    table = CsvTable(titles, list(read_rows(lines, delimiter)), delimiter)
    places = {_FIGURES[key]: n for n, key in enumerate(table.keys) if key in _FIGURES}
    rows = [
        {"line": row.line, RECORD: row.text, "type": row.cells[0], "name": row.cells[-1]}
        | {name: table.number(row, n, whole=name == "calls") for name, n in places.items()}
        for raw in table.rows
        if (row := _realigned(raw, len(titles)))
    ]
    return pl.DataFrame(rows, schema=_SCHEMA)


def _realigned(row: CsvRow, width: int) -> CsvRow | None:
    """Undo the writer's way with commas: bare in a type, and turned into tabs in a name."""
    cells = [cell.strip() for cell in row.cells]
    first = next((n for n, cell in enumerate(cells) if n and cell.lstrip("-")[:1].isdigit()), 0)
    last = first + width - 2
    name = ", ".join(filter(None, cells[last:])).replace("\t", ",")
    if not first or not name:
        return None
    return row._replace(cells=[", ".join(cells[:first]), *cells[first:last], name])
