"""The findings as causes: ranked by what they cost, each with its symptoms under it."""

from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from ..model import Profile
from ..model.units import counted, short
from .cache import per_profile
from .findings import SEVERITIES, Finding, findings
from .findings.finding import cost_text, indexes, top_ops
from .layers import ranked_layers
from .measures import measured_layers
from .rates import reference_rates
from .totals import fallback_units, known_sum, operators

Topic = Literal["accuracy", "speed", "memory", "report"]

#: By a finding's id: what it is about, and its name on a screen.
_KINDS: dict[str, tuple[Topic, str]] = {
    "not-a-number": ("accuracy", "Figures are nan or inf"),
    "runtime-fault": ("accuracy", "Board and simulator differ"),
    "input-range": ("accuracy", "Wrong input range"),
    "accuracy-collapse": ("accuracy", "Accuracy collapses"),
    "output-hides-loss": ("accuracy", "The output hides a loss"),
    "low-output-cosine": ("accuracy", "An output is inexact"),
    "quantization-noise": ("accuracy", "Much quantization noise"),
    "inexact-layers": ("accuracy", "Error from {layers}"),
    "tuning-dead-end": ("accuracy", "No tuning trial helps"),
    "weight-outliers": ("accuracy", "Outliers in the weights"),
    "accelerator-unused": ("speed", "Nothing is accelerated"),
    "cpu-fallback": ("speed", "{layers} on the {units}"),
    "slower-kernel": ("speed", "A slower kernel"),
    "expanded-layer": ("speed", "Wasted work"),
    "host-overhead": ("speed", "The call takes most"),
    "reference-kernel": ("speed", "{layers} on ref kernels"),
    "dynamic-quantization": ("speed", "Dynamic quantization"),
    "io-bound": ("speed", "Getting data in and out"),
    "single-core": ("speed", "{layers} on one core"),
    "data-movement": ("speed", "Rearranging data"),
    "dominant-layer": ("speed", "One layer takes most"),
    "slow-layers": ("speed", "Slow for the MACs"),
    "arena-too-small": ("memory", "The arena is too small"),
    "external-memory": ("memory", "Off-chip RAM is used"),
    "layout-padding": ("memory", "Padding sets the peak"),
    "ram-peak": ("memory", "The RAM peak"),
    "cold-run": ("report", "Only the first run"),
    "totals-disagree": ("report", "Sum and latency differ"),
}
_CASE_TITLES = {"weights": "Weights are converted", "float-edges": "Float inputs and outputs"}
#: For a finding, those that cause it. The first one that is there takes it as a symptom.
_CAUSED_BY = {
    "accuracy-collapse": ("runtime-fault", "input-range"),
    "output-hides-loss": ("runtime-fault", "input-range", "accuracy-collapse"),
    "low-output-cosine": ("runtime-fault", "input-range", "accuracy-collapse", "output-hides-loss"),
    "quantization-noise": ("runtime-fault", "input-range", "accuracy-collapse"),
    "tuning-dead-end": ("slower-kernel",),
    "external-memory": ("layout-padding",),
    "ram-peak": ("layout-padding", "external-memory"),
    "data-movement": ("dynamic-quantization",),
    "totals-disagree": ("host-overhead",),
    "dominant-layer": (
        *("accelerator-unused", "expanded-layer", "slower-kernel", "reference-kernel"),
        *("dynamic-quantization", "single-core", "slow-layers"),
    ),
}
#: A problem that takes this share of the cost comes before a mere warning on accuracy.
_MOST = 0.75
_NOTICEABLE_LOSS, _SLOW_LAYERS_SHARE = 0.01, 0.03


@dataclass(frozen=True)
class Cause:
    finding: Finding
    #: What its layers take of the profile's cost; None where that is unknown or says nothing.
    cost: float | None = None
    symptoms: tuple[Finding, ...] = ()

    @property
    def topic(self) -> Topic:
        return _KINDS[self.finding.id][0]


def title_of(finding: Finding, profile: Profile) -> str:
    """A finding in a few words."""
    layers = counted(_sum_over(finding, profile, operators(profile.layers)) or 0, "layer")
    units = " and ".join(fallback_units(profile))
    return _CASE_TITLES.get(finding.case, _KINDS[finding.id][1]).format(layers=layers, units=units)


def _sum_over(finding: Finding, profile: Profile, figure: pl.Expr) -> Any:
    """None if no layer of the finding has the figure."""
    return measured_layers(profile).select(known_sum(figure.filter(finding.is_behind))).item()


@per_profile
def ranked_causes(profile: Profile) -> tuple[Cause, ...]:
    """Wrong results first, then lost time from the most to the least, and then the rest."""
    found = list(findings(profile))
    if slow := _slow_layers(profile.by_default_cost, found):
        found.append(slow)
    cause_of = {one.id: cause for one in found if (cause := _cause_of(one, found))}
    causes = [
        Cause(one, _cost(one, profile), tuple(s for s in found if cause_of.get(s.id) is one))
        for one in found
        if one.id not in cause_of
    ]
    return tuple(sorted(causes, key=lambda cause: _rank(cause, profile)))


def _cause_of(symptom: Finding, found: list[Finding]) -> Finding | None:
    by_id = {one.id: one for one in found}
    for cause in filter(None, map(by_id.get, _CAUSED_BY.get(symptom.id, ()))):
        # What did no harm is not the cause of a problem.
        is_too_mild = cause.severity == "note" and symptom.severity != "note"
        is_elsewhere = symptom.id == "dominant-layer" and symptom.layers[0] not in cause.layers
        if not (is_too_mild or is_elsewhere):
            return _cause_of(cause, found) or cause
    return None


def _cost(finding: Finding, profile: Profile) -> float | None:
    if _KINDS[finding.id][0] != "speed" or profile.cost is None:
        return None
    if finding.id == "slow-layers" and profile.cost == "time_us":
        layers = ranked_layers(profile).filter(finding.is_behind)
        return float(layers["lost_us"].sum())
    return _sum_over(finding, profile, pl.col(profile.cost))


def _rank(cause: Cause, profile: Profile) -> tuple[bool, int, float, int]:
    severity = min(SEVERITIES.index(one.severity) for one in (cause.finding, *cause.symptoms))
    is_problem, is_note = (SEVERITIES[severity] == level for level in ("problem", "note"))
    cost = 0.0
    if cause.topic == "speed" and (cause.cost or not is_note):
        # An unknown cost can be the largest.
        cost = float("inf") if cause.cost is None else cause.cost
        takes_most = (cause.cost or 0) >= _MOST * (profile.total(profile.cost or "index") or 0)
        place = 1 if is_problem and takes_most else 3
    elif cause.topic == "accuracy" and not is_note:
        place = 0 if is_problem else 2
    else:
        place = 5 if is_note else 4
    return cause.topic != _chosen_topic(profile), place, -cost, severity


def _chosen_topic(profile: Profile) -> Topic | None:
    chosen = profile.chosen
    if chosen is None:
        return None
    return "accuracy" if chosen.error else "memory" if chosen.name == "live_bytes" else "speed"


def _slow_layers(profile: Profile, found: list[Finding]) -> Finding | None:
    """The layers that multiply more slowly than their unit can, and that no finding explains."""
    rates, total_us = reference_rates(profile), profile.total("time_us")
    if not rates or not total_us:
        return None
    explaining = (one for one in found if _KINDS[one.id][0] == "speed" and one.severity != "note")
    slow = ranked_layers(profile).filter(
        pl.col("lost_us") >= _NOTICEABLE_LOSS * total_us, *(~one.is_behind for one in explaining)
    )
    lost_us = float(slow["lost_us"].sum())
    if lost_us < _SLOW_LAYERS_SHARE * total_us:
        return None
    rate = "the rate" if len(rates) > 1 else f"the {short(max(rates.values()), 'number')} GMAC/s"
    return Finding(
        "slow-layers",
        "note",
        f"{counted(slow.height, 'layer')}{top_ops(slow, 'lost_us')} would take "
        f"{cost_text(profile, 'time_us', lost_us)} less at {rate} that the unit reaches elsewhere.",
        indexes(slow),
        "Look at how their shapes differ from those of the fast layers, such as in few channels.",
        ranked_by="lost_us",
    )
