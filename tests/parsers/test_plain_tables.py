"""Rows of a plain table that are no layers, and what else the table says of their sum."""

import pytest

from edgetui.analysis import Budgets, totals
from support import load_one, load_text
from support.command import run
from support.soundness import passes

ANY_TIME = Budgets(max_latency_us=1e12)


def test_shares_that_fall_short_show_missing_rows():
    profile = load_one("layer,time_ms,share %\nstem,40,40\nbody,20,20\nhead,10,10\n")
    assert profile.partial and "70%" in profile.warnings[0]


@pytest.mark.parametrize("shares", [(57.1, 28.6, 14.3), (0.571, 0.286, 0.143), (90, 12, 55)])
def test_whole_shares_and_other_percentages_raise_no_doubt(shares):
    rows = zip(("stem,40", "body,20", "head,10"), shares, strict=True)
    assert not load_one("layer,time_ms,ratio\n" + "".join(f"{a},{b}\n" for a, b in rows)).warnings


def test_shares_over_the_whole_show_rows_that_hold_others():
    profile = load_one("layer,time_ms,%\nbackbone,80,80\nstem,30,30\nbody,50,50\nhead,20,20\n")
    assert "hold others" in profile.warnings[0]


@pytest.mark.parametrize("name", ["forward", "ProfilerStep*", "Method::execute", "wren"])
def test_the_whole_models_row_is_the_latency(name):
    profile = load_one(f"layer,time_ms,%\n{name},20,100\nstem,8,40\nbody,9,45\nhead,2,10\n")
    assert (profile.layers.height, profile.latency_us, profile.warnings) == (3, 20_000, ())


def test_a_small_layer_with_such_a_name_stays():
    assert load_one("layer,time_ms\nstem,8\nbody,9\nforward,1\n").layers.height == 3


def test_a_row_that_equals_the_rest_is_kept_with_a_warning():
    profile = load_one("layer,time_ms\nstem,8\nbody,9\nhead,3\nwren,20\n")
    assert profile.layers.height == 4 and '"wren" equals the sum' in profile.warnings[0]


@pytest.mark.parametrize(("total", "is_partial"), [(90, True), (11, False), (5.5, False)])
def test_a_total_of_an_own_column_is_a_witness_unless_it_may_be_a_mean(total, is_partial):
    table = f"name,time_us,energy_uj\nstem,10,5\nhead,5,6\nTotal,15,{total}\n"
    assert load_one(table).partial == is_partial


@pytest.mark.parametrize(
    "table",
    [
        "op,calls,avg_us\nconv,10,90\nsoftmax,1,100\n",
        "op,total_us,avg_us\nconv,900.0,90.0\nsoftmax,100.0,100.0\n",
        "op,calls,total_us\nconv,10,900\nsoftmax,1,100\n",
    ],
)
def test_a_row_costs_all_its_calls(table):
    profile = load_one(table)
    assert (totals(profile).layers, profile.total("time_us"), profile.warnings) == (11, 1000, ())


def test_counts_with_a_common_factor_are_a_guess_until_the_user_says():
    table = "name,calls,avg_us\nstem,200,90\nhead,100,20\n"
    guessed, said = load_one(table), load_one(table, headings={"count": "calls"})
    assert (guessed.runs, guessed.total("time_us"), passes(guessed, ANY_TIME)) == (100, 200, False)
    assert (said.runs, said.total("time_us"), passes(said, ANY_TIME)) == (1, 20_000, True)


def test_names_that_repeat_by_another_column_name_that_column():
    table = "task,layer,time_ms\na,stem,4\na,head,2\nb,pad,1\nb,stem,1\nb,head,1\n"
    assert '--map model="task"' in load_one(table).warnings[0]
    apart = load_text(table, headings={"model": "task"})
    assert [(one.name, one.total("time_us")) for one in apart] == [("a", 6000), ("b", 3000)]


def test_a_table_of_times_below_one_of_sizes_and_with_rough_figures():
    page = (
        "| Layer | FLOPs | % of total |\n|-|-|-|\n| stem | 9 M | 90% |\n\n"
        "| Layer | Total |\n|-|-|\n| stem | ~3 ms |\n| head | about 0.5 s |\n"
    )
    assert load_one(page).total("time_us") == 503_000


CELLS = "Layer;Time (us);Fallback;Cosine\nstem;1,5 ms;0,0;99,9%\nhead;80;WAHR;nan\nTotal;9000;;\n"
LAYOUT = """name = "wren"
sample = "Layer,Time (us),Fallback,Cosine\\nstem,1,0,1"
[columns]
name = "Layer"
time_us = "Time (us)"
fallback = "Fallback"
cosine = "Cosine"
"""


def test_a_layout_and_a_plain_table_read_cells_and_totals_alike(tmp_path):
    (tmp_path / "wren.toml").write_text(LAYOUT)
    for profile in (load_one(CELLS), load_one(CELLS, layouts=[tmp_path / "wren.toml"])):
        rows = profile.layers["time_us", "fallback", "cosine", "invalid"].rows()
        assert rows == [(1500, False, 0.999, None), (80, True, None, "nan")]
        assert profile.partial and "9,000" in profile.warnings[0]


def test_a_total_that_was_added_to_an_export_is_no_layer(tmp_path):
    (tmp_path / "a.csv").write_text("name,time_us\nstem,10\nhead,5\n")
    export = run("export", tmp_path / "a.csv", "--columns", "index,name,fallback,time_us").out
    whole, short = (load_one(f"{export}Total,,,{total}\n") for total in (15, 90))
    assert (whole.layers.height, whole.partial, short.partial) == (2, False, True)


def test_units_that_were_added_to_an_export_are_no_layer():
    export = (
        "index,name,fallback,time_us,share_pct\n,,,-,%\n1,stem,false,10,67\n2,head,false,5,33\n"
    )
    assert load_one(export).layers["name"].to_list() == ["stem", "head"]


def test_a_total_in_the_model_column_is_no_model():
    profiles = load_text("model,layer,time_ms\nwren,a,4\nwren,b,6\nlark,a,1\nlark,b,2\nTotal,,13\n")
    assert [(one.name, one.total("time_us")) for one in profiles] == [
        ("wren", 10000),
        ("lark", 3000),
    ]
    assert not any(one.warnings for one in profiles)
