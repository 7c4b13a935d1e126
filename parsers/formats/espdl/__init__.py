"""ESP-DL: the quantizer's error report, and the profile that the chip prints."""

from ....model import NoLayersError
from ...format import Format, Part
from ...input import Document
from . import chip_profile, error_report


def _claims(doc: Document) -> bool:
    # A plain table can have the same three headings.
    is_from_chip = doc.has(chip_profile.HEADER) and doc.has("dl::Model|module summary")
    return is_from_chip or doc.has(error_report.HEADER) or doc.has(chip_profile.MEMORY)


def _read(doc: Document) -> list[Part]:
    parts = error_report.read(doc) + chip_profile.read(doc)
    if not parts:
        how = chip_profile.HOW_TO_GET["time"]
        raise NoLayersError(f"is ESP-DL's memory summary, which has no layers; {how}")
    return parts


FORMAT = Format(_claims, _read)
