"""Seeded INT8 graphs with branches, several inputs and outputs, and operators with scratch."""

import math
import random
from typing import Any

import numpy as np

from .builder import Graph, Operator, Tensor

_SCALE = 0.05
_CHANNELS = (3, 4, 5, 8, 12, 16, 24)
_MAX_SIDE, _MAX_CHANNELS = 32, 48
#: How many tensors may wait for a reader.
_MAX_OPEN = 4


def random_graph(seed: int, operators: int) -> Graph:
    return _Maker(seed).graph(operators)


def named_graph(seed: int, operators: int) -> Graph:
    """For samples: each tensor is named after the operator that writes it."""
    graph = random_graph(seed, operators)
    for number, tensor in enumerate(graph.inputs):
        tensor.name = f"image{number or ''}"
    for position, operator in enumerate(graph.operators, 1):
        for number, tensor in enumerate(operator.outputs):
            tensor.name = f"{operator.op.lower().removesuffix('_2d')}_{position}" + "b" * number
    return graph


class _Maker:
    def __init__(self, seed: int) -> None:
        self._chance, self._weights = random.Random(seed), np.random.default_rng(seed)
        self._graph = Graph()
        self._made: list[Tensor] = []
        self._unread: list[Tensor] = []
        self._count = 0

    def graph(self, operators: int) -> Graph:
        chance, graph = self._chance, self._graph
        has_float_ends = chance.random() < 0.25
        for _ in range(chance.choice((1, 1, 1, 2))):
            side = chance.choice((8, 12, 16, 24))
            shape = (1, side, side, chance.choice((1, 3, 8)))
            graph.inputs.append(self._tensor(shape, "float32" if has_float_ends else "int8"))
            if has_float_ends:
                self._add("QUANTIZE", [graph.inputs[-1]], shape)
            else:
                self._made.append(graph.inputs[-1])
                self._unread.append(graph.inputs[-1])
        steps = (self._conv, self._depthwise, self._pool, self._upsample, self._reduce, self._other)
        while len(graph.operators) < operators:
            if len(self._unread) > chance.randint(1, _MAX_OPEN):
                self._merge(*chance.sample(self._unread, 2))
            else:
                source = chance.choice(self._made[-6:] if chance.random() < 0.35 else self._unread)
                chance.choices(steps, (8, 3, 2, 2, 0.5, 2))[0](source)
        graph.outputs += self._unread
        if has_float_ends:
            last = graph.outputs.pop()
            graph.outputs.append(self._tensor(last.shape, "float32"))
            graph.operators.append(Operator("DEQUANTIZE", [last], graph.outputs[-1:]))
        return graph

    def _tensor(self, shape: tuple[int, ...], dtype: str = "int8", **more: Any) -> Tensor:
        # The names decide the tensors' numbers, and so the ties in the interpreter's plan.
        self._count += 1
        name = f"t{self._chance.randrange(100):02}_{self._count}"
        return Tensor(name, shape, dtype, **({"scale": _SCALE} if dtype == "int8" else {}) | more)

    def _numbers(self, *values: Any) -> Tensor:
        data = np.array(values, np.int32)
        return self._tensor(data.shape, "int32", data=data)

    def _filter(self, shape: tuple[int, ...], summed: int, channels: int) -> list[Tensor]:
        scale = 1 / (40 * math.sqrt(summed))
        values = self._weights.normal(0, 40, shape).clip(-127, 127).astype(np.int8)
        bias = self._weights.integers(-99, 99, channels, np.int32)
        return [
            self._tensor(shape, scale=scale, data=values),
            self._tensor((channels,), "int32", scale=scale * _SCALE, data=bias),
        ]

    def _add(
        self,
        op: str,
        inputs: list[Tensor],
        shape: tuple[int, ...],
        options: str = "",
        **values: Any,
    ) -> Tensor:
        output = self._tensor(shape)
        self._graph.operators.append(Operator(op, inputs, [output], options, values))
        self._unread = [one for one in self._unread if one not in inputs] + [output]
        self._made.append(output)
        return output

    def _conv(self, source: Tensor, channels: int = 0) -> Tensor:
        kernel, depth = self._chance.choice((1, 3)), source.shape[3]
        channels = channels or self._chance.choice(_CHANNELS)
        weights = self._filter((channels, kernel, kernel, depth), kernel * kernel * depth, channels)
        shape = (*source.shape[:3], channels)
        return self._add(
            "CONV_2D", [source, *weights], shape, "Conv2DOptions", StrideW=1, StrideH=1
        )

    def _depthwise(self, source: Tensor) -> None:
        depth = source.shape[3]
        inputs = [source, *self._filter((1, 3, 3, depth), 9, depth)]
        values = {"StrideW": 1, "StrideH": 1, "DepthMultiplier": 1}
        self._add("DEPTHWISE_CONV_2D", inputs, source.shape, "DepthwiseConv2DOptions", **values)

    def _pool(self, source: Tensor) -> None:
        side = -(-source.shape[1] // 2)
        values = {"StrideW": 2, "StrideH": 2, "FilterWidth": 2, "FilterHeight": 2}
        op = self._chance.choice(("MAX_POOL_2D", "AVERAGE_POOL_2D"))
        self._add(op, [source], (1, side, side, source.shape[3]), "Pool2DOptions", **values)

    def _upsample(self, source: Tensor) -> None:
        _, side, _, depth = source.shape
        stride, channels = 1 + (2 * side <= _MAX_SIDE), self._chance.choice(_CHANNELS[:3])
        shape = (1, stride * side, stride * side, channels)
        weights, bias = self._filter((channels, 2, 2, depth), depth, channels)
        inputs = [self._numbers(*shape), weights, source, bias]
        values = {"StrideW": stride, "StrideH": stride}
        self._add("TRANSPOSE_CONV", inputs, shape, "TransposeConvOptions", **values)

    def _reduce(self, source: Tensor) -> None:
        op = self._chance.choice(("MEAN", "SUM", "REDUCE_MAX"))
        shape = (*source.shape[:3], 1)
        self._add(op, [source, self._numbers(3)], shape, "ReducerOptions", KeepDims=True)

    def _other(self, source: Tensor) -> None:
        _, side, _, depth = source.shape
        kind = self._chance.randrange(3)
        if kind == 0 and 1 < side < _MAX_SIDE - 1:
            inputs = [source, self._numbers((0, 0), (1, 1), (1, 1), (0, 0))]
            self._add("MIRROR_PAD", inputs, (1, side + 2, side + 2, depth), "MirrorPadOptions")
        elif kind == 1 and depth % 2 == 0:
            halves = [self._tensor((1, side, side, depth // 2)) for _ in range(2)]
            axis = self._tensor((), "int32", data=np.array(3, np.int32))
            split = Operator("SPLIT", [axis, source], halves, "SplitOptions", {"NumSplits": 2})
            self._graph.operators.append(split)
            self._unread = [one for one in self._unread if one is not source] + halves
            self._made += halves
        else:
            self._add("RESHAPE", [source, self._numbers(*source.shape)], source.shape)

    def _merge(self, first: Tensor, second: Tensor) -> None:
        _, side, _, depth = first.shape
        if second.shape[1] != side:
            inputs, shape = [second, self._numbers(side, side)], (1, side, side, second.shape[3])
            options = "ResizeNearestNeighborOptions"
            second = self._add("RESIZE_NEAREST_NEIGHBOR", inputs, shape, options)
        joined = depth + second.shape[3]
        if joined <= _MAX_CHANNELS and self._chance.random() < 0.4:
            shape = (1, side, side, joined)
            self._add("CONCATENATION", [first, second], shape, "ConcatenationOptions", Axis=3)
            return
        second = second if second.shape == first.shape else self._conv(second, depth)
        op, options = self._chance.choice(
            (("ADD", "AddOptions"),) * 3 + (("ADD_N", "AddNOptions"),)
        )
        self._add(op, [first, second], first.shape, options)
