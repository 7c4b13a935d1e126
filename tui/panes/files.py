"""The reports in a folder, to open one or several."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
from rich.text import Text

from ...model import Column
from ...model.names import printable
from ...model.units import counted
from ...views import Table, style
from ...views.cells import wrapped
from ...views.names import shortened
from ...views.tables.table import by_name
from ..actions import MOVES, Key, bind
from ..pane import Host, Question
from ..reloading import DEMO, Reloader
from .table import TablePane

_COLUMNS = by_name(
    Column("name", "File", "text", "Reports come first, the newest at the top."),
    Column("kind", "Format", "text", "The toolchain that wrote it."),
    Column("size_bytes", "Size", "bytes", "The size of the file."),
)
#: Looking into more files would keep the screen waiting.
_MAX_LOOKED_AT = 300
_KEPT_ACTIONS = ("filter", "sort", "left", "right")


class FilesPane(TablePane):
    enter_label = "Open"

    def __init__(self, host: Host, reloader: Reloader) -> None:
        self._reloader, self._note, self._has_reports = reloader, "", False
        self._folder = Path()
        self._sources: list[str] = []
        super().__init__(host, self._listing(), "files")
        self.grid.cursor = int(self._has_reports)

    def _listing(self) -> Table:
        """The demo, the reports, and then the folders."""
        files, folders = _contents(self._folder)
        formats = {path: self._reloader.files.format_of(path) for path in files[:_MAX_LOOKED_AT]}
        found = [
            (path.name, kind, _size(path), str(path)) for path, kind in formats.items() if kind
        ]
        self._has_reports, self._note = bool(found), _note(len(found), len(formats), len(files))
        self.title = f"Open from {shortened(printable(str(self._folder.resolve())), 56)}"
        rows = [
            ("The demo", "samples of each toolchain", None, DEMO),
            *found,
            ("../", "folder", None, os.path.normpath(self._folder / "..")),
            *((f"{one.name}/", "folder", None, str(one)) for one in folders),
        ]
        self._sources = [source for *_, source in rows]
        frame = pl.DataFrame(
            [(printable(name), kind, size) for name, kind, size, _ in rows],
            {"name": pl.String, "kind": pl.String, "size_bytes": pl.Int64},
            orient="row",
        ).with_columns(
            _quiet=pl.col("kind") == "folder",
            _show_size_bytes=pl.format("{} KiB", (pl.col("size_bytes") + 1023) // 1024),
        )
        return Table("files", frame, _COLUMNS, lead=tuple(_COLUMNS), names=("name",), noun="file")

    def above(self, width: int, height: int) -> list[Text]:
        text = "No file here is a report. Try the demo, or go to another folder."
        return [] if self._has_reports else [*wrapped(Text(text, style.CAUTION), width), Text()]

    def counts(self) -> str:
        return self._note

    def bindings(self) -> list[Key]:
        own = [
            self.enter_key(),
            bind("mark", self.grid.toggle_mark, help="mark the file, to open several"),
            bind("open-file", self._ask_path, "Type a path", "open a file or folder by its path"),
        ]
        return own + [key for key in super().bindings() if key.id in (*_KEPT_ACTIONS, *MOVES)]

    def enter(self, row: dict[str, Any]) -> None:
        if self.grid.marked:
            self._open([self._sources[number] for number in sorted(self.grid.marked)])
        elif row["kind"] == "folder":
            self._folder = Path(self._sources[int(row["_row"])])
            self.set_table(self._listing())
            self.grid.cursor = 1
        else:
            self._open([self._sources[int(row["_row"])]])

    def _ask_path(self) -> None:
        def accept(text: str) -> None:
            if text.strip():
                # Unlike pathlib's, this never raises, whatever was typed.
                self._open([os.path.expanduser(text.strip())])  # noqa: PTH111

        self.host.ask(Question("Open:", accept, hint="a file, a folder, or FILE::NAME"))

    def _open(self, sources: list[str]) -> None:
        # A file called `-` is not standard input, which holds the keyboard now.
        self._reloader.ask(
            [f"./{one}" if one.partition("::")[0] == "-" else one for one in sources]
        )
        self.host.say("Reading…")


def _contents(folder: Path) -> tuple[list[Path], list[Path]]:
    """The files, the newest first, and the folders. What cannot be read is left out."""
    changed: dict[Path, float] = {}
    folders: list[Path] = []
    for path in sorted(folder.glob("[!.]*")):
        with suppress(OSError):
            if path.is_dir():
                folders.append(path)
            elif path.is_file():
                changed[path] = path.stat().st_mtime
    return sorted(changed, key=changed.__getitem__, reverse=True), folders


def _size(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_size
    return None


def _note(listed: int, looked_at: int, files: int) -> str:
    parts = [counted(listed, "file")]
    if looked_at > listed:
        parts.append(f"{counted(looked_at - listed, 'other')} of no known format")
    if files > looked_at:
        parts.append(f"{files - looked_at:,} older, not looked at")
    return "; ".join(parts)
