"""Arm Vela: the per-layer CSV of --verbose-performance, and the summary CSV that has its clock."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import polars as pl

from ..model import RECORD, Column, NoLayersError, Profile, Traits, build_layers, op_family
from .format import Format
from .input import CsvRow, CsvTable, Document, find_table, header_key
from .tables import merge_runs, unreadable_rows

_COMMAND = "vela --verbose-performance MODEL"
_CONSOLE = r"^\s*(?:Network summary for|Performance for NPU (?:Subgraph|Graph)) "

_COLUMNS = (
    Column("bound", "Bound by", "text", "Compute, or the memory with most cycles.", prominent=True),
    Column("mac_usage_pct", "MAC use", "percent", "Share of multipliers in use.", prominent=True),
    Column("sram_bytes", "SRAM", "bytes", "SRAM or staging memory in use.", prominent=True),
    Column("npu_cycles", "NPU cycles", "count", "Cycles of computing."),
    Column("sram_cycles", "SRAM cycles", "count", "Cycles of SRAM access."),
    Column("dram_cycles", "DRAM cycles", "count", "Cycles of DRAM access."),
    Column("on_chip_flash_cycles", "On-flash cycles", "count", "Cycles of on-chip flash access."),
    Column(
        "off_chip_flash_cycles", "Off-flash cycles", "count", "Cycles of external flash access."
    ),
)
# The "NPU" column holds cycles; it does not say where a layer runs.
_BOUNDS = {
    "npu_cycles": "compute",
    "sram_cycles": "SRAM",
    "dram_cycles": "DRAM",
    "on_chip_flash_cycles": "on-chip flash",
    "off_chip_flash_cycles": "off-chip flash",
}
_TITLES = {
    "cycles": ("Op Cycles",),
    "macs": ("MAC Count",),
    # The old layout has "Network%" twice, and the first is that of the cycles.
    "share": ("Network% (cycles)", "Network%"),
    "mac_usage_pct": ("Util% (MAC)", "Util%"),
    "sram_bytes": ("Staging Usage", "SRAM Usage"),
    "npu_cycles": ("NPU",),
    "sram_cycles": ("SRAM AC",),
    "dram_cycles": ("DRAM AC",),
    "on_chip_flash_cycles": ("OnFlash AC",),
    "off_chip_flash_cycles": ("OffFlash AC",),
}
_TEXTS = {
    "name": ("Name",),
    "op": ("Original Operator", "TFLite_operator", "TOSA_operator"),
    "kernel": ("NNG Operator",),
    "unit": ("Target",),
}
_TRAITS = Traits(
    label="Vela",
    estimates=frozenset({"cycles", "time_us", "latency_us", "mac_usage_pct", *_BOUNDS}),
    advice={
        "cpu-fallback": "Vela does not estimate CPU time, so measure it on the board. Its "
        "warnings name the constraint that each operator breaks, and --supported-ops-report "
        "lists them all. A model with integer inputs and outputs needs no Quantize at its ends.",
        "data-movement": "Remove Transpose, Pad and slicing where the graph allows, and export "
        "the model in NHWC.",
    },
    how_to_get={
        "time": "edgetui MODEL_per-layer.csv MODEL_summary_CONFIG.csv",
        "memory": "edgetui MODEL_per-layer.csv MODEL_summary_CONFIG.csv",
        "placement": "vela --show-cpu-operations MODEL",
    },
)

_Row = dict[str, Any]


def _is_layer_header(keys: list[str]) -> bool:
    return {"nngoperator", "opcycles", "name"} <= set(keys)


def _layer_table(doc: Document) -> CsvTable | None:
    return find_table(doc, "NNG.?Operator", _is_layer_header)


def _summary_table(doc: Document) -> CsvTable | None:
    return find_table(doc, "cycles.?total", lambda keys: {"coreclock", "cyclestotal"} <= set(keys))


def _claims(doc: Document) -> bool:
    if doc.starts_as_json:
        return False
    return bool(_layer_table(doc) or _summary_table(doc)) or doc.has(_CONSOLE)


def _read(doc: Document) -> list[Profile]:
    table = _layer_table(doc)
    profiles = [_to_profile(rows, bad) for rows, bad in _models(table) if rows] if table else []
    if profiles:
        return merge_runs(profiles)
    if _summary_table(doc):
        raise NoLayersError(
            "is a Vela summary, which has no layers; give it together with the _per-layer.csv "
            f"of the same build, which {_COMMAND} writes"
        )
    raise NoLayersError(f"is Vela output without layers; open the _per-layer.csv of {_COMMAND}")


def _models(table: CsvTable) -> Iterator[tuple[list[_Row], list[int]]]:
    """The rows of each model, and its unreadable lines.

    The old layout repeats the header for each NPU subgraph, and so do files that were joined.
    Only the shares tell the two apart: those of one model add up to 100%.
    """
    rows: list[_Row] = []
    bad: list[int] = []
    shares, subgraph = 0.0, 0
    for block in _blocks(table):
        found, unreadable = _read_block(block)
        share = sum(row["share"] or 0 for row in found)
        if shares + share > 101:
            yield rows, bad
            rows, bad, shares, subgraph = [], [], 0.0, 0
        rows += [row | {"subgraph": subgraph} for row in found]
        bad += unreadable
        shares, subgraph = shares + share, subgraph + 1
    yield rows, bad


def _blocks(table: CsvTable) -> list[CsvTable]:
    blocks = [CsvTable(table.header, [], table.delimiter)]
    for row in table.rows:
        is_header = "nng" in row.text.lower() and _is_layer_header([*map(header_key, row.cells)])
        if is_header:
            blocks.append(CsvTable(row.cells, [], table.delimiter))
        else:
            blocks[-1].rows.append(row)
    return blocks


def _read_block(table: CsvTable) -> tuple[list[_Row], list[int]]:
    figures = {name: table.find(*titles) for name, titles in _TITLES.items()}
    texts = {name: table.find(*titles) for name, titles in _TEXTS.items()}
    last = max(n for n, key in enumerate(table.keys) if key)
    rows: list[_Row] = []
    bad: list[int] = []
    for raw in table.rows:
        # Vela 4 and 5 quote nothing, so a comma in the name, which comes last, adds cells.
        tail = table.delimiter.join(raw.cells[last:]).rstrip(table.delimiter)
        row = raw._replace(cells=[*raw.cells[:last], tail])
        values = {name: _figure(table, row, name, place) for name, place in figures.items()}
        words = {name: table.text(row, place) for name, place in texts.items()}
        if len(raw.cells) > last and values["cycles"] is not None and words["kernel"]:
            rows.append(values | words | {"line": row.line, RECORD: row.text})
        elif words["kernel"] and sum(value is not None for value in values.values()) > 1:
            bad.append(row.line)
    return rows, bad


def _figure(table: CsvTable, row: CsvRow, name: str, place: int | None) -> float | None:
    # The old layout writes cycles with a fraction, so "whole" holds only for MACs and bytes.
    value = table.number(row, place, whole=name in ("macs", "sram_bytes"))
    return value if value is not None and 0 <= value < 1e13 else None


def _to_profile(rows: list[_Row], bad: list[int]) -> Profile:
    shares = [row.pop("share") for row in rows]
    several = rows[-1]["subgraph"] > 0
    layers = [_layer(row) | ({} if several else {"subgraph": None}) for row in rows]
    warnings = unreadable_rows(bad)
    # With no NPU work at all, every row claims 100%.
    if not bad and None not in shares and any(row["cycles"] for row in rows):
        total = sum(shares)
        if abs(total - 100) > 0.01 + min(0.005 * len(rows), 0.5):
            warnings.append(
                f"line {rows[-1]['line']}: the rows cover {total:.4g}% of the network's cycles, "
                "so some are missing or repeated"
            )
    return Profile(
        build_layers(layers, _COLUMNS),
        traits=_TRAITS,
        warnings=tuple(warnings),
        partial=bool(warnings),
        extra_columns=_COLUMNS,
    )


def _layer(row: _Row) -> _Row:
    # The old layout leaves CPU operators out. Calling its rows NPU would report "no fallbacks".
    unit = row["unit"] and row["unit"].upper()
    fused = not row["cycles"] and op_family(row["kernel"]) == "activation"
    op = row["kernel"] if fused or row["op"] in (None, "N/A", "None") else row["op"]
    layer = row | {"op": op, "unit": unit, "fallback": unit == "CPU"}
    if unit == "CPU":
        # Vela writes zeros here because it estimates nothing for the CPU.
        return layer | dict.fromkeys(_TITLES.keys() - {"share"})
    busiest = max(_BOUNDS, key=lambda name: row[name] or 0)
    return layer | {
        "bound": _BOUNDS[busiest] if row[busiest] else None,
        "mac_usage_pct": row["mac_usage_pct"] if row["cycles"] else None,
    }


def _join(profile: Profile, doc: Document) -> Profile | None:
    table, cycles = _summary_table(doc), profile.total("cycles") or 0
    if table is None or profile.latency_us is not None or _layer_table(doc):
        return None
    for row in table.rows:
        total, clock = (table.number(row, table.find(k)) for k in ("cycles_total", "core_clock"))
        if total is not None and clock and clock >= 1 and math.isclose(total, cycles, abs_tol=1):
            return _with_summary(profile, table, row, clock)
    return None


def _with_summary(profile: Profile, table: CsvTable, row: CsvRow, clock: float) -> Profile:
    def used(*areas: str) -> dict[str, int]:
        keys = {area: area.replace("-", "_") + "_memory_used" for area in areas}
        kib = {area: table.number(row, table.find(key)) for area, key in keys.items()}
        return {area: round(size * 1024) for area, size in kib.items() if size and 0 < size < 1e12}

    titles = {
        "device": "accelerator_configuration",
        "system_config": "system_config",
        "memory_mode": "memory_mode",
        "weights_in": "weights_storage_area",
        "feature_maps_in": "feature_map_storage_area",
    }
    facts = {
        key: text for key, title in titles.items() if (text := table.text(row, table.find(title)))
    }
    cycles = profile.total("cycles")
    return replace(
        profile,
        name=table.text(row, table.find("network")) or profile.name,
        layers=profile.layers.with_columns(time_us=pl.col("cycles") * 1e6 / clock),
        latency_us=cycles * 1e6 / clock if cycles else None,
        facts={**facts, "clock_mhz": clock / 1e6, "latency_covers": "NPU operators only"},
        ram=used("sram", "dram"),
        flash=used("on-chip flash", "off-chip flash"),
    )


FORMAT = Format("vela", _claims, _read, _join)
