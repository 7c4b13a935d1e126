"""The screen that is drawn before Textual has loaded, and the handover to it."""

import os
import select
import signal
import sys
import termios

import pyte
import pytest

from support import SAMPLES
from support.terminal import PATIENCE_SECONDS, on_terminal, read_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux devices and signals")
REPORT = SAMPLES / "rknn_detectors_perf.txt"
ENTER_SCREEN, LEAVE_SCREEN, MOUSE_ON = b"\x1b[?1049h", b"\x1b[?1049l", b"\x1b[?1000h"


def with_textual(folder, source):
    """A command line whose Textual is a stand-in."""
    (folder / "textual.py").write_text(source)
    return f'trap : INT; echo ready; PYTHONPATH={folder} "$@" {REPORT}; echo "code $?"; sleep 60'


def looks(screen):
    cells = (cell for y in range(screen.lines) for cell in map(screen.buffer[y].__getitem__, range(screen.columns)))  # fmt: skip
    return [cell if cell.data != " " or cell.reverse else " " for cell in cells]


@pytest.mark.parametrize(
    "setting",
    ["", *(pytest.param(one, marks=pytest.mark.sweep) for one in ("NO_COLOR=1", "LANG=C"))],
)
def test_the_handover_changes_no_cell(setting):
    with on_terminal(f'echo ready; {setting} exec "$@" {REPORT}', ready=b"ready") as (_, master):
        output = read_until(master, b"Quit", after=MOUSE_ON)
        while select.select([master], [], [], 0.5)[0]:
            output += os.read(master, 1 << 16)
    first, _, rest = output.partition(MOUSE_ON)
    screen = pyte.Screen(80, 24)
    stream = pyte.ByteStream(screen)
    stream.feed(first)
    before = looks(screen)
    assert "EdgeDet-v2" in screen.display[0] and "Quit" in screen.display[-1]
    assert output.count(ENTER_SCREEN) == 1
    # From the first row on, since pyte prints the end of some queries that terminals answer.
    for line in rest[rest.index(b"\x1b[1;1H") :].splitlines(keepends=True):
        stream.feed(line)
        assert looks(screen) == before


def test_a_large_file_shows_progress_before_polars_has_loaded(tmp_path):
    (tmp_path / "polars.py").write_text("import time; time.sleep(60)")
    (tmp_path / "large.txt").write_bytes(b"x\n" * 2_000_000)
    line = f'echo ready; PYTHONPATH={tmp_path} exec "$@" {tmp_path}/large.txt'
    with on_terminal(line, ready=b"Reading, 0.0 s") as (process, _):
        assert process.poll() is None


def test_keys_typed_before_the_start_are_kept_in_order():
    with on_terminal(f'echo ready; exec "$@" {REPORT}', ready=b"ready") as (_, master):
        os.write(master, b"2/gather\r\r")
        assert b"rel_pos/Gather" in read_until(master, b"Esc", after=MOUSE_ON) + read_until(master, b"Back")  # fmt: skip


@pytest.mark.parametrize(
    ("source", "keys", "code"),
    [("import time; time.sleep(60)", b"\x03", 128 + signal.SIGINT), ("1 / 0", b"", 1)],
    ids=["interrupted", "failed"],
)
def test_an_end_before_the_handover_leaves_the_terminal_as_it_was(tmp_path, source, keys, code):
    with on_terminal(with_textual(tmp_path, source), ready=b"ready") as (_, master):
        output = read_until(master, b"Quit")
        os.write(master, keys)
        while f"code {code}".encode() not in output:
            assert select.select([master], [], [], PATIENCE_SECONDS)[0]
            output += os.read(master, 1 << 16)
        assert LEAVE_SCREEN + b"\x1b[?25h" in output
        flags = termios.tcgetattr(master)[3]
        assert flags & termios.ECHO and flags & termios.ICANON
