"""Open a command's files, telling the user on stderr how it goes."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import click

from .printer import tell

if TYPE_CHECKING:
    from ..model import Profile
    from ..model.chip import Target
    from ..parsers import Loaded
    from ..parsers.loading.loader import Cache, Progress

_PATIENCE_SECONDS = 0.4
_LARGE_BYTES = 2 << 20
_NAMED_FILES = 5


class Loading(NamedTuple):
    """How to open files."""

    format: str | None = None
    model: str | None = None
    join: bool = True
    recursive: bool = False
    clock_hz: float | None = None
    headings: Mapping[str, str] | None = None
    layouts: Sequence[str] = ()
    score: str | None = None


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
        headings=how.headings,
        layouts=how.layouts,
        score=how.score,
        cache=cache,
    )


def is_large(source: str) -> bool:
    with suppress(OSError, ValueError):
        return Path(source.partition("::")[0]).stat().st_size >= _LARGE_BYTES
    return False


def load_with_progress(sources: Sequence[str], how: Loading, cache: Cache | None) -> Loaded:
    with status_line("Reading", is_slow=any(map(is_large, sources))) as show:

        def progress(source: str, fraction: float) -> None:
            name = "".join(filter(str.isprintable, Path(source).name))[:35]
            show(name + (f" {fraction:.0%}" if fraction else ""))

        return load_quietly(sources, how, progress, cache)


def open_sources(
    sources: Sequence[str],
    how: Loading,
    *,
    warn: bool = True,
    may_be_empty: bool = False,
    cache: Cache | None = None,
) -> Loaded:
    """Load what can be loaded and report the rest. Exits with 2 if nothing opens."""
    loaded = load_with_progress(sources, how, cache)
    messages = _skipped_notes(loaded) + list(map(str, loaded.errors))
    messages += loading_notes(loaded, how)
    if how.clock_hz and loaded.profiles and not any(p.has("ticks") for p in loaded.profiles):
        messages.append("warning: --clock is for ticks, and no report here has any")
    if how.headings and loaded.profiles and all(p.format != "csv" for p in loaded.profiles):
        messages.append("warning: --map is for plain tables, and no table here has its headings")
    if how.layouts and not how.format and any(p.format == "csv" for p in loaded.profiles):
        messages.append("warning: a file fits no layout, and was read as a plain table")
    if warn:
        warnings = ((p.source, warning) for p in loaded.profiles for warning in p.warnings)
        messages += (f"{source}: warning: {warning}" for source, warning in warnings)
    for message in messages:
        tell(message)
    if not loaded.profiles and not may_be_empty:
        raise click.exceptions.Exit(2)
    return loaded


def _skipped_notes(loaded: Loaded) -> list[str]:
    """One line for all files that are no reports, and one for each that has more to say."""
    from ..model import EmptyFileError, UnknownFormatError
    from ..model.units import counted

    others = [
        error for error in loaded.skipped if type(error) in (UnknownFormatError, EmptyFileError)
    ]
    notes = [f"skipped {error}" for error in loaded.skipped if error not in others]
    if others:
        names = [Path(error.source).name for error in others[:_NAMED_FILES]]
        more = " and more" if len(others) > _NAMED_FILES else ""
        what = "is no report" if len(others) == 1 else "are no reports"
        notes.append(
            f"skipped {counted(len(others), 'file')} that {what}: {', '.join(names)}{more}"
        )
    return notes


def loading_notes(loaded: Loaded, how: Loading) -> list[str]:
    """What was not read or not used, beside bad files."""
    from ..model.units import counted

    why = "links to folders are not followed" if how.recursive else "-r reads subfolders"
    return [
        *(f"{(how.score or '').partition('::')[0]}: warning: {one}" for one in loaded.score_notes),
        *(f"warning: not used: {error}" for error in loaded.unusable_formats),
        *(
            f"{folder}: {counted(count, 'subfolder')} not read; {why}"
            for folder, count in loaded.subfolders.items()
        ),
    ]


def open_one(sources: Sequence[str], how: Loading) -> tuple[Profile, list[Path]]:
    """One profile and its files, with no bad file among them."""
    from ..analysis.pooling import as_one_side

    loaded = open_whole(sources, how)
    return one_profile(as_one_side(loaded.profiles)), loaded.paths


def open_whole(sources: Sequence[str], how: Loading) -> Loaded:
    loaded = open_sources(sources, how)
    if loaded.errors:
        raise click.exceptions.Exit(2)
    return loaded


def one_profile(profiles: Sequence[Profile]) -> Profile:
    """The only profile; of the phases of one report, the slowest."""
    from ..analysis.phases import are_phases, only_profile, slowest

    if not are_phases(profiles):
        return only_profile(profiles)
    chosen, phases = slowest(profiles), ", ".join(str(one.phase) for one in profiles)
    cause = f"its runs do different work ({phases}); this is of {chosen.phase}, the slowest"
    tell(f"{chosen.source}: warning: {cause}. FILE::PHASE picks one")
    return chosen


def by_measure(profiles: Sequence[Profile], word: str | None) -> list[Profile]:
    """A profile that lacks the measure keeps its own, with a warning. One of them must have it."""
    from ..analysis import with_measure
    from ..model import UsageError

    found: list[Profile] = []
    errors: list[UsageError] = []
    for profile in profiles:
        try:
            found.append(with_measure(profile, word) if word else profile)
        except UsageError as error:
            found.append(profile)
            errors.append(error)
    if errors and len(errors) == len(profiles):
        raise errors[0]
    for error in errors:
        tell(f"warning: {error}")
    return found


def on_target(profiles: Sequence[Profile], target: Target | None) -> list[Profile]:
    from ..analysis.view import with_target

    if target is None:
        return list(profiles)
    if target.kernels and not any(one.model and one.traits.arena_constant for one in profiles):
        tell("warning: --kernels is for a .tflite model, and there is none here")
    return [with_target(profile, target) for profile in profiles]


def by_statistic(profiles: Sequence[Profile], statistic: str) -> list[Profile]:
    """A profile that lacks the statistic keeps its means, with a warning."""
    from ..analysis.view import SUM_NAMES, view_of, with_statistic

    found = [with_statistic(profile, statistic) for profile in profiles]
    for profile in (one for one in found if view_of(one).statistic != statistic):
        cause = f"has no {SUM_NAMES[statistic]}, so its figures are unchanged"
        tell(f"{profile.source}: warning: {cause}")
    return found


@contextmanager
def status_line(
    verb: str, *, is_redrawn: bool = True, is_slow: bool = False
) -> Generator[Callable[[str], None]]:
    """Show what is going on once that takes long, or at once if it will. Wipe the line after."""
    if sys.stderr is None or not sys.stderr.isatty():
        yield lambda text: None
        return
    if not is_redrawn:
        yield lambda text: tell(f"{text} (Ctrl+C stops)")
        return
    status, started, done = [""], time.monotonic(), threading.Event()

    def update(text: str) -> None:
        status[0] = f" {text}"

    def show() -> None:
        line, patience_seconds = "", 0 if is_slow else _PATIENCE_SECONDS
        with suppress(OSError):
            while not done.wait(0.1 if line else patience_seconds):
                seconds = time.monotonic() - started
                line = f"{verb}{status[0]}, {seconds:.1f} s (Ctrl+C stops)".ljust(len(line))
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
