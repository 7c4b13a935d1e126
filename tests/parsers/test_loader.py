import gzip
import io
import re
import shutil

import pytest

from edgetui.model import InputError, UsageError
from edgetui.parsers import load, load_each
from edgetui.parsers.input import Document, decode
from support import SAMPLES, load_one, load_text

DETECTORS = SAMPLES / "rknn_detectors_perf.txt"


@pytest.mark.parametrize(
    "prefix",
    [
        "> > ",
        "| ",
        "| | ",
        "\tINFO: ",
        "D RKNN: [12:48:23.652] ",
        "[12/25/2026-10:00:00] [I] ",
        "2026-05-11 16:07:58,913 INFO ",
        "01-12 10:00:00.123  1234  1234 D RKNN    : ",
        "D/RKNN    ( 1234): ",
        "2026-01-12 10:00:00.123  1234-1234  RKNN  com.app  D  ",
        "Jan 12 10:00:00 board app[12]: ",
        "[  123.456789] ",
        "[infer_node-1] [INFO] [1766649600.123] [infer]: ",
    ],
)
def test_prefixes_are_removed(prefix):
    assert Document(f"{prefix}12 Conv   NPU".encode()).frame["text"].to_list() == ["12 Conv   NPU"]


def test_line_numbers_survive_progress_bars():
    assert Document(b"a\r\n10%\r99%\rb\r\nc").frame.rows() == [
        (1, "a"),
        (2, "10%"),
        (2, "99%"),
        (2, "b"),
        (3, "c"),
    ]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"", "is empty"),
        (b" \n\n", "is empty"),
        (bytes(range(256)) * 9, "is not a report that edgetui knows"),
        (b"hello\n", "is not a report that edgetui knows; it reads edgetui, onnxruntime, pytorch"),
        (gzip.compress(b"name,time_us\n" * 99)[:-9], "cut-off gzip"),
        (b'{"execution_detail": [\n{"name": "con', "JSON is cut off at line 2, column 10"),
        (b'{"execution_detail": [{"a": 1},]}', "JSON is broken at line 1"),
        (b'{"execution_detail": ' + b"[" * 300 + b"]" * 300 + b"}", "deeper than the limit of 200"),
        (b'{"execution_detail": ' + b"[" * 100_000, "deeper than the limit of 200"),
    ],
    ids=range(9),
)
def test_bad_input_names_its_cause(data, words):
    with pytest.raises(InputError, match=words):
        load_text(data)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_after_unpacking(pack, monkeypatch):
    monkeypatch.setattr(decode, "MAX_BYTES", 20_000)
    with pytest.raises(InputError, match="larger than the limit"):
        load_text(pack(b"a" * 30_000))


def test_control_characters_in_json_escapes_are_stripped():
    text = r'{"execution_detail": [{"name": "a\u001b[2Jb\u202ec\nd", "compute_unit": "NPU"}], "execution_summary": {}}'
    assert load_one(text).layers["name"].to_list() == ["abc d"]


def test_a_profile_is_picked_by_name_or_number():
    assert [load(f"{DETECTORS}::{pick}")[0].name for pick in ("2", "edgedet-v2")] == [
        "EdgeDet-v2"
    ] * 2
    with pytest.raises(InputError, match="it has 1 EdgeDet-v1, 2 EdgeDet-v2"):
        load(f"{DETECTORS}::3")


def test_text_streams_open_and_a_format_can_be_forced():
    assert len(load(io.StringIO(DETECTORS.read_text()))) == 2
    with pytest.raises(InputError):
        load(DETECTORS, format="vela")
    with pytest.raises(UsageError, match="choose from"):
        load(DETECTORS, format="caffe")


def test_a_folder_opens_its_reports_and_skips_the_rest(tmp_path):
    shutil.copy(DETECTORS, tmp_path / "a.txt")
    shutil.copy(DETECTORS, tmp_path / "b.txt")
    (tmp_path / "model.onnx").write_bytes(bytes(range(256)))
    loaded = load_each([tmp_path, tmp_path / "absent"])
    assert [p.name for p in loaded.profiles] == [f"EdgeDet-v{v} ({f})" for f in "ab" for v in "12"]
    assert [error.source for error in loaded.skipped] == [str(tmp_path / "model.onnx")]
    assert [error.source for error in loaded.errors] == [str(tmp_path / "absent")]


def test_a_post_that_quotes_two_tools_opens_both():
    text = DETECTORS.read_text() + (SAMPLES / "tflite_segmenter_nnapi.log").read_text()
    assert [profile.format for profile in load_text(text)] == ["rknn", "rknn", "tflite"]


@pytest.mark.parametrize("dots", ["...", "  …", "[...]", "<snip>"])
def test_dots_between_rows_mark_any_table_as_partial(dots):
    lines = (SAMPLES / "horizon_lanenet_cpu_subgraphs.log").read_text().splitlines()
    at = next(n for n, line in enumerate(lines) if " CPU " in line)
    profile = load_one("\n".join([*lines[:at], dots, *lines[at + 1 :]]))
    assert profile.partial
    assert profile.warnings == (f"line {at + 1}: rows are left out of the paste",)


@pytest.mark.parametrize(
    "name",
    [
        "horizon_lanenet_cpu_subgraphs.log",
        "rknn_classifier_accuracy.txt",
        "st_leafspot_h7_validate_report.txt",
    ],
)
def test_an_output_of_nan_is_kept_as_such(name):
    text = (SAMPLES / name).read_text()
    output = load_one(text).outputs[-1]
    profile = load_one(re.sub(rf"{re.escape(str(output.cosine))}0*", "nan", text))
    assert output.name in profile.invalid_outputs
