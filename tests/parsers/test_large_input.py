"""Many tables, long logs, and files that do not fit in memory."""

import gzip
import io
import subprocess
import sys

import pytest

from edgetui import load
from edgetui.model import InputError
from edgetui.parsers.formats.rknn import perf_table
from edgetui.parsers.input import Document, memory
from edgetui.parsers.layout_reader.layout import LayoutFile
from edgetui.parsers.loading import long_logs
from edgetui.parsers.registry.catalog import Catalog
from edgetui.parsers.tables import read_table, read_tables
from support.soundness import PREFIXES, cuts_inside_a_line, prefixed, wrapped

HEADER = "ID OpType DataType Target InputShape OutputShape Time(us) FullName"
NOISE = "camera frame captured, queue depth 0\n"


def table(times, unit="NPU"):
    rows = [f"{n} Add INT8 {unit} (1,8) (1,8) {us} Add:/add{n}" for n, us in enumerate(times, 1)]
    total = f"Total Operator Elapsed Per Frame Time(us): {sum(times)}"
    return "\n".join([HEADER, "-" * 20, *rows, "-" * 20, total, ""])


def opened(text):
    return load(io.BytesIO(text.encode()))


def test_tables_read_together_are_those_read_one_by_one():
    text = NOISE.join(
        [table([5, 6]), table([7, 8, 9]).replace("2 Add", f"{NOISE}2 Add"), table([1])]
    )
    for damaged in (text, wrapped(text, 40), *cuts_inside_a_line(text, 40, 1)):
        log = Document(damaged.encode())
        together = read_tables(log, log.positions(perf_table.HEADER), perf_table._LAYOUT)
        alone = [read_table(one, perf_table._LAYOUT) for one in log.sections(perf_table.HEADER)]
        assert [one._asdict() | {"rows": one.rows.to_dicts()} for one in together] == [
            one._asdict() | {"rows": one.rows.to_dicts()} for one in alone
        ]


def test_each_of_several_tables_is_judged_by_itself():
    mixed = table([5, 6]).replace("2 Add INT8 NPU", "2 Add INT8 CPU")
    on_npu, on_cpu, untimed = opened(mixed + table([7, 8, 9], "CPU") + table([0] * 4))
    assert on_npu.layers["fallback"].to_list() == [False, True]
    assert on_cpu.layers["fallback"].to_list() == [False] * 3
    assert on_cpu.layers["index"].to_list() == [1, 2, 3]
    assert not untimed.has("time_us")


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(long_logs, "_BLOCK_BYTES", 2000)
    monkeypatch.setattr(long_logs, "_LONG_BYTES", 0)


@pytest.mark.parametrize("prefix", [None, *PREFIXES.values()])
@pytest.mark.sweep
def test_a_long_log_is_shortened_and_keeps_its_line_numbers(small_blocks, prefix):
    text = NOISE * 1000 + table([5, 6]) + NOISE * 1000 + table([7, 8, 9]) + NOISE * 500
    text = prefixed(text, prefix) if prefix else text
    assert long_logs.shortened(Document(text.encode()), Catalog()).doc.frame.height < 600
    first, second = opened(text)
    assert first.layers["line"].to_list() == [1003, 1004]
    assert (second.total("time_us"), second.layers["line"][0]) == (24, 2009)


def test_only_blocks_with_a_layouts_markers_are_searched(small_blocks, monkeypatch):
    searched = []
    claims = LayoutFile.claims
    monkeypatch.setattr(LayoutFile, "claims", lambda *both: searched.append(1) or claims(*both))
    timings = "Vulkan Timings:\nADD: 2 x 3 us = 6 us\nTotal time: 6 us.\n"
    (profile,) = opened(NOISE * 3000 + timings + NOISE * 3000)
    assert (profile.total("time_us"), profile.layers["line"][0]) == (6, 3002)
    assert len(searched) < 10


def test_a_table_that_is_longer_than_a_block_loses_no_row(small_blocks):
    (profile,) = opened(NOISE * 1000 + table([3] * 800) + NOISE * 1000)
    assert (profile.layers.height, profile.warnings) == (800, ())


def test_a_long_csv_loses_no_row(small_blocks):
    (profile,) = opened("name,time_us\n" + "".join(f"layer{n},2\n" for n in range(5000)))
    assert profile.total("time_us") == 10_000


def test_a_file_of_many_gzip_members():
    packed = gzip.compress(NOISE.encode()) * 3000 + gzip.compress(table([5, 6]).encode())
    assert load(io.BytesIO(packed))[0].layers["line"][0] == 3003


@pytest.mark.parametrize(
    ("files", "words"),
    [
        (
            {"meminfo": "MemTotal: 900 kB\nMemAvailable:  20480 kB\n"},
            "this machine has only 20 MiB",
        ),
        ({"memory.max": f"{30 << 20}\n", "memory.stat": f"anon {25 << 20}\n"}, "leaves only 5 MiB"),
    ],
)
def test_a_file_that_would_not_fit_is_refused(tmp_path, monkeypatch, files, words):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(memory, "_PROC", tmp_path)
    monkeypatch.setattr(memory, "_CGROUPS", tmp_path)
    assert opened(table([5, 6]))
    (tmp_path / "big.txt").write_text(table([3] * 15_000))
    with pytest.raises(InputError, match=rf"big.txt: needs about \d+ MiB.*{words}.*tail -n"):
        load(tmp_path / "big.txt")


def test_an_old_processor_is_told_what_to_install():
    program = (
        "import sys, warnings\n"
        "class Finder:\n"
        "    def find_spec(name, *_):\n"
        "        if name == 'polars':\n"
        "            warnings.warn('Missing required CPU features.', RuntimeWarning)\n"
        "sys.meta_path.insert(0, Finder)\n"
        "from edgetui.cli import main\n"
        "main()\n"
    )
    done = subprocess.run([sys.executable, "-c", program, "--demo"], capture_output=True, text=True)
    assert done.returncode == 2
    assert "pip install 'polars[rtcompat]'" in done.stderr
    assert "Traceback" not in done.stderr
