"""Small made-up transformers with random weights, as ONNX models."""

from pathlib import Path

import numpy as np

from .rknn_networks import INPUT, INPUT_SIZE, Builder

_WIDTH, _PATCH, _BLOCKS, _CLASSES = 64, 16, 3, 10
_TOKENS = (INPUT_SIZE // _PATCH) ** 2
_TOO_WIDE = 150
_OPSET = 17


def _norm(net: Builder, module: str, x: str, scales: np.ndarray) -> str:
    weights = net.weight(f"{module}.weight", scales), net.weight(f"{module}.bias", scales * 0)
    return net.op(module, "LayerNormalization", x, *weights, axis=-1)


def _linear(net: Builder, module: str, x: str, weights: np.ndarray) -> str:
    return net.op(module, "MatMul", x, net.weight(f"{module}.weight", weights))


def _block(net: Builder, module: str, x: str, *, is_wide: bool = False) -> str:
    y = _norm(net, f"{module}/norm1", x, np.ones(_WIDTH))
    q, k, v = (_linear(net, f"{module}/attn/{n}", y, net.random(_WIDTH, _WIDTH) / 3) for n in "qkv")
    attention = f"{module}/attn"
    scores = net.op(attention, "MatMul", q, net.op(attention, "Transpose", k, perm=[0, 2, 1]))
    y = net.op(attention, "MatMul", net.op(attention, "Softmax", scores, axis=-1), v)
    x = net.op(module, "Add", x, _linear(net, f"{attention}/proj", y, net.random(_WIDTH, _WIDTH)))
    # Two channels are scaled up by the norm and down by the product. Only int8 notices.
    scales = np.ones(_WIDTH)
    scales[:2] = _TOO_WIDE if is_wide else 1
    y = _norm(net, f"{module}/norm2", x, scales)
    y = _linear(net, f"{module}/mlp/fc1", y, net.random(_WIDTH, 4 * _WIDTH) / scales[:, None])
    y = net.op(f"{module}/mlp", "Relu", y)
    return net.op(
        module, "Add", x, _linear(net, f"{module}/mlp/fc2", y, net.random(4 * _WIDTH, _WIDTH))
    )


def _finish(net: Builder, path: Path, x: str, *, has_wide_block: bool) -> None:
    for number in range(_BLOCKS):
        x = _block(net, f"/blocks.{number}", x, is_wide=has_wide_block and number == 1)
    x = _norm(net, "/norm", x, np.ones(_WIDTH))
    net.save(path, {_linear(net, "/head", x, net.random(_WIDTH, _CLASSES)): "scores"}, _OPSET)


def _vision_transformer(path: Path, *, by_space_to_depth: bool) -> None:
    net = Builder()
    weights = net.random(3 * _PATCH * _PATCH, _WIDTH).T.reshape(_WIDTH, 3, _PATCH, _PATCH)
    if by_space_to_depth:
        x = net.op("/patch", "SpaceToDepth", INPUT, blocksize=_PATCH)
        weights = weights.transpose(0, 2, 3, 1).reshape(_WIDTH, -1, 1, 1)
        x = net.op("/patch", "Conv", x, net.weight("patch.weight", weights))
    else:
        x = net.op(
            "/patch", "Conv", INPUT, net.weight("patch.weight", weights), strides=[_PATCH] * 2
        )
    x = net.op("/patch", "Reshape", x, net.constant([1, _WIDTH, _TOKENS]))
    _finish(net, path, net.op("/patch", "Transpose", x, perm=[0, 2, 1]), has_wide_block=True)


def wide_vit(path: Path) -> None:
    """A vision transformer with a patch convolution, and one tensor that is too wide for int8."""
    _vision_transformer(path, by_space_to_depth=False)


def wide_vit_by_space_to_depth(path: Path) -> None:
    """The same function, built as the advice on its patch convolution says."""
    _vision_transformer(path, by_space_to_depth=True)


def textnet(path: Path) -> None:
    """A text encoder. The graph computes its embedding's shape, as PyTorch's exports do."""
    net = Builder(tokens=_TOKENS)
    x = net.op("/embed", "Gather", net.weight("words", net.random(1, 500, _WIDTH)[0]), INPUT)
    sizes = net.op("/embed", "Shape", INPUT)
    sizes = net.op("/embed", "Concat", sizes, net.constant([_WIDTH]), axis=0)
    places = net.op("/embed", "Expand", net.weight("places", net.random(1, _TOKENS, _WIDTH)), sizes)
    _finish(net, path, net.op("/embed", "Add", x, places), has_wide_block=False)
