"""Join a model file to a report: each layer gets its nodes, and with them edges and MACs."""

from collections import Counter
from dataclasses import replace
from itertools import pairwise

import polars as pl

from ....model import (
    Column,
    ModelJoin,
    Network,
    Node,
    OutputCosine,
    Traits,
    build_layers,
    shapes_text,
)
from ....model.left_out import LeftOut
from ....model.units import counted
from ...faults import note
from ...format import Join, MisfitError, Part, PartKind, without_layers
from ...registry.detect import format_named
from ..model_memory import with_memory
from . import figures, fit
from .claims import Claims
from .edges import model_edges
from .fusions import add_fused_nodes
from .naming import claim_by_names
from .ordering import claim_by_order

#: In no order, half of the rows come before the row above them in the model.
_SHUFFLED_SHARE = 0.25
_NAMED_OPS = 3
_SCOPE = Column("scope", "Scope", "text", "Its place in the source model.", is_second_name=True)


def with_own_model(part: Part, network: Network) -> Part:
    """For the model that the report was just made of, whatever the runtime has done to it."""
    return _with_model(part, without_layers(PartKind.MODEL, network), is_certain=True)


def _with_model(part: Part, model: Part, *, is_certain: bool = False) -> Part:
    """Raises MisfitError if the report is not of this model."""
    network, parser = model.attachment, format_named(part.format)
    assert isinstance(network, Network)
    if model.format and model.format == part.format:
        # That toolchain's own join has turned its compiled model down.
        raise MisfitError("it is another build, with other sizes of RAM or constants")
    measured = parser and parser.with_measured_memory
    if measured and not part.traits.run_order:
        return measured(part, _in_place_of_rows(part, model_alone(network)))
    claims = Claims(part, network)
    if parser and parser.find_nodes:
        for index, nodes in parser.find_nodes(part, network).items():
            claims.add(claims.by_index[index], nodes)
        claims.used_order = parser.names_are_ops
    claim_by_names(claims)
    claim_by_order(claims)
    add_fused_nodes(claims)
    checked_by, doubt = fit.check(claims, is_certain=is_certain)
    if not (part.has("op") or part.cost):
        claims.part = _with_ops_of_nodes(part, claims)
    joined = _described(claims, checked_by)
    if parser and parser.names_are_ops:
        joined = _with_names_of_nodes(joined, claims)
    if measured:
        layer_of = {one.nodes[0]: one.index for one in claims.layers if one.nodes}
        joined = measured(part, with_memory(joined, network, layer_of))
    if part.traits.omits_outputs and part.outputs and part.has("output_tensor"):
        joined = _with_all_outputs(joined, network)
    return replace(joined, faults=(*joined.faults, *([note(doubt)] if doubt else [])))


def _in_place_of_rows(report: Part, model: Part) -> Part:
    """For a report whose rows are not the operators. Their ticks are kept as facts."""
    rows = report.layers["name", "ticks"].drop_nulls().rows() if report.has("ticks") else []
    kept = (
        [note("the layers are the model's; the ticks by tag are among the facts")] if rows else []
    )
    return replace(
        model,
        **{name: getattr(report, name) for name in ("name", "format", "source", "provenance")},
        traits=replace(model.traits, label=report.traits.label),
        facts={**report.facts, **{f"ticks of {name}": int(ticks) for name, ticks in rows}},
        faults=(*report.faults, *model.faults, *kept),
    )


def _with_all_outputs(part: Part, network: Network) -> Part:
    """For a report that names each row's tensor, but not which of them leave the model."""
    rows = part.layers.filter(pl.col("output_tensor").is_in(network.outputs))
    if set(rows["output_tensor"]) != set(network.outputs):
        return part
    return replace(
        part,
        traits=replace(part.traits, omits_outputs=False),
        outputs=tuple(OutputCosine(*row) for row in rows["name", "cosine"].drop_nulls().rows()),
        invalid_outputs=tuple(rows.filter(pl.col("cosine").is_null())["name"]),
    )


def model_alone(network: Network, *, has_memory: bool = True) -> Part:
    """A model as a profile without times. Its layers are the nodes that must be run."""
    positions = [at for at, node in enumerate(network.nodes) if not node.is_constant]
    positions = positions or list(range(len(network.nodes)))
    rows = [_node_row(network, network.nodes[at]) for at in positions]
    traits = Traits(
        label={"onnx": "ONNX model", "tflite": "TFLite model"}[network.kind],
        why_uncosted="the model leaves their shapes open, or they have no fixed count",
        how_to_get={
            "time": "edgetui run MODEL measures it on this machine. For a board, edgetui help "
            "TOOLCHAIN prints the lines that make a report",
            "accuracy": f"edgetui run INT8.{network.kind} --reference FLOAT.{network.kind}",
            **_how_to_fix_sizes(network),
        },
    )
    left_out = (
        LeftOut("works on constants alone", len(network.nodes) - len(positions)),
        LeftOut("inside a branch or a loop", network.inner_nodes),
    )
    part = Part(
        build_layers(rows),
        format=f"{network.kind}-model",
        traits=traits,
        kind=PartKind.BUILD,
        left_out=left_out,
    )
    claims = Claims(part, network)
    for layer, at in zip(claims.layers, positions, strict=True):
        claims.add(layer, [at])
    part = _described(claims, checked_by="")
    if has_memory:
        part = with_memory(part, network, {at: index for index, at in enumerate(positions, 1)})
    uncounted = (
        network.nodes[at].op
        for layer, at in zip(claims.layers, positions, strict=True)
        if figures.node_macs(claims, at, layer) is None
    )
    if ops := Counter(uncounted):
        named = ", ".join(op[:40] for op, _ in ops.most_common(_NAMED_OPS))
        cause = f"the MACs of {counted(ops.total(), 'operator')} ({named}) are unknown"
        cause += ", and in no total"
        if network.inner_nodes:
            cause += (
                f"; {counted(network.inner_nodes, 'operator')} in branches and loops are no layers"
            )
        return replace(part, faults=(note(cause), *part.faults))
    return part


def _how_to_fix_sizes(network: Network) -> dict[str, str]:
    name = next((one for one in network.inputs if network.tensor(one).size_bytes is None), None)
    how = f"the input {(name or '')[:60]} leaves a size open; export the model with fixed sizes"
    return {"memory": how} if name else {}


def _node_row(network: Network, node: Node) -> dict[str, str | None]:
    def shapes(names: tuple[str, ...]) -> str | None:
        known = [network.tensor(name).shape for name in names]
        return None if None in known else shapes_text(shape or () for shape in known)

    return {
        "name": node.name,
        "op": node.op,
        "dtype": network.tensor(next(iter(node.outputs), "")).dtype,
        "input_shapes": shapes(node.inputs),
        "output_shapes": shapes(node.outputs),
    }


def _with_names_of_nodes(part: Part, claims: Claims) -> Part:
    """For a report that has one row for each node, and says nothing of it but the operator."""
    network = claims.network
    rows = [
        _node_row(network, network.nodes[one.nodes[0]]) if one.nodes else {"name": one.name}
        for one in claims.layers
    ]
    described = build_layers(rows).select("name", "module", "^.*(dtype|shapes)$")
    return replace(part, layers=part.layers.with_columns(described))


def _with_ops_of_nodes(part: Part, claims: Claims) -> Part:
    """For a list of tensors, which may well be in no order."""
    nodes = claims.network.nodes
    ops = [nodes[max(one.nodes)].op if one.nodes else None for one in claims.layers]
    described = build_layers(pl.DataFrame({"op": pl.Series(ops, dtype=pl.String)}))
    steps = list(pairwise(max(one.nodes) for one in claims.layers if one.nodes))
    is_shuffled = sum(a > b for a, b in steps) > _SHUFFLED_SHARE * len(steps)
    traits = replace(part.traits, run_order=part.traits.run_order and not is_shuffled)
    return replace(
        part, layers=part.layers.with_columns(described["op", "op_family"]), traits=traits
    )


def _described(claims: Claims, checked_by: str) -> Part:
    part, network = claims.part, claims.network
    nodes = {layer.index: tuple(claims.source_nodes(layer)) for layer in claims.layers}
    names = [";".join(network.nodes[at].name for at in own) or None for own in nodes.values()]
    part = replace(
        part,
        layers=part.layers.with_columns(source_nodes=pl.Series(names, dtype=pl.String)),
        # A report's own edges are those of the compiled graph, which is what runs.
        edges=model_edges(claims) if part.edges is None else part.edges,
        model=ModelJoin(network, nodes, fit.matched_pct(claims), checked_by),
    )
    return figures.with_derived(_with_scopes(part, claims), claims)


def _with_scopes(part: Part, claims: Claims) -> Part:
    """An exporter may only number its nodes. Their scopes give the modules and a second name."""
    nodes = claims.network.nodes
    if not any(node.scope for node in nodes):
        return part
    scopes: list[tuple[str, ...]] = []
    for layer in claims.layers:
        own = (nodes[at].scope for at in (*claims.weighted(layer), *layer.nodes))
        scopes.append(next(filter(None, own), ()))
    modules = pl.Series(["/".join(one[:-1]) or None for one in scopes], dtype=pl.String)
    names = pl.Series([".".join(filter(None, one)) or None for one in scopes], dtype=pl.String)
    layers = part.layers.with_columns(module=modules, scope=names)
    return replace(
        part, layers=layers, extra_columns=tuple(dict.fromkeys((*part.extra_columns, _SCOPE)))
    )


MODEL_JOIN = Join(PartKind.MODEL, _with_model, lambda base, _: base.model is None, is_shared=True)
