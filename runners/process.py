"""Run a process to its end. However that wait ends, no part of the process is left."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, NamedTuple

from ..model import InputError
from ..model.errors import cause_of
from ..model.names import printable
from .tidying import Family, require_platform, scratch_folder, terminal_restored

_LAST_LINES, _TAIL_BYTES, _LINE_CHARS = 8, 8192, 900
#: That of a file that edgetui reads.
MAX_OUTPUT_BYTES = 1 << 30
_LOOK_SECONDS = 0.05
_CORE_FIELD = 36


class ProcessError(InputError):
    """A process has failed. The cause ends with its last lines."""

    def __init__(self, what: str, source: str, last_lines: Sequence[str]) -> None:
        lines = "".join(f"\n  {line}" for line in last_lines)
        super().__init__(f"{what}. Its last lines:{lines}" if lines else what, source)
        #: For a status line: what happened, and only the very last line.
        self.brief_cause = ": ".join([what, *(line.strip() for line in last_lines[-1:])])


class Ended(NamedTuple):
    #: None if it was stopped.
    code: int | None
    #: Of standard error, or else of standard output.
    last_lines: list[str]
    is_too_long: bool = False

    def failure(self, who: str, source: str) -> ProcessError:
        if self.is_too_long:
            how = "printed more than the 1 GiB that a report may have, and was stopped"
        elif self.code is None:
            how = "took too long, and was stopped; --timeout gives it more time"
        elif self.code < 0:
            how = f"was ended by a signal: {signal.strsignal(-self.code)}"
        else:
            how = f"failed with exit code {self.code}"
        return self.error(f"{who} {how}", source)

    def error(self, what: str, source: str) -> ProcessError:
        return ProcessError(what, source, self.last_lines)


def run_process(
    command: Sequence[str],
    timeout_s: float | None,
    *,
    outputs: tuple[Path, Path] | None = None,
    may_prompt: bool = False,
    environment: Mapping[str, str] | None = None,
    owns_temporary_files: bool = False,
    cwd: Path | None = None,
    on_line: Callable[[str], object] | None = None,
    descriptors: Sequence[int] = (),
) -> Ended:
    """`outputs` are the files for its two streams. `on_line` gets each line of standard error.

    Unless it may prompt, it has no terminal to ask on. With `on_line`, its standard input stays
    open as long as this process lives, so that it can tell. The `descriptors` become the
    process's, and are closed here.
    """
    require_platform()
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(scratch_folder()))
        out, err = (
            stack.enter_context(path.open("a+b", buffering=0))
            for path in outputs or (scratch / "out", scratch / "err")
        )
        # Only a process in this session can ask on its terminal.
        shares_terminal = may_prompt and stack.enter_context(terminal_restored())
        stdin = subprocess.PIPE if on_line else subprocess.DEVNULL
        if owns_temporary_files:
            environment = {**(environment or os.environ), "TMPDIR": str(scratch)}
        try:
            process = subprocess.Popen(
                command,
                stdin=None if may_prompt else stdin,
                stdout=out,
                stderr=err,
                env=environment,
                cwd=cwd,
                start_new_session=not shares_terminal,
                pass_fds=descriptors,
            )
        except OSError as error:
            raise InputError(f"cannot be started: {cause_of(error)}", command[0]) from error
        finally:
            for descriptor in descriptors:
                os.close(descriptor)
        with process, Family(process, has_own_group=not shares_terminal) as family:
            ended = _wait(family, timeout_s, (out, err), on_line)
        return ended._replace(last_lines=_last_lines(err) or _last_lines(out))


def _wait(
    family: Family,
    timeout_s: float | None,
    streams: tuple[IO[bytes], IO[bytes]],
    on_line: Callable[[str], object] | None,
) -> Ended:
    started = time.monotonic()
    with Path(streams[1].name).open("rb") as errors:
        while timeout_s is None or time.monotonic() - started < timeout_s:
            with suppress(subprocess.TimeoutExpired):
                return Ended(family.process.wait(_LOOK_SECONDS), [])
            family.note_members()
            if any(os.fstat(one.fileno()).st_size > MAX_OUTPUT_BYTES for one in streams):
                return Ended(None, [], is_too_long=True)
            if on_line:
                for line in errors.readlines(1 << 20):
                    on_line(line.decode(errors="replace").rstrip())
    return Ended(None, [])


def _last_lines(stream: IO[bytes]) -> list[str]:
    stream.seek(max(os.fstat(stream.fileno()).st_size - _TAIL_BYTES, 0))
    text = stream.read(_TAIL_BYTES).decode(errors="replace")
    lines = (printable(line).rstrip() for line in text.splitlines())
    return [line[:_LINE_CHARS] for line in lines if line][-_LAST_LINES:]


def current_core() -> int | None:
    """The core that the system has chosen for this process. Only Linux tells it."""
    with suppress(OSError):
        after_name = Path("/proc/self/stat").read_bytes().rpartition(b")")[2]
        return int(after_name.split()[_CORE_FIELD])
    return None
