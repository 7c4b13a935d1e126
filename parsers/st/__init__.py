"""ST Edge AI Core (STM32Cube.AI): c_info.json files."""

from ...model import NoLayersError, Profile
from ..format import Format
from ..input import Document
from . import c_info


def _claims(doc: Document) -> bool:
    return doc.has_keys("mpool_id", "offset_start") or doc.has_keys(c_info.TIMES)


def _read(doc: Document) -> list[Profile]:
    root = doc.json_with("environment")
    if root.get(c_info.GRAPHS):
        return [c_info.read_graph(root)]
    if root.get(c_info.TIMES):
        return [c_info.read_times(root)]
    raise NoLayersError("is an ST c_info.json without a graph; run stedgeai generate")


FORMAT = Format("st", _claims, _read)
