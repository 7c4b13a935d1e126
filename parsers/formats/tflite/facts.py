"""What benchmark_model logs around its tables."""

import re
from dataclasses import replace
from pathlib import PureWindowsPath

import polars as pl

from ...format import Part
from ...input import Document, to_number
from ...input.values import amount
from .delegates import NOT_DELEGATED, delegate_named

_NUMBER = r"([0-9]{1,12}(?:\.[0-9]+)?(?:e\+0[0-9])?)"
_LATENCY = rf"(?i)inference timings in us:.*(?:Inference \(avg\)|no stats|, Inference): {_NUMBER}"
_LITERT_LATENCY_MS = rf"^\s*(?:\[\S+\] )?Inference \(avg\): +{_NUMBER} ms"
_RUNS = r"^\s*count=[0-9]+ (?:first|curr)="
_SPAN = re.compile(r"min=(?P<min>[0-9]{1,12}) max=(?P<max>[0-9]{1,12}) avg")
# The tool's "MB" is 1024 KiB for memory, but a million bytes for the file.
_MIB = 1 << 20
_FIGURES = {
    "threads": (r"(?:#threads used for CPU inference|Num threads): \[([0-9]{1,4})\]", 1),
    "init_us": (rf"Initialized session in {_NUMBER} ?ms", 1000),
    "first_inference_us": (rf"First inference: {_NUMBER}", 1),
    "model_size_bytes": (rf"model file size \(MB\): {_NUMBER}", 1_000_000),
    "init_memory_bytes": (
        rf"(?i)(?:memory footprint.*\(MB\): init=|Init footprint: +){_NUMBER}",
        _MIB,
    ),
    "overall_memory_bytes": (
        rf"(?i)(?:memory footprint.*\(MB\):.* overall=|Overall footprint: +){_NUMBER}",
        _MIB,
    ),
    "peak_memory_bytes": (
        rf"peak memory footprint \(MB\) via periodic monitoring: {_NUMBER}",
        _MIB,
    ),
}
_DELEGATE = (
    r"(?i)(Created TensorFlow Lite .*delegate.*|applied [\w ]+ delegate|\w+ delegate created)"
)
_MODEL = r"(?:^|\s)(?:Graph: \[|Loaded model )([^\]]+)"


def delegates(log: Document) -> list[str]:
    """The known delegates that the log says were created or applied."""
    said = log.frame.select(pl.col("text").str.extract(_DELEGATE)).drop_nulls()
    named = said.select(delegate_named(pl.col("text"))).to_series()
    return named.drop_nulls().unique(maintain_order=True).to_list()


def with_log(part: Part, log: Document) -> Part:
    figures = {
        key: round(value * scale)
        for key, (pattern, scale) in _FIGURES.items()
        if (value := to_number(log.last(pattern))) is not None
    }
    used: list[str | None] = part.layers["delegate"].to_list() if part.has("delegate") else []
    delegate = ", ".join(name for name in dict.fromkeys(used) if name and name != NOT_DELEGATED)
    if not delegate and log.last("(Restored (?:original|previous) execution plan)"):
        delegate = "none: applying it failed"
    footprint = figures.get("overall_memory_bytes")
    size = figures.get("model_size_bytes")
    # The first such line is of the warm-up.
    spans = [_SPAN.search(line.text[:400]) for line in log.grep(_RUNS)[1:][-1:]]
    return replace(
        part,
        latencies={k: float(v) for span in spans if span for k, v in span.groupdict().items()},
        # This kind of path splits at both kinds of slash.
        name=PureWindowsPath(log.last(_MODEL) or "").stem,
        latency_us=to_number(log.last(_LATENCY)) or amount(log.last(_LITERT_LATENCY_MS), 1000),
        facts={**({"delegate": delegate} if delegate else {}), **figures, **part.facts},
        ram={"footprint": footprint} if footprint else {},
        flash={"model file": size} if size else {},
    )
