"""Send a report to standard output or to a file."""

from __future__ import annotations

import io
import os
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

if TYPE_CHECKING:
    from ..views.writers.reports import Report


@dataclass(frozen=True)
class Printer:
    output: str | None = None
    inputs: Sequence[Path] = ()
    ascii_only: bool = False

    @property
    def _path(self) -> Path | None:
        return None if self.output in (None, "-") else Path(self.output)

    @property
    def _on_terminal(self) -> bool:
        return self._path is None and sys.stdout is not None and sys.stdout.isatty()

    @property
    def is_ascii(self) -> bool:
        from ..views.style import needs_ascii

        return self.ascii_only or needs_ascii()

    def form(self, default: str) -> str:
        from ..views.writers.reports import form_of

        return form_of(Path(self.output or ""), default)

    def page_form(self, to: str | None, as_json: bool) -> str:
        """`table`, `md` or `json`."""
        form = "json" if as_json else to or self.form("table")
        if form == "csv":
            from ..model.errors import OutputError

            raise OutputError(f"{self.output}: cannot be written as CSV; use .md, .json or .txt")
        return form

    def width(self, default: int) -> int:
        return max(shutil.get_terminal_size().columns - 1, 40) if self._on_terminal else default

    def write(self, report: Report) -> None:
        from ..views.writers.files import save

        text = self._as_text(report)
        if self._path:
            save(self._path, text, self.inputs)
        else:
            _print(text)

    def _as_text(self, report: Report) -> str:
        from rich.console import Console

        from ..views.style import to_ascii
        from ..views.writers.reports import as_plain_text

        if isinstance(report, str):
            return report
        if self._on_terminal:
            console = Console(file=io.StringIO(), force_terminal=True)
            with console.capture() as capture:
                for line in report:
                    console.print(line, soft_wrap=True)
            text = capture.get()
        else:
            text = as_plain_text(report)
        return to_ascii(text) if self.is_ascii else text


def _print(text: str) -> None:
    from ..model.errors import OutputError, cause_of

    if sys.stdout is None:
        raise OutputError("standard output is closed")
    try:
        # As bytes, so that the locale and Windows' line ends change nothing in an export.
        left = memoryview(text.encode(errors="replace"))
        # Without a buffer, as under PYTHONUNBUFFERED, one write can take only a part.
        while left:
            left = left[sys.stdout.buffer.write(left) or 0 :]
        sys.stdout.buffer.flush()
    except OSError as error:
        _silence(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise OutputError(f"standard output cannot be written: {cause_of(error)}") from error


def tell(message: str) -> None:
    """One line on standard error. That nobody reads it any more changes no exit code."""
    try:
        click.echo(f"edgetui: {message}", err=True)
    except OSError:
        _silence(sys.stderr)


def _silence(stream: TextIO) -> None:
    """Python flushes again on exit, and would report the same failure with a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
