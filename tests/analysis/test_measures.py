"""A measure is declared once, and all else reads the declaration."""

import json
from dataclasses import replace

import polars as pl
import pytest

from edgetui.analysis import Budgets, check, findings, groups, with_measure
from edgetui.analysis.view import ranking_measure
from edgetui.model import summed
from edgetui.parsers import load
from edgetui.parsers.formats import rknn
from support import SAMPLES, load_one
from support.command import run
from support.explorer import explorer

REPORT = SAMPLES / "rknn_detectors_perf.txt"
V1, V2, ST = f"{REPORT}::1", f"{REPORT}::2", SAMPLES / "st_leafspot_h7_c_info.json"
ENERGY = summed("energy_uj", "Energy", "number", "Energy in one inference.", unit="uJ")
BY_ENERGY = ("--measure", "energy")


def data(*arguments):
    result = run(*arguments)
    assert result.code == 0, result.err
    return json.loads(result.out)


@pytest.fixture
def with_energy(monkeypatch):
    """RKNN's parser declares a further column, in which each layer takes 2 uJ."""
    read = rknn.FORMAT.read

    def read_with_energy(doc):
        return [
            replace(
                part,
                layers=part.layers.with_columns(energy_uj=pl.lit(2.0)),
                extra_columns=(*part.extra_columns, ENERGY),
            )
            for part in read(doc)
        ]

    monkeypatch.setattr(rknn, "FORMAT", replace(rknn.FORMAT, read=read_with_energy))


@pytest.mark.usefixtures("with_energy")
class TestADeclaredColumn:
    def test_is_in_every_table(self):
        assert data("summary", V2, "--json")["profiles"][0]["measures"]["energy_uj"] == 234
        for view in ("layers", "ops", "families", "units", "profiles"):
            assert (
                sum(float(row["energy_uj"]) for row in run("export", V2, "--view", view).rows)
                == 234
            )
        modules = run("export", V2, "--view", "modules").rows
        assert sum(float(row["energy_uj"]) for row in modules if row["depth"] == "1") == 234
        for by in ("layer", "family"):
            rows = data("diff", V1, V2, "--by", by, "--to", "json")["rows"]
            assert sum(row["delta_energy_uj"] for row in rows) == 20

    def test_can_be_the_cost(self):
        diff = data("diff", V1, V2, *BY_ENERGY, "--to", "json")
        assert (diff["measure"], diff["delta"]) == ("energy_uj", 20)
        history = data("export", REPORT, "--view", "history", *BY_ENERGY, "--to", "json")
        assert sum(row["v2"] or 0 for row in history["rows"]) == 234
        assert "Costliest layers (by energy)" in run("summary", V2, *BY_ENERGY).out

    def test_has_budgets(self):
        assert [run("check", V2, "--max", f"energy={n}uJ").code for n in (233, 234)] == [1, 0]
        assert [run("check", V2, "--min", f"energy_uj={n}").code for n in (234, 235)] == [0, 1]
        gate = ("check", V2, "--baseline", V1, *BY_ENERGY, "--max-regression")
        assert [run(*gate, limit).code for limit in ("9%", "10%")] == [1, 0]

    def test_is_saved_with_its_declaration(self, tmp_path):
        run("save", V2, "-o", tmp_path / "v2.edgetui")
        assert load(tmp_path / "v2.edgetui")[0].columns["energy_uj"] == ENERGY

    async def test_is_in_the_explorer(self):
        async with explorer(*(with_measure(p, "energy") for p in load(REPORT))) as screen:
            await screen.press("2")
            assert "Energy uJ ▼" in screen.text and "107 layers, 214 uJ" in screen.status
            await screen.press("3")
            assert "Energy uJ ▼" in screen.text
            await screen.press("6")
            assert "+20" in screen.text


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "own.csv"
    path.write_text("name,op,time_us,joules,note\na,Conv,90,4,x\nb,Conv,50,6,y\nc,Add,10,30,z\n")
    return path


def test_a_users_column_sums_once_it_is_named(table):
    assert "joules" not in data("summary", table, "--json")["profiles"][0]["measures"]
    ops = data("export", table, "--measure", "joules", "--view", "ops", "--to", "json")["rows"]
    assert [(row["op"], row["joules"], row["share_pct"]) for row in ops] == [
        ("Add", 30, 75),
        ("Conv", 10, 25),
    ]
    assert [run("check", table, "--max", f"joules={n}").code for n in (39, 40)] == [1, 0]


def test_a_users_column_is_judged_run_by_run(tmp_path):
    for name, joules in (("old", 10), ("new", 13)):
        rows = "".join(f"{n},a,5,{joules + n % 2 / 10}\n" for n in range(12))
        (tmp_path / f"{name}.csv").write_text(f"run,name,time_us,joules\n{rows}")
    sides = (tmp_path / "old.csv", tmp_path / "new.csv")
    assert data("diff", *sides, "--to", "json")["verdict"] == "within-noise"
    assert "B is worse" in run("diff", *sides, "--measure", "joules").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            ("summary", "--measure", "note"),
            '"note" is no measure here; choose from time_us, joules',
        ),
        (("check", "--max", "joules"), "takes a column and a limit"),
        (("check", "--max", "time=3"), "needs a unit, such as 3ms"),
        (("check", "--max", "joules=lots"), "is not a value"),
        (("check", "--max", "joules=1", "--max", "joules=99"), "two limits"),
        (("check", "--max", "watts=3"), "cannot answer"),
    ],
)
def test_a_wrong_measure_is_named(table, arguments, words):
    result = run(arguments[0], table, *arguments[1:])
    assert result.code == 2 and words in result.err


def test_a_sum_with_a_gap_can_only_break_a_maximum(table):
    table.write_text(table.read_text().replace(",6,", ",,"))
    limits = [("--max", 33), ("--max", 99), ("--min", 1), ("--min", 99)]
    assert [run("check", table, flag, f"joules={n}").code for flag, n in limits] == [1, 2, 2, 2]


def test_a_budget_file_takes_any_measure(table):
    config = table.with_name("budgets.toml")
    config.write_text('[budgets."*"]\nmax.joules = 39\nmin.time = "0.1ms"\n')
    budgets = json.loads(run("check", table, "--config", config, "--json").out)["budgets"]
    assert [(one["budget"], one["status"]) for one in budgets] == [
        ("max joules", "fail"),
        ("min time_us", "pass"),
    ]


def test_a_peak_is_never_summed():
    by_ram = with_measure(load(ST)[0], "ram")
    assert (ranking_measure(by_ram), by_ram.cost) == ("live_bytes", "macs")
    assert groups(by_ram, "op_family")["max_live_bytes"].max() == 140_016
    assert [run("check", ST, "--max", f"live_bytes={n}").code for n in (140_015, 140_016)] == [1, 0]
    assert data("diff", ST, ST, "--measure", "ram", "--to", "json")["measure"] == "live_bytes"


def test_findings_and_evidence_do_not_follow_the_measure():
    (profile,) = load(V2)
    assert findings(with_measure(profile, "macs")) == findings(profile)
    assert (
        run("export", V2, "--measure", "macs").rows[0]["evidence"]
        == run("export", V2).rows[0]["evidence"]
    )


@pytest.mark.parametrize(
    ("units", "fallbacks"),
    [
        ("npu cpu", 1),
        ("Ethos-U55 Cortex-M55", 1),
        ("NPU cuda", 1),
        ("vulkan Host", 1),
        ("cpu ARM", 0),
    ],
)
def test_units_are_classed_in_any_letter_case(units, fallbacks):
    rows = "".join(f"layer,{unit},1\n" for unit in units.split())
    assert load_one(f"name,unit,time_us\n{rows}").layers["fallback"].sum() == fallbacks


def test_an_unknown_unit_beside_an_accelerator_proves_no_placement():
    text = b"name,unit,time_us\na,NPU,1\nb,A55,9\n"
    result = run("check", "-", "--max-fallbacks", "0", stdin=text)
    assert result.code == 2 and 'the unit "A55" may be a CPU' in result.err


def test_a_measure_that_is_better_when_higher_regresses_when_it_falls():
    old, new = (with_measure(load_one(f"name,cosine\na,{one}\n"), "cosine") for one in (0.9, 0.6))
    budgets = (Budgets(baseline=one, max_regression_pct=10) for one in (old, new))
    verdicts = [check(one, budget)[0] for one, budget in zip((new, old), budgets, strict=True)]
    assert [verdict.status for verdict in verdicts] == ["fail", "pass"]


def test_a_nan_passes_no_limit_on_an_error(tmp_path):
    path = tmp_path / "errors.csv"
    path.write_text("name,cosine\na,0.99\nb,nan\n")
    assert run("check", path, "--min", "cosine=0.9").code == 2
