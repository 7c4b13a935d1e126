"""Decode the events of a Chrome trace that have a duration.

{"traceEvents": [{"ph": "X", "cat": "op", "name": "stem", "pid": 1, "tid": 1, "ts": 5, "dur": 410}]}
"""

from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

import msgspec
import polars as pl

from ..model import InputError
from .faults import Fault, Harm, rows_missing
from .input import Document
from .input.values import Json, as_list, as_object, as_record
from .nesting import Nest, Span, by_time

_LATEST = 1e19


class Event(msgspec.Struct, gc=False):
    ph: str = ""
    name: str = ""
    cat: str = ""
    pid: int | str = 0
    tid: int | str = 0
    ts: float = -_LATEST
    dur: float = -1
    #: Most of a trace's bytes. Only those that are needed are decoded.
    args: msgspec.Raw = msgspec.Raw(b"null")

    @property
    def arguments(self) -> Json:
        try:
            return as_object(msgspec.json.decode(self.args))
        except (ValueError, RecursionError):
            return {}

    @property
    def record(self) -> str:
        return msgspec.json.encode(self).decode(errors="replace")


class _File(msgspec.Struct, rename="camel"):
    trace_events: list[Event]
    device_properties: Any = None
    other_data: Any = None


class Trace(NamedTuple):
    #: In the order of lane and start. Of two that start together, the longer is first.
    events: list[Event]
    #: `name`, `cat`, `lane`, `start`, `dur` and `at`, the position, of each event.
    frame: pl.DataFrame
    faults: list[Fault]
    devices: Any
    other_data: Json


def is_pytorchs(doc: Document) -> bool:
    """The profiler of 2021 has other names for its categories."""
    return b"cpu_op" in doc.data or (b"aten::" in doc.data and b'"Operator"' in doc.data)


def read_trace(doc: Document) -> Trace:
    """Raises InputError if the JSON is cut off or broken."""
    file, faults = _decoded(doc)
    doc.report(0.4)
    events = [event for event in file.trace_events if event.ph == "X"]
    paired, unpaired = _paired([event for event in file.trace_events if event.ph in ("B", "E")])
    events += paired
    lanes: dict[object, int] = {}
    frame = pl.DataFrame(
        {
            "name": list(map(attrgetter("name"), events)),
            "cat": list(map(attrgetter("cat"), events)),
            "lane": [lanes.setdefault((event.pid, event.tid), len(lanes)) for event in events],
            "start": list(map(attrgetter("ts"), events)),
            "dur": list(map(attrgetter("dur"), events)),
        },
        {
            "name": pl.String,
            "cat": pl.String,
            "lane": pl.Int64,
            "start": pl.Float64,
            "dur": pl.Float64,
        },
    )
    usable = frame.with_row_index("at").filter(
        pl.col("dur").is_between(0, 1e13), pl.col("start").abs() < _LATEST
    )
    if lacking := frame.height - usable.height + unpaired:
        faults.append(rows_missing(f"{lacking:,} of the trace's events lack their start or end"))
    usable = usable.sort(
        "lane", "start", "dur", descending=[False, False, True], maintain_order=True
    )
    positions: list[int] = usable["at"].to_list()
    events = [events[at] for at in positions]
    doc.report(0.6)
    usable = usable.drop("at").with_columns(at=pl.int_range(pl.len()))
    return Trace(events, usable, faults, file.device_properties, as_object(file.other_data))


def _decoded(doc: Document) -> tuple[_File, list[Fault]]:
    data = doc.data
    with suppress(ValueError, RecursionError):
        return _as_file(msgspec.json.decode(data, type=_File | list[Event], strict=False)), []
    # The format lets a writer leave out the last bracket.
    with suppress(ValueError, RecursionError):
        events = msgspec.json.decode(data.rstrip(b", \t\r\n") + b"]", type=list[Event])
        return _File(events), [
            Fault(Harm.END_MISSING, "the trace lacks its end, and may be cut off")
        ]
    for value in doc.json_values:
        if as_list(value) or "traceEvents" in as_object(value):
            try:
                text = as_record(value)
                return _as_file(
                    msgspec.json.decode(text, type=_File | list[Event], strict=False)
                ), []
            except ValueError as error:
                raise InputError(f"is a damaged trace: {error}") from error
    raise InputError('no JSON object has "traceEvents" at its top level; is the start cut off?')


def _as_file(decoded: _File | list[Event]) -> _File:
    return decoded if isinstance(decoded, _File) else _File(decoded)


def _paired(events: list[Event]) -> tuple[list[Event], int]:
    """Each `E` ends the latest open `B` of its lane. Also returns how many are left over."""
    whole: list[Event] = []
    begun: dict[object, list[Event]] = {}
    for event in sorted(events, key=attrgetter("ts")):
        own = begun.setdefault((event.pid, event.tid), [])
        if event.ph == "B":
            own.append(event)
            whole.append(event)
            event.dur = -1
        elif own:
            start = own.pop()
            start.ph, start.dur = "X", event.ts - start.ts
    ended = sum(event.ph == "X" for event in whole)
    return whole, len(events) - len(whole) - ended


def nested(events: pl.DataFrame) -> Nest:
    """An event is inside the one that runs at its middle: rounding makes neighbours overlap."""
    half = pl.col("dur") / 2
    spans = events.select("lane", pl.col("start") + half, half.alias("half"))
    return by_time(map(Span, *(column.to_list() for column in spans)))
