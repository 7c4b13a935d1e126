"""The look of all text. The colours are of middle brightness, to be read on black and on white."""

import os
import re
import sys
from functools import cache

from rich.cells import cell_len

ACCENT = "color(31)"
#: Only for what is a problem.
BAD = "red"
GOOD = "color(34)"
CAUTION = "color(172)"
QUIET = "dim"
HEADING = "bold"
SELECTED = f"bold reverse {ACCENT}"
#: The colours of A and B.
SIDES = (ACCENT, "magenta")
SEVERITY = {"problem": f"bold {BAD}", "warning": f"bold {CAUTION}", "note": f"bold {ACCENT}"}
#: Before a lower bound in a table. A sentence has the words.
AT_LEAST = "≥"
SIGNS = {"problem": "✗", "warning": "△", "note": " "}

# Each sign has a one-cell stand-in, so that a finished line can be converted without moving.
_ASCII = str.maketrans(
    {
        **dict(zip("▁▂▃▄▅▆▇█", "__..===#", strict=True)),
        **dict(zip("▏▎▍▌▋▊▉▐▕", "||||####|", strict=True)),
        **dict(zip("▓▒░╳◆●○·•", "%=:X@*o.*", strict=True)),
        **dict(zip("─│┤┄…≈≥✓▀═", "-|+-~~>+#=", strict=True)),
        **dict(zip("▲▼▸▾►→↓←", "^v+->>v<", strict=True)),
        **dict(zip("┌┐└┘╔╗╚╝║╸╺↑", "++++#####--^", strict=True)),
        **dict(zip("✗△▚╱╲╬≡┇▞", "X*x/\\HE;z", strict=True)),
        **dict(zip("├┼╰╯┴■┃━┣┫╋┗┛┻", "++\\/+M#=######", strict=True)),
    }
)


def to_ascii(text: str) -> str:
    """The same line for a terminal without Unicode; unknown characters become `?`."""
    if not text.isascii():
        text = text.translate(_ASCII)
    return text if text.isascii() else "".join(map(_ascii_char, text))


@cache
def _ascii_char(char: str) -> str:
    return char if char.isascii() else "?" * cell_len(char)


def is_plain_terminal() -> bool:
    """Whether the terminal is one of DEC's without colours and without a mouse."""
    return re.match("vt[12][0-9][0-9]", os.environ.get("TERM", "")) is not None


def needs_ascii() -> bool:
    """Whether the terminal is known not to show Unicode bars."""
    # Under LANG=C, Python itself sets LC_CTYPE to C.UTF-8, which says nothing of the terminal.
    ctype = os.environ.get("LC_CTYPE", "").replace("C.UTF-8", "")
    locale = (os.environ.get("LC_ALL") or ctype or os.environ.get("LANG") or "utf-8").lower()
    encoding = (getattr(sys.stdout, "encoding", None) or "utf-8").lower()
    # The fonts of the Linux console and of serial terminals lack the partial blocks.
    basic = is_plain_terminal() or os.environ.get("TERM") == "linux"
    return basic or "utf" not in locale or "utf" not in encoding
