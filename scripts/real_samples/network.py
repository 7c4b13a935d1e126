"""KeyNet, a made-up image classifier with random weights, in no framework's terms."""

from dataclasses import dataclass
from typing import Literal

INPUT = "image"
INPUT_SIZE = 128
INPUT_CHANNELS = 3

Op = Literal[
    "Conv", "Add", "Mul", "Sigmoid", "Concat", "GlobalAveragePool", "LpNormalization", "Softmax"
]


@dataclass(frozen=True)
class Layer:
    """One operator. Its output is a square map that has the layer's name."""

    name: str
    op: Op
    inputs: tuple["Layer", ...]
    channels: int
    size: int
    kernel: int = 1
    stride: int = 1
    depthwise: bool = False
    relu: bool = False


def build() -> list[Layer]:
    """Every layer in run order. The first reads the image."""
    net = _Builder()
    x = Layer("/stem/Conv", "Conv", (), 16, INPUT_SIZE // 2, kernel=3, stride=2, relu=True)
    net.layers.append(x)
    for stage, channels in enumerate((24, 48, 96), 1):
        x = net.block(f"/backbone/stage{stage}/blocks.0", x, channels, stride=2)
        x = net.block(f"/backbone/stage{stage}/blocks.1", x, channels, gated=stage > 1)
    narrow = net.conv("/neck/narrow", x, 64, relu=True)
    wide = net.conv("/neck/wide", x, 64, kernel=3, relu=True)
    x = net.add(Layer("/neck/Concat", "Concat", (narrow, wide), 128, x.size))
    # The Ethos-U has no L2 normalization, so this layer cuts its work in two.
    x = net.same("/neck/norm", "LpNormalization", x)
    x = net.pool("/head", net.conv("/head/embed", x, 256, relu=True))
    net.same("/head", "Softmax", net.conv("/head/classify", x, 40))
    return net.layers


class _Builder:
    def __init__(self) -> None:
        self.layers: list[Layer] = []

    def add(self, layer: Layer) -> Layer:
        self.layers.append(layer)
        return layer

    def same(self, module: str, op: Op, *inputs: Layer) -> Layer:
        """A layer whose output is shaped like its first input."""
        return self.add(Layer(f"{module}/{op}", op, inputs, inputs[0].channels, inputs[0].size))

    def pool(self, module: str, x: Layer) -> Layer:
        op = "GlobalAveragePool"
        return self.add(Layer(f"{module}/{op}", op, (x,), x.channels, 1))

    def conv(
        self, module: str, x: Layer, channels: int, kernel: int = 1, *, relu: bool = False
    ) -> Layer:
        return self.add(Layer(f"{module}/Conv", "Conv", (x,), channels, x.size, kernel, relu=relu))

    def block(
        self, module: str, x: Layer, channels: int, stride: int = 1, *, gated: bool = False
    ) -> Layer:
        """An inverted residual block, with squeeze-and-excitation if it is gated."""
        y = self.conv(f"{module}/expand", x, 4 * x.channels, relu=True)
        name, size = f"{module}/depthwise/Conv", x.size // stride
        y = self.add(Layer(name, "Conv", (y,), y.channels, size, 3, stride, True, relu=True))
        if gated:
            gate = self.conv(f"{module}/se/reduce", self.pool(f"{module}/se", y), 16, relu=True)
            gate = self.conv(f"{module}/se/restore", gate, y.channels)
            y = self.same(f"{module}/se", "Mul", y, self.same(f"{module}/se", "Sigmoid", gate))
        y = self.conv(f"{module}/project", y, channels)
        return self.same(module, "Add", x, y) if stride == 1 else y
