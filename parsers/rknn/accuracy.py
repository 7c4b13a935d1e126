"""error_analysis.txt, which accuracy_analysis() writes."""

import re
from dataclasses import replace
from itertools import pairwise
from typing import Any

from ...model import RECORD, Column, OutputCosine, Profile, build_layers
from ..input import Document, Line, to_number
from ..tables import cut_off, left_out, unreadable_rows
from .traits import TRAITS

HEADER = r"^\s*layer_name\s+(?:simulator|quant)_error"

_COLUMNS = (
    Column(
        "simulator_cosine",
        "Simulator",
        "cosine",
        "Simulator against the float model, error so far included.",
        prominent=True,
    ),
    Column(
        "simulator_single_cosine",
        "Sim. alone",
        "cosine",
        "Simulator against the float model, this layer alone.",
        prominent=True,
    ),
    Column(
        "runtime_cosine", "Board", "cosine", "Board against the float model, error so far included."
    ),
    Column(
        "runtime_vs_simulator_cosine",
        "Board/sim.",
        "cosine",
        "Board against the simulator; low values suggest a runtime fault.",
        prominent=True,
    ),
    Column(
        "simulator_distance",
        "Sim. dist.",
        "number",
        "Euclidean distance beside the simulator's cosine.",
    ),
    Column(
        "simulator_single_distance",
        "Alone dist.",
        "number",
        "Euclidean distance for this layer alone.",
    ),
    Column(
        "runtime_distance", "Board dist.", "number", "Euclidean distance beside the board's cosine."
    ),
    Column(
        "runtime_vs_simulator_distance",
        "Board/sim. dist.",
        "number",
        "Euclidean distance of board and simulator.",
    ),
)
# The oldest layout has the two runtime columns the other way round, so go by their titles.
_SERIES = {
    "per_layer": "simulator_single",
    "single": "simulator_single",
    "golden_err": "runtime",
    "simu_err": "runtime_vs_simulator",
    "single_sim": "runtime_vs_simulator",
}
_VALUE = re.compile(r"-?\d+\.\d*(?:e[+-]?\d+)?|-?\d+e[+-]?\d+|-?(?:[a-z]{1,2}_)?(?:nan|inf)")
_OP = re.compile(r"\[(\w+)\]")


def read(doc: Document) -> list[Profile]:
    starts = doc.frame["text"].str.contains(HEADER).arg_true().to_list()
    tables = (_read_table(doc.lines[a:b]) for a, b in pairwise([*starts, doc.frame.height]))
    return [table for table in tables if table]


def _read_table(lines: list[Line]) -> Profile | None:
    head = [line for line in lines[1:8] if re.match(r"\s*(?:entire|cos)\s", line.text)]
    if not head:
        return None
    entire = iter(("simulator", "runtime"))
    series = [_SERIES.get(title) or next(entire, "") for title in head[0].text.split()]
    measures = ("cosine", "distance") if "euc" in head[-1].text else ("cosine",)
    names = [f"{name}_{measure}" for name in series for measure in measures]
    body = lines[lines.index(head[-1]) + 1 :]
    rows, bad, elided = _read_rows(body, names, 2 * len(measures))
    if not rows:
        return None
    found = [name for name in ("runtime", "simulator") if any(f"{name}_cosine" in r for r in rows)]
    for row in rows:
        row["cosine"] = row.get(f"{found[0]}_cosine") if found else None
    warnings = unreadable_rows(bad) + [left_out(n) for n in elided]
    last = rows[-1]
    # The last row is a model output, and so has every figure.
    if last["cosine"] is None and "invalid" not in last:
        warnings.append(cut_off(last["line"]))
    partial = bool(warnings)
    if invalid := [row["line"] for row in rows if "invalid" in row]:
        warnings.append(
            f"line {invalid[0]}: nan or inf in place of a figure ({len(invalid)} in all)"
        )
    final = None if partial else last["cosine"]
    return Profile(
        build_layers(rows, _COLUMNS),
        traits=replace(TRAITS, cosine_series=tuple(f"{name}_cosine" for name in found)),
        extra_columns=_COLUMNS,
        warnings=tuple(warnings),
        partial=partial,
        # The file does not mark outputs, but its last tensor is certainly one.
        outputs=() if final is None else (OutputCosine(last["name"], final),),
        invalid_outputs=(last["name"],) if last["cosine"] is None and "invalid" in last else (),
    )


def _read_rows(
    body: list[Line], names: list[str], group: int
) -> tuple[list[dict[str, Any]], list[int], list[int]]:
    """The rows, the lines of broken rows, and the lines of `...` between rows."""
    rows: list[dict[str, Any]] = []
    bad: list[int] = []
    elided: list[int] = []
    # A bare name is a fused layer if figures follow it, and otherwise a word after the table.
    pending: list[dict[str, Any]] = []
    tagged = any(_OP.match(line.text.lstrip()) for line in body[:6])
    for number, text in body:
        words = text.replace("|", " ").split()
        if words == ["..."]:
            elided.append(number)
        if not words or not re.search(r"\w", words[0]):
            continue
        op = _OP.fullmatch(words[0])
        words = words[1:] if op else words
        count = next(
            (n for n, w in enumerate(reversed(words[1:])) if not _VALUE.fullmatch(w)), None
        )
        count = max(len(words) - 1, 0) if count is None else count
        name, values = words[: len(words) - count], words[len(words) - count :]
        if (tagged and not op) or (len(name) != 1 and not (op and values)):
            if rows and any(map(_VALUE.fullmatch, words)) and (op or len(values) >= group):
                bad.append(number)
            continue
        if count % group or count > len(names):
            bad.append(number)
            continue
        row: dict[str, Any] = {"name": " ".join(name), "op": op and op[1], "line": number}
        row |= zip(names, map(to_number, values), strict=False)
        if markers := [value for value in values if to_number(value) is None]:
            row["invalid"] = markers[0]
        pending.append(row | {RECORD: text})
        if values or op:
            rows += pending
            pending.clear()
    return rows, bad, [number for number in elided if rows and number < rows[-1]["line"]]
