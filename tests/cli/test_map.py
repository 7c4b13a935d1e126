"""Any table opens once the user says which column is which."""

import json

import pytest

from support import SAMPLES, load_one
from support.command import run

TABLE = "step;kind;Dauer;Wall (ms);E\nstem;Conv;1500;2;3\nhead;Gemm;500;1;4\n"


def summary(*arguments, table=TABLE):
    result = run("summary", "-", "--json", *arguments, stdin=table.encode())
    return json.loads(result.out)["profiles"][0] if result.out else result


def test_the_error_lists_the_headings_and_what_is_missing():
    result = summary(table="step,Dauer\nstem,3\n")
    assert result.code == 2
    for words in ('"step", "Dauer"', "the layers' names", "--map name=HEADING", "--map time_us="):
        assert words in result.err
    assert "times, cycles" not in summary().err


def test_sentences_are_not_listed_as_headings():
    notes = (
        "The board was warm; it had run the same model for an hour or more before\nFan off; 61 C\n"
    )
    assert "is not a report that edgetui knows" in summary(table=notes).err


@pytest.mark.parametrize(
    ("mapping", "time_us"),
    [("time_us=Dauer", 2000), ("time_ms=dauer", 2e6), ("time_us=Wall (ms)", 3000)],
)
def test_a_unit_comes_from_the_heading_or_else_from_the_columns_name(mapping, time_us):
    assert summary("--map", "name=step", "--map", mapping)["time_us"] == time_us


def test_any_column_can_be_named_also_one_of_the_users_own():
    headings = {"name": "step", "op": "kind", "cycles": "Dauer", "energy_uj": "E"}
    layers = load_one(TABLE, headings=headings).layers
    assert layers["op_family", "cycles", "time_us", "energy_uj"].row(1) == ("matmul", 500, 1000, 4)


@pytest.mark.parametrize(
    ("mapping", "words"),
    [
        ("time_us=Dur", 'no heading "Dur" for --map time_us; its headings are "step"'),
        ("time_s=Wall (ms)", "states another unit"),
        ("time=Dauer", "give the unit too"),
        ("cylces=Dauer", "--map cylces"),
        ("share_pct=E", "works this column out itself"),
        ("Dauer", "is not like time_us=Duration"),
    ],
)
def test_a_mapping_that_does_not_fit_is_refused(mapping, words):
    result = summary("--map", "name=step", "--map", mapping)
    assert result.code == 2
    assert words in result.err


def test_a_toolchains_report_still_opens_and_says_that_nothing_was_mapped():
    result = run("summary", SAMPLES / "onnxruntime_keynet_fp32.json", "--map", "time_us=Dauer")
    assert result.code == 0
    assert "--map is for plain tables" in result.err


def test_a_last_row_that_is_the_mean_is_no_layer():
    assert load_one("name,time_ms\na,1\nb,2\nc,6\nmean,3\nmax,6\n").layers.height == 3


def test_two_stray_quotes_swallow_no_row():
    assert load_one('name,time_us\na,1\n"b,2\n"c,4\nd,8\n').total("time_us") == 15


def test_a_flag_that_cannot_be_read_is_not_false():
    assert load_one("name,time_us,fallback\na,1,no\nb,2,perhaps\n").partial


@pytest.mark.parametrize("heading", ["S", "Op(s)", "kernel_s"])
def test_a_lone_letter_is_no_unit(heading):
    assert not load_one(f"name,{heading},cycles\na,3,10\n").has("time_us")


def test_a_row_without_a_name_or_a_figure_is_no_layer():
    assert load_one("name,time_us,size\n,,KB\na,3,10\n").layers.height == 1
