"""All that a plug-in needs. These names keep working in every later release."""

from ..model import Column, InputError, NoLayersError, Traits, build_layers, summed
from .faults import cut_off, note, total_mismatch, unreadable_rows
from .format import Format, Part
from .input import Document

__all__ = [
    "Column",
    "Document",
    "Format",
    "InputError",
    "NoLayersError",
    "Part",
    "Traits",
    "build_layers",
    "cut_off",
    "note",
    "summed",
    "total_mismatch",
    "unreadable_rows",
]
