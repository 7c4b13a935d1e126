"""What an expert would say about a profile. Each rule is one function over the common columns."""

from dataclasses import replace

import polars as pl

from ...model import Profile
from ...model.units import counted
from ..accuracy import has_measured_outputs, knows_accuracy
from ..cache import per_profile
from ..patterns import MAX_FOLDED, MIN_REPEATS
from ..tensors import by_tensor
from ..totals import count_layers, knows_placement, uncosted
from ..view import by_own_cost, view_of
from . import accuracy, board, chip, conversions, kernels, memory, placement, speed, tuning
from .finding import SEVERITIES, Finding, Severity, patterns_text
from .rules import RULES, Rule

__all__ = ["SEVERITIES", "Finding", "Severity", "blind_spots", "findings"]

#: A vendor's advice may have this word in place of a layer.
_COSTLIEST = "$costliest"
#: Importing these declares their rules.
_MODULES = (accuracy, board, chip, conversions, kernels, memory, placement, speed, tuning)


@per_profile
def findings(profile: Profile) -> tuple[Finding, ...]:
    """Everything that the rules find, worst first."""
    if view_of(profile).measure:
        return findings(by_own_cost(profile))
    listed = sorted((one.rank, one.id) for one in RULES.values() if one.rank is not None)
    results = (_apply(RULES[rule_id], profile) for _, rule_id in listed)
    found = sorted(filter(None, results), key=lambda finding: SEVERITIES.index(finding.severity))
    return tuple(_with_vendors_advice(finding, profile) for finding in found)


def _apply(rule: Rule, profile: Profile) -> Finding | None:
    if rule.subject == "accuracy":
        return rule.find(by_tensor(profile))
    finding = rule.find(profile)
    if finding and not rule.is_about_all_layers:
        finding = _with_pattern(finding, profile)
    return _with_unknown_cost(finding, profile) if finding and rule.states_share else finding


def _with_pattern(finding: Finding, profile: Profile) -> Finding:
    """Say so if the same few layers of many equal blocks are behind a finding."""
    if not MIN_REPEATS <= len(finding.layers) <= MAX_FOLDED:
        return finding
    layers = profile.layers.filter(finding.is_behind)
    patterns = patterns_text(layers, profile.cost)
    return (
        replace(finding, message=f"{finding.message} Most are {patterns}.") if patterns else finding
    )


def _with_unknown_cost(finding: Finding, profile: Profile) -> Finding:
    if profile.cost is None:
        return finding
    unknown = uncosted(profile, profile.cost)
    left_out = profile.traits.sum_leaves_out
    if unknown.height:
        left_out = f"{counted(count_layers(unknown), 'layer')} of unknown cost"
    if not left_out:
        return finding
    return replace(finding, message=f"{finding.message} That share leaves out {left_out}.")


def _with_vendors_advice(finding: Finding, profile: Profile) -> Finding:
    key = f"{finding.id}/{finding.case}" if finding.case else finding.id
    tips = (tip.text for tip in profile.traits.tips if key in tip.after)
    advice = profile.traits.advice.get(key, finding.advice)
    if _COSTLIEST in advice:
        advice = advice.replace(_COSTLIEST, _costliest(finding, profile))
    return replace(finding, advice=" ".join((advice, *tips)))


def _costliest(finding: Finding, profile: Profile) -> str:
    """The layer behind a finding that costs most, and where it stands."""
    behind = profile.layers.filter(finding.is_behind)
    if behind.is_empty() or profile.cost is None:
        return "not known"
    layer = behind.row(behind[profile.cost].arg_max() or 0, named=True)
    work = profile.layers.filter(pl.col("role") == "compute", ~finding.is_behind)
    before = work.filter(pl.col("index") < layer["index"])
    if not profile.traits.run_order:
        return layer["name"]
    if 0 < before.height < work.height:
        return f"{layer['name']}, inside the graph, after {before['op'][-1] or before['name'][-1]}"
    return f"{layer['name']}, at the model's {'output' if before.height else 'input'}"


def blind_spots(profile: Profile) -> list[tuple[str, str]]:
    """What the report cannot tell, each with the vendor's way to find out, if it has one."""
    timed = profile.has("time_us") and "time_us" not in profile.traits.estimates
    unknown_error = "cosine per layer" if has_measured_outputs(profile) else "accuracy"
    topics = {
        "time": ("measured time per layer", timed),
        "placement": ("where layers run", knows_placement(profile)),
        "accuracy": (unknown_error, knows_accuracy(profile) or profile.tuning is not None),
        "memory": ("memory use", bool(profile.ram or profile.pools) or profile.has("held_bytes")),
    }
    how = profile.traits.how_to_get
    if "board accuracy" in how and knows_accuracy(profile):
        rows = by_tensor(profile)
        compared = (name for name, column in rows.columns.items() if column.error == "agreement")
        topics["board accuracy"] = "accuracy on the board", any(map(rows.has, compared))
    return [(what, how.get(topic, "")) for topic, (what, known) in topics.items() if not known]
