"""Read the files again on a thread of its own, when asked or when they change."""

import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple, Protocol

from ..analysis import findings
from ..model import FileError, InputError, Profile

#: A file is read once it has stayed the same from one look to the next.
_LOOK_SECONDS = 0.15
#: The source that stands for the bundled samples. No file can have this name.
DEMO = "\0demo"

#: For each file, a value that changes when it does.
State = Mapping[str, object]


class Snapshot(NamedTuple):
    profiles: Sequence[Profile]
    errors: Sequence[FileError]
    paths: Sequence[Path]
    #: The sources that were asked for with this reading.
    opened: Sequence[str] = ()
    #: Whether the status line said that it was being read.
    is_announced: bool = True


class Files(Protocol):
    #: What loading them again is called on screen.
    busy_word: str
    #: Whether that takes so long that it is announced, also when no key has led to it.
    is_slow: bool

    def state(self) -> State:
        """Quick."""
        ...

    def load(self, more: Sequence[str] = ()) -> Snapshot:
        """Read all files. Those of `more` that open are among the files from then on."""
        ...

    def format_of(self, path: Path) -> str | None:
        """None for a file that is no report and no model."""

    def write_smaller_model(self, profile: Profile, path: Path, inputs: Sequence[Path]) -> None:
        """Raises an EdgetuiError, and then has written nothing."""


class Reloader:
    def __init__(
        self,
        files: Files,
        *,
        watch: bool = False,
        state: State | None = None,
        awaited: Sequence[str] = (),
    ) -> None:
        """`state` is that of the files before they were first read."""
        #: The watched folders, if none of them had a report at the start.
        self.awaited = awaited
        self.files, self._loaded_state = files, state or {}
        self._more: SimpleQueue[str] = SimpleQueue()
        self.is_watching = watch
        self._asked, self._stopped = threading.Event(), False

    @property
    def busy_message(self) -> str:
        return f"{self.files.busy_word}…"

    def start(self, deliver: Callable[[Snapshot], object], announce: Callable[[], object]) -> None:
        threading.Thread(target=self._run, args=(deliver, announce), daemon=True).start()

    def ask(self, more: Sequence[str] = ()) -> None:
        for source in more:
            self._more.put(source)
        self._asked.set()

    def stop(self) -> None:
        self._stopped = True
        self._asked.set()

    def _run(self, deliver: Callable[[Snapshot], object], announce: Callable[[], object]) -> None:
        seen = self._loaded_state
        while True:
            is_asked = self._asked.wait(_LOOK_SECONDS if self.is_watching else None)
            if self._stopped:
                return
            self._asked.clear()
            before, seen = seen, self.files.state()
            if is_asked or self._has_settled_change(before, seen):
                self._loaded_state = seen
                if self.files.is_slow:
                    announce()
                deliver(self._load()._replace(is_announced=is_asked or self.files.is_slow))

    def _has_settled_change(self, before: State, seen: State) -> bool:
        """File by file, since a log beside the reports may never stand still."""
        return any(
            self._loaded_state.get(name) != seen.get(name) == before.get(name)
            for name in {*self._loaded_state, *seen}
        )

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


def not_opened(error: FileError) -> str:
    """For the status line, which has no room for the file's path."""
    return f"Not opened: {Path(error.source).name}: {error.cause}"
