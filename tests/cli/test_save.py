"""The .edgetui file holds profiles whole."""

import io
import json
import random
import sys
import zipfile
from dataclasses import replace

import polars as pl
import pytest

import edgetui
from edgetui.model import InputError, OutputError
from edgetui.model.profile import have_same_contents
from edgetui.parsers import load
from edgetui.parsers.assembly.validation import broken_rule
from support import SAMPLE_FILES, SAMPLES, load_text
from support.command import run
from support.explorer import explorer
from support.runs import write_decoder

BUILD = (SAMPLES / "rknn_forknet_build.log", SAMPLES / "forknet.onnx")
REPORTS = [path for path in SAMPLE_FILES if "summary" not in path.name]


def as_first_read(profile):
    provenance = replace(profile.provenance, saved_from="")
    return replace(profile, source=profile.provenance.saved_from, provenance=provenance)


def assert_saved_whole(profiles, path):
    edgetui.save(profiles, path)
    for old, new in zip(profiles, load(path), strict=True):
        assert have_same_contents(old, as_first_read(new))


@pytest.mark.parametrize("path", REPORTS, ids=lambda path: path.name)
@pytest.mark.sweep
def test_every_sample_comes_back_whole(path, tmp_path):
    assert_saved_whole(load(path), tmp_path / "saved.edgetui")


def test_joins_phases_and_doubts_come_back(tmp_path):
    cut = (SAMPLES / "rknn_detectors_perf.txt").read_text()[:9000]
    assert load_text(cut)[0].unproven
    for profiles in (
        load(*BUILD),
        load(write_decoder(tmp_path / "t.json", [8, 1, 1])),
        load_text(cut),
    ):
        assert_saved_whole(profiles, tmp_path / "any name")


def test_tables_that_were_saved_apart_can_still_be_joined(tmp_path):
    assert run("save", BUILD[0], "--no-join", "-o", tmp_path / "a.edgetui").code == 0
    (late,), (early,) = load(tmp_path / "a.edgetui", BUILD[1]), load(*BUILD)
    assert late.layers.equals(early.layers)


@pytest.fixture
def saved(tmp_path):
    assert run("save", *BUILD, "-o", tmp_path / "build.edgetui").code == 0
    return tmp_path / "build.edgetui"


def test_it_opens_from_a_pipe_and_without_the_models_extra(saved, monkeypatch):
    for package in ("onnx", "tflite"):
        monkeypatch.setitem(sys.modules, package, None)
    plan = json.loads(run("plan", "cut", "-", "--json", stdin=saved.read_bytes()).out)
    assert plan["cuts"][0]["fallbacks_left"] == 0


def with_member(path, name, change):
    packed = io.BytesIO()
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as new:
        for member in old.namelist():
            data = change(old.read(member)) if member == name else old.read(member)
            if data is not None:
                new.writestr(member, data)
    return packed.getvalue()


def parquet(frame):
    data = io.BytesIO()
    frame.write_parquet(data)
    return data.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "words"),
    [
        (
            "edgetui.json",
            lambda d: d.replace(b'_format":2', b'_format":3'),
            "needs a newer edgetui",
        ),
        ("edgetui.json", lambda d: d.replace(b'"partial":false', b'"partial":"x"'), "damaged"),
        ("2.parquet", lambda d: parquet(pl.read_parquet(d).clear()), "there is no run"),
        ("1.parquet", lambda d: None, "damaged"),
        ("1.parquet", lambda d: d[:-40], "damaged"),
        ("1.parquet", lambda d: parquet(pl.DataFrame({"a": [1]})), "common columns"),
        (
            "1.parquet",
            lambda d: parquet(pl.read_parquet(d).with_columns(time_us=pl.lit("x"))),
            "declared type",
        ),
        (
            "1.parquet",
            lambda d: parquet(pl.read_parquet(d).with_columns(index=1)),
            "an index repeats",
        ),
        (
            "1.parquet",
            lambda d: parquet(pl.read_parquet(d).with_columns(role=pl.lit("x"))),
            "a role is unknown",
        ),
        (
            "1.parquet",
            lambda d: parquet(pl.read_parquet(d).with_columns(op_family=pl.lit("x"))),
            "a family is unknown",
        ),
        ("1.parquet", lambda d: parquet(pl.read_parquet(d).head(3)), "an edge does not lead"),
        (
            "3.parquet",
            lambda d: parquet(pl.read_parquet(d).drop("kind")),
            "buffers have other columns",
        ),
    ],
)
def test_a_changed_file_gets_a_clear_error(saved, member, change, words):
    result = run("summary", "-", stdin=with_member(saved, member, change))
    assert result.code == 2 and words in result.err and "stdin" in result.err


def test_a_cut_or_a_flipped_byte_never_gives_other_figures(saved):
    data, rng, (whole,) = saved.read_bytes(), random.Random(1), load_text(saved.read_bytes())
    for at in rng.sample(range(50, len(data)), 30):
        with pytest.raises(InputError, match=r"cut-off \.edgetui file"):
            load_text(data[:at])
        try:
            (copy,) = load_text(data[:at] + bytes([data[at] ^ 0x55]) + data[at + 1 :])
        except InputError:
            continue
        assert have_same_contents(copy, whole)


def test_the_size_limit_holds_for_what_it_unpacks_to(saved, monkeypatch):
    monkeypatch.setattr("edgetui.parsers.input.decode.MAX_BYTES", 4_000_000)
    many_rows = parquet(pl.DataFrame({"a": pl.repeat(1, 10**6, eager=True)}))
    long_names = parquet(pl.DataFrame({"a": ["n" * 50_000] * 100}))
    for member in (many_rows, long_names, bytes(5_000_000)):
        with pytest.raises(InputError, match="once unpacked"):
            load_text(with_member(saved, "1.parquet", lambda _, member=member: member))


def test_a_failed_save_leaves_the_old_file_and_no_input_is_overwritten(saved, tmp_path):
    before = saved.read_bytes()
    assert run("save", BUILD[0], tmp_path / "absent.log", "-o", saved).code == 2
    with pytest.raises(OutputError, match="is an input"):
        edgetui.save(load(saved), saved)
    assert saved.read_bytes() == before and list(tmp_path.iterdir()) == [saved]


async def test_the_explorer_saves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with explorer(SAMPLES / "rknn_detectors_perf.txt") as screen:
        await screen.command("Save")
        await screen.press("enter")
        assert "Wrote 2 profiles" in screen.status
    assert [p.name for p in load("EdgeDet-v1.edgetui")] == ["EdgeDet-v1", "EdgeDet-v2"]


@pytest.mark.parametrize("field", ["buffers", "edges", "model", "tensor_errors"])
def test_any_content_tells_two_profiles_apart(field):
    (a,), (b,) = load(*BUILD), load(*BUILD)
    assert have_same_contents(a, b)
    assert not have_same_contents(a, replace(b, **{field: None}))
    assert not have_same_contents(a, replace(b, edges=b.edges.head(3)))


def test_the_rules_hold_for_samples_and_for_joined_accuracy_rows():
    (trace,), (build,) = load(SAMPLES / "onnxruntime_keynet_fp32.json"), load(*BUILD)
    assert "samples" in broken_rule(replace(trace, samples=trace.samples.drop("run")))
    assert "of no run" in broken_rule(replace(trace, run_table=trace.run_table.head(2)))
    errors = replace(build.tensor_errors, rows=build.tensor_errors.rows.clear())
    assert "no layer" in broken_rule(replace(build, tensor_errors=errors))
