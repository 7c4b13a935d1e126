"""Turn the paths, folders and streams that a user names into files and their bytes."""

import io
import os
import stat
import sys
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any, NamedTuple

from ...model import InputError
from ...model.errors import cause_of
from ..input.decode import read_bytes

#: In a folder of `tune`, this has all builds. The others are the best one again.
TUNED_BUILDS = "builds.edgetui"
_TUNED_FILES = ("best.onnx", "best.rknn", "recipe.py", "calibration.npz")

Source = str | os.PathLike[str] | IO[bytes] | IO[str]
Stamp = tuple[int, int, int, int]


class File(NamedTuple):
    label: str
    content: Path | IO[Any]

    @property
    def path(self) -> Path | None:
        """A name of the file, also where the shell has opened it as standard input."""
        if isinstance(self.content, Path):
            return self.content
        with suppress(OSError, ValueError, AttributeError):
            descriptor = self.content.fileno()
            if stat.S_ISREG(os.fstat(descriptor).st_mode):
                # The explorer puts the keyboard on descriptor 0, so the link is followed now.
                return Path(f"/dev/fd/{descriptor}").resolve()
        return None

    def read(self) -> bytes:
        try:
            if isinstance(self.content, Path):
                with self.content.open("rb") as stream:
                    return read_bytes(stream, os.fstat(stream.fileno()).st_size)
            if isinstance(self.content, io.TextIOBase):
                return read_bytes(io.BytesIO(self.content.read().encode(errors="replace")))
            return read_bytes(self.content)
        except OSError as error:
            raise _unreadable(error) from error


@dataclass
class Argument:
    """One source, and the files that it stands for."""

    label: str
    files: list[File] = field(default_factory=list[File])
    #: What follows `::`.
    pick: str | None = None
    is_folder: bool = False
    error: InputError | None = None
    #: How many folders in this one were not read.
    subfolders: int = 0


def expand(source: Source, recursive: bool = False) -> Argument:
    if not isinstance(source, (str, os.PathLike)):
        name = getattr(source, "name", None)
        label = name if isinstance(name, str) else "stream"
        return Argument(label, [File(label, source)])
    label, pick = os.fspath(source), None
    if "::" in label and not os.path.lexists(label):
        label, _, pick = label.partition("::")
    if label == "-":
        stream = sys.stdin.buffer if sys.stdin else io.BytesIO()
        return Argument("stdin", [File("stdin", stream)], pick)
    try:
        if not Path(label).is_dir():
            return Argument(label, [File(label, Path(label))], pick)
        inside, subfolders = _contents(Path(label), recursive)
    except OSError as error:
        return Argument(label, error=_unreadable(error))
    if not inside:
        error = InputError("is a folder with no files in it")
        return Argument(label, error=error, subfolders=subfolders)
    files = [File(str(path), path) for path in inside]
    return Argument(label, files, pick, is_folder=True, subfolders=subfolders)


def _contents(folder: Path, recursive: bool) -> tuple[list[Path], int]:
    """A folder's files, and how many folders were left out, as links to folders always are."""
    entries = sorted(path for path in folder.iterdir() if path.name[0] != ".")
    files, left_out = [path for path in entries if path.is_file()], 0
    if folder / TUNED_BUILDS in files:
        files = [path for path in files if path.name not in _TUNED_FILES]
    for path in (path for path in entries if path.is_dir()):
        is_read = (recursive or _is_kept_build(path)) and not path.is_symlink()
        below, count = _contents(path, recursive) if is_read else ([], 1)
        files, left_out = files + below, left_out + count
    return files, left_out


def _is_kept_build(folder: Path) -> bool:
    """`run -o` keeps several builds in the subfolders a, b, c and so on."""
    return len(folder.name) == 1 and folder.name.isalpha() and (folder / "run-1.json").is_file()


def stamp(path: Path) -> Stamp | None:
    """What changes when a file does. None for a pipe, or for a file that is gone."""
    with suppress(OSError):
        status = path.stat()
        if stat.S_ISREG(status.st_mode):
            return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _unreadable(error: OSError) -> InputError:
    return InputError(cause_of(error))
