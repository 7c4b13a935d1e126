"""The choice among builds, and the scores that the user attaches."""

import pytest

from support import CORPUS
from support.command import run

TIMES = {"tiny": 10, "mid": 20, "slow": 30, "big": 40}
RIGHT = {"tiny": (37.5, "true"), "mid": (45, "true"), "slow": (44, "false"), "big": (48, "true")}


@pytest.fixture
def builds(tmp_path):
    rows = "".join(f"{name},stem,{time}\n" for name, time in TIMES.items())
    (tmp_path / "builds.csv").write_text(f"model,name,time_ms\n{rows}")
    return tmp_path / "builds.csv"


def listed(builds, table, heading=""):
    path = builds.with_name("scores.txt")
    path.write_text(table)
    return run("export", builds, "--view", "profiles", "--score", f"{path}{heading}")


@pytest.mark.parametrize(
    "table",
    [
        "model,mAP\ntiny,37.5\nmid,45\nslow,44\nbig,48\n",
        "Results\n\nModel;Params;mAP\nTINY;1;37,5\n;;\nMid;2;45\nslow;3;44\nbig;4;48\n",
        "| # | Model | mAP@640 |\n|---|---|--:|\n| 1 | **tiny** | 37.5% |\n| 2 | mid* | 45 |\n"
        "| 3 | slow | 44 |\n| 4 | big | 48 |\n* from the paper\n",
        "model,mAP,,\ntiny.onnx,37.5,,\nmid.rknn,45,,\nslow,44,,\nbig,48,,\n",
        "| Model | mAP<sup>val<br>50-95 |\n|-|-|\n| [tiny](https://example.org/t.pt) | 37.5 ± 0.2 |\n"
        "| [mid](m.pt) | **45** |\n| slow | 44±1 |\n| big | 48 |\n",
    ],
)
def test_a_table_gives_the_same_choice_however_it_is_typed(builds, table):
    result = listed(builds, table)
    found = {row["name"]: (float(row["score"]), row["is_best_trade_off"]) for row in result.rows}
    assert found == RIGHT and "scores.txt" not in result.err
    assert result.rows[2]["beaten_by"] == "mid"


def test_lower_can_be_better_and_what_does_not_match_is_listed(builds):
    result = listed(builds, "model,WER\ntiny,9\nmid,12\nslow,5\nhuge,1\n", "::-wer")
    assert [row["is_best_trade_off"] for row in result.rows] == ["true", "false", "true", ""]
    assert "has no WER for big" in result.err and "matches no build with huge" in result.err


@pytest.mark.parametrize(
    ("heading", "pick", "best"),
    [
        ("WER", "", ["tiny", "slow"]),
        ("Top-1 error (%)", "::top-1", ["tiny", "slow"]),
        ("val_loss", "", ["tiny", "slow"]),
        ("AbsRel ↓", "", ["tiny", "slow"]),
        ("1 - WER", "::+1", ["tiny", "mid"]),
        ("Terrain score", "", ["tiny", "mid"]),
    ],
)
def test_of_an_error_the_lower_figure_is_better(builds, heading, pick, best):
    result = listed(builds, f"model,{heading}\ntiny,9\nmid,12\nslow,5\nbig,10\n", pick)
    assert [row["name"] for row in result.rows if row["is_best_trade_off"] == "true"] == best


def test_a_build_that_goes_by_its_folder_is_scored_by_that_name(tmp_path):
    for folder in ("net_a", "net_b"):
        (tmp_path / "in" / folder).mkdir(parents=True)
        (tmp_path / "in" / folder / "net.csv").write_text(f"name,time_ms\n{folder},1\n")
    (tmp_path / "s.csv").write_text("model,mAP\nnet_b,2\nnet_a,1\n")
    result = run("export", tmp_path / "in", "-r", "--view=profiles", "--score", tmp_path / "s.csv")
    assert [row["score"] for row in result.rows] == ["1", "2"] and not result.err


def test_the_summary_starts_with_the_choice(builds):
    scores = builds.with_name("scores.csv")
    scores.write_text("model,mAP\ntiny,37.5\nmid,45\nslow,44\nbig,48\n")
    first = run("summary", builds, "--score", scores).out.splitlines()[0]
    assert first.startswith("4 builds") and first.endswith("Worth their time: tiny, mid, big")


def test_a_cell_that_is_no_number_is_quoted(builds):
    result = listed(builds, 'model,score\ntiny,"1,374"\nmid,943\nslow,-\nbig,12\n')
    assert 'no plain number as the score of tiny ("1,374")' in result.err
    assert "has no score for slow" in result.err


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("model,a,b\ntiny,1,2\n", "add ::HEADING with one of a, b"),
        ("model,mAP\ntiny,1\nTiny,2\n", "two figures of mAP for Tiny"),
        ("model,mAP\ntiny,0.375\nmid,45%\n", "mAP in percent, but 0.375 without a % sign"),
        ("model,mAP\nother,1\n", "has no table"),
    ],
)
def test_a_table_that_is_ambiguous_is_refused(builds, table, cause):
    result = listed(builds, table)
    assert result.code == 2 and "scores.txt" in result.err and cause in result.err


def test_three_of_six_real_detectors_are_worth_their_time():
    report = CORPUS / "rknn" / "six_yolos_pasted.txt"
    if not report.exists():
        pytest.skip("the corpus is not at hand")
    rows = run("export", report, "--view", "profiles", "--score", report).rows
    best = {row["name"] for row in rows if row["is_best_trade_off"] == "true"}
    assert best == {"YOLOv5s", "YOLOv6s", "DAMO-YOLO-S"}


@pytest.mark.parametrize("limit", ["25ms", "40fps"])
def test_a_limit_on_the_time_means_the_same_in_export_and_check(builds, limit):
    scores = builds.with_name("scores.csv")
    scores.write_text("model,mAP\ntiny,37.5\nmid,45\nslow,44\nbig,48\n")
    rows = run(
        "export", builds, "--view", "profiles", "--score", scores, "--max-latency", limit
    ).rows
    assert [row["why_not"] for row in rows] == ["", "", "5.00 ms too slow", "15.00 ms too slow"]
    assert [row["is_best_trade_off"] for row in rows] == ["true", "true", "false", "false"]
    codes = [run("check", f"{builds}::{name}", "--max-latency", limit).code for name in TIMES]
    assert codes == [0, 0, 1, 1]
