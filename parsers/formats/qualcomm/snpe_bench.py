"""The benchmark_stats CSV of snpe_bench, which has four columns for each runtime that was timed.

,, ,GPU_timing(2 runs), , , ,DSP_timing(2 runs), , ,
,, ,avg (us),max (us),min (us),runtime,avg (us),max (us),min (us),runtime
,,layer_001 (Name:Conv_0 Type:convolutional),800,810,790,GPU,350,360,340,DSP
"""

import re
from dataclasses import replace

from ....model import RECORD, NoLayersError, build_layers
from ...faults import cut_off, numbers_jump, unreadable_rows
from ...format import Part
from ...input import Document
from ...input.values import Json, amount, stated, whole
from ...tables import CsvTable, find_header, find_table
from .traits import SNPE_TRAITS

_HINT = r"_timing ?\([0-9]+ runs?\)"
_RUNTIME = re.compile(r"(\w{1,60})_timing ?\(([0-9]{1,9}) runs?\)")
_LAYER = re.compile(r"layer_([0-9]{1,9})(?: \(Name:(.*) Type:(.*)\))?")


def claims(doc: Document) -> bool:
    return find_header(doc, _HINT, _is_header) is not None


def find(doc: Document) -> CsvTable | None:
    return find_table(doc, _HINT, _is_header)


def _is_header(keys: list[str]) -> bool:
    return any("timing(" in key for key in keys)


def read(table: CsvTable, doc: Document) -> list[Part]:
    starts = {
        n: match for n, title in enumerate(table.header) if (match := _RUNTIME.fullmatch(title))
    }
    # The rows are named in the column before the first runtime's.
    labels = [label or "" for label in table.texts(min(starts, default=1) - 1)]
    model = doc.first(r'^"?Name"?[,;\t]"?([^,;\t"]+)')
    version = doc.first(r"SNPE SDK version:.?[,;\t]([\w.]+)")
    parts: list[Part] = []
    for start, title in starts.items():
        if part := _part(table, labels, start):
            name = f"{model} {title[1]}" if model else title[1]
            facts = stated({"runtime": title[1], "snpe_version": version})
            traits = replace(SNPE_TRAITS, target_unit=_unit_asked_for(title[1]))
            parts.append(
                replace(part, name=name, runs=whole(title[2]) or 1, facts=facts, traits=traits)
            )
    if not parts:
        raise NoLayersError(
            "is an snpe_bench report without layers; set ProfilingLevel to detailed"
        )
    return parts


def _unit_asked_for(runtime: str) -> str | None:
    return runtime[:3] if runtime[:3] in ("GPU", "DSP") else None


def _part(table: CsvTable, labels: list[str], start: int) -> Part | None:
    rows: list[Json] = []
    numbers: list[int] = []
    bad: list[int] = []
    latency_us = None
    width = max(n for n, title in enumerate(table.header) if _RUNTIME.fullmatch(title)) + 4
    columns = [map(amount, table.numbers(start + n, whole=True)) for n in range(3)]
    for label, row, time_us, max_us, min_us in zip(labels, table.rows, *columns, strict=True):
        layer = _LAYER.fullmatch(label[:2000])
        if label == "Total Inference Time":
            latency_us = time_us or None
        elif layer and time_us is not None and len(table.text(row, width - 1) or "") > 2:
            times = {"time_us": time_us, "time_max_us": max_us, "time_min_us": min_us}
            names = {"name": layer[2] or label, "op": layer[3], "unit": table.text(row, start + 3)}
            rows.append(times | names | {"line": row.line, RECORD: row.text})
            numbers.append(int(layer[1]))
        elif label.startswith("layer"):
            bad.append(row.line)
    if not rows:
        return None
    jumps = [
        row["line"]
        for row, n, before in zip(rows, numbers, [-1, *numbers], strict=False)
        if n != before + 1
    ]
    faults = unreadable_rows(bad) or numbers_jump(jumps)
    if table.loose_last_line:
        faults.append(cut_off(table.loose_last_line))
    return Part(build_layers(rows), latency_us=latency_us, faults=tuple(faults))
