"""The text reports of `stedgeai analyze`, `generate` and `validate`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model import RECORD, Profile
from ..input import Document, Line
from ..tables import merge_runs, total_mismatch
from . import report_tables as tables
from .columns import to_profile, with_outputs
from .report_summary import BANNER, Summary
from .report_tables import Table
from .values import Json

# Each occurs once in a report, so a second one begins another.
_TITLES = (BANNER, r"\s*Exec/report summary", r"\s*Model name -")
_PARTS = (tables.C_LAYERS, tables.EPOCHS, r"\s*Running the ST", r"\s*ST.AI Profiling", tables.TIMES)
# Longer than any line that is read, and short enough to bound the work of every pattern.
_MAX_LINE_CHARS = 2000


def read(doc: Document) -> list[Profile]:
    lines = [Line(number, text[:_MAX_LINE_CHARS]) for number, text in doc.lines]
    profiles: list[Profile] = []
    for report in _split(lines, _TITLES):
        found = [profile for part in _split(report, _PARTS) if (profile := _profile(part))]
        profiles += merge_runs(found, ["hw_cycles", "sw_cycles"])
    return profiles


def _split(lines: Sequence[Line], marks: Sequence[str]) -> Iterator[Sequence[Line]]:
    """Cut the lines wherever a mark recurs, or the first mark follows another."""
    pattern = re.compile("|".join(f"(?P<m{n}>{mark})" for n, mark in enumerate(marks)))
    seen: set[str | None] = set()
    start = 0
    for position, line in enumerate(lines):
        if match := pattern.match(line.text):
            if match.lastgroup in seen or (seen and match.lastgroup == "m0"):
                yield lines[start:position]
                start = position
                seen.clear()
            seen.add(match.lastgroup)
    yield lines[start:]


def _profile(lines: Sequence[Line]) -> Profile | None:
    summary = Summary(lines)
    # A run on the PC says nothing of the time on a board.
    timed = Table() if summary.on_target is False else tables.times(lines)
    nodes = tables.c_layers(lines)
    if nodes.rows:
        if not nodes.warnings and (total := summary.macs):
            found = sum(row["macs"] or 0 for row in nodes.rows)
            nodes.warnings += total_mismatch(found, *total, unit="MACs")
        table = _nodes_with_times(nodes, timed)
    else:
        table = _times_with_epochs(timed, tables.epoch_list(lines))
    if not table.rows:
        return None
    measured = bool(timed.rows or summary.on_target)
    warnings = list(table.warnings)
    if measured and not timed.rows and summary.duration_us is None:
        warnings.append(f"line {lines[-1].number}: the report ends before the board's times")
    ram, flash, pools = summary.memory()
    return replace(
        with_outputs(to_profile(table.rows), summary.outputs()),
        name=summary.name,
        runs=summary.samples if measured else 1,
        latency_us=summary.duration_us if measured else None,
        facts=summary.facts(),
        warnings=tuple(warnings),
        partial=bool(table.warnings),
        ram=ram,
        flash=flash,
        pools=pools,
    )


def _nodes_with_times(nodes: Table, timed: Table) -> Table:
    """The board numbers its nodes as `C-Layers` does, and knows only their runtime types."""
    warnings = nodes.warnings + timed.warnings
    if not timed.rows:
        return Table(nodes.rows, warnings)
    rows: dict[int, Json] = {row["c_id"]: row for row in timed.rows}
    for node in nodes.rows:
        run = rows.get(node["c_id"])
        if run and None not in (run.get("m_id"), node["m_id"]) and run["m_id"] != node["m_id"]:
            fault = f"line {run['line']}: the times are not those of the listed C layers"
            return Table(timed.rows, [*timed.warnings, f"{fault}, so only they are shown"])
        record = f"{node[RECORD]}\n{run[RECORD]}" if run else node[RECORD]
        rows[node["c_id"]] = (run or {}) | node | {"op_family": None, RECORD: record}
    if len(nodes.rows) != len(timed.rows) and not warnings:
        warnings.append(f"the report lists {len(nodes.rows)} layers but times {len(timed.rows)}")
    return Table([rows[c_id] for c_id in sorted(rows)], warnings)


def _times_with_epochs(timed: Table, listed: Table) -> Table:
    """One timed block can run many epochs, so where there are times, the blocks are the layers."""
    if not timed.rows:
        return Table(listed.rows, listed.warnings + timed.warnings)
    kept = ("mapping", "unit", "fallback", "op", "op_family", "operators")
    details = {row["epoch"]: {key: row.get(key) for key in kept} for row in listed.rows}
    return Table([row | details.get(row.get("epoch"), {}) for row in timed.rows], timed.warnings)
