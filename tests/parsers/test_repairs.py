"""A repair is for text that does not read without it."""

import pytest

from edgetui.model import InputError
from support import MADE, SAMPLES, corpus, load_one, load_text
from support.soundness import figures, wrapped

ONNX_NAMES = ["onnx::Conv_10", "onnx::Relu_11", "onnx::Conv_12"]


@pytest.mark.parametrize("ending", ["", "onnx::Add_13,?\n"], ids=["whole", "with a bad row"])
def test_what_only_the_rows_start_with_is_no_prefix(ending):
    text = "name,time_us\n" + "".join(f"{name},5\n" for name in ONNX_NAMES) + ending
    assert load_one(text).layers["name"].to_list() == ONNX_NAMES


def test_a_prefix_goes_and_the_start_of_the_names_stays():
    lines = ["name,time_us", *(f"{name},5" for name in ONNX_NAMES)]
    text = "".join(f"#12 0.{n}37 {line}\n" for n, line in enumerate(lines))
    assert load_one(text).layers["name"].to_list() == ONNX_NAMES


def test_rows_that_start_with_the_same_json_are_whole():
    shaders = "".join(
        f'Execute,"{{""kernel_name"": ""conv{n}"", ""id"": {n}}}",0.1,True\n' for n in range(4)
    )
    profile = load_one(
        f"event_block_name,event_name,avg (ms),is_delegated_op\n{shaders}"
        "Execute,DELEGATE_CALL,0.5,False\nExecute,Method::execute,0.6,False\n"
    )
    assert (profile.layers.height, profile.latency_us, profile.warnings) == (4, 600, ())


def test_one_row_that_a_forum_broke_comes_back():
    profile = load_one((MADE / "rknn_wrapped_row.txt").read_text())
    assert (profile.layers["time_us"].to_list(), profile.warnings) == ([5, 900, 700, 20], ())


def test_a_line_below_a_bad_row_is_not_joined_unless_that_makes_a_row():
    profile = load_one("name,time_us\na,1\nb,x\nc,y\nd,2\n")
    assert profile.layers["name"].to_list() == ["a", "d"]
    assert profile.warnings == ("lines 3, 4: 2 rows cannot be read and are left out",)


@pytest.mark.parametrize("header", ["name,Time (µs)", "name,time_µsec", "µs,name"])
def test_a_unit_from_a_windows_code_page_is_never_seconds(header):
    with pytest.raises(InputError, match=r'the unit in the heading ".*s.*" cannot be read'):
        load_one(f"{header}\n5,5\n".encode("cp1252"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "utf-32", "utf-32-le"])
def test_every_unicode_encoding_gives_the_same(encoding):
    profile = load_one("name,Time (µs)\n名前,5\n".encode(encoding))
    assert profile.layers["name", "time_us"].rows() == [("名前", 5)]


@pytest.mark.parametrize("width", [60, 80, 85])
def test_a_row_that_just_fills_the_terminal_does_not_swallow_the_next(width):
    text = (SAMPLES / "ggml_tiny_llama.log").read_text()
    assert figures(load_text(wrapped(text, width))) == figures(load_text(text))


@pytest.mark.parametrize(
    ("name", "width", "layers", "runs"),
    [
        ("horizon/ultra_checker_docs_interleaved.txt", 60, 38, 1),
        ("onnxruntime/qnn_ep_optrace_resnet50.csv", 100, 79, 4),
    ],
)
def test_a_wrapped_real_report_keeps_its_rows_and_runs(name, width, layers, runs):
    profile = load_one(wrapped(corpus(name).read_text(), width))
    assert (profile.layers.height, profile.runs) == (layers, runs)


def test_two_openvino_rows_in_one_line_are_not_taken_for_one():
    profile = load_one(
        "layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms)\n"
        "stem;EXECUTED;Convolution;jit_avx2_I8;0.322;0.322\n"
        "pool;NOT_RUN;Pooling;undef;0.000;0.000relu;NOT_RUN;Relu;undef;0.000;0.000\n"
        "Total;;;;0.322;0.322\n"
    )
    assert profile.layers["name"].to_list() == ["stem"]
    assert "line 3" in profile.warnings[0]
