"""The order of the search: the float model, whole recipes, mixed ones, and the confirmation."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ...model import InputError, Network, Profile
from ...model.units import cosine_text, counted, short
from ...parsers.formats import models
from ...runners.recipes.toolchains import TOOLCHAINS, Ladder
from ...runners.tidying import scratch_folder
from ..builds import Build
from ..series import OnStep
from .bench import Bench, OutOfTimeError
from .choice import Candidate, Goal
from .mixing import by_chains, by_ranking, can_win, is_outdone

#: The part of the limit that is left for the confirmation, and the most seconds of its turns.
_CONFIRMING_SHARE, _TURNS_SECONDS = 0.2, 2
#: A build that was this near the best could be faster on a quiet machine.
_NEAR, _MAX_RIVALS = 1.3, 3


@dataclass(frozen=True)
class Tuned:
    profiles: Sequence[Profile]
    best: Profile
    #: Whether a quantized build meets the goal.
    is_reached: bool
    #: The answer in sentences, the main one first.
    verdict: Sequence[str]
    failures: Sequence[str]
    was_interrupted: bool


def tune(build: Build, goal: Goal, output: Path, limit_s: float | None, on_step: OnStep) -> Tuned:
    """Raises InputError if not even the float model can be measured."""
    toolchain, started = TOOLCHAINS[build.runtime.name], time.monotonic()
    ladder = toolchain.ladder(_float_network(build), build.job.device or "")
    limit_s = limit_s or toolchain.limit_s
    reserve_s = limit_s * _CONFIRMING_SHARE if build.runtime.measures else 0
    with scratch_folder() as work:
        bench = Bench(build, goal, Path(work), output, on_step)
        tuning, confirming = bench.split_samples()
        if bench.measure(ladder.unquantized).profile.invalid_outputs and build.runtime.measures:
            raise InputError("gives nan or inf on these samples, even in float", build.label)
        notes = [f"It was tuned on {tuning} samples, and confirmed on {confirming} others."]
        if bench.best.profile.stated.close_call_cosine is not None:
            notes.append("An output has only one or two values, so close calls had to pass too.")
        was_interrupted = False
        try:
            bench.deadline = started + limit_s - reserve_s
            try:
                _search(bench, ladder)
            except OutOfTimeError:
                notes.append(f"The search ended at its limit of {limit_s:g} s; --limit gives more.")
            if build.runtime.measures:
                bench.deadline = None
                _confirm(bench, min(reserve_s / 2, _TURNS_SECONDS))
        except KeyboardInterrupt:
            was_interrupted = True
            bench.save()
            notes.append("The search was stopped, so the times were not compared in turns.")
        profiles, best = bench.profiles, bench.best
        return Tuned(
            profiles,
            profiles[bench.candidates.index(best)],
            any(goal.is_met(one) and not one.recipe.is_float for one in bench.candidates),
            [*_verdict(bench), *notes, *filter(None, [toolchain.caveat])],
            bench.failures,
            was_interrupted,
        )


def _float_network(build: Build) -> Network:
    network = models.read(Path(build.job.model))
    ops = (node.op.lower() for node in network.nodes)
    if any("quantize" in op or op.startswith("qlinear") for op in ops):
        raise InputError("is quantized already; give the float model", build.label)
    return network


def _search(bench: Bench, ladder: Ladder) -> None:
    mix = by_ranking if bench.toolchain.ranker else by_chains
    waiting: list[Candidate] = []
    for number, series in enumerate(ladder.whole, 1):
        for whole in filter(None, map(bench.attempt, series)):
            if not bench.goal.is_accurate(whole):
                waiting.append(whole)
            if is_outdone(bench, whole):
                break
        # Under a short limit, one recipe that is mixed is worth more than all that are not.
        if number == len(ladder.whole) or bench.is_past_half():
            waiting.sort(key=lambda one: one.judged_cosine)
            while waiting:
                if can_win(bench, base := waiting.pop()) and not is_outdone(bench, base):
                    mix(bench, base)
    for recipe in ladder.wide:
        if not _accurate_quantized(bench):
            bench.attempt(recipe)
    if bench.toolchain.ranker and (accurate := _accurate_quantized(bench)):
        base = bench.goal.best(accurate)
        if base.recipe not in ladder.wide and not bench.has_losses(base.recipe):
            bench.rank(base, None)


def _accurate_quantized(bench: Bench) -> list[Candidate]:
    quantized = (one for one in bench.candidates if not one.recipe.is_float)
    return list(filter(bench.goal.is_accurate, quantized))


def _confirm(bench: Bench, seconds: float) -> None:
    """The float model always takes part, since all gains are against it."""
    goal, best = bench.goal, bench.best
    # A budget on time may have failed only through noise.
    pool = goal.eligible(bench.candidates)
    if goal.budgets.max_latency_us:
        pool = [*pool, *filter(goal.is_accurate, bench.candidates)]
    near = sorted((one for one in pool if one.time <= best.time * _NEAR), key=lambda one: one.time)
    rivals = list(dict.fromkeys((best, *near)))[:_MAX_RIVALS]
    try:
        bench.confirm(list(dict.fromkeys((bench.candidates[0], *rivals))), seconds)
    except InputError as error:
        bench.note_failure("the confirming run", error)


def _verdict(bench: Bench) -> list[str]:
    goal, best, unquantized = bench.goal, bench.best, bench.candidates[0]
    name, target = best.profile.name, f"a cosine of {goal.cosine:g}"
    written = f"It is in {bench.folder.best}, and recipe.py makes it again."
    quantized = [one for one in bench.candidates if not one.recipe.is_float]
    if not goal.is_met(best) or not any(map(goal.is_met, quantized)):
        what = f"{target} within the budget" if _accurate_quantized(bench) else target
        closest = max(quantized, key=lambda one: one.judged_cosine, default=None)
        found = [f"No quantized build reaches {what}."]
        if closest and not _accurate_quantized(bench):
            found.append(
                f"The closest, {closest.profile.name}, has {cosine_text(closest.judged_cosine)}."
            )
        return [*found, f"{bench.folder.best} is the build {name}."]
    if best.recipe.is_float:
        slower = counted(len(list(filter(goal.is_met, quantized))), "quantized build")
        return [f"The float model is the fastest, ahead of {slower} with {target}.", written]
    noun = "time" if best.profile.latency_us else "cycles"
    share = short(100 * best.time / unquantized.time, "percent")
    size = short(100 * best.size_bytes / (unquantized.size_bytes or 1), "percent")
    gain = f"{share} of the {noun} and {size} of the size of {unquantized.profile.name}"
    return [f"The best is {name}: a cosine of {cosine_text(best.cosine)}, at {gain}.", written]
