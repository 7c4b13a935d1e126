"""PyTorch's trace and table, and other Chrome traces."""

import json

import pytest

from edgetui.model import InputError
from edgetui.parsers import load
from support import MADE, SAMPLES, field, load_one, load_text
from support.command import run

TRACE, TABLE = (SAMPLES / f"pytorch_tapernet_{name}" for name in ("trace.json", "table.txt"))


def event(name, ts, dur, cat="cpu_op", tid=1, **args):
    return {"ph": "X", "cat": cat, "name": name, "pid": 1, "tid": tid, "ts": ts, "dur": dur, "args": args}  # fmt: skip


def trace(*events):
    return json.dumps({"schemaVersion": 1, "traceEvents": events})


def test_the_layers_add_up_to_pytorchs_own_self_times():
    (traced,), (table,) = load(TRACE), load(TABLE)
    operators = table.layers.filter(table.layers["name"].str.starts_with("aten::"))
    assert traced.total("time_us") == pytest.approx(operators["time_us"].sum(), rel=1e-3)
    assert traced.latency_us == pytest.approx(table.latency_us, rel=1e-3)
    assert (traced.runs, table.runs, table.traits.run_order) == (2, 2, False)


def test_modules_shapes_and_kernels():
    first = load(TRACE)[0].layers.row(0, named=True)
    assert (first["name"], first["op_family"]) == ("Sequential_1/Conv2d_0/conv2d", "conv")
    assert first["input_shapes"] == "(1,3,160,160),(16,3,3,3),(16)"
    assert (first["module"], first["kernel"]) == (
        "Sequential_1/Conv2d_0",
        "aten::mkldnn_convolution",
    )


def test_it_is_compared_with_a_deployed_model_by_family():
    deployed = SAMPLES / "onnxruntime_keynet_fp32.json"
    rows = run("diff", TRACE, deployed, "--by", "family", "--to", "csv").rows
    conv = next(row for row in rows if "conv" in row.values())
    assert float(conv["time_us_a"]) > 0 and float(conv["time_us_b"]) > 0
    reasons = run("diff", TRACE, deployed).out.partition("Note")[0]
    assert " pool " in reasons and "AdaptiveAvgPool2d_0" not in reasons


def test_a_layer_costs_what_it_launched_and_a_step_lasts_until_the_device_is_done():
    profile = load_one(
        trace(
            event("ProfilerStep#3", 0, 100, "user_annotation"),
            event("aten::linear", 10, 30),
            event("aten::addmm", 12, 25),
            event("cudaLaunchKernel", 20, 5, "cuda_runtime", correlation=7),
            event("aten::view", 50, 2),
            event("cuLaunchKernel", 60, 5, "cuda_driver", correlation=8),
            event("sgemm", 30, 400, "kernel", 7, correlation=7),
            event("void ns::own<4>(int)", 430, 200, "kernel", 7, correlation=8),
        )
    )
    assert profile.layers["op", "time_us", "host_us", "kernel"].rows() == [
        ("linear", 400, 30, "sgemm"),
        ("view", 0, 2, None),
        ("own", 200, None, None),
    ]
    assert (profile.latency_us, profile.layers["fallback"].any()) == (600, False)


def test_the_categories_of_2021_are_read():
    (profile,) = load_text(
        trace(
            event("aten::mm", 0, 30, "Operator"),
            event("cudaLaunchKernel", 10, 5, "Runtime", correlation=7),
            event("sgemm", 40, 200, "Kernel", "stream 7", correlation=7),
        )
    )
    assert profile.format == "pytorch"
    assert profile.layers["name", "kernel", "time_us"].rows() == [("aten::mm", "sgemm", 200)]


def test_a_compiled_region_is_opened_and_keeps_its_own_time():
    profile = load_one(trace(event("Torch-Compiled Region", 0, 100), event("aten::mm", 10, 60)))
    assert profile.layers["time_us"].to_list() == [40, 60]


def test_neighbours_that_overlap_by_rounding_both_count():
    profile = load_one(trace(event("aten::mm", 0, 11), event("aten::add", 10, 20)))
    assert profile.total("time_us") == 31


@pytest.mark.parametrize(("channels", "runs", "time_us"), [(3, 4, 30), (64, 1, 120)])
def test_repeats_are_runs_only_if_each_reads_an_input(channels, runs, time_us):
    names = ["aten::conv2d", "aten::relu", "aten::add"] * 4
    dims = {"Input Dims": [[1, channels, 8, 8]]}
    profile = load_one(trace(*(event(name, 20 * n, 10, **dims) for n, name in enumerate(names))))
    assert (profile.runs, profile.total("time_us"), bool(profile.warnings)) == (
        runs,
        time_us,
        runs == 1,
    )


def test_steps_with_other_shapes_are_phases():
    events = []
    for n, size in enumerate([8, 16, 8]):
        events.append(event(f"ProfilerStep#{n}", 100 * n, 90, "user_annotation"))
        events.append(
            event("aten::conv2d", 100 * n + 5, size, **{"Input Dims": [[1, 3, size, size]]})
        )
    assert [(p.phase, p.runs) for p in load_text(trace(*events))] == [
        ("(1,3,8,8)", 2),
        ("(1,3,16,16)", 1),
    ]


def test_an_empty_last_step_is_no_run():
    (profile,) = load(field("real/pytorch/training_rocm.json.gz"))
    assert (profile.runs, round(profile.latency_us)) == (1, 9288)


@pytest.mark.parametrize(("shown", "names"), [(4, ["aten::mm", "forward"]), (1, ["sgemm"])])
def test_a_gpu_table_counts_each_time_once(shown, names):
    rows = [
        "sgemm  0.00%  0.000us  0.00%  0.000us  0.000us  2.000ms  100.00%  2.000ms  2.000ms  1",
        "aten::mm  50.00%  40.000us  50.00%  40.000us  40.000us  2.000ms  100.00%  2.000ms  2.000ms  1",
        "forward  0.00%  0.000us  0.00%  0.000us  0.000us  2.100ms  105.00%  2.100ms  2.100ms  1",
        "forward  50.00%  40.000us  100.00%  80.000us  80.000us  0.000us  0.00%  2.000ms  2.000ms  1",
    ]
    header = "Name  Self CPU %  Self CPU  CPU total %  CPU total  CPU time avg  Self XPU  Self XPU %  XPU total  XPU time avg  # of Calls"
    footer = "Self CPU time total: 80.000us\nSelf XPU time total: 2.000ms\n"
    profile = load_one("\n".join([header, *rows[:shown], footer]))
    assert (profile.layers["name"].to_list(), profile.total("time_us"), profile.warnings) == (
        names,
        2000,
        (),
    )


def test_a_chrome_trace_has_runs_modules_and_own_times():
    events = []
    for start in (0, 1000):
        events += [event("invoke", start, 500, "x"), event("block", start, 400, "x")]
        events += [event("mul", start, 100, "x"), event("add", start + 100, 300, "x")]
    profile = load_one(json.dumps(events))
    assert (profile.format, profile.runs, profile.latency_us) == ("chrome", 2, 500)
    assert profile.layers["name", "module", "time_us"].rows() == [
        ("invoke (own time)", None, 100),
        ("mul", "block", 100),
        ("add", "block", 300),
    ]


def test_a_trace_that_lacks_an_end_passes_no_budget():
    events = json.loads((MADE / "chrome_begin_end.json").read_text())["traceEvents"]
    for text in (json.dumps(events[:-3]), json.dumps(events)[:-1]):
        assert run("check", "-", "--max-latency", "1s", stdin=text.encode()).code == 2
    with pytest.raises(InputError, match="JSON is cut off"):
        load_text(TRACE.read_text()[:9000])
