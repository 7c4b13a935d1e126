"""Copy an ONNX file without its weights, so that the `onnx` package never has to hold them.

The file is one protocol buffer: fields with a number, a wire type and, for most, a length.
"""

from collections.abc import Iterator
from mmap import mmap

from ....model import InputError

#: Smaller tensors are kept, since shapes and axes are among them.
_KEPT_BYTES = 1024
_MAX_DEPTH = 30
_FIXED_BYTES = {1: 8, 5: 4}
_VARINT, _DELIMITED = 0, 2
# The messages that can lead to a tensor, by the field numbers of onnx.proto.
_INNER = {
    "model": {7: "graph", 25: "function"},
    "function": {7: "node"},
    "graph": {1: "node", 5: "tensor", 15: "sparse tensor"},
    "node": {5: "attribute"},
    "attribute": {5: "tensor", 6: "graph", 10: "tensor", 11: "graph", 22: "sparse tensor"},
    "sparse tensor": {1: "tensor", 2: "tensor"},
    "tensor": {},
}
# A tensor's `dims`, `data_type` and `name`; and its `data_location` set to EXTERNAL.
_TENSOR_HEAD = (1, 2, 8)
_IS_EXTERNAL = b"\x70\x01"
DAMAGED = "is a damaged or cut-off ONNX model"


def without_weights(content: mmap) -> bytes:
    return _copy(content, 0, len(content), "model", 0)


def _copy(content: mmap, start: int, end: int, message: str, depth: int) -> bytes:
    if depth > _MAX_DEPTH:
        raise InputError(f"{DAMAGED}: its graphs are nested too deeply")
    pieces: list[bytes] = []
    for number, first, body, stop in _fields(content, start, end):
        inner = _INNER[message].get(number)
        if message == "tensor" and number not in _TENSOR_HEAD:
            continue
        if inner and stop - body > _KEPT_BYTES:
            copy = _copy(content, body, stop, inner, depth + 1)
            pieces += (_varint(number << 3 | _DELIMITED), _varint(len(copy)), copy)
        else:
            pieces.append(content[first:stop])
    return b"".join(pieces) + (_IS_EXTERNAL if message == "tensor" else b"")


def _fields(content: mmap, position: int, end: int) -> Iterator[tuple[int, int, int, int]]:
    """Each field's number, and where it starts, where its value starts, and where it ends."""
    while position < end:
        key, body = _read_varint(content, position, end)
        wire_type = key & 7
        if wire_type == _VARINT:
            _, stop = _read_varint(content, body, end)
        elif wire_type == _DELIMITED:
            length, body = _read_varint(content, body, end)
            stop = body + length
        else:
            stop = body + _FIXED_BYTES.get(wire_type, end)
        if stop > end or key >> 3 == 0:
            raise InputError(f"{DAMAGED}: the field at byte {position:,} is not whole")
        yield key >> 3, position, body, stop
        position = stop


def _read_varint(content: mmap, start: int, end: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(content[start : min(start + 10, end)]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise InputError(f"{DAMAGED}: the number at byte {start:,} is not whole")


def _varint(value: int) -> bytes:
    low = bytearray()
    while value >= 0x80:
        low.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(low) + bytes([value])
