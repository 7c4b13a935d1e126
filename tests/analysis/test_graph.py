"""What follows from edges and from a model's nodes."""

import pytest

from edgetui.analysis import compare, findings, ranked_layers
from edgetui.analysis.graph import dataflow_order, flow
from edgetui.parsers import load
from support import MADE, SAMPLES, field, layer, profile_of
from support.graphs import FORKNET_LOG, linked


def producers(profile, name):
    indexes = flow(profile).producers(layer(profile, name)["index"])
    return {profile.layers["name"][profile.position(index)] for index in indexes}


def test_an_rknn_log_gives_a_skip_connection():
    build = load(FORKNET_LOG)[0]
    assert producers(build, "/stage1/block/Add") == {"/stage1/Split", "/stage1/block/conv2/Conv"}
    assert build.edges["inferred"].all()


@pytest.mark.parametrize(
    ("files", "reader", "writer"),
    [
        ([SAMPLES / "st_leafspot_h7_c_info.json"], "conv2d_4", "conv2d_3"),
        ([SAMPLES / "st_trailseg_n6_c_info.json"], "epoch_4", "epoch_3"),
        ([MADE / "horizon_quant_info.json"], "/head/Conv", "/stem/act/Mul"),
        (
            sorted(SAMPLES.glob("tensorrt_pose_int8_*")),
            "Reformatting CopyNode for Output Tensor 0 to /stem/pool/MaxPool",
            "/stem/pool/MaxPool",
        ),
    ],
)
def test_edges_that_a_report_states_are_not_inferred(files, reader, writer):
    (profile,) = load(*files)
    assert producers(profile, reader) == {writer}
    assert not profile.edges["inferred"].any()


def test_cosine_lost_is_against_the_worst_input_not_the_row_before():
    rows = [{"cosine": cosine} for cosine in (0.99, 0.5, 0.98, 0.6)]
    profile = linked(rows, [(1, 2), (1, 3), (2, 4), (3, 4)])
    assert ranked_layers(profile)["cosine_lost"].to_list() == [0.01, 0.49, 0.01, -0.1]


def test_rows_without_run_order_follow_the_dataflow():
    profile = linked([{}] * 3, [(3, 1), (1, 2)], traits={"run_order": False})
    assert dataflow_order(profile) == [3, 1, 2]


def test_time_lost_is_against_the_rate_that_the_unit_reaches_elsewhere():
    fast = {"op": "Conv", "unit": "NPU", "macs": 1_000_000, "time_us": 10}
    slow, elsewhere = fast | {"time_us": 50}, fast | {"unit": "CPU", "time_us": 500}
    layers = ranked_layers(profile_of(*[fast] * 4, slow, elsewhere))
    assert layers["gmacs_per_s"].to_list() == [100] * 4 + [20, 2]
    assert layers["lost_us"].to_list() == [0] * 4 + [40, None]


def test_layers_pair_through_nodes_several_to_several_and_the_deltas_add_up():
    def side(*layers):
        rows = [{"name": name, "source_nodes": nodes, "time_us": us} for name, nodes, us in layers]
        return profile_of(*rows)

    a = side(("p", "conv;relu", 10), ("q", "add", 3), ("r", "pool", 5))
    b = side(("x", "conv", 4), ("y", "relu;add", 2), ("z", "pool", 6), ("extra", None, 1))
    comparison = compare(a, b)
    assert comparison.pairs["match", "time_us_a", "time_us_b"].rows() == [
        ("nodes", 13, 6),
        ("nodes", 5, 6),
        ("only-B", None, 1),
    ]
    assert comparison.delta == 13 - 18


def test_padding_that_sets_the_peak_is_named():
    build = load(field("builds/yolov10s_rk3588.log"))[0]
    (finding,) = [one for one in findings(build) if one.id == "layout-padding"]
    assert "/model.23/Sigmoid_output_0-rs" in finding.message
    assert "672,000 values in 41.0 MiB" in finding.message


def test_a_buffer_has_its_logical_and_its_stored_size():
    buffers = load(FORKNET_LOG)[0].buffers
    split = buffers.filter(name="/stage1/Split_output_1").row(0, named=True)
    # Eight channels are stored in two groups of sixteen.
    assert (split["logical_bytes"], split["size_bytes"]) == (8 * 24 * 24, 32 * 24 * 24)
