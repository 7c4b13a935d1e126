"""Keep a run's files in the user's folder."""

import os
import shutil
import tempfile
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path

from ..model import OutputError
from ..model.errors import cause_of


def require_empty(folder: Path) -> None:
    """Before anything runs, so that no measurement is lost."""
    try:
        if folder.exists() and any(folder.iterdir()):
            raise OutputError(f"{folder}: is not empty; -o takes a new or an empty folder")
        nearest = next(parent for parent in folder.absolute().parents if parent.exists())
        if not folder.exists() and not os.access(nearest, os.W_OK):
            raise OutputError(f"{folder}: cannot be made: permission denied")
    except OSError as error:
        raise OutputError(f"{folder}: {cause_of(error)}") from error


@contextmanager
def draft_in(folder: Path) -> Generator[Path]:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".edgetui-", dir=folder) as draft:
        yield Path(draft, "files")


def keep(results: Path, folder: Path) -> None:
    """Copy a run's files and models. None of them has its name before all are whole."""
    copies: dict[Path, str] = {}

    def copy(source: str, target: str) -> None:
        """Builds of one model share its copy, where the file system has links."""
        first = copies.setdefault(Path(source).resolve(), target)
        try:
            os.link(first, target)
        except OSError:
            shutil.copy2(source, target)

    try:
        with draft_in(folder) as draft:
            shutil.copytree(results, draft, copy_function=copy, ignore=shutil.ignore_patterns(".*"))
            for path in draft.iterdir():
                path.rename(folder / path.name)
    except OSError as error:
        raise OutputError(f"{folder}: cannot be written: {cause_of(error)}") from error
