"""The look of all text. Only the terminal's own 16 colours are used, so any theme suits."""

import os
import sys
from functools import cache

from rich.cells import cell_len

ACCENT = "cyan"
#: Only for what is a problem.
BAD = "red"
GOOD = "green"
CAUTION = "yellow"
QUIET = "dim"
HEADING = "bold"
SELECTED = f"bold reverse {ACCENT}"
#: The colours of A and B.
SIDES = (ACCENT, "magenta")
SEVERITY = {"problem": f"bold {BAD}", "warning": f"bold {CAUTION}", "note": f"bold {ACCENT}"}

# Each sign has a one-cell stand-in, so that a finished line can be converted without moving.
_ASCII = str.maketrans(
    {
        **dict(zip("▁▂▃▄▅▆▇█", "__..===#", strict=True)),
        **dict(zip("▏▎▍▌▋▊▉▐▕", "||||####|", strict=True)),
        **dict(zip("▓▒░╳◆●○·•", "%=:X@*o.*", strict=True)),
        **dict(zip("─│┤┄…≈✓▀═", "-|+-~~+#=", strict=True)),
        **dict(zip("▲▼▸▾►→↓←", "^v+->>v<", strict=True)),
        **dict(zip("┌┐└┘╔╗╚╝║╸╺↑", "++++#####--^", strict=True)),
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


def needs_ascii() -> bool:
    """Whether the terminal is known not to show Unicode bars."""
    # Under LANG=C, Python itself sets LC_CTYPE to C.UTF-8, which says nothing of the terminal.
    ctype = os.environ.get("LC_CTYPE", "").replace("C.UTF-8", "")
    locale = (os.environ.get("LC_ALL") or ctype or os.environ.get("LANG") or "utf-8").lower()
    encoding = (getattr(sys.stdout, "encoding", None) or "utf-8").lower()
    # The fonts of the Linux console and of serial terminals lack the partial blocks.
    basic = os.environ.get("TERM") in ("linux", "vt100", "vt102", "vt220")
    return basic or "utf" not in locale or "utf" not in encoding
