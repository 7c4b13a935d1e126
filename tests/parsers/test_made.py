"""The synthetic inputs in tests/made give the figures that are listed for them."""

import json

import pytest

from support import MADE
from support.command import run

EXPECTED = json.loads((MADE / "expected.json").read_text(encoding="utf-8"))


def with_key(key):
    return [name for name, case in EXPECTED.items() if key in case]


def files(name):
    others = (MADE / other for other in EXPECTED[name].get("with", []))
    layout = ["--layout", MADE / EXPECTED[name]["layout"]] if "layout" in EXPECTED[name] else []
    return [MADE / name, *others, *layout, *EXPECTED[name].get("args", [])]


def figures(summary):
    ram = [pool["used_bytes"] for pool in summary["pools"] if pool["kind"] == "ram"]
    return summary | {
        "device": summary["facts"].get("device"),
        "arena_bytes": max(ram, default=None),
        "warns": bool(summary["warnings"]),
        "pools": {p["name"]: [p["used_bytes"], p["peak_live_bytes"]] for p in summary["pools"]},
    }


@pytest.mark.parametrize("name", with_key("profiles"))
@pytest.mark.sweep
def test_figures(name):
    result = run("summary", *files(name), "--json")
    if EXPECTED[name].get("or_warns") and result.err:
        assert name in result.err
        return
    summaries = json.loads(result.out)["profiles"]
    for wanted, summary in zip(EXPECTED[name]["profiles"], summaries, strict=True):
        raised = {finding["id"] for finding in summary["findings"]}
        assert set(wanted.get("findings", [])) <= raised
        assert not set(wanted.get("no_findings", [])) & raised
        for key in wanted.keys() - {"findings", "no_findings"}:
            rounded = isinstance(wanted[key], float)
            expected = pytest.approx(wanted[key], rel=1e-3) if rounded else wanted[key]
            assert figures(summary)[key] == expected, key


@pytest.mark.parametrize("name", with_key("must_not_pass"))
def test_a_budget_does_not_pass(name):
    assert run("check", *files(name), *EXPECTED[name]["must_not_pass"]).code in (1, 2)
