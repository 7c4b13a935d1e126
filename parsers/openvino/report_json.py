"""The counter reports that benchmark_app writes with -json_stats."""

from dataclasses import replace
from typing import Any

import orjson

from ...model import NoLayersError, Profile
from ..input import Document
from .counters import Row, Table, Total, read_status, read_time_us, to_profiles

_DETAILED, _AVERAGE = "detailed_performance", "avg_performance"


def claims(doc: Document) -> bool:
    return doc.has_keys(_DETAILED) or doc.has_keys(_AVERAGE)


def read(doc: Document) -> list[Profile]:
    if not claims(doc):
        return []
    doc.json_with(_DETAILED if doc.has_keys(_DETAILED) else _AVERAGE)
    reports = [v for v in doc.json_values if hasattr(v, "keys") and {_DETAILED, _AVERAGE} & set(v)]
    return [profile for report in reports for profile in _read_report(report)]


def _read_report(report: dict[str, Any]) -> list[Profile]:
    requests: list[Any] = report[_DETAILED] if _DETAILED in report else [report[_AVERAGE]]
    sortable = report.get("report_type") == "sorted"
    if _DETAILED not in report and not sortable and _lost_its_nodes(requests[0]["nodes"]):
        raise NoLayersError(
            "is an average report with only its first node, as Python's benchmark_app writes it; "
            "run it with -report_type detailed_counters, or without -json_stats"
        )
    tables = [_table(request, sortable) for request in requests]
    profiles = to_profiles(tables)
    nodes = sum(len(request["nodes"]) for request in requests)
    if lost := nodes - sum(len(table.rows) for table in tables):
        warning = f"nodes without a readable status and time are left out: {lost} of {nodes}"
        return [replace(p, warnings=(warning, *p.warnings), partial=True) for p in profiles]
    return profiles


def _lost_its_nodes(nodes: list[Any]) -> bool:
    """Only the Python tool has this fault, and only it writes times as strings."""
    return len(nodes) == 1 and isinstance(nodes[0]["real_time"], str)


def _table(request: dict[str, Any], sortable: bool) -> Table:
    rows = [row for node in request["nodes"] if (row := _row(node))]
    total_us = read_time_us(request.get("total_real_time"))
    return Table(rows, total=None if total_us is None else Total(total_us, None), sortable=sortable)


def _row(node: dict[str, Any]) -> Row | None:
    keys = ("name", "status", "node_type", "exec_type")
    name, status, op, kernel = (text if isinstance(text := node.get(k), str) else "" for k in keys)
    status, time_us = read_status(status), read_time_us(node.get("real_time"))
    if status is None or time_us is None:
        return None
    cpu_time_us = read_time_us(node.get("cpu_time"))
    return Row(name, status, op, kernel, time_us, cpu_time_us, None, orjson.dumps(node).decode())
