"""Rockchip RKNN: layer tables from eval_perf, builds and the runtime, and accuracy_analysis."""

from dataclasses import replace

from ...model import NoLayersError, Profile
from ..format import Format
from ..input import Document
from ..tables import merge_runs
from . import accuracy, facts, perf_csv, perf_table

_PERF_COMMAND = "call init_runtime(perf_debug=True) and eval_perf(), or set RKNN_LOG_LEVEL=4"
_WITHOUT_LAYERS = {
    facts.MEMORY_HEADING: "RKNN eval_memory output, which has totals but no layers",
    r"^\s*Layer ID\s+Name\s+Operator": "an RKNN-Toolkit 1 table, which edgetui does not read",
    r"(?:Feature|Const) Tensor Information Table": "an RKNN log with tensor tables only",
    r"OpType\s+Call ?Number": "RKNN's ranking of operator types, without the layer table above it",
    r"^\s*RKNN Runtime Information|^\s*Total Time\(us\): *\d": "an RKNN log without a layer table",
}


def _claims(doc: Document) -> bool:
    marks = (perf_table.HEADER, perf_csv.ROW, accuracy.HEADER, *_WITHOUT_LAYERS)
    return not doc.starts_as_json and doc.has("|".join(f"(?:{mark})" for mark in marks))


def _read(doc: Document) -> list[Profile]:
    timed = merge_runs(perf_table.read(doc) or perf_csv.read(doc), ["mac_usage_pct"])
    profiles = facts.with_memory(timed, doc) + accuracy.read(doc)
    if not profiles:
        found = (what for mark, what in _WITHOUT_LAYERS.items() if doc.has(mark))
        what = next(found, "RKNN output without one readable layer")
        raise NoLayersError(f"is {what}; for a per-layer report with Toolkit2, {_PERF_COMMAND}")
    shared = facts.versions(doc)
    return [replace(profile, facts={**shared, **profile.facts}) for profile in profiles]


FORMAT = Format("rknn", _claims, _read)
