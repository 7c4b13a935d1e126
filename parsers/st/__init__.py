"""ST Edge AI Core (STM32Cube.AI): c_info.json files, and analyze, generate and validate reports."""

from ...model import NoLayersError, Profile
from ..format import Format
from ..input import Document
from . import c_info, report, report_tables
from .join import wants_times, with_times
from .report_summary import BANNER
from .values import Json

_C_INFO_KEYS = (
    ("mpool_id", "offset_start"),
    ("json_schema_version", "network_signature"),
    (c_info.TIMES,),
)
_OTHER_JSON_KEYS = (("c_layers", "c_arrays"), ("report_version", "ram_size"))
_VERSION_5 = r"^\s*Neural Network Tools for STM32.*\(AI tools v[0-5]\.|^\s*Clayer\s+id\s+desc\s"
_TEXT_MARKS = (
    BANNER,
    _VERSION_5,
    r"^\s*Exec/report summary",
    report_tables.C_LAYERS,
    report_tables.TIMES,
    report_tables.EPOCHS,
    report_tables.EPOCH_ROW,
)


def _has_any(doc: Document, key_sets: tuple[tuple[str, ...], ...]) -> bool:
    return any(doc.has_keys(*keys) for keys in key_sets)


def _is_text_report(doc: Document) -> bool:
    return not doc.starts_as_json and doc.has("|".join(f"(?:{mark})" for mark in _TEXT_MARKS))


def _claims(doc: Document) -> bool:
    return _has_any(doc, _C_INFO_KEYS + _OTHER_JSON_KEYS) or _is_text_report(doc)


def _read(doc: Document) -> list[Profile]:
    profiles = _from_text(doc) if _is_text_report(doc) else []
    if _has_any(doc, _C_INFO_KEYS):
        return _from_json(doc) + profiles
    if profiles:
        return profiles
    if _has_any(doc, _OTHER_JSON_KEYS):
        raise NoLayersError(
            "is an X-CUBE-AI c_graph.json or report.json, which edgetui does not read; "
            "open the *_c_info.json that stedgeai generate writes"
        )
    raise NoLayersError(
        "is ST Edge AI output without a C-Layers, epoch or time table; open the *_report.txt or "
        "*_c_info.json of stedgeai generate, or run stedgeai validate --mode target"
    )


def _from_text(doc: Document) -> list[Profile]:
    if doc.has(_VERSION_5):
        raise NoLayersError(
            "is a report of X-CUBE-AI 5 or older, which edgetui does not read; "
            "run stedgeai analyze or validate from ST Edge AI Core"
        )
    return report.read(doc)


def _from_json(doc: Document) -> list[Profile]:
    roots: list[Json] = [value for value in doc.json_values if hasattr(value, "keys")]
    profiles: list[Profile] = []
    for root in roots:
        graph = c_info.read_graph(root) if root.get(c_info.GRAPHS) else None
        run = c_info.read_times(root) if root.get(c_info.TIMES) else None
        joined = graph and run and with_times(graph, run)
        profiles += [joined] if joined else filter(None, (graph, run))
    if not profiles:
        raise NoLayersError(
            "is an ST c_info.json, or a piece of one, with neither a graph nor times; "
            "open the whole file that stedgeai generate writes"
        )
    return profiles


def _join(profile: Profile, doc: Document) -> Profile | None:
    # In a folder every file is offered to every profile, so most must be turned down unread.
    if not wants_times(profile) or doc.has_keys("mpool_id"):
        return None
    if not doc.has_keys(c_info.TIMES) and (doc.starts_as_json or not doc.has(report_tables.TIMES)):
        return None
    try:
        runs = _read(doc)
    except NoLayersError:
        return None
    # A companion gives up all its profiles, so one that holds several keeps them.
    return with_times(profile, runs[0]) if len(runs) == 1 else None


FORMAT = Format("st", _claims, _read, _join)
