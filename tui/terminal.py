"""Give the explorer a keyboard, and end it cleanly when the terminal goes away."""

import os
import signal
import sys
from collections.abc import Callable

from ..model import UsageError


def attach_keyboard() -> None:
    """After a report came through a pipe, put the terminal back on standard input."""
    if sys.stdin is not None and sys.stdin.isatty():
        return
    try:
        terminal = os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDWR)
    except OSError as error:
        raise UsageError("there is no keyboard to read; try edgetui summary") from error
    os.dup2(terminal, 0)


def on_termination(leave: Callable[[], None]) -> None:
    """Have SIGTERM go through the app's own exit, which restores the terminal."""
    signal.signal(signal.SIGTERM, lambda number, frame: leave())
