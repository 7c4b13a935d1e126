"""ONNX Runtime's own operators, of which the `onnx` package knows nothing.

Their inputs and attributes are those of ONNX Runtime's docs/ContribOperators.md.
"""

from collections.abc import Sequence
from typing import Any

from onnx import NodeProto, helper

from ....model.shapes import Shape

#: For an operator, the standard one that has its shapes and MACs, and where that one's inputs are.
_LIKE_STANDARD: dict[str, tuple[str, slice]] = {
    "FusedConv": ("Conv", slice(2)),
    "FusedGemm": ("Gemm", slice(2)),
    "QGemm": ("Gemm", slice(0, 4, 3)),
    "DynamicQuantizeMatMul": ("MatMul", slice(2)),
    "MatMulIntegerToFloat": ("MatMul", slice(2)),
    "QLinearAdd": ("Add", slice(0, 4, 3)),
    "QLinearMul": ("Mul", slice(0, 4, 3)),
    "QLinearConcat": ("Concat", slice(2, None, 3)),
    "QLinearAveragePool": ("AveragePool", slice(1)),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", slice(1)),
    **dict.fromkeys(
        (
            *("QLinearSigmoid", "QLinearLeakyRelu", "QLinearSoftmax", "RotaryEmbedding"),
            *("Gelu", "FastGelu", "BiasGelu", "QuickGelu", "SimplifiedLayerNormalization"),
            *("SkipLayerNormalization", "SkipSimplifiedLayerNormalization"),
            *("QuantizeLinear", "DequantizeLinear"),
        ),
        ("Identity", slice(1)),
    ),
}
_STANDARD_ATTRIBUTES = {
    "Conv": ("auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"),
    "AveragePool": ("auto_pad", "ceil_mode", "kernel_shape", "pads", "strides"),
    "Gemm": ("transA", "transB"),
    "Concat": ("axis",),
}
#: Which input has the output's type, where that is not the first.
_TYPED_LIKE = {
    "QGemm": 8,
    "QLinearConcat": 1,
    "MatMulIntegerToFloat": 2,
    "QuantizeLinear": 2,
    "DequantizeLinear": 1,
    "EmbedLayerNormalization": 2,
}
#: Which input holds the keys and values of earlier tokens.
_PAST = {"Attention": 4, "QAttention": 8, "MultiHeadAttention": 6}


def is_contrib(node: NodeProto) -> bool:
    return node.domain == "com.microsoft" or node.op_type == "SimplifiedLayerNormalization"


def as_standard(node: NodeProto) -> NodeProto | None:
    """A standard node with the same first output, if there is one."""
    if node.op_type not in _LIKE_STANDARD or _settings(node).get("channels_last"):
        return None
    op, inputs = _LIKE_STANDARD[node.op_type]
    standard = helper.make_node(op, node.input[inputs], node.output[:1])
    standard.attribute.extend(
        one for one in node.attribute if one.name in _STANDARD_ATTRIBUTES.get(op, ())
    )
    return standard


def typed_like(node: NodeProto) -> str:
    """The input that has the first output's type. Without its zero point, that has a scale's."""
    position = _TYPED_LIKE.get(node.op_type, 0)
    return node.input[position if any(node.input[position : position + 1]) else 1]


def shape_and_macs(
    node: NodeProto, shapes: Sequence[Shape | None]
) -> tuple[Shape | None, float | None]:
    """For a node with no standard form: its first output, and the MACs for each value of that.

    `shapes` are those of the inputs. What cannot be known is None.
    """
    op, settings = node.op_type, _settings(node)
    known: list[Shape] = [shape or () for shape in (*shapes, None, None, None)]
    first, second, third = known[:3]
    if not first:
        return None, None
    if op in ("MatMulNBits", "MatMulBnb4"):
        return (*first[:-1], settings.get("N")), settings.get("K")
    if op == "FusedMatMul" and min(len(first), len(second)) >= 2:
        return _transposed_product(first, second, settings)
    if op == "EmbedLayerNormalization" and third:
        return (*first, third[-1]), 0
    if op == "GroupQueryAttention" and second:
        return first, None
    has_past = op in _PAST and any(node.input[_PAST[op] : _PAST[op] + 1])
    if op in ("Attention", "QAttention") and len(first) == 3 and len(second) == 2 and second[1]:
        query, key, value = settings.get("qkv_hidden_sizes") or [second[1] // 3] * 3
        _, tokens, width = first
        if has_past or not (tokens and width and value):
            return (*first[:2], value), None
        # The product with the weights, then queries times keys, and that times the values.
        return (*first[:2], value), (
            width * (query + key + value) + tokens * (query + value)
        ) / value
    if op == "MultiHeadAttention" and len(first) == len(second) == len(third) == 3:
        query, tokens, value = first[-1], second[-2], third[-1]
        if has_past or not (query and tokens and value):
            return (*first[:2], value), None
        return (*first[:2], value), tokens * (query + value) / value
    return None, None


def _transposed_product(
    a: Shape, b: Shape, settings: dict[str, Any]
) -> tuple[Shape | None, float | None]:
    if settings.get("transBatchA"):
        a = (*a[1:-1], a[0], a[-1])
    if settings.get("transBatchB"):
        b = (*b[1:-1], b[0], b[-1])
    rows, inner = a[:-3:-1] if settings.get("transA") else a[-2:]
    columns = b[-2] if settings.get("transB") else b[-1]
    rank = max(len(a), len(b))
    batches = ((1,) * (rank - len(shape)) + shape[:-2] for shape in (a, b))
    batch = (ours if theirs == 1 else theirs for ours, theirs in zip(*batches, strict=True))
    return (*batch, rows, columns), inner


def _settings(node: NodeProto) -> dict[str, Any]:
    """The attributes that are whole numbers, or three of them."""
    numbers = {one.name: one.i for one in node.attribute if one.HasField("i") and one.i >= 0}
    return numbers | {one.name: list(one.ints) for one in node.attribute if len(one.ints) == 3}
