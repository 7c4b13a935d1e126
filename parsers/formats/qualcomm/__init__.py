"""Qualcomm: AI Hub profiles and digests of them, QNN profiles, QHAS, and SNPE's two reports."""

from ....model import NoLayersError
from ...format import Format, Part
from ...input import Document
from . import aihub, qhas, qnn_csv, qnn_events, snpe_bench, viewer_text

_PRINTED_DICT = r"^\s*\{'execution_(?:summary|detail)':"
_TEXT_MARKS = (
    qnn_events.HEADER,
    viewer_text.QNN_HEADING,
    viewer_text.RUN_HEADING,
    viewer_text.SNPE_MARK,
    _PRINTED_DICT,
)
_WITHOUT_LAYERS = {
    viewer_text.QNN_HEADING: "qnn-profile-viewer's output without ops; run qnn-net-run with "
    "--profiling_level detailed",
    viewer_text.SNPE_MARK: "snpe-diagview's output without layer times; run snpe-net-run with "
    "--profiling_level detailed",
    _PRINTED_DICT: f"an AI Hub profile as Python prints it; {aihub.HOW_TO_SAVE}",
}


def _claims(doc: Document) -> bool:
    if aihub.claims(doc) or qhas.claims(doc):
        return True
    if doc.starts_as_json:
        return False
    return doc.has("|".join(_TEXT_MARKS)) or snpe_bench.claims(doc)


def _read(doc: Document) -> list[Part]:
    if qhas.claims(doc):
        return qhas.read(doc)
    if doc.starts_as_json:
        return aihub.read(doc)
    if doc.has(qnn_events.HEADER):
        return qnn_csv.read(doc)
    if table := snpe_bench.find(doc):
        return snpe_bench.read(table, doc)
    if parts := viewer_text.read_qnn(doc) + viewer_text.read_snpe(doc):
        return parts
    for mark, what in _WITHOUT_LAYERS.items():
        if doc.has(mark) and not aihub.claims(doc):
            raise NoLayersError(f"is {what}")
    return aihub.read(doc)


FORMAT = Format(_claims, _read)
