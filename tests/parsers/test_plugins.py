"""Formats from other packages. .ci/check_plugin.py installs a real one."""

import re
import sys

import pytest

from support import MADE, ROOT
from support.command import run

_PAGE = (ROOT / "docs" / "layouts.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```python\n(.*?)```", _PAGE, re.DOTALL)[1]
REPORT = b'{"zeta_profile": {"stem": 120, "head": 30}, "total_us": 150}'


@pytest.fixture
def install(tmp_path, monkeypatch):
    def install_module(name, code):
        info = tmp_path / f"{name}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.0\n")
        point = f"[edgetui.formats]\n{name}: Zeta_Profile = {name}_plugin:FORMAT\n"
        (info / "entry_points.txt").write_text(point)
        (tmp_path / f"{name}_plugin.py").write_text(code)
        monkeypatch.syspath_prepend(tmp_path)

    yield install_module
    for name in ("zeta_plugin", "bad_plugin"):
        sys.modules.pop(name, None)


def test_it_is_imported_only_when_a_marker_hits(install):
    install("zeta", EXAMPLE)
    assert run("summary", MADE / "ncnn_2020.txt").code == 0
    assert run("summary", "-", stdin=b"no report\n").code == 2
    assert "zeta_plugin" not in sys.modules
    assert [row["time_us"] for row in run("export", "-", stdin=REPORT).rows] == ["120", "30"]
    assert run("check", "-", "--max-latency", "1s", stdin=REPORT.replace(b"150", b"900")).code == 2


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("import absent", "cannot be imported: ModuleNotFoundError"),
        ("raise SystemExit(1)", "cannot be imported: SystemExit"),
        ("FORMAT = 1", "bad_plugin:FORMAT is no Format"),
        (EXAMPLE.replace("doc.has_keys", "doc.nothing"), "failed to look at a file"),
    ],
)
def test_a_broken_one_is_named_and_stops_nothing_else(install, code, cause):
    install("bad", code)
    install("zeta", EXAMPLE)
    result = run("summary", "-", stdin=REPORT)
    assert result.code == 0 and f"plug-in bad 1.0: {cause}" in result.err
    assert run("formats").code == 0


@pytest.mark.parametrize("part", ["1 / 0 and Part(layers", "Part(layers.drop('op')"])
def test_a_failure_in_reading_blames_the_plug_in(install, part):
    install("bad", EXAMPLE.replace("Part(layers", part))
    result = run("summary", "-", MADE / "ncnn_2020.txt", stdin=REPORT)
    assert result.code == 2 and "the plug-in bad 1.0 failed on it" in result.err
    assert "ncnn" in result.out
