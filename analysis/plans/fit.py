"""Whether a model fits its chip or budget, and what must change if it does not."""

from collections.abc import Sequence
from dataclasses import replace

from ...model import Profile
from ...model.chip import Chip
from ...model.figure import Figure
from ...model.units import in_bytes
from .. import figures
from ..fit import Fit, fit_of, held_ram, hold, refusals_of, why_not_loaded
from ..kernels import arena_of, other_arenas, ram_by_kernels
from ..memory import arena_bytes, arena_pools, budgeted_ram
from ..view import shown_kernels, view_of
from .fit_changes import FitChange, Outcome, best_plan, changes, tensors_to_attack
from .fit_flash import flash_plan
from .fit_ram import on_chip_bytes, ram_plan
from .fit_result import FitPlan
from .plan import need, snippets


def plan_fit(
    profile: Profile, others: Sequence[Profile] = (), arena_limit: int | None = None
) -> FitPlan:
    """For the profile's chip, which can be a plain budget, or else for its arena alone.

    `others` may hold another build of the model, to show what a compiler's option does.
    """
    fit = fit_of(profile)
    flash = flash_plan(profile, fit.flash) if fit and fit.flash and profile.flash else None
    if fit and fit.flash and not (fit.ram or arena_limit):
        plan = flash or _without_figure(profile, "flash")
    elif not arena_bytes(profile):
        plan = replace(_without_figure(profile, "ram"), flash=flash)
    else:
        plan, fit = _ram_plan(profile, fit, arena_limit)
        plan = replace(_with_changes(plan, profile, fit, others), flash=flash)
    if flash and plan.flash:
        plan = replace(plan, assumes=plan.assumes + flash.assumes, needs=plan.needs + flash.needs)
    if fit and fit.word:
        plan = replace(plan, verdict=fit.sentence, fits=fit.fits, chip=fit.chip.name or None)
    elif cause := why_not_loaded(profile):
        plan = replace(plan, verdict=f"The model fits no chip: {cause}.", fits=False)
    templates = profile.model.network.templates if profile.model and arena_of(profile) else ()
    return replace(
        plan, refusals=refusals_of(profile), snippets=snippets(templates, "fit", profile, {})
    )


def _without_figure(profile: Profile, budget: str) -> FitPlan:
    what = "flash" if budget == "flash" else "RAM"
    return FitPlan(
        verdict=f"This report does not say how much {what} the model takes.",
        needs=(need(profile, "The memory plan", "memory"),),
        budget=budget,
    )


def _ram_plan(
    profile: Profile, fit: Fit | None, arena_limit: int | None
) -> tuple[FitPlan, Fit | None]:
    """The plan, and the verdict that goes with its budget."""
    if arena_limit:
        held = hold("RAM", _arena_figure(profile, figures.ram(profile)), arena_limit)
        fit = Fit(Chip(), held, fit and fit.flash, why_not_loaded(profile))
        return ram_plan(profile, "arena", arena_limit), fit
    chosen, offered = view_of(profile).target.chip, on_chip_bytes(profile)
    spills = any(pool.used_bytes and pool.on_chip is False for pool in arena_pools(profile))
    is_off_chip = spills and fit and fit.chip.name and fit.fits is False
    if offered and (chosen is None or is_off_chip):
        plan = ram_plan(profile, "on-chip", offered)
        figure = figures.bounded_size(profile, plan.needed_bytes or 0, "the live peak", None)
        figure = figure.or_more("the compiler chose off-chip RAM" if spills else None)
        return plan, fit or Fit(Chip("RAM on the chip"), hold("RAM", figure, offered), None)
    if fit and fit.ram:
        return ram_plan(profile, "ram", fit.ram.limit_bytes), fit
    needs = ("A chip or a budget, such as --chip stm32f411 or --max-ram 40KiB",)
    return FitPlan(verdict=_verdict_without_budget(profile), needs=needs, budget="on-chip"), fit


def _arena_figure(profile: Profile, whole: Figure) -> Figure:
    """An arena that the application declares holds the runtime's own part too."""
    if profile.traits.arena_constant:
        return whole
    saved = sum(budgeted_ram(profile).values()) - int(whole.value or 0)
    return figures.bounded_size(profile, arena_bytes(profile) - saved, "activations", None)


def _with_changes(
    plan: FitPlan, profile: Profile, fit: Fit | None, others: Sequence[Profile]
) -> FitPlan:
    """The changes that are enough come first, and then the largest gains."""
    best = best_plan(profile)
    found = [_judged(outcome, plan, profile, fit) for outcome in changes(profile, others)]
    found.sort(key=lambda one: (not one.is_enough, -(one.saved_bytes or 0)))
    allowed = plan.allowed_bytes or 0
    is_solved = any(
        one.is_enough or (one.kind == "int8" and (one.arena_bytes or 0) <= allowed) for one in found
    )
    return replace(
        plan,
        advice=() if is_solved else plan.advice,
        assumes=(*plan.assumes, *_arena_assumptions(profile)),
        arena_bytes=arena_bytes(profile),
        changes=tuple(found),
        tensors=tuple(tensors_to_attack(profile)),
        floor_bytes=best and best.floor_bytes,
        is_search_exact=best and best.is_exact,
        arena_size_to_set=figures.arena_size_to_set(profile),
        kernels=shown_kernels(profile) if arena_of(profile) else None,
    )


def _judged(outcome: Outcome, plan: FitPlan, profile: Profile, fit: Fit | None) -> FitChange:
    change, after = outcome
    if not (after and fit and fit.ram) or fit.ram.status == "pass" or plan.budget == "on-chip":
        return change
    if plan.budget == "arena":
        in_arena = arena_bytes(profile) - (change.arena_bytes or 0)
        after = after if arena_of(profile) else figures.ram(profile).plus(-in_arena)
        held = hold("RAM", _arena_figure(profile, after), fit.ram.limit_bytes)
    else:
        held = held_ram(profile, fit.chip, after, change.arena_bytes)
    return replace(change, is_enough=held is not None and held.status == "pass")


def as_written(plan: FitPlan, profile: Profile, path: str) -> FitPlan:
    """The plan, once its best order and offsets are in a file."""
    best = best_plan(profile)
    size = best.size_bytes if best else arena_bytes(profile)
    return replace(plan, written=path, written_arena_bytes=size)


def _verdict_without_budget(profile: Profile) -> str:
    figure = figures.ram(profile)
    if not (profile.traits.arena_constant or profile.traits.less_ram_option):
        return "This report does not say how much RAM the chip has."
    if not figure.is_closed:
        return f"The model needs at least {in_bytes(figure.least)} of RAM."
    sizes = [one.value or 0 for one in ram_by_kernels(profile).values()] or [figure.value or 0]
    if min(sizes) < max(sizes):
        span = f"{min(sizes):,} to {in_bytes(max(sizes))}"
        return f"The model needs about {span} of RAM, depending on the kernels."
    return f"The model needs {'about ' if profile.ram_bounds else ''}{in_bytes(sizes[0])} of RAM."


def _arena_assumptions(profile: Profile) -> list[str]:
    arena = arena_of(profile)
    if arena and arena.why_fixed:
        return [f"The order and the offsets stay as they are, because {arena.why_fixed}."]
    if other_arenas(profile):
        return ["The board may have any kernels, so no change is listed that is worse for one."]
    return []
