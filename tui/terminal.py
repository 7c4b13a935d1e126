"""Hold the terminal until Textual has loaded, and leave it as it was, whatever ends the program."""

import os
import select
import shutil
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

if sys.platform != "win32":
    import termios
    import tty

ENTER_SCREEN, _LEAVE_SCREEN = "\x1b[?1049h", "\x1b[?1049l"
_HIDE_CURSOR, _SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"
WIPE_SCREEN = "\x1b[0m\x1b[2J"
_BY_SIGNAL = 128
_USUAL_SIZE = (80, 24)


class HeldTerminal:
    def __init__(self) -> None:
        #: As they were before the program changed them.
        self.settings: list[Any] | None = None
        #: Whether the first screen is up, and Textual has not yet taken it over.
        self.is_shown = False

    def __enter__(self) -> "HeldTerminal":
        return self

    def __exit__(self, *error: object) -> None:
        if self.settings is None:
            return
        with suppress(OSError, termios.error):
            termios.tcsetattr(0, termios.TCSAFLUSH, self.settings)
            if self.is_shown:
                _write(_LEAVE_SCREEN + _SHOW_CURSOR)

    def keep_keys(self) -> None:
        """From now on, keys wait unseen and unchanged. Ctrl+C still works, and Ctrl+Z waits too."""
        if sys.platform == "win32" or self.settings or not os.isatty(0):
            return
        on_termination(sys.exit)
        self.settings, quiet = termios.tcgetattr(0), termios.tcgetattr(0)
        quiet[tty.LFLAG] &= ~(termios.ECHO | termios.ICANON)
        quiet[tty.IFLAG] &= ~termios.ICRNL
        quiet[tty.CC][termios.VSUSP] = os.fpathconf(0, "PC_VDISABLE")
        termios.tcsetattr(0, termios.TCSANOW, quiet)

    def show(self, lines: Sequence[str]) -> None:
        self.keep_keys()
        placed = "".join(f"\x1b[{row};1H{line}" for row, line in enumerate(lines, 1))
        self.is_shown = True
        _write(f"{ENTER_SCREEN}{_HIDE_CURSOR}{WIPE_SCREEN}{placed}")


def _write(text: str) -> None:
    sys.stdout.write(text)
    sys.stdout.flush()


def terminal_size() -> tuple[int, int]:
    """A serial console often gives its size as zero."""
    width, height = shutil.get_terminal_size()
    if not height:
        # Only Python 3.10 passes the zero on, and Textual would then draw 25 rows.
        os.environ["LINES"] = str(_USUAL_SIZE[1])
    return width or _USUAL_SIZE[0], height or _USUAL_SIZE[1]


def attach_keyboard() -> None:
    """After a report came through a pipe, put the terminal back on standard input."""
    if sys.stdin is not None and sys.stdin.isatty():
        return
    try:
        terminal = os.open("CONIN$" if os.name == "nt" else "/dev/tty", os.O_RDWR)
    except OSError as error:
        from ..model import UsageError

        raise UsageError("there is no keyboard to read; try edgetui summary") from error
    os.dup2(terminal, 0)


def on_termination(leave: Callable[[int], object]) -> None:
    """Give `leave` the exit code of a signal that ends a program, so that it can tidy up."""
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):
        # Windows has only the first, and nohup asks for SIGHUP to be ignored.
        number: signal.Signals | None = getattr(signal, name, None)
        if number and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda got, _: leave(_BY_SIGNAL + got))


def exit_on_hangup(tidy_up: Callable[[], object]) -> None:
    """Where SIGHUP is ignored or never sent, Textual would spin on the dead terminal for ever."""
    if sys.platform == "win32":
        return

    def watch() -> None:
        terminal = select.poll()
        terminal.register(0, select.POLLHUP)
        if any(events & select.POLLHUP for _, events in terminal.poll()):
            tidy_up()
            os._exit(_BY_SIGNAL + signal.SIGHUP)

    threading.Thread(target=watch, daemon=True).start()
