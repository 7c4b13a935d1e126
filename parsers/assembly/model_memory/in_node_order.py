"""The tensors that are live as the nodes of an ONNX model run in their order."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate

import polars as pl

from ....model import BUFFER_SCHEMA, Bounds, Network, Pool, shapes_text
from ....model.units import counted
from ...faults import note
from ...format import Part

_POOL = "tensors"
_QUANTIZE, _DEQUANTIZE = "QuantizeLinear", "DequantizeLinear"
#: Between an operator and its QuantizeLinear, these run as a part of it. An Add adds a bias.
_ABSORBED = ("Relu", "Clip", "Add")
_CONTROL_FLOW = ("If", "Loop", "Scan")
_WHY = (
    "that is only the live peak in node order, and each runtime plans its memory in its own way. "
    "Open the report of your toolchain"
)


def with_live_tensors(part: Part, network: Network, layer_of: Mapping[int, int]) -> Part | None:
    """None if the size of an input is open."""
    if any(network.tensor(name).size_bytes is None for name in network.inputs):
        return None
    writer, readers = _after_fusing(network, layer_of)
    end = len(network.nodes)
    kinds = dict.fromkeys(network.outputs, "output") | dict.fromkeys(network.inputs, "input")
    rows: list[dict[str, object]] = []
    changes = [0] * (end + 2)
    unknown = 0
    for name, position in writer.items():
        tensor, read_at = network.tensor(name), readers.get(name, [])
        first = position + 1
        last = end if name in network.outputs else max([position, *read_at]) + 1
        unknown += tensor.size_bytes is None and (bool(read_at) or name in network.outputs)
        changes[first] += tensor.size_bytes or 0
        changes[last + 1] -= tensor.size_bytes or 0
        row: dict[str, object] = {
            "name": name,
            "kind": kinds.get(name, "activation"),
            "pool": _POOL,
            "size_bytes": tensor.size_bytes,
            "shape": None if tensor.shape is None else shapes_text([tensor.shape]),
            "dtype": tensor.dtype,
            "first_epoch": first,
            "last_epoch": last,
            "producer": layer_of.get(position),
            "consumers": [layer_of[at] for at in read_at],
        }
        rows.append(row)
    live = list(accumulate(changes))
    peak = max(live[position + 1] for position in layer_of)
    gaps = [f"the size of {counted(unknown, 'tensor')} is unknown"] if unknown else []
    if ops := sorted({node.op for node in network.nodes}.intersection(_CONTROL_FLOW)):
        gaps.append(f"the tensors inside {' and '.join(ops)} are left out")
    lacks = [note(f"{' and '.join(gaps)}, so the live peak is a lower bound")] if gaps else []
    return replace(
        part,
        pools=(Pool(_POOL, "ram", peak, has_offsets=False),),
        buffers=pl.DataFrame(rows, BUFFER_SCHEMA),
        ram_bounds=Bounds(peak, None, _WHY, lacks_buffers=bool(gaps)),
        faults=(*part.faults, *lacks),
    )


def _after_fusing(
    network: Network, layer_of: Mapping[int, int]
) -> tuple[dict[str, int], dict[str, list[int]]]:
    """The node that writes each tensor, -1 for an input, and the nodes that read it.

    A runtime runs DequantizeLinear, an operator and QuantizeLinear as one integer operator. So the
    float tensors between them never exist, and the operator itself reads and writes integers.
    """
    reads = {at: list(network.nodes[at].inputs) for at in layer_of}
    writes = {at: list(network.nodes[at].outputs) for at in layer_of}
    for at in layer_of:
        sources = [_source(network, name) for name in reads[at]]
        floats = () if network.nodes[at].op == _QUANTIZE else writes[at]
        chains = [_chain_to_quantize(network, name) for name in floats]
        if not sources or None in sources or None in chains:
            continue
        reads[at] = [source for source in sources if source]
        if ends := [chain for chain in chains if chain]:
            writes[at] = [network.nodes[chain[-1]].outputs[0] for chain in ends]
        for absorbed in (one for chain in ends for one in chain):
            reads[absorbed], writes[absorbed] = [], []
    needed = {*network.outputs, *(name for names in reads.values() for name in names)}
    for at in layer_of:
        if network.nodes[at].op == _DEQUANTIZE and needed.isdisjoint(writes[at]):
            reads[at], writes[at] = [], []
    writer = dict.fromkeys(network.inputs, -1) | {n: at for at in writes for n in writes[at]}
    readers: dict[str, list[int]] = {}
    for at, names in reads.items():
        for name in dict.fromkeys(names):
            readers.setdefault(name, []).append(at)
    return writer, readers


def _source(network: Network, name: str) -> str | None:
    """The integer tensor behind a dequantized one. Empty for one that comes from shapes alone."""
    if name not in network.writer:
        return None
    node = network.nodes[network.writer[name]]
    if node.is_constant:
        return ""
    return node.inputs[0] if node.op == _DEQUANTIZE else None


def _chain_to_quantize(network: Network, name: str) -> list[int] | None:
    """The nodes from a tensor to its QuantizeLinear, if nothing else needs it as a float."""
    chain: list[int] = []
    while name not in network.outputs and len(readers := network.readers.get(name, ())) == 1:
        chain.append(readers[0])
        node = network.nodes[readers[0]]
        if node.op == _QUANTIZE and node.outputs:
            return chain
        if node.op not in _ABSORBED or len(node.inputs) > 1 or not node.outputs:
            break
        name = node.outputs[0]
    return None
