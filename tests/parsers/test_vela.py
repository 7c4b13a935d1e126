"""Vela's per-layer and summary CSV files."""

import io

import pytest

from edgetui.analysis.findings import blind_spots
from edgetui.model import NoLayersError
from edgetui.parsers import load
from edgetui.views.pages.facts import fact_items
from support import corpus, layer, load_one, load_text

NEW = """\
Original Operator,NNG Operator,Target,Staging Usage,Peak% (Staging),Op Cycles,Network% (cycles),NPU,SRAM AC,DRAM AC,OnFlash AC,OffFlash AC,MAC Count,Network% (MAC),Util% (MAC),Name
Quantize,Passthrough,CPU,0,0.0,0,0.0,0,0,0,0,0,0,0.0,100,in_int8
Conv2D,Conv2D,NPU,4096,100.0,3000,75.0,3000,200,900,0,0,96000,100.0,12.5,net/act/Relu;net/conv/BiasAdd
Conv2D,Relu,NPU,0,0.0,0,0.0,0,0,0,0,0,0,0.0,100,net/act/Relu;net/conv/BiasAdd
Softmax,Mul,NPU,512,NaN,1000,25.0,400,20,1000,0,0,0,0.0,0.0,scores, scaled
"""
OLD_HEADER = "TFLite_operator,NNG Operator,SRAM Usage,Peak%,Op Cycles,Network%,NPU,SRAM AC,DRAM AC,OnFlash AC,OffFlash AC,MAC Count,Network%,Util%,Name\r\n"
OLD_ROWS = (
    "CONV_2D,Conv2DBias,2048,100.0,3000.5,75.0,1200.0,64.0,0.0,0.0,3000.5,9000,10.0,2.5,a;b\r\n",
    "ADD,Add,1024,50.0,999.5,25.0,999.5,64.0,0.0,0.0,0.0,0,0.0,0.0,c\r\n",
)
SUMMARY = """\
experiment,network,accelerator_configuration,core_clock,inference_time,sram_memory_used,dram_memory_used,on_chip_flash_memory_used,off_chip_flash_memory_used,cycles_total
default,tiny,Ethos_U55_128,500000000.0,8e-06,4.0,0.0,0.0,10.5,4000
"""


def load_all(*texts):
    return load(*(io.BytesIO(text.encode()) for text in texts))


def column(profile, name):
    return profile.layers[name].to_list()


def test_the_new_layout():
    profile = load_one(NEW)
    assert column(profile, "op") == ["Quantize", "Conv2D", "Relu", "Softmax"]
    assert column(profile, "kernel") == ["Passthrough", "Conv2D", "Relu", "Mul"]
    assert column(profile, "cycles") == [None, 3000, 0, 1000]
    assert column(profile, "fallback") == [True, False, False, False]
    assert column(profile, "bound") == [None, "compute", None, "DRAM"]
    assert column(profile, "mac_usage_pct") == [None, 12.5, None, 0]
    assert layer(profile, "scores, scaled")["sram_bytes"] == 512
    assert (profile.cost, profile.latency_us, profile.warnings) == ("cycles", None, ())
    assert "cycles" in profile.traits.estimates


def test_a_model_left_wholly_on_the_cpu_has_fallbacks_and_no_cost():
    profile = load_one("\n".join(NEW.split("\n")[:2]).replace("0,0.0,0,0.0", "0,100,0,100", 1))
    assert (column(profile, "fallback"), profile.cost, profile.warnings) == ([True], None, ())


def test_the_old_layout_says_nothing_of_placement():
    profile = load_one(OLD_HEADER + "".join(OLD_ROWS))
    assert column(profile, "cycles") == [3000.5, 999.5]
    assert column(profile, "name") == ["a;b", "c"]
    assert column(profile, "bound") == ["off-chip flash", "compute"]
    assert (profile.has("unit"), profile.has("subgraph"), profile.warnings) == (False, False, ())


def test_a_repeated_header_starts_a_subgraph_until_the_shares_are_full():
    text = "".join(OLD_HEADER + row for row in OLD_ROWS)
    old, new = load_text(text + NEW)
    assert (column(old, "subgraph"), old.total("cycles"), old.warnings) == ([0, 1], 4000, ())
    assert column(new, "unit") == ["CPU", "NPU", "NPU", "NPU"]


def test_a_spreadsheets_copy_reads_the_same():
    rows = [
        [f'"{c}"' if ";" in c else c.replace(".", ",") for c in line.split(",", 15)]
        for line in NEW.splitlines()
    ]
    rows[0] = [cell.upper() for cell in rows[0]]
    text = "Layers;;\n;;\n" + "".join(";".join(row) + ";;\n" for row in rows)
    kept = ("name", "op", "cycles", "macs", "mac_usage_pct", "fallback")
    assert load_one(text).layers.select(kept).equals(load_one(NEW).layers.select(kept))


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        (NEW[: NEW.index("Softmax")], "line 4: the rows cover 75%"),
        (NEW[: NEW.index(",400,")], "line 5: a row cannot be read"),
        (NEW.replace(",3000,75", ",x,75"), "line 3: a row cannot be read"),
    ],
)
def test_missing_rows_give_a_warning(text, warning):
    profile = load_one(text)
    assert profile.partial
    assert warning in profile.warnings[0]


@pytest.mark.parametrize("step", [1, -1])
def test_the_summary_gives_times_and_memory_in_either_order(step):
    (profile,) = load_all(*[NEW, SUMMARY][::step])
    assert column(profile, "time_us") == [None, 6, 0, 2]
    assert (profile.name, profile.latency_us, profile.facts["device"]) == (
        "tiny",
        8,
        "Ethos_U55_128",
    )
    assert (profile.ram, profile.flash) == ({"sram": 4096}, {"off-chip flash": 10752})
    assert {"time_us", "latency_us"} <= profile.traits.estimates


def test_the_overview_does_not_offer_the_summary_as_a_measurement():
    (profile,) = load_all(NEW, SUMMARY)
    assert dict(blind_spots(profile))["measured time per layer"].startswith("measure on the board")
    assert ("Clock", "500 MHz") in fact_items(profile)


@pytest.mark.parametrize(
    "texts", [[SUMMARY], [NEW, SUMMARY.replace(",4000", ",4100")]], ids=["alone", "another build"]
)
def test_a_summary_without_its_layers_is_refused(texts):
    with pytest.raises(NoLayersError, match="is a Vela summary"):
        load_all(*texts)


@pytest.mark.parametrize(
    "text", ["Network summary for tiny\nCPU operators = 2 (10.0%)\n", OLD_HEADER]
)
def test_other_output_is_refused(text):
    with pytest.raises(NoLayersError, match="--verbose-performance"):
        load_text(text)


def test_real_reports():
    names = ("vela3_u55_per-layer", "vela5_u85_cpu_ops_summary", "vela5_u85_cpu_ops_per-layer")
    old, new = load(*(corpus(f"vela/{name}.csv") for name in names))
    assert (old.layers.height, old.total("cycles"), old.has("time_us")) == (10, 201248, False)
    assert (new.layers.height, new.total("time_us"), new.layers["fallback"].sum()) == (
        21,
        62.705,
        2,
    )
    assert (new.ram, old.warnings, new.warnings) == ({"sram": 13360, "dram": 204640}, (), ())
