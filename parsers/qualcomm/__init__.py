"""Qualcomm: AI Hub profiles, digests that users make of them, and the QNN profile CSV."""

from ...model import NoLayersError, Profile
from ..format import Format
from ..input import Document
from . import aihub, qnn_csv, qnn_events

_VIEWER_TEXT = r"^\s*Execute Stats \((?:Average|Overall|Min|Max)\)"
_PRINTED_DICT = r"^\s*\{'execution_(?:summary|detail)':"


def _claims(doc: Document) -> bool:
    if aihub.claims(doc):
        return True
    return not doc.starts_as_json and doc.has(f"{qnn_events.HEADER}|{_VIEWER_TEXT}|{_PRINTED_DICT}")


def _read(doc: Document) -> list[Profile]:
    if not doc.starts_as_json and doc.has(qnn_events.HEADER):
        return qnn_csv.read(doc)
    if not aihub.claims(doc):
        if doc.has(_VIEWER_TEXT):
            raise NoLayersError(
                f"is qnn-profile-viewer's text output; for its CSV, run {qnn_csv.VIEWER_COMMAND}"
            )
        if doc.has(_PRINTED_DICT):
            raise NoLayersError(f"is an AI Hub profile as Python prints it; {aihub.HOW_TO_SAVE}")
    return aihub.read(doc)


FORMAT = Format("qualcomm", _claims, _read)
