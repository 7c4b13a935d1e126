"""Small made-up transformers with random weights, as ONNX models."""

from pathlib import Path

import numpy as np

from .rknn_networks import INPUT, INPUT_SIZE, Builder

_WIDTH, _PATCH, _BLOCKS, _CLASSES, _HEADS = 64, 16, 3, 10, 2
_TOKENS = (INPUT_SIZE // _PATCH) ** 2
_STEP = 4
_TOO_WIDE = 150
_OPSET = 17


def _norm(net: Builder, module: str, x: str, scales: np.ndarray) -> str:
    weights = net.weight(f"{module}.weight", scales), net.weight(f"{module}.bias", scales * 0)
    return net.op(module, "LayerNormalization", x, *weights, axis=-1, epsilon=1e-5)


def _linear(net: Builder, module: str, x: str, weights: np.ndarray) -> str:
    product = net.op(module, "MatMul", x, net.weight(f"{module}.weight", weights))
    bias = net.random(1, weights.shape[1])[0] / 10
    return net.op(module, "Add", product, net.weight(f"{module}.bias", bias))


def _heads(net: Builder, module: str, x: str) -> str:
    y = _linear(net, module, x, net.random(_WIDTH, _WIDTH) / 3)
    y = net.op(module, "Reshape", y, net.constant([1, _TOKENS, _HEADS, _WIDTH // _HEADS]))
    return net.op(module, "Transpose", y, perm=[0, 2, 1, 3])


def _block(net: Builder, module: str, x: str, *, is_wide: bool = False) -> str:
    y = _norm(net, f"{module}/norm1", x, np.ones(_WIDTH))
    attention = f"{module}/attn"
    q, k, v = (_heads(net, f"{attention}/{name}", y) for name in "qkv")
    scores = net.op(attention, "MatMul", q, net.op(attention, "Transpose", k, perm=[0, 1, 3, 2]))
    y = net.op(attention, "MatMul", net.op(attention, "Softmax", scores, axis=-1), v)
    y = net.op(attention, "Transpose", y, perm=[0, 2, 1, 3])
    y = net.op(attention, "Reshape", y, net.constant([1, _TOKENS, _WIDTH]))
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


def _vision_transformer(path: Path, *, in_two_steps: bool) -> None:
    net = Builder()
    weights = net.random(3 * _PATCH * _PATCH, _WIDTH).T.reshape(_WIDTH, 3, _PATCH, _PATCH)
    if in_two_steps:
        # The first step only moves each square of pixels into channels.
        moving = np.eye(3 * _STEP * _STEP).reshape(-1, 3, _STEP, _STEP)
        x = net.op("/patch", "Conv", INPUT, net.weight("moving", moving), strides=[_STEP] * 2)
        squares = _PATCH // _STEP
        weights = weights.reshape(_WIDTH, 3, squares, _STEP, squares, _STEP)
        weights = weights.transpose(0, 1, 3, 5, 2, 4).reshape(_WIDTH, -1, squares, squares)
        x = net.op("/patch", "Conv", x, net.weight("patch.weight", weights), strides=[squares] * 2)
    else:
        x = net.op(
            "/patch", "Conv", INPUT, net.weight("patch.weight", weights), strides=[_PATCH] * 2
        )
    x = net.op("/patch", "Reshape", x, net.constant([1, _WIDTH, _TOKENS]))
    _finish(net, path, net.op("/patch", "Transpose", x, perm=[0, 2, 1]), has_wide_block=True)


def wide_vit(path: Path) -> None:
    """A vision transformer with a patch convolution, and one tensor that is too wide for int8."""
    _vision_transformer(path, in_two_steps=False)


def wide_vit_in_two_steps(path: Path) -> None:
    """The same function, built as the advice on its patch convolution says."""
    _vision_transformer(path, in_two_steps=True)


def textnet(path: Path) -> None:
    """A text encoder. The graph computes its embedding's shape, as PyTorch's exports do."""
    net = Builder(tokens=_TOKENS)
    x = net.op("/embed", "Gather", net.weight("words", net.random(1, 500, _WIDTH)[0]), INPUT)
    sizes = net.op("/embed", "Shape", INPUT)
    sizes = net.op("/embed", "Concat", sizes, net.constant([_WIDTH]), axis=0)
    places = net.op("/embed", "Expand", net.weight("places", net.random(1, _TOKENS, _WIDTH)), sizes)
    _finish(net, path, net.op("/embed", "Add", x, places), has_wide_block=False)
