"""Open a command's files, telling the user on stderr how it goes."""

from __future__ import annotations

import importlib
import sys
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

if TYPE_CHECKING:
    from ..model import Profile
    from ..parsers import Loaded
    from ..parsers.loader import Cache, Progress

_PATIENCE_SECONDS = 0.4
_SWITCH_SECONDS = 0.0001


class Loading(NamedTuple):
    """How to open files."""

    format: str | None = None
    model: str | None = None
    join: bool = False
    recursive: bool = False
    clock_hz: float | None = None


def load_quietly(
    sources: Sequence[str],
    how: Loading,
    progress: Progress | None = None,
    cache: Cache | None = None,
) -> Loaded:
    from ..parsers import load_each

    return load_each(
        sources,
        how.format,
        progress,
        model=how.model,
        join=how.join,
        recursive=how.recursive,
        clock_hz=how.clock_hz,
        cache=cache,
    )


def open_sources(
    sources: Sequence[str],
    how: Loading,
    *,
    warn: bool = True,
    may_be_empty: bool = False,
    cache: Cache | None = None,
) -> Loaded:
    """Load what can be loaded and report the rest. Exits with 2 if nothing opens."""
    with _progress_line() as progress:
        loaded = load_quietly(sources, how, progress, cache)
    messages = [f"skipped {error}" for error in loaded.skipped] + list(map(str, loaded.errors))
    messages += subfolder_notes(loaded, how)
    if how.clock_hz and loaded.profiles and not any(p.has("ticks") for p in loaded.profiles):
        messages.append("warning: --clock is for ticks, and no report here has any")
    if warn:
        warnings = ((p.source, warning) for p in loaded.profiles for warning in p.warnings)
        messages += (f"{source}: warning: {warning}" for source, warning in warnings)
    for message in messages:
        click.echo(f"edgetui: {message}", err=True)
    if not loaded.profiles and not may_be_empty:
        raise click.exceptions.Exit(2)
    return loaded


def subfolder_notes(loaded: Loaded, how: Loading) -> list[str]:
    from ..model.units import counted

    why = "links to folders are not followed" if how.recursive else "-r reads subfolders"
    return [
        f"{folder}: {counted(count, 'subfolder')} not read; {why}"
        for folder, count in loaded.subfolders.items()
    ]


def open_sides(*sides: tuple[Sequence[str], Loading]) -> Loaded:
    """Load one profile from each group of sources, with no bad file among them."""
    from ..parsers import Loaded

    whole = Loaded()
    for sources, how in sides:
        loaded = open_sources(sources, how)
        if loaded.errors:
            raise click.exceptions.Exit(2)
        whole.profiles.append(one_side(loaded.profiles))
        whole.paths += loaded.paths
    return whole


def one_side(profiles: Sequence[Profile]) -> Profile:
    """The only profile, or several runs of one model as one."""
    from ..analysis.runs import are_runs_of_one_model, pooled
    from ..views.tables.catalog import only_profile

    if len(profiles) > 1 and are_runs_of_one_model(profiles):
        return pooled(profiles)
    return only_profile(profiles)


def by_statistic(profiles: Sequence[Profile], statistic: str) -> list[Profile]:
    """A profile that lacks the statistic keeps its means, with a warning."""
    from ..analysis.runs import SUM_NAMES, with_statistic

    found = [with_statistic(profile, statistic) for profile in profiles]
    for profile in (one for one in found if one.statistic != statistic):
        cause = f"has no {SUM_NAMES[statistic]}, so its figures are unchanged"
        click.echo(f"edgetui: {profile.source}: warning: {cause}", err=True)
    return found


@contextmanager
def importing_explorer() -> Generator[None]:
    """Import the explorer meanwhile: polars parses outside Python's lock, on another core."""
    importlib.import_module("..parsers.loader", __package__)
    importer = threading.Thread(target=importlib.import_module, args=("..tui", __package__))
    interval = sys.getswitchinterval()
    # By default, each return from polars would wait 5 ms for the importing thread.
    sys.setswitchinterval(_SWITCH_SECONDS)
    importer.start()
    try:
        yield
    finally:
        importer.join()
        sys.setswitchinterval(interval)


@contextmanager
def _progress_line() -> Generator[Progress | None]:
    """Show which file is being read once that takes long, and wipe the line afterwards."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield None
        return
    status, started, done = [""], time.monotonic(), threading.Event()

    def update(source: str, fraction: float) -> None:
        name = "".join(filter(str.isprintable, Path(source).name))[:35]
        status[0] = f" {name}" + (f" {fraction:.0%}" if fraction else "")

    def show() -> None:
        line = ""
        with suppress(OSError):
            while not done.wait(0.1 if line else _PATIENCE_SECONDS):
                seconds = time.monotonic() - started
                line = f"Reading{status[0]}, {seconds:.1f} s (Ctrl+C stops)".ljust(len(line))
                click.echo(f"\r{line}", err=True, nl=False)
            if line:
                click.echo(f"\r{' ' * len(line)}\r", err=True, nl=False)

    ticker = threading.Thread(target=show, daemon=True)
    ticker.start()
    try:
        yield update
    finally:
        done.set()
        ticker.join()
