"""The RAM that a .tflite model can save at no cost, by another order or stored offsets."""

from typing import NamedTuple

from ..model import Profile
from ..model.units import size_text
from .cache import per_profile
from .findings.finding import Finding
from .findings.rules import rule
from .kernels import arena_of, other_arenas

#: The first screen waits for this search, so it gets this part of the steps that a plan has.
_EFFORT = 0.02
_MOST_OPERATORS, _LEAST_SHARE = 400, 0.02


class Gain(NamedTuple):
    saved_bytes: int = 0
    #: Of the activations.
    share: float = 0
    needs_other_order: bool = False


@per_profile
def free_gain(profile: Profile) -> Gain:
    arena = arena_of(profile)
    if arena is None or arena.why_fixed or len(arena.main.operators) > _MOST_OPERATORS:
        return Gain()
    from .arena import smallest

    best = smallest(arena, tuple(other_arenas(profile).values()), _EFFORT)
    if not best.gains:
        return Gain()
    saved, order = best.now_bytes - best.size_bytes, list(best.layout.order)
    return Gain(saved, saved / best.now_bytes, order != sorted(order))


@rule(
    title="Better offsets: buffers",
    case_titles={"order": "Better order: activations"},
    subject="memory",
    rank=None,
    fires_when="a short search finds an order or offsets that save 2% of a .tflite model's "
    "activations. Only the Overview and `summary` show it",
    severity="note",
    misleads_when="a compiler plans the memory, and not TFLite Micro",
    plan="fit",
)
def free_ram(profile: Profile) -> Finding | None:
    gain = free_gain(profile)
    if gain.share < _LEAST_SHARE:
        return None
    how = "the operators in a better order" if gain.needs_other_order else "stored offsets"
    return Finding(
        "note",
        f"With {how}, the activations take {size_text(gain.saved_bytes)} less, which is "
        f"{gain.share:.0%}. The results stay the same.",
        (),
        "Write that model with plan fit --write FILE. In the explorer, P leads there.",
        case="order" if gain.needs_other_order else "",
    )
