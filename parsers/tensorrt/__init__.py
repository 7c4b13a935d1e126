"""NVIDIA TensorRT: trtexec's layer times, and the layer information that describes them."""

from dataclasses import replace
from itertools import pairwise

from ...model import NoLayersError, Profile
from ..format import Format
from ..input import Document
from ..tables import merge_runs
from . import facts, layer_info, layers, times

_PROFILE = "run trtexec with --dumpProfile or --exportProfile=FILE"
_LOG = r"^\s*&&&& (?:RUNNING|PASSED|FAILED) TensorRT"


def _is_times_export(doc: Document) -> bool:
    return doc.has_keys("startComputeMs", "latencyMs")


def _claims(doc: Document) -> bool:
    if times.is_export(doc) or layer_info.is_export(doc) or _is_times_export(doc):
        return True
    return not doc.starts_as_json and doc.has(f"{times.HEADER}|{_LOG}|{layer_info.LINE}")


def _read(doc: Document) -> list[Profile]:
    profiles = [profile for run in _runs(doc) for profile in _read_run(run)]
    if profiles:
        return profiles
    if layer_info.is_export(doc):
        raise NoLayersError(
            "is TensorRT layer information with names only; build the engine with "
            f"--profilingVerbosity=detailed, and for times {_PROFILE}"
        )
    what = "trtexec's --exportTimes file" if _is_times_export(doc) else "a trtexec log"
    raise NoLayersError(f"is {what} without layer times; {_PROFILE}")


class _Run(Document):
    """Some lines of a document, under their own numbers."""

    def __init__(self, doc: Document, start: int, stop: int) -> None:
        self.frame = doc.frame[start:stop]
        super().__init__(self.text.encode())


def _runs(doc: Document) -> list[Document]:
    """One document for each time that trtexec was started."""
    if doc.starts_as_json:
        return [doc]
    starts = doc.frame["text"].str.contains(r"^\s*&&&& RUNNING").arg_true()
    return [_Run(doc, a, b) for a, b in pairwise([0, *starts, doc.frame.height]) if b > a]


def _read_run(doc: Document) -> list[Profile]:
    info = layer_info.read(doc)
    known = facts.read(doc)
    # A log that quotes the export as well as the table shows the same run twice.
    tables = times.read_dumps(doc) or times.read_exports(doc)
    profiles = [
        layers.describe(
            replace(table, facts=known),
            info if layer_info.fits(info, table) else {},
            facts.gpu_layers(doc),
        )
        for table in merge_runs(tables, ["median_us"])
    ]
    if not profiles and any(info.values()):
        profiles = [layers.describe(replace(layer_info.to_profile(info), facts=known), info)]
    name, latency = facts.model_name(doc), facts.latency_us(doc) if len(profiles) == 1 else None
    return [replace(profile, name=name, latency_us=latency) for profile in profiles]


def _join(profile: Profile, doc: Document) -> Profile | None:
    has_times = times.is_export(doc) or (not doc.starts_as_json and doc.has(times.HEADER))
    if has_times or not profile.has("time_us"):
        return None
    info = layer_info.read(doc)
    if not layer_info.fits(info, profile):
        return None
    if not any(info.values()):
        return profile
    joined = layers.describe(profile, info)
    # Engines of two precisions can share every name, so a second description is another's.
    known = ("dtype", "kernel", "output_shapes")
    differs = not joined.layers.select(known).equals(profile.layers.select(known))
    return None if profile.has("layer_type") and differs else joined


FORMAT = Format("tensorrt", _claims, _read, _join)
