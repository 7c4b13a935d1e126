"""Any CSV with a layer name and a time or cycles column, from a toolchain that edgetui lacks."""

import re
from typing import Any, NamedTuple

from ...model import COLUMNS, RECORD, Column, InputError, Profile, Traits, build_layers
from ..format import Format
from ..input import CsvRow, CsvTable, Document, find_table, to_number
from ..tables import free_name, total_mismatch, unreadable_rows
from .cells import TRUTH, describe, read_unknown, text_of

# Headings as `header_key` spells them, the best first.
_HEADINGS = {
    "name": ("name", "layername", "nodename", "layer", "node", "opname", "operatorname"),
    "op": ("op", "optype", "operator", "operation", "layertype", "nodetype", "type"),
    "unit": ("unit", "computeunit", "device", "target", "backend", "processor", "placement"),
    "dtype": ("dtype", "datatype", "precision"),
    "kernel": ("kernel", "kernelname", "exectype"),
    "input_shapes": ("inputshapes", "inputshape"),
    "output_shapes": ("outputshapes", "outputshape"),
    "cycles": ("cycles", "totalcycles", "cyclecount", "opcycles", "avgcycles", "clockcycles"),
    "macs": ("macs", "macc", "maccs", "maccount"),
    "cosine": ("cosine", "cosinesimilarity"),
    "fallback": ("fallback",),
}
_UNITS_US = {
    **dict.fromkeys(("ns", "nsec", "nanosecond", "nanoseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "usec", "usecs", "microsecond", "microseconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "msecs", "millis", "millisecond", "milliseconds"), 1e3),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1e6),
}
_TIME_WORDS = {"time", "duration", "dur", "latency", "elapsed", "runtime", "avg", "average", "mean"}
_MEAN_WORDS = {"avg", "average", "mean"}
# Figures that are in a unit of time but are not what one inference spends in one layer.
_NOT_A_COST = {
    *("start", "end", "begin", "stamp", "timestamp", "cum", "cumul", "cumulative", "first"),
    *("std", "stddev", "dev", "min", "max", "pct", "percent", "ratio", "share"),
}
_HINT = r"time|dur|latency|elapsed|cycle|[mnuµμ]s\b|sec"
_WITH_UNIT = re.compile(r"([\d.,eE+-]{1,40}) ?([a-zµμ]{1,12})")
_NO_VALUE = {"-", "--", "n/a", "na", "nan", "null", "none"}
_TRAITS = Traits(label="CSV")


class _Time(NamedTuple):
    position: int
    words: frozenset[str]
    scale: float | None


def _table(doc: Document) -> CsvTable | None:
    def accept(keys: list[str]) -> bool:
        named = any(key in keys for key in (*_HEADINGS["name"], "op", "operator"))
        return named and any(re.search(_HINT, key) for key in keys)

    table = find_table(doc, _HINT, accept, exact=True)
    return table if table and (_times(table) or _cycles(table) is not None) else None


def _times(table: CsvTable) -> list[_Time]:
    """The columns that hold some time, with the unit that their heading states."""
    found: list[_Time] = []
    for position, title in enumerate(table.header):
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", title).replace("%", " pct").lower()
        words = re.findall(r"[^\W\d_]+", re.sub(r"(time|duration|latency)", r" \1 ", spaced))
        scale = next((_UNITS_US[word] for word in reversed(words) if word in _UNITS_US), None)
        # A rate such as "MB/s" ends in a unit of time too.
        bare = scale is not None and not re.search(r"/ ?s|per.?s", spaced)
        if (bare or _TIME_WORDS & set(words)) and not {"cycles", "cycle"} & set(words):
            found.append(_Time(position, frozenset(words), scale))
    return found


def _cycles(table: CsvTable) -> int | None:
    named = table.find(*_HEADINGS["cycles"])
    loose = [n for n, key in enumerate(table.keys) if "cycle" in key and "%" not in key]
    return loose[0] if named is None and len(loose) == 1 else named


def _read(doc: Document) -> list[Profile]:
    table = _table(doc)
    if table is None:
        raise InputError("has no CSV header with a layer name and a time or cycles column")
    body = [row for row in table.rows if len(row.cells) > 1 and not table.is_header(row)]
    positions = _positions(table, body)
    scales, warnings = _time_columns(table, body, positions)
    read = [(row, _row(table, row, positions, scales)) for row in body]
    sums = [cells for _, cells in read if cells and cells["name"].lower() in ("total", "sum")]
    good = [(row, cells) for row, cells in read if cells and cells not in sums]
    if not good:
        raise InputError("has a CSV header but no row with a name and a readable number")
    extras = _ride_along(table, good, set(positions.values()))
    layers = build_layers([cells for _, cells in good], extras)
    faults = unreadable_rows([row.line for row, cells in read if cells is None])
    for total in sums[-1:]:
        for name, unit in (("time_us", "us"), ("cycles", "cycles")):
            if printed := total.get(name):
                found = float(layers[name].sum())
                faults += total_mismatch(found, printed, total["line"], unit, printed / 200)
    return [
        Profile(
            layers,
            traits=_TRAITS,
            extra_columns=tuple(extras),
            warnings=(*warnings, *faults),
            partial=bool(faults),
        )
    ]


def _positions(table: CsvTable, body: list[CsvRow]) -> dict[str, int]:
    found = {name: table.find(*headings) for name, headings in _HEADINGS.items()}
    found["cycles"] = _cycles(table)
    found["name"] = found["op"] if found["name"] is None else found["name"]
    # A column called "unit" can also hold the unit of the time beside it.
    units = {(table.text(row, found["unit"]) or "ms").lower() for row in body}
    if found["unit"] is not None and units <= set(_UNITS_US):
        found["time_unit"] = found.pop("unit")
    return {name: position for name, position in found.items() if position is not None}


def _time_columns(
    table: CsvTable, body: list[CsvRow], positions: dict[str, int]
) -> tuple[dict[str, float | None], list[str]]:
    """Add the time columns to `positions`; return their scales, and what had to be assumed."""

    def has_unit(time: _Time) -> bool:
        cells = (_WITH_UNIT.fullmatch(table.text(row, time.position) or "") for row in body)
        return bool(time.scale or "time_unit" in positions or any(cells))

    times = _times(table)
    costs = [time for time in times if not time.words & _NOT_A_COST]
    usable = list(filter(has_unit, costs))
    if not usable:
        title = table.header[(costs or times)[0].position] if times else ""
        advice = f'column "{title}" is not a layer time with a unit; name it time_us or time_ms'
        if "cycles" not in positions:
            raise InputError(advice)
        return {}, [advice] if costs else []

    def rank(time: _Time) -> tuple[bool, bool, int]:
        return not time.words & _MEAN_WORDS, bool(time.words & {"total", "sum"}), len(time.words)

    best, *others = sorted(usable, key=rank)
    chosen = {"time_us": best}
    for bound in ("min", "max"):
        chosen |= {f"time_{bound}_us": time for time in times if bound in time.words and time.scale}
    positions.update({name: time.position for name, time in chosen.items()})
    rivals = [table.header[time.position] for time in others if rank(time)[:2] == rank(best)[:2]]
    doubt = f'times are from "{table.header[best.position]}", not from "{", ".join(rivals)}"'
    return {name: time.scale for name, time in chosen.items()}, [doubt] if rivals else []


def _row(
    table: CsvTable, row: CsvRow, positions: dict[str, int], scales: dict[str, float | None]
) -> dict[str, Any] | None:
    """A row's known cells, or None if it has too many or too few, or a figure is unreadable."""
    short = len(row.cells) <= max(positions.values())
    if short or any(map(str.strip, row.cells[len(table.header) :])):
        return None
    cells: dict[str, Any] = {"line": row.line, RECORD: row.text, "name": ""}
    for name, position in positions.items():
        text = text_of(table, row, position)
        if text is None or name not in COLUMNS or (name != "name" and text.lower() in _NO_VALUE):
            continue
        if name in scales:
            unit = (table.text(row, positions.get("time_unit")) or "").lower()
            cells[name] = _time_us(table, row, position, _UNITS_US.get(unit, scales[name]))
        elif COLUMNS[name].numeric:
            cells[name] = table.number(row, position, whole=name != "cosine")
        else:
            cells[name] = TRUTH.get(text.lower(), text == "1") if name == "fallback" else text
        if cells[name] is None or (
            name in ("cycles", "macs", *scales) and not 0 <= cells[name] < 2**53
        ):
            return None
    return cells | {"unit": cells.get("unit", "").upper() or None}


def _time_us(table: CsvTable, row: CsvRow, position: int, scale: float | None) -> float | None:
    if own := _WITH_UNIT.fullmatch(table.text(row, position) or ""):
        value, scale = to_number(own[1]), _UNITS_US.get(own[2])
    else:
        value = table.number(row, position)
    return None if value is None or scale is None else round(value * scale, 6)


def _ride_along(
    table: CsvTable, rows: list[tuple[CsvRow, dict[str, Any]]], known: set[int]
) -> list[Column]:
    extras: list[Column] = []
    for position, title in enumerate(table.header):
        if title and position not in known:
            name = free_name(title, [column.name for column in extras], "csv")
            values = read_unknown(table, [row for row, _ in rows], position)
            extras.append(describe(name, title, values))
            for (_, cells), value in zip(rows, values, strict=True):
                cells[name] = value
    return extras


FORMAT = Format("csv", lambda doc: _table(doc) is not None, _read)
