"""A TFLite model with its operators in another order, and with stored offsets for its tensors.

A flatbuffer's references point forward. So a new root, with new lists of buffers and metadata, can
stand before the whole old file and refer to its tables. All else survives to the byte, also the
fields that are newer than the schema's package.
"""

import struct
from collections.abc import Sequence
from importlib import import_module
from typing import Any

from ....model import InputError
from .names import as_name
from .tflite_fields import OFFLINE_PLAN, schema

flatbuffers: Any = import_module("flatbuffers")

_PLAN_VERSION, _SUBGRAPH = 1, 0
#: Weights keep any alignment up to this.
_ALIGNMENT = 128
# Where a table's field stands in its vtable: 4, and 2 more for each field before it.
_OPERATORS_SLOT = 10
_KEPT_SLOTS = {
    6: "OperatorCodes",
    8: "Subgraphs",
    10: "Description",
    14: "MetadataBuffer",
    18: "SignatureDefs",
}


def rewritten(content: bytes, order: Sequence[int], offsets: Sequence[int]) -> bytes:
    """`order` has the main graph's operators by their old positions."""
    old = bytearray(content)
    model = schema.Model.GetRootAs(old, 0)
    _require_known_fields(model._tab)
    _reorder(model.Subgraphs(0)._tab, order)
    builder = flatbuffers.Builder(len(old) + 4096)
    builder.Prep(_ALIGNMENT, len(old))
    # A builder counts from the end, and puts a length of 4 bytes before the content.
    start: int = builder.CreateByteVector(bytes(old)) - 4
    buffers = [start - model.Buffers(n)._tab.Pos for n in range(model.BuffersLength())]
    entries = (model.Metadata(n) for n in range(model.MetadataLength()))
    metadata = [start - one._tab.Pos for one in entries if as_name(one.Name()) != OFFLINE_PLAN]
    metadata.append(_plan_entry(builder, len(buffers)))
    buffers.append(_plan_buffer(builder, offsets))
    buffer_list = _table_list(builder, schema.ModelStartBuffersVector, buffers)
    metadata_list = _table_list(builder, schema.ModelStartMetadataVector, metadata)
    schema.ModelStart(builder)
    schema.ModelAddVersion(builder, model.Version())
    schema.ModelAddBuffers(builder, buffer_list)
    schema.ModelAddMetadata(builder, metadata_list)
    for slot, field in _KEPT_SLOTS.items():
        if at := model._tab.Offset(slot):
            target = model._tab.Indirect(model._tab.Pos + at)
            getattr(schema, f"ModelAdd{field}")(builder, start - target)
    builder.Finish(schema.ModelEnd(builder), file_identifier=b"TFL3")
    return bytes(builder.Output())


def _require_known_fields(root: Any) -> None:
    vtable = root.Pos - struct.unpack_from("<i", root.Bytes, root.Pos)[0]
    (vtable_bytes,) = struct.unpack_from("<H", root.Bytes, vtable)
    for slot in range(max(_KEPT_SLOTS) + 2, vtable_bytes, 2):
        if (at := root.Offset(slot)) and root.VectorLen(at):
            raise InputError("has parts from a newer TFLite schema, which a copy would lose")


def _reorder(graph: Any, order: Sequence[int]) -> None:
    """In place. Each entry of the list is the distance from itself to its operator."""
    first: int = graph.Vector(graph.Offset(_OPERATORS_SLOT))
    entries = [first + 4 * position for position in range(len(order))]
    operators: list[int] = [graph.Indirect(entry) for entry in entries]
    for entry, position in zip(entries, order, strict=True):
        struct.pack_into("<I", graph.Bytes, entry, operators[position] - entry)


def _plan_entry(builder: Any, buffer: int) -> int:
    name = builder.CreateString(OFFLINE_PLAN)
    schema.MetadataStart(builder)
    schema.MetadataAddName(builder, name)
    schema.MetadataAddBuffer(builder, buffer)
    return schema.MetadataEnd(builder)


def _plan_buffer(builder: Any, offsets: Sequence[int]) -> int:
    words = (_PLAN_VERSION, _SUBGRAPH, len(offsets), *offsets)
    content = struct.pack(f"<{len(words)}i", *words)
    builder.Prep(16, len(content))
    data = builder.CreateByteVector(content)
    schema.BufferStart(builder)
    schema.BufferAddData(builder, data)
    return schema.BufferEnd(builder)


def _table_list(builder: Any, start_vector: Any, tables: Sequence[int]) -> int:
    start_vector(builder, len(tables))
    for table in reversed(tables):
        builder.PrependUOffsetTRelative(table)
    return builder.EndVector()
