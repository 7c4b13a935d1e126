"""Put the times that a board measured on the graph of the same build."""

from dataclasses import replace

import polars as pl

from ...model import Profile, build_layers
from .columns import EXTRAS
from .values import Json

_IDS = ("network_signature", "model_hash")
_SETTINGS = ("core_version", "optimization", "compression", "npu_profile")
_MEASURED = ("time_us", "time_min_us", "time_max_us", "cycles", "hw_cycles", "sw_cycles")


def wants_times(profile: Profile) -> bool:
    return profile.buffers is not None and not profile.has("time_us")


def with_times(graph: Profile, run: Profile) -> Profile | None:
    """The graph with the run's times, or None unless each time surely belongs to one layer."""
    if not run.has("time_us") or _settings_differ(graph, run):
        return None
    targets = _epoch_targets(graph, run) if graph.has("mapping") else _node_targets(graph, run)
    if targets is None:
        return None
    names = [name for name in (*_MEASURED, "runtime_type") if name in run.layers.columns]
    measured = run.layers.select(names).with_columns(index=pl.Series(targets, dtype=pl.Int64))
    layers = graph.layers.drop(names, strict=False)
    layers = layers.join(measured, on="index", how="left", maintain_order="left")
    return replace(
        graph,
        layers=build_layers(layers, EXTRAS),
        traits=replace(graph.traits, estimates=graph.traits.estimates - {"cycles"}),
        runs=run.runs,
        latency_us=run.latency_us,
        facts={**graph.facts, **run.facts},
        warnings=(*graph.warnings, *(f"in the validate report, {text}" for text in run.warnings)),
        partial=graph.partial or run.partial,
        outputs=run.outputs or graph.outputs,
        invalid_outputs=run.invalid_outputs or graph.invalid_outputs,
    )


def _settings_differ(graph: Profile, run: Profile) -> bool:
    shared = [key for key in (*_IDS, *_SETTINGS) if key in graph.facts and key in run.facts]
    return any(str(graph.facts[key]).lower() != str(run.facts[key]).lower() for key in shared)


def _same_model(graph: Profile, run: Profile) -> bool | None:
    """Given that no id differs. None if the run does not say which model it was."""
    if any(key in graph.facts and key in run.facts for key in _IDS):
        return True
    return graph.name == run.name if run.name else None


def _node_targets(graph: Profile, run: Profile) -> list[int] | None:
    """Cortex-M: a model's hash is the same for all its builds, so the nodes must agree too."""
    sizes = ((graph.ram, run.ram, "activations"), (graph.flash, run.flash, "weights"))
    if (
        _same_model(graph, run) is False
        or not run.has("m_id")
        or run.layers["c_id"].to_list() != list(range(graph.layers.height))
        or any(part in a and part in b and a[part] != b[part] for a, b, part in sizes)
    ):
        return None
    pairs = zip(graph.layers.to_dicts(), run.layers.to_dicts(), strict=True)
    return graph.layers["index"].to_list() if all(_same_node(*pair) for pair in pairs) else None


def _same_node(node: Json, timed: Json) -> bool:
    if node.get("m_id") and timed["m_id"] and timed["m_id"] not in node["m_id"].split(", "):
        return False
    if timed["macs"] is None:
        # The time table alone has the board's own names for operators; heavy ones keep a family.
        families = {node["op_family"], timed["op_family"]}
        return len(families) == 1 or families.isdisjoint(("conv", "matmul"))
    ops = {(row["op"] or "").partition("/")[0].lower() for row in (node, timed)}
    return len(ops) == 1 and timed["macs"] == node["macs"]


def _epoch_targets(graph: Profile, run: Profile) -> list[int] | None:
    """N6: the board skips epochs that do nothing, and runs a controller's epochs as one block.

    The time of such a block cannot be shared out, so every epoch that works needs its own.
    """
    if not _same_model(graph, run) or run.has("m_id") or run.partial:
        return None
    layers = graph.layers
    idle = pl.col("max_cycles").eq_missing(0) if graph.has("max_cycles") else pl.lit(False)
    working: list[int] = layers.filter(~idle | (pl.col("unit") != "NPU"))["index"].to_list()
    if not run.has("epoch"):
        every: list[int] = layers["index"].to_list()
        return next((found for found in (every, working) if len(found) == run.layers.height), None)
    by_epoch = {
        epoch: (n, unit) for epoch, n, unit in layers.select("epoch", "index", "unit").rows()
    }
    targets: list[int] = []
    for epoch, unit in run.layers.select("epoch", "unit").rows():
        if epoch not in by_epoch or unit not in (None, by_epoch[epoch][1]):
            return None
        targets.append(by_epoch[epoch][0])
    return targets if len(set(targets)) == len(targets) and set(targets) >= set(working) else None
