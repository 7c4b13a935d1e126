"""Profiles that are phases of one report, and the pairs that they make with another's."""

from collections.abc import Sequence

from ..model import Profile


def are_phases(profiles: Sequence[Profile]) -> bool:
    """Whether these are the phases of one report, or of one pool of reports."""
    phases = {profile.phase for profile in profiles}
    is_one_report = len({profile.source for profile in profiles}) == 1
    return is_one_report and None not in phases and len(phases) == len(profiles) > 1


def by_phase(profiles: Sequence[Profile]) -> list[list[Profile]]:
    groups: dict[str | None, list[Profile]] = {}
    for profile in profiles:
        groups.setdefault(profile.phase, []).append(profile)
    return list(groups.values())


def slowest(phases: Sequence[Profile]) -> Profile:
    """A budget on the latency that holds for this one holds for all."""
    return max(phases, key=lambda one: one.latency_us or one.total(one.cost or "index") or 0)


def prompt_tokens(profile: Profile) -> object:
    return profile.facts.get("prompt_tokens") if profile.phase else None


def same_phase(profile: Profile, others: Sequence[Profile]) -> list[Profile]:
    """The others of this phase. A prompt goes by its length first."""
    tokens = prompt_tokens(profile)
    same_length = [one for one in others if tokens and prompt_tokens(one) == tokens]
    return same_length or [one for one in others if one.phase == profile.phase]


def other_work(a: Profile, b: Profile) -> str | None:
    """Why the times of two phases say nothing of a change in speed."""
    if prompt_tokens(a) and prompt_tokens(b) and prompt_tokens(a) != prompt_tokens(b):
        return f"the prompts have {prompt_tokens(a)} and {prompt_tokens(b)} tokens"
    if a.phase and b.phase and a.phase != b.phase and not (prompt_tokens(a) and prompt_tokens(b)):
        return f"the phases are {a.phase} and {b.phase}"
    return None
