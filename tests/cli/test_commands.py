import json
import shutil

import pytest

from edgetui.analysis.comparison import GROUPINGS
from edgetui.cli import options
from edgetui.parsers import FORMAT_NAMES
from edgetui.views import VIEWS
from support import SAMPLES, corpus
from support.command import run

REPORT = SAMPLES / "rknn_detectors_perf.txt"
V1, V2 = f"{REPORT}::1", f"{REPORT}::2"
PLAN = SAMPLES / "st_leafspot_h7_c_info.json"


def test_the_choices_in_the_help_are_those_of_the_code():
    assert (VIEWS, tuple(GROUPINGS)) == (options.VIEWS, options.GROUPINGS)
    assert set(FORMAT_NAMES) <= set(run("formats").out.split())


def test_version_and_help():
    assert run("--version").out.startswith("edgetui 0.")
    assert "Examples:" in run("--help").out


def test_summary_json_has_the_promised_keys():
    document = json.loads(run("summary", REPORT, "--json").out)
    second = document["profiles"][1]
    assert document["schema"] == 1
    assert {key: second[key] for key in ("name", "format", "runs", "layers", "time_us", "macs", "latency_us", "fallback_layers", "fallback_time_us", "min_cosine", "pools", "warnings")} == {
        "name": "EdgeDet-v2", "format": "rknn", "runs": 1, "layers": 117, "time_us": 30575, "macs": 8488012800, "latency_us": None,
        "fallback_layers": 2, "fallback_time_us": 7586, "min_cosine": None, "pools": [], "warnings": [],
    }  # fmt: skip
    assert {"id", "severity", "message", "layers"} <= set(second["findings"][0])


@pytest.mark.parametrize(
    "arguments", [[REPORT], ["-"], [], pytest.param(["--demo"], marks=pytest.mark.sweep)]
)
def test_without_a_terminal_the_summary_is_printed_from_a_file_a_pipe_or_the_demo(arguments):
    result = run(*arguments, stdin=REPORT.read_bytes())
    assert (result.code, result.err) == (0, "")
    assert "EdgeDet-v2  RKNN  117 layers  30.58 ms  on CPU: 2 layers, 7.59 ms, 24.8%" in result.out


def test_ascii_by_flag_or_locale(monkeypatch):
    assert not run("summary", V2).out.isascii()
    assert run("summary", V2, "--ascii").out.isascii()
    monkeypatch.setenv("LANG", "C")
    assert run("summary", V2).out.isascii()


def test_one_bad_file_is_reported_and_the_others_open(tmp_path):
    result = run("summary", tmp_path / "absent", REPORT, "--json")
    assert (result.code, result.err) == (
        2,
        f"edgetui: {tmp_path / 'absent'}: no such file or directory\n",
    )
    assert len(json.loads(result.out)["profiles"]) == 2


def test_warnings_go_to_stderr():
    result = run("export", "-", stdin="\n".join(REPORT.read_text().splitlines()[:40]).encode())
    assert result.code == 0
    assert "stdin: warning: line 40: the table seems cut off" in result.err


@pytest.mark.parametrize(
    "arguments",
    [("export", REPORT), ("diff", REPORT, V1), ("plan", "cut", REPORT)],
)
def test_several_profiles_ask_for_a_pick(arguments):
    result = run(*arguments)
    assert (result.code, result.out) == (2, "")
    assert "(EdgeDet-v1, EdgeDet-v2); pick one with FILE::NAME" in result.err


def test_export_filters_sorts_and_picks_columns():
    result = run(
        "export", V2, "--filter", "fallback:true", "--sort", "-time", "--columns", "op,unit"
    )
    assert result.out == "op,unit\nexSoftmax13,CPU\nGather,CPU\n"


@pytest.mark.sweep
@pytest.mark.parametrize("form", ["csv", "json", "md", "table"])
@pytest.mark.parametrize("name", VIEWS)
def test_every_view_is_written_in_every_form_even_when_empty(name, form):
    for source in (V2, PLAN, SAMPLES / "openvino_agenet_calibration.log::2"):
        result = run("export", source, "--view", name, "--to", form)
        assert result.code == 0 and result.out.strip()
        assert form != "json" or json.loads(result.out)["view"] == name


def test_the_memory_and_buffers_views():
    steps = run("export", PLAN, "--view", "memory").rows
    assert list(steps[0])[:4] == ["pool", "epoch", "layer", "live_bytes"]
    assert (
        max(int(row["live_bytes"]) for row in steps if row["pool"] == steps[0]["pool"]) == 140_016
    )
    assert len(run("export", PLAN, "--view", "buffers").rows) == len(
        json.loads(PLAN.read_text())["buffers"]
    )


def test_output_takes_its_form_from_the_ending_and_never_overwrites_an_input(tmp_path):
    source = shutil.copy(REPORT, tmp_path / "report.txt")
    assert run("export", f"{source}::1", "-o", tmp_path / "out.json").code == 0
    assert len(json.loads((tmp_path / "out.json").read_text())["rows"]) == 107
    (tmp_path / "link").hardlink_to(source)
    for command in (("export", f"{source}::1"), ("diff", V1, f"{source}::2")):
        result = run(*command, "-o", tmp_path / "link")
        assert result.code == 2 and "is an input" in result.err
    assert source.read_bytes() == REPORT.read_bytes()


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    target = tmp_path / "out.csv"
    target.write_text("old")
    monkeypatch.setattr("os.fsync", full)
    result = run("export", V1, "-o", target)
    assert (result.code, result.err) == (
        2,
        f"edgetui: {target}: cannot be written: no space left on device\n",
    )
    assert (target.read_text(), list(tmp_path.iterdir())) == ("old", [target])


@pytest.mark.parametrize("by", ["layer", "op", "family", "kernel", "module", "unit"])
def test_diff_rows_add_up(by):
    rows = run("diff", V1, V2, "--by", by, "--to", "csv").rows
    assert sum(float(row["delta_us"]) for row in rows) == 30_575 - 12_524
    assert by != "layer" or {"name_a", "name_b", "match", "time_us_a", "time_us_b"} <= set(rows[0])


def test_diff_as_json_and_markdown():
    document = json.loads(run("diff", V1, V2, "--to", "json").out)
    assert (document["by"], document["measure"], document["delta"]) == ("layer", "time_us", 18_051)
    markdown = run("diff", V1, V2, "--to", "md").out
    assert markdown.startswith("### EdgeDet-v1 -> EdgeDet-v2\n")
    assert "| Change | +18.05 ms | +2 |" in markdown


@pytest.mark.parametrize(
    ("a", "b", "phrases"),
    [
        (
            "rknn/six_yolos_pasted.txt::YOLOv8s",
            "YOLOv10s",
            ["+16.54 ms", "exSoftmax13 on the CPU +8.15", "Transpose +3.17", "/model.10/attn"],
        ),
        ("rknn/six_yolos_pasted.txt::YOLOv6s", "YOLOv8s", ["+16.53 ms", "+11.54 ms conv"]),
        (
            "openvino/calibration_2019_one_line.log::FP32",
            "INT8",
            [
                "32 Convolution: jit_avx2_dw_FP32 -> gemm_blas_I8, 1.80 ms -> 48.16 ms",
                "-19.96 ms statistics",
            ],
        ),
    ],
)
def test_diff_explains_real_pairs_in_its_first_lines(a, b, phrases):
    name, _, pick = a.partition("::")
    head = "\n".join(
        run("diff", f"{corpus(name)}::{pick}", f"{corpus(name)}::{b}").out.splitlines()[:12]
    )
    assert [phrase for phrase in phrases if phrase not in head] == []


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (
            ("--max-latency", "31ms", "--max-fallbacks", "2"),
            0,
            "PASS    max-latency: 30,575 us, limit 31,000 us",
        ),
        (("--max-fallbacks", "0"), 1, "(exSoftmax13)"),
        (("--fail-on", "problem"), 1, "problem cpu-fallback"),
        (("--baseline", V1, "--max-regression", "5%"), 1, "12,524 us -> 30,575 us"),
        (("--min-cosine", "0.9", "--max-latency", "1s"), 2, "cannot answer --min-cosine"),
        (("--max-latency", "30"), 2, "needs a unit"),
        (("--max-ram", "lots"), 2, "64KiB"),
        (("--baseline", V1), 2, "go together"),
        ((), 2, "at least one budget"),
    ],
)
def test_check(arguments, code, words):
    result = run("check", V2, *arguments)
    assert result.code == code
    assert words in result.out + result.err
