"""Unchanged layers measure the machine, on real reruns and on layers of known times."""

import csv
import gzip
import io
import itertools
import json
import random

import pytest

from edgetui.analysis import Budgets, check, compare
from edgetui.analysis.noise import noise_between
from edgetui.parsers import load
from edgetui.views.pages.comparison import verdict_text
from support import BUILDS, ROOT, load_one
from support.command import run

RERUNS = sorted((ROOT / "tests" / "noise").glob("*.csv.gz"))


def gate(old, new, limit_pct=10):
    (verdict,) = check(new, Budgets(baseline=old, max_regression_pct=limit_pct))
    return verdict.status


def with_slower_layers(path, share, more):
    """A share of the layers takes so much longer that the sum of all grows by `more`."""
    rows = list(csv.DictReader(io.StringIO(gzip.decompress(path.read_bytes()).decode())))
    fastest = {}
    for row in rows:
        fastest[row["name"]] = min(float(row["time_us"]), fastest.get(row["name"], 1e9))
    slow = random.Random(path.name).sample(sorted(fastest), round(share * len(fastest)))
    factor = 1 + more * sum(fastest.values()) / sum(fastest[name] for name in slow)
    lines = (
        f"{row['run']},{row['name']},{row['op']},{float(row['time_us']) * (factor if row['name'] in slow else 1):.1f}\n"
        for row in rows
    )
    return load_one("run,name,op,time_us\n" + "".join(lines))


@pytest.mark.sweep
def test_no_pair_of_real_reruns_is_a_change_or_fails_a_gate():
    for old, new in itertools.permutations(load(*RERUNS), 2):
        assert noise_between(old, new).verdict in ("within-noise", "unknown")
        assert gate(old, new) != "fail"


@pytest.mark.sweep
def test_a_quarter_more_in_few_layers_is_found_whichever_side_had_the_slow_spell():
    changed = [with_slower_layers(path, 1 / 8, 0.25) for path in RERUNS]
    pairs = list(itertools.product(load(*RERUNS), changed))
    verdicts = [noise_between(*pair).verdict for pair in pairs]
    assert verdicts.count("slower") >= 0.8 * len(pairs) and "faster" not in verdicts
    assert "pass" not in {gate(*pair) for pair in pairs}


@pytest.mark.sweep
def test_most_layers_slower_is_never_a_gain():
    for path in RERUNS:
        (old,), new = load(path), with_slower_layers(path, 0.8, 0.4)
        assert noise_between(old, new).verdict in ("slower", "unknown")
        assert gate(old, new) != "pass"


def table(times, machine=1, runs=12, column="time_us"):
    rows = (f"{n},{name},{us * machine}\n" for n in range(runs) for name, us in times.items())
    return f"run,name,{column}\n" + "".join(rows)


TEN = {f"l{n}": 100 for n in range(10)}


@pytest.mark.parametrize(
    ("times", "machine", "verdict", "change_pct", "status"),
    [
        (TEN | {"l0": 350}, 1, "slower", 25, "fail"),
        (TEN | {"l0": 350}, 1.7, "slower", 25, "fail"),
        (TEN | {"l0": 350}, 0.6, "slower", 25, "fail"),
        (TEN | {"new": 250}, 0.6, "slower", 25, "fail"),
        (TEN | {"l0": 170}, 1, "slower", 7, "pass"),
        (TEN | {"l0": 140}, 1, "within-noise", 4, "pass"),
        (TEN | {"l0": 10, "l1": 10}, 1.7, "faster", -18, "unknown"),
        (TEN, 1.7, "unknown", 70, "unknown"),
        (TEN, 0.6, "unknown", -40, "pass"),
        # Eight layers got faster, or else the machine did and two layers got slower.
        (TEN | {"l0": 200, "l1": 200}, 0.5, "unknown", -40, "unknown"),
        # Nothing is the same, so only a gap that no machine makes is a change.
        ({"other": 1800}, 1, "unknown", 80, "unknown"),
        ({"other": 2100}, 1, "slower", 110, "fail"),
    ],
)
def test_the_change_is_the_models_own(times, machine, verdict, change_pct, status):
    old, new = load_one(table(TEN)), load_one(table(times, machine))
    noise = noise_between(old, new)
    assert (noise.verdict, noise.change_pct) == (verdict, pytest.approx(change_pct))
    assert gate(old, new) == status


def test_one_layer_that_takes_most_of_the_time_does_not_measure_the_machine():
    old, new = (load_one(table(TEN | {"large": us})) for us in (4000, 8000))
    assert noise_between(old, new).verdict == "slower"


def test_only_the_changed_layer_is_blamed_on_a_slower_machine():
    comparison = compare(load_one(table(TEN)), load_one(table(TEN | {"l3": 350}, 1.7)))
    assert comparison.pairs.filter(verdict="slower")["name_b"].to_list() == ["l3"]
    assert verdict_text(comparison).plain == (
        "B is slower: it takes 25.0% more time, not counting that the machine was 70% slower for B."
    )


def test_counted_cycles_do_not_depend_on_the_machine():
    old, new = (load_one(table(TEN, factor, column="cycles")) for factor in (1, 1.03))
    assert (noise_between(old, new).verdict, gate(old, new, 2)) == ("slower", "fail")


def test_an_estimate_has_no_noise():
    (fast,), (small,) = load(BUILDS / "performance"), load(BUILDS / "size")
    noise = noise_between(fast, small)
    assert (fast.runs, noise.verdict) == (1, "slower")
    assert noise.change_pct == pytest.approx(
        100 * (small.total("cycles") / fast.total("cycles") - 1), abs=0.01
    )
    assert "estimates are equal" in verdict_text(compare(fast, fast)).plain


def folder_of(path, tables):
    path.mkdir()
    for number, text in enumerate(tables):
        (path / f"r{number}.csv").write_text(text)
    return path


def check_folders(tmp_path, old, new, *more):
    sides = folder_of(tmp_path / "new", new), "--baseline", folder_of(tmp_path / "old", old)
    result = run("check", *sides, "--max-regression", "10%", "--json", *more)
    return result.code, json.loads(result.out)["profiles"]


FIVE = [table(TEN, 1 + n / 500) for n in range(5)]


@pytest.mark.parametrize(
    ("new", "code"),
    [
        ([table(TEN, factor) for factor in (1.001, 1.003, 1.7, 1.005, 1.007)], 0),
        ([table(TEN, 1.2 + n / 500) for n in range(5)], 1),
        ([table(TEN, factor) for factor in (1.001, 1.2, 1.21, 1.22, 1.23)], 2),
        ([table(TEN, 1.001), table(TEN, 1.3)], 2),
        # The last one is another build with the same layers.
        ([*(table(TEN, 1.001 + n / 500) for n in range(4)), table(TEN | {"l0": 350})], 2),
    ],
)
@pytest.mark.sweep
def test_check_takes_the_reports_of_one_build_as_one_side(tmp_path, new, code):
    found, profiles = check_folders(tmp_path, FIVE, new)
    assert (found, len(profiles)) == (code, 1)


def test_each_report_of_a_side_is_still_held_to_the_limits(tmp_path):
    new = [table(TEN, factor) for factor in (1.001, 1.003, 1.7, 1.005, 1.007)]
    code, profiles = check_folders(tmp_path, FIVE, new, "--max-latency", "1.5ms")
    assert code == 1
    assert [one["status"] for one in profiles] == ["pass", "pass", "fail", "pass", "pass", "pass"]


def test_a_slow_spell_in_the_baseline_hides_no_regression(tmp_path):
    old = [table(TEN, factor, runs=1) for factor in (1, 1.01, 1.02, 1.005, 1.6)]
    assert check_folders(tmp_path, old, [table(TEN, 1.2, runs=1)])[0] == 2
