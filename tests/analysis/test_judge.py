"""One judge holds every figure against its limit, so that no two commands can disagree."""

import json
import math
from dataclasses import replace

import pytest

from edgetui.analysis import Budgets, check
from edgetui.model.figure import Figure, judge
from support import BUILDS, SAMPLES, load_one, profile_of
from support.command import run
from support.runs import write_record, write_runs

PLACED = "name,unit,time_us\nstem,NPU,100\nhead,NPU,50\n"


@pytest.mark.parametrize(
    ("figure", "standing", "statuses"),
    [
        (Figure.exact(10, ""), "measured", ["fail", "pass", "pass"]),
        (Figure(10, "", 9.5, 10.5), "estimated", ["fail", "unknown", "pass"]),
        (Figure.exact(10, "").or_more("rows are missing"), "at least", ["fail", "unknown", "unknown"]),
        (Figure(10, "", -math.inf, 10), "at most", ["unknown", "pass", "pass"]),
        (Figure(None, "not in the report"), "unknown", ["unknown"] * 3),
    ],
)  # fmt: skip
def test_a_pass_and_a_failure_each_need_evidence(figure, standing, statuses):
    assert (figure.standing, [judge(figure, limit) for limit in (9, 10, 11)]) == (
        standing,
        statuses,
    )


def budget(*arguments):
    (found,) = json.loads(run("check", *arguments, "--json").out)["budgets"]
    return found["status"], found["value_number"], found["standing"]


@pytest.mark.parametrize(
    ("file", "flag", "bound", "word", "limits"),
    [
        (SAMPLES / "forknet.onnx", "--max-ram", "--max", "ram", ("1KiB", "1MiB")),
        (SAMPLES / "branchnet.tflite", "--max-ram", "--max", "ram", ("32KiB", "38KiB", "64KiB")),
        (BUILDS / "size", "--max-ram", "--max", "sram", ("37439B", "37440B", "40KiB")),
        (BUILDS / "size", "--max-flash", "--max", "flash", ("1KiB", "1MiB")),
        (SAMPLES / "onnxruntime_keynet_fp32.json", "--max-latency", "--max", "time", ("1.5ms", "2ms")),
        (SAMPLES / "onnxruntime_keynet_fp32.json", "--max-latency", "--max", "latency", ("1.5ms",)),
        (SAMPLES / "rknn_forknet_build.log", "--max-fallbacks", "--max", "fallbacks", ("5", "6")),
        (SAMPLES / "rknn_forknet_build.log", "--min-cosine", "--min", "cosine", ("0.1", "0.9")),
    ],
)  # fmt: skip
@pytest.mark.sweep
def test_a_named_figure_is_that_of_its_flag(file, flag, bound, word, limits):
    for limit in limits:
        assert budget(file, bound, f"{word}={limit}") == budget(file, flag, limit)


def test_a_limit_on_time_obeys_the_statistic(tmp_path):
    trace = write_runs(tmp_path / "a.json", [{"a": 1000}] * 18 + [{"a": 5000}] * 2)
    assert budget(trace, "--max", "time=2ms")[:2] == ("pass", 1400)
    assert budget(trace, "--max", "time=2ms", "--stat", "p99")[:2] == ("fail", 5000)


def test_a_small_m_is_not_guessed(tmp_path):
    table = tmp_path / "a.csv"
    table.write_text("name,cycles,energy_j\nstem,10,0.5\nhead,5,0.4\n")
    refused = run("check", table, "--max", "energy_j=500m")
    assert refused.code == 2 and "write 0.5 or 500M" in refused.err
    assert [run("check", table, "--max", one).code for one in ("energy_j=1M", "cycles=1m")] == [
        0,
        0,
    ]


def kept_run(folder, layer_us, plain_us):
    write_runs(folder / "trace-1.json", [dict.fromkeys("abcd", layer_us / 4)] * 12)
    return write_record(folder, 1, [plain_us + n / 10 for n in range(40)]).parent


def test_budgets_and_plans_use_the_latency_without_the_profiler(tmp_path):
    base = kept_run(tmp_path / "base", 40_000, 30_000)
    gate = "--baseline", base, "--max-regression", "10%"
    assert run("check", kept_run(tmp_path / "profiler", 52_000, 30_000), *gate).code == 0
    assert run("check", kept_run(tmp_path / "plain", 40_000, 39_000), *gate).code == 2
    for target, meets in (("35ms", True), ("29ms", False)):
        plan = json.loads(run("plan", "speed", base, "--target", target, "--json").out)
        assert (
            plan["meets_target"] is meets is (run("check", base, "--max-latency", target).code == 0)
        )
    plan = json.loads(run("plan", "speed", base, "--remove", "name=a", "--json").out)
    assert plan["inference_us"] == pytest.approx(22_500, rel=1e-3)


def test_a_slow_spell_in_the_baselines_plain_runs_hides_no_slower_layer(tmp_path):
    base = kept_run(tmp_path / "base", 40_000, 50_000)
    new = kept_run(tmp_path / "new", 40_000, 50_000)
    write_runs(new / "trace-1.json", [dict.fromkeys("abc", 10_000) | {"d": 20_000}] * 12)
    assert run("check", new, "--baseline", base, "--max-regression", "10%").code != 0


def test_an_export_of_a_kept_run_is_a_baseline_for_its_plain_latency(tmp_path):
    run("export", kept_run(tmp_path / "base", 40_000, 30_000), "-o", tmp_path / "base.csv")
    slower = kept_run(tmp_path / "plain", 40_000, 39_000)
    gate = "--baseline", tmp_path / "base.csv", "--max-regression", "10%"
    assert (run("check", slower, *gate).code, run("check", tmp_path / "base", *gate).code) == (2, 0)


def statuses(new, old, **limits):
    return [one.status for one in check(new, Budgets(baseline=old, **limits))]


def test_a_baseline_whose_time_is_unproven_lets_nothing_pass():
    old = profile_of({"time_us": 100})
    assert statuses(old, old, max_regression_pct=10) == ["pass"]
    doubted = replace(old, unproven={"time": "it is cut off"})
    assert statuses(old, doubted, max_regression_pct=10) == ["unknown"]
    assert statuses(doubted, old, max_regression_pct=10) == ["unknown"]


def test_losing_the_accelerator_is_a_regression():
    npu, cpu = load_one(PLACED), load_one(PLACED.replace("NPU", "CPU"))
    limits = {"max_regression_pct": 10, "max_new_fallbacks": 5}
    assert statuses(cpu, npu, **limits) == ["fail", "fail"]
    assert statuses(npu, cpu, **limits) == statuses(cpu, cpu, **limits) == ["pass", "pass"]


def test_a_new_nan_is_a_regression():
    table = "name,time_us,cosine\nstem,10,0.99\nhead,5,{}\n"
    good, broken = load_one(table.format(0.99)), load_one(table.format("nan"))
    assert statuses(broken, good, max_regression_pct=10, max_cosine_drop=0.1) == ["fail", "fail"]
    assert statuses(broken, broken, max_regression_pct=10) == ["pass"]


def test_a_phase_that_only_the_baseline_has_is_a_regression(tmp_path):
    log = (SAMPLES / "ggml_tiny_llama.log").read_text()
    (tmp_path / "prompt.log").write_text(log[: log.index("\n", log.index("Total time")) + 1])
    gate = "--baseline", SAMPLES / "ggml_tiny_llama.log", "--max-regression", "10%"
    result = run("check", tmp_path / "prompt.log", *gate)
    assert result.code == 1 and "the baseline has token, and this build does not" in result.words
    assert run("check", f"{SAMPLES / 'ggml_tiny_llama.log'}::prompt", *gate).code == 0


def test_a_file_with_the_ending_of_the_reports_must_open(tmp_path):
    (tmp_path / "good.csv").write_text(PLACED)
    (tmp_path / "notes.md").write_text("About these builds\n")
    assert run("check", tmp_path, "--max-latency", "1s").code == 0
    (tmp_path / "crashed.csv").write_text("Segmentation fault\n")
    result = run("check", tmp_path, "--max-latency", "1s")
    assert result.code == 2 and "crashed.csv" in result.out


@pytest.mark.parametrize(
    "arguments",
    [
        ("empty.csv", "--max-latency", "1s"),
        ("absent.csv", "--max-latency", "1s"),
        ("good.csv", "--max-latency", "soon"),
        ("good.csv", "--config", "absent.toml"),
        ("good.csv",),
    ],
)
def test_no_result_of_an_earlier_job_is_left(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "good.csv").write_text(PLACED)
    (tmp_path / "empty.csv").touch()
    assert run("check", "good.csv", "--max-latency", "1s", "-o", "check.xml").code == 0
    assert run("check", *arguments, "-o", "check.xml").code == 2
    assert "<error" in (tmp_path / "check.xml").read_text()


def test_an_error_is_not_written_over_an_input(tmp_path):
    (tmp_path / "good.csv").write_text(PLACED)
    for source in (tmp_path / "good.csv", tmp_path):
        result = run("check", source, "--max-latency", "soon", "-o", tmp_path / "good.csv")
        assert (result.code, (tmp_path / "good.csv").read_text()) == (2, PLACED)
