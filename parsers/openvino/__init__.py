"""Intel OpenVINO: performance counters from benchmark_app and from the 2019 calibration tool."""

from ...model import Profile
from ..format import Format
from ..input import Document
from . import calibration


def _claims(doc: Document) -> bool:
    return doc.has(calibration.HEADER)


def _read(doc: Document) -> list[Profile]:
    return calibration.read(doc)


FORMAT = Format("openvino", _claims, _read)
