import asyncio
import re
import shutil

import pytest

from edgetui.cli.explorer import OpenFiles
from edgetui.cli.sources import Loading
from edgetui.tui.app import Explorer
from edgetui.tui.reloading import Reloader
from edgetui.tui.session import Session
from edgetui.tui.workspace import Workspace
from support import BUILDS, SAMPLES
from support.explorer import Screen, explorer
from support.plans import planned

BRANCHNET = SAMPLES / "branchnet.tflite"
TRAILSEG = SAMPLES / "st_trailseg_n6_c_info.json"


def chart_rows(screen):
    return [line for line in screen.lines if line[11:12] in ("│", "┤") and line[0] == "│"]


async def test_the_verdict_is_one_line_that_holds_both_sizes_against_the_budget():
    async with explorer(BRANCHNET) as screen:
        await screen.press("4")
        assert screen.lines[2].split()[:5] == ["RAM", "~38.7", "to", "49", "KiB"]
        for budget, said in (
            ("32KiB", "RAM is 6.7 KiB over"),
            ("39KiB", "too close to tell"),
            ("64KiB", "Budget: fits"),
            ("/1KiB", "of 1 KiB"),
            ("esp32s3", "ESP32-S3: fits   RAM ~49 of"),
        ):
            await screen.press("$", *budget, "enter")
            assert said in screen.lines[2] and "Live RAM" in screen.lines[3]


@pytest.mark.parametrize("size", [(80, 24), (60, 20)])
async def test_the_timeline_gets_most_of_the_height_and_the_totals_stay(size):
    async with explorer(TRAILSEG, size=size) as screen:
        await screen.press("4")
        assert "RAM 3,776" in screen.lines[2] and "Flash" in screen.lines[2]
        assert len(chart_rows(screen)) + 2 > (size[1] - 3) / 2


async def test_a_split_keeps_the_totals_of_both_sides():
    async with explorer(TRAILSEG, SAMPLES / "st_leafspot_h7_c_info.json", split=True) as screen:
        await screen.press("4")
        titles = [line for line in screen.lines if line.startswith("┌") and "Flash" in line]
        assert ["RAM 3,776" in titles[0], "RAM 151 KiB" in titles[1]] == [True, True]
        assert len(chart_rows(screen)) == 10


async def test_lifetimes_are_bars_and_offsets_are_hexadecimal():
    async with explorer(BRANCHNET) as screen:
        await screen.press("4")
        assert "━" in screen.lines[-3] and any(word.startswith("0x") for word in screen.cursor_row)
        await screen.press("M")
        assert any("━━" in line and "conv_" in line for line in chart_rows(screen))
        await screen.press("M")
        assert "0x0 ┤" in screen.text


async def test_a_buffers_details_have_its_bytes_and_its_address():
    async with explorer(TRAILSEG) as screen:
        await screen.press("4", "enter")
        assert "Size 1,572,864 B" in screen.prose and "Address 0x" in screen.prose


async def test_a_model_without_addresses_has_no_map():
    async with explorer(SAMPLES / "forknet.onnx") as screen:
        await screen.press("4", "M", "M")
        assert "Live RAM" in screen.lines[3]


async def test_pools_are_stacked_and_one_off_the_chip_says_so():
    async with explorer(TRAILSEG) as screen:
        await screen.press("4")
        rows = chart_rows(screen)
        (legend,) = [n for n, line in enumerate(rows) if "▚ hyperRAM" in line]
        assert "off chip" in rows[legend + 1] and "!" not in screen.text
        assert any("▚" in line[:60] for line in rows)


async def test_the_chart_the_table_and_the_finding_use_one_number():
    async with explorer(SAMPLES / "st_leafspot_h7_c_info.json", size=(120, 30)) as screen:
        await screen.press("j")
        assert "in layer 7 (conv2d_7)" in screen.prose
        await screen.press("4")
        assert "layer 7 conv2d_7" in screen.text and "epoch" not in screen.text.lower()
        assert "6-7" in screen.cursor_row


async def test_totals_without_a_plan_have_their_gauge():
    async with explorer(BUILDS / "branchnet_tflm.log") as screen:
        await screen.press("4", "$", *"32KiB", "enter")
        assert "6.5 KiB over" in screen.prose and "open the .tflite model" in screen.prose


async def test_the_written_model_opens_as_b(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = OpenFiles([str(shutil.copy(BRANCHNET, tmp_path))], Loading(join=True))
    snapshot = files.load()
    app = Explorer(Workspace(Session(snapshot.profiles, snapshot.paths), reloader=Reloader(files)))
    async with app.run_test() as pilot:
        screen = Screen(pilot)
        await screen.press("j", "P", "enter", "enter")
        for _ in range(2000):
            if app.workspace.session.is_split:
                break
            await asyncio.sleep(0.01)
        await pilot.pause()
        assert "RAM ~38.7 KiB → ~32.5 KiB" in screen.lines[0]
        assert "A in layer" in screen.text
    assert (tmp_path / "branchnet-smaller.tflite").exists()


async def test_a_lifetimes_bar_is_on_the_scale_of_the_whole_run():
    async with explorer(planned(100, [(0, 400, 9, 10)])) as screen:
        await screen.press("4")
        bar = re.search("[·━]{5,}", screen.lines[-3])[0]
        assert bar.index("━") == int(0.08 * len(bar)) and bar.count("━") == 1
