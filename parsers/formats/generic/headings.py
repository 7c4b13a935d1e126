"""Work out from a CSV's headings which column is which, and in what unit."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

from ....model import InputError
from ...tables import CsvRow, CsvTable

# Headings as `header_key` spells them, the best first.
HEADINGS = {
    "name": ("name", "layername", "nodename", "layer", "node", "opname", "operatorname"),
    "op": ("op", "optype", "operator", "operation", "layertype", "nodetype", "type"),
    "unit": ("unit", "computeunit", "device", "target", "backend", "processor", "placement"),
    "dtype": ("dtype", "datatype", "precision"),
    "kernel": ("kernel", "kernelname", "exectype"),
    "input_shapes": ("inputshapes", "inputshape"),
    "output_shapes": ("outputshapes", "outputshape"),
    "macs": ("macs", "macc", "maccs", "maccount"),
    "fallback": ("fallback",),
    "run": ("run", "runid", "iteration", "iter", "inference", "frame"),
}
#: A noise is taken only with its `%`, since it could as well be a ratio.
_ERRORS = {
    "cosine": ("cosine", "cosinesimilarity", "cossim", "cosinesim"),
    "cosine_own": ("cosineown", "owncosine"),
    "sqnr_db": ("sqnrdb", "sqnr(db)", "sqnr[db]", "sqnr", "snrdb", "snr(db)", "snr[db]"),
    "sqnr_own_db": ("sqnrowndb", "ownsqnrdb", "ownsqnr(db)", "ownsqnr"),
    "noise_pct": ("noisepct", "noise%", "noise(%)"),
    "noise_own_pct": ("noiseownpct", "ownnoise%", "ownnoise(%)"),
}
UNITS_US = {
    **dict.fromkeys(("ns", "nsec", "nanosecond", "nanoseconds"), 1e-3),
    **dict.fromkeys(("us", "µs", "μs", "usec", "usecs", "microsecond", "microseconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "msecs", "millis", "millisecond", "milliseconds"), 1e3),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1e6),
}
WITH_UNIT = re.compile(r"([\d.,eE+-]{1,40}) ?([a-zµμ]{1,12})")

_CYCLES = re.compile(r"([km]?)([a-z]{0,12}?)cycles?(?:count)?(?:[(\[]([^)\]]{0,12})[)\]])?")
_MULTIPLES = {"": 1.0, "k": 1e3, "x1000": 1e3, "thousands": 1e3, "m": 1e6, "millions": 1e6}
_WHOLE_COST = ("", "total", "op", "avg", "mean", "clock", "layer")
_MEAN_WORDS = {"avg", "average", "mean"}
_TIME_WORDS = {"time", "duration", "dur", "latency", "elapsed", "runtime", *_MEAN_WORDS}
_PLAIN_WORDS = {*_TIME_WORDS, *UNITS_US, "total", "sum", "exec", "execution", "inference", "in"}
# Figures that are in a unit of time but are not what one inference spends in one layer.
_NOT_A_COST = {
    *("start", "end", "begin", "stamp", "timestamp", "cum", "cumul", "cumulative", "first"),
    *("std", "stddev", "dev", "min", "max", "pct", "percent", "ratio", "share"),
    *("init", "load", "compile", "setup", "warmup"),
}
# What is left of `µs` from a Windows code page, or after a conversion to ASCII.
_LOST_PREFIX = re.compile(r"(?i)[\ufffd?] ?s(?:ec(?:ond)?s?)?\b")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.\d{3}")


class _Time(NamedTuple):
    position: int
    words: frozenset[str]
    scale: float | None


@dataclass
class Mapping:
    """Where each known column is. `run` and `time_unit` are read but are no layer columns."""

    positions: dict[str, int]
    #: What to multiply a time or cycles column by; None if its cells name their own unit.
    scales: dict[str, float | None] = field(default_factory=dict[str, float | None])
    warnings: list[str] = field(default_factory=list[str])


def has_figures(table: CsvTable) -> bool:
    has_errors = any(table.find(*headings) is not None for headings in _ERRORS.values())
    return bool(_times(table) or _cycles(table) or has_errors)


def map_columns(table: CsvTable, body: list[CsvRow]) -> Mapping:
    found = {name: table.find(*headings) for name, headings in (HEADINGS | _ERRORS).items()}
    found["name"] = found["op"] if found["name"] is None else found["name"]
    # A column called "unit" can also hold the unit of the time beside it.
    if {(table.text(row, found["unit"]) or "ms").lower() for row in body} <= set(UNITS_US):
        found["time_unit"] = found.pop("unit")
    mapping = Mapping({name: position for name, position in found.items() if position is not None})
    if cycles := _cycles(table):
        mapping.positions["cycles"], mapping.scales["cycles"] = cycles
    _add_times(table, body, mapping)
    return mapping


def _cycles(table: CsvTable) -> tuple[int, float] | None:
    """The position and scale of the cycles: a plainly named column, or else the only one."""
    found: list[tuple[bool, int, float]] = []
    for position, key in enumerate(table.keys):
        if match := _CYCLES.fullmatch(key):
            prefix, kind, suffix = match[1], match[2], match[3] or ""
            prefix, kind = ("", prefix + kind) if kind else (prefix, kind)
            if (scale := _MULTIPLES.get(prefix or suffix)) and kind not in ("min", "max"):
                found.append((kind in _WHOLE_COST, position, scale))
    plain = [column for column in found if column[0]] or (found if len(found) == 1 else [])
    return plain[0][1:] if plain else None


def _times(table: CsvTable) -> list[_Time]:
    """The columns that hold some time, with the unit that their heading states."""
    found: list[_Time] = []
    for position, title in enumerate(table.header):
        if _LOST_PREFIX.search(title):
            raise InputError(
                f'the unit in the heading "{title}" cannot be read; save the file as UTF-8, or '
                "name the column time_us"
            )
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", title).replace("%", " pct").lower()
        words = re.findall(r"[^\W\d_]+", re.sub(r"(time|duration|latency)", r" \1 ", spaced))
        scale = next((UNITS_US[word] for word in reversed(words) if word in UNITS_US), None)
        # A rate such as "MB/s" ends in a unit of time too.
        bare = scale is not None and not re.search(r"/ ?s|per.?s", spaced)
        if (bare or _TIME_WORDS & set(words)) and not {"cycles", "cycle"} & set(words):
            found.append(_Time(position, frozenset(words), scale))
    return found


def _add_times(table: CsvTable, body: list[CsvRow], mapping: Mapping) -> None:
    def has_unit(time: _Time) -> bool:
        cells = (WITH_UNIT.fullmatch(table.text(row, time.position) or "") for row in body)
        return bool(time.scale or "time_unit" in mapping.positions or any(cells))

    def rank(time: _Time) -> tuple[bool, bool, bool]:
        words = time.words
        return bool(words - _PLAIN_WORDS), not words & _MEAN_WORDS, bool(words & {"total", "sum"})

    times = _times(table)
    costs = [time for time in times if not time.words & _NOT_A_COST]
    usable = sorted(filter(has_unit, costs), key=rank)
    if not usable:
        title = table.header[(costs or times)[0].position] if times else ""
        advice = f'column "{title}" is not a layer time with a unit; name it time_us or time_ms'
        if not {"cycles", *_ERRORS} & set(mapping.positions):
            raise InputError(advice)
        if costs:
            mapping.warnings.append(advice)
        return
    best = usable[0]
    _refuse_lone_dots(table, body, best.position)
    chosen = {"time_us": best}
    for bound in ("min", "max"):
        chosen |= {f"time_{bound}_us": time for time in times if bound in time.words and time.scale}
    for name, time in chosen.items():
        mapping.positions[name], mapping.scales[name] = time.position, time.scale
    if rivals := [table.header[time.position] for time in usable[1:] if rank(time) == rank(best)]:
        title = table.header[best.position]
        mapping.warnings.append(f'times are from "{title}", not from "{", ".join(rivals)}"')


def _refuse_lone_dots(table: CsvTable, body: list[CsvRow], position: int) -> None:
    """Between semicolons, 1.250 beside 980 is as likely a thousand as one and a quarter."""
    cells = {row.line: table.text(row, position) or "" for row in body}
    dotted = {line: cell for line, cell in cells.items() if not cell.isdigit() and cell}
    mixed = table.delimiter == ";" and any(map(str.isdigit, cells.values()))
    if mixed and dotted and all(map(_THOUSANDS.fullmatch, dotted.values())):
        line, cell = next(iter(dotted.items()))
        if table.number(next(row for row in body if row.line == line), position) == float(cell):
            raise InputError(
                f'line {line}: "{cell}" could be {cell.replace(".", "")} or {float(cell):g}; '
                "save the file with decimal points and no thousands separators"
            )
