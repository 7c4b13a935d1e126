"""*_subgraph_N.json: the compiler's estimates, which are the only cost per BPU layer.

{"summary": {"latency (us)": 400.0, "layer details": [["layer", "ops", ...],
 ["/stem/Conv", "60,000", "[1,8,8,16]", "[1,8,8,16]", "120 us (30.0% of model)", "0", ...]]}}
"""

import re
from typing import Any

from ....model import RECORD, Column, InputError, NoLayersError, build_layers, summed
from ...faults import rows_missing
from ...format import Part
from ...input import Document
from ...input.values import Json, amount, as_list, as_record, child, children, text
from .traits import ESTIMATE_TRAITS

COLUMNS = (
    Column(
        "load_store_us",
        "Load/store",
        "time",
        "Estimated memory traffic; it overlaps with computing, so never add the two.",
        prominent=True,
    ),
    summed("ops", "Operations", "count", "Operations as the compiler counts them, two per MAC."),
    Column("aligned_shape", "Aligned", "text", "Output shape after padding for the BPU."),
    Column("active_from_us", "From", "time", "When the layer starts; layers overlap."),
    Column("active_to_us", "Until", "time", "When the layer ends; layers overlap."),
)

_FACTS = {
    "device": "BPU march",
    "fps": "FPS",
    "ddr_per_frame_bytes": "DDR bytes per frame",
    "hbdk_version": "HBDK version",
}
_NUMBER = r"[0-9][0-9,]{0,18}(?:\.[0-9]{1,9})?"
_MICROSECONDS = {"ns": 0.001, "us": 1, "ms": 1000, "s": 1_000_000}


def claims(doc: Document) -> bool:
    return doc.starts_as_json and doc.has_keys("summary", "BPU march")


def read(doc: Document) -> Part:
    summary = child(doc.json_with("summary"), "summary")
    table = children(summary, "layer details")
    if len(table) < 2:
        raise NoLayersError(
            "is a Horizon subgraph estimate without layer details; build again with "
            "debug: True under compiler_parameters"
        )
    titles = as_list(table[0])
    if "layer" not in titles:
        raise InputError('has "layer details" whose first row is not their header')
    cells = [as_list(row) for row in table[1:]]
    whole = [
        dict(zip(map(str, titles), row, strict=True)) for row in cells if len(row) == len(titles)
    ]
    rows = [_row(row) for row in whole]
    unreadable = len(cells) - sum(row["time_us"] is not None for row in rows)
    faults = (
        [rows_missing(f"{unreadable} of the layers have no readable cost")] if unreadable else []
    )
    if not rows:
        raise InputError('has "layer details" without one readable row')
    name = text(summary.get("model name")) or ""
    number = re.search(r"_subgraph_([0-9]{1,9})$", name)
    facts = {key: text(summary.get(at)) or amount(summary.get(at)) for key, at in _FACTS.items()}
    return Part(
        build_layers([row | {"subgraph": number and int(number[1])} for row in rows], COLUMNS),
        name=name,
        traits=ESTIMATE_TRAITS,
        latency_us=amount(summary.get("latency (us)")) or amount(summary.get("latency (ms)"), 1000),
        facts={key: value for key, value in facts.items() if value is not None},
        extra_columns=COLUMNS,
        faults=tuple(faults),
    )


def _row(cells: Json) -> dict[str, Any]:
    name = text(cells.get("layer")) or ""
    ops = _number(str(cells.get("ops", "")))
    period = re.match(rf"({_NUMBER}) ~ ({_NUMBER}) (\w+)", str(cells.get("active period of time")))
    # The file has no operator types, but PyTorch ends each name with one.
    op = re.search(r"/([A-Z][A-Za-z]+)(?:_[0-9]+)?$|^([A-Z][a-z][A-Za-z]*)_[0-9]+$", name)
    return {
        "name": name,
        "op": op and (op[1] or op[2]),
        "unit": "BPU",
        "time_us": _time_us(str(cells.get("computing cost (no DDR)"))),
        "load_store_us": _time_us(str(cells.get("load/store cost"))),
        "ops": ops,
        "output_shapes": _shape(cells.get("original output shape")),
        "aligned_shape": _shape(cells.get("aligned output shape")),
        "active_from_us": period and _time_us(f"{period[1]} {period[3]}"),
        "active_to_us": period and _time_us(f"{period[2]} {period[3]}"),
        RECORD: as_record(cells),
    }


def _number(cell: str) -> float | None:
    return float(cell.replace(",", "")) if re.fullmatch(_NUMBER, cell) else None


def _time_us(cell: str) -> float | None:
    """`51 us (1.1% of model)`, a bare `0`, or `<1 us`, which is taken as the middle."""
    if found := re.match(rf"(< ?)?({_NUMBER}) ?([num]?s)\b", cell):
        return (_number(found[2]) or 0) * _MICROSECONDS[found[3]] / (2 if found[1] else 1)
    return 0.0 if cell.strip() == "0" else None


def _shape(cell: object) -> str | None:
    shape = text(cell)
    return shape and shape.replace("[", "(").replace("]", ")")
