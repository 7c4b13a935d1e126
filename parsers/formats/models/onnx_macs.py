"""The multiply-accumulates of ONNX nodes. Those of an unknown operator are unknown, and not 0."""

from collections.abc import Mapping, Sequence

import onnx
from onnx import NodeProto

from ....model import Tensor
from ....model.shapes import Shape, elements
from . import onnx_contrib
from .names import as_name

# Which input holds the weights.
_CONVOLUTIONS = {"Conv": 1, "ConvInteger": 1, "QLinearConv": 3}
_PRODUCTS = {"MatMul": 1, "MatMulInteger": 1, "QLinearMatMul": 3}
# Their MACs depend on more than shapes, or on rules that are not written here.
_UNCOUNTED = (
    *("Einsum", "LSTM", "GRU", "RNN", "Attention", "DeformConv", "Loop", "Scan", "If"),
    "SequenceMap",
)


def macs_per_value(node: NodeProto, tensors: Mapping[str, Tensor]) -> float | None:
    """For each value of the node's first output."""

    def shape(names: Sequence[str], position: int) -> Shape:
        name = names[position] if position < len(names) else ""
        return tensors.get(name, Tensor()).shape or (None,)

    if onnx_contrib.is_contrib(node):
        if standard := onnx_contrib.as_standard(node):
            return macs_per_value(standard, tensors)
        shapes = [tensors.get(name, Tensor()).shape for name in node.input]
        return onnx_contrib.shape_and_macs(node, shapes)[1]
    op = node.op_type
    if node.domain not in ("", "ai.onnx") or not onnx.defs.has(as_name(op)):
        return None
    if op in _CONVOLUTIONS:
        return elements(shape(node.input, _CONVOLUTIONS[op])[1:] or None)
    if op in _PRODUCTS:
        # The sum runs over the last size of the first input, and the last but one of the second.
        return shape(node.input, 0)[-1] or shape(node.input, _PRODUCTS[op])[-2:][0]
    if op == "Gemm":
        is_transposed = any(a.name == "transB" and a.i for a in node.attribute)
        return shape(node.input, 1)[-1 if is_transposed else 0]
    if op == "ConvTranspose":
        # Every input value meets one slice of the weights.
        per_input = elements(shape(node.input, 1)[1:] or None)
        inputs, outputs = elements(shape(node.input, 0)), elements(shape(node.output, 0))
        return per_input * inputs / outputs if per_input and inputs and outputs else None
    return None if op in _UNCOUNTED else 0


def call_macs_per_value(
    call: NodeProto, body: Sequence[NodeProto], tensors: Mapping[str, Tensor]
) -> float | None:
    """For the call of a function, whose nodes are `body`."""

    def values(node: NodeProto) -> int | None:
        return elements(tensors.get(next(iter(node.output), ""), Tensor()).shape)

    total = 0.0
    for node in body:
        each, count = macs_per_value(node, tensors), values(node)
        if each is None or (each and count is None):
            return None
        total += each * (count or 0)
    count = values(call)
    return total / count if count else None
