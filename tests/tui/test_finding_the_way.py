"""The table of actions, the palette, tabs without data, the list of files, and copying."""

import shutil
import time
from collections import Counter
from contextlib import asynccontextmanager

import pytest

from edgetui.cli.explorer import OpenFiles
from edgetui.cli.sources import Loading
from edgetui.tui.actions import ACTIONS
from edgetui.tui.app import Explorer
from edgetui.tui.reloading import Reloader
from edgetui.tui.session import Session
from edgetui.tui.workspace import Workspace
from support import SAMPLES, profile_of
from support.explorer import Screen, explorer
from support.graphs import FORKNET, FORKNET_LOG

REPORT = SAMPLES / "rknn_detectors_perf.txt"


def test_no_key_belongs_to_two_actions():
    keys = Counter(key for action in ACTIONS.values() for key in action.keys.split())
    assert [key for key, count in keys.items() if count > 1] == []


async def test_every_pane_takes_its_keys_from_the_table():
    async with explorer(FORKNET_LOG, FORKNET) as screen:
        for number in "1234567":
            for key in (number, "enter"):
                await screen.press(key)
                for bound in screen.app.workspace.navigator.pane.bindings():
                    assert bound.names == ACTIONS[bound.id].keys


async def test_the_palette_finds_an_action_by_its_words_and_runs_it():
    async with explorer(REPORT) as screen:
        await screen.press("2", ":", *"fallb")
        assert screen.cursor_row[:2] == ["c", "Fallbacks"]
        await screen.press("ctrl+u", *"side by", "enter")
        assert screen.app.workspace.session.is_split and screen.app.workspace.navigator.stack == []


async def test_the_palette_lists_each_measure_and_the_arrows_choose():
    async with explorer(REPORT) as screen:
        await screen.press("2", ":", *"measure:")
        first = screen.cursor_row
        await screen.press("down")
        assert screen.cursor_row != first
        await screen.press(*" macs", "enter")
        assert screen.app.workspace.session.profile.cost == "macs" and "MACs calc. ▼" in screen.text


async def test_the_palette_closes_on_escape_and_says_when_nothing_matches():
    async with explorer(REPORT) as screen:
        await screen.press(":", "q", "escape")
        assert screen.app.is_running and screen.app.workspace.navigator.stack == []
        await screen.press(":", *"zzz", "enter")
        assert screen.status == 'No action here has the words "zzz".'


async def test_all_tabs_keep_their_places_and_those_without_data_look_so():
    async with explorer(f"{REPORT}::1") as screen:
        tabs = "1 Overview 2 Layers 3 Groups 4 Memory (Accuracy) (Compare) (Graph)"
        assert screen.lines[1].split() == tabs.split()
        await screen.press("5")
        assert "To get it: accuracy_analysis(inputs=[...])" in screen.prose


async def test_a_bare_model_says_how_to_measure_its_accuracy():
    async with explorer(SAMPLES / "branchnet.tflite") as screen:
        await screen.press("5")
        assert "edgetui run INT8.tflite --reference FLOAT.tflite" in screen.prose


async def test_a_digit_in_the_list_opens_the_profile_under_the_cursor():
    async with explorer(*(profile_of({"time_us": n}, name=f"run{n}") for n in (1, 2, 4))) as screen:
        await screen.press("p", "G", "2")
        assert (
            screen.lines[0].startswith(" run4 ") and screen.app.workspace.navigator.tab == "Layers"
        )


async def test_the_graph_opens_the_cut_plan_whose_lists_sort_and_export(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with explorer(FORKNET_LOG, FORKNET) as screen:
        await screen.press("7", "P")
        assert "A cut removes all 6 fallbacks" in screen.text and "Removed by cut 1" in screen.text
        await screen.press("tab", "c", "e", *"cut.csv", "enter")
    assert (tmp_path / "cut.csv").read_text().count("\n") == 1 + 6


@asynccontextmanager
async def started_without_files():
    reloader = Reloader(OpenFiles([], Loading(join=True)))
    async with Explorer(Workspace(Session([]), reloader=reloader)).run_test(size=(80, 24)) as pilot:
        await pilot.pause()
        yield Screen(pilot)


async def until_read(screen):
    """However busy the machine is; only a hang ends the wait."""
    deadline = time.monotonic() + 300
    while time.monotonic() < deadline:
        if "Reading" not in screen.status:
            return
        await screen.pilot.pause(0.02)
    pytest.fail("the file was not read")


async def test_without_files_the_folder_is_listed_and_a_second_file_opens_beside(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    for name in ("tensorrt_pose_fp32_profile.json", "st_leafspot_h7_c_info.json"):
        shutil.copy(SAMPLES / name, tmp_path)
    (tmp_path / "notes.txt").write_text("nothing")
    async with started_without_files() as screen:
        assert screen.status == "2 files; 1 other of no known format"
        await screen.press("escape", "2", "/", *"pose", "enter", "enter")
        await until_read(screen)
        assert "TensorRT" in screen.lines[0]
        await screen.press("F", "F", *"notes.txt", "enter")
        await until_read(screen)
        assert screen.status.startswith("Not opened: notes.txt")
        await screen.press("/", *"leaf", "enter", "enter")
        await until_read(screen)
        assert (
            screen.app.workspace.session.is_split and len(screen.app.workspace.session.loaded) == 2
        )
        await screen.press("r")
        await until_read(screen)
        assert screen.status == "Nothing has changed."


@pytest.mark.sweep
async def test_an_empty_folder_offers_the_demo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with started_without_files() as screen:
        assert screen.cursor_row[:2] == ["The", "demo"]
        await screen.press("enter")
        await until_read(screen)
        assert "EdgeDet-v2" in screen.text


@pytest.mark.parametrize(("code", "words"), [(0, "tmux's buffer"), (1, "set -s set-clipboard on")])
async def test_under_tmux_the_copy_goes_through_tmux(tmp_path, monkeypatch, code, words):
    (tmp_path / "tmux").write_text(
        f'#!/bin/sh\necho "$@" >{tmp_path}/got\n/bin/cat >>{tmp_path}/got\nexit {code}\n'
    )
    (tmp_path / "tmux").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("TMUX", "set")
    async with explorer(profile_of({"time_us": 7})) as screen:
        await screen.press("2", "y")
        assert words in screen.status and "Sent" not in screen.status
    assert (tmp_path / "got").read_text().startswith("load-buffer -w -\nindex,name,")
