"""Every row and event is a layer, is left out for a reason, or is reported as unread."""

import gzip
import json
import random

import pytest

from edgetui import load
from edgetui.analysis import Budgets
from edgetui.parsers.registry.manifest import FORMAT_NAMES
from support import MADE, MADE_FILES, SAMPLE_FILES, SAMPLES, load_one, load_text
from support.command import run
from support.extra_rows import with_extra_rows
from support.soundness import budgets_on_sums, figures, opened, passes, wrapped

SEED = 1
#: One report of each format. The sweep takes all the others.
OF_EACH_FORMAT = {
    "onnxruntime": SAMPLES / "onnxruntime_keynet_int8.json",
    "pytorch": MADE / "pytorch_mothnet_table.txt",
    "chrome": MADE / "tf_timeline_gpu.json",
    "rknn": MADE / "rknn_input_operator_dominates.txt",
    "horizon": SAMPLES / "horizon_palletnet_wrong_input_range.log",
    "openvino": MADE / "openvino_ref_convolution.txt",
    "qualcomm": MADE / "snpe_diagview.txt",
    "st": MADE / "st_console_ops_table_only.txt",
    "tflite": MADE / "tflite_ynnpack.log",
    "tensorrt": MADE / "trt_pair_profile.json",
    "vela": MADE / "vela_4.5.0_per-layer.csv",
    "tflm": MADE / "tflm_signal_only.txt",
    "edgetpu": SAMPLES / "edgetpu_birdspot.log",
    "executorch": MADE / "executorch_vulkan.csv",
    "espdl": MADE / "espdl_chip_profile.log",
    "axera": MADE / "axera_two_outputs.txt",
    "ascend": MADE / "ascend_op_summary.csv",
    "ggml": MADE / "ggml_without_row_totals.txt",
    "mnn": MADE / "mnn_timeprofile.txt",
    "ncnn": MADE / "ncnn_2020.txt",
    "csv": MADE / "csv_with_fallback_column.csv",
}


def unnoticed_rows(text):
    """How many rows were added, and those that changed nothing or let the old sum pass."""
    whole, count, missed = load_text(text, join=False), 0, []
    for number, label, changed in with_extra_rows(text, random.Random(SEED)):
        count += 1
        copies = opened(changed, join=False)
        if copies is None or len(copies) != len(whole):
            continue
        is_silent = [one.warnings for one in copies] == [one.warnings for one in whole]
        old_sum_passes = any(passes(copies[number], one) for one in budgets_on_sums(whole[number]))
        # A budget on time then rests on the file's own row for the whole model, and not on a sum.
        if copies[number].latency_us and not whole[number].latency_us and copies[number].partial:
            continue
        if old_sum_passes or (is_silent and figures(copies) == figures(whole)):
            missed.append(label)
    return count, missed


def test_every_format_has_a_report_here():
    assert {*OF_EACH_FORMAT, "edgetui", "run"} == set(FORMAT_NAMES)


@pytest.mark.sweep
@pytest.mark.parametrize("name", OF_EACH_FORMAT)
def test_a_costly_row_that_cannot_be_read_is_noticed(name):
    assert load(OF_EACH_FORMAT[name])[0].format == name
    count, missed = unnoticed_rows(OF_EACH_FORMAT[name].read_text(encoding="utf-8"))
    assert count >= 6 and missed == []


def test_a_row_that_cannot_be_read_is_noticed_in_an_export():
    lines = run("export", OF_EACH_FORMAT["csv"]).out.splitlines(keepends=True)
    for position in (1, 2, 3):
        broken = lines[1].replace(",2500,", ",9?99,")
        copy = load_one("".join([*lines[:position], broken, *lines[position:]]))
        assert copy.partial and not passes(copy, Budgets(max_latency_us=1e9))


@pytest.mark.sweep
@pytest.mark.parametrize("path", SAMPLE_FILES + MADE_FILES, ids=lambda path: path.name)
def test_such_a_row_is_noticed_in_every_report(path):
    text = path.read_text(encoding="utf-8", errors="replace")
    if not opened(text):
        pytest.skip("the file has no layers")
    assert unnoticed_rows(text)[1] == []


@pytest.mark.sweep
@pytest.mark.parametrize("path", SAMPLE_FILES + MADE_FILES, ids=lambda path: path.name)
def test_no_wrapped_copy_differs_without_a_warning(path):
    """Widths that some line just fills are the hard ones."""
    text = path.read_text(encoding="utf-8", errors="replace")
    lengths = sorted({len(line) for line in text.splitlines()} & set(range(60, 200)))
    whole = opened(text) if len(text) < 60_000 else None
    for width in random.Random(SEED).sample(lengths, min(len(lengths), 3)) if whole else ():
        copies = opened(wrapped(text, width))
        is_warned = copies is None or any(copy.warnings for copy in copies)
        assert is_warned or figures(copies) == figures(whole), width


@pytest.mark.parametrize(
    "path",
    [
        SAMPLES / "onnxruntime_keynet_fp32.json",
        SAMPLES / "pytorch_tapernet_trace.json",
        MADE / "pytorch_cuda_two_streams.json.gz",
        MADE / "pytorch_cuda_activity_only.json",
        MADE / "tf_timeline_gpu.json",
        MADE / "ascend_msprof_timeline.json",
    ],
    ids=lambda path: path.name,
)
def test_the_ledger_of_a_trace_adds_up_to_its_events(path):
    data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    content = json.loads(data)
    events = content if isinstance(content, list) else content["traceEvents"]
    (profile,) = load(path)
    assert profile.samples.height + sum(one.rows for one in profile.left_out) == len(events)
    assert not profile.partial


def test_an_event_of_an_unknown_kind_is_unread():
    trace = json.loads((MADE / "pytorch_cuda_activity_only.json").read_text())
    trace["traceEvents"].append({"ph": "X", "cat": "npu_work", "name": "a", "ts": 9, "dur": 900})
    profile = load_one(json.dumps(trace))
    assert profile.partial and "npu_work" in profile.warnings[0]
    assert (profile.left_out[-1].why, profile.left_out[-1].rows) == ("unread", 1)


def test_what_is_left_out_is_shown_and_saved(tmp_path):
    timeline, saved = MADE / "tf_timeline_gpu.json", tmp_path / "a.edgetui"
    assert run("save", timeline, "-o", saved).code == 0
    for path in (timeline, saved):
        (summary,) = json.loads(run("summary", path, "--json").out)["profiles"]
        assert {"why": "a copy of a lane", "rows": 4, "time_us": 1200} in summary["left_out"]
    assert "4 rows  1.20 ms  a copy of a lane" in run("summary", timeline).out


def text_of(name):
    return (MADE / name).read_text(encoding="utf-8")


RKNN, NCNN = "rknn_input_operator_dominates.txt", "ncnn_2020.txt"
PLAIN = "\nlayer,time_ms\nstem,4\nhead,2\n"


@pytest.mark.parametrize(
    ("pieces", "formats"),
    [
        ((text_of(RKNN), text_of(NCNN)), ["rknn", "ncnn"]),
        ((text_of(RKNN), PLAIN), ["rknn", "csv"]),
        ((PLAIN, "\nnode,latency_us\na,9000\nb,1\n"), ["csv", "csv"]),
        ((text_of("chrome_begin_end.json"), text_of(RKNN)), ["chrome", "rknn"]),
        ((text_of("qhas.json"), text_of("trt_pair_profile.json")), ["qualcomm", "tensorrt"]),
    ],
)
def test_a_second_report_opens_too(pieces, formats):
    together = load_text("\n".join(pieces))
    assert [one.format for one in together] == formats
    assert figures(together) == [one for piece in pieces for one in figures(load_text(piece))]


def test_a_second_tool_in_the_middle_of_a_large_file_opens():
    filler = "compiling another file of the application\n" * 40_000
    text = text_of(RKNN) + filler + text_of("tflm_signal_only.txt") + filler
    assert [one.format for one in load_text(text)] == ["rknn", "tflm"]


def test_a_second_report_that_is_cut_off_lets_no_budget_pass():
    copies = opened(text_of("qhas.json") + "\n" + text_of("trt_pair_profile.json")[:120])
    assert copies is None or not passes(copies[-1], Budgets(max_latency_us=1e12))


def test_a_wrapped_stretch_beside_longer_lines_is_joined():
    table = text_of(RKNN)
    (copy,) = load_text("x" * 300 + "\n" + wrapped(table, 100))
    assert figures([copy]) == figures(load_text(table)) and not copy.warnings
