import json

import pytest

from edgetui.model import NoLayersError
from support import corpus, layer, load_one, load_text

HEADING = "[ INFO ] Performance counts for 0-th infer request\n"


def old_row(name, op, time, kernel, status="EXECUTED", cpu=None):
    cpu = time if cpu is None else cpu
    return f"{name:<30}{status:<15}layerType: {op:<19}realTime: {time:<10}cpu: {cpu:<15}execType: {kernel}\n"


def new_row(name, op, time, kernel, status="EXECUTED", share=""):
    share = share and f"proportion: {share}%"
    return f"{name:<20} {status:<20} layerType: {op:<20} execType: {kernel:<20} realTime (ms): {time:<10} cpuTime (ms): {time:<10}{share}\n"


def table(row, first, second, total, status="EXECUTED"):
    return (
        HEADING
        + row("conv", "Convolution", first, "jit_avx2_FP32", status)
        + row("pool", "MaxPool", second, "jit_avx2_FP32", status)
        + f"Total time: {total}\nTotal CPU time: {total}\n"
    )


def early_sorted_row(name, op, time, kernel, status):
    return old_row(name, op, time, kernel, status).replace("execType", "proportion: -nan% execType")


def times(profile):
    return profile.layers["time_us"].to_list()


LAYOUTS = {
    "old": table(old_row, "2000", "1000", "3000     microseconds"),
    "timedelta": table(
        old_row,
        "0:00:00.002000",
        "0:00:00.001000",
        "0:00:00.003000 microseconds",
        "Status.EXECUTED",
    ),
    "unlabelled ms": table(old_row, "2.0", "1.0", "3.0 seconds", "Status.EXECUTED"),
    "python": table(new_row, "2.000", "1.000", "3.0 milliseconds", "Status.EXECUTED"),
    "c++": table(new_row, "2.000", "1.000", "3 milliseconds"),
    "early -pcsort": table(early_sorted_row, "2000", "1000", "3 microseconds"),
}


@pytest.mark.parametrize("text", LAYOUTS.values(), ids=LAYOUTS)
@pytest.mark.parametrize("newline", ["\n", " ", "\n\n", "\nsome driver message\n"])
def test_every_console_layout_gives_microseconds(text, newline):
    profile = load_one(text.replace("\n", newline))
    assert profile.layers.select("name", "op", "kernel", "dtype", "unit", "time_us").rows() == [
        ("conv", "Convolution", "jit_avx2_FP32", "FP32", "CPU", 2000),
        ("pool", "MaxPool", "jit_avx2_FP32", "FP32", "CPU", 1000),
    ]
    assert profile.warnings == ()


def test_the_log_gives_latency_device_version_and_model():
    profile = load_one(
        "[Step 1/11] Parsing and validating input arguments\n"
        "[ INFO ] Build ........ 2024.6.0-17404-abc\n[ INFO ]   NETWORK_NAME: tiny\n"
        + LAYOUTS["c++"]
        + "Full device name: Atom x7425E\n[ INFO ] Execution Devices: [ CPU ]\n"
        "[ INFO ] Latency:\n[ INFO ]    Median:  2.75 ms\n[ INFO ] Throughput: 350.10 FPS\n"
    )
    assert (profile.name, profile.latency_us) == ("tiny", 2750)
    assert profile.facts == {
        "device": "Atom x7425E",
        "runtime_version": "2024.6.0",
        "throughput_fps": 350.1,
    }


def test_requests_are_runs_but_invocations_are_profiles():
    slower = table(old_row, "4000", "1000", "5000 microseconds")
    end = "Latency: {} ms\nThroughput: 9.00 FPS\n"
    next_request = slower.replace("0-th", "1-th")
    first, second = load_text(
        LAYOUTS["old"] + next_request + end.format(4) + slower + end.format(6)
    )
    assert (times(first), first.runs, first.latency_us) == ([3000, 1000], 2, 4000)
    assert (times(second), second.runs, second.latency_us) == ([4000, 1000], 1, 6000)


def test_sorted_requests_are_lined_up_by_layer():
    def request(*rows):
        lines = [new_row(name, "Add", time, "ref_f32", share="50") for name, time in rows]
        return HEADING + "".join(lines) + "Total time: 4.000 milliseconds\n"

    profile = load_one(request(("a", "3.0"), ("b", "1.0")) + request(("b", "2.5"), ("a", "1.5")))
    assert (times(profile), profile.runs, profile.traits.run_order) == ([2250, 1750], 2, False)


def test_pcsort_without_sorting_keeps_run_order():
    rows = [new_row(name, "Add", time, "ref_f32", share="50") for name, time in ("a1", "b2")]
    assert load_one("".join(rows)).traits.run_order


def test_pcsort_total_may_lack_its_whole_seconds():
    rows = [new_row(name, "Add", "600.000", "ref_f32", share="300") for name in "ab"]
    assert load_one("".join(rows) + "Total time: 200.000 milliseconds").warnings == ()


def test_a_hetero_split_has_fallbacks():
    profile = load_one(
        old_row("subgraph0: conv", "Convolution", 90, "convolution_gpu_bfyx_f16")
        + old_row("subgraph0: scale", "ScaleShift", 9, "some_new_kernel")
        + old_row("subgraph1: top", "TopK", 40, "ref_any_FP32")
        + old_row("subgraph1: out", "Output", 0, "undef", "NOT_RUN")
    )
    assert profile.layers.select(
        "name", "subgraph", "unit", "fallback", "dtype", "role"
    ).rows() == [
        ("conv", 0, "GPU", False, None, "compute"),
        ("scale", 0, "GPU", False, None, "compute"),
        ("top", 1, "CPU", True, "FP32", "compute"),
        ("out", 1, "CPU", False, None, "skipped"),
    ]


def test_names_may_hold_spaces_and_cells_may_be_empty():
    profile = load_one(
        old_row("subgraph1: 2. wait for the FPGA board:", "", 700, "")
        + old_row("subgraph2: scores:", "SoftMax", 12, "ref")
    )
    assert profile.layers.select("name", "op", "unit", "fallback").rows() == [
        ("2. wait for the FPGA board", None, "FPGA", False),
        ("scores", "SoftMax", "CPU", True),
    ]


def test_a_host_layer_in_a_gpu_report_is_untimed_not_free():
    profile = load_one(
        old_row("conv", "Convolution", 90, "jit:ir__f16")
        + old_row("boxes", "DetectionOutput", 0, "CPU", cpu=250)
    )
    row = layer(profile, "boxes")
    assert (row["fallback"], row["time_us"], row["cpu_time_us"]) == (True, None, 250)
    assert layer(profile, "conv")["dtype"] == "FP16"


def test_an_unknown_kernel_is_not_taken_for_the_cpu():
    profile = load_one(old_row("a", "Add", 9, "dsp_magic") + old_row("b", "Add", 9, "ref_FP32"))
    assert profile.layers["unit"].to_list() == [None, "CPU"]


@pytest.mark.parametrize("name", ["/stem/Conv/WithoutBiases", "/stem/Conv/Wit...", "/stem/Conv"])
def test_what_the_runtime_adds_to_a_name_is_no_module(name):
    profile = load_one(old_row(name, "Convolution", 9, "jit_avx2_FP32"))
    assert layer(profile, name)["module"] == "/stem"


def test_tables_pasted_without_headings_are_told_apart():
    rows = old_row("a", "Add", 5, "ref_FP32") + old_row("out", "Output", 0, "undef", "NOT_RUN")
    profile = load_one(f"{rows}and again:\n{rows.replace(': 5', ': 6')}")
    assert (times(profile), profile.runs, profile.warnings) == ([5.5, 0], 2, ())
    assert len(load_text(f"{rows}and again:\n{rows.replace(': 5', ': 7')}")) == 2


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (LAYOUTS["old"].partition("Total")[0], "line 3: the table seems cut off"),
        (LAYOUTS["old"].partition("00      cpu: 1000")[0], "line 3: a row cannot be read"),
        (LAYOUTS["old"].replace("realTime: 1000", "realTime: ??"), "line 3: a row cannot be read"),
        (LAYOUTS["old"].replace("3000", "3500"), "line 4: the rows add up to 3,000 us"),
    ],
)
def test_a_damaged_table_warns(text, warning):
    profile = load_one(text)
    assert profile.warnings[0].startswith(warning)
    assert profile.partial


HEADER = "layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms)"
ROWS = "a;EXECUTED;Add;DPU;1.250;0.020{0}\nb;Status.EXECUTED;Relu;Shave;0.500;0.010{0}\n"
CSV = f"{HEADER}\n{ROWS.format('')}Total;;;;1.750;0.030\n"
CSV_LAYOUTS = {
    "python": CSV,
    "c++": CSV.replace("\n", ";\n"),
    "c++ sorted": f"{HEADER}; %;\n{ROWS.format(';50.0;')}Total;;;;1.750;0.030;100;\n",
    "python sorted": f'{HEADER};"proportion (%)\n"\n{ROWS.format(";50.00%")}\n'.replace(";", ",")
    + "Total time: 1.75 milliseconds\nTotal CPU time: 0.03 milliseconds\n",
    "spreadsheet": "My run;;;;;\n"
    + CSV.replace(".250", ",25").replace("0.", "0,").replace("1.", "1,"),
}


@pytest.mark.parametrize("name", CSV_LAYOUTS)
def test_every_csv_layout(name):
    profile = load_one(CSV_LAYOUTS[name])
    assert profile.layers.select("name", "unit", "time_us", "cpu_time_us").rows() == [
        ("a", "NPU", 1250, 20),
        ("b", "NPU", 500, 10),
    ]
    assert (profile.warnings, profile.traits.run_order) == ((), "sorted" not in name)


def test_a_csv_name_may_hold_the_separator():
    assert load_one(CSV.replace("\na;", "\nx/Relu;x/Add;")).layers["name"][0] == "x/Relu;x/Add"


def test_a_cut_off_csv_warns():
    profile = load_one(CSV.partition("500")[0])
    assert (times(profile), len(profile.warnings)) == ([1250], 2)


def request(*values):
    nodes = [
        {"name": f"n{n}", "status": "EXECUTED", "node_type": "Add", "real_time": value}
        for n, value in enumerate(values)
    ]
    return {"nodes": nodes, "total_real_time": sum(map(float, values))}


def test_json_times_may_be_strings_or_numbers():
    report = {"detailed_performance": [request("0.100", "0.300"), request(0.2, 0.5)]}
    profile = load_one(json.dumps(report))
    assert (times(profile), profile.runs, profile.warnings) == ([150, 400], 2, ())


def test_a_sorted_json_report_has_no_run_order():
    report = {"report_type": "sorted", "avg_performance": request("0.3", "0.1")}
    assert not load_one(json.dumps(report)).traits.run_order


def test_an_unreadable_json_node_warns():
    report = {"avg_performance": request(0.3, 0.1)}
    report["avg_performance"]["nodes"][0]["real_time"] = None
    assert "left out: 1 of 2" in load_one(json.dumps(report)).warnings[0]


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("[Step 11/11] Dumping statistics report\nLatency: 3 ms", "log without counters"),
        ("[ INFO ] Count:    20 iterations\n[ INFO ] Latency:", "log without counters"),
        ("Command line parameters\nm;a.xml\n\nExecution results\nthroughput;9", "summary report"),
        ('{"cmd_options": {"m": "a.xml"}, "execution_results": {}}', "summary report"),
        (json.dumps({"avg_performance": request("0.000")}), "only its first node"),
        (HEADER, "no row has a status and a time"),
    ],
)
def test_output_without_counters_is_refused(text, what):
    with pytest.raises(NoLayersError, match=f"{what}.*detailed_counters"):
        load_text(text)


@pytest.mark.parametrize(
    ("name", "figures"),
    [
        ("py2026_pc_fp32.txt", [(34, 3581, 1, 3000)]),
        ("py2026_pcsort_int8.txt", [(45, 3124, 1, 2170)]),
        ("py2022_3_pc_ms_labelled_seconds.txt", [(29, 3739, 1, 3560)]),
        ("py2022_1_pc_timedelta.txt", [(29, 2982, 1, 2090)]),
        ("py2021_pc_two_requests.txt", [(61, 6523, 2, 12810)]),
        ("cpp_old_pc_hetero_cpu_then_gpu.txt", [(69, 2452, 1, None), (69, 3688, 1, None)]),
        ("npu_average_counters.csv", [(74, 2060, 1, None)]),
        ("py2026_detailed_counters_int8.csv", [(45, 4095.5, 2, None)]),
        ("py2026_detailed_counters_fp32.json", [(34, 6624.5, 2, None)]),
    ],
)
def test_real_reports(name, figures):
    profiles = load_text(corpus(f"openvino/{name}").read_bytes())
    assert [
        (p.layers.height, p.total("time_us"), p.runs, p.latency_us) for p in profiles
    ] == figures
    assert not any(p.warnings or p.layers["fallback"].any() for p in profiles)
