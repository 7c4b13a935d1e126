"""Regular expressions, filters before grouping, suggestions, total rows and shared units."""

import csv
import io

import pytest

from edgetui.model.units import in_one_unit
from support import SAMPLES
from support.command import run

TABLE = """name,op,unit,time_us
/stem/Conv,Conv,NPU,4000
/head/a.1/Conv,Conv,NPU,1500
/head/a.12/Conv,Conv,CPU,2000
/head/Softmax,Softmax,CPU,50
"""


@pytest.fixture
def report(tmp_path):
    (tmp_path / "net.csv").write_text(TABLE)
    return tmp_path / "net.csv"


def exported(report, *arguments):
    return list(csv.DictReader(io.StringIO(run("export", report, *arguments).out)))


@pytest.mark.parametrize(
    ("query", "indexes"),
    [(r"name~a\.\d/", "2"), ("~^/STEM|max$", "14"), ("!op~^conv$", "4"), (r"~\d{2} unit:cpu", "3")],
)
def test_a_regular_expression(report, query, indexes):
    assert "".join(row["index"] for row in exported(report, "--filter", query)) == indexes


@pytest.mark.parametrize(
    ("query", "cause"),
    [("name~(a", "no regular expression: unclosed group"), ("time~1", "not text")],
)
def test_a_bad_regular_expression_is_explained(report, query, cause):
    result = run("export", report, "--filter", query)
    assert result.code == 2
    assert cause in result.err


@pytest.mark.parametrize(
    ("query", "sums"),
    [
        ("unit:cpu", {"Conv": "2000", "Softmax": "50"}),
        ("head", {"Conv": "3500", "Softmax": "50"}),
        ("!head", {"Conv": "4000"}),
        ("unit:cpu time>1ms", {"Conv": "2000"}),
        # These are about the groups, so the sums stay whole.
        ("time>3ms", {"Conv": "7500"}),
        ("conv", {"Conv": "7500"}),
    ],
)
def test_terms_about_layers_choose_what_is_added_up(report, query, sums):
    rows = exported(report, "--view", "ops", "--filter", query)
    assert {row["op"]: row["time_us"] for row in rows} == sums


def test_shares_stay_those_of_the_whole_model(report):
    rows = exported(report, "--view", "modules", "--filter", "unit:cpu")
    assert (rows[0]["module"], round(float(rows[0]["share_pct"]), 1)) == ("/head", 27.2)


def test_a_comparison_is_filtered_before_grouping(report, tmp_path):
    (tmp_path / "new.csv").write_text(TABLE.replace("1500", "1000").replace("4000", "9000"))
    out = run(
        "diff", report, tmp_path / "new.csv", "--by", "op", "--filter", "head", "--to", "csv"
    ).out
    assert next(csv.DictReader(io.StringIO(out)))["delta_us"] == "-500"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("op:sofmax", "nothing matches op:sofmax; the nearest is op:Softmax"),
        ("unit:cpu haed", "nothing matches haed; the nearest is head"),
        ("op=gemm", "op is Conv, Softmax"),
        ("time>1s", "time runs from 50 us to 4.00 ms"),
        ("cosine<0.9", "no layer has a value for cosine"),
        ("stem unit:cpu", "no layer matches all of the filter"),
    ],
)
def test_a_filter_without_matches_suggests_a_value(report, query, message):
    result = run("export", report, "--filter", query)
    assert (result.code, result.out.count("\n")) == (0, 1)
    assert message in result.err


@pytest.mark.parametrize("form", ["table", "md"])
@pytest.mark.parametrize("view", ["layers", "ops", "modules"])
def test_a_printed_table_ends_with_its_total(report, form, view):
    last = run("export", report, "--view", view, "--to", form).out.splitlines()[-1]
    assert "Total" in last
    assert " 7.55" in last
    assert "100.0%" in last


def test_data_has_no_total_row(report):
    assert len(exported(report)) == 4


@pytest.mark.parametrize(
    ("values", "kind", "texts"),
    [
        ([58_520, -33_062], "time", ["58.52 ms", "-33.06 ms"]),
        ([1145, 3], "time", ["1.145 ms", "0.003 ms"]),
        ([197, 7.6], "time", ["197.0 us", "7.6 us"]),
        ([7_381_975, 12_478_054, 12], "bytes", ["7.04 MiB", "11.90 MiB", "12 B"]),
        ([35_008, 16], "bytes", ["34.2 KiB", "16 B"]),
        ([8_254_000_000, 7_000_000, 0], "count", ["8.254 G", "0.007 G", "0"]),
        ([27.68, 0.109], "number", ["27.68", "0.11"]),
    ],
)
def test_values_that_stand_together_share_a_unit(values, kind, texts):
    assert list(map(in_one_unit(values, kind), values)) == texts


def test_advice_that_two_findings_share_is_printed_once():
    text = run("summary", SAMPLES / "rknn_wide_mobilenet_build.log").out
    assert text.count("PROBLEM") == 2
    assert text.count("Try KL or MMSE") == 1
