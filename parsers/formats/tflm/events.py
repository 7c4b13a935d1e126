"""The rows that TFLite Micro's profiler prints, each as an event."""

import re
from itertools import pairwise
from typing import NamedTuple

import polars as pl

from ...faults import Fault, numbers_jump, unreadable_rows
from ...input import Document
from ...ledger import SetAside

# With a limit on the length, polars would take 20 ms to compile each of these patterns.
_TAG = r"(?P<tag>[A-Za-z][\w:.-]*)"
_VALUE = r"(?P<value>-?\d{1,15})"
_MS = r"(?P<ms>-?\d{1,10})"
_LOG = rf"^\s*{_TAG} took {_VALUE} (?P<unit>ticks|[num]s)(?: \({_MS} ms\)\.?)?\s*$"
_CSV = rf"^\s*(?P<number>\d{{1,5}}) *, *{_TAG} *, *{_VALUE} *(?:,{_MS}|,[^,]*%)?\s*$"
_CSV_HEADER = r'"?Event"?\s*,\s*"?Tag"?\s*,\s*"?Ticks'
_TAG_HEADER = r"Unique (?:Tag|Ops in the Graph)"
_TAG_ROW = re.compile(rf"\s*{_TAG} *, *{_VALUE}\s*")
_TAG_TOTAL = re.compile(r'\s*"?total(?: number of ticks)?"? *, *(-?[0-9]{1,15})\s*')
_OPERATOR = r"[A-Z][A-Z0-9_]{2,40}"
_KNOWN = rf"(?:{_OPERATOR}|ethos-u|NeutronGraph|Signal[A-Z]\w+)"
_BROKEN_ROW = rf"{_KNOWN} took\b|^\s*\d+,{_KNOWN}\b"
#: An application can time steps of its own, which hold the operators or come before them. The
#: decompression of weights lies inside the operators.
_NO_OPERATOR = "(?i)::|invoke|inference|allocate|setup|^init|^Decompress"
_STEP = "a step around or inside the operators"
_OVERFLOW = 1 << 32


class TickEvent(NamedTuple):
    tag: str
    value: float
    #: `ticks`, or the unit of a time.
    unit: str
    #: The whole milliseconds that some rows have too, and the number that those of a CSV have.
    ms: int | None
    number: int | None
    line: int
    text: str
    #: For an operator that runs a subgraph: the rows inside it, and its ticks without theirs.
    parts: "tuple[TickEvent, ...]" = ()
    own: float = 0

    @property
    def last_line(self) -> int:
        return self.parts[-1].line if self.parts else self.line

    @property
    def is_setup(self) -> bool:
        """Whether it is the work that only the first inference does."""
        return self.tag == "CALL_ONCE" and bool(self.parts)


def is_profile(doc: Document) -> bool:
    """A custom operator's tag is its own name, so a whole row is known by its form alone."""
    rows = (
        rf"^\s*{_KNOWN} took -?\d+ ticks",
        rf"^\s*{_TAG} took -?\d+ ticks \(-?\d+ ms\)",
        r"^\s*(?:CONV_2D|FULLY_CONNECTED) took \d+ [num]s",
    )
    return any(map(doc.has, (*rows, _CSV_HEADER, _TAG_HEADER)))


def of_operators(doc: Document) -> tuple[list[TickEvent], list[Fault], SetAside]:
    """The rows of Log(). Where there are none, those of LogCsv(), which would say the same."""
    text = pl.col("text")
    for pattern in (_LOG, _CSV) if doc.has(_CSV_HEADER) else (_LOG,):
        lines = doc.frame.with_columns(cells=text.str.extract_groups(pattern)).unnest("cells")
        rows = lines.drop_nulls("tag")
        if pattern == _LOG:
            # Other lines of the firmware can have the same form, with another unit.
            is_known = pl.col("tag").str.contains(f"^{_KNOWN}$")
            units = rows.filter(is_known | pl.col("ms").is_not_null())["unit"]
            rows = rows.filter(unit=units[0]) if len(units) else rows.clear()
        events = [_event(row) for row in rows.iter_rows(named=True)]
        if events:
            is_broken = (
                text.str.contains(_BROKEN_ROW) & ~text.str.contains(_LOG) & ~text.str.contains(_CSV)
            )
            faults = unreadable_rows(lines.filter(is_broken)["line"].to_list())
            operators = [event for event in events if not re.search(_NO_OPERATOR, event.tag)]
            steps = [event.line for event in events if re.search(_NO_OPERATOR, event.tag)]
            return operators, faults + numbers_jump(_jumps(events)), SetAside(_STEP, steps)
    return [], [], SetAside(_STEP, [])


def _event(row: dict[str, str]) -> TickEvent:
    value, ms, number = int(row["value"]), row["ms"], row.get("number")
    return TickEvent(
        row["tag"],
        _unsigned(value),
        row.get("unit", "ticks"),
        int(ms) if ms and value >= 0 and int(ms) >= 0 else None,
        int(number) if number else None,
        int(row["line"]),
        row["text"],
    )


def _unsigned(value: int) -> int:
    """Some ports, and every table by tag, print the unsigned count with a sign."""
    return value + _OVERFLOW if value < 0 else value


def _jumps(events: list[TickEvent]) -> list[int]:
    """A CSV counts its rows from 0 each time that it is printed."""
    numbered = [(event.number, event.line) for event in events if event.number is not None]
    return [
        line
        for (before, _), (number, line) in pairwise([(-1, 0), *numbered])
        if number not in (0, before + 1)
    ]


def by_tag(doc: Document) -> list[tuple[list[TickEvent], int, float | None]]:
    """Each table of operators by tag: its rows, its last line, and its total."""
    tables: list[tuple[list[TickEvent], int, float | None]] = []
    for section in doc.sections(_TAG_HEADER):
        rows: list[TickEvent] = []
        total, last_line = None, section.last_line
        for number, text in section.lines[1:]:
            if found := _TAG_TOTAL.fullmatch(text):
                total, last_line = float(_unsigned(int(found[1]))), number
                break
            if found := _TAG_ROW.fullmatch(text):
                value = _unsigned(int(found["value"]))
                rows.append(TickEvent(found["tag"], value, "ticks", None, None, number, text))
        if not all(re.search(_NO_OPERATOR, event.tag) for event in rows):
            tables.append((rows, last_line, total))
    return tables
