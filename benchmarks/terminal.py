"""Run a program in a pseudo-terminal, and time what appears on its screen. Linux only."""

import fcntl
import os
import pty
import select
import signal
import struct
import termios
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from types import TracebackType
from typing import NamedTuple

import pyte

_TIMEOUT_SECONDS = 120


class Reaction(NamedTuple):
    ms: float
    size_bytes: int


class Terminal:
    """Output is stamped as it arrives and emulated later, so emulation is not timed."""

    def __init__(self, command: Sequence[str], columns: int = 80, rows: int = 24) -> None:
        self._screen = pyte.Screen(columns, rows)
        self._emulator = pyte.ByteStream(self._screen)
        self._since = time.perf_counter()
        self._pid, self._fd = pty.fork()
        if self._pid == 0:
            fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))
            settings = {"TERM": "xterm-256color", "LANG": "C.UTF-8"}
            os.execve(command[0], list(command), os.environ | settings)

    def __enter__(self) -> "Terminal":
        return self

    def __exit__(self, kind: object, error: object, trace: TracebackType | None) -> None:
        os.kill(self._pid, signal.SIGKILL)
        os.waitpid(self._pid, 0)
        os.close(self._fd)

    def until(self, holds: Callable[[str], bool]) -> Reaction:
        """Time from the start, or the last key, to the output after which the screen fits."""
        size_bytes, found = 0, None
        while found is None:
            if time.perf_counter() - self._since > _TIMEOUT_SECONDS:
                raise TimeoutError("\n".join(self._screen.display))
            for stamp, chunk in self._burst():
                size_bytes += len(chunk)
                self._emulator.feed(chunk)
                if found is None and holds("\n".join(self._screen.display)):
                    found = stamp
        return Reaction((found - self._since) * 1000, size_bytes)

    def type(self, keys: str) -> None:
        os.write(self._fd, keys.encode())

    def press(self, keys: str, holds: Callable[[str], bool] | None = None) -> Reaction:
        """Send keys and wait for the screen to fit, or else to change."""
        self.rest(0.3)
        before = "\n".join(self._screen.display)
        self._since = time.perf_counter()
        self.type(keys)
        return self.until(holds or (lambda screen: screen != before))

    def rest(self, seconds: float) -> int:
        """Leave the program alone, and count the bytes that it writes."""
        deadline, size_bytes = time.perf_counter() + seconds, 0
        while time.perf_counter() < deadline:
            for _, chunk in self._burst():
                size_bytes += len(chunk)
                self._emulator.feed(chunk)
        return size_bytes

    def cpu_ms(self) -> float:
        threads = Path(f"/proc/{self._pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e6

    def peak_mib(self) -> float:
        status = Path(f"/proc/{self._pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024

    def _burst(self) -> list[tuple[float, bytes]]:
        """Everything up to the next pause in the output."""
        chunks: list[tuple[float, bytes]] = []
        while len(chunks) < 200 and select.select([self._fd], [], [], 0.05)[0]:
            chunks.append((time.perf_counter(), os.read(self._fd, 1 << 16)))
        return chunks
