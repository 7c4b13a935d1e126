"""The builds that were tried, and which of them is the best."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from pathlib import Path

from ...analysis import totals
from ...analysis.budgets import Budgets, check_limits
from ...analysis.noise.turns import turn_low_us
from ...model import Profile
from ...runners.recipes.toolchains import Recipe

#: Builds whose times are this close are equally fast.
_TIE = 1.03


@dataclass(eq=False)
class Candidate:
    recipe: Recipe
    model: Path
    profile: Profile
    #: Whether it was measured once more, in turns with its rivals.
    is_confirmed: bool = False

    @property
    def cosine(self) -> float:
        """A broken output counts as the worst of all."""
        found = totals(self.profile).output_cosine
        return -1 if found is None or self.profile.invalid_outputs else found

    @property
    def judged_cosine(self) -> float:
        close_calls = self.profile.stated.close_call_cosine
        return self.cosine if close_calls is None else min(self.cosine, close_calls)

    @property
    def time(self) -> float:
        """That of the fast runs, or else the compiler's cycles."""
        plain = self.profile.run_table.filter(profiled=False)["latency_us"].drop_nulls().to_list()
        return turn_low_us(plain) if plain else totals(self.profile).cycles or inf

    @property
    def fallbacks(self) -> int:
        """An estimate leaves their cost out, so there they count before it."""
        return 0 if self.profile.latency_us else totals(self.profile).fallback_layers or 0

    @property
    def size_bytes(self) -> int:
        return totals(self.profile).flash_bytes or 0


@dataclass(frozen=True)
class Goal:
    budgets: Budgets

    @property
    def cosine(self) -> float:
        return self.budgets.min_output_cosine or 0

    def is_accurate(self, one: Candidate) -> bool:
        budget = Budgets(min_output_cosine=self.cosine)
        return one.judged_cosine >= self.cosine and _passes(one.profile, budget)

    def is_met(self, one: Candidate) -> bool:
        return self.is_accurate(one) and self.is_in_budget(one)

    def is_in_budget(self, one: Candidate) -> bool:
        return _passes(one.profile, replace(self.budgets, min_output_cosine=None))

    def missed_by(self, one: Candidate) -> str | None:
        """How a build misses the goal, in a few words. None if it meets it."""
        if one.judged_cosine < self.cosine <= one.cosine:
            return f"under {self.cosine:g} on close calls"
        if not self.is_accurate(one):
            return f"cosine under {self.cosine:g}"
        return None if self.is_in_budget(one) else "misses the budget"

    def eligible(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Those that meet it; else those that are accurate; else the most accurate one."""
        return (
            list(filter(self.is_met, candidates))
            or list(filter(self.is_accurate, candidates))
            or [max(candidates, key=lambda one: one.judged_cosine)]
        )

    def best(self, candidates: Sequence[Candidate]) -> Candidate:
        eligible = self.eligible(candidates)
        eligible = [one for one in eligible if one.is_confirmed] or eligible
        fewest = min(one.fallbacks for one in eligible)
        eligible = [one for one in eligible if one.fallbacks == fewest]
        fastest = min(one.time for one in eligible)
        tied = [one for one in eligible if one.time <= fastest * _TIE]
        return min(tied, key=lambda one: (one.size_bytes, one.time))


def _passes(profile: Profile, budgets: Budgets) -> bool:
    return all(verdict.status == "pass" for verdict in check_limits(profile, budgets))
