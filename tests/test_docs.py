"""The manual's examples run, and it names everything that there is."""

import re

import pytest

from edgetui.analysis import compare
from edgetui.analysis.compare import GROUPINGS
from edgetui.model import LAYER_COLUMNS
from edgetui.parsers import load
from edgetui.views import VIEWS, compare_table, view
from support import ROOT, SAMPLE_FILES, SAMPLES

PAGES = [ROOT / "README.md", SAMPLES / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n(.*?)```", page("docs/python.md"), re.DOTALL)[1], {})
    assert "'heap_overlay_pool': 140016" in capsys.readouterr().out


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page(path))
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_every_sample_is_labelled():
    assert [
        p.name for p in SAMPLE_FILES if f"`{p.name}`" not in page("sample_logs/README.md")
    ] == []


def test_every_common_export_column_is_documented():
    a, b = load(SAMPLES / "rknn_detectors_perf.txt")
    tables = [view(name, [a]) for name in VIEWS if name != "layers"]
    tables += (compare_table(compare(a, b), by) for by in GROUPINGS)
    names = {re.sub("_[ab]$", "", name) for table in tables for name in table.columns}
    names |= {column.name for column in LAYER_COLUMNS}
    assert {name for name in names if f"`{name}`" not in page("docs/exports.md")} == set()
