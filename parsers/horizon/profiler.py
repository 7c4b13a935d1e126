"""profiler.log, which hrt_model_exec perf writes on the board: two JSON objects, times in ms."""

import json
import re
from dataclasses import replace
from typing import Any

from ...model import RECORD, Column, Profile, build_layers
from ..input import Document, to_number
from .nodes import family
from .traits import BOARD_TRAITS

COMMAND = BOARD_TRAITS.how_to_get["time"]

_COLUMNS = (
    Column("task_setup_us", "Setup", "time", "Part of the time spent making the BPU's task."),
    Column(
        "bpu_core_us", "BPU core", "time", "Part of the time spent in the BPU core.", prominent=True
    ),
)
_STAGES = {"GenerateBpuTask": "task_setup_us", "BpuCoreProcess": "bpu_core_us"}
_TIMES = {"time_us": "avg_time", "time_min_us": "min_time", "time_max_us": "max_time"}
_TOTALS = {
    "bpu_time_us": "BPU_inference_time_cost",
    "cpu_time_us": "CPU_inference_time_cost",
    "task_pending_us": "TaskPendingTime",
    "task_running_us": "TaskRunningTime",
}


def claims(doc: Document) -> bool:
    return doc.has_keys("model_latency", "avg_time") or doc.has_keys("perf_result", "FPS")


def read(doc: Document) -> list[Profile]:
    profiles: list[Profile] = []
    head: dict[str, Any] = {}
    for value in doc.json_values:
        if hasattr(value, "keys"):
            head = value if "perf_result" in value else head
            if value.get("model_latency"):
                profiles.append(_profile(head | value))
                head = {}
    return profiles


def _profile(log: dict[str, Any]) -> Profile:
    result: dict[str, Any] = log.get("perf_result") or {}
    condition: dict[str, Any] = log.get("running_condition") or {}
    totals: dict[str, Any] = {}
    for key in ("chip_latency", "processor_latency", "task_latency"):
        totals |= log.get(key) or {}
    rows = [_row(name, entry) for name, entry in log["model_latency"].items()]
    times = {fact: _us(totals[k].get("avg_time")) for fact, k in _TOTALS.items() if k in totals}
    fps, threads = to_number(result.get("FPS")), _count(condition.get("thread_num"))
    facts = {"fps": fps and round(fps, 2), "threads": threads, **times}
    warnings = [f"{row['name']} has no average time" for row in rows if row["time_us"] is None][:5]
    found = sum(row["time_us"] or 0 for row in rows)
    printed = (times.get("bpu_time_us") or 0) + (times.get("cpu_time_us") or 0)
    # A BPU entry's own total may hold work that neither processor's total does.
    if found < 0.99 * printed:
        warnings.append(
            f"the entries add up to {found:,.10g} us, but BPU and CPU time to {printed:,.10g} us"
        )
    name = condition.get("model_name")
    return Profile(
        build_layers(rows, _COLUMNS),
        name=name if isinstance(name, str) else "",
        # With several threads, a frame also waits for the others.
        traits=replace(BOARD_TRAITS, sum_is_latency=(threads or 1) == 1),
        runs=_count(condition.get("frame_count")) or 1,
        latency_us=_us(result.get("average_latency")),
        facts={key: value for key, value in facts.items() if value is not None},
        warnings=tuple(warnings),
        partial=bool(warnings),
        extra_columns=_COLUMNS,
    )


def _row(name: str, entry: dict[str, Any]) -> dict[str, Any]:
    stages = {k: _us(stage.get("avg_time")) for k, stage in entry.items() if k.startswith("Stage")}
    # On J6, Total already holds the stages beside it.
    times = entry.get("Total", entry)
    row: dict[str, Any] = {column: _us(times.get(key)) for column, key in _TIMES.items()}
    if row["time_us"] is None and stages and None not in stages.values():
        row["time_us"] = sum(time or 0 for time in stages.values())
    row |= {col: time for k, time in stages.items() for end, col in _STAGES.items() if end in k}
    row |= {"name": name, RECORD: json.dumps({name: entry}, separators=(",", ":"))}
    if subgraph := re.search(r"_(?:subgraph|bpu_segment)_([0-9]{1,9})", name):
        row["subgraph"] = int(subgraph[1])
    # The runtime's own steps are on the CPU by design, not because the BPU lacks an operator.
    if name == "Preprocess":
        return row | {"op": name, "unit": "CPU", "op_family": "io"}
    if name.endswith("_layout_convert"):
        return row | {"op": "LayoutConvert", "unit": "CPU", "fallback": False}
    if "bpu_core_us" in row or re.match(r"(?:Node-\d{1,9}-)?BPU[-_]", name):
        return row | {"op": "Subgraph", "unit": "BPU"}
    # A CPU node is listed as its operator, an underscore and its name.
    op = re.match(r"(?:Node-\d{1,9}-(?:CPU-)?)?([A-Za-z][A-Za-z0-9]*)?", name)
    return row | {"op": op and op[1], "op_family": family(op and op[1]), "unit": "CPU"}


def _us(ms: object) -> float | None:
    value = to_number(ms)
    return round(value * 1000, 6) if value is not None and 0 <= value < 1e12 else None


def _count(number: object) -> int | None:
    value = to_number(number)
    return int(value) if value is not None and 1 <= value < 1e12 else None
