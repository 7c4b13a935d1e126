"""The command as a real process: what it imports, and how it ends."""

import os
import select
import signal
import subprocess
import sys

import pytest

from support import SAMPLES
from support.command import EDGETUI
from support.terminal import PATIENCE_SECONDS, on_terminal, read_until

REPORT = str(SAMPLES / "rknn_detectors_perf.txt")
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux devices and signals")
LEAVE_SCREEN = b"\x1b[?1049l"


def imported(*arguments):
    command = [sys.executable, "-X", "importtime", *EDGETUI[1:], *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["export", "--help"]])
def test_help_and_version_import_neither_polars_nor_textual(arguments):
    assert imported(*arguments) & {"click", "polars", "textual"} == {"click"}


def test_commands_without_a_screen_never_import_textual():
    for arguments in ([REPORT], ["diff", f"{REPORT}::1", f"{REPORT}::2"]):
        assert imported(*arguments) & {"polars", "textual"} == {"polars"}


def test_only_the_parser_that_a_file_needs_is_imported():
    code = (
        f"import sys, edgetui; edgetui.load({REPORT!r});"
        "print(*{m.split('.')[3] for m in sys.modules if m.startswith('edgetui.parsers.formats.')})"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "rknn" in loaded
    assert not {"horizon", "onnxruntime", "openvino", "tflite"} & set(loaded)


@pytest.mark.sweep
def test_loading_changes_no_global_setting():
    code = (
        "import csv, os, sys, polars;"
        "state = lambda: (csv.field_size_limit(), sys.getrecursionlimit(), dict(os.environ));"
        f"before = state(); import edgetui; edgetui.load({str(SAMPLES)!r});"
        "print(state() == before, edgetui.__version__)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).startswith("True 0.")


def test_the_package_runs_as_a_module():
    command = [sys.executable, "-m", "edgetui", "summary", REPORT]
    assert "EdgeDet-v2" in subprocess.check_output(command, text=True, encoding="utf-8")


@linux_only
def test_an_export_never_replaces_the_file_on_standard_input(tmp_path):
    report = tmp_path / "in.csv"
    report.write_text("name,time_ms\na,1\n")
    with report.open() as stdin:
        command = [*EDGETUI, "export", "-", "-o", report]
        result = subprocess.run(command, stdin=stdin, capture_output=True, text=True)
    assert (result.returncode, report.read_text()) == (2, "name,time_ms\na,1\n")


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("su", "plain,summary"),
        ("--de", "plain,--demo"),
        ("perf", "file,perf"),
        ("export x --view bu", "plain,buffers"),
    ],
)
def test_shell_completion(words, expected):
    line = {"COMP_WORDS": f"edgetui {words}", "COMP_CWORD": str(len(words.split()))}
    env = os.environ | line | {"_EDGETUI_COMPLETE": "bash_complete"}
    assert (
        subprocess.run(EDGETUI, env=env, capture_output=True, text=True).stdout.strip() == expected
    )


@linux_only
def test_a_closed_pipe_ends_quietly_and_a_full_disk_with_one_line():
    reader, writer = os.pipe()
    os.close(reader)
    ends = {
        writer: (0, ""),
        os.open("/dev/full", os.O_WRONLY): (
            2,
            "edgetui: standard output cannot be written: no space left on device\n",
        ),
    }
    for descriptor, expected in ends.items():
        result = subprocess.run(
            [*EDGETUI, REPORT], stdout=descriptor, stderr=subprocess.PIPE, text=True
        )
        os.close(descriptor)
        assert (result.returncode, result.stderr) == expected


@linux_only
@pytest.mark.parametrize(
    "line",
    [
        f'cat {REPORT} | "$@" -',
        pytest.param('ulimit -v 1000000; exec "$@" --demo', marks=pytest.mark.sweep),
    ],
    ids=["piped", "small-address-space"],
)
def test_the_explorer_answers_keys_and_restores_the_terminal(line):
    with on_terminal(line) as (process, master):
        os.write(master, b"2c")
        read_until(master, b"fallbacks only")
        os.write(master, b"q")
        read_until(master, LEAVE_SCREEN)
        assert process.wait(PATIENCE_SECONDS) == 0


@linux_only
@pytest.mark.sweep
def test_a_watched_file_is_shown_anew_with_its_filter_and_nothing_is_written_meanwhile(tmp_path):
    path = tmp_path / "net.csv"
    path.write_text("name,op,time_us\nstem,Conv,111\nhead,Gemm,222\n")
    with on_terminal(f'exec "$@" {path} --watch') as (_, master):
        os.write(master, b"2/conv\r")
        read_until(master, b"Esc clears")
        while select.select([master], [], [], 1)[0]:
            os.read(master, 1 << 16)
        assert select.select([master], [], [], 0.5)[0] == []
        path.write_text("name,op,time_us\nstem,Conv,345\nhead,Gemm,456\n")
        screen = read_until(master, b"Reloaded: 333 us -> 801 us")
        os.write(master, b"j")
        screen += read_until(master, b"/conv")
        assert b"345 us" in screen and b"456 us" not in screen


@linux_only
@pytest.mark.sweep
def test_three_profiles_open_on_their_list_and_two_on_the_worst():
    with on_terminal(f'exec "$@" {REPORT} {SAMPLES}/st_leafspot_h7_c_info.json') as (_, master):
        os.write(master, b"\r")
        read_until(master, b" of 3)")
    with on_terminal(f'exec "$@" {REPORT}') as (_, master):
        os.write(master, b":next profile\r")
        read_until(master, b"v1")


@linux_only
def test_the_screen_is_painted_again_after_a_suspend():
    with on_terminal(f'set -m; "$@" {REPORT}; fg') as (process, master):
        os.write(master, b"\x1a")
        read_until(master, b"EdgeDet-v2", after=LEAVE_SCREEN)
        os.write(master, b"q")
        read_until(master, LEAVE_SCREEN)
        assert process.wait(PATIENCE_SECONDS) == 0


@linux_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGQUIT"])
def test_a_signal_restores_the_terminal(name):
    with on_terminal(f'exec "$@" {REPORT}') as (process, master):
        process.send_signal(signal.Signals[name])
        read_until(master, LEAVE_SCREEN)
        assert process.wait(PATIENCE_SECONDS) == 128 + signal.Signals[name]


@linux_only
@pytest.mark.parametrize("setup", ["", "trap '' HUP;"], ids=["hangup", "hangup-ignored"])
def test_a_dropped_connection_ends_the_process(setup):
    with on_terminal(f'{setup} exec "$@" {REPORT}') as (process, master):
        os.close(master)
        assert process.wait(PATIENCE_SECONDS) in (-signal.SIGHUP, 128 + signal.SIGHUP)


@linux_only
def test_an_ascii_terminal_gets_only_ascii():
    with on_terminal(f'TERM=linux LANG=C exec "$@" {SAMPLES}/st_leafspot_h7_c_info.json') as (
        _,
        master,
    ):
        os.write(master, b"4")
        screen = read_until(master, b"Lifetimes")
        assert screen.isascii() and b"###" in screen and b"38;" not in screen
