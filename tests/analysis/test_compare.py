import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from edgetui.analysis import compare, grouped, totals
from edgetui.analysis.comparison import GROUPINGS, layers_in_group
from edgetui.analysis.explain import caveats, family_changes, kernel_changes
from edgetui.parsers import load
from edgetui.views import compare_table
from support import corpus, profile_of

layers = st.fixed_dictionaries(
    {
        "name": st.sampled_from(["", "a", "b", "/m/x/c", "/m/y/d", "Conv:a", "/m/x...", "...y/d"]),
        "op": st.sampled_from(["Conv", "Add", "Transpose", None]),
        "unit": st.sampled_from(["NPU", "CPU"]),
        "kernel": st.sampled_from(["fast", "slow", None]),
        "role": st.sampled_from(["compute", "compute", "tap"]),
        "output_shapes": st.sampled_from(["(1,8)", "(1,16)", None]),
        "time_us": st.none() | st.integers(1, 4000).map(lambda n: n / 4),
    }
)
profiles = st.lists(layers, min_size=1, max_size=12).map(lambda rows: profile_of(*rows))


def pairs(comparison):
    return comparison.pairs.select("index_a", "index_b", "match").rows()


def timed(*names, **common):
    return profile_of(*({"name": name, "op": "Conv", "time_us": 10, **common} for name in names))


@given(profiles, profiles)
def test_every_layer_appears_once_and_the_deltas_add_up(a, b):
    comparison = compare(a, b)
    for side, profile in (("a", a), ("b", b)):
        assert (
            sorted(comparison.pairs[f"index_{side}"].drop_nulls())
            == profile.layers["index"].to_list()
        )
    timed_both = a.has("time_us") and b.has("time_us")
    whole = (
        b.total("time_us") - a.total("time_us") if timed_both else b.layers.height - a.layers.height
    )
    assert comparison.delta == whole
    for by in list(GROUPINGS)[1:]:
        assert grouped(comparison, by)[comparison.cost_delta].sum() == whole


@given(profiles, profiles)
@pytest.mark.sweep
def test_swapping_keeps_the_pairs_and_negates_the_deltas(a, b):
    forth, back = compare(a, b), compare(b, a)
    delta = forth.cost_delta
    assert set(forth.pairs.select("index_a", "index_b", delta).rows()) == set(
        back.pairs.select("index_b", "index_a", -pl.col(delta)).rows()
    )


@given(profiles)
def test_a_profile_against_itself_pairs_everything_with_no_delta(profile):
    comparison = compare(profile, profile)
    assert pairs(comparison) == [(n, n, "name") for n in profile.layers["index"]]
    assert set(comparison.pairs[comparison.cost_delta]) == {0}
    assert set(comparison.pairs["changes"]) == {None}


def test_names_pair_across_order_repeats_prefixes_and_cuts():
    a = timed("x", "x", "Conv:/stem/Conv", "/a/very/long/na...", "/head/Conv_output_0")
    b = timed("/head/Conv", "/a/very/long/name/Conv", "/stem/Conv", "x", "x")
    assert [pair[:2] for pair in pairs(compare(a, b))] == [(5, 1), (4, 2), (3, 3), (1, 4), (2, 5)]


def test_layers_are_never_paired_by_row_number():
    assert {pair[2] for pair in pairs(compare(timed("a", "b"), timed("c", "d")))} == {
        "only-A",
        "only-B",
    }


def test_shapes_infer_pairs_only_in_run_order():
    a, b = timed("a", output_shapes="(1,8)"), timed("b", output_shapes="(1,8)")
    assert pairs(compare(a, b)) == [(1, 1, "inferred")]
    unordered = profile_of(*b.layers.to_dicts(), traits={"run_order": False})
    assert len(pairs(compare(a, unordered))) == 2


def test_changes_within_a_pair_are_flagged():
    old = {"unit": "NPU", "kernel": "k1", "dtype": "INT8", "output_shapes": "(1,8)"}
    new = {"unit": "CPU", "kernel": "k2", "dtype": "FP16", "output_shapes": "(1,80)"}
    changes = compare(timed("a", **old), timed("a", **new)).pairs["changes"]
    assert changes.to_list() == ["to CPU, kernel, precision, shapes"]


def test_time_is_never_held_against_cycles():
    comparison = compare(
        profile_of({"time_us": 5, "macs": 9}), profile_of({"cycles": 700, "macs": 4})
    )
    assert (comparison.cost, comparison.delta) == ("macs", -5)
    assert comparison.pairs["delta_us"].to_list() == [None]
    assert caveats(comparison) == ["No layer times in B, so this compares MACs."]


def test_caveats_name_devices_latency_gaps_and_unknown_costs():
    a = profile_of({"time_us": 200}, latency_us=100, facts={"device": "rk3588"})
    b = profile_of({"time_us": 9, "unit": "NPU"}, {"unit": "CPU"}, facts={"device": "rk3566"})
    assert caveats(compare(a, b)) == [
        "The devices differ: A is rk3588, B is rk3566.",
        "A's layer sum is 2.0x its latency.",
        "B's sum leaves out 1 layer of unknown cost.",
        "B names no op for many layers, which count as other.",
    ]


@pytest.fixture(scope="module")
def yolos():
    return {profile.name: profile for profile in load(corpus("rknn/six_yolos_pasted.txt"))}


def test_v8_to_v10(yolos):
    comparison = compare(yolos["YOLOv8s"], yolos["YOLOv10s"])
    ops = {op.op: op for family in family_changes(comparison) for op in family.ops}
    assert comparison.delta == 16_535
    assert (ops["exSoftmax13"].delta, ops["exSoftmax13"].fell_back_to) == (8145, "CPU")
    assert ops["Transpose"].delta == 3165
    assert grouped(comparison, "module")["module"][0] == "/model.10/attn"
    assert list(map(len, layers_in_group(comparison, "module", "/model.10/attn"))) == [0, 17]
    named = set(comparison.pairs.filter(match="name")["name_a"])
    shared = set(yolos["YOLOv8s"].layers["name"]) & set(yolos["YOLOv10s"].layers["name"])
    assert shared - named == {f"/model.{n}/Concat" for n in (12, 15, 18, 21, 22)}


def test_v6_to_v8_opens_on_families(yolos):
    comparison = compare(yolos["YOLOv6s"], yolos["YOLOv8s"])
    first = family_changes(comparison)[0]
    assert (comparison.delta, first.family, first.delta) == (16_527, "conv", 11_539)
    assert comparison.best_grouping == "family"


def test_one_network_at_two_sizes():
    a, b = (load(corpus(f"rknn/v2_perf_yolov8n_1920x{n}.txt"))[0] for n in (1088, 1920))
    comparison = compare(a, b)
    assert comparison.same_network
    assert comparison.pairs["match"].to_list() == ["name"] * 108
    assert comparison.pairs["changes"].str.contains("shapes").all()


def test_fp32_to_int8_names_the_kernel_and_keeps_taps_apart():
    comparison = compare(*load(corpus("openvino/calibration_2019_one_line.log")))
    swap = kernel_changes(comparison)[0]
    assert (swap.kernel_a, swap.kernel_b, swap.layers) == ("jit_avx2_dw_FP32", "gemm_blas_I8", 32)
    assert (swap.cost_a, swap.cost_b) == (1804, 48_160)
    families = {change.family: change.delta for change in family_changes(comparison)}
    assert families["(statistics taps)"] == -19_958
    assert families["layout"] > 0


def test_a_batch_of_one_and_an_ops_spelling_are_no_change():
    a = timed("fc", op="FULLY_CONNECTED", output_shapes="(1,32,3)")
    comparison = compare(a, timed("fc", op="FullyConnected", output_shapes="(32,3)"))
    assert comparison.pairs["changes"].to_list() == [None]
    assert grouped(comparison, "op").select("op", "delta_us").rows() == [("FullyConnected", 0)]


def test_fallbacks_are_unknown_not_zero_without_placement():
    assert totals(timed("a")).fallback_layers is None
    assert totals(timed("a", unit="CPU")).fallback_layers == 0


def test_a_change_in_unknown_cycles_is_unknown_and_one_in_estimates_is_marked():
    traits = {"estimates": frozenset({"cycles"})}
    a, b = (profile_of({"time_us": 1, "cycles": n}, {"time_us": 5}, traits=traits) for n in (7, 9))
    table = compare_table(compare(a, b), "layer")
    assert table.frame["delta_cycles"].to_list() == [2, None]
    assert (table.heading("delta_cycles"), table.heading("delta_us")) == (
        "Cycles B-A est.",
        "Change",
    )
