"""Each step of the rule that tells a change from noise, at both sides of its limit."""

import itertools
import json

import pytest

from edgetui.analysis import Budgets, check, compare, pooled
from edgetui.parsers import load
from support import MADE, load_one
from support.command import run
from support.runs import write_runs


@pytest.fixture
def file(tmp_path):
    """A trace of two layers. Each run takes 10 ms, times its factor."""
    numbers = itertools.count()

    def make(factors, outside_us=0, folder=""):
        runs = [{"a": 4000 * factor, "b": 6000 * factor} for factor in factors]
        return write_runs(tmp_path / folder / f"{next(numbers)}.json", runs, outside_us)

    return make


def steady(factor=1, runs=20):
    return [factor] * runs


def spread(extra, factor=1, runs=20):
    """The mean lies `extra` above the low, and the median on it."""
    slow = runs // 4
    return steady(factor, runs - slow) + steady(factor * (1 + extra * runs / slow), slow)


def noise(a, b):
    return compare(*load(a, b)).noise


def status(old, new, *more, limit="10%"):
    return run("check", new, "--baseline", old, "--max-regression", limit, *more).code


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        (steady(), steady(1.05), "within-noise"),
        (steady(), steady(1.07), "unknown"),
        (steady(1.7), steady(), "unknown"),
        (spread(0.1), spread(0.1, 1.05), "within-noise"),
        (spread(0.6), spread(0.6, 1.6), "unknown"),
        (steady(), spread(0.05), "within-noise"),
        (steady(), spread(0.07), "unknown"),
        (spread(0.14), spread(0.4), "unknown"),
        (spread(0.16), spread(0.4), "within-noise"),
        (spread(0.2), spread(0.75), "within-noise"),
        (spread(0.2), spread(0.85), "unknown"),
        (spread(0.2), steady(1, 5) + steady(1.29, 15), "within-noise"),
        (spread(0.2), steady(1, 5) + steady(1.31, 15), "unknown"),
        (steady(1, 30), steady(1, 2) + steady(1.6, 28), "unknown"),
    ],
)
def test_layers_that_all_move_alike_are_never_a_change_by_one_report_a_side(file, a, b, verdict):
    found = noise(file(a), file(b))
    assert found.verdict == verdict
    assert ("would" in found.reason) == (verdict == "unknown")


def test_time_outside_the_layers_is_a_change_also_against_a_stored_baseline(file, tmp_path):
    old, new = file(steady(), 100), file(steady(), 7000)
    assert noise(old, new).change_pct == pytest.approx(6900 / 101, abs=0.01)
    run("export", old, "-o", tmp_path / "old.csv")
    run("save", old, "-o", tmp_path / "old.edgetui")
    for baseline in (old, tmp_path / "old.csv", tmp_path / "old.edgetui"):
        assert noise(baseline, new).verdict == "slower"
        assert (status(baseline, new), status(baseline, old)) == (1, 0)


@pytest.mark.parametrize(
    ("a", "b", "code"),
    [
        (steady(), steady(1.09), 0),
        (steady(), steady(1.11), 2),
        (steady(1.5), steady(), 0),
        (spread(0.2), spread(0.2, 1.15), 2),
        (spread(0.2), spread(0.5), 0),
        (steady(), spread(0.09), 0),
        (steady(), spread(0.11), 2),
        (steady(), spread(0.2, 1.05), 2),
    ],
)
def test_a_regression_fails_only_if_it_is_no_noise(file, a, b, code):
    assert status(file(a), file(b)) == code
    assert status(file(a), file(b), "--stat", "min") == code


def test_a_percentile_that_grew_is_no_pass(file):
    old, new = file(spread(0.2)), file(spread(0.5))
    assert (status(old, new), status(old, new, "--stat", "p90")) == (0, 2)


def test_one_figure_a_side_is_compared_as_it_is():
    old, new = (load_one(f"name,time_us\na,{time}\n") for time in (100, 111))
    verdicts = (check(new, Budgets(baseline=old, max_regression_pct=pct)) for pct in (10, 11))
    assert [one.status for (one,) in verdicts] == ["fail", "pass"]


@pytest.mark.parametrize(
    ("factors", "verdict"),
    [
        ([1.08, 1.09, 1.10, 1.11, 1.12], "slower"),
        ([1.05, 1.06, 1.07, 1.08, 1.09], "within-noise"),
        ([1.03, 1.06, 1.07, 1.08, 1.09], "within-noise"),
        ([1.03, 1.09, 1.10, 1.11, 1.12], "unknown"),
        ([0.90, 0.91, 0.92, 0.93, 0.94], "faster"),
        ([1.05, 1.06, 1.07, 1.08], "within-noise"),
    ],
)
@pytest.mark.sweep
def test_five_reports_a_side_are_judged_report_by_report(file, factors, verdict):
    old = pooled(load(*(file(spread(0.3, one)) for one in (1, 1.01, 1.02, 1.03, 1.04))))
    new = pooled(load(*(file(spread(0.3, one)) for one in factors)))
    assert compare(old, new).noise.verdict == verdict


def test_reports_that_do_not_overlap_must_still_be_two_percent_apart(file):
    old, new = (pooled(load(*(file(steady(one)) for _ in range(5)))) for one in (1, 1.015))
    assert compare(old, new).noise.verdict == "within-noise"


def test_rows_that_are_missing_give_no_verdict(file):
    old, new = file(steady()), file(steady(2))
    new.write_text(new.read_text().replace('"dur": 8000', '"dur": "x"', 3))
    assert noise(old, new).reason.startswith("rows are missing")


def test_a_report_is_no_part_of_its_own_baseline(file, tmp_path):
    file(steady(), folder="runs")
    new = file(steady(1.5, 200), folder="runs")
    assert status(tmp_path / "runs", new) == 2
    copy = tmp_path / "copy.json"
    copy.write_text(new.read_text())
    assert status(tmp_path / "runs", copy) == 2
    assert (
        json.loads(run("diff", tmp_path / "runs", new, "--to", "json").out)["a"]["time_us"]
        == 10_000
    )
    alone = file(steady(), folder="alone")
    assert (status(tmp_path / "alone", alone), status(alone, alone)) == (2, 0)


def latency(path, limit, statistic):
    result = run("check", path, "--max-latency", limit, "--stat", statistic, "--json")
    return result.code, json.loads(result.out)["budgets"][0]["value_number"]


def test_a_percentile_is_of_whole_runs_also_in_an_export(tmp_path):
    names = [f"layer{n}" for n in range(20)]
    runs = [{name: 4100 if name == stalled else 100 for name in names} for stalled in names]
    trace = write_runs(tmp_path / "stalls.json", runs)
    (profile,) = json.loads(run("summary", trace, "--json").out)["profiles"]
    assert profile["latencies"] == dict.fromkeys(("min", "median", "p90", "p99", "max"), 6000)
    run("export", trace, "-o", tmp_path / "stalls.csv")
    for path in (trace, tmp_path / "stalls.csv"):
        for statistic in ("min", "median", "p90", "p99", "max"):
            assert latency(path, "3ms", statistic) == (1, 6000)
            assert latency(path, "6ms", statistic) == (0, 6000)


def test_each_statistic_has_its_own_value(file):
    path = file([1 + n / 100 for n in range(101)])
    found = [latency(path, "1s", one)[1] for one in ("min", "median", "p90", "p99", "max")]
    assert found == [10_000, 15_000, 19_000, 19_900, 20_000]
    assert "Latency of each run (101 runs)" in run("summary", path).out


def test_without_a_latency_a_run_is_its_layer_sum(tmp_path):
    path = tmp_path / "runs.csv"
    path.write_text("run,name,time_us\n1,a,1\n1,b,9\n2,a,9\n2,b,1\n")
    assert latency(path, "10us", "min") == (0, 10)
    assert json.loads(run("summary", path, "--json").out)["profiles"][0]["latencies"] is None


def test_layer_minima_can_break_a_budget_but_not_pass_it(tmp_path):
    path = tmp_path / "minima.csv"
    path.write_text("name,avg_us,min_us\na,5,2\nb,5,3\n")
    assert [latency(path, limit, "min")[0] for limit in ("4us", "5us")] == [1, 2]
    assert latency(path, "1s", "p90") == (2, None)


def test_one_run_proves_no_percentile():
    cold = MADE / "ort_only_run_is_cold.json"
    assert [latency(cold, "1s", one)[0] for one in ("median", "p90")] == [0, 2]


def test_a_tools_own_medians_are_used(tmp_path):
    path = tmp_path / "profile.json"
    layer = {"name": "a", "timeMs": 200, "averageMs": 2, "medianMs": 1.35, "percentage": 100}
    path.write_text(json.dumps([{"count": 100}, layer]))
    assert latency(path, "1.5ms", "median") == (0, 1350)
    (logged,) = load(MADE / "trt_pair.log", MADE / "trt_pair_profile.json")
    assert logged.latencies == {"min": 580, "median": 600, "p99": 650, "max": 660}


@pytest.mark.parametrize(
    ("small_us", "factor", "verdict"),
    [
        (500, 1.045, "within-noise"),
        (500, 1.06, "slower"),
        (10, 2, "within-noise"),
        (10, 4, "slower"),
    ],
)
def test_a_small_layer_must_change_more_than_the_model(tmp_path, small_us, factor, verdict):
    old = write_runs(tmp_path / "a.json", [{"small": small_us, "large": 10_000}] * 20)
    new = write_runs(tmp_path / "b.json", [{"small": small_us * factor, "large": 10_000}] * 20)
    rows = run("diff", old, new, "--to", "csv").rows
    assert {row["name_a"]: row["verdict"] for row in rows}["small"] == verdict


def test_reports_whose_slow_runs_differ_are_not_called_the_same(file):
    old, new = (pooled(load(*(file(spread(extra)) for _ in range(5)))) for extra in (0.1, 0.8))
    assert compare(old, new).noise.verdict == "unknown"
