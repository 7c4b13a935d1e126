"""Small readers for the fields of a TFLite model."""

import struct
from importlib import import_module
from typing import Any

from .names import as_name

# The schema's generated code has no type annotations.
schema: Any = import_module("tflite")

DAMAGED = "is a damaged or cut-off TFLite model"
#: The metadata in which a model stores the offsets of its tensors.
OFFLINE_PLAN = "OfflineMemoryAllocation"
_BUILTIN_CODE_SLOT = 10


def _names_by_number(enumeration: type) -> dict[int, str]:
    return {number: name for name, number in vars(enumeration).items() if name.isupper()}


_OPS, _DTYPES = _names_by_number(schema.BuiltinOperator), _names_by_number(schema.TensorType)


def as_list(vector: Any) -> list[int]:
    """The schema gives 0 for a vector that is absent."""
    return [] if isinstance(vector, int) else vector.tolist()


def tensor_numbers(vector: Any) -> list[int]:
    """An optional tensor that is left out has the number -1."""
    return [number for number in as_list(vector) if number >= 0]


def dtype_of(entry: Any) -> str | None:
    dtype = _DTYPES.get(entry.Type())
    return dtype and dtype.lower()


def op_of(code: Any) -> str:
    """The larger of two fields. The package's BuiltinCode() takes the old one alone below 127."""
    table = code._tab
    offset: int = table.Offset(_BUILTIN_CODE_SLOT)
    wide: int = struct.unpack_from("<i", table.Bytes, table.Pos + offset)[0] if offset else 0
    number = max(wide, code.DeprecatedBuiltinCode())
    return as_name(code.CustomCode()) or _OPS.get(number, f"OP_{number}")


def options_of(operator: Any, kind: Any) -> Any:
    """An operator's options as an object of this class, or None if it has none."""
    table = operator.BuiltinOptions()
    if table is None:
        return None
    options = kind()
    options.Init(table.Bytes, table.Pos)
    return options
