"""Statistics, several reports at once, budget files and Markdown pages."""

import json
import shutil

import pytest

from support import SAMPLES
from support.command import run
from support.runs import LAYERS, write_trace

DETECTORS = SAMPLES / "rknn_detectors_perf.txt"
LEAFSPOT = SAMPLES / "st_leafspot_h7_c_info.json"


@pytest.fixture
def reports(tmp_path):
    folder = tmp_path / "reports"
    write_trace(folder / "net.json")
    shutil.copy(LEAFSPOT, folder / "leaf.json")
    return folder


def with_config(folder, text, *more):
    (folder.parent / "budgets.toml").write_text(text)
    return run("check", folder, "--config", folder.parent / "budgets.toml", *more)


def test_time_us_stays_the_mean_in_an_export_of_layers(tmp_path):
    path = write_trace(tmp_path / "a.json")
    usual, by_min = run("export", path).rows, run("export", path, "--stat", "min").rows
    assert [row["time_us"] for row in usual] == [row["time_us"] for row in by_min]
    assert usual[0]["share_pct"] != by_min[0]["share_pct"]


def test_a_statistic_that_the_report_lacks_passes_nothing():
    assert run("check", f"{DETECTORS}::1", "--max-latency", "9s", "--stat", "p90").code == 2
    assert "layer minima" in run("diff", f"{DETECTORS}::1", f"{DETECTORS}::2", "--stat", "min").err


def test_a_side_may_be_a_folder_of_runs(tmp_path):
    for seed in range(3):
        write_trace(tmp_path / "old" / f"{seed}.json", seed)
    new = write_trace(tmp_path / "new.json", 9, LAYERS | {"/body/Conv": 13000})
    diff = json.loads(run("diff", tmp_path / "old", new, "--to", "json").out)
    assert (diff["a"]["name"], diff["verdict"]) == ("0 +2", "slower")


def test_check_takes_many_profiles_and_gives_numbers():
    result = run("check", DETECTORS, "--max-fallbacks", "0", "--json")
    document = json.loads(result.out)
    assert (result.code, document["status"]) == (1, "fail")
    budgets = [profile["budgets"][0] for profile in document["profiles"]]
    assert [(b["value_number"], b["limit_number"], b["unit"]) for b in budgets] == [
        (0, 0, "layers"),
        (2, 0, "layers"),
    ]


def test_budgets_go_by_pattern_and_a_later_table_wins(reports):
    text = '[budgets."*.json"]\nmax-fallbacks = 0\n[budgets."leaf*"]\nmax-ram = "1KiB"\n'
    assert with_config(reports, text).code == 1
    assert with_config(reports, text + '[budgets."leaf.json"]\nmax-ram = "1MiB"\n').code == 0
    assert with_config(reports, text, "--max-ram", "1KiB").code == 2


def test_with_a_budget_file_a_crash_log_or_a_missing_report_fails_the_run(reports):
    text = '[budgets."net"]\nmax-latency = "1s"\n'
    assert with_config(reports, text).code == 0
    missing = with_config(reports, text + '[budgets."other"]\nmax-latency = "1s"\n')
    assert missing.code == 2 and "no report matches 'other'" in missing.words
    (reports / "crash.log").write_text("Segmentation fault\n")
    crashed = with_config(reports, text)
    assert crashed.code == 2 and "crash.log" in crashed.out
    assert with_config(reports, 'ignore = ["*.log"]\n' + text).code == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[budgets."*"]\nmax-latncy = "1s"', "is no budget"),
        ('[budgets."*"]\nmax-latency = 30', "needs a unit"),
        ('max-latency = "1s"', "unknown key"),
        ("[budgets", "is not TOML"),
        ('[budgets."*"]\nmax-regression = "5%"', "needs a baseline"),
        ('[budgets."*"]\nstat = "min"', "no budget was checked"),
    ],
)
def test_a_bad_budget_file_never_passes(reports, text, cause):
    result = with_config(reports, text)
    assert result.code == 2 and cause in " ".join((result.err + result.out).split())


def test_each_profile_is_held_against_its_own_baseline(reports):
    old = reports.parent / "old"
    shutil.copytree(reports, old)
    gate = ("check", reports, "--baseline", old, "--max-new-fallbacks", "0")
    assert run(*gate).code == 0
    (old / "leaf.json").unlink()
    assert run(*gate).code == 2


@pytest.mark.parametrize(
    ("new", "old", "budget", "code"),
    [
        (f"{DETECTORS}::2", f"{DETECTORS}::1", ("--max-new-fallbacks", "1"), 1),
        (f"{DETECTORS}::1", f"{DETECTORS}::2", ("--max-new-fallbacks", "0"), 0),
        (SAMPLES / "st_trailseg_n6_c_info.json", LEAFSPOT, ("--max-ram-growth", "5%"), 1),
        (LEAFSPOT, LEAFSPOT, ("--max-flash-growth", "0%"), 0),
        (LEAFSPOT, SAMPLES / "onnxruntime_keynet_fp32.json", ("--max-flash-growth", "50%"), 2),
        (
            f"{SAMPLES / 'rknn_wide_mobilenet_build.log'}::2",
            SAMPLES / "rknn_classifier_accuracy.txt",
            ("--max-cosine-drop", "0.1"),
            1,
        ),
    ],
)
def test_regressions_in_other_figures(new, old, budget, code):
    assert run("check", new, "--baseline", old, *budget).code == code


def test_a_cosine_budget_can_be_limited_to_the_outputs():
    report = SAMPLES / "horizon_palletnet_wrong_input_range.log"
    assert run("check", report, "--min-output-cosine", "0.9").code == 0
    assert run("check", report, "--min-cosine", "0.9").code == 1


def test_the_markdown_pages_have_verdict_explanation_findings_and_device():
    page = run(
        "check",
        f"{DETECTORS}::2",
        "--baseline",
        f"{DETECTORS}::1",
        "--max-regression",
        "5%",
        "--to",
        "md",
    ).out
    for part in ("check: FAIL", "Against the baseline", "**Problem:**", "Device and versions"):
        assert part in page
    summary = run("summary", DETECTORS, "--to", "md").out
    assert summary.count("#### Findings") == 2 and "| Status |" in summary


def test_subfolders_are_mentioned_or_read(reports):
    write_trace(reports / "deep" / "deeper" / "more.json")
    (reports / "deep" / "circle").symlink_to(reports)
    flat = run("export", reports, "--view", "profiles")
    assert len(flat.rows) == 2 and "1 subfolder not read; -r" in flat.err
    assert len(run("export", reports, "--view", "profiles", "-r").rows) == 3


def test_a_cut_report_has_no_time_to_sort_by(tmp_path):
    lines = DETECTORS.read_text().splitlines(keepends=True)
    (tmp_path / "cut.txt").write_text("".join(lines[:50]))
    cut, whole = run("export", tmp_path / "cut.txt", f"{DETECTORS}::1", "--view", "profiles").rows
    assert (cut["status"], cut["inference_us"], cut["fps"]) == ("cut", "", "")
    assert whole["inference_us"] == whole["time_us"]
    assert (
        "≥3.40 G" in run("export", tmp_path / "cut.txt", "--view", "profiles", "--to", "table").out
    )


def test_the_findings_view_takes_several_profiles():
    rows = run("export", DETECTORS, LEAFSPOT, "--view", "findings").rows
    assert len({row["profile"] for row in rows}) > 1
