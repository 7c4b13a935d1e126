"""The outputs' accuracy, settings as builds, and models as they are exported."""

import json
import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from edgetui.runners.child.outputs import compare_outputs
from edgetui.runners.job import Job
from support import SAMPLES
from support.command import output, run
from support.runs import write_record, write_runs

ort = pytest.importorskip("onnxruntime")
MODELS = Path(__file__).parents[1] / "models"
TWOHEAD = MODELS / "twohead_int8.onnx", "--reference", MODELS / "twohead.onnx"
INPUTS = "--inputs", MODELS / "twohead_inputs.npz"
#: The Python of an environment that has rknn-toolkit2.
RKNN_PYTHON = os.environ.get("EDGETUI_RKNN_PYTHON")
needs_rknn = pytest.mark.skipif(not RKNN_PYTHON, reason="EDGETUI_RKNN_PYTHON is not set")


@pytest.fixture(scope="module")
def two_builds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("builds") / "kept"
    printed = run("run", MODELS / "twohead.onnx", *TWOHEAD, *INPUTS, "--limit", "0.1", "-o", folder)
    return folder, printed.words


def save_model(path, nodes, inputs, outputs, constants=(), **options):
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape) for name, shape in one]
        for one in (inputs, outputs)
    ]
    tensors = [numpy_helper.from_array(values, name) for name, values in constants]
    graph = helper.make_graph(nodes, "net", *ends, tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, path, **options)
    return path


@pytest.mark.sweep
def test_the_figures_of_an_output_are_those_of_numpy(two_builds):
    sessions = [ort.InferenceSession(MODELS / f"twohead{end}.onnx") for end in ("", "_int8")]
    cosines, agreements = [], []
    for sample in np.load(INPUTS[1])["signal"]:
        a, b = (one.run(["scores"], {"signal": sample[None]})[0].ravel() for one in sessions)
        cosines.append(a @ b / (np.linalg.norm(a) * np.linalg.norm(b) or 1))
        agreements.append(a.argmax() == b.argmax())
    exact, quantized = output("summary", two_builds[0])["profiles"]
    (scores,) = (one for one in quantized["outputs"] if one["name"] == "scores")
    found = scores["cosine"], scores["worst_cosine"], scores["top1_pct"] / 100
    assert found == pytest.approx((np.mean(cosines), min(cosines), np.mean(agreements)), abs=1e-4)
    assert exact["output_cosine"] == 1


def test_a_ruined_output_comes_before_any_word_on_speed(two_builds):
    folder, printed = two_builds
    assert printed.startswith("Output cosine") and "B is inexact: its output scores" in printed
    assert "B is inexact" in run("diff", folder / "a", folder / "b", "--to", "md").out
    assert run("check", folder / "b", "--min-output-cosine", "0.99").code == 1
    assert run("check", folder / "a", "--min-output-cosine", "0.99").code == 0


def test_a_folder_without_figures_for_its_outputs_still_shows_the_ruined_one(two_builds, tmp_path):
    """The last release kept such folders. Another layer reads that output."""
    for file in (two_builds[0] / "b").iterdir():
        content = file.read_bytes()
        if file.name.startswith("run-"):
            content = json.dumps(json.loads(content) | {"outputs": []}).encode()
        (tmp_path / file.name).write_bytes(content)
    assert run("check", tmp_path, "--fail-on", "problem").code == 1
    assert "harms an output" in output("plan", "precision", tmp_path)["verdict"]


@pytest.mark.parametrize(
    ("figures", "is_good"),
    [
        ({"cosine": 0.999, "worst_cosine": 0.995}, True),
        ({"cosine": 0.995, "worst_cosine": 0.967}, False),
        ({"cosine": 0.999, "worst_cosine": 0.998, "top1_pct": 81}, False),
        ({}, False),
    ],
)
def test_change_nothing_needs_every_output_good_on_every_sample(tmp_path, figures, is_good):
    write_runs(tmp_path / "trace-1.json", [{"stem": 100}] * 3)
    outputs = [{"name": "first", "cosine": 1, "worst_cosine": 1}, {"name": "second", **figures}]
    write_record(tmp_path, 1, [100.0] * 3, outputs=outputs)
    assert ("Change nothing" in output("plan", "precision", tmp_path)["verdict"]) == is_good


def compared(exact, found, feed):
    job = Job("onnxruntime", "a", reference="b")
    return compare_outputs(lambda _: found, lambda: lambda _: exact, [feed], job)


def test_padding_does_not_count():
    exact = np.arange(1, 9, dtype=np.float32).reshape(1, 4, 2)
    found = np.concatenate([exact[:, :2], -exact[:, 2:]], 1)
    feed = {"attention_mask": np.array([[1, 1, 0, 0]])}
    assert compared({"hidden": exact}, {"hidden": found}, feed)[0]["cosine"] == pytest.approx(1)
    assert compared({"hidden": exact}, {"hidden": found}, {})[0]["cosine"] < 0


def test_an_output_of_zeros_or_without_a_partner_is_never_perfect():
    ones = np.ones((1, 4), np.float32)
    assert compared({"y": ones}, {"y": 0 * ones}, {})[0]["cosine"] == 0
    assert compared({"y": ones, "z": ones}, {"y": ones}, {})[1] == {"name": "z"}
    assert compared({"y": ones}, {"y": np.nan * ones}, {})[0]["is_invalid"]


def test_two_logits_are_also_judged_at_smaller_margins():
    """The error turns the decision over for a tenth of the margins."""
    exact, error = np.array([[1.0, -1.0]]), np.array([[-0.1, 0.1]])
    (found,) = compared({"y": exact}, {"y": exact + error}, {})
    assert (found["cosine"], found["close_call_cosine"]) == pytest.approx((1, 0.8))


def kept_run(tmp_path, built, name, spread=1):
    (first,) = ort.InferenceSession(built).get_inputs()
    np.savez(tmp_path / "x.npz", np.random.default_rng(0).normal(0, spread, (4, *first.shape)))
    options = "--reference", MODELS / f"{name}.onnx", "--inputs", tmp_path / "x.npz"
    assert run("run", built, *options, "-o", tmp_path / "kept").code == 0
    return tmp_path / "kept"


@pytest.mark.sweep
def test_float_layers_are_not_listed_and_scopes_are_modules(tmp_path):
    kept = kept_run(tmp_path, MODELS / "reedformer_dynamic.onnx", "reedformer", 8)
    plan = output("plan", "precision", kept)
    graph = onnx.load(MODELS / "reedformer.onnx").graph
    weights = {one.name for one in graph.initializer}
    products = {node.name for node in graph.node if weights & set(node.input)}
    assert plan["keep"] and set(plan["keep"]) <= products
    assert "quantize_dynamic" in plan["snippets"][0]["title"]
    assert "stages.0/mixer" in {
        row["module"] for row in run("export", kept, "--view", "modules").rows
    }


@pytest.mark.sweep
def test_a_mean_near_zero_is_not_blamed(tmp_path):
    models = MODELS / "centred_norm_int8.onnx", "--reference", MODELS / "centred_norm.onnx"
    run("run", *models, "-o", tmp_path / "kept")
    keep = output("plan", "precision", tmp_path / "kept")["keep"]
    assert set(keep) == {"wren_wide", "wren_out"}


@pytest.mark.sweep
def test_a_second_round_keeps_what_the_first_made_precise(tmp_path):
    from onnxruntime import quantization

    built = tmp_path / "built.onnx"
    first = ["node_MatMul_1", "node_MatMul_2"]
    quantization.quantize_dynamic(MODELS / "reedformer.onnx", built, nodes_to_exclude=first)
    plan = output("plan", "precision", kept_run(tmp_path, built, "reedformer", 8))
    assert plan["kept"] == first and plan["keep"] and not set(first) & set(plan["keep"])
    assert all(f'"{name}"' in plan["snippets"][0]["text"] for name in (*first, *plan["keep"]))


@pytest.mark.parametrize("model", [[], [MODELS / "gatemix.onnx"]])
def test_rknn_gets_no_tensor_of_indexes(model):
    keep = output("plan", "precision", MODELS / "rknn_gatemix_int8.log", *model)["keep"]
    assert "/gate/Mul_output_0" in keep and "/gate/Unsqueeze_output_0" not in keep


@pytest.mark.sweep
def test_each_value_of_a_setting_is_a_build(tmp_path):
    options = "--set", "optimization=disable,all", "--set", "threads=1,2", "--limit", "0.1"
    run("run", MODELS / "twohead.onnx", *options, "-o", tmp_path / "kept")
    builds = output("summary", tmp_path / "kept")["profiles"]
    settings = [(threads, level) for threads in (1, 2) for level in ("disable", "all")]
    assert [one["name"] for one in builds] == [f"twohead threads={t} {o}" for t, o in settings]
    assert [(one["facts"]["threads"], one["facts"]["optimization"]) for one in builds] == settings
    assert {one["flash_bytes"] for one in builds} == {(MODELS / "twohead.onnx").stat().st_size}


def test_an_unknown_setting_lists_the_known_ones():
    result = run("run", MODELS / "twohead.onnx", "--set", "speed=high")
    assert result.code == 2 and "optimization" in result.err


def test_all_open_sizes_are_in_one_error_and_samples_are_no_batch(tmp_path):
    ends = [("x", ["batch", "width"])], [("y", ["batch", "width"])]
    model = save_model(tmp_path / "m.onnx", [helper.make_node("Relu", ["x"], ["y"])], *ends)
    assert "--shape batch=1 --shape width=N" in run("run", model).err
    np.savez(tmp_path / "x.npz", x=np.ones((8, 5), np.float32))
    (profile,) = output("run", model, "--inputs", tmp_path / "x.npz")["profiles"]
    assert profile["facts"]["input_shapes"] == "x (1,5)"


def test_external_weights_run_and_count_in_the_size(tmp_path):
    weights = [("w", np.ones((64, 64), np.float32))]
    ends = [("x", [1, 64])], [("y", [1, 64])]
    nodes = [helper.make_node("MatMul", ["x", "w"], ["y"], "product")]
    options = {"save_as_external_data": True, "location": "m.data"}
    model = save_model(tmp_path / "m.onnx", nodes, *ends, weights, **options)
    (profile,) = output("run", model, "--reference", model)["profiles"]
    assert profile["flash_bytes"] == model.stat().st_size + 64 * 64 * 4


def test_a_decoder_starts_with_an_empty_cache_and_generates():
    arguments = MODELS / "ledger.onnx", "--inputs", MODELS / "ledger_inputs.npz"
    (profile,) = output("run", *arguments)["profiles"]
    assert profile["facts"]["time_to_first_token_us"] == pytest.approx(profile["latency_us"])
    assert profile["facts"]["tokens_per_second"] > 0


def test_a_guessed_length_passes_no_budget_on_time(tmp_path):
    run("run", MODELS / "run_sequence_lengths.onnx", "-o", tmp_path / "kept")
    assert run("check", tmp_path / "kept", "--max-latency", "1s").code == 2


@pytest.mark.parametrize(("share", "code"), [(0.99, 0), (0.25, 2)])
def test_a_busy_machine_passes_no_budget_on_time(tmp_path, share, code):
    write_runs(tmp_path / "trace-1.json", [{"stem": 100}] * 3)
    write_record(tmp_path, 1, [100.0] * 3, cpu_share=share)
    assert run("check", tmp_path, "--max-latency", "1s").code == code


def test_a_device_that_takes_no_node_is_a_fallback():
    if "AzureExecutionProvider" not in ort.get_available_providers():
        pytest.skip("this ONNX Runtime has no such provider")
    (profile,) = output("run", MODELS / "twohead.onnx", "--device", "Azure")["profiles"]
    assert profile["fallback_layers"] == profile["layers"]
    assert "accelerator-unused" in {one["id"] for one in profile["findings"]}


@pytest.mark.sweep
def test_the_memory_of_a_process_says_nothing_of_a_chip():
    pytest.importorskip("ai_edge_litert")
    (profile,) = output("run", SAMPLES / "branchnet.tflite", "--chip", "esp32s3")["profiles"]
    assert profile["chip"]["fits"] is None


def test_without_the_toolkit_the_error_has_its_install_lines():
    result = run("run", MODELS / "gatemix.onnx", "--with", "rknn", "--chip", "rk3588")
    assert result.code == 2 and "--no-deps rknn-toolkit2" in result.err


@needs_rknn
def test_rknn_builds_and_simulates(tmp_path):
    options = "--with", "rknn", "--chip", "rk3588", "--python", RKNN_PYTHON
    (profile,) = output("run", MODELS / "gatemix.onnx", *options, "-o", tmp_path / "kept")[
        "profiles"
    ]
    assert profile["fallback_layers"] == 2 and profile["cycles"] and profile["min_cosine"]
    assert profile["flash_bytes"] == (tmp_path / "kept" / "gatemix.rknn").stat().st_size
    assert 0.5 < profile["output_cosine"] < 1


@needs_rknn
def test_rknn_names_the_operator_that_it_lacks(tmp_path):
    ends = [("x", [1, 4, 4])], [("y", [1])]
    model = save_model(tmp_path / "m.onnx", [helper.make_node("Det", ["x"], ["y"], "det")], *ends)
    result = run("run", model, "--with", "rknn", "--chip", "rk3588", "--python", RKNN_PYTHON)
    assert "Det" in result.out + result.err and "Traceback" not in result.out + result.err
