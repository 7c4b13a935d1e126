"""The manual's layout, and a synthetic log that it reads."""

import re

from support import ROOT

_PAGE = (ROOT / "docs" / "layouts.md").read_text(encoding="utf-8")
ACME = re.search(r"```toml\n(.*?)```", _PAGE, re.DOTALL)[1]
ACME_LOG = """acme runtime starts
Layer   Op    Time(us)  Energy(uJ)
stem    Conv  120       3.5
block1  Conv  410       11.25
head    Gemm  70        0.5
Total   600
"""
