"""Cosine, SQNR and noise are one idea."""

import json
import math

import pytest

from edgetui.analysis import findings
from edgetui.analysis.plans import plan_precision
from edgetui.model import InputError
from edgetui.parsers import load
from support import SAMPLES, load_one
from support.command import run

SCALES = {
    "cosine": lambda noise: 1 / math.sqrt(1 + noise),
    "SQNR (dB)": lambda noise: -10 * math.log10(noise),
    "Noise %": lambda noise: noise * 100,
}


def table(heading, noises, scale=None):
    write = SCALES[scale or heading]
    rows = "".join(f"layer{n},Conv,{write(noise):.9f}\n" for n, noise in enumerate(noises, 1))
    return load_one(f"name,op,{heading}\n{rows}")


@pytest.mark.parametrize("heading", SCALES)
@pytest.mark.parametrize(
    ("noises", "found", "keep"),
    [
        ([0.001] * 8, [], ()),
        ([0.001] * 3 + [0.3] + [0.001] * 4, [], ()),
        ([0.001] * 3 + [0.5] + [0.001] * 4, [("quantization-noise", "warning")], ()),
        ([0.001] * 5 + [0.09] * 3, [], ("layer5", "layer6")),
        ([0.001] * 5 + [0.11] * 3, [("quantization-noise", "problem")], ("layer5", "layer6")),
        ([0.001] * 5 + [2] * 5, [("accuracy-collapse", "problem")], ("layer5", "layer6")),
    ],
)
def test_every_scale_gives_the_same_findings_and_plan(heading, noises, found, keep):
    profile = table(heading, noises)
    assert [(one.id, one.severity) for one in findings(profile)] == found
    assert plan_precision(profile).keep == keep


@pytest.mark.parametrize(
    ("heading", "scale"),
    [("cosine_own", "cosine"), ("sqnr_own_db", "SQNR (dB)"), ("noise_own_pct", "Noise %")],
)
def test_own_errors_on_every_scale(heading, scale):
    (finding,) = findings(table(heading, [0.001, 0.5, 0.01], scale))
    assert (finding.id, finding.layers) == ("inexact-layers", (2,))


def test_a_figure_is_shown_as_the_tool_printed_it():
    (finding,) = findings(load_one("name,sqnr_db\na,40\nb,3\nc,40\n"))
    assert "The SQNR falls to 3.0 dB in 1 layer" in finding.message


def test_a_converted_figure_passes_no_budget_on_the_cosine():
    text = b"name,sqnr_db\na,40\nb,30\n"
    budgets = [("--min-cosine", "0.9"), ("--min", "sqnr=30dB"), ("--min", "sqnr=31")]
    assert [run("check", "-", *budget, stdin=text).code for budget in budgets] == [2, 0, 1]


def test_a_cosine_is_never_over_one_nor_nan_unnoticed():
    assert load_one("name,cosine\na,80%\n").layers["cosine"].to_list() == [0.8]
    assert load_one("name,cosine\na,0.9\nb,80\n").partial
    assert run("check", "-", "--min-cosine", "0.5", stdin=b"name,cosine\na,0.9\nb,nan\n").code == 2


@pytest.fixture
def errors(tmp_path):
    """A synthetic dictionary for wide_mobilenet.onnx, whose error jumps at one depthwise layer."""
    (model,) = load(SAMPLES / "wide_mobilenet.onnx")
    tensors = [node.outputs[0] for node in model.model.network.nodes]
    jump = next(n for n, name in enumerate(tensors) if "block1/depthwise/Conv" in name)
    figures = {
        name: {"qdq_err": 23 if n == len(tensors) - 3 else 340, "xmodel_err": 30 if n < jump else 1}
        for n, name in enumerate(tensors)
    }
    path = tmp_path / "errors.json"
    path.write_text(json.dumps(dict(sorted(figures.items()))))
    return path, tensors[jump], tensors[-3]


def test_onnx_runtimes_errors_blame_the_jump_and_not_the_worst_rounding(errors):
    path, culprit, rounded = errors
    alone = plan_precision(load(path)[0])
    assert alone.keep == () and "add --model" in alone.needs[0]
    keep = plan_precision(load(path, SAMPLES / "wide_mobilenet.onnx")[0]).keep
    # The quantizer takes the names of nodes.
    assert culprit.removesuffix("_output_0") in keep
    assert rounded.removesuffix("_output_0") not in keep


def test_a_dictionary_that_lacks_figures_says_so():
    assert load_one('{"a": {"qdq_err": 30, "xmodel_err": 20}, "b": {}}').partial
    with pytest.raises(InputError, match="without one readable figure"):
        load_one('{"a": {"qdq_err": "x"}}')
