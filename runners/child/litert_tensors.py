"""A TFLite model's inputs, and the error of each of its tensors, from LiteRT's interpreter."""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..job import Job
from .errors import Errors
from .inputs import Feed, Input, quantized
from .measuring import RefusedError

litert: Any = import_module("ai_edge_litert.interpreter")

_CONVERSIONS = ("QUANTIZE", "DEQUANTIZE")
_Details = dict[str, Any]


class Probe:
    def __init__(self, path: str, *, keeps_tensors: bool = False) -> None:
        self._interpreter = litert.Interpreter(
            path,
            experimental_preserve_all_tensors=keeps_tensors,
            experimental_op_resolver_type=litert.OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        )
        self.tensors: dict[int, _Details] = {
            one["index"]: one for one in self._interpreter.get_tensor_details()
        }
        self._ops: list[_Details] = self._interpreter._get_ops_details()
        self.operators = max(len(self._ops), 1)
        details: list[_Details] = self._interpreter.get_input_details()
        self.by_name = {one["name"]: one for one in details}
        for key in list(self._interpreter.get_signature_list())[:1]:
            self.by_name = self._interpreter.get_signature_runner(key).get_input_details()

    def inputs(self, job: Job) -> list[Input]:
        """The converter leaves the batch open, and stores the size to take unless one is given."""
        found: list[Input] = []
        for name, one in self.by_name.items():
            shape: list[int | str] = [int(n) if n >= 0 else "" for n in one["shape_signature"]]
            if not (job.inputs or job.shapes.keys() & {name, ""}):
                shape[:1] = one["shape"][:1].tolist()
            found.append(Input(name, shape, one["dtype"].__name__, _quantization(one)))
        return found

    @property
    def results(self) -> list[tuple[str, int]]:
        """Each operator with each tensor that it writes, without the conversions."""
        ops = (one for one in self._ops if one["op_name"] not in _CONVERSIONS)
        return [(one["op_name"], int(number)) for one in ops for number in one["outputs"]]

    def run(self, values: Sequence[NDArray[Any]]) -> None:
        pairs = list(zip(self.by_name.values(), values, strict=True))
        for one, array in pairs:
            self._interpreter.resize_tensor_input(one["index"], array.shape)
        self._interpreter.allocate_tensors()
        for one, array in pairs:
            self._interpreter.set_tensor(one["index"], array.astype(one["dtype"]))
        self._interpreter.invoke()

    def real_values(self, number: int) -> NDArray[Any]:
        return _as_real(self._interpreter.get_tensor(number), self.tensors[number])


def _quantization(tensor: _Details) -> tuple[float, int] | None:
    scale, zero = tensor["quantization"]
    return (scale, zero) if scale and np.dtype(tensor["dtype"]).kind in "iu" else None


def _as_real(values: NDArray[Any], tensor: _Details) -> NDArray[Any]:
    scale, zero = _quantization(tensor) or (0, 0)
    return (values.astype(np.float32) - zero) * scale if scale else values


def measure(model: str, reference: str, given: Sequence[Feed]) -> Errors:
    ours, theirs = Probe(model, keeps_tensors=True), Probe(reference, keeps_tensors=True)
    if len(ours.by_name) != len(theirs.by_name):
        raise RefusedError(f"it has other inputs than {reference}")
    order = theirs.by_name if theirs.by_name.keys() == ours.by_name.keys() else ours.by_name
    errors = Errors([theirs.tensors[number]["name"] for _, number in theirs.results])
    pairs = _pairs(ours, theirs)
    for feed in given:
        ours.run([feed[name] for name in ours.by_name])
        theirs.run([_as_real(feed[name], ours.by_name[name]) for name in order])
        for own, other in pairs:
            exact, tensor, rounding = theirs.real_values(other), ours.tensors[own], None
            if parameters := _quantization(tensor):
                integers = quantized(exact, *parameters, np.dtype(tensor["dtype"]))
                rounding = exact, _as_real(integers, tensor)
            errors.add(theirs.tensors[other]["name"], exact, ours.real_values(own), rounding)
    return errors


def _pairs(ours: Probe, theirs: Probe) -> list[tuple[int, int]]:
    """By name, or by order where the converter has changed names but kept the operators."""
    numbers = {ours.tensors[number]["name"]: number for _, number in ours.results}
    names = {number: theirs.tensors[number]["name"] for _, number in theirs.results}
    pairs = [(numbers[name], number) for number, name in names.items() if name in numbers]
    if len(pairs) < len(names) and [op for op, _ in ours.results] == [
        op for op, _ in theirs.results
    ]:
        return [(a, b) for (_, a), (_, b) in zip(ours.results, theirs.results, strict=True)]
    return pairs
