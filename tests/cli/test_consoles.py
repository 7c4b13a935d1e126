"""The explorer on serial consoles and old terminals."""

import os
import re
import sys

import pytest

from support import SAMPLES
from support.terminal import on_terminal, read_until

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs a pseudo-terminal")
REPORT = SAMPLES / "st_leafspot_h7_c_info.json"
MOUSE, MOUSE_MOVES, WIPE = b"\x1b[?1000h", b"\x1b[?1003h", b"\x1b[2J"


def redrawn(master):
    """All that is written from Textual's start until Ctrl+L has drawn the footer again."""
    os.write(master, b"4")
    seen = read_until(master, b"Lifetimes")
    os.write(master, b"\x0c")
    return seen + read_until(master, b"Quit", after=WIPE)


def test_ctrl_l_draws_all_again_and_a_size_of_zero_counts_as_80x24():
    with on_terminal(f'stty rows 0 cols 0; exec "$@" {REPORT}') as (_, master):
        seen = redrawn(master)
    assert b"leafspot" in seen.partition(WIPE)[2] and b"Live RAM" in seen.partition(WIPE)[2]
    assert max(int(row) for row in re.findall(rb"\x1b\[([0-9]+);[0-9]+H", seen)) == 24
    assert MOUSE in seen and MOUSE_MOVES not in seen


def test_a_vt100_gets_no_colours_no_mouse_and_no_queries():
    with on_terminal(f'TERM=vt100 exec "$@" {REPORT}') as (_, master):
        seen = redrawn(master)
    looks = {code for codes in re.findall(rb"\x1b\[([0-9;]*)m", seen) for code in codes.split(b";")}
    assert seen.isascii() and looks <= {b"0", b"1", b"2", b"4", b"7", b"39", b"49"}
    assert MOUSE not in seen and b"$p" not in seen and b"\x1b[>" not in seen


def test_the_mouse_can_be_left_to_the_terminal():
    with on_terminal(f'exec "$@" {REPORT} --no-mouse') as (_, master):
        assert MOUSE not in redrawn(master)
