"""`edgetui tune`, against ONNX Runtime itself."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper

from edgetui import load
from edgetui.measuring.tuning import search
from support.command import EDGETUI, output, run, stop_ignoring_signals

ort = pytest.importorskip("onnxruntime")
MODELS = Path(__file__).parents[1] / "models"
RKNN_PYTHON = os.environ.get("EDGETUI_RKNN_PYTHON")
WIDTH, ROWS, WIDE = 256, 16, 2


def samples(seed, count=16):
    return np.random.default_rng(seed).uniform(-1, 1, (count, 1, ROWS, WIDTH)).astype(np.float32)


OTHERS = samples(2)


def write_network(folder):
    """Six products. The input of the one after WIDE has a channel that is too wide for 8 bits."""
    weights = np.random.default_rng(0).normal(0, WIDTH**-0.5, (6, WIDTH, WIDTH)).astype(np.float32)
    weights[WIDE, :, 3] *= 60
    weights[WIDE + 1, 3] /= 60
    nodes = [
        helper.make_node("MatMul", [f"t{n}", f"w{n}"], [f"t{n + 1}"], f"p{n}") for n in range(6)
    ]
    ends = [
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, (1, ROWS, WIDTH))]
        for name in ("t0", "t6")
    ]
    tensors = [numpy_helper.from_array(values, f"w{n}") for n, values in enumerate(weights)]
    graph = helper.make_graph(nodes, "net", *ends, tensors)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, folder / "float.onnx")
    np.savez(folder / "x.npz", t0=samples(1))
    return "tune", folder / "float.onnx", "--inputs", folder / "x.npz", "-o", folder / "tuned"


def outputs_of(path, inputs=OTHERS, options=None):
    session = ort.InferenceSession(path, options)
    return np.array([session.run(None, {"t0": one})[0].ravel() for one in inputs])


def mean_cosine(folder, built, inputs=OTHERS, options=None):
    a, b = outputs_of(folder / "float.onnx", inputs), outputs_of(built, inputs, options)
    return np.mean((a * b).sum(1) / np.linalg.norm(a, axis=1) / np.linalg.norm(b, axis=1))


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    """No time decides: the budget rules the float model out, and no recipe is too slow to mix."""
    folder = tmp_path_factory.mktemp("tune")
    command = write_network(folder)
    before = (folder / "float.onnx").read_bytes()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "can_win", lambda bench, base: True)
        patch.setattr(search, "is_outdone", lambda bench, base: False)
        result = run(*command, "--max-flash", "1MiB", "--json")
    assert result.code == 0 and (folder / "float.onnx").read_bytes() == before, result.err
    return folder, json.loads(result.out)


@pytest.mark.sweep
def test_the_best_holds_on_other_samples_and_within_the_budget(tuned):
    folder, result = tuned
    (best,) = (one for one in result["builds"] if one["name"] == result["best"])
    cosine = mean_cosine(folder, folder / "tuned/best.onnx")
    assert cosine >= 0.99 and best["output_cosine"] == pytest.approx(cosine, abs=0.002)
    assert best["size_bytes"] == (folder / "tuned/best.onnx").stat().st_size < 2**20


@pytest.mark.sweep
def test_the_recipe_makes_the_same_model_without_edgetui(tuned, tmp_path):
    recipe = tuned[0] / "tuned/recipe.py"
    assert "edgetui" not in recipe.read_text()
    subprocess.run([sys.executable, recipe, tmp_path / "again.onnx"], check=True, cwd=tmp_path)
    again, best = outputs_of(tmp_path / "again.onnx"), outputs_of(recipe.with_name("best.onnx"))
    assert np.array_equal(again, best)


@pytest.mark.sweep
def test_the_folder_has_one_model_and_opens_as_the_builds(tuned):
    folder, result = tuned
    names = {path.name for path in (folder / "tuned").iterdir()}
    assert names == {"best.onnx", "recipe.py", "calibration.npz", "builds.edgetui"}
    builds = load(folder / "tuned")
    assert [one.name for one in builds] == [one["name"] for one in result["builds"]]
    assert [one.name for one in builds if one.stated.is_best] == [result["best"]]
    assert builds[0].stated.missed_target == "misses the budget"
    inexact = [one for one in builds if one.outputs[0].cosine < 0.99]
    assert {one.stated.missed_target for one in inexact} == {"cosine under 0.99"}


@pytest.mark.sweep
def test_the_cost_of_a_layer_is_that_of_a_real_build_with_only_that_layer(tuned, tmp_path):
    from onnxruntime import quantization

    folder, wide = tuned[0], f"p{WIDE + 1}"
    options = {"nodes_to_quantize": [wide], "per_channel": True}
    quantization.quantize_dynamic(folder / "float.onnx", tmp_path / "one.onnx", **options)
    # On x86 without VNNI, the usual 8-bit kernel also saturates, which is no cost of the layer's.
    exact = ort.SessionOptions()
    exact.add_session_config_entry("session.x64quantprecision", "1")
    # The layers are ranked on the first three of every second sample.
    real = 1 - mean_cosine(folder, tmp_path / "one.onnx", samples(1)[:6:2], exact)
    rows = run(
        "export", f"{folder / 'tuned'}::2", "--view", "accuracy", "--sort", "-output_loss"
    ).rows
    assert rows[0]["name"].startswith(wide) and float(rows[1]["output_loss"]) < real / 20
    assert float(rows[0]["output_loss"]) == pytest.approx(real, rel=0.05)


@pytest.mark.sweep
def test_a_target_out_of_reach_exits_1_and_leaves_the_float_model(tmp_path):
    result = run(*write_network(tmp_path), "--min-output-cosine", "1")
    assert result.code == 1 and result.words.startswith("No quantized build reaches a cosine of 1.")
    assert mean_cosine(tmp_path, tmp_path / "tuned/best.onnx") == pytest.approx(1)


def test_the_limit_leaves_a_whole_model(tmp_path):
    result = output(*write_network(tmp_path), "--limit", "0.01")
    assert result["best"] == "float" and "ended at its limit" in result["verdict"]
    assert (tmp_path / "tuned/best.onnx").read_bytes() == (tmp_path / "float.onnx").read_bytes()


@pytest.mark.sweep
def test_a_recipe_that_crashes_does_not_end_the_search(tmp_path, monkeypatch):
    from edgetui.runners.recipes import for_onnxruntime

    crash = "\n\ndef build(output):\n    import os\n    os.abort()\n"
    monkeypatch.setattr(for_onnxruntime, "_DYNAMIC", crash)
    result = output(*write_network(tmp_path))
    assert result["failures"][0].startswith("dynamic products")
    assert any(one["name"].startswith("static") for one in result["builds"])


@pytest.mark.sweep
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_search_leaves_its_best_and_nothing_else(tmp_path, stop):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    command, environment = [*EDGETUI, *write_network(tmp_path)], {"TMPDIR": str(scratch)}
    with subprocess.Popen(
        command, env=os.environ | environment, preexec_fn=stop_ignoring_signals
    ) as process:
        while process.poll() is None and not (tmp_path / "tuned/best.onnx").exists():
            time.sleep(0.02)
        process.send_signal(stop)
    assert process.returncode == 128 + stop and not list(scratch.iterdir())
    assert mean_cosine(tmp_path, tmp_path / "tuned/best.onnx") >= 0.99
    assert load(tmp_path / "tuned")[0].name == "float"


@pytest.mark.parametrize(
    ("values", "cause"),
    [(samples(1, 7), "7 different samples"), (samples(1, 1).repeat(20, 0), "1 sample,")],
)
def test_too_few_samples_are_refused(tmp_path, values, cause):
    command = write_network(tmp_path)
    np.savez(tmp_path / "x.npz", t0=values)
    result = run(*command)
    assert result.code == 2 and cause in result.err and not (tmp_path / "tuned").exists()


def test_no_samples_and_a_quantized_model_are_refused(tmp_path):
    assert (
        "random ones calibrate nothing" in run("tune", MODELS / "twohead.onnx", "-o", tmp_path).err
    )
    options = "--inputs", MODELS / "twohead_inputs.npz", "-o", tmp_path
    assert "is quantized already" in run("tune", MODELS / "twohead_int8.onnx", *options).err


@pytest.mark.skipif(not RKNN_PYTHON, reason="EDGETUI_RKNN_PYTHON is not set")
def test_rknn_reaches_the_target_and_its_recipe_builds(tmp_path):
    options = "--with", "rknn", "--chip", "rk3588", "--python", RKNN_PYTHON
    chance, session = np.random.default_rng(0), ort.InferenceSession(MODELS / "gatemix.onnx")
    frames, valid = (one.shape for one in session.get_inputs())
    lengths = chance.integers(valid[-1] // 2, valid[-1], (12, 1, 1))
    arrays = {
        "frames": chance.normal(0, 1, (12, *frames)).astype(np.float32),
        "valid": (np.arange(valid[-1]) < lengths).astype(np.int64),
    }
    np.savez(tmp_path / "x.npz", **arrays)
    files = "--inputs", tmp_path / "x.npz", "-o", tmp_path / "tuned"
    result = output("tune", MODELS / "gatemix.onnx", *options, *files)
    assert result["meets_target"] and result["builds"][1]["output_cosine"] < 0.9
    assert "not a board's" in result["verdict"]
    subprocess.run([RKNN_PYTHON, tmp_path / "tuned/recipe.py", tmp_path / "b.rknn"], check=True)
    assert (tmp_path / "b.rknn").stat().st_size == (tmp_path / "tuned/best.rknn").stat().st_size
