"""RKNN's accuracy_analysis, in every layout."""

import pytest

from edgetui.model import OutputCosine
from edgetui.parsers import load
from support import SAMPLES, corpus, layer, load_one, load_text

OLDEST = """\
layer_name      quant_error           runtime_error
             entire   per_layer    simu_err  golden_err
-------------------------------------------------------
image        1.000000  1.000000
stem         0.910000  0.920000    0.940000  0.930000
scores       -0.100000  0.000000    0.990000  -0.200000
"""
TAGGED = """\
layer_name      simulator_error        runtime_error
               entire    single     entire   single_sim
-------------------------------------------------------
[Input] image   1.000000  1.000000
[Conv] fused
[Relu] stem     0.910000  0.920000    0.930000  0.940000
[Conv] scores   0.810000  0.820000    0.830000  0.840000
"""
SIMULATOR = """\
layer_name          simulator_error
                entire          single
               cos   euc       cos   euc
----------------------------------------
[Input] image  1.00000 | 0.0     1.00000 | 0.0
[Relu] stem    0.91000 | 12.5    0.92000 | 1.5e+03
"""
BOARD = """\
layer_name          simulator_error                 runtime_error
                entire          single          entire        single_sim
               cos   euc       cos   euc       cos   euc      cos   euc
------------------------------------------------------------------------
[Input] image  1.00000 | 0.0   1.00000 | 0.0
[Relu] stem    0.91000 | 1.0   0.92000 | 2.0   0.93000 | 3.0   0.94000 | 4.0
[Conv] scores  0.81000 | 1.0   0.82000 | 2.0   0.83000 | 3.0   0.84000 | 4.0
"""
SERIES = (
    "simulator_cosine",
    "simulator_single_cosine",
    "runtime_cosine",
    "runtime_vs_simulator_cosine",
)


@pytest.mark.parametrize("text", [OLDEST, TAGGED, BOARD], ids=["oldest", "tagged", "distances"])
def test_each_series_is_found_by_its_title(text):
    profile = load_one(text)
    stem = layer(profile, "stem")
    assert [stem[name] for name in SERIES] == [0.91, 0.92, 0.93, 0.94]
    assert stem["cosine"] == 0.93
    assert profile.warnings == ()


def test_gaps_in_the_boards_series_stay_gaps():
    profile = load_one(TAGGED)
    assert profile.layers["cosine"].to_list() == [None, None, 0.93, 0.83]
    assert profile.layers["op"].to_list() == ["Input", "Conv", "Relu", "Conv"]
    assert profile.outputs == (OutputCosine("scores", 0.83),)


def test_zero_and_negative_cosines_are_values():
    scores = layer(load_one(OLDEST), "scores")
    assert (scores["cosine"], scores["simulator_single_cosine"]) == (-0.2, 0)


def test_without_a_board_the_simulator_gives_the_cosine():
    profile = load_one(SIMULATOR)
    stem = layer(profile, "stem")
    assert (stem["cosine"], stem["simulator_distance"], stem["simulator_single_distance"]) == (
        0.91,
        12.5,
        1500,
    )
    assert not profile.has("runtime_cosine")


@pytest.mark.parametrize("marker", ["inf", "nan", "q_nan", "rt_inf"])
def test_a_marker_is_no_number(marker):
    profile = load_one(TAGGED.replace("0.930000", marker))
    stem = layer(profile, "stem")
    assert (stem["cosine"], stem["invalid"], stem["simulator_cosine"]) == (None, marker, 0.91)
    assert "line 6: nan or inf" in profile.warnings[0]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (BOARD[: BOARD.index("0.83000")], "line 7: the table seems cut off"),
        (BOARD[: BOARD.index("0.84000")], "line 7: a row cannot be read"),
        (BOARD.replace("[Relu]", "...\n[Relu]"), "line 6: rows are left out"),
    ],
)
def test_a_cut_paste_warns_and_names_no_output(text, warning):
    profile = load_one(text)
    assert (profile.partial, profile.outputs) == (True, ())
    assert warning in profile.warnings[0]


def test_words_after_the_table_are_not_layers():
    assert load_one(OLDEST + "\nThanks\nI use version 1.4\n").layers.height == 3


def test_two_analyses_are_two_profiles():
    assert [p.layers.height for p in load_text(OLDEST + "\n" + SIMULATOR)] == [3, 2]


def test_the_sample():
    (profile,) = load(SAMPLES / "rknn_classifier_accuracy.txt")
    worst = profile.layers.sort("simulator_single_cosine", nulls_last=True)["name"][0]
    assert (worst, profile.outputs[0].name) == (
        "/stage3/block2/depthwise/act/Relu_output_0",
        "logits",
    )


def test_real_analyses():
    old, new = load(
        *(
            corpus(f"rknn/accuracy_{name}.txt")
            for name in ("old_quant_error_yolov6", "sim_runtime_mobilenetv2")
        )
    )
    assert old.layers.select("cosine", "runtime_vs_simulator_cosine").row(3) == (0.999929, 0.999999)
    assert (new.outputs[0].cosine, old.warnings, new.warnings) == (0.96124, (), ())
