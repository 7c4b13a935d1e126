"""Memory, Accuracy and Compare."""

import csv
import re

import pytest

from support import SAMPLES, corpus, profile_of
from support.explorer import explorer
from support.plans import planned

REPORT = SAMPLES / "rknn_detectors_perf.txt"
PLAN = planned(
    6,
    [(0, 400, 1, 3), (400, 300, 3, 4), (0, 100, 4, 5), (100, 600, 5, 6)],
    ram={"arena": 700},
    flash={"weights": 50, "code": 5},
)


def buffers(screen):
    return [row[0] for row in screen.rows("Offset")]


async def test_memory_opens_at_the_peak_and_steps_through_epochs():
    async with explorer(PLAN) as screen:
        await screen.press("4")
        assert "layer3: 700 B" in screen.text
        assert screen.rows("Offset")[0][:5] == ["buffer1", "400", "B", "0x0", "1-3"]
        assert "2 of 4 buffers" in screen.status and "Flash 55 B" in screen.prose
        await screen.press("right")
        assert ("layer4: 400 B" in screen.text, buffers(screen)) == (True, ["buffer2", "buffer3"])
        await screen.press("t")
        assert ("layer5: 700 B" in screen.text, buffers(screen)) == (
            True,
            ["buffer4", "buffer3"],
        )
        await screen.press("s")
        assert buffers(screen) == ["buffer3", "buffer4"]
        await screen.command("Pools")
        assert "Flash 55 B = weights 50 B + code 5 B" in screen.text


async def test_buffers_and_layers_lead_to_each_other():
    async with explorer(PLAN) as screen:
        await screen.press("4", "j", "enter")
        assert "Buffer buffer2 ►Written by #3 layer3" in screen.prose
        await screen.press("j", "enter")
        assert "#4 layer4" in screen.body[0] and "Live RAM 400 B" in screen.prose
        await screen.press("j", "j", "j", "enter")
        assert "Buffer buffer3" in screen.text
        await screen.command("Show in the timeline")
        assert screen.cursor_row[0] == "buffer3" and "layer4: 400 B" in screen.text


async def test_a_large_plan_zooms_in_on_the_cursor():
    spans = [(n * 37 % 900, 50, n % 400 + 1, min(n % 400 + 3, 400)) for n in range(1000)]
    async with explorer(planned(400, [*spans, (0, 2000, 200, 200)])) as screen:

        def first_epoch():
            return int(re.search("layer └─*([0-9]+)", screen.text)[1])

        await screen.press("4")
        assert first_epoch() == 50 and "peak 2 KiB at layer 200" in screen.text
        await screen.press("+", "+", "+")
        assert first_epoch() == 180
        await screen.burst(*["right"] * 25)
        assert first_epoch() == 200 and "layer225" in screen.text


async def test_memory_exports_the_timeline_or_the_buffers(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with explorer(PLAN) as screen:
        await screen.press("4")
        for action in ("Export timeline", "Export buffers"):
            await screen.command(action)
            await screen.press("enter")
    steps, listed = (
        list(csv.DictReader((tmp_path / f"test-{view}.csv").read_text().splitlines()))
        for view in ("memory", "buffers")
    )
    assert [row["live_bytes"] for row in steps] == ["400", "400", "700", "400", "700", "600"]
    assert len(listed) == 4


async def test_accuracy_jumps_to_the_collapse_and_sorts_by_loss():
    profile = profile_of(
        *({"op": "Conv", "cosine": c} for c in (1, 0.99, None, 0.7, 0.65, 0.2, 0.2, 0.1))
    )
    async with explorer(profile) as screen:
        await screen.press("5", "t")
        assert "Collapse at #4" in screen.text
        assert screen.cursor_row == ["4", "layer4", "Conv", "0.7000", "0.2900"]
        await screen.press("l", "l", "l", "l", "s")
        assert screen.cursor_row == ["6", "layer6", "Conv", "0.2000", "0.4500"]


async def test_a_real_tuning_log_shows_trials_and_drops():
    async with explorer(f"{corpus('openvino/calibration_2019_one_line.log')}::INT8") as screen:
        await screen.press("5")
        assert "43 trials Baseline metric 0.2428 at 20.67 ms Lower is better" in screen.prose
        assert screen.rows("Metric")[7] == [
            "8",
            "threshold",
            "96.5%",
            "0.2647",
            "9.0%",
            "76.12",
            "ms",
            "3.68x",
            "best",
        ]
        await screen.press("b")
        assert screen.cursor_row[1:4] == ["1151", "Convolution", "0.0052"]


async def test_compare_opens_on_the_reasons_which_lead_to_the_layers_of_both_sides():
    async with explorer(REPORT) as screen:
        await screen.press("6")
        assert "Change +18.05 ms +2" in screen.prose
        changes = [
            float(next((w for w in row if w[0] in "+-"), 0)) for row in screen.rows("Mostly")
        ]
        assert sum(changes) == pytest.approx(18.05, abs=0.03)
        assert changes == sorted(changes, key=abs, reverse=True)
        await screen.press("enter")
        assert "A EdgeDet-v1" in screen.side(0)[0] and "B EdgeDet-v2" in screen.side(1)[0]
        assert len(screen.rows("Layer", 1)) > 2


async def test_compare_swaps_groups_and_opens_pairs():
    async with explorer(REPORT) as screen:
        await screen.press("6", "b")
        assert screen.status.startswith("1") and screen.status.endswith("only in B")
        await screen.press("b")
        await screen.command("Swap")
        assert screen.lines[0].startswith(" A EdgeDet-v2  B EdgeDet-v1")
        assert "Change -18.05 ms -2" in screen.prose and "[op]" in screen.text
        await screen.press("/", *"swish", "enter", "enter", "enter")
        assert "* Op ConvExSwish ConvRelu" in screen.prose


async def test_two_builds_are_marked_in_the_list_and_compared():
    async with explorer(*(profile_of({"time_us": n}, name=f"run{n}") for n in (1, 2, 4))) as screen:
        await screen.press("p", "G", "space", "g", "6")
        assert screen.lines[0] == " A run4  B run1  Layer sum 4 us → 1 us  -75%"
        assert "Change -3 us" in screen.prose


@pytest.mark.parametrize(
    ("name", "picks", "phrases"),
    [
        (
            "rknn/six_yolos_pasted.txt",
            ("YOLOv8s", "YOLOv10s"),
            ["+16.54 ms", "/model.10/attn +14.86 ms", "exSoftmax13 on the CPU +8.15"],
        ),
        (
            "rknn/six_yolos_pasted.txt",
            ("YOLOv6s", "YOLOv8s"),
            ["+16.53 ms", "conv +11.54 ms"],
        ),
        (
            "openvino/calibration_2019_one_line.log",
            ("FP32", "INT8"),
            [
                "kernel swap +46.36 ms",
                "jit_avx2_dw_FP32 -> gemm_blas_I8",
                "statistics -19.96 ms",
            ],
        ),
    ],
)
async def test_the_first_screen_explains_real_pairs(name, picks, phrases):
    async with explorer(*(f"{corpus(name)}::{pick}" for pick in picks), tab="Compare") as screen:
        assert [phrase for phrase in phrases if phrase not in screen.prose] == []


async def test_a_narrow_list_of_counted_rows_keeps_their_times():
    async with explorer(f"{SAMPLES}/ggml_tiny_llama.log::token") as screen:
        assert screen.rows("(by time)", side=1)[0][-2:] == ["10.39", "ms"]


async def test_an_exported_view_has_its_unit_in_the_headings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with explorer(REPORT) as screen:
        await screen.press("6", "e", *"why.csv", "enter")
    rows = list(csv.DictReader((tmp_path / "why.csv").read_text().splitlines()))
    assert sum(float(row["delta_us"]) for row in rows) == pytest.approx(18_050, abs=10)
    assert all(row["detail"].endswith((" ms", "about 0")) for row in rows)


async def test_accuracy_shows_the_outputs_where_the_report_has_only_those():
    async with explorer(corpus("st/cortexm_validate_target_report.txt")) as screen:
        await screen.press("5")
        assert "5 Accuracy" in screen.lines[1] and "0.4727" in screen.text
        assert "compares only the outputs" in screen.prose


async def test_a_tall_compare_shows_the_layers_behind_the_cursors_reason():
    async with explorer(REPORT, size=(160, 45), tab="Compare") as screen:
        assert "Time by op family" in screen.text and "layers of B" in screen.text
