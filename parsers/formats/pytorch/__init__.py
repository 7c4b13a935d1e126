"""PyTorch's profiler: the trace that it exports, and the table of `key_averages()`."""

from ...format import Format, Part
from ...input import Document
from . import table, trace


def _claims(doc: Document) -> bool:
    return trace.claims(doc) or (not doc.starts_as_json and doc.has(table.HEADER))


def _read(doc: Document) -> list[Part]:
    return trace.read(doc) if trace.claims(doc) else table.read(doc)


FORMAT = Format(_claims, _read, known_lines=table.LAST_LINES, memory_per_json_byte=5)
