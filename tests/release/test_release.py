"""What earlier releases promised: their public names stay, and their exports open.

The files beside this one were written by the release itself. Add to them; never write them again.
"""

import csv
import importlib
import io
import json
import re
from pathlib import Path

import pytest

from edgetui.analysis import live_ram
from edgetui.parsers import FORMAT_NAMES, load
from support import SAMPLES
from support.command import run

HERE = Path(__file__).parent
NAMES = json.loads((HERE / "public_names.json").read_text())
REPORT = SAMPLES / "st_leafspot_h7_c_info.json"
# Worked out again when an export opens, so a filtered export gives other values.
DERIVED = ("index", "share_pct", "rank", "cosine_lost", "estimates", "run_order", "partial")


def released(kind):
    """The pinned lists of one kind, by what each is the list of."""
    keys = (key.partition(" ") for key in NAMES)
    return [(rest, NAMES[f"{first}{gap}{rest}"]) for first, gap, rest in keys if first == kind]


def header(result):
    return next(csv.reader(io.StringIO(result.out)))


@pytest.mark.parametrize(("command", "flags"), released("flags"))
def test_every_flag_is_still_offered(command, flags):
    assert set(flags) <= set(re.findall(r"--[a-z-]+", run(*command.split(), "--help").out))


@pytest.mark.parametrize(("module", "names"), released("python"))
def test_every_python_name_is_still_there(module, names):
    assert set(names) <= set(dir(importlib.import_module(module)))


def test_every_format_and_profile_attribute_is_still_there():
    assert set(NAMES["formats"]) <= set(FORMAT_NAMES)
    assert set(NAMES["profile"]) <= set(dir(load(REPORT)[0]))


@pytest.mark.parametrize(("view", "columns"), released("view"))
def test_every_view_keeps_its_columns_in_their_places(view, columns):
    assert header(run("export", REPORT, "--view", view))[: len(columns)] == columns


@pytest.mark.parametrize(("by", "columns"), released("diff"))
def test_every_diff_keeps_its_columns_in_their_places(by, columns):
    assert header(run("diff", REPORT, REPORT, "--by", by, "--to", "csv"))[: len(columns)] == columns


def test_every_json_key_is_still_there():
    found = {
        "summary": json.loads(run("summary", REPORT, "--json").out)["profiles"][0],
        "diff": json.loads(run("diff", REPORT, REPORT, "--to", "json").out),
        "check": json.loads(run("check", REPORT, "--max-ram", "1MB", "--json").out)["budgets"][0],
    }
    for command, keys in released("keys"):
        assert set(keys) <= set(found[command]), command


@pytest.mark.parametrize("path", sorted(HERE.glob("schema*/*")), ids=lambda path: path.name)
def test_a_stored_export_opens_with_every_value(path):
    form, text = path.suffix[1:], path.read_text(encoding="utf-8")
    result = run("export", path, "--to", form)
    assert (result.code, result.err) == (0, "")
    if form == "csv":
        stored, again = list(csv.DictReader(io.StringIO(text))), result.rows
    else:
        stored, again = json.loads(text)["rows"], json.loads(result.out)["rows"]
    stored.sort(key=lambda row: int(row["index"]))
    for old, new in zip(stored, again, strict=True):
        kept = {key: value for key, value in old.items() if key not in DERIVED and value}
        assert kept.items() <= new.items()


def test_a_saved_file_of_format_1_opens_whole():
    joined, st, trace, _, tuned = load(HERE / "saved1" / "samples.edgetui")
    assert (joined.layers.height, joined.accuracy_rows.layers.height) == (41, 56)
    assert joined.edges.height and joined.model.nodes
    assert max(live_ram(st)) == 140_016
    assert trace.latency_us == 1591.5
    assert trace.samples.height == trace.runs * trace.layers.height
    assert tuned.tuning.trials


def test_an_export_without_percentiles_is_judged_by_its_minima():
    stored = HERE / "schema1" / "onnxruntime_runs.csv"
    report = SAMPLES / "onnxruntime_keynet_fp32.json"
    diff = json.loads(run("diff", stored, report, "--to", "json").out)
    assert (diff["verdict"], diff["noise"]["change_pct"]) == ("within-noise", 0)
    assert run("check", report, "--baseline", stored, "--max-regression", "0%").code == 0
