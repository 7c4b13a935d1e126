"""OpenVINO's execution graph. The file here is synthetic."""

import pytest

from edgetui.model import InputError
from edgetui.parsers import load
from support import field, layer, load_one

PORT = '<port id="0" precision="FP32"><dim>1</dim><dim>8</dim></port>'
LAYERS = [("x", "Input", 0, "not_executed", ""), ("head", "Softmax", 3, 4, "head"), ("w", "Const", 1, "not_executed", "w"), ("stem", "Convolution", 2, 30, "stem,relu")]  # fmt: skip
GRAPH = (
    '<?xml version="1.0"?>\n<net name="n" version="11"><layers>'
    + "".join(
        f'<layer id="{n}" name="{name}" type="{op}"><data execOrder="{order}" execTimeMcs="{us}" '
        f'originalLayersNames="{nodes}" primitiveType="jit_avx2_f32" /><output>{PORT}</output></layer>\n'
        for n, (name, op, order, us, nodes) in enumerate(LAYERS)
    )
    + "</layers><edges>"
    + "".join(f'<edge from-layer="{a}" from-port="0" to-layer="{b}" />' for a, b in ((0, 3), (2, 3), (3, 1)))
    + "</edges></net>"
)  # fmt: skip
COUNTERS = (
    "layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms)\n"
    "stem;EXECUTED;Convolution;jit_avx2_f32;0.02;0.02\nhead;EXECUTED;Softmax;jit_avx2_f32;0.01;0.01\n"
    "Total;;;;0.03;0.03\n"
)


def test_it_has_times_shapes_edges_and_source_nodes():
    profile = load_one(GRAPH)
    assert profile.layers["name", "time_us"].rows() == [("x", 0), ("stem", 30), ("head", 4)]
    stem = layer(profile, "stem")
    assert (stem["output_shapes"], stem["source_nodes"]) == ("(1,8)", "stem;relu")
    edges = profile.edges["producer_index", "consumer_index", "size_bytes"].rows()
    assert edges == [(1, 2, 32), (2, 3, 32)]


def test_it_joins_the_counters_of_its_own_build(tmp_path):
    (tmp_path / "graph.xml").write_text(GRAPH)
    (tmp_path / "counters.csv").write_text(COUNTERS * 3)
    (profile,) = load(tmp_path)
    assert (profile.runs, profile.total("time_us"), profile.edges.height) == (3, 30, 1)
    (tmp_path / "counters.csv").write_text(COUNTERS.replace("f32", "I8"))
    assert "have other kernels" in load(tmp_path)[1].warnings[0]


def test_without_counters_it_has_no_times():
    profile = load_one(
        GRAPH.replace('Mcs="30"', 'Mcs="not_executed"').replace('Mcs="4"', 'Mcs="not_executed"')
    )
    assert profile.total("time_us") is None and layer(profile, "stem")["role"] == "compute"


@pytest.mark.parametrize("text", [GRAPH[:400], GRAPH.replace('"30"', '"soon"')])
def test_damage_is_refused(text):
    with pytest.raises(InputError, match="execution graph"):
        load_one(text)


def test_a_real_graph():
    (profile,) = load(field("made/openvino_exec_graph.xml"))
    assert (profile.total("time_us"), (profile.layers["time_us"] > 0).sum()) == (1187, 40)
