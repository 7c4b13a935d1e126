"""Open the explorer on some files, and let it read them again."""

from __future__ import annotations

import importlib
import os
import sys
import threading
from collections.abc import Generator, Sequence
from contextlib import contextmanager, nullcontext
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..tui.terminal import HeldTerminal
from .options import find_chip
from .sources import (
    Loading,
    by_measure,
    is_large,
    load_quietly,
    load_with_progress,
    loading_notes,
    open_sources,
)

if TYPE_CHECKING:
    from ..model import Profile
    from ..model.chip import Target
    from ..parsers import Loaded
    from ..parsers.loading.loader import Cache
    from ..parsers.registry.catalog import Catalog
    from ..tui.reloading import Snapshot, State
    from ..tui.workspace import Workspace

_SWITCH_SECONDS = 0.0001


class OpenFiles:
    """The explorer's way to its sources; see `tui.reloading.Files`."""

    busy_word = "Reading"
    is_slow = False

    def __init__(self, sources: Sequence[str], how: Loading, watched: Sequence[str] = ()) -> None:
        """`watched` are those of the sources that are folders, under --watch."""
        self._sources, self._how, self._watched = list(sources), how, watched
        self.cache: Cache = {}

    @property
    def are_pipes(self) -> bool:
        """A pipe can be read only once."""
        paths = (Path(source.partition("::")[0]) for source in self._sources)
        return any(str(path) == "-" or _is_special(path) for path in paths)

    def state(self) -> State:
        from ..parsers.loading.sources import expand, stamp

        sources = [*self._sources, *filter(None, [self._how.model])]
        files = (file for source in sources for file in expand(source, self._how.recursive).files)
        return {file.label: file.path and stamp(file.path) for file in files}

    def load(self, more: Sequence[str] = ()) -> Snapshot:
        from ..model import InputError
        from ..sample_logs import demo_files
        from ..tui.reloading import DEMO

        named = [one for source in more for one in (demo_files() if source == DEMO else [source])]
        pipes = [source for source in named if _is_special(Path(source.partition("::")[0]))]
        added = [source for source in named if source not in (*self._sources, *pipes)]
        loaded = load_quietly([*self._sources, *added], self._how, cache=self.cache)
        loaded.errors += (InputError("is a pipe or a device, not a file", one) for one in pipes)
        refused = {error.source for error in loaded.errors}
        self._sources += (one for one in added if refused.isdisjoint((one, one.partition("::")[0])))
        return _snapshot(self.without_empty_folders(loaded))

    def without_empty_folders(self, loaded: Loaded) -> Loaded:
        """That a watched folder has no report yet is no error."""
        loaded.errors = [one for one in loaded.errors if one.source not in self._watched]
        return loaded

    @cached_property
    def _catalog(self) -> Catalog:
        from ..parsers.registry.catalog import Catalog

        return Catalog(self._how.layouts)

    def format_of(self, path: Path) -> str | None:
        from ..parsers.loading.listing import format_of

        return format_of(path, self._catalog)

    def write_smaller_model(self, profile: Profile, path: Path, inputs: Sequence[Path]) -> None:
        from .shrinking import write_smaller_model

        write_smaller_model(profile, path, inputs)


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
    target: Target | None,
    start: int | None,
    *,
    watch: bool,
    ascii_only: bool,
    mouse: bool = True,
) -> int:
    """Without `start`, it opens where there is most to see; without sources, on the folder."""
    watched = [one for one in sources if watch and os.access(one, os.R_OK) and Path(one).is_dir()]
    files = OpenFiles(sources, how, watched)
    if watch and files.are_pipes:
        raise click.UsageError("--watch needs files or folders; a pipe can be read only once.")
    with HeldTerminal() as terminal:
        # The program that fills a pipe may be asking for a password.
        if not files.are_pipes:
            terminal.keep_keys()
        state = files.state() if watch else None
        with _importing_pages() if any(map(is_large, sources)) else nullcontext():
            if len(watched) == len(sources):
                loaded = files.without_empty_folders(load_with_progress(sources, how, files.cache))
            else:
                loaded = open_sources(sources, how, warn=False, cache=files.cache)
        by_measure(loaded.profiles, measure)
        from ..model.chip import NO_TARGET
        from ..tui.opening import start_on
        from ..tui.reloading import Reloader
        from ..tui.session import Session
        from ..tui.start import explore
        from ..tui.workspace import Workspace

        errors = _snapshot(loaded).errors
        session = Session(
            loaded.profiles,
            loaded.paths,
            errors=errors,
            statistic=statistic,
            measure=measure,
            target=target or NO_TARGET,
        )
        tab = "Overview"
        if start is not None:
            session.current, session.picked = start, (0, start)
        elif loaded.profiles:
            tab = start_on(session, sources)
        awaited = [] if loaded.profiles else watched
        reloader = Reloader(files, watch=watch, state=state, awaited=awaited)
        workspace = Workspace(
            session,
            find_chip=find_chip,
            tab=tab,
            ascii_only=ascii_only,
            reloader=None if files.are_pipes else reloader,
        )
        _say_first_note(workspace, loaded, how)
        return explore(workspace, terminal, mouse=mouse)


@contextmanager
def _importing_pages() -> Generator[None]:
    """Polars parses outside Python's lock, so the first screen's modules can load meanwhile."""

    def import_pages() -> None:
        for module in ("..parsers.loading.loader", "..tui.start", "..tui.panes.overview"):
            importlib.import_module(module, __package__)

    importer, interval = threading.Thread(target=import_pages), sys.getswitchinterval()
    # By default, each return from polars would wait 5 ms for the importing thread.
    sys.setswitchinterval(_SWITCH_SECONDS)
    importer.start()
    try:
        yield
    finally:
        importer.join()
        sys.setswitchinterval(interval)


def _say_first_note(workspace: Workspace, loaded: Loaded, how: Loading) -> None:
    from ..tui.reloading import not_opened

    if loaded.errors:
        more = f" (and {len(loaded.errors) - 1} more)" if len(loaded.errors) > 1 else ""
        workspace.say(not_opened(loaded.errors[0]) + more, error=True)
    elif loaded.score_notes:
        workspace.warn("The score table " + " and ".join(loaded.score_notes))
    elif notes := loading_notes(loaded, how):
        workspace.warn(notes[0])
