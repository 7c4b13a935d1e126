"""Details of layouts whose totals are in tests/made/expected.json, and how they end when cut."""

import gzip

import pytest

from edgetui.parsers import load
from support import MADE, layer, load_one, load_text


def text_of(name):
    return (MADE / name).read_text(encoding="utf-8")


def test_linting_gives_each_op_its_waits_and_resources():
    (profile,) = load(MADE / "snpe_linting.txt")
    row = layer(profile, "/stem/Conv")
    assert (row["wait_cycles"], row["overlap_cycles"], row["resources"]) == (
        40,
        120000,
        "HVX, HMX, DMA",
    )
    assert profile.layers.height == 5


def test_perf_counts_are_in_the_order_of_execution():
    orders = [
        load(MADE / f"openvino_perf_counts{ending}")[0].layers["name"].to_list()
        for ending in (".json", "_print.txt", "_pprint.txt")
    ]
    assert orders[0] == orders[1] == orders[2] != sorted(orders[0])


@pytest.mark.parametrize(
    "name",
    ["openvino_perf_counts_pprint.txt", "openvino_perf_counts.json", "espdl_chip_profile.log"],
)
def test_a_layout_that_lacks_its_last_lines_is_partial(name):
    assert load_one("".join(text_of(name).splitlines(True)[:-8])).partial


def test_the_last_block_of_a_cut_viewer_text_passes_no_budget():
    assert (
        "time"
        in load_one(
            "".join(text_of("qnn_viewer_execute_stat_blocks.txt").splitlines(True)[:-7])
        ).unproven
    )


def test_a_chips_table_is_in_run_order_if_its_total_comes_last():
    assert not load(MADE / "espdl_chip_profile.log")[0].traits.run_order
    rows = ["module summary", "name | type | latency", "a | Conv | 7cycle", "total | | 7cycle"]
    (profile,) = load_text("".join(f"I (1) dl::Model: | {row} |\n" for row in rows))
    assert (profile.traits.run_order, profile.cost, profile.warnings) == (True, "cycles", ())


def test_a_row_that_is_missing_among_many_equal_ones_is_noticed():
    lines = gzip.decompress((MADE / "vela_console_many_rows.txt.gz").read_bytes()).splitlines(True)
    row = next(n for n, line in enumerate(lines) if b" NPU " in line and b" 768 " in line)
    assert load_one(b"".join(lines[:row] + lines[row + 1 :])).partial


def test_a_weight_has_the_size_in_which_it_is_stored():
    (profile,) = load(MADE / "onnx_qdq_weights.onnx")
    assert layer(profile, "stem")["weight_bytes"] == 288


def test_an_unknown_operator_has_unknown_macs_and_a_warning(tmp_path):
    data = (MADE / "onnx_matmul_nbits.onnx").read_bytes().replace(b"MatMulNBits", b"OwnOperator")
    (tmp_path / "a.onnx").write_bytes(data)
    (profile,) = load(tmp_path / "a.onnx")
    assert profile.layers.filter(op="OwnOperator")["macs"].to_list() == [None]
    assert "1 operator (OwnOperator) are unknown" in profile.warnings[0]
