"""Build and measure recipes, one after another, and keep the best so far."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from ...model import InputError, Profile
from ...model.units import cosine_text, short
from ...parsers.formats.models import size_with_weights
from ...runners.job import COSTS, Job
from ...runners.recipes.script import CALIBRATION, CONFIRMATION
from ...runners.recipes.toolchains import TOOLCHAINS, Recipe
from ...runners.runtimes import run_job
from ..builds import Build
from ..models import Models
from ..series import OnStep
from .choice import Candidate, Goal
from .folder import TunedFolder
from .losses import with_losses

_TIMEOUT_SECONDS, _TIMING_SECONDS, _PROFILED_RUNS = 3600, 0.15, 3


class OutOfTimeError(Exception):
    """The search has reached its limit."""


class Ranking(NamedTuple):
    #: By how much each node alone lowers the cosine. The best to keep precise come first.
    losses: dict[str, float]
    #: How many of the first must stay precise.
    needed: int


class Bench:
    def __init__(self, build: Build, goal: Goal, work: Path, output: Path, on_step: OnStep) -> None:
        self.goal, self.toolchain = goal, TOOLCHAINS[build.runtime.name]
        self.folder = TunedFolder(output, self.toolchain.suffix, work / CALIBRATION)
        self.candidates: list[Candidate] = []
        #: Why a recipe gave no build.
        self.failures: list[str] = []
        self.deadline: float | None = None
        self._build, self._work, self._on_step = build, work, on_step
        self._numbers, self._started = count(1), time.monotonic()
        self._losses: dict[str, Mapping[str, float]] = {}
        (work / "exact").mkdir()

    @property
    def best(self) -> Candidate:
        return self.goal.best(self.candidates)

    @property
    def profiles(self) -> list[Profile]:
        """Each with the costs of its layers, and what it misses. The best names its file."""
        best, profiles = self.best, list[Profile]()
        for one in self.candidates:
            profile = with_losses(one.profile, self._losses.get(one.recipe.title, {}))
            facts = {"written_as": self.folder.best.name} if one is best else {}
            if missed := self.goal.missed_by(one):
                facts["missed_target"] = missed
            stated = replace(profile.stated, is_best=one is best, missed_target=missed)
            profiles.append(replace(profile, facts={**facts, **profile.facts}, stated=stated))
        return profiles

    def is_past_half(self) -> bool:
        return self.deadline is not None and 2 * time.monotonic() > self._started + self.deadline

    def split_samples(self) -> tuple[int, int]:
        """Returns how many there are to tune on, and how many to confirm."""
        self._run(self._build.job, self._work, "samples", "splitting")
        facts = json.loads((self._work / "run-1.json").read_text())["facts"]
        return facts["tuning"], facts["confirming"]

    def measure(self, recipe: Recipe) -> Candidate:
        """Raises InputError if the recipe gives no build."""
        name, folder = _name(recipe), self._new_folder()
        if alike := sum(_name(one.recipe) == name for one in self.candidates):
            name += f" ({alike + 1})"
        script, model = folder / "recipe.py", folder / f"model{self.toolchain.suffix}"
        script.write_text(recipe.script(self._build.job.model), encoding="utf-8")
        (folder / CALIBRATION).symlink_to(self._work / CALIBRATION)
        job = replace(self._job(model), recipe=str(script))
        if self.toolchain.builder:
            if recipe.is_float and self._is_one_file():
                model.symlink_to(self._build.job.model)
            else:
                builder = "copying" if recipe.is_float else self.toolchain.builder
                self._run(job, folder, name, builder)
            job = replace(job, recipe=None)
        (profile,) = self._measured([replace(self._build, job=job, name=name)], 0, name)
        self.candidates.append(Candidate(recipe, model, profile))
        self.save()
        return self.candidates[-1]

    def attempt(self, recipe: Recipe) -> Candidate | None:
        """One recipe that fails does not end the search."""
        try:
            return self.measure(recipe)
        except InputError as error:
            self._require_time()
            self.note_failure(_name(recipe), error)
            return None

    def rank(self, base: Candidate, allowed_loss: float | None) -> Ranking | None:
        """On the samples to tune on. Without `allowed_loss`, nothing is counted."""
        job = replace(
            self._build.job,
            model=str(base.model),
            recipe=str(base.model.with_name("recipe.py")),
            inputs=str(self._work / CALIBRATION),
            allowed_loss=allowed_loss,
            rounds_outputs=not base.recipe.has_float_outputs,
        )
        folder = self._new_folder()
        try:
            self._run(job, folder, base.recipe.title, self.toolchain.ranker or "")
        except InputError as error:
            self._require_time()
            self.note_failure(f"the layers of {base.recipe.title} cannot be ranked", error)
            return None
        ranking = Ranking(**json.loads((folder / COSTS).read_text()))
        for file in folder.iterdir():
            file.unlink()
        self.note_losses(base.recipe, ranking.losses)
        return ranking

    def note_failure(self, what: str, error: InputError) -> None:
        self.failures.append(f"{what}: {error.cause.splitlines()[-1].strip()}")

    def has_losses(self, recipe: Recipe) -> bool:
        return recipe.title in self._losses

    def note_losses(self, recipe: Recipe, losses: Mapping[str, float]) -> None:
        self._losses[recipe.title] = {**self._losses.get(recipe.title, {}), **losses}
        self.save()

    def confirm(self, rivals: Sequence[Candidate], seconds: float) -> None:
        """Measure them again in fresh processes, in turns."""
        builds = [
            replace(self._build, job=self._job(one.model), name=one.profile.name) for one in rivals
        ]
        for one, profile in zip(rivals, self._measured(builds, seconds, "confirming"), strict=True):
            one.profile, one.is_confirmed = profile, True
        self.save()

    def save(self) -> None:
        best = self.best
        self.folder.update(best.model, best.recipe.script(self._build.job.model), self.profiles)

    def _is_one_file(self) -> bool:
        path = Path(self._build.job.model)
        return size_with_weights(path) == path.stat().st_size

    def _job(self, model: Path) -> Job:
        return replace(
            self._build.job,
            model=str(model),
            inputs=str(self._work / CONFIRMATION),
            reference=self._build.job.model,
            compares_layers=False,
            cache=str(self._work / "exact"),
            seconds=_TIMING_SECONDS,
            profiled_runs=_PROFILED_RUNS,
        )

    def _measured(self, builds: Sequence[Build], seconds: float, what: str) -> list[Profile]:
        models = Models(builds, self._seconds_left(), seconds)
        profiles = models.measure(self._new_folder(), self._reporter(what), is_first=True)
        # A model whose runs differ has a profile for each phase. The first is that of the timing.
        return [replace(one, name=build.name) for one, build in zip(profiles, builds, strict=False)]

    def _run(self, job: Job, folder: Path, what: str, module: str) -> None:
        try:
            run_job(job, folder, self._seconds_left(), self._reporter(what), module)
        except InputError as error:
            error.source = self._build.label
            raise

    def _reporter(self, what: str) -> Callable[[str], object]:
        lead = ""
        if self.candidates:
            best = self.best
            latency_us = best.profile.latency_us
            time_text = f" {short(latency_us, 'time')}" if latency_us else ""
            lead = f"{len(self.candidates)} tried, best{time_text} at {cosine_text(best.cosine)}; "
        self._on_step(lead + what)
        return lambda step: self._on_step(f"{lead}{what}, {step}")

    def _new_folder(self) -> Path:
        folder = self._work / str(next(self._numbers))
        folder.mkdir()
        return folder

    def _seconds_left(self) -> float:
        self._require_time()
        return _TIMEOUT_SECONDS if self.deadline is None else self.deadline - time.monotonic()

    def _require_time(self) -> None:
        if self.deadline is not None and time.monotonic() >= self.deadline:
            raise OutOfTimeError


def _name(recipe: Recipe) -> str:
    return f"{recipe.title}, {len(recipe.kept)} float" if recipe.kept else recipe.title
