"""What an export carries beside its rows, so that it passes no budget that its report did not."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

#: What a budget can be about.
Topic = Literal["time", "placement", "accuracy", "memory", "findings"]
TOPICS: tuple[Topic, ...] = ("time", "placement", "accuracy", "memory", "findings")

#: The statistics of whole runs, each with the share of the runs that are at least as fast.
LATENCY_STATISTICS = {"min": 0.0, "median": 0.5, "p90": 0.9, "p99": 0.99, "max": 1.0}


@dataclass(frozen=True)
class Evidence:
    """Written as `layers=108 latency_us=9120 finding=warning unproven=placement+memory`."""

    #: The rows that the report had, before any filter.
    layers: int | None = None
    latency_us: float | None = None
    estimated_latency_us: float | None = None
    #: The lowest of the outputs.
    output_cosine: float | None = None
    #: The severity of the worst finding.
    finding: str | None = None
    unproven: tuple[Topic, ...] = ()
    #: The columns that edgetui worked out from shapes.
    derived: tuple[str, ...] = ()
    #: The number of runs behind the median.
    samples: int | None = None
    #: The 10th percentile and the median of the time outside the layers.
    outside_low_us: float | None = None
    outside_middle_us: float | None = None
    #: By LATENCY_STATISTICS: the latency, or else the layer sum, of whole runs.
    runs_us: Mapping[str, float] = field(default_factory=dict[str, float])

    def __str__(self) -> str:
        values = vars(self) | {"unproven": "+".join(self.unproven) or None, "runs_us": None}
        values["derived"] = "+".join(self.derived) or None
        values |= {f"run_{statistic}_us": value for statistic, value in self.runs_us.items()}
        return " ".join(f"{key}={value}" for key, value in values.items() if value is not None)

    @staticmethod
    def parse(text: str) -> "Evidence":
        """Read what `str` wrote. A key that a later release has added is passed over."""
        values = {key: value for key, _, value in (word.partition("=") for word in text.split())}
        layers, samples = _number(values.get("layers")), _number(values.get("samples"))
        runs_us = {name: _number(values.get(f"run_{name}_us")) for name in LATENCY_STATISTICS}
        return Evidence(
            layers=None if layers is None else int(layers),
            latency_us=_number(values.get("latency_us")),
            estimated_latency_us=_number(values.get("estimated_latency_us")),
            output_cosine=_number(values.get("output_cosine")),
            finding=values.get("finding"),
            unproven=tuple(t for t in TOPICS if t in values.get("unproven", "").split("+")),
            derived=tuple(filter(None, values.get("derived", "").split("+"))),
            samples=None if samples is None else int(samples),
            outside_low_us=_number(values.get("outside_low_us")),
            outside_middle_us=_number(values.get("outside_middle_us")),
            runs_us={name: value for name, value in runs_us.items() if value is not None},
        )


def _number(text: str | None) -> float | None:
    try:
        value = float(text or "")
    except ValueError:
        return None
    return value if abs(value) < 1e15 else None
