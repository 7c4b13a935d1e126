"""ONNX Runtime: the trace that a session writes when profiling is enabled."""

from collections.abc import Callable
from statistics import fmean

import polars as pl

from ...model import InputError, NoLayersError, Profile, Traits
from ..format import Format
from ..input import Document
from ..tables import unreadable_rows
from . import events, layers, sessions, timing
from .sessions import Session

_COMMAND = "set SessionOptions.enable_profiling, call run() a few times, then end_profiling()"
_MARKS = (sessions.KERNEL_SUFFIX.encode(), b"model_run", b"model_loading_", b"session_init")
_SETUP_FACTS = {
    "model_loading_uri": "load_us",
    "model_loading_array": "load_us",
    "session_initialization": "initialization_us",
}
#: The part of the progress bar that goes to decoding the events.
_DECODING = 0.8

TRAITS = Traits(
    label="ONNX Runtime",
    # The profiler's own work falls between the nodes, and a GPU works on after a node returns.
    sum_is_latency=False,
    advice={
        "cpu-fallback": "Create the session with log_severity_level=0, which logs where each node "
        "is placed. Check the node against the provider's list of operators, types and shapes, "
        "and rebuild it from ones that the provider takes.",
        "data-movement": "Save the graph that runs with optimized_model_filepath and look at what "
        "stands between the conversions. One float operator among quantized ones brings a "
        "Dequantize, a Quantize and often two Transposes.",
        "totals-disagree": "A run also holds the profiler's own work and, on a GPU, waiting and "
        "copies. Rank nodes by their share, and take the latency from a run without profiling.",
    },
    how_to_get={"time": _COMMAND, "placement": _COMMAND},
)


def _claims(doc: Document) -> bool:
    return any(mark in doc.data for mark in _MARKS) and doc.has_keys("cat", "dur", "ts")


def _read(doc: Document) -> list[Profile]:
    # Mending takes several times a file's size in memory, so only a paste gets it.
    data = doc.data if doc.starts_as_json else doc.text.encode()
    found = sessions.read(data, lambda done: doc.report(done * _DECODING))
    traced = [session for session in found if session.kernels]
    if not traced:
        if broken := [offset for session in found for offset in session.unreadable]:
            line = layers.lines_at(data, broken)[0]
            raise InputError(
                f"no node event can be read; line {line} is cut off, or its times are not numbers"
            )
        raise NoLayersError(f"is not an ONNX Runtime trace with a run in it; {_COMMAND}")

    def report(number: int) -> Callable[[float], None]:
        return lambda done: doc.report(_DECODING + (1 - _DECODING) * (number + done) / len(traced))

    profiles = [_to_profile(data, session, report(n)) for n, session in enumerate(traced)]
    doc.report(1.0)
    return profiles


def _to_profile(data: bytes, session: Session, report: Callable[[float], None]) -> Profile:
    nodes, kernels = session.described_nodes(), session.kernels.to_frame()
    runs = session.runs.to_frame()
    closed = events.closes_array(data, session.last)
    if not closed:
        runs = _without_unfinished(runs, kernels)
    timed = timing.measure(kernels, runs, nodes)
    frame = layers.describe(data, timed.layers, nodes, report)
    # The event in which a trace breaks off has the warning about that.
    broken = [offset for offset in session.unreadable if closed or offset != session.last]
    lost = unreadable_rows(layers.lines_at(data, broken))
    if timed.warm_up_us is None and not events.opens_array(data, session.first):
        lost.append("the trace's start is cut off, so its only run may lack layers")
    return Profile(
        frame,
        traits=TRAITS,
        runs=max(len(timed.runs_us), 1),
        latency_us=fmean(timed.runs_us) if timed.runs_us else None,
        facts=_facts(session, timed, frame),
        warnings=(*lost, *_unfinished(data, session, timed, closed)),
        partial=bool(lost) or not timed.runs_us,
        extra_columns=layers.COLUMNS,
    )


def _without_unfinished(runs: pl.DataFrame, kernels: pl.DataFrame) -> pl.DataFrame:
    """Where events are sorted by start, a run's own event comes first and proves nothing."""
    last = runs.tail(1).select("offset", "start", end=pl.col("start") + pl.col("duration"))
    for offset, start, end in last.iter_rows():
        if offset < kernels["offset"][-1] and start <= kernels["start"][-1] < end:
            return runs[:-1]
    return runs


def _unfinished(data: bytes, session: Session, timed: timing.Timing, closed: bool) -> list[str]:
    if closed and not timed.strays:
        return []
    effect = "only its whole runs are used"
    if not timed.runs_us:
        effect = "no run is whole, so layers may be missing"
    if closed:
        return [f"{timed.strays:,} of the trace's node events lie outside every run; {effect}"]
    return [f"line {layers.lines_at(data, [session.last])[0]}: the trace is cut off; {effect}"]


def _facts(session: Session, timed: timing.Timing, frame: pl.DataFrame) -> dict[str, str | float]:
    facts: dict[str, str | float] = {}
    if "provider" in frame.columns:
        facts["providers"] = ", ".join(frame["provider"].drop_nulls().unique(maintain_order=True))
    if len(timed.runs_us) > 1:
        facts |= {"min_latency_us": min(timed.runs_us), "max_latency_us": max(timed.runs_us)}
    if timed.warm_up_us is not None:
        facts["first_inference_us"] = timed.warm_up_us
    return facts | {_SETUP_FACTS[name]: time for name, time in session.setup_us.items()}


FORMAT = Format("onnxruntime", _claims, _read)
