"""What Vela and TFLite Micro say about memory."""

import json
import shutil

import pytest

from edgetui.analysis import findings, timelines, totals
from edgetui.model import InputError
from edgetui.parsers import load
from support import BUILDS, SAMPLES, load_one, load_text
from support.command import run

BRANCHNET, LOG = SAMPLES / "branchnet.tflite", BUILDS / "branchnet_tflm.log"
BY_TAG = '"Unique Tag","Total ticks across all events with that tag."\nCONV_2D, 90\nADD, 10\n"total number of ticks", 100\n'


def pools(profile):
    return {one.pool.name: (one.pool.used_bytes, one.peak_bytes) for one in timelines(profile)}


def verdict(*arguments):
    return json.loads(run("check", *arguments, "--json").out)["profiles"][0]["budgets"][0]["status"]


@pytest.mark.parametrize(
    ("folder", "expected", "flash"),
    [
        ("performance", {"SRAM": (39_808, 39_808)}, 7344),
        ("size", {"SRAM": (37_440, 37_440)}, 7280),
        ("dedicated", {"SRAM": (13_200, 13_200), "DRAM": (10_240, 10_240)}, 3344),
        ("vela4", {"SRAM": (12_976, 12_976)}, 3280),
    ],
)
@pytest.mark.sweep
def test_an_output_folder_is_one_profile(folder, expected, flash):
    (profile,) = load(BUILDS / folder)
    assert (pools(profile), totals(profile).flash_bytes) == (expected, flash)
    assert profile.warnings == ()
    assert verdict(BUILDS / folder, "--max-flash", f"{flash}B") == "unknown"
    assert verdict(BUILDS / folder, "--max-flash", "128KiB") == "pass"
    assert verdict(BUILDS / folder, "--max-flash", f"{flash - 1}B") == "fail"


def test_without_joining_the_console_the_csv_and_the_debug_file_stay_apart():
    assert len(load(BUILDS / "performance", join=False)) == 3


def test_flash_without_the_compiled_model_is_a_lower_bound():
    console = BUILDS / "size" / "console.txt"
    assert verdict(console, "--max-flash", "5KiB") == "unknown"
    assert verdict(console, "--max-flash", "4KiB") == "fail"
    other = BUILDS / "performance" / "console.txt"
    assert verdict(console, "--baseline", other, "--max-flash-growth", "0%") == "unknown"


def test_sram_and_dram_have_a_budget_each():
    build = BUILDS / "dedicated"
    assert verdict(build, "--max-ram", "13200B") == "pass"
    assert verdict(build, "--max-ram", "13199B") == "fail"
    assert verdict(build, "--max", "dram=11456B") == "pass"
    assert verdict(build, "--max", "DRAM=11KiB") == "fail"


def test_in_shared_sram_a_budget_needs_room_for_the_interpreter():
    assert verdict(BUILDS / "size", "--max-ram", "37440B") == "unknown"
    assert verdict(BUILDS / "size", "--max-ram", "40KiB") == "pass"


def test_each_layer_stands_at_its_own_time():
    (profile,) = load(BUILDS / "size")
    slots = [epoch // 2 for epoch in profile.layers["epoch"]]
    # The last additions work in place, so their results are born before they run.
    assert slots == list(range(11))


def test_the_debug_file_has_the_layers_and_the_plan_of_the_console():
    (debug,), (console,) = (
        load(BUILDS / "performance" / name) for name in ("branchnet_debug.xml", "console.txt")
    )
    columns = ["name", "op", "kernel", "unit", "cycles", "macs", "sram_cycles", "epoch"]
    assert debug.layers[columns].equals(console.layers[columns])
    assert pools(debug) == pools(console)
    text = (BUILDS / "performance" / "branchnet_debug.xml").read_text()
    with pytest.raises(InputError, match="cut off"):
        load_text(text[: len(text) // 2])
    with pytest.raises(InputError, match="damaged table"):
        load_text(text.replace('"0x0"', '"zero"'))


@pytest.mark.parametrize(
    ("folder", "expected"),
    [("size", [37_440]), ("vela4", [12_976]), ("dedicated", [13_200, 10_240])],
)
def test_a_compiled_model_alone_counts_its_scratch_once(folder, expected):
    (profile,) = load(*(BUILDS / folder).glob("*_vela.tflite"))
    assert [pool.used_bytes for pool in profile.pools] == expected


def test_a_compiled_model_joins_only_its_own_build(tmp_path):
    with pytest.raises(InputError, match="another build"):
        load(BUILDS / "size" / "console.txt", BUILDS / "performance" / "branchnet_vela.tflite")
    for name in ("a", "b"):
        shutil.copytree(BUILDS / "size", tmp_path / name)
    with (tmp_path / "b" / "branchnet_vela.tflite").open("ab") as model:
        model.write(bytes(1000))
    profiles = load(tmp_path / "a", tmp_path / "b")
    assert [totals(one).flash_bytes for one in profiles] == [7280, 8280]


def test_a_console_with_only_the_allocation_opens_and_joins(tmp_path):
    text = (BUILDS / "size" / "console.txt").read_text()
    text = text[: text.index("Performance for")] + text[text.index("Network summary") :]
    assert pools(load_one(text)) == {"SRAM": (37_440, 37_440)}
    shutil.copytree(BUILDS / "size", tmp_path / "build")
    (tmp_path / "build" / "console.txt").write_text(text)
    (profile,) = load(tmp_path / "build")
    assert profile.has("cycles") and pools(profile) == {"SRAM": (37_440, 37_440)}


def test_two_builds_in_one_log_keep_their_own_tables():
    texts = [(BUILDS / name / "console.txt").read_text() for name in ("size", "vela4")]
    assert [one.pools[0].used_bytes for one in load_text("".join(texts))] == [37_440, 12_976]


def test_a_table_that_lacks_a_row_of_the_peak_is_left_out():
    lines = (BUILDS / "size" / "console.txt").read_text().splitlines(keepends=True)
    profile = load_one("".join(one for one in lines if not one.rstrip().endswith(": conv_1")))
    assert profile.pools == () and "not whole" in profile.warnings[0]


@pytest.mark.parametrize("before", ["", BY_TAG, "CONV_2D took 90 ticks (0 ms).\n"])
def test_the_allocators_report_alone_or_after_any_table(before):
    profile = load_one(before + LOG.read_text())
    assert profile.ram == {"activations": 35_712, "persistent": 3664}
    assert profile.ram_bounds is None


@pytest.mark.parametrize("before", ["", BY_TAG])
def test_with_the_model_the_measured_tail_replaces_the_estimate(tmp_path, before):
    log = tmp_path / "serial.log"
    log.write_text(before + LOG.read_text())
    (profile,) = load(log, BRANCHNET)
    assert profile.ram == {"activations": 35_712, "persistent": 3664}
    assert (pools(profile), profile.layers.height) == ({"arena": (35_712, 31_104)}, 11)
    assert profile.facts.get("ticks of CONV_2D") == (90 if before else None)
    assert verdict(log, BRANCHNET, "--max-ram", "39376B") == "pass"


def test_rows_in_run_order_get_the_plan_too(tmp_path):
    ops = load(BRANCHNET)[0].layers["op"]
    log = tmp_path / "serial.log"
    log.write_text("".join(f"{op} took {n} ticks (0 ms).\n" for n, op in enumerate(ops, 1)))
    (profile,) = load(log, BRANCHNET)
    assert profile.total("ticks") == 66 and pools(profile) == {"arena": (35_712, 31_104)}
    assert "persistent (estimate)" in profile.ram


@pytest.mark.parametrize(
    ("head", "counted"), [(35_720, 35_720), (40_000, 40_000), (29_376, 35_712)]
)
def test_of_two_heads_the_larger_counts(tmp_path, head, counted):
    log = tmp_path / "serial.log"
    log.write_text(LOG.read_text().replace("35712", str(head)).replace("39376", str(head + 3664)))
    (profile,) = load(log, BRANCHNET)
    assert profile.ram["activations"] == counted
    assert bool(profile.warnings) == (head != 35_720)


def test_the_log_of_another_model_is_refused():
    with pytest.raises(InputError, match="tensors, and the log"):
        load(LOG, SAMPLES / "keynet_int8.tflite")


def test_a_report_that_is_cut_or_has_a_small_head_passes_no_tight_budget(tmp_path):
    log, text = tmp_path / "serial.log", LOG.read_text()
    log.write_text("".join(text.splitlines(keepends=True)[:2]))
    assert verdict(log, "--max-ram", "1MiB") == "unknown"
    log.write_text(text.replace("35712", "336").replace("39376", "4000"))
    assert verdict(log, "--max-ram", "4000B") == "unknown"
    assert verdict(log, "--max-ram", "8000B") == "pass"


@pytest.mark.parametrize(
    ("line", "head", "missing"),
    [
        ("Failed to resize buffer. Requested: 35712, available 30000, missing: 5712", 35_712, 5712),
        ("Arena size is too small for all buffers. Needed 35712 but only 35000 was available.", 35_712, 712),
        ("Failed to allocate tail memory. Requested: 96, available 4294967288, missing: 104", None, 104),
    ],
)  # fmt: skip
def test_an_arena_that_was_too_small(tmp_path, line, head, missing):
    log = tmp_path / "serial.log"
    log.write_text(f"booting\r\n{line}\r\nAllocateTensors() failed\r\n")
    (profile,) = load(log)
    assert (profile.ram.get("activations"), profile.facts["arena_missing_bytes"]) == (head, missing)
    assert verdict(log, "--max-ram", "1MiB") == "unknown"
    finding = findings(load(log, BRANCHNET)[0])[0]
    assert (finding.id, finding.severity) == ("arena-too-small", "problem")
    assert f"kTensorArenaSize to {43008 if head else 53248}" in finding.advice
    assert findings(load_one(log.read_text() + LOG.read_text())) == ()
