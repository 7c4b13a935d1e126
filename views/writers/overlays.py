"""Files for other programs: a measure on a model's nodes, and the layers as a trace."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
import polars as pl

from ...model import Column, Node, Profile, UsageError
from ...model.units import short

_LIGHT, _DARK = "#fff7e6", "#d7301f"
_TRACE_ARGUMENTS = ("op", "module", "unit", "kernel", "dtype", "input_shapes", "output_shapes")


class _Mark(NamedTuple):
    """What a viewer shows at one node."""

    node: Node
    #: In the model file; None without one.
    position: int | None
    layers: pl.DataFrame
    #: False for the other nodes of a fused layer. They get no figure, so that sums stay right.
    has_figure: bool


def _measure(profile: Profile) -> Column:
    name = profile.measure or next(
        (n for n, c in profile.columns.items() if c.error and profile.has(n)), None
    )
    if name is None:
        raise UsageError(f"{profile.source}: has no measure to put on a graph")
    return profile.columns[name]


def _marks(profile: Profile, indexes: pl.Series) -> list[_Mark]:
    layers = profile.layers.filter(pl.col("index").is_in(indexes.to_list()))
    if profile.model is None:
        groups = layers.partition_by("name")
        return [
            _Mark(Node(one["name"][0], "", (), (one["name"][0],)), None, one, True)
            for one in groups
        ]
    nodes = profile.model.network.nodes
    places: list[tuple[int, int, bool]] = []
    for index in layers["index"]:
        own = profile.model.nodes.get(index, ())
        heaviest = max(own, key=lambda at: (nodes[at].macs_per_value or 0, -at), default=None)
        places += ((index, at, at == heaviest) for at in own)
    schema = {"index": pl.Int64, "_node": pl.Int64, "_is_heaviest": pl.Boolean}
    placed = layers.join(pl.DataFrame(places, schema, orient="row"), "index").sort("_node", "index")
    marks: list[_Mark] = []
    for own in placed.partition_by("_node"):
        at, counted = own["_node"][0], own.filter("_is_heaviest")
        marks.append(_Mark(nodes[at], at, counted if counted.height else own, counted.height > 0))
    return marks


def _figure(mark: _Mark, measure: Column) -> float | None:
    figure = mark.layers.select(measure.combined(pl.col(measure.name))).item()
    return figure if mark.has_figure else None


def left_off(profile: Profile, indexes: pl.Series) -> str | None:
    """A warning, if an overlay cannot show all of these layers."""
    if profile.model is None:
        return "without --model, a figure shows only on a node that has exactly the layer's name"
    measure = _measure(profile)
    lacking = [index for index in indexes if not profile.model.nodes.get(index)]
    layers = profile.layers.filter(pl.col("index").is_in(lacking), pl.col(measure.name) != 0)
    if layers.is_empty():
        return None
    figure = layers.select(measure.combined(pl.col(measure.name))).item()
    return (
        f"the model has no node for {layers.height:,} of the layers ({short(figure, measure.kind)})"
    )


def netron_file(profile: Profile, indexes: pl.Series) -> str:
    measure, total = _measure(profile), profile.total(_measure(profile).name)
    metrics: list[dict[str, Any]] = []
    for mark in _marks(profile, indexes):
        figure = _figure(mark, measure)
        values: dict[str, Any] = {} if figure is None else {measure.name: figure}
        if figure is not None and total and measure.over_layers == "sum":
            values["share_pct"] = round(100 * figure / total, 2)
        values["layer" if mark.has_figure else "fused_into"] = ", ".join(mark.layers["name"])
        if units := ", ".join(mark.layers["unit"].drop_nulls().unique(maintain_order=True)):
            values["unit"] = units + (" (fallback)" if mark.layers["fallback"].any() else "")
        for target in _netron_targets(mark, profile):
            metrics += ({**target, "name": name, "value": value} for name, value in values.items())
    return _json({"signature": "netron:attachment", "metrics": metrics})


def _netron_targets(mark: _Mark, profile: Profile) -> list[dict[str, str]]:
    """A TFLite operator has only its number. An ONNX node may have no name, but its output has."""
    if profile.model and profile.model.network.kind == "tflite":
        return [{"kind": "node", "identifier": str(mark.position)}]
    name = mark.node.written_name or mark.node.name
    kinds = ["node", "value"] if profile.model and name in mark.node.outputs else ["node"]
    return [{"kind": kind, "target": name} for kind in kinds]


def model_explorer_file(profile: Profile, indexes: pl.Series) -> str:
    measure = _measure(profile)
    marks = _marks(profile, indexes)
    figures = ((_model_explorer_key(one.node, profile), _figure(one, measure)) for one in marks)
    colours = (_LIGHT, _DARK) if measure.better == "lower" else (_DARK, _LIGHT)
    return _json(
        {
            "name": f"{profile.name} {measure.name}",
            "results": {key: {"value": figure} for key, figure in figures if figure is not None},
            "gradient": [{"stop": stop, "bgColor": colour} for stop, colour in enumerate(colours)],
        }
    )


def _model_explorer_key(node: Node, profile: Profile) -> str:
    """It finds a TFLite operator by the name of an output, and an ONNX node by its own."""
    if profile.model and profile.model.network.kind == "tflite" and node.outputs:
        return node.outputs[0]
    return node.written_name or node.name


def trace_file(shown: Sequence[tuple[Profile, pl.Series]]) -> str:
    """One process for each profile and one thread for each unit. Layers stand end to end."""
    events: list[dict[str, Any]] = []
    for process, (profile, indexes) in enumerate(shown, 1):
        events += _trace_events(profile, indexes, process)
    about = {"edgetui": "each layer's time, end to end; not when the layers really ran"}
    return _json({"displayTimeUnit": "ms", "otherData": about, "traceEvents": events})


def _trace_events(profile: Profile, indexes: pl.Series, process: int) -> list[dict[str, Any]]:
    if not profile.has("time_us"):
        raise UsageError(f"{profile.source}: has no times, which a trace needs")
    # Whole nanoseconds, so that no layer overlaps the next.
    time_ns = (pl.col("time_us") * 1000).round()
    layers = profile.layers.drop_nulls("time_us").with_columns(
        _start=(time_ns.cum_sum() - time_ns) / 1000, _duration=time_ns / 1000
    )
    layers = layers.filter(pl.col("index").is_in(indexes.to_list()))
    units: list[str] = layers["unit"].fill_null("layers").unique(maintain_order=True).to_list()
    title = profile.name if profile.traits.run_order else f"{profile.name} (not in run order)"
    events = [_title("process_name", title, process, 0)]
    events += (_title("thread_name", unit, process, n) for n, unit in enumerate(units, 1))
    measures = [name for name, column in profile.columns.items() if column.over_layers]
    for row in layers.iter_rows(named=True):
        names = ("index", *_TRACE_ARGUMENTS, "fallback", *measures)
        events.append(
            {
                "ph": "X",
                "name": row["name"] or row["op"] or f"#{row['index']}",
                "cat": row["op_family"],
                "pid": process,
                "tid": units.index(row["unit"] or "layers") + 1,
                "ts": row["_start"],
                "dur": row["_duration"],
                "args": {name: row[name] for name in names if row[name] is not None},
            }
        )
    return events


def _title(kind: str, name: str, process: int, thread: int) -> dict[str, Any]:
    return {"ph": "M", "name": kind, "pid": process, "tid": thread, "args": {"name": name}}


def _json(content: dict[str, Any]) -> str:
    return orjson.dumps(content, option=orjson.OPT_APPEND_NEWLINE).decode()
