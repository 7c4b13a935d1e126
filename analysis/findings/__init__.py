"""What an expert would say about a profile. Each rule is one function over the common columns."""

import re
from collections.abc import Callable
from dataclasses import replace

from ...model import Profile
from ...model.units import counted
from ..accuracy import knows_accuracy
from ..cache import per_profile
from ..patterns import MAX_FOLDED, MIN_REPEATS
from ..totals import count_layers, knows_placement, uncosted
from . import accuracy, conversions, kernels, memory, placement, speed
from .finding import SEVERITIES, Finding, Severity, patterns_text

__all__ = ["SEVERITIES", "Finding", "Severity", "blind_spots", "findings"]

_Rule = Callable[[Profile], Finding | None]

# Among findings of one severity, a cause comes before its effects.
_ACCURACY_RULES: tuple[_Rule, ...] = (
    accuracy.not_a_number,
    accuracy.runtime_fault,
    accuracy.input_range,
    accuracy.accuracy_collapse,
    accuracy.output_hides_loss,
    accuracy.low_output_cosine,
    accuracy.quantization_noise,
    accuracy.inexact_layers,
    accuracy.tuning_dead_end,
    accuracy.weight_outliers,
)
_RULES: tuple[_Rule, ...] = (
    placement.accelerator_unused,
    kernels.expanded_layer,
    placement.cpu_fallback,
    kernels.slower_kernel,
    speed.host_overhead,
    kernels.reference_kernel,
    conversions.dynamic_quantization,
    memory.arena_too_small,
    memory.external_memory,
    memory.layout_padding,
    speed.cold_run,
    speed.io_bound,
    speed.single_core,
    conversions.data_movement,
    speed.dominant_layer,
    speed.totals_disagree,
    memory.ram_peak,
)
#: These state a share of the known cost.
_OF_SHARES = ("expanded-layer", "reference-kernel", "io-bound", "data-movement", "dominant-layer")
_NOT_OF_BLOCKS = ("accelerator-unused", "totals-disagree")


@per_profile
def findings(profile: Profile) -> tuple[Finding, ...]:
    """Everything that the rules find, worst first."""
    if profile.chosen:
        return findings(profile.by_default_cost)
    found = [finding for rule in _ACCURACY_RULES if (finding := rule(profile.accuracy))]
    found += [_with_pattern(finding, profile) for rule in _RULES if (finding := rule(profile))]
    found = [_with_unknown_cost(finding, profile) for finding in found]
    found.sort(key=lambda finding: SEVERITIES.index(finding.severity))
    return tuple(_with_vendors_advice(finding, profile) for finding in found)


def _with_pattern(finding: Finding, profile: Profile) -> Finding:
    """Say so if the same few layers of many equal blocks are behind a finding."""
    if not MIN_REPEATS <= len(finding.layers) <= MAX_FOLDED or finding.id in _NOT_OF_BLOCKS:
        return finding
    layers = profile.layers.filter(finding.is_behind)
    patterns = patterns_text(layers, profile.cost)
    return (
        replace(finding, message=f"{finding.message} Most are {patterns}.") if patterns else finding
    )


def _with_unknown_cost(finding: Finding, profile: Profile) -> Finding:
    if finding.id not in _OF_SHARES or profile.cost is None:
        return finding
    unknown = uncosted(profile, profile.cost)
    if unknown.is_empty():
        return finding
    left_out = f"{counted(count_layers(unknown), 'layer')} of unknown cost"
    return replace(finding, message=f"{finding.message} That share leaves out {left_out}.")


def _with_vendors_advice(finding: Finding, profile: Profile) -> Finding:
    key = f"{finding.id}/{finding.case}" if finding.case else finding.id
    facts = [f"{name}={value}" for name, value in profile.facts.items()]
    tips = (
        tip.text
        for tip in profile.traits.tips
        if key in tip.after and not any(re.search(tip.unless, fact) for fact in facts)
    )
    advice = profile.traits.advice.get(key, finding.advice)
    return replace(finding, advice=" ".join((advice, *tips)))


def blind_spots(profile: Profile) -> list[tuple[str, str]]:
    """What the report cannot tell, each with the vendor's way to find out, if it has one."""
    timed = profile.has("time_us") and "time_us" not in profile.traits.estimates
    topics = {
        "time": ("measured time per layer", timed),
        "placement": ("where layers run", knows_placement(profile)),
        "accuracy": ("accuracy", knows_accuracy(profile) or profile.tuning is not None),
        "memory": ("memory use", bool(profile.ram or profile.pools)),
    }
    how = profile.traits.how_to_get
    return [(what, how.get(topic, "")) for topic, (what, known) in topics.items() if not known]
