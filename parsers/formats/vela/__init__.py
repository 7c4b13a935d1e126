"""Arm Vela: the per-layer CSV of --verbose-performance, its summary CSV, and the console output."""

from typing import cast

from ....model import NoLayersError
from ...format import AdditionOnlyError, Format, Join, Part
from ...input import Document
from ...tables import CsvTable
from . import console, layers, per_layer, summary

_COMMAND = "vela --verbose-performance MODEL"
_CONSOLE = rf"{console.SUMMARY}|{console.HEADER}|^\s*Performance for NPU (?:Subgraph|Grap)"


def _claims(doc: Document) -> bool:
    if doc.starts_as_json:
        return False
    return per_layer.claims(doc) or summary.find(doc) is not None or doc.has(_CONSOLE)


def _read(doc: Document) -> list[Part]:
    table = per_layer.find(doc)
    if parts := (table and layers.to_parts(per_layer.read(table))) or console.read(doc):
        return parts
    if totals := summary.find(doc):
        raise AdditionOnlyError(
            "is a Vela summary, which has no layers; give it together with the _per-layer.csv "
            f"of the same build, which {_COMMAND} writes",
            attachment=totals,
        )
    raise NoLayersError(f"is Vela output without layers; run {_COMMAND}")


def _with_summary(part: Part, addition: Part) -> Part:
    return summary.joined(part, cast(CsvTable, addition.attachment))


_SUMMARY_JOIN = Join(
    lambda part: "clock_mhz" not in part.facts,
    lambda part: part.attachment is not None,
    _with_summary,
)


FORMAT = Format(_claims, _read, known_lines=("Network summary for model",), joins=(_SUMMARY_JOIN,))
