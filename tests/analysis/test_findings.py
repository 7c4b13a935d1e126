"""Each rule fires just past its threshold, and is silent just before it."""

import pytest

from edgetui.analysis import findings
from edgetui.analysis.findings import blind_spots
from edgetui.model import OutputCosine, Pool, Trial, Tuning
from edgetui.parsers import load
from support import corpus, profile_of
from support.plans import planned


def found(profile, rule):
    return next((finding for finding in findings(profile) if finding.id == rule), None)


def with_fallback(time_us):
    npu = {"op": "Conv", "unit": "NPU", "time_us": (100 - time_us) / 2}
    return profile_of(npu, {"op": "Softmax", "unit": "CPU", "time_us": time_us}, npu)


def with_one_core(time_us, cores=3):
    return profile_of(
        {"op": "Conv", "cores": 1, "time_us": time_us},
        {"op": "Conv", "cores": cores, "time_us": 100 - time_us},
    )


def with_movement(time_us, op="Transpose", **more):
    return profile_of(
        {"op": op, "time_us": time_us, **more},
        {"op": "Conv", "unit": "NPU", "time_us": 100 - time_us},
    )


def with_cosines(*cosines, threshold=None, outputs=(), op="Conv", **fields):
    rows = ({"op": op, "cosine": cosine, "threshold": threshold} for cosine in cosines)
    return profile_of(
        *rows, outputs=tuple(OutputCosine("out", value) for value in outputs), **fields
    )


def with_trials(met, *latencies):
    trials = tuple(Trial("threshold", "99%", 0.3, latency) for latency in latencies)
    return profile_of({}, tuning=Tuning(trials, 0.25, 100, lower_is_better=True, target_met=met))


def with_pool(on_chip):
    return planned(3, [(0, 4096, 1, 2)], [Pool("arena", "ram", 4096, on_chip=on_chip)])


LOW = (0.1,) * 5
FIRES = [
    ("not-a-number", profile_of({"cosine": 1}, {"invalid": "nan"}), "warning", (2,), "1 layer, starting at layer 2"),
    ("not-a-number", profile_of({}, invalid_outputs=("logits",)), "problem", (), "for output logits."),
    ("cpu-fallback", profile_of({"unit": "NPU"}, {"unit": "CPU", "time_us": 5}, latency_us=100), "warning", (2,), "5.0% of the time"),
    ("ram-peak", planned(1, [(0, 90, 1, 1), (10, 90, 1, 1)]), "note", (1,), "the largest takes 90 B; some share their bytes"),
    ("cpu-fallback", with_fallback(3), "warning", (2,), "1 layer (Softmax) runs on the CPU for 3 us, 3.0% of the time, cutting the accelerator's work into 2 pieces."),
    ("cpu-fallback", with_fallback(10), "problem", (2,), "10.0% of the time"),
    ("cpu-fallback", profile_of({"unit": "BPU"}, {"unit": "CPU"}), "warning", (2,), "a cost that is in no total"),
    ("single-core", with_one_core(25), "warning", (1,), "25% of the time"),
    ("data-movement", with_movement(15), "warning", (1,), "15 us in 1 layer (Transpose), 15% of the time"),
    ("totals-disagree", profile_of({"time_us": 110}, latency_us=100), "warning", (), "1.1 times the latency"),
    ("totals-disagree", profile_of({"time_us": 90}, latency_us=100), "warning", (), "90% of the latency"),
    ("totals-disagree", profile_of({"time_us": 200}, latency_us=100, traits={"sum_is_latency": False}), "note", (), "usual for this kind"),
    ("accuracy-collapse", with_cosines(0.99, 0.7, None, 0.9, 0.0, 0.7, 0.7), "problem", (2, 5, 6, 7), "0.700 at layer 2"),
    ("accuracy-collapse", with_cosines(*LOW, *(0.9,) * 5), "note", (1, 2, 3, 4, 5), "recovers"),
    ("input-range", with_cosines(*LOW, threshold=8, input_range=(0, 1)), "problem", (1,), "likely calibrated on unscaled pixels"),
    ("input-range", with_cosines(*LOW, threshold=1, input_range=(0, 255)), "problem", (1,), "scaled twice"),
    ("output-hides-loss", with_cosines(1, 0.49, 1, outputs=[0.95], op="Concat"), "problem", (2,), "layer 2 (layer2) just before it has 0.490"),
    ("low-output-cosine", with_cosines(1, 0.989, outputs=[0.989]), "warning", (2,), "0.9890"),
    ("low-output-cosine", with_cosines(0.79, outputs=[0.79, 1]), "problem", (1,), "0.7900"),
    ("tuning-dead-end", with_trials(False, 50), "problem", (), "none meets the accuracy target (the best loses 20.0%)"),
    ("tuning-dead-end", with_trials(True, 370, 400), "problem", (), "3.7 times as long"),
    ("ram-peak", planned(3, [(0, 90, 1, 2), (90, 10, 2, 3)]), "note", (1, 2), "100 B in layer 2 (layer2). 2 buffers are live there, of which the largest takes 90 B. 2 layers"),
    ("external-memory", with_pool(False), "warning", (1, 2), "4 KiB in arena"),
]  # fmt: skip
SILENT = [
    ("not-a-number", with_cosines(0.0, None)),
    ("cpu-fallback", with_fallback(2.9)),
    ("single-core", with_one_core(24)),
    ("single-core", with_one_core(50, cores=1)),
    ("data-movement", with_movement(14)),
    ("data-movement", with_movement(50, "Concat")),
    ("data-movement", with_movement(50, role="tap")),
    ("data-movement", with_movement(50, unit="CPU")),
    ("totals-disagree", profile_of({"time_us": 109}, latency_us=100)),
    ("accuracy-collapse", with_cosines(0.7, 0.9, 0.7, 0.9, 0.7, 0.9, 0.7)),
    ("input-range", with_cosines(*LOW, threshold=7, input_range=(0, 1))),
    ("input-range", with_cosines(1, *LOW, threshold=255, input_range=(0, 1))),
    ("output-hides-loss", with_cosines(0.4, 1, 1, 1, 1, 1, outputs=[1], op="Concat")),
    ("output-hides-loss", with_cosines(0.4, outputs=[0.94], op="Concat")),
    ("output-hides-loss", with_cosines(1, 0.49, 1, outputs=[0.95])),
    ("low-output-cosine", with_cosines(0.9, outputs=[0.99])),
    ("tuning-dead-end", with_trials(True, 90, 400)),
    ("ram-peak", profile_of({"macs": 1})),
    ("external-memory", with_pool(True)),
    ("external-memory", with_pool(None)),
]


@pytest.mark.parametrize(("rule", "profile", "severity", "layers", "words"), FIRES)
def test_fires(rule, profile, severity, layers, words):
    finding = found(profile, rule)
    assert (finding.severity, finding.layers) == (severity, layers)
    assert words in finding.message
    assert finding.advice


@pytest.mark.parametrize(("rule", "profile"), SILENT)
def test_stays_silent(rule, profile):
    assert found(profile, rule) is None


def test_the_worst_comes_first_and_a_vendors_advice_wins():
    rows = with_fallback(50).layers.to_dicts()
    profile = profile_of(*rows, latency_us=10, traits={"advice": {"cpu-fallback": "Ask us."}})
    assert [(f.id, f.advice == "Ask us.") for f in findings(profile)] == [
        ("cpu-fallback", True),
        ("totals-disagree", False),
    ]


def test_blind_spots_come_with_the_vendors_command():
    profile = profile_of(
        {"unit": "NPU", "cosine": 1}, ram={"all": 1}, traits={"how_to_get": {"time": "perf"}}
    )
    assert blind_spots(profile) == [("measured time per layer", "perf")]


@pytest.mark.parametrize(
    "name", ["rknn/six_yolos_pasted.txt::YOLOv5s", "qualcomm/digest_no_layer_times.json"]
)
def test_healthy_real_models_raise_nothing(name):
    path, _, pick = name.partition("::")
    (profile,) = load(f"{corpus(path)}::{pick or 1}")
    assert findings(profile) == ()


def test_a_real_collapse_that_recovers_is_only_a_note():
    (profile,) = load(corpus("horizon/x5_makertbin_yolo13n_cut_names.log"))
    assert found(profile, "accuracy-collapse").severity == "note"
