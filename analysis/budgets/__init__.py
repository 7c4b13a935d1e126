"""Check a profile against limits, for CI. What a report cannot answer is never a pass."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from ...model import TOPICS, Evidence, Profile, Topic
from ..findings import SEVERITIES, Severity, findings
from ..spread import outside_us, run_statistics
from . import limits, regressions
from .latency import latency
from .measures import Bound, bounded
from .verdict import NO_LIMIT, Status, Verdict

__all__ = ["Budgets", "Status", "Verdict", "check", "evidence"]


@dataclass(frozen=True)
class Budgets:
    max_latency_us: float | None = None
    max_fallbacks: int | None = None
    max_ram_bytes: float | None = None
    max_flash_bytes: float | None = None
    min_cosine: float | None = None
    fail_on: Severity | None = None
    baseline: Profile | None = None
    max_regression_pct: float | None = None
    #: A unit, such as NPU, on which some of the model must run.
    require_unit: str | None = None
    min_output_cosine: float | None = None
    max_ram_growth_pct: float | None = None
    max_flash_growth_pct: float | None = None
    max_new_fallbacks: int | None = None
    #: By how much the lowest cosine of the outputs may fall.
    max_cosine_drop: float | None = None
    #: For the time budgets: `mean`, or one of LATENCY_STATISTICS.
    statistic: str = "mean"
    #: Limits by the name of a measure. A text, such as `3ms`, may have a unit.
    maxima: Mapping[str, float | str] = field(default_factory=dict[str, float | str])
    minima: Mapping[str, float | str] = field(default_factory=dict[str, float | str])


class _Rule(NamedTuple):
    #: The field of Budgets that holds the limit.
    field: str
    topic: Topic
    unit: str
    judge: Callable[..., Verdict]
    needs_baseline: bool = False


_RULES = (
    _Rule("max_latency_us", "time", "us", latency),
    _Rule("max_fallbacks", "placement", "layers", limits.fallbacks),
    _Rule("require_unit", "placement", "layers", limits.required_unit),
    _Rule("max_ram_bytes", "memory", "bytes", limits.ram),
    _Rule("max_flash_bytes", "memory", "bytes", limits.flash),
    _Rule("min_cosine", "accuracy", "cosine", limits.cosine),
    _Rule("min_output_cosine", "accuracy", "cosine", limits.output_cosine),
    _Rule("fail_on", "findings", "findings", limits.severe_findings),
    _Rule("max_regression_pct", "time", "pct", regressions.regression, True),
    _Rule("max_ram_growth_pct", "memory", "pct", regressions.ram_growth, True),
    _Rule("max_flash_growth_pct", "memory", "pct", regressions.flash_growth, True),
    _Rule("max_new_fallbacks", "placement", "layers", regressions.new_fallbacks, True),
    _Rule("max_cosine_drop", "accuracy", "cosine", regressions.cosine_drop, True),
)


def check(profile: Profile, budgets: Budgets) -> list[Verdict]:
    """One verdict for each budget that is set. Those on a change also need the `baseline`."""
    verdicts = [
        _verdict(rule, limit, profile, budgets)
        for rule in _RULES
        if (limit := getattr(budgets, rule.field)) is not None
        if budgets.baseline or not rule.needs_baseline
    ]
    bounds: dict[Bound, Mapping[str, float | str]] = {"max": budgets.maxima, "min": budgets.minima}
    for bound, limits_by_name in bounds.items():
        for name, limit in limits_by_name.items():
            verdict, topic = bounded(profile, bound, name, limit)
            verdicts.append(_final(verdict, profile.unproven.get(topic)))
    return verdicts


def _verdict(rule: _Rule, limit: Any, profile: Profile, budgets: Budgets) -> Verdict:
    sides = [profile, budgets.baseline] if rule.needs_baseline and budgets.baseline else [profile]
    sides = [side.with_means or side for side in sides]
    statistic = [budgets.statistic] if rule.topic == "time" else []
    verdict = rule.judge(*sides, limit, *statistic)
    # A unit needs one layer, and a severity allows no finding.
    limit_number = {"require_unit": 1, "fail_on": 0}.get(rule.field, limit)
    verdict = replace(verdict, limit_number=limit_number, unit=rule.unit)
    return _final(verdict, profile.unproven.get(rule.topic))


def evidence(profile: Profile) -> Evidence:
    """What `check` needs to know of a profile, beyond its rows."""
    profile = profile.by_default_cost
    loosest: dict[Topic, Verdict] = {
        "time": latency(profile, NO_LIMIT),
        "placement": limits.fallbacks(profile, NO_LIMIT),
        "accuracy": limits.cosine(profile, -NO_LIMIT),
    }
    # Without any figure, the rows alone give no pass either. Unknown placement looks like none.
    unproven = {
        topic
        for topic, verdict in loosest.items()
        if verdict.status == "unknown" and (verdict.value or topic == "placement")
    }
    unproven |= {*profile.unproven, *(["findings"] if profile.partial else [])}
    # The layers of a joined profile lack the cosines inside fused layers.
    rows, layers = profile.accuracy.layers, profile.layers
    if rows["cosine"].min() != layers["cosine"].min():
        unproven.add("accuracy")
    if profile.ram_bounds and profile.ram_bounds.lacks_buffers:
        unproven.add("memory")
    # An export keeps the lowest output, but not those that have no figure.
    if profile.invalid_outputs:
        unproven.add("accuracy")
    severities = [finding.severity for finding in findings(profile)]
    exported = profile.exported and profile.exported.finding
    severities += [level for level in SEVERITIES if level == exported]
    outside_low_us, outside_middle_us = outside_us(profile) or (None, None)
    estimated = "latency_us" in profile.traits.estimates
    outputs = () if profile.traits.omits_outputs else profile.outputs
    return Evidence(
        layers=profile.layers.height,
        latency_us=None if estimated else profile.latency_us,
        estimated_latency_us=profile.latency_us if estimated else None,
        output_cosine=min((output.cosine for output in outputs), default=None),
        finding=min(severities, key=SEVERITIES.index, default=None),
        unproven=tuple(topic for topic in TOPICS if topic in unproven),
        derived=tuple(sorted(profile.traits.derived)),
        samples=profile.sample_count if profile.sample_count > 1 else None,
        outside_low_us=outside_low_us,
        outside_middle_us=outside_middle_us,
        runs_us=run_statistics(profile) if len(profile.run_latencies_us) != 1 else {},
    )


def _final(verdict: Verdict, doubt: str | None) -> Verdict:
    """Only a broken budget has layers to blame, and none holds on a figure in doubt."""
    if verdict.status == "fail":
        return verdict
    if verdict.status == "pass" and doubt:
        verdict = replace(verdict, status="unknown", figure=f"{verdict.figure}, but {doubt}")
    return replace(verdict, blame=())
