"""Run a model in the real TFLite Micro, from the `tflite-micro` package."""

import os
import re
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import tflite
from tflite_micro import runtime

_AMPLE_BYTES = 32 << 20
_INFERENCES = 3


class Run(NamedTuple):
    head_bytes: int
    tail_bytes: int
    #: Of several inferences in a row, so that state counts too.
    outputs: list[bytes]
    log: str


@contextmanager
def _captured_stderr() -> Generator[list[str]]:
    """The interpreter prints from C++."""
    text: list[str] = []
    before = os.dup(2)
    with tempfile.TemporaryFile() as file:
        os.dup2(file.fileno(), 2)
        try:
            yield text
        finally:
            os.dup2(before, 2)
            os.close(before)
            file.seek(0)
            text.append(file.read().decode(errors="replace"))


def run(model: bytes, arena_bytes: int = _AMPLE_BYTES) -> Run:
    """Raises RuntimeError if the arena is too small."""
    graph, chance = tflite.Model.GetRootAs(model, 0).Subgraphs(0), np.random.default_rng(0)
    outputs: list[bytes] = []
    with _captured_stderr() as text:
        interpreter = runtime.Interpreter.from_bytes(model, arena_size=arena_bytes)
        for _ in range(_INFERENCES):
            for number in range(graph.InputsLength()):
                wanted = interpreter.get_input_details(number)
                scale = 1 if wanted["dtype"] == np.float32 else 100
                values = chance.uniform(-scale, scale, wanted["shape"]).astype(wanted["dtype"])
                interpreter.set_input(values, number)
            interpreter.invoke()
            outputs += (interpreter.get_output(n).tobytes() for n in range(graph.OutputsLength()))
        interpreter.print_allocations()
    head, tail = (int(size) for size in re.findall(r"allocation (?:head|tail) (\d+)", text[0]))
    return Run(head, tail, outputs, text[0])
