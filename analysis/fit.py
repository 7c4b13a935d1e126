"""The one verdict on a chip: RAM and flash together, and whether the model loads."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from ..model import Profile
from ..model.arena import Refusal
from ..model.chip import Chip
from ..model.figure import Figure, Status, holds_of, judge
from ..model.units import in_bytes
from . import figures
from .cache import per_profile
from .kernels import arena_of, kernels_that_fit
from .memory import arena_bytes, arena_pools, ram_word
from .view import chip_of

_NAMED_REFUSALS = 2
_ONE_BANK = "no bank is so large"
_WORDS: dict[Status, str] = {"pass": "fits", "fail": "does not fit", "unknown": "may fit"}


@dataclass(frozen=True)
class Held:
    """One memory against the room that there is for it."""

    #: Such as `RAM` or `flash`.
    memory: str
    figure: Figure
    limit_bytes: int
    status: Status
    #: What the sizes alone do not show, as the end of a sentence.
    why: str = ""
    #: The same in a few words.
    hint: str = ""

    @property
    def spare_bytes(self) -> int:
        return self.limit_bytes - int(self.figure.value or 0)

    @property
    def clause(self) -> str:
        if self.figure.value is None:
            return self.figure.what
        if self.status == "fail" and self.spare_bytes >= 0:
            return self.why
        spare = in_bytes(abs(self.spare_bytes))
        size = f"{self.memory} " + (
            f"is {spare} over" if self.spare_bytes < 0 else f"has {spare} to spare"
        )
        if self.status == "unknown":
            return f"{size}, but {self.why}"
        if self.status == "pass" and self.figure.what.endswith(figures.NO_RUNTIME):
            return f"{size}, which is room enough for the runtime"
        return f"{size}, and {self.why}" if self.why else size


@dataclass(frozen=True)
class Fit:
    chip: Chip
    #: None where the chip's file gives no such memory.
    ram: Held | None
    flash: Held | None
    #: Why it cannot run there whatever its size, as the end of a sentence.
    obstacle: str = ""

    @property
    def memories(self) -> list[Held]:
        return [one for one in (self.ram, self.flash) if one]

    @property
    def status(self) -> Status:
        statuses = {one.status for one in self.memories}
        if self.obstacle or "fail" in statuses:
            return "fail"
        return "pass" if statuses == {"pass"} else "unknown"

    @property
    def fits(self) -> bool | None:
        return holds_of(self.status)

    @property
    def word(self) -> str:
        """Empty where there is no figure to judge."""
        if self.obstacle:
            return "does not run"
        has_figure = any(one.figure.value is not None for one in self.memories)
        return _WORDS[self.status] if has_figure else ""

    @property
    def sentence(self) -> str:
        where = f"the {self.chip.name or 'budget'}"
        if not (self.memories or self.obstacle):
            return (
                f"The RAM and the flash of {where} are not known, since they depend on the board."
            )
        # What decides comes first.
        memories = sorted(self.memories, key=lambda one: one.status != self.status)
        clauses = [self.obstacle, *(one.clause for one in memories)]
        if self.chip.name and self.chip.banks and not self.flash and self.status != "fail":
            clauses.append("its flash is external, and not judged")
        lead = f"The model {_WORDS[self.status]} {where}"
        if not self.word:
            lead = f"This report does not show whether the model fits {where}"
        first, *others = filter(None, clauses)
        return " ".join((f"{lead}: {first}.", *(f"{one[0].upper()}{one[1:]}." for one in others)))


@per_profile
def fit_of(profile: Profile) -> Fit | None:
    """On the chip that the user has named, or else the report. None without either."""
    chip = chip_of(profile)
    if chip is None:
        return None
    obstacle = why_not_loaded(profile) or _why_not_for(chip, profile)
    return Fit(chip, held_ram(profile, chip), held_flash(profile, chip), obstacle)


def refusals_of(profile: Profile) -> tuple[Refusal, ...]:
    arena = arena_of(profile)
    return arena.refusals if arena else ()


def why_not_loaded(profile: Profile) -> str:
    """As the end of a sentence; empty if nothing is known against it."""
    refusals = refusals_of(profile)
    clauses = [f"{one.op} {one.why}" for one in refusals[:_NAMED_REFUSALS]]
    if more := len(refusals[_NAMED_REFUSALS:]):
        clauses.append(f"there are {more} more such causes")
    cause = ", and ".join(clauses) or profile.stated.load_error
    return f"it does not load, because {cause}" if cause else ""


def can_be_for(chip: Chip, profile: Profile) -> bool:
    """Whether the report's toolchain builds for this chip. A user's own chip is trusted."""
    own = profile.stated.chip
    if not chip.is_shipped:
        return True
    if own and own.npu and profile.traits.target_unit and not chip.npu:
        return False
    return bool(re.search(profile.traits.chips, chip.name))


def _why_not_for(chip: Chip, profile: Profile) -> str:
    if can_be_for(chip, profile):
        return ""
    return f"this {profile.traits.label} build is for {profile.stated.device or 'other chips'}"


def held_flash(profile: Profile, chip: Chip) -> Held | None:
    figure = figures.flash(profile)

    def on_part(part: Chip) -> Held:
        return hold("flash", figure, part.flash_bytes or 0)

    return _for_all_parts(chip, on_part) if chip.flash_bytes else None


def held_ram(
    profile: Profile, chip: Chip, changed: Figure | None = None, changed_arena: int | None = None
) -> Held | None:
    """`changed` is the RAM after a change to the model, and `changed_arena` its activations."""
    if not chip.banks:
        return None
    if chip.name and profile.stated.ram_is_of_process and not profile.traits.arena_constant:
        why = "the RAM is that of a process on another machine; open the model alone for the chip's"
        return Held("RAM", Figure(None, why), chip.ram_bytes, "unknown")
    return _for_all_parts(chip, lambda part: _in_banks(profile, part, changed, changed_arena))


def hold(memory: str, figure: Figure, limit_bytes: int) -> Held:
    status = judge(figure, limit_bytes)
    if status == "unknown":
        hint = "only a lower bound" if figure.standing == "at least" else "too close to tell"
        return Held(memory, figure, limit_bytes, status, figure.doubt, hint)
    return Held(memory, figure, limit_bytes, status)


def _for_all_parts(chip: Chip, on_part: Callable[[Chip], Held]) -> Held:
    held = on_part(chip)
    too_small = [part.name for part in chip.smaller_parts if on_part(part).status != "pass"]
    if held.status != "pass" or not too_small:
        return held
    why = f"the {' or '.join(too_small)} has less. Give the whole part number"
    return replace(held, status="unknown", why=why, hint="depends on the part number")


def _in_banks(
    profile: Profile, chip: Chip, changed: Figure | None, changed_arena: int | None
) -> Held:
    figure, largest = changed or figures.ram(profile), chip.banks[0]
    limit = chip.ram_bytes - chip.reserve_bytes
    in_one = f"in one bank, and the largest, {largest.name}, has {in_bytes(largest.size_bytes)}"
    if profile.traits.arena_constant:
        # The application declares one array, which holds the runtime's part too.
        held = hold(ram_word(profile), figure, min(limit, largest.size_bytes))
        if held.status == "fail" and largest.size_bytes < limit:
            return replace(held, why=f"the arena must lie {in_one}", hint=_ONE_BANK)
        kernels = None if changed else kernels_that_fit(profile, held.limit_bytes)
        return replace(held, why=kernels or held.why)
    held = hold(ram_word(profile), figure, limit)
    if chip.name and (off_chip := _off_chip(profile, chip)):
        return replace(held, status="fail", why=off_chip, hint="built for off-chip RAM")
    if figure.value is None or held.status == "fail" or not chip.name:
        return held
    blocks = [pool.used_bytes for pool in arena_pools(profile) if pool.used_bytes]
    blocks = blocks if len(blocks) > 1 else [changed_arena or arena_bytes(profile)]
    if _can_pack(sorted(blocks, reverse=True), [bank.size_bytes for bank in chip.banks]):
        return held
    why = f"{in_bytes(max(blocks))} of activations must lie {in_one}"
    if len(blocks) > 1 and max(blocks) <= largest.size_bytes:
        why = "each pool of the build must lie in one bank, and the banks cannot hold them so"
    elif len(blocks) == 1 and (segments := profile.stated.activation_segments):
        why = f"the activations lie in {segments} pieces, whose sizes only the c_info.json gives"
        return replace(held, status="unknown", why=why, hint=_ONE_BANK)
    return replace(held, status="fail", why=why, hint=_ONE_BANK)


def _off_chip(profile: Profile, chip: Chip) -> str:
    """A chip's file can give such a pool as a bank of the same name."""
    banks = {bank.name.casefold() for bank in chip.banks}
    for pool in arena_pools(profile):
        is_bank = banks & {pool.name.casefold(), *pool.name.casefold().split()}
        if pool.on_chip is False and pool.used_bytes and not is_bank:
            return f"the build keeps {in_bytes(pool.used_bytes)} off the chip, in {pool.name}"
    return ""


def _can_pack(blocks: Sequence[int], banks: list[int]) -> bool:
    """The largest block goes first, each into the smallest bank that has room for it."""
    for block in blocks:
        roomy = [size for size in banks if size >= block]
        if not roomy:
            return False
        banks[banks.index(min(roomy))] -= block
    return True
