"""Layer times, from --exportProfile's JSON and --dumpProfile's table. Both are in milliseconds."""

import re
from itertools import pairwise
from typing import Any

import orjson
import polars as pl

from ...model import RECORD, Column, InputError, Profile, build_layers
from ..input import Document, to_number
from ..tables import cut_off, total_mismatch, unreadable_rows

HEADER = r"^\s*(?:Layer\s+)?Time ?\(ms\)\s+Avg\.(?: ?Time)? ?\(ms\)\s"
MEDIAN = Column("median_us", "Median", "time", "Median time of the runs.", prominent=True)

_TITLE = r"Avg\.(?: ?Time)? ?\(ms\)|Median(?: ?Time)? ?\(ms\)|Time ?\(ms\)|Time ?\(?%\)?|\S+"
_FIGURES = {"Avg": "average", "Median": "median", "Time(ms)": "sum", "Time": "share"}
_NUMBER = r"[0-9]{1,12}\.[0-9]+"
_SUM_STEP_MS = 0.01
_MAX_MS = 1e12


def is_export(doc: Document) -> bool:
    return doc.has_keys("timeMs", "averageMs")


def read_exports(doc: Document) -> list[Profile]:
    if not is_export(doc):
        return []
    try:
        values = doc.json_values
    except InputError:
        values = Document(_with_names_escaped(doc.text).encode()).json_values
    arrays = [value for value in values if hasattr(value, "append")]
    if not arrays:
        raise InputError("is part of a trtexec profile without its array; is the start cut off?")
    return [profile for array in arrays if (profile := _read_export(array))]


def _with_names_escaped(text: str) -> str:
    """trtexec writes a name's quotes and backslashes as they are, which is not JSON."""
    lines = text.split("\n")
    for n, line in enumerate(lines):
        head, opening, rest = line.partition('"name" : "')
        name, closing, tail = rest.partition('", "timeMs"')
        if closing:
            lines[n] = head + opening + orjson.dumps(name).decode()[1:-1] + closing + tail
    return "\n".join(lines)


def _read_export(array: list[Any]) -> Profile | None:
    runs, shares = 1, 0.0
    rows: list[dict[str, Any]] = []
    bad: list[int] = []
    for position, entry in enumerate(array, 1):
        if "count" in entry and "name" not in entry:
            runs = max(int(_figure(entry["count"]) or 1), 1)
            continue
        # `timeMs` is the sum over all iterations.
        average, median = _figure(entry.get("averageMs")), _figure(entry.get("medianMs"))
        if average is None or not isinstance(entry.get("name"), str):
            bad.append(position)
            continue
        shares += _figure(entry.get("percentage")) or 0
        rows.append(
            {
                "name": entry["name"].encode(errors="replace").decode(),
                "time_us": round(average * 1000, 6),
                "median_us": median and round(median * 1000, 6),
                RECORD: as_record(entry),
            }
        )
    if not rows:
        return None
    warnings: list[str] = []
    if bad:
        warnings.append(f"entry {bad[0]}: left out, as it has no name or time ({len(bad)} in all)")
    elif shares and abs(shares - 100) > 0.1:
        warnings.append(f"the entries' shares add up to {shares:.4g}%, not to 100%")
    layers = build_layers(rows, [MEDIAN])
    return Profile(layers, runs=runs, warnings=tuple(warnings), partial=bool(warnings))


def as_record(entry: Any) -> str:
    return orjson.dumps(entry).decode()


def _figure(value: object) -> float | None:
    number = to_number(value)
    return number if number is not None and 0 <= number < _MAX_MS else None


def read_dumps(doc: Document) -> list[Profile]:
    if doc.starts_as_json:
        return []
    lines = doc.frame
    starts = lines["text"].str.contains(HEADER).arg_true().to_list()
    profiles: list[Profile] = []
    for start, stop in pairwise([*starts, lines.height]):
        above = lines["text"][max(start - 3, 0) : start]
        counts = above.str.extract(r"Profile \(([0-9]{1,9}) iterations").drop_nulls()
        if profile := _read_dump(lines[start:stop], int(counts[-1]) if len(counts) else 0):
            profiles.append(profile)
    return profiles


def _read_dump(block: pl.DataFrame, runs: int) -> Profile | None:
    header = block["text"][0].strip()[:400]
    name_first = header.startswith("Layer")
    body = block[1:].rename({"text": RECORD})
    pattern = _row_pattern(header, name_first)
    cells = body.with_columns(cells=pl.col(RECORD).str.extract_groups(pattern)).unnest("cells")
    ends = (cells["name"] == "Total").arg_true()
    total = cells.row(ends[0], named=True) if len(ends) else None
    cells = cells[: ends[0]] if total else cells
    rows = cells.drop_nulls("name")
    if rows.is_empty():
        return None
    edge = rf"{_NUMBER}\s+{_NUMBER}"
    broken = pl.col("name").is_null() & pl.col(RECORD).str.contains(edge)
    warnings = unreadable_rows(cells.filter(broken)["line"].to_list())
    if total is None:
        warnings.append(cut_off(rows["line"][-1]))
    elif not warnings:
        found: float = rows.select(pl.col("sum").cast(pl.Float64).sum()).item()
        # Each row is rounded, and trtexec adds up in single precision.
        slack = _SUM_STEP_MS / 2 * (rows.height + 1) + 1e-4 * found
        warnings = total_mismatch(found, float(total["sum"]), total["line"], "ms", slack)
    # Both columns are rounded, so take the one that keeps more digits of one inference.
    average_step = 10.0 ** -len(rows["average"][0].partition(".")[2])
    by_sum = runs * average_step > _SUM_STEP_MS
    time = pl.col("sum").cast(pl.Float64) / runs if by_sum else pl.col("average").cast(pl.Float64)
    median = pl.col("median") if "median" in rows.columns else pl.lit(None)
    rows = rows.select(
        "name",
        "line",
        RECORD,
        time_us=(time * 1000).round(6),
        median_us=(median.cast(pl.Float64) * 1000).round(6),
    )
    layers = build_layers(rows, [MEDIAN])
    return Profile(layers, runs=max(runs, 1), warnings=tuple(warnings), partial=bool(warnings))


def _row_pattern(header: str, name_first: bool) -> str:
    """Names hold spaces and numbers, so the figures are counted from the end that they are at."""
    cells: list[str] = []
    taken: set[str] = set()
    for title in re.findall(_TITLE, header):
        if title == "Layer":
            continue
        squeezed = title.replace(" ", "")
        name = next((name for start, name in _FIGURES.items() if squeezed.startswith(start)), "")
        cells.append(f"(?P<{name}>{_NUMBER})" if name and name not in taken else r"[^ \t]+")
        taken.add(name)
    name = r"(?P<name>[^ \t](?:.*[^ \t])?)"
    return r"^[ \t]*" + r"[ \t]+".join([name, *cells] if name_first else [*cells, name]) + r"\s*$"
