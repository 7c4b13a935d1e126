"""The QNN HTP Analysis Summary (QHAS) in JSON, which qnn-profile-viewer makes of an op trace.

{"qnn_op": "/stem/Conv", "qnn_op_type": "Conv2d", "cycles": 90000,
 "num_dominant_path_cycles_htp_0": 30000, "dram_read": 2048, "vtcm_read": 8192, ...}
"""

from dataclasses import replace

from ....model import RECORD, Column, NoLayersError, build_layers, summed
from ...faults import rows_missing
from ...format import Part
from ...input import Document
from ...input.values import Json, amount, as_object, as_record, child, objects, stated, text, whole
from .traits import QNN_TRAITS

_COLUMNS = (
    Column(
        "thread_cycles",
        "Thread cycles",
        "count",
        "Cycles of all threads added up; Cycles has only those on the dominant path.",
        prominent=True,
    ),
    summed("vtcm_bytes", "VTCM traffic", "bytes", "On-chip memory read and written."),
    Column("htp_ops", "HTP ops", "count", "Pieces that the backend has cut the op into."),
)


def claims(doc: Document) -> bool:
    return doc.has_keys("htp_overall_summary")


def read(doc: Document) -> list[Part]:
    roots = (as_object(value) for value in doc.json_values)
    parts = [part for root in roots if (part := _part(child(root, "data")))]
    if not parts:
        raise NoLayersError("is a QHAS file without qnn_op_instances_nodes; open the whole file")
    return parts


def _part(data: Json) -> Part | None:
    rows = [_row(entry) for entry in objects(child(data, "qnn_op_instances_nodes"), "data")]
    if not rows:
        return None
    summary = next(iter(objects(child(data, "htp_overall_summary"), "data")), Json())
    count = whole(summary.get("qnn_nodes")) or 0
    fault = rows_missing(f"the file lists {len(rows)} ops, but its own count is {count}")
    facts = {
        "graph_execute_us": amount(summary.get("graph_execute_us")),
        "timeline_cycles": whole(summary.get("timeline_cycles")),
        "peak_vtcm_bytes": whole(summary.get("peak_vtcm_alloc")),
    }
    return Part(
        build_layers(rows, _COLUMNS),
        # Only what the NPU ran is traced, and the tool sorts the ops by their cost.
        traits=replace(QNN_TRAITS, run_order=False, omits_fallbacks=True),
        latency_us=amount(summary.get("time_us")) or None,
        facts=stated(facts),
        faults=(fault,) if len(rows) < count else (),
        extra_columns=_COLUMNS,
    )


def _row(entry: Json) -> Json:
    def moved(memory: str) -> int:
        return sum(whole(entry.get(f"{memory}_{way}")) or 0 for way in ("read", "write"))

    return {
        "name": text(entry.get("qnn_op")),
        "op": text(entry.get("qnn_op_type")),
        "unit": "NPU",
        # Threads work in parallel, so only the dominant path is a share of the latency.
        "cycles": whole(entry.get("num_dominant_path_cycles_htp_0")),
        "traffic_bytes": moved("dram"),
        "thread_cycles": whole(entry.get("cycles")),
        "vtcm_bytes": moved("vtcm"),
        "htp_ops": whole(entry.get("num_htp_ops")),
        RECORD: as_record(entry),
    }
