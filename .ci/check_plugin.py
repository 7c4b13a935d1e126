"""Install the manual's plug-in, and a broken one, beside edgetui in this Python's environment."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

_PAGE = (Path(__file__).parents[1] / "docs" / "layouts.md").read_text(encoding="utf-8")
_BLOCKS = re.findall(r"```\w+\n(.*?)```", _PAGE, re.DOTALL)
_PROJECT = """[project]
name = "zeta-edgetui"
version = "1.0"

[tool.setuptools]
py-modules = ["zeta_edgetui", "zeta_broken"]

"""


def edgetui(*arguments: str | Path) -> str:
    done = subprocess.run([sys.executable, "-m", "edgetui", *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr
    return (done.stdout + done.stderr).decode()


with tempfile.TemporaryDirectory() as name:
    folder = Path(name)
    points = _BLOCKS[-2] + '"broken: zeta_profile" = "zeta_broken:FORMAT"\n'
    (folder / "pyproject.toml").write_text(_PROJECT + points)
    (folder / "zeta_edgetui.py").write_text(_BLOCKS[-1])
    (folder / "zeta_broken.py").write_text("import not_installed\n")
    subprocess.run([sys.executable, "-m", "pip", "install", "-qq", folder], check=True)
    (folder / "net.json").write_text('{"zeta_profile": {"stem": 120}, "total_us": 120}')
    printed = edgetui("summary", folder / "net.json")
    assert "Zeta" in printed and "zeta-edgetui 1.0: cannot be imported" in printed, printed
    assert re.search(r"zeta +zeta +plug-in zeta-edgetui 1.0", edgetui("formats"))
print("The plug-in works.")
