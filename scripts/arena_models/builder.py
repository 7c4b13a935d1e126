"""Write a TFLite model with the schema's generated functions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
import tflite
from numpy.typing import NDArray


@dataclass(eq=False)
class Tensor:
    name: str
    shape: tuple[int, ...]
    dtype: str = "int8"
    scale: float | None = None
    zero_point: int = 0
    data: NDArray[Any] | None = None
    is_variable: bool = False


class Operator(NamedTuple):
    #: The name of a builtin operator, or else of a custom one.
    op: str
    inputs: Sequence[Tensor]
    outputs: Sequence[Tensor]
    #: The table of its options, and their values.
    options: str = ""
    values: Mapping[str, Any] = {}


@dataclass
class Graph:
    inputs: list[Tensor] = field(default_factory=list)
    outputs: list[Tensor] = field(default_factory=list)
    operators: list[Operator] = field(default_factory=list)

    @property
    def tensors(self) -> list[Tensor]:
        """In the order of their names, as the converter's are."""
        used = (one for op in self.operators for one in (*op.inputs, *op.outputs))
        return sorted({*self.inputs, *self.outputs, *used}, key=lambda one: one.name)


def model_bytes(*graphs: Graph, metadata: Mapping[str, bytes] | None = None) -> bytes:
    return _Writer().model(graphs, metadata or {})


class _Writer:
    def __init__(self) -> None:
        self._builder = flatbuffers.Builder()
        # Buffer 0 stands for "no data".
        self._buffers = [self._table("Buffer")]
        self._codes: dict[str, int] = {}

    def model(self, graphs: Sequence[Graph], metadata: Mapping[str, bytes]) -> bytes:
        subgraphs = self._tables([self._subgraph(graph) for graph in graphs])
        entries = [
            self._table("Metadata", Name=n, Buffer=self._buffer(d)) for n, d in metadata.items()
        ]
        signature = self._signature(graphs[0])
        model = self._table(
            "Model",
            Version=3,
            Description="synthetic",
            Subgraphs=subgraphs,
            OperatorCodes=self._tables([self._code(op) for op in self._codes]),
            Buffers=self._tables(self._buffers),
            Metadata=self._tables(entries),
            SignatureDefs=self._tables([signature]),
        )
        self._builder.Finish(model, file_identifier=b"TFL3")
        return bytes(self._builder.Output())

    def _signature(self, graph: Graph) -> int:
        number = {tensor: n for n, tensor in enumerate(graph.tensors)}
        inputs, outputs = (
            self._tables(
                [self._table("TensorMap", Name=t.name, TensorIndex=number[t]) for t in ends]
            )
            for ends in (graph.inputs, graph.outputs)
        )
        return self._table(
            "SignatureDef", Inputs=inputs, Outputs=outputs, SignatureKey="serving_default"
        )

    def _subgraph(self, graph: Graph) -> int:
        number = {tensor: n for n, tensor in enumerate(graph.tensors)}

        def numbers(tensors: Sequence[Tensor]) -> int:
            return self._numbers([number[tensor] for tensor in tensors])

        operators = [
            self._table(
                "Operator",
                OpcodeIndex=self._codes.setdefault(one.op, len(self._codes)),
                Inputs=numbers(one.inputs),
                Outputs=numbers(one.outputs),
                BuiltinOptionsType=getattr(tflite.BuiltinOptions, one.options or "NONE"),
                BuiltinOptions=self._table(one.options, **one.values) if one.options else 0,
            )
            for one in graph.operators
        ]
        return self._table(
            "SubGraph",
            Tensors=self._tables([self._tensor(tensor) for tensor in number]),
            Operators=self._tables(operators),
            Inputs=numbers(graph.inputs),
            Outputs=numbers(graph.outputs),
        )

    def _tensor(self, tensor: Tensor) -> int:
        quantization = 0
        if tensor.scale:
            quantization = self._table(
                "QuantizationParameters",
                Scale=self._numbers([tensor.scale], np.float32),
                ZeroPoint=self._numbers([tensor.zero_point], np.int64),
            )
        return self._table(
            "Tensor",
            Name=tensor.name,
            Shape=self._numbers(tensor.shape),
            Type=getattr(tflite.TensorType, tensor.dtype.upper()),
            Buffer=0 if tensor.data is None else self._buffer(tensor.data.tobytes()),
            Quantization=quantization,
            IsVariable=tensor.is_variable,
        )

    def _code(self, op: str) -> int:
        code = getattr(tflite.BuiltinOperator, op, tflite.BuiltinOperator.CUSTOM)
        return self._table(
            "OperatorCode",
            DeprecatedBuiltinCode=min(code, 127),
            BuiltinCode=code,
            CustomCode=op if code == tflite.BuiltinOperator.CUSTOM else 0,
        )

    def _buffer(self, data: bytes) -> int:
        self._builder.Prep(16, len(data))
        self._buffers.append(self._table("Buffer", Data=self._builder.CreateByteVector(data)))
        return len(self._buffers) - 1

    def _table(self, kind: str, **fields: Any) -> int:
        texts = {k: self._builder.CreateString(v) for k, v in fields.items() if isinstance(v, str)}
        getattr(tflite, f"{kind}Start")(self._builder)
        for name, value in (fields | texts).items():
            getattr(tflite, f"{kind}Add{name}")(self._builder, value)
        return getattr(tflite, f"{kind}End")(self._builder)

    def _tables(self, tables: Sequence[int]) -> int:
        self._builder.StartVector(4, len(tables), 4)
        for table in reversed(tables):
            self._builder.PrependUOffsetTRelative(table)
        return self._builder.EndVector()

    def _numbers(self, values: Sequence[float], dtype: type = np.int32) -> int:
        return self._builder.CreateNumpyVector(np.array(values, dtype))
