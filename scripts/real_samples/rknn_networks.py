"""Small made-up networks with random weights, as ONNX models with PyTorch's kind of names."""

from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

INPUT = "image"
INPUT_SIZE = 96
_CLASSES, _KEPT_CELLS = 20, 50
_TOO_WIDE = 400


class Map(NamedTuple):
    """A tensor, and how many channels it has."""

    name: str
    channels: int


class Builder:
    def __init__(self, tokens: int = 0) -> None:
        """The input is an image, or else so many token numbers."""
        self._input = helper.make_tensor_value_info(
            INPUT, TensorProto.FLOAT, (1, 3, INPUT_SIZE, INPUT_SIZE)
        )
        if tokens:
            self._input = helper.make_tensor_value_info(INPUT, TensorProto.INT64, (1, tokens))
        self._nodes: list[onnx.NodeProto] = []
        self._weights: dict[str, NDArray[Any]] = {}
        self._used: Counter[str] = Counter()
        self._rng = np.random.default_rng(0)

    def node(
        self, module: str, op: str, *inputs: str, count: int = 1, **settings: Any
    ) -> list[str]:
        """Add a node with `count` outputs, and return their names."""
        name = f"{module}/{op}"
        self._used[name] += 1
        if self._used[name] > 1:
            name = f"{name}_{self._used[name] - 1}"
        outputs = [f"{name}_output_{number}" for number in range(count)]
        self._nodes.append(helper.make_node(op, inputs, outputs, name, **settings))
        return outputs

    def op(self, module: str, op: str, *inputs: str, **settings: Any) -> str:
        return self.node(module, op, *inputs, **settings)[0]

    def constant(self, values: list[Any], dtype: type = np.int64) -> str:
        name = f"constant_{len(self._weights)}"
        self._weights[name] = np.array(values, dtype)
        return name

    def conv(
        self,
        module: str,
        x: Map,
        channels: int,
        kernel: int = 1,
        stride: int = 1,
        *,
        depthwise: bool = False,
        act: str | None = "Relu",
    ) -> Map:
        shape = (channels, 1 if depthwise else x.channels, kernel, kernel)
        # He initialization keeps the activations in range through all the layers.
        weight = self._rng.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape)
        self._weights[f"{module}.weight"] = weight.astype(np.float32)
        self._weights[f"{module}.bias"] = self._rng.normal(0, 0.1, channels).astype(np.float32)
        y = self.op(
            *(module, "Conv", x.name, f"{module}.weight", f"{module}.bias"),
            kernel_shape=[kernel] * 2,
            strides=[stride] * 2,
            pads=[kernel // 2] * 4,
            group=channels if depthwise else 1,
        )
        if act == "SiLU":
            y = self.op(module, "Mul", y, self.op(module, "Sigmoid", y))
        elif act:
            y = self.op(module, act, y)
        return Map(y, channels)

    def add(self, module: str, a: Map, b: Map) -> Map:
        return Map(self.op(module, "Add", a.name, b.name), a.channels)

    def concat(self, module: str, *maps: Map) -> Map:
        name = self.op(module, "Concat", *(one.name for one in maps), axis=1)
        return Map(name, sum(one.channels for one in maps))

    def widen(self, writer: str, reader: str, factor: float) -> None:
        """Scale one channel up in one convolution and down in the next. Only int8 notices."""
        self._weights[f"{writer}.weight"][0] *= factor
        self._weights[f"{writer}.bias"][0] = factor
        weight = self._weights[f"{reader}.weight"]
        if weight.shape[1] == 1:
            weight[0] /= factor
        else:
            weight[:, 0] /= factor

    def weight(self, name: str, values: NDArray[Any]) -> str:
        self._weights[name] = values.astype(np.float32)
        return name

    def random(self, *shape: int) -> NDArray[Any]:
        """Weights for a product that sums over the first size."""
        return self._rng.normal(0, shape[0] ** -0.5, shape)

    def save(self, path: Path, outputs: dict[str, str], opset: int = 13) -> None:
        """Write the model. `outputs` gives each output tensor its public name."""
        for node in self._nodes:
            node.input[:] = [outputs.get(name, name) for name in node.input]
            node.output[:] = [outputs.get(name, name) for name in node.output]
        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [self._input],
            [],
            [numpy_helper.from_array(values, name) for name, values in self._weights.items()],
        )
        model = helper.make_model(
            graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=8
        )
        inferred = onnx.shape_inference.infer_shapes(model, strict_mode=True).graph.value_info
        model.graph.output.extend(info for info in inferred if info.name in outputs.values())
        onnx.checker.check_model(model, full_check=True)
        onnx.save(model, path)


def forknet(path: Path) -> None:
    """A detector with split-and-merge blocks, two scales, and a head that picks the best cells."""
    net = Builder()
    x = net.conv("/stem", Map(INPUT, 3), 16, 3, 2, act="SiLU")
    fine = _fork(net, "/stage1", net.conv("/stage1/down", x, 16, 3, 2, act="SiLU"))
    coarse = _fork(net, "/stage2", net.conv("/stage2/down", fine, 32, 3, 2, act="SiLU"))
    scales = net.constant([1, 1, 2, 2], np.float32)
    raised = Map(net.op("/neck", "Resize", coarse.name, "", scales, mode="nearest"), 32)
    merged = net.conv("/neck/mix", net.concat("/neck", raised, fine), 16, act="SiLU")
    maps = [_predictions(net, f"/head/scale{n}", one) for n, one in enumerate((merged, coarse))]
    net.save(path, _best_cells(net, maps))


def _fork(net: Builder, module: str, x: Map) -> Map:
    half = x.channels // 2
    names = net.node(module, "Split", x.name, net.constant([half, half]), count=2, axis=1)
    kept, worked = (Map(name, half) for name in names)
    y = net.conv(f"{module}/block/conv1", worked, half, 3, act="SiLU")
    y = net.add(
        f"{module}/block", worked, net.conv(f"{module}/block/conv2", y, half, 3, act="SiLU")
    )
    return net.conv(f"{module}/merge", net.concat(module, kept, worked, y), x.channels, act="SiLU")


def _predictions(net: Builder, module: str, x: Map) -> Map:
    boxes = net.conv(f"{module}/box", x, 4, 3, act=None)
    return net.concat(module, boxes, net.conv(f"{module}/class", x, _CLASSES, act=None))


def _best_cells(net: Builder, maps: list[Map]) -> dict[str, str]:
    """Post-processing inside the model, which is what an NPU is worst at."""
    rows = net.constant([1, 4 + _CLASSES, -1])
    cells = net.op(
        "/head", "Concat", *(net.op("/head", "Reshape", m.name, rows) for m in maps), axis=2
    )
    sizes = net.constant([4, _CLASSES])
    boxes, classes = net.node("/head", "Split", cells, sizes, count=2, axis=1)
    scores = net.op("/head", "ReduceMax", net.op("/head", "Sigmoid", classes), axes=[1])
    best, places = net.node("/head", "TopK", scores, net.constant([_KEPT_CELLS]), count=2, axis=2)
    places = net.op("/head", "Tile", places, net.constant([1, 4, 1]))
    boxes = net.op("/head", "GatherElements", boxes, places, axis=2)
    return {net.op("/head", "Concat", boxes, best, axis=1): "detections"}


def _inverted_residual(net: Builder, module: str, x: Map, channels: int, stride: int = 1) -> Map:
    y = net.conv(f"{module}/expand", x, 3 * x.channels)
    y = net.conv(f"{module}/depthwise", y, y.channels, 3, stride, depthwise=True)
    y = net.conv(f"{module}/project", y, channels, act=None)
    return net.add(module, x, y) if stride == 1 and channels == x.channels else y


def _mobile_body(net: Builder) -> Map:
    x = net.conv("/stem", Map(INPUT, 3), 16, 3, 2)
    for number, (channels, stride) in enumerate(((16, 1), (24, 2), (24, 1), (32, 2))):
        x = _inverted_residual(net, f"/block{number}", x, channels, stride)
    return x


def peaknet(path: Path) -> None:
    """A keypoint network with depthwise convolutions, which finds each heat map's peak itself."""
    net = Builder()
    maps = net.conv("/head/heat", _mobile_body(net), 8, act=None)
    cells = net.op("/decode", "Reshape", maps.name, net.constant([1, 8, -1]))
    peaks = net.op("/decode", "ArgMax", net.op("/decode", "Softmax", cells, axis=2), axis=2)
    side = net.constant([INPUT_SIZE // 8])
    columns, rows = net.op("/decode", "Mod", peaks, side), net.op("/decode", "Div", peaks, side)
    points = net.op("/decode", "Concat", columns, rows, axis=2)
    net.save(path, {net.op("/decode", "Cast", points, to=TensorProto.FLOAT): "points"})


def wide_resnet(path: Path) -> None:
    """A residual network in which two tensors have a channel that is too wide for int8."""
    net = Builder()
    x = net.conv("/stem", Map(INPUT, 3), 16, 3, 2)
    for number in range(4):
        module = f"/block{number}"
        y = net.conv(f"{module}/conv2", net.conv(f"{module}/conv1", x, 16, 3), 16, 3, act=None)
        x = Map(net.op(module, "Relu", net.add(module, x, y).name), 16)
        if number % 2:
            net.widen(f"{module}/conv1", f"{module}/conv2", _TOO_WIDE)
    net.save(path, {net.conv("/head", x, 10, act=None).name: "scores"})


def wide_mobilenet(path: Path) -> None:
    """One wide channel ends in a depthwise convolution, and another runs through one."""
    net = Builder()
    x = _mobile_body(net)
    net.widen("/block1/expand", "/block1/depthwise", _TOO_WIDE)
    net.widen("/block3/expand", "/block3/project", _TOO_WIDE)
    net.save(path, {net.conv("/head", x, 10, act=None).name: "scores"})
