"""Open the explorer on some files, and let it read them again."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .sources import (
    Loading,
    by_measure,
    importing_explorer,
    load_quietly,
    open_sources,
    subfolder_notes,
)

if TYPE_CHECKING:
    from ..model import Profile
    from ..parsers import Loaded
    from ..parsers.loader import Cache
    from ..tui.reloading import Snapshot


class _Files:
    """The explorer's way to its sources; see `tui.reloading.Files`."""

    def __init__(self, sources: Sequence[str], how: Loading) -> None:
        self._sources, self._how = sources, how
        self.cache: Cache = {}

    @property
    def are_pipes(self) -> bool:
        """A pipe can be read only once."""
        paths = (Path(source.partition("::")[0]) for source in self._sources)
        return any(str(path) == "-" or _is_special(path) for path in paths)

    def state(self) -> object:
        from ..parsers.sources import expand, stamp

        sources = [*self._sources, *filter(None, [self._how.model])]
        files = (file for source in sources for file in expand(source, self._how.recursive).files)
        return [(file.label, file.path and stamp(file.path)) for file in files]

    def load(self) -> Snapshot:
        return _snapshot(load_quietly(self._sources, self._how, cache=self.cache))


def _is_special(path: Path) -> bool:
    # Unlike pathlib's, these never raise, whatever the name is.
    return os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path)  # noqa: PTH110, PTH112, PTH113


def _snapshot(loaded: Loaded) -> Snapshot:
    from ..model import UnusedModelError
    from ..tui.reloading import Snapshot

    skipped = [error for error in loaded.skipped if not isinstance(error, UnusedModelError)]
    return Snapshot(loaded.profiles, [*loaded.errors, *skipped], loaded.paths)


def open_explorer(
    sources: Sequence[str],
    how: Loading,
    statistic: str,
    measure: str | None,
    start: int | None,
    *,
    watch: bool,
    ascii_only: bool,
) -> int:
    """Without `start`, it opens where there is most to see."""
    how = how._replace(join=True)
    files = _Files(sources, how)
    if watch and files.are_pipes:
        raise click.UsageError("--watch needs files or folders; a pipe can be read only once.")
    with importing_explorer():
        state = files.state() if watch else None
        loaded = open_sources(sources, how, warn=False, cache=files.cache)
    by_measure(loaded.profiles, measure)
    from ..tui import Session, explore
    from ..tui.reloading import Reloader

    session = Session(
        loaded.profiles,
        loaded.paths,
        errors=_snapshot(loaded).errors,
        statistic=statistic,
        measure=measure,
    )
    tab = "Overview"
    if start is not None:
        session.current, session.picked = start, (0, start)
    elif not loaded.errors and _opens_on_compare(sources, loaded.profiles):
        tab, session.picked = "Compare", (0, 1)
    elif pair := _first_phases(sources, loaded.profiles):
        tab, session.picked = "Compare", pair
    elif len(loaded.profiles) > 2:
        tab = "Profiles"
    else:
        session.current = _worst(loaded.profiles)
    more = f" (and {len(loaded.errors) - 1} more)" if len(loaded.errors) > 1 else ""
    notes = [f"Not opened: {error}{more}" for error in loaded.errors[:1]] + subfolder_notes(
        loaded, how
    )
    reloader = None if files.are_pipes else Reloader(files, watch=watch, state=state)
    return explore(session, tab, next(iter(notes), ""), reloader, ascii_only=ascii_only)


def _opens_on_compare(sources: Sequence[str], profiles: Sequence[Profile]) -> bool:
    """Two reports are there to be compared. Two profiles of one report may not be."""
    is_picked = len(sources) == 2 and all("::" in source for source in sources)
    return (
        len(profiles) == 2
        and len(sources) > 1
        and (is_picked or profiles[0].source != profiles[1].source)
    )


def _first_phases(sources: Sequence[str], profiles: Sequence[Profile]) -> tuple[int, int] | None:
    """Of two reports with phases, the phase with the most runs on both sides."""
    from ..analysis.phases import same_phase

    first = [one for one in profiles if one.phase and one.source == profiles[0].source]
    if len(sources) != 2 or not first:
        return None
    a = max(first, key=lambda one: one.runs)
    partners = same_phase(a, profiles[len(first) :])
    return (profiles.index(a), profiles.index(partners[0])) if len(partners) == 1 else None


def _worst(profiles: Sequence[Profile]) -> int:
    from ..analysis import findings
    from ..analysis.findings import SEVERITIES

    def counts(position: int) -> list[int]:
        severities = [finding.severity for finding in findings(profiles[position])]
        return [severities.count(level) for level in SEVERITIES[:2]]

    return max(range(len(profiles)), key=counts)
