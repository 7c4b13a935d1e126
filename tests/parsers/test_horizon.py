import json
import re

import pytest

from edgetui.model import NoLayersError, OutputCosine
from edgetui.parsers import load
from support import SAMPLES, corpus, layer, load_one, load_text
from support.damage import HARMLESS

H6 = """\
+-------------+-------------+------+-----------+-------------------+------------------+------------------+
| Node        | NodeType    | ON   | Threshold | Calibrated Cosine | Quantized Cosine | Output Data Type |
+-------------+-------------+------+-----------+-------------------+------------------+------------------+
| /a/Conv     | Conv        | BPU  | 2.5       | 0.999000          | 0.0              | si8              |
| ...b/Exp    | Exp         | --   | 11.5      | 0.950000          | --               | --               |
| /c/Add      | Reshape+Add | BPU  | 7.0       | 0.940000          | -0.25            | si16             |
| /d/TopK     | TopK        | CPU  | --        | 0.930000          | 0.91             | f32              |
+-------------+-------------+------+-----------+-------------------+------------------+------------------+
+------------+-------------------+------------------+
| TensorName | Calibrated Cosine | Quantized Cosine |
+------------+-------------------+------------------+
| boxes      | 0.930000          | 0.91             |
+------------+-------------------+------------------+
FPS=500.0, latency = 2000.0 us, DDR = 4096 bytes (see net.html)
"""
H7 = """\
+---------+----------+------+------------------+
| Node    | NodeType | ON   | Output Data Type |
+---------+----------+------+------------------+
| /a/Conv | Conv     | BPU  | si8              |
| /a/Mul  | HzSwish  | NULL | si8              |
+---------+----------+------+------------------+
+------+-------+-------+-----------+
| NAME | TYPE  | SHAPE | DATA_TYPE |
"""
OUTPUTS = """\
The quantify model output:
=========
Node   Cosine Similarity  L1 Distance  L2 Distance  Chebyshev Distance
---------
probs  0.970000           0.100000     0.010000     0.500000
"""
END = "End to Horizon NN Model Convert.\n"
ESTIMATES = """\
Start to compile the model with march bayes-e.
FPS=1000.0, latency = 1000.0 us, DDR = 300 bytes   (see net_subgraph_0.html)
FPS=4000.0, latency = 250.5 us, DDR = 20 bytes   (see net_subgraph_1.html)
"""
NODES = [
    ("stem", "BPU", "id(0)", "HzSQuantizedConv"),
    ("probs", "CPU", "--", "Softmax"),
    ("tail", "BPU", "id(1)", "HzQuantizedPad"),
]


def mapper(titles=(), *cells, after=OUTPUTS + END):
    rows = [("Node", "ON", "Subgraph", "Type", *titles)]
    rows += [(*node, *more) for node, more in zip(NODES, cells or [()] * 3, strict=True)]
    head, *body = ("".join(cell.ljust(20) for cell in row).rstrip() for row in rows)
    return "\n".join(["=" * 80, head, "-" * 80, *body, after])


FIGURES = ("Cosine Similarity", "Threshold")
H2 = mapper(FIGURES, ("0.990000", "0.500000"), ("0.970000", "--"), ("0.960000", "4.000000"))
LONE = mapper(
    (*FIGURES, "In/Out DataType"),
    ("", "0.500000", "int8/int32"),
    ("0.970000", "", "float/float"),
    ("", "6.000000", "int8/int8"),
)


def column(profile, name):
    return profile.layers[name].to_list()


def test_hb_compile_keeps_both_cosines_and_leaves_gaps_null():
    profile = load_one(H6)
    assert column(profile, "cosine") == [0.0, None, -0.25, 0.91]
    assert column(profile, "calibrated_cosine") == [0.999, 0.95, 0.94, 0.93]
    assert profile.has("quantized_cosine") and profile.has("calibrated_cosine")
    assert column(profile, "threshold") == [2.5, 11.5, 7.0, None]
    assert column(profile, "unit") == ["BPU", None, "BPU", "CPU"]
    assert column(profile, "fallback") == [False, False, False, True]
    assert column(profile, "dtype") == ["si8", None, "si16", "f32"]
    assert column(profile, "op_family")[2] == "elementwise"
    assert profile.outputs == (OutputCosine("boxes", 0.91),)
    assert (profile.latency_us, profile.warnings) == (2000, ())
    assert "latency_us" in profile.traits.estimates


def test_without_quantized_cosines_the_calibrated_ones_are_the_series():
    profile = load_one(re.sub(r"\| (0\.0|-0\.25|0\.91) ", "| -- ", H6))
    assert column(profile, "cosine") == [0.999, 0.95, 0.94, 0.93]
    assert profile.outputs == (OutputCosine("boxes", 0.93),)


def test_hb_compile_without_calibration():
    prefix = "2026-01-02 03:04:05,678 file: x.py func: x line No: 9 "
    profile = load_one("".join(prefix + line for line in H7.splitlines(True)))
    assert column(profile, "unit") == ["BPU", None]
    assert not profile.has("cosine")
    assert profile.warnings == ()


def test_a_progress_bar_inside_the_table_is_passed_over():
    profile = load_one(H6.replace("| /c/", "step: 50%|##  | 1/2 [00:01]\n| /c/"))
    assert (profile.layers.height, profile.warnings) == (4, ())


@pytest.mark.parametrize(
    ("titles", "cells", "expected"),
    [
        ((), (), {"cosine": None, "dtype": None}),
        (FIGURES, ("0.990000", "3.000000"), {"cosine": 0.99, "threshold": 3}),
        (("In/Out DataType",), ("int8/int32",), {"dtype": "int8", "output_dtype": "int32"}),
        ((*FIGURES, "In/Out DataType"), ("", "", "int8/int8"), {"cosine": None, "dtype": "int8"}),
        ((*FIGURES, "DataType"), ("--", "1.0", "int16"), {"cosine": None, "threshold": 1}),
        ((*FIGURES, "DataType"), ("nan", "--", "float"), {"cosine": None, "invalid": "nan"}),
        (("Core", *FIGURES[::-1]), ("c0", "3.0", "0.5"), {"core": "c0", "cosine": 0.5}),
    ],
)
@pytest.mark.parametrize("damage", ["crlf", "collapsed"])
def test_hb_mapper_layouts(titles, cells, expected, damage):
    profile = load_one(HARMLESS[damage](mapper(titles, *[cells] * 3)))
    assert expected.items() <= layer(profile, "stem").items()
    assert column(profile, "subgraph") == [0, None, 1]
    assert column(profile, "fallback") == [False, True, False]
    assert column(profile, "op_family") == ["conv", "softmax", "layout"]
    assert profile.outputs == (OutputCosine("probs", 0.97),)
    assert profile.warnings == ()


def test_a_lone_number_goes_by_its_position():
    profile = load_one(LONE)
    assert column(profile, "cosine") == [None, 0.97, None]
    assert column(profile, "threshold") == [0.5, None, 6]
    assert profile.warnings == ()


@pytest.mark.parametrize("gap", [" ", "  ", "\t"])
def test_a_lone_number_without_its_position_is_not_guessed(gap):
    profile = load_one(re.sub(r"  +", gap, LONE))
    assert column(profile, "cosine") == [None] * 3
    assert column(profile, "threshold") == [None, None, 6]
    assert column(profile, "dtype") == ["int8", "float", "int8"]
    (warning,) = profile.warnings
    assert "line 4" in warning and "2 in all" in warning


def test_the_latency_is_the_sum_of_the_subgraphs():
    profile = load_one(ESTIMATES + H2)
    assert profile.latency_us == 1250.5
    assert profile.facts["subgraph_1_latency_us"] == 250.5
    assert profile.facts["ddr_traffic_bytes"] == 320
    assert profile.facts["latency_note"] == "BPU only; leaves out 1 CPU node"
    assert profile.facts["device"] == "bayes-e"


def test_estimates_for_only_some_subgraphs_are_no_latency():
    profile = load_one(ESTIMATES.splitlines(True)[-1] + H2)
    assert profile.latency_us is None
    assert "1 of 2 subgraphs" in profile.warnings[0]


def test_each_build_of_a_log_keeps_its_own_figures():
    failed = "Start hb_mapper....\nFPS=1.0, latency = 9.0 us (see net_subgraph_7.html)\n"
    first = "Start hb_mapper....\n" + ESTIMATES + H2 + "output_model_file_prefix: one\n"
    second = ESTIMATES.replace("250.5", "500.0") + H2.replace("0.990000", "0.880000")
    a, b, c = load_text(failed + first + second + H6)
    assert (a.name, a.latency_us, column(a, "cosine")[0]) == ("one", 1250.5, 0.99)
    assert (b.latency_us, column(b, "cosine")[0]) == (1500, 0.88)
    assert c.latency_us == 2000


def test_a_table_printed_twice_is_one_profile():
    assert load_one(H2 + H2).layers.height == 3


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (H6[: H6.index("| /d/")], 3),
        (H6[: H6.index("0.91") + 3], 3),
        (H2[: H2.index("tail")], 2),
        (H2[: H2.index("0.960000") + 3], 2),
        (ESTIMATES + mapper(after=""), 3),
    ],
)
def test_a_cut_off_table_opens_with_a_warning(text, rows):
    profile = load_one(text)
    assert (profile.layers.height, profile.partial) == (rows, True)
    assert any("cut off" in warning for warning in profile.warnings)


@pytest.mark.parametrize("text", [H6.replace("-0.25", "-0.x5"), H2.replace("0.960000", "0.9x0000")])
def test_a_broken_row_is_named(text):
    assert load_one(text).warnings == ("line 6: a row cannot be read and is left out",)


def test_an_output_without_a_cosine_is_named():
    profile = load_one(mapper(after=OUTPUTS.replace("0.970000", "nan") + END))
    assert profile.outputs == ()
    assert profile.warnings == ("line 11: output probs has no cosine",)


def test_an_output_cut_inside_its_cosine_proves_nothing():
    profile = load_one(mapper(after=OUTPUTS[: OUTPUTS.index("70000")]))
    assert (profile.outputs, "accuracy" in profile.unproven) == ((), True)


def test_a_wrapped_table_is_put_together_again():
    wrapped = "\n".join(f"{line[:75]}\n{line[75:]}".strip() for line in H2.splitlines())
    columns = ("name", "unit", "cosine", "dtype")
    assert load_one(wrapped).layers[columns].equals(load_one(H2).layers[columns])


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("norm_type: data_scale|scale_value: '0.5'|mean_value: 9", (0, 127.5)),
        ("norm_type: data_mean|mean_value: 100 110 120", (-120, 155)),
        ("norm_type: data_mean_and_scale|mean_value: [5, 0, 0]|scale_value: 2,", (-10, 510)),
        ("norm_type: data_mean_and_std|mean_value: [127.5]|std_value: [127.5]", (-1, 1)),
        ("norm_type: no_preprocess", (0, 255)),
        ("norm_type: data_scale", None),
        ("scale_value: 0.5", None),
        ("norm_type: data_std|std_value: 0", None),
        ("norm_type: no_preprocess|input_type_train: featuremap", None),
        ("input_name: a|input_name: b|norm_type: no_preprocess|input_type_train: rgb", None),
    ],
)
def test_input_range(settings, expected):
    text = H6 + "input_type_train : rgb\n" + settings.replace("|", "\n")
    assert load_one(text).input_range == expected


def times(ms):
    return {"avg_time": ms, "max_time": 2 * ms, "min_time": ms / 2}


def profiler(entries, threads=1, **more):
    head = {
        "perf_result": {"FPS": 250.0, "average_latency": 4.0},
        "running_condition": {"model_name": "net", "frame_count": 50, "thread_num": threads},
    }
    return f"{json.dumps(head, indent=1)}\n***\n{json.dumps({'model_latency': entries, **more})}"


def test_the_boards_profile():
    names = ("BPU_net_subgraph_2", "Preprocess", "Softmax_out", "net_input_layout_convert")
    profile = load_one(profiler(dict(zip(names, map(times, (3, 0.1, 0.5, 0.25)), strict=True))))
    assert profile.layers.select("unit", "op_family", "role", "fallback", "time_us").rows() == [
        ("BPU", "other", "compute", False, 3000),
        ("CPU", "io", "io", False, 100),
        ("CPU", "softmax", "compute", True, 500),
        ("CPU", "layout", "compute", False, 250),
    ]
    assert profile.layers.select("subgraph", "time_min_us", "time_max_us").row(0) == (2, 1500, 6000)
    assert (profile.name, profile.latency_us, profile.runs) == ("net", 4000, 50)
    assert not profile.traits.run_order
    assert not profile.traits.estimates


@pytest.mark.parametrize("total", [{"Total": times(3)}, {}])
def test_j6_stages_count_once(total):
    stages = {"Stage1-GenerateBpuTask": times(0.5), "Stage2-BpuCoreProcess": times(2.5)}
    entries = {"Node-0-BPU-net_bpu_segment_0": stages | total, "Node-1-CPU-TopK_9": times(1)}
    profile = load_one(profiler(entries, threads=4))
    assert profile.layers.select("op", "unit", "time_us", "bpu_core_us").rows() == [
        ("Subgraph", "BPU", 3000, 2500),
        ("TopK", "CPU", 1000, None),
    ]
    assert not profile.traits.sum_is_latency


def test_entries_short_of_the_boards_totals_give_a_warning():
    totals = {"BPU_inference_time_cost": times(3), "CPU_inference_time_cost": times(1)}
    profile = load_one(profiler({"BPU_net_subgraph_0": times(3)}, chip_latency=totals))
    assert "3,000 us" in profile.warnings[0] and "4,000 us" in profile.warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("$ hrt_model_exec model_info --model_file a.bin\n", "--profile_path"),
        ("2026-01-02 03:04:05,678 INFO Start hb_compile...\nERROR no such file\n", "ends before"),
        (H2[H2.index("stem") :], "without its header"),
        (H6[H6.index("| /a/") :], "without its header"),
        (H2[: H2.index("stem")], "without one readable row"),
        (profiler({}), "without model_latency"),
    ],
)
def test_files_without_layers_are_refused(text, cause):
    with pytest.raises(NoLayersError, match=cause):
        load_text(text)


def test_the_samples():
    (pallet,) = load(SAMPLES / "horizon_palletnet_wrong_input_range.log")
    assert (column(pallet, "threshold")[0], pallet.input_range) == (255, (0, 1))
    assert sum(pallet.ram.values()) == pallet.facts["min_memory_bytes"]
    (lanes,) = load(SAMPLES / "horizon_lanenet_cpu_subgraphs.log")
    assert (sum(column(lanes, "fallback")), lanes.latency_us) == (4, 5863.8)


def test_a_real_pasted_hb_compile_log():
    (profile,) = load(corpus("horizon/hb_compile_yolo11n_pasted.log"))
    assert (profile.layers.height, profile.latency_us, profile.warnings) == (254, 1083.3, ())
    assert profile.layers["cosine"].min() == -0.332171
    assert profile.outputs == (OutputCosine("output0", 0.9825),)
    assert profile.input_range == (0, 1)
    assert sum(profile.ram.values()) == 9899048
    assert profile.facts["hb_compile_version"] == "3.5.3"


@pytest.mark.parametrize(
    ("name", "rows", "fallbacks", "lowest", "latency_us", "outputs"),
    [
        ("ultra_checker_docs_interleaved.txt", 38, 21, None, None, 0),
        ("x3_checker_yolov8n_cpu.log", 117, 9, None, None, 0),
        ("x3_makertbin_rwkv_many_cpu.log", 91, 81, 0.961216, 1553.9, 2),
        ("x3_makertbin_yolov8n_cpu.log", 130, 9, 0.997709, None, 6),
        ("x5_checker_repvgg_inout.txt", 31, 1, None, None, 0),
        ("x5_checker_yolov8n_no_cosine.log", 187, 1, None, 38554.3, 0),
        ("x5_makertbin_repvgg_low_cosine.txt", 47, 1, 0.700676, None, 1),
        ("x5_makertbin_yolo13n_cut_names.log", 618, 0, 0.61471, 41232, 6),
        ("x5_makertbin_yolov8n_cpu_softmax.log", 210, 1, 0.965948, 7714, 1),
        ("x5_makertbin_yolov8n_seg_blank_cells.txt", 195, 0, 0.858073, 5296, 0),
        ("hrt_profiler_docs.log", 5, 2, None, 11506.142616, 0),
    ],
)
def test_real_logs(name, rows, fallbacks, lowest, latency_us, outputs):
    text = corpus(f"horizon/{name}").read_text(encoding="utf-8")
    for profile in map(load_one, (text, HARMLESS["collapsed"](text))):
        layers = profile.layers
        assert (layers.height, layers["fallback"].sum()) == (rows, fallbacks)
        assert (layers["cosine"].min(), profile.latency_us) == (lowest, latency_us)
        # One paste stops before the table of outputs.
        assert (len(profile.outputs), len(profile.warnings)) == (outputs, "blank_cells" in name)
