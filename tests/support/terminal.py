"""Run the real command on a terminal of its own."""

import os
import select
import signal
import subprocess
from contextlib import contextmanager, suppress

from support.command import EDGETUI, stop_ignoring_signals

PATIENCE_SECONDS = 60


@contextmanager
def on_terminal(shell_line, ready=b"Quit"):
    """The command in a pseudo-terminal, once its first screen is up."""
    master, slave = os.openpty()
    script = f"exec <>{os.ttyname(slave)} >&0 2>&0; stty cols 80 rows 24; {shell_line}"
    process = subprocess.Popen(
        ["bash", "-c", script, "bash", *EDGETUI],
        # Readline sets LINES and COLUMNS where os.environ does not see them.
        env=os.environ,
        start_new_session=True,
        preexec_fn=stop_ignoring_signals,
    )
    try:
        read_until(master, ready)
        os.close(slave)
        yield process, master
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        with suppress(OSError):
            os.close(master)


def read_until(master, text, after=b"\0"):
    seen = b"\0"
    while text not in seen.partition(after)[2]:
        assert select.select([master], [], [], PATIENCE_SECONDS)[0], seen[-2000:]
        seen += os.read(master, 1 << 16)
    return seen
