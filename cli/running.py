"""Measure models or commands, and open what they leave."""

import json
import os
import re
import shutil
import socket
import tempfile
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Protocol

from ..analysis.noise import is_settled
from ..model import InputError, OutputError, Profile
from ..parsers.formats.run_record import read_record
from ..runners.command import label_of, run_command
from ..runners.job import Job
from ..runners.process import current_core
from ..runners.runtimes import Runtime, run_job
from .sources import Loading, load_quietly, pooled_runs

Report = Callable[[str], object]
#: Of two models, each process measures this long without the profiler, and then with it.
_TURN_SECONDS = 0.2


class Subject(Protocol):
    """What is run."""

    @property
    def labels(self) -> Sequence[str]:
        """The `source` of its profiles."""
        ...

    @property
    def watched(self) -> Sequence[Path]: ...

    def measure(self, folder: Path, report: Report, *, is_first: bool) -> list[Profile]:
        """Raises InputError."""
        ...


@dataclass(frozen=True)
class Models:
    #: One model, or A and B, as the user named them.
    labels: Sequence[str]
    jobs: Sequence[Job]
    runtimes: Sequence[Runtime]
    timeout_s: float
    #: How long two models may take turns, beyond loading.
    limit_s: float

    @property
    def watched(self) -> list[Path]:
        return [Path(path) for job in self.jobs for path in (job.model, job.reference) if path]

    def measure(self, folder: Path, report: Report, *, is_first: bool) -> list[Profile]:
        if len(self.jobs) == 1:
            self._run(0, self.jobs[0], folder, report)
            return self._opened(0, folder)
        folders = [folder / "a", folder / "b"]
        for one in folders:
            one.mkdir()
        profiles = self._in_turns(folders, report)
        if profiles[0].name == profiles[1].name:
            return [
                replace(p, name=f"{p.name} ({side})")
                for p, side in zip(profiles, "AB", strict=True)
            ]
        return profiles

    def _in_turns(self, folders: Sequence[Path], report: Report) -> list[Profile]:
        series, spent_s = os.urandom(4).hex(), 0.0
        lows: list[list[float]] = [[], []]
        for number in count(1):
            jobs = [
                replace(job, seconds=_TURN_SECONDS, number=number, turn=f"{series}-{number}")
                for job in self.jobs
            ]
            jobs = [job if number == 1 else replace(job, reference=None) for job in jobs]
            spent_s += self._run_both(jobs, folders, report)
            if spent_s >= self.limit_s or not all(one.measures for one in self.runtimes):
                break
            for own, folder in zip(lows, folders, strict=True):
                own.append(read_record((folder / f"run-{number}.json").read_bytes()).low_us)
            if is_settled(*lows):
                break
        report("reading the reports")
        return [self._opened(side, folder)[0] for side, folder in enumerate(folders)]

    def _run_both(self, jobs: Sequence[Job], folders: Sequence[Path], report: Report) -> float:
        """Two fresh processes. Neither side is always the one that starts."""
        number, core = jobs[0].number, current_core() if jobs[0].threads == 1 else None
        a, b = (
            replace(job, partner=end.detach(), goes_first=side != number % 2, core=core)
            for side, (job, end) in enumerate(zip(jobs, socket.socketpair(), strict=True))
        )
        outcome: Future[float] = Future()

        def run_b() -> None:
            try:
                outcome.set_result(self._run(1, b, folders[1], lambda step: None))
            except Exception as error:
                outcome.set_exception(error)

        # Unlike those of a pool, this thread does not hold up the end after Ctrl+C.
        threading.Thread(target=run_b, daemon=True).start()
        try:
            spent_s = self._run(0, a, folders[0], lambda step: report(f"turn {number}, {step}"))
        except InputError:
            wait([outcome])
            raise
        return max(spent_s, outcome.result())

    def _run(self, side: int, job: Job, folder: Path, report: Report) -> float:
        """Returns the seconds that it took after loading."""
        started: list[float] = []

        def on_step(step: str) -> None:
            if step != "loading":
                started.append(time.monotonic())
            report(step)

        try:
            run_job(job, folder, self.timeout_s, on_step)
        except InputError as error:
            raise InputError(error.cause, self.labels[side]) from error
        spent_s = time.monotonic() - started[0] if started else job.seconds
        _link_models(job, folder)
        return spent_s

    def _opened(self, side: int, folder: Path) -> list[Profile]:
        loaded = load_quietly([str(folder)], Loading(join=True))
        for error in loaded.errors:
            cause = f"{self.runtimes[side].label} left a report that {error.cause}"
            raise InputError(cause, self.labels[side])
        profiles = loaded.profiles
        if len(profiles) == 1:
            profiles = [replace(profiles[0], name=Path(self.labels[side]).stem)]
        return [_named_after(one, self.labels[side], is_model=True) for one in profiles]


def _link_models(job: Job, folder: Path) -> None:
    """Put the models beside the reports, and name them in the record."""
    names = {"model": Path(job.model).name} if Path(job.model).suffix != ".xml" else {}
    names |= {"reference": f"reference-{Path(job.reference).name}"} if job.reference else {}
    for key, name in names.items():
        if not (folder / name).exists():
            (folder / name).symlink_to(getattr(job, key))
    record = folder / f"run-{job.number}.json"
    record.write_text(json.dumps(json.loads(record.read_text()) | names))


@dataclass(frozen=True)
class Command:
    words: Sequence[str]
    repeat: int
    timeout_s: float | None
    how: Loading
    watched: Sequence[Path] = ()

    @property
    def labels(self) -> list[str]:
        return [label_of(self.words)]

    def measure(self, folder: Path, report: Report, *, is_first: bool) -> list[Profile]:
        """Only before the screen opens may it ask for a password."""
        label, profiles = self.labels[0], list[Profile]()
        for number in range(1, self.repeat + 1):
            report(f"run {number} of {self.repeat}" if self.repeat > 1 else "running")
            before = set(folder.iterdir())
            ended = run_command(self.words, folder, number, self.timeout_s, may_prompt=is_first)
            printed = [str(path) for path in sorted(set(folder.iterdir()) - before, reverse=True)]
            loaded = load_quietly(printed, self.how._replace(join=True))
            for error in (one for one in loaded.errors if one.source == self.how.model):
                raise error
            if not loaded.profiles:
                cause = next(
                    (f"its output {one.cause}" for one in loaded.errors), "it printed nothing"
                )
                raise InputError(ended.with_lines(cause), label)
            profiles += loaded.profiles
        if self.repeat > 1 and len(pools := pooled_runs(profiles)) < len(profiles):
            profiles = [replace(one, name=re.sub(r" \+[0-9]+$", "", one.name)) for one in pools]
        return [_named_after(one, label, is_model=False) for one in profiles]


def _named_after(profile: Profile, label: str, *, is_model: bool) -> Profile:
    """The files lie in a folder that goes away, and each new run has another."""
    model = profile.model
    if model and is_model:
        model = replace(model, network=replace(model.network, source=label))
    rows = profile.accuracy_rows and replace(profile.accuracy_rows, source=label)
    return replace(profile, source=label, files=(), model=model, accuracy_rows=rows)


def require_empty(folder: Path) -> None:
    """Before anything runs, so that no measurement is lost."""
    try:
        if folder.exists() and any(folder.iterdir()):
            raise OutputError(f"{folder}: is not empty; -o takes a new or an empty folder")
        if (
            not os.access(next(p for p in folder.absolute().parents if p.exists()), os.W_OK)
            and not folder.exists()
        ):
            raise OutputError(f"{folder}: cannot be made: permission denied")
    except OSError as error:
        raise OutputError(f"{folder}: {(error.strerror or str(error)).lower()}") from error


@contextmanager
def _draft_in(folder: Path) -> Generator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".edgetui-", dir=folder) as draft:
        yield Path(draft, "files")


def keep(results: Path, folder: Path) -> None:
    """Copy a run's files and models. None of them has its name before all are whole."""
    try:
        with _draft_in(folder) as draft:
            shutil.copytree(results, draft)
            for path in draft.iterdir():
                path.rename(folder / path.name)
    except OSError as error:
        cause = (error.strerror or str(error)).lower()
        raise OutputError(f"{folder}: cannot be written: {cause}") from error


class Runs:
    """A subject, run once or again and again."""

    def __init__(self, subject: Subject, output: Path | None) -> None:
        self.subject, self._output, self._count = subject, output, 0

    def next(self, report: Report) -> list[Profile]:
        """With an output folder, later runs are kept in its subfolders 2, 3 and so on."""
        with tempfile.TemporaryDirectory(prefix="edgetui-") as folder:
            profiles = self.subject.measure(Path(folder), report, is_first=not self._count)
            self._count += 1
            if self._output:
                keep(Path(folder), self._output / (str(self._count) if self._count > 1 else ""))
        return profiles
