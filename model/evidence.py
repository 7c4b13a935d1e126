"""What an export carries beside its rows, so that it passes no budget that its report did not."""

from dataclasses import dataclass

from .profile import TOPICS, Topic

_LISTS = ("unproven", "derived")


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

    def __str__(self) -> str:
        values = vars(self) | {key: "+".join(getattr(self, key)) or None for key in _LISTS}
        return " ".join(f"{key}={value}" for key, value in values.items() if value is not None)

    @staticmethod
    def parse(text: str) -> "Evidence":
        """Read what `str` wrote. A key that a later release has added is passed over."""
        values = {key: value for key, _, value in (word.partition("=") for word in text.split())}
        layers, samples = _number(values.get("layers")), _number(values.get("samples"))
        return Evidence(
            layers=None if layers is None else int(layers),
            latency_us=_number(values.get("latency_us")),
            estimated_latency_us=_number(values.get("estimated_latency_us")),
            output_cosine=_number(values.get("output_cosine")),
            finding=values.get("finding"),
            unproven=tuple(t for t in TOPICS if t in values.get("unproven", "").split("+")),
            derived=tuple(filter(None, values.get("derived", "").split("+"))),
            samples=None if samples is None else int(samples),
        )


def _number(text: str | None) -> float | None:
    try:
        value = float(text or "")
    except ValueError:
        return None
    return value if abs(value) < 1e15 else None
