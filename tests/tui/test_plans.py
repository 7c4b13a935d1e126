import re

from support import SAMPLES
from support.explorer import explorer
from support.graphs import FORKNET, FORKNET_LOG


async def test_a_finding_opens_its_plan_and_the_plan_is_copied_and_saved(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with explorer(FORKNET_LOG, FORKNET) as screen:
        await screen.press("j", "P")
        assert "A cut removes all 6 fallbacks" in screen.text
        await screen.press("y")
        assert screen.app.clipboard.startswith("rknn.load_onnx(\n")
        await screen.press("e", "enter")
        assert screen.app.clipboard in (tmp_path / "rknn_forknet_build-cut.txt").read_text()


async def test_the_memory_chart_draws_the_budget_that_the_plan_uses():
    async with explorer(SAMPLES / "st_leafspot_h7_c_info.json") as screen:
        await screen.press("4", "$", *"lots", "enter")
        assert "no chip is called" in screen.status
        await screen.press("ctrl+u", *"100KiB", "enter")
        (line,) = [line for line in screen.body if "═" in line]
        assert line.split()[:2] == ["85.4", "KiB"] and "█" in line and "budget" in line
        await screen.press("P")
        allowed = re.search("may take ([0-9,]+) B", screen.prose)[1]
        assert round(int(allowed.replace(",", "")) / 1024, 1) == 85.4


async def test_marked_rows_add_up_and_become_a_step():
    async with explorer(f"{SAMPLES / 'rknn_detectors_perf.txt'}::2") as screen:
        profile = screen.app.workspace.session.profile
        saved_ms = profile.layers["time_us"].top_k(2).sum() / 1000
        await screen.press("2", "space", "space")
        assert f"2 marked, {saved_ms:.2f} ms" in screen.status
        await screen.press("P", "r", "$", *"1000fps", "enter")
        assert (
            f"Remove 2 marked {saved_ms:.2f} ms" in screen.prose
            and "over the target" in screen.prose
        )
        await screen.command("Undo")
        assert "Remove 2 marked" not in screen.prose
