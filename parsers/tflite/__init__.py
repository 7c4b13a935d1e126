"""TFLite and LiteRT: the operator profile of benchmark_model, as text or CSV."""

from ...model import NoLayersError, Profile
from ..format import Format
from ..input import Document
from ..tables import merge_runs
from . import facts, sections, timings
from .rows import HEADER

_LOG = r"^\s*(?:Inference timings in us: Init|Average inference timings in us:)"


def _claims(doc: Document) -> bool:
    return not doc.starts_as_json and doc.has(f"{HEADER}|{_LOG}|{sections.TITLE}")


def _read(doc: Document) -> list[Profile]:
    profiles: list[Profile] = []
    for log in sections.benchmarks(doc.frame):
        delegates = facts.delegates(log)
        tables = [timings.to_profile(table, delegates) for table in sections.regular_tables(log)]
        profiles += [facts.with_log(profile, log) for profile in merge_runs(tables, ["first_us"])]
    if not profiles:
        raise NoLayersError(
            "is a TFLite benchmark log without the operator table of its regular runs; "
            "run benchmark_model --enable_op_profiling=true and keep all that it prints"
        )
    return profiles


FORMAT = Format("tflite", _claims, _read)
