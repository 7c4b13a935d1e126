"""Read the files again on a thread of its own, when asked or when they change."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple, Protocol

from ..analysis import findings
from ..model import FileError, InputError, Profile

#: A file is read once it has stayed the same from one look to the next.
_LOOK_SECONDS = 0.15
#: The source that stands for the bundled samples. No file can have this name.
DEMO = "\0demo"


class Snapshot(NamedTuple):
    profiles: Sequence[Profile]
    errors: Sequence[FileError]
    paths: Sequence[Path]
    #: The sources that were asked for with this reading.
    opened: Sequence[str] = ()


class Files(Protocol):
    def state(self) -> object:
        """A value that changes when any file does. Quick."""

    def load(self, more: Sequence[str] = ()) -> Snapshot:
        """Read all files. Those of `more` that open are among the files from then on."""
        ...

    def format_of(self, path: Path) -> str | None:
        """None for a file that is no report and no model."""


class Reloader:
    def __init__(self, files: Files, *, watch: bool = False, state: object = None) -> None:
        """`state` is that of the files before they were first read."""
        self.files, self._loaded_state = files, state
        self._more: SimpleQueue[str] = SimpleQueue()
        self.is_watching = watch
        self._asked, self._stopped = threading.Event(), False

    def start(self, deliver: Callable[[Snapshot], object]) -> None:
        threading.Thread(target=self._run, args=(deliver,), daemon=True).start()

    def ask(self, more: Sequence[str] = ()) -> None:
        for source in more:
            self._more.put(source)
        self._asked.set()

    def stop(self) -> None:
        self._stopped = True
        self._asked.set()

    def _run(self, deliver: Callable[[Snapshot], object]) -> None:
        seen = self._loaded_state
        while True:
            is_asked = self._asked.wait(_LOOK_SECONDS if self.is_watching else None)
            if self._stopped:
                return
            self._asked.clear()
            before, seen = seen, self.files.state()
            if is_asked or self._loaded_state != seen == before:
                self._loaded_state = seen
                deliver(self._load())

    def _load(self) -> Snapshot:
        try:
            more = [self._more.get() for _ in range(self._more.qsize())]
            snapshot = self.files.load(more)._replace(opened=more)
        except MemoryError:
            return Snapshot([], [InputError("out of memory")], [])
        # The first screen needs these, and they are kept once they are worked out.
        for profile in snapshot.profiles:
            findings(profile)
        return snapshot
