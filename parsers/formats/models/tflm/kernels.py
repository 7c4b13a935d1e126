"""The memory that a model needs with each set of kernels."""

from collections.abc import Callable, Sequence
from functools import partial

from .....model.arena import Estimate, KernelNeeds
from . import cmsis_nn, esp_nn, reference
from .calls import Call, Scratch

_ScratchOf = Callable[[Call], Scratch | None]
_BytesOf = Callable[[Call], int]
#: For each set: the scratch of an operator, and the tables that its kernel keeps.
_SETS: dict[str, tuple[_ScratchOf, _BytesOf]] = {
    "reference": (reference.scratch_of, reference.tables_of),
    "cmsis-nn": (
        partial(cmsis_nn.scratch_of, helium=False),
        partial(cmsis_nn.tables_of, helium=False),
    ),
    "cmsis-nn-helium": (
        partial(cmsis_nn.scratch_of, helium=True),
        partial(cmsis_nn.tables_of, helium=True),
    ),
    "esp-nn": (esp_nn.scratch_of, reference.tables_of),
}


def needs_of(calls: Sequence[Call], tensor_count: int, variable_bytes: int) -> list[KernelNeeds]:
    """The reference kernels come first."""
    found: list[KernelNeeds] = []
    for name, (scratch_of, tables_of) in _SETS.items():
        scratch = tuple(tuple(size for size in scratch_of(one) or () if size > 0) for one in calls)
        persistent = _persistent(tensor_count, calls, variable_bytes, sum(map(tables_of, calls)))
        if name == "cmsis-nn":
            other_compiler = max(map(cmsis_nn.armclang_bytes, calls), default=0)
            persistent = persistent._replace(most_bytes=persistent.most_bytes + other_compiler)
        setup_bytes = _setup_bytes(tensor_count + sum(map(len, scratch)), calls)
        found.append(KernelNeeds(name, scratch, persistent, setup_bytes))
    return found


def _persistent(tensor_count: int, calls: Sequence[Call], variables: int, tables: int) -> Estimate:
    """The tail. docs/tried.md says how far the real interpreter is from this."""
    structures = 700 + 24 * tensor_count + 170 * len(calls)
    known = 8 * sum(map(reference.channels_of, calls)) + variables + tables
    # With 32-bit pointers, a tensor takes 12 bytes and an operator at least 32.
    least = variables + 12 * tensor_count + 32 * len(calls)
    return Estimate(structures + known, least, structures * 3 // 2 + known + 1024)


def _setup_bytes(buffer_count: int, calls: Sequence[Call]) -> int:
    """First the operands of one kernel at a time, and then the planner's lists."""
    operands = ((*call.inputs, *call.outputs) for call in calls)
    one_kernel = max((sum(112 + 4 * one.scales for one in own) for own in operands), default=0)
    return max(one_kernel, 72 * buffer_count) + 1024
