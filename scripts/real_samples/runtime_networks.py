"""Float networks for the quantizers of ONNX Runtime, NNCF and LiteRT."""

from pathlib import Path

import numpy as np
import onnx
from arena_models.builder import Graph, Operator, Tensor, model_bytes
from onnx import helper, numpy_helper

#: One channel is this much wider than the others, and the next layer undoes that.
_WIDE = 300


def onnx_chain(path: Path, blocks: int, activation: str = "Relu", wide_block: int = -1) -> None:
    """Equal convolutions, so that the time grows with their number."""
    shape = (1, 16, 24, 24)
    weights = np.random.default_rng(0).normal(0, (2 / 144) ** 0.5, (blocks, 16, 16, 3, 3))
    if wide_block >= 0:
        weights[wide_block, 3] *= _WIDE
        weights[wide_block + 1, :, 3] /= _WIDE
    nodes = []
    for n in range(blocks):
        steps = [("Conv", [f"t{n}", f"w{n}"], f"c{n}"), ("Relu", [f"c{n}"], f"t{n + 1}")]
        if activation == "Mish":
            steps[1:] = [
                ("Softplus", [f"c{n}"], f"s{n}"),
                ("Tanh", [f"s{n}"], f"h{n}"),
                ("Mul", [f"c{n}", f"h{n}"], f"t{n + 1}"),
            ]
        for op, reads, result in steps:
            more = {"pads": [1] * 4} if op == "Conv" else {}
            nodes.append(helper.make_node(op, reads, [result], f"/b{n}/{op}", **more))
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)]
        for name in ("t0", f"t{blocks}")
    ]
    constants = [
        numpy_helper.from_array(w.astype(np.float32), f"w{n}") for n, w in enumerate(weights)
    ]
    graph = helper.make_graph(nodes, "chain", *ends, constants)
    opsets = [helper.make_opsetid("", 17)]
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=9), path)


class _Floats:
    def __init__(self, *shape: int) -> None:
        self.chance = np.random.default_rng(0)
        self.graph = Graph([Tensor("input", shape, "float32")])

    def add(
        self,
        op: str,
        name: str,
        inputs: list[Tensor],
        shape: tuple[int, ...],
        options: str,
        **values: object,
    ) -> Tensor:
        result = Tensor(name, shape, "float32")
        self.graph.operators.append(Operator(op, inputs, [result], options, values))
        return result

    def weighted(
        self, name: str, x: Tensor, width: int, *, relu: bool = False, scale: str = ""
    ) -> Tensor:
        """A convolution for four dimensions, and else a fully connected layer."""
        kernel = (3, 3) if len(x.shape) == 4 else ()
        shape = (width, *kernel, x.shape[-1])
        values = self.chance.normal(0, ((1 + relu) / np.prod(shape[1:])) ** 0.5, shape)
        values[3] *= _WIDE if scale == "up" else 1
        values *= 4 if scale == "down" else 1
        values[..., 3] /= _WIDE if scale == "down" else 1
        inputs = [
            x,
            Tensor(f"{name}/weights", shape, "float32", data=values.astype(np.float32)),
            Tensor(f"{name}/bias", (width,), "float32", data=np.zeros(width, np.float32)),
        ]
        op, options, more = "FULLY_CONNECTED", "FullyConnectedOptions", {"KeepNumDims": True}
        if kernel:
            op, options, more = "CONV_2D", "Conv2DOptions", {"StrideW": 1, "StrideH": 1}
        result = (*x.shape[:-1], width)
        return self.add(
            op, name, inputs, result, options, FusedActivationFunction=int(relu), **more
        )

    def write(self, path: Path, last: Tensor) -> None:
        self.graph.outputs.append(last)
        path.write_bytes(model_bytes(self.graph))


def tflite_cnn(path: Path) -> None:
    net = _Floats(1, 24, 24, 16)
    x = net.graph.inputs[0]
    for n in range(8):
        x = net.weighted(f"conv{n}", x, 16, relu=True, scale={2: "up", 3: "down"}.get(n, ""))
    net.write(path, x)


def tflite_transformer(path: Path) -> None:
    tokens, width = 16, 32
    net = _Floats(1, tokens, width)
    x = net.graph.inputs[0]
    for n in range(3):
        q, k, v = (net.weighted(f"block{n}/{part}", x, width) for part in "qkv")
        square = (1, tokens, tokens)
        scores = net.add(
            "BATCH_MATMUL", f"block{n}/scores", [q, k], square, "BatchMatMulOptions", AdjY=True
        )
        shares = net.add(
            "SOFTMAX", f"block{n}/softmax", [scores], square, "SoftmaxOptions", Beta=0.05
        )
        mixed = net.add(
            "BATCH_MATMUL", f"block{n}/mixed", [shares, v], x.shape, "BatchMatMulOptions"
        )
        x = net.add("ADD", f"block{n}/attended", [x, mixed], x.shape, "AddOptions")
        up = net.weighted(f"block{n}/up", x, 2 * width, relu=True, scale="up" * (n == 1))
        down = net.weighted(f"block{n}/down", up, width, scale="down" * (n == 1))
        x = net.add("ADD", f"block{n}/out", [x, down], x.shape, "AddOptions")
    net.write(path, x)
