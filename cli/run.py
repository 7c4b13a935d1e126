"""Start the command, and turn whatever ends it into an exit code."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from .commands import edgetui

BAD_INPUT = 2
_INTERRUPTED = 128 + signal.SIGINT
_MAX_THREADS = 2
_OBJECTS_PER_COLLECTION = 300_000


def main() -> NoReturn:
    # Each thread of polars and of its allocators reserves address space, and under
    # `ulimit -v` it hangs once that runs out. Reports are too small to gain from more.
    os.environ.setdefault("POLARS_MAX_THREADS", str(min(os.cpu_count() or 1, _MAX_THREADS)))
    # Start-up makes a great many objects and no garbage, so frequent collections only cost time.
    gc.set_threshold(_OBJECTS_PER_COLLECTION)
    sys.exit(_run())


def _run() -> int:
    try:
        return edgetui.main(prog_name="edgetui", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
        return BAD_INPUT
    except (click.Abort, KeyboardInterrupt):
        return _INTERRUPTED
    except MemoryError:
        cause = "out of memory"
    except Exception as error:
        from ..model import EdgetuiError

        if not isinstance(error, EdgetuiError):
            raise
        cause = str(error)
    with suppress(OSError):
        click.echo(f"edgetui: {cause}", err=True)
    return BAD_INPUT
