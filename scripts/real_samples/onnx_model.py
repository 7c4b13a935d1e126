"""The network as an ONNX model, in FP32 and quantized to INT8."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import CalibrationDataReader, QuantType, quantize_static

from .network import INPUT, INPUT_CHANNELS, INPUT_SIZE, Layer

_INPUT_SHAPE = (1, INPUT_CHANNELS, INPUT_SIZE, INPUT_SIZE)
_CALIBRATION_IMAGES = 8


def write(layers: Sequence[Layer], path: Path) -> None:
    rng = np.random.default_rng(0)
    nodes: list[onnx.NodeProto] = []
    weights: list[TensorProto] = []
    for layer in layers:
        inputs = [_output(source) for source in layer.inputs] or [INPUT]
        if layer.op == "Conv":
            weights += _weights(layer, rng)
            inputs += [tensor.name for tensor in weights[-2:]]
        raw = f"{layer.name}_output_0"
        nodes.append(helper.make_node(layer.op, inputs, [raw], layer.name, **_attributes(layer)))
        if layer.relu:
            nodes.append(helper.make_node("Relu", [raw], [_output(layer)], _relu(layer)))
    last = layers[-1]
    image = helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, _INPUT_SHAPE)
    scores = helper.make_tensor_value_info(
        _output(last), TensorProto.FLOAT, (1, last.channels, 1, 1)
    )
    graph = helper.make_graph(nodes, "keynet", [image], [scores], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)


def quantize(source: Path, target: Path) -> None:
    quantize_static(source, target, _Images(), activation_type=QuantType.QUInt8)


def random_input(seed: int) -> dict[str, NDArray[np.float32]]:
    return {INPUT: np.random.default_rng(seed).random(_INPUT_SHAPE, np.float32)}


class _Images(CalibrationDataReader):
    def __init__(self) -> None:
        self._images = map(random_input, range(_CALIBRATION_IMAGES))

    def get_next(self) -> dict[str, NDArray[np.float32]] | None:
        return next(self._images, None)


def _relu(layer: Layer) -> str:
    return layer.name.removesuffix("Conv") + "Relu"


def _output(layer: Layer) -> str:
    """Tensors are named as PyTorch's exporter names them."""
    return f"{_relu(layer) if layer.relu else layer.name}_output_0"


def _attributes(layer: Layer) -> dict[str, int | list[int]]:
    if layer.op == "Conv":
        return {
            "kernel_shape": [layer.kernel] * 2,
            "strides": [layer.stride] * 2,
            "pads": [layer.kernel // 2] * 4,
            "group": layer.channels if layer.depthwise else 1,
        }
    return {"axis": 1} if layer.op in ("Concat", "LpNormalization", "Softmax") else {}


def _weights(layer: Layer, rng: np.random.Generator) -> list[TensorProto]:
    depth = layer.inputs[0].channels if layer.inputs else INPUT_CHANNELS
    shape = (layer.channels, 1 if layer.depthwise else depth, layer.kernel, layer.kernel)
    # He initialization keeps the activations in range through all the layers.
    weight = rng.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape)
    bias = rng.normal(0, 0.1, layer.channels)
    return [
        numpy_helper.from_array(values.astype(np.float32), f"{layer.name}.{part}")
        for part, values in (("weight", weight), ("bias", bias))
    ]
