"""Arm Vela: the per-layer CSV of --verbose-performance, its summary CSV, and the console output."""

from functools import partial

from ....model import NoLayersError
from ...format import Companion, Format, Part
from ...input import Document
from . import console, layers, per_layer, summary

_COMMAND = "vela --verbose-performance MODEL"
_CONSOLE = rf"{console.SUMMARY}|{console.HEADER}|^\s*Performance for NPU (?:Subgraph|Grap)"


def _claims(doc: Document) -> bool:
    if doc.starts_as_json:
        return False
    return per_layer.claims(doc) or summary.find(doc) is not None or doc.has(_CONSOLE)


def _read(doc: Document) -> list[Part] | Companion:
    table = per_layer.find(doc)
    if parts := (table and layers.to_parts(per_layer.read(table))) or console.read(doc):
        return parts
    if totals := summary.find(doc):
        refusal = NoLayersError(
            "is a Vela summary, which has no layers; give it together with the _per-layer.csv "
            f"of the same build, which {_COMMAND} writes"
        )
        return Companion(_lacks_clock, partial(summary.joined, table=totals), refusal)
    raise NoLayersError(f"is Vela output without layers; run {_COMMAND}")


def _lacks_clock(part: Part) -> bool:
    return "clock_mhz" not in part.facts


FORMAT = Format(_claims, _read, known_lines=("Network summary for model",))
