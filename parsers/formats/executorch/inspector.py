"""The Inspector's events, as CSV, TSV or a printed grid. They nest, and an event follows its parts.

event_block_name,event_name,avg (ms),is_delegated_op
Execute,"Convolution (NHWC, F32) IGEMM #1",0.27,True      a layer
Execute,DELEGATE_CALL,0.31,False                          holds the rows above it
Execute,native_call_mean.out,0.05,False                   a layer
Execute,OPERATOR_CALL,0.05,False                          the same again
Execute,Method::execute,0.37,False                        the latency
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

import polars as pl

from ....model import RECORD, InputError, build_layers
from ...faults import Fault, cut_off, note, unreadable_rows
from ...format import Part
from ...input import Document
from ...input.values import amount
from ...tables import CsvRow, CsvTable, find_table
from .traits import TRAITS

HEADER = r"(?i)event_name.*(?:avg|p50)|(?:avg|p50).*event_name"
_SCALES = {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6, "cycles": 1}
_SPREAD = {
    "min": "time_min_us",
    "max": "time_max_us",
    "p50": "time_median_us",
    "p90": "time_p90_us",
    "p10": "time_p10_us",
}
_LATENCIES = {"min": "min", "median": "p50", "p90": "p90", "max": "max"}
_LOADING = ("Method::init", "Program::load_method")
_NATIVE = "native_call_"
_RUNTIME = (_NATIVE, "OPERATOR_CALL", "DELEGATE_CALL", "Method::")
_AFTER_OP = re.compile(r" \(.*| #[0-9]+$|\.\w*out$")
_UNITS = {"xnnpack": "CPU", "vulkan|mps|cuda": "GPU", "qnn|ethos|neuro": "NPU"}
#: A backend can count in a unit of its own, which shows as parts that outlast their whole.
_MAX_PARTS_RATIO = 1.5


class _Event(NamedTuple):
    name: str
    is_delegated: bool
    backend: str | None
    #: In microseconds or cycles.
    cost: float
    #: The cost in each run, where the file has that.
    runs: list[float]
    row: CsvRow


def read(doc: Document) -> list[Part]:
    tables = (
        find_table(section, HEADER, lambda keys: "eventname" in keys, long_cells=True)
        for section in doc.sections(HEADER)
    )
    return [part for table in tables if table for part in _Reader(table).parts()]


class _Reader:
    def __init__(self, table: CsvTable) -> None:
        rows = takewhile(lambda row: not row.text.lstrip().startswith("╘"), table.rows)
        self._table = replace(table, rows=list(rows))
        units = [unit for unit in _SCALES if table.find(f"avg({unit})") is not None]
        if not units:
            raise InputError('has no column such as "avg (ms)"; write it with include_units=True')
        self._unit, self._scale = units[0], _SCALES[units[0]]
        self._cost = "cycles" if self._unit == "cycles" else "time_us"

    def parts(self) -> list[Part]:
        """One for each method that was run."""
        parts: list[Part] = []
        events: list[_Event] = []
        unreadable: list[int] = []
        blocks = self._texts("event_block_name")
        for row, block, event in zip(self._table.rows, blocks, self._events(), strict=True):
            if event is None:
                unreadable += [row.line] if len(row.cells) > 2 else []
            elif event.name == "Method::execute":
                parts.append(self._part(events, event, unreadable_rows(unreadable)))
                events, unreadable = [], []
            elif event.name not in _LOADING and block != "Default":
                events.append(event)
        if events:
            faults = [*unreadable_rows(unreadable), cut_off(events[-1].row.line)]
            parts.append(self._part(events, None, faults))
        return parts

    def _texts(self, title: str) -> list[str | None]:
        return self._table.texts(self._table.find(title))

    def _figure(self, row: CsvRow, title: str) -> float | None:
        return amount(
            self._table.number(row, self._table.find(f"{title}({self._unit})")), self._scale
        )

    def _events(self) -> Iterator[_Event | None]:
        """For each row, its event; None if it has none."""
        table = self._table
        titles = ("event_name", "is_delegated_op", "delegate_backend_name", "raw")
        averages = table.numbers(table.find(f"avg({self._unit})"))
        for row, average, name, flag, backend, raw in zip(
            table.rows, averages, *map(self._texts, titles), strict=True
        ):
            cost = amount(average, self._scale)
            if name is None or cost is None or len(row.cells) != len(table.header):
                yield None
                continue
            is_delegated = not name.startswith(_RUNTIME) if flag is None else flag.lower() == "true"
            yield _Event(name, is_delegated, backend, cost, self._runs(raw) if raw else [], row)

    def _runs(self, raw: str) -> list[float]:
        values = (amount(one, self._scale) for one in _items(raw))
        return [value for value in values if value is not None]

    def _part(self, events: list[_Event], whole: _Event | None, faults: list[Fault]) -> Part:
        layers, notes = _layer_events(events)
        has_delegate = any(one.is_delegated or one.name == "DELEGATE_CALL" for one in events)
        starts = self._table.find("start_time")
        counts = (len(one.runs or _items(self._table.text(one.row, starts))) for one in layers)
        runs = max(counts, default=1) or 1
        rows = [self._layer(event, has_delegate, runs) for event in layers]
        samples = None
        if runs > 1 and all(len(event.runs) == runs for event in layers):
            values = [
                (run, n, v) for n, one in enumerate(layers, 1) for run, v in enumerate(one.runs, 1)
            ]
            schema = {"run": pl.Int64, "index": pl.Int64, self._cost: pl.Float64}
            samples = pl.DataFrame(values, schema, orient="row")
        timed = whole if self._cost == "time_us" else None
        spread = {n: timed and self._figure(timed.row, title) for n, title in _LATENCIES.items()}
        return Part(
            build_layers(rows),
            # Until the first delegate, a cut file cannot show that its layers fell back.
            traits=replace(TRAITS, omits_fallbacks=whole is None and not has_delegate),
            runs=runs,
            samples=samples,
            sample_count=runs,
            latency_us=timed and timed.cost,
            latencies={name: time for name, time in spread.items() if time},
            run_latencies_us=tuple(timed.runs) if timed else (),
            faults=(*faults, *notes),
        )

    def _layer(self, event: _Event, has_delegate: bool, runs: int) -> dict[str, Any]:
        name = event.name.removeprefix(_NATIVE)
        is_native = not event.is_delegated and name != "DELEGATE_CALL"
        row = {
            "name": name,
            "op": _AFTER_OP.sub("", name),
            "unit": "CPU" if is_native else _unit_of(event.backend or ""),
            "kernel": "runtime" if is_native else event.backend or "delegate",
            "fallback": is_native and has_delegate,
            self._cost: event.cost,
            "line": event.row.line,
            RECORD: event.row.text,
        }
        if runs > 1 and self._cost == "time_us":
            row |= {column: self._figure(event.row, title) for title, column in _SPREAD.items()}
        return row


def _items(cell: str | None) -> list[str]:
    """The items of a list such as `[0.27, 0.31]`."""
    return cell.strip("[]").replace(",", " ").split() if cell else []


@lru_cache(maxsize=64)
def _unit_of(backend: str) -> str:
    units = (unit for pattern, unit in _UNITS.items() if re.search(pattern, backend, re.I))
    return next(units, "delegate")


def _layer_events(events: list[_Event]) -> tuple[list[_Event], list[Fault]]:
    """The innermost events, so that no time counts twice."""
    layers: list[_Event] = []
    inside: list[_Event] = []
    notes: list[Fault] = []
    for before, event in zip([None, *events], events, strict=False):
        if event.is_delegated:
            inside.append(event)
        elif event.name == "DELEGATE_CALL":
            if sum(one.cost for one in inside) > _MAX_PARTS_RATIO * event.cost:
                cause = "the delegate's own events outlast its call, so only the call is shown"
                notes, inside = [note(f"line {event.row.line}: {cause}")], []
            layers += inside or [event]
            inside = []
        elif event.name != "OPERATOR_CALL" or not (before and before.name.startswith(_NATIVE)):
            layers.append(event)
    return layers + inside, notes
