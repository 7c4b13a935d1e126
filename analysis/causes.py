"""The findings as causes: ranked by what they cost, each with its symptoms under it."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from ..model import Profile
from ..model.units import counted, short
from .cache import per_profile
from .findings import SEVERITIES, Finding, findings
from .findings.finding import cost_text, indexes, top_ops
from .findings.rules import RULES, Subject, rule
from .free_ram import free_ram
from .layers import ranked_layers
from .measures import measured_layers
from .rates import is_depthwise, reference_rates, with_fast_twins
from .totals import fallback_units, known_sum, operators
from .view import by_own_cost, view_of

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
    def subject(self) -> Subject:
        return RULES[self.finding.id].subject


def title_of(finding: Finding, profile: Profile) -> str:
    """A finding in a few words."""
    layers = counted(_sum_over(finding, profile, operators(profile.layers)) or 0, "layer")
    units = " and ".join(fallback_units(profile))
    declared = RULES[finding.id]
    return declared.case_titles.get(finding.case, declared.title).format(layers=layers, units=units)


def _sum_over(finding: Finding, profile: Profile, figure: pl.Expr) -> Any:
    """None if no layer of the finding has the figure."""
    return measured_layers(profile).select(known_sum(figure.filter(finding.is_behind))).item()


@per_profile
def ranked_causes(profile: Profile) -> tuple[Cause, ...]:
    """What does not run or is wrong, then lost time from the most down, and then the rest."""
    found = list(findings(profile))
    if slow := slow_layers(by_own_cost(profile)):
        found.append(slow)
    if free := free_ram(by_own_cost(profile)):
        found.insert(0, free)
    cause_of = {one.id: cause for one in found if (cause := _cause_of(one, found))}
    causes = [
        Cause(one, _cost(one, profile), tuple(s for s in found if cause_of.get(s.id) is one))
        for one in found
        if one.id not in cause_of
    ]
    return tuple(sorted(causes, key=lambda cause: _rank(cause, profile)))


def _cause_of(symptom: Finding, found: list[Finding]) -> Finding | None:
    by_id = {one.id: one for one in found}
    for cause in filter(None, map(by_id.get, RULES[symptom.id].caused_by)):
        # What did no harm is not the cause of a problem.
        is_too_mild = cause.severity == "note" and symptom.severity != "note"
        is_elsewhere = symptom.id == "dominant-layer" and symptom.layers[0] not in cause.layers
        if not (is_too_mild or is_elsewhere):
            return _cause_of(cause, found) or cause
    return None


def _cost(finding: Finding, profile: Profile) -> float | None:
    if RULES[finding.id].subject != "speed" or profile.cost is None:
        return None
    if finding.id == "slow-layers" and profile.cost == "time_us":
        layers = ranked_layers(profile).filter(finding.is_behind)
        return float(layers["lost_us"].sum())
    return _sum_over(finding, profile, pl.col(profile.cost))


def _rank(cause: Cause, profile: Profile) -> tuple[bool, int, float, int]:
    severity = min(SEVERITIES.index(one.severity) for one in (cause.finding, *cause.symptoms))
    is_problem, is_note = (SEVERITIES[severity] == level for level in ("problem", "note"))
    cost = 0.0
    if cause.subject == "speed" and (cause.cost or not is_note):
        # An unknown cost can be the largest.
        cost = float("inf") if cause.cost is None else cause.cost
        takes_most = (cause.cost or 0) >= _MOST * (profile.total(profile.cost or "index") or 0)
        place = 1 if is_problem and takes_most else 3
    elif (cause.subject == "accuracy" and not is_note) or _keeps_from_running(cause):
        place = 0 if is_problem else 2
    else:
        place = 5 if is_note else 4
    return cause.subject != _chosen_subject(profile), place, -cost, severity


def _keeps_from_running(cause: Cause) -> bool:
    is_memory_problem = cause.subject == "memory" and cause.finding.severity == "problem"
    return is_memory_problem or cause.finding.id == "does-not-fit"


def _chosen_subject(profile: Profile) -> Subject | None:
    chosen = view_of(profile).measure
    if chosen is None:
        return None
    return "accuracy" if chosen.error else "memory" if chosen.name == "live_bytes" else "speed"


@rule(
    title="Slow for the MACs",
    subject="speed",
    rank=None,
    fires_when="conv and matmul layers that no finding explains lose 3% of the time, against the "
    "rate that their unit reaches elsewhere. Only the Overview shows it",
    severity="note",
    misleads_when="a layer waits for memory, which no change of its arithmetic cures",
    plan="speed",
)
def slow_layers(profile: Profile) -> Finding | None:
    """The layers that multiply more slowly than their unit can, and that no finding explains."""
    rates, total_us = reference_rates(profile), profile.total("time_us")
    if not rates or not total_us or profile.stated.was_busy:
        return None
    explaining = (
        one
        for one in findings(profile)
        if RULES[one.id].subject == "speed" and one.severity != "note"
    )
    slow = ranked_layers(profile).filter(
        pl.col("lost_us") >= _NOTICEABLE_LOSS * total_us, *(~one.is_behind for one in explaining)
    )
    lost_us = float(slow["lost_us"].sum())
    if lost_us < _SLOW_LAYERS_SHARE * total_us:
        return None
    rate = "the rate" if len(rates) > 1 else f"the {short(max(rates.values()), 'number')} GMAC/s"
    noun, advice = (
        "layer",
        "Look at how their shapes differ from those of the fast layers, such as in few channels.",
    )
    depthwise = slow.filter(is_depthwise(slow))
    if float(depthwise["lost_us"].sum()) > lost_us / 2:
        noun = "depthwise layer" if depthwise.height == slow.height else "layer"
        which = (
            "These are" if depthwise.height == slow.height else f"{depthwise.height:,} of them are"
        )
        advice = (
            f"{which} depthwise: they do few MACs for each value that they read, so they cannot "
            "reach that rate. Profile the model with fewer of them, or with plain convolutions."
        )
    elif float(with_fast_twins(slow, ranked_layers(profile))["lost_us"].sum()) > lost_us / 2:
        advice = (
            "Layers of the same shapes run faster elsewhere in the model, so the shapes are not "
            "the cause. Compare their kernels, types and neighbours, and measure again for noise."
        )
    return Finding(
        "note",
        f"{counted(slow.height, noun)}{top_ops(slow, 'lost_us')} would take "
        f"{cost_text(profile, 'time_us', lost_us)} less at {rate} that the unit reaches elsewhere.",
        indexes(slow),
        advice,
        ranked_by="lost_us",
    )
