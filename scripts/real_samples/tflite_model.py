"""The network as an INT8 TFLite model, written with the schema that ships inside Vela.

Vela estimates from shapes and weights and never runs the model, so the scales are not calibrated.
"""

import importlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import flatbuffers
import numpy as np
from ethosu.vela.tflite.ActivationFunctionType import ActivationFunctionType
from ethosu.vela.tflite.BuiltinOperator import BuiltinOperator
from ethosu.vela.tflite.BuiltinOptions import BuiltinOptions
from ethosu.vela.tflite.Padding import Padding
from ethosu.vela.tflite.TensorType import TensorType
from numpy.typing import NDArray

from .network import INPUT, INPUT_CHANNELS, INPUT_SIZE, Layer

_ACTIVATION_SCALE = 0.05
_WEIGHT_SCALE = 0.002
# TFLite fixes the scale and zero point of these operators' outputs.
_FIXED_RANGES = {
    "Sigmoid": (1 / 256, -128),
    "Softmax": (1 / 256, -128),
    "LpNormalization": (1 / 128, 0),
}


def write(layers: Sequence[Layer], path: Path) -> None:
    writer = _Writer()
    image = writer.tensor(INPUT, (1, INPUT_SIZE, INPUT_SIZE, INPUT_CHANNELS), _ACTIVATION_SCALE)
    outputs: dict[str, int] = {}
    for layer in layers:
        inputs = [outputs[source.name] for source in layer.inputs] or [image]
        outputs[layer.name] = writer.operator(layer, inputs)
    path.write_bytes(writer.finish(image, outputs[layers[-1].name]))


def _operator(layer: Layer) -> tuple[int, str, dict[str, float]]:
    """The builtin operator, the table of its options and their values."""
    if layer.op == "Conv":
        activation = ActivationFunctionType.RELU if layer.relu else ActivationFunctionType.NONE
        conv = {"StrideW": layer.stride, "StrideH": layer.stride, "Padding": Padding.SAME}
        conv["FusedActivationFunction"] = activation
        if layer.depthwise:
            options = conv | {"DepthMultiplier": 1}
            return BuiltinOperator.DEPTHWISE_CONV_2D, "DepthwiseConv2DOptions", options
        return BuiltinOperator.CONV_2D, "Conv2DOptions", conv
    size = layer.inputs[0].size
    window = {"FilterWidth": size, "FilterHeight": size, "StrideW": 1, "StrideH": 1}
    window["Padding"] = Padding.VALID
    return {
        "Add": (BuiltinOperator.ADD, "AddOptions", {}),
        "Mul": (BuiltinOperator.MUL, "MulOptions", {}),
        "Sigmoid": (BuiltinOperator.LOGISTIC, "", {}),
        "Concat": (BuiltinOperator.CONCATENATION, "ConcatenationOptions", {"Axis": 3}),
        "GlobalAveragePool": (BuiltinOperator.AVERAGE_POOL_2D, "Pool2DOptions", window),
        "LpNormalization": (BuiltinOperator.L2_NORMALIZATION, "L2NormOptions", {}),
        "Softmax": (BuiltinOperator.SOFTMAX, "SoftmaxOptions", {"Beta": 1.0}),
    }[layer.op]


class _Writer:
    def __init__(self) -> None:
        self._builder = flatbuffers.Builder()
        self._rng = np.random.default_rng(0)
        # Buffer 0 stands for "no data".
        self._buffers = [self._table("Buffer")]
        self._tensors: list[int] = []
        self._scales: list[float] = []
        self._operators: list[int] = []
        self._codes: dict[int, int] = {}

    def tensor(
        self,
        name: str,
        shape: Sequence[int],
        scale: float,
        zero_point: int = 0,
        data: NDArray[Any] | None = None,
    ) -> int:
        if data is not None:
            raw = self._builder.CreateByteVector(data.tobytes())
            self._buffers.append(self._table("Buffer", Data=raw))
        quantization = self._table(
            "QuantizationParameters",
            Scale=self._numbers([scale], np.float32),
            ZeroPoint=self._numbers([zero_point], np.int64),
        )
        tensor = self._table(
            "Tensor",
            Name=self._builder.CreateString(name),
            Shape=self._numbers(shape),
            Type=TensorType.INT32 if data is not None and data.itemsize == 4 else TensorType.INT8,
            Buffer=0 if data is None else len(self._buffers) - 1,
            Quantization=quantization,
        )
        self._tensors.append(tensor)
        self._scales.append(scale)
        return len(self._tensors) - 1

    def operator(self, layer: Layer, inputs: list[int]) -> int:
        """Add a layer, and return its output tensor."""
        if layer.op == "Conv":
            inputs = [*inputs, *self._weights(layer, self._scales[inputs[0]])]
        scale, zero_point = _FIXED_RANGES.get(layer.op, (_ACTIVATION_SCALE, 0))
        shape = (1, layer.size, layer.size, layer.channels)
        output = self.tensor(layer.name, shape, scale, zero_point)
        code, options, values = _operator(layer)
        operator = self._table(
            "Operator",
            OpcodeIndex=self._codes.setdefault(code, len(self._codes)),
            Inputs=self._numbers(inputs),
            Outputs=self._numbers([output]),
            BuiltinOptionsType=getattr(BuiltinOptions, options or "NONE"),
            BuiltinOptions=self._table(options, **values) if options else 0,
        )
        self._operators.append(operator)
        return output

    def finish(self, first: int, last: int) -> bytes:
        graph = self._table(
            "SubGraph",
            Name=self._builder.CreateString("main"),
            Tensors=self._tables(self._tensors),
            Operators=self._tables(self._operators),
            Inputs=self._numbers([first]),
            Outputs=self._numbers([last]),
        )
        codes = [
            self._table("OperatorCode", DeprecatedBuiltinCode=code, BuiltinCode=code)
            for code in self._codes
        ]
        model = self._table(
            "Model",
            Version=3,
            OperatorCodes=self._tables(codes),
            Subgraphs=self._tables([graph]),
            Buffers=self._tables(self._buffers),
        )
        self._builder.Finish(model, file_identifier=b"TFL3")
        return bytes(self._builder.Output())

    def _weights(self, layer: Layer, input_scale: float) -> tuple[int, int]:
        depth = layer.inputs[0].channels if layer.inputs else INPUT_CHANNELS
        shape = (1 if layer.depthwise else layer.channels, layer.kernel, layer.kernel, depth)
        weight = self._rng.normal(0, 30, shape).clip(-127, 127).astype(np.int8)
        bias = self._rng.integers(-500, 500, layer.channels, np.int32)
        return (
            self.tensor(f"{layer.name}.weight", shape, _WEIGHT_SCALE, data=weight),
            self.tensor(f"{layer.name}.bias", bias.shape, input_scale * _WEIGHT_SCALE, data=bias),
        )

    def _table(self, kind: str, /, **fields: float) -> int:
        schema = importlib.import_module(f"ethosu.vela.tflite.{kind}")
        schema.Start(self._builder)
        for name, value in fields.items():
            getattr(schema, f"Add{name}")(self._builder, value)
        return schema.End(self._builder)

    def _numbers(self, values: Sequence[float], dtype: type[np.number] = np.int32) -> int:
        return self._builder.CreateNumpyVector(np.array(values, dtype))

    def _tables(self, offsets: Sequence[int]) -> int:
        self._builder.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self._builder.PrependUOffsetTRelative(offset)
        return self._builder.EndVector()
