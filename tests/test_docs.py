"""The manual's examples run, and it names everything that there is."""

import re
import shlex

import manual_tables
import pytest

from edgetui.analysis import compare
from edgetui.analysis.comparison import GROUPINGS
from edgetui.analysis.findings.rules import RULES
from edgetui.model import COLUMNS
from edgetui.parsers import load
from edgetui.parsers.input import Document
from edgetui.parsers.registry.manifest import FORMAT_NAMES
from edgetui.views import VIEWS, compare_table, view
from support import ROOT, SAMPLE_FILES, SAMPLES
from support.command import run

MANUAL = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
PAGES = [*MANUAL, ROOT / "CONTRIBUTING.md"]
PAGES += (ROOT / folder / "README.md" for folder in ("benchmarks", "sample_logs"))


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def test_the_python_example_runs(monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(re.search(r"```python\n(.*?)```", page("docs/python.md"), re.DOTALL)[1], {})
    assert "'heap_overlay_pool': 140016" in capsys.readouterr().out


def transcripts():
    """Each command that the manual shows with its output."""
    text = "".join(map(page, PAGES)).replace("\\\n", "")
    return re.findall(r"```console\n\$ edgetui (.*)\n([^`]*)```", text)


@pytest.mark.parametrize(("command", "shown"), transcripts(), ids=lambda text: text[:30])
def test_a_command_prints_what_the_manual_shows(command, shown, monkeypatch):
    monkeypatch.chdir(ROOT)
    monkeypatch.delenv("COLUMNS", raising=False)
    result = run(*shlex.split(command))
    printed = "".join(line.rstrip() + "\n" for line in result.out.splitlines())
    pieces = re.split(r"(?m)^\.\.\.\n", shown)
    assert result.code == 0
    assert re.fullmatch(".*".join(map(re.escape, pieces)), printed, re.DOTALL), printed


def anchors(path):
    headings = re.findall(r"(?m)^#+ (.*)", page(path))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page(path)):
        target = path.parent / name if name else path
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_every_sample_is_labelled():
    assert [
        p.name for p in SAMPLE_FILES if f"`{p.name}`" not in page("sample_logs/README.md")
    ] == []


def test_every_common_export_column_is_documented():
    a, b = load(SAMPLES / "rknn_detectors_perf.txt")
    tables = [view(name, [a]) for name in VIEWS if name != "layers"]
    tables += (compare_table(compare(a, b), by) for by in GROUPINGS)
    names = {re.sub("_[ab]$", "", name) for table in tables for name in table.columns}
    # The manual gives one rule for the columns of any further measure.
    further = "|".join((*(c.name for c in a.extra_columns), "_bytes", "min_cosine"))
    names = {name for name in names if not re.search(f"(?:{further})$", name)} | set(COLUMNS)
    assert {name for name in names if f"`{name}`" not in page("docs/exports.md")} == set()


def test_every_format_of_the_manifest_is_listed():
    listed = page("README.md") + page("docs/command-line.md")
    assert [name for name in FORMAT_NAMES if f"`{name}`" not in listed] == []


@pytest.mark.parametrize("path", manual_tables.PAGES, ids=lambda path: path.name)
def test_the_generated_tables_are_those_of_the_code(path):
    assert manual_tables.with_tables(page(path)) == page(path), "run scripts/manual_tables.py"


def test_the_readme_leads_to_every_page():
    links = (path.relative_to(ROOT).as_posix() for path in MANUAL[1:])
    assert [link for link in links if f"({link}" not in page("README.md")] == []


def test_every_finding_is_listed():
    causes = {cause for rule in RULES.values() for cause in rule.caused_by}
    assert causes <= set(RULES) and len(RULES) > 20
    assert all(f"`{name}`" in page("docs/findings.md") for name in RULES)
    assert "Fires when: conv and matmul" in run("help", "slow-layers").out
    assert "Fires when: fallbacks take 3%" in run("help", "cpu-fallback").out


def test_the_example_parser_drops_no_row_silently():
    example = re.search(r"```python\n(.*?)```", page("CONTRIBUTING.md"), re.DOTALL)[1]
    names = {}
    exec(example, names)
    whole = "Layer  Time(us)\nstem   120\nhead   30\nTotal  150\n"

    def read(text):
        (part,) = names["FORMAT"].read(Document(text.encode()))
        return part.layers.height, [fault.message for fault in part.faults]

    assert read(whole) == (2, [])
    assert "line 3: a row cannot be read" in read(whole.replace("30", "3O"))[1][0]
    assert "cut off" in read(whole.partition("head")[0])[1][0]
    assert "add up to 120" in read(whole.replace("head   30\n", ""))[1][0]
