"""`*_c_info.json`: a Cortex-M graph, a Neural-ART graph, or the times of an N6 validation."""

import re
from collections import Counter
from dataclasses import replace

import orjson

from ...model import RECORD, NoLayersError, Profile
from . import epochs, facts
from .buffers import Buffers
from .columns import split_cycles, to_profile, with_outputs
from .pools import Pools, footprint
from .traits import NEURAL_ART_TRAITS, TRAITS
from .values import Facts, Json, amount, child, children, text, whole

GRAPHS = "graphs"
TIMES = "aton_execution_time"


def read_graph(root: Json) -> Profile:
    graphs = children(root, GRAPHS)
    graph: Json = graphs[0]
    nodes: list[Json] = children(graph, "nodes")
    pools = Pools(children(root, "memory_pools"))
    buffers = Buffers(children(root, "buffers"), graph, pools)
    # Pool names prove nothing: a CPU-only build can be given the N6's pool file.
    neural_art = bool(root.get("power_estimates")) or any(n.get("subgraph_nodes") for n in nodes)
    rows = _epoch_rows(root, nodes, buffers, pools) if neural_art else _cpu_rows(nodes, buffers)
    if not rows:
        raise NoLayersError("is an ST c_info.json whose graph is empty; run stedgeai generate")
    warnings = buffers.warnings()
    if len(graphs) > 1:
        warnings.append(f"only the first of the file's {len(graphs)} graphs is shown")
    holding = buffers.pool_names()
    ram, flash = footprint(root, pools.all)
    profile = _described(to_profile(rows, NEURAL_ART_TRAITS if neural_art else TRAITS), root)
    return replace(
        profile,
        name=profile.name or text(graph.get("name")) or "",
        warnings=tuple(warnings),
        partial=len(graphs) > 1,
        ram=ram,
        flash=flash,
        pools=tuple(p for p in pools.all if p.used_bytes or p.capacity_bytes or p.name in holding),
        buffers=buffers.frame(max(row["epoch"] or 0 for row in rows)),
    )


def read_times(root: Json) -> Profile:
    """The entries have no names, and their positions are not epoch numbers."""
    rows: list[Json] = []
    for position, entry in enumerate(children(root, TIMES)):
        duration_ms = amount(entry["duration_ms"])
        row = split_cycles([whole(counter) for counter in children(entry, "counters")])
        rows.append(
            row
            | {
                "name": f"block_{position}",
                "c_id": position,
                "time_us": None if duration_ms is None else round(duration_ms * 1000, 6),
                "cycles": whole(entry.get("cycles")) or row.get("cycles"),
                RECORD: orjson.dumps(entry).decode(),
            }
        )
    untimed = sum(row["time_us"] is None for row in rows)
    warnings = (f"{untimed} of {len(rows)} entries have no valid duration",) if untimed else ()
    return replace(_described(to_profile(rows), root), warnings=warnings, partial=bool(untimed))


def _cpu_rows(nodes: list[Json], buffers: Buffers) -> list[Json]:
    rows: list[Json] = []
    for position, node in enumerate(nodes):
        operands = buffers.link(node, position + 1)
        attributes = child(node, "attributes")
        op = _op(node)
        # Text reports print the operation too, and "Eltwise" alone says little.
        operation = text(attributes.get("operation")) if op == "Eltwise" else None
        softmax = op == "Nonlinearity" and "softmax" in str(attributes.get("nonlinearity"))
        rows.append(
            _common(node)
            | operands.columns()
            | {
                "op": f"{op}/{operation}" if operation else op,
                "op_family": "softmax" if softmax else None,
                "unit": "CPU",
                "epoch": operands.tick,
                "c_id": position,
                "m_id": ", ".join(map(str, children(node, "original_nodes"))) or None,
                "attributes": ", ".join(f"{k}={v}" for k, v in attributes.items()) or None,
            }
        )
    return rows


def _epoch_rows(root: Json, nodes: list[Json], buffers: Buffers, pools: Pools) -> list[Json]:
    estimates = {entry["node_id"]: entry for entry in children(root, "power_estimates")}
    traffic: Counter[object] = Counter()
    off_chip: Counter[object] = Counter()
    for access in children(root, "memory_accesses"):
        moved = (whole(access.get("reads")) or 0) + (whole(access.get("writes")) or 0)
        traffic[access["node_id"]] += moved
        off_chip[access["node_id"]] += moved * pools.is_off_chip(access.get("mpool_id"))
    rows: list[Json] = []
    for position, node in enumerate(nodes):
        inner: list[Json] = children(node, "subgraph_nodes")
        work = [part for part in inner if _op(part) not in ("Param", "Return")]
        if not work and (inner or position in (0, len(nodes) - 1)):
            continue
        number = re.fullmatch(r"epoch_([0-9]{1,9})", text(node.get("name")) or "")
        row = _common(node) | buffers.link(node, len(rows) + 1).columns()
        row |= epochs.placement(text(node.get("mapping")))
        row |= epochs.operators(
            [_op(part) or "?" for part in work], [text(part.get("name")) or "?" for part in work]
        )
        row |= _estimates(estimates.get(node["id"], {}), software=row["fallback"])
        row["epoch"] = int(number[1]) if number else position
        row["traffic_bytes"] = traffic.get(node["id"])
        row["off_chip_traffic_bytes"] = off_chip.get(node["id"])
        rows.append(row)
    buffers.adopt_aliases({row["epoch"]: index for index, row in enumerate(rows, 1)})
    return rows


def _estimates(entry: Json, software: bool) -> Json:
    return {
        # The compiler does not model the CPU, so its figure for a software epoch is no cost.
        "cycles": None if software else whole(entry.get("max_cycles")),
        "operations": whole(entry.get("ops")),
        "compute_cycles": whole(entry.get("compute_cycles")),
        "max_cycles": whole(entry.get("max_cycles")),
        "npu_power_mw": amount(entry.get("average_acc_power_mw")),
        "memory_power_mw": amount(entry.get("average_memory_power_mw")),
    }


def _common(node: Json) -> Json:
    return {
        "name": text(node.get("name")),
        "kernel": ", ".join(filter(None, map(text, children(node, "sw_functions")))) or None,
        "macs": whole(node.get("macc")),
        RECORD: orjson.dumps(node).decode(),
    }


def _op(node: Json) -> str | None:
    """Core 3.0 has `type` where earlier versions have `description`."""
    op = text(node.get("type")) or text(node.get("description"))
    return op.removeprefix("Node kind=") if op else None


def _described(profile: Profile, root: Json) -> Profile:
    """Add the model's name, the build's facts and the result of a validation."""
    tools: list[Json] = children(child(root, "environment"), "tools")
    model = child(tools[0], "input_model") if tools else {}
    cosines = [
        (name, metric.get("cos"))
        for metric in children(child(root, "validation"), "val_metrics")
        # The other rows compare a model with labels, not the C code with its source model.
        if (name := text(metric.get("desc")) or "").lower().startswith("x-cross")
    ]
    profile = replace(profile, name=text(model.get("name")) or "", facts=_facts(root, tools, model))
    return with_outputs(profile, cosines)


def _facts(root: Json, tools: list[Json], model: Json) -> Facts:
    environment = child(root, "environment")
    # The compiler's own copy of the file lists no other tool.
    compiler: Json = next((tool for tool in tools if "ATON" in str(tool.get("name"))), Json())
    core: Json = next((tool for tool in tools if tool is not compiler), Json())
    source: Json = next(iter(children(model, "model_files")), Json())
    options = facts.from_command(text(core.get("arguments")))
    return facts.stated(
        {
            **options,
            "device": facts.board(text(environment.get("device"))) or options["device"],
            "model_file": facts.file_name(text(source.get("name"))),
            "parameters": whole(model.get("n_params")),
            "core_version": (text(core.get("version")) or "").partition(" ")[0],
            "compiler_version": text(compiler.get("version")),
            "model_hash": text(source.get("signature")),
            "network_signature": text(environment.get("network_signature")),
        }
    )
