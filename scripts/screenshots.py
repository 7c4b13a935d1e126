"""Make the pictures in docs/images again, from the samples.

uv run python scripts/screenshots.py
"""

import asyncio
import io
import re
from pathlib import Path

from rich.console import Console
from rich.segment import Segments
from rich.terminal_theme import TerminalTheme

from edgetui.parsers import load
from edgetui.tui import Explorer, Session
from edgetui.tui.lines import Lines

ROOT = Path(__file__).resolve().parents[1]
DETECTORS = "rknn_detectors_perf.txt"
WIDTH, WIDE = 100, 150
FONTS = "DejaVu Sans Mono, Menlo, Consolas"

#: The name of each picture, its sample, the keys that lead to it, and its height.
SHOTS = (
    ("split", DETECTORS, "|2j", 18),
    ("overview", f"{DETECTORS}::2", "j", 24),
    ("memory", "st_leafspot_h7_c_info.json", "4", 30),
    ("accuracy", "rknn_classifier_accuracy.txt", "5t", 26),
    ("graph", "rknn_forknet_build.log", "7jjjjjj", 20),
    ("compare", DETECTORS, "6", 24),
    ("modules", f"{DETECTORS}::2", "3bb", 22),
    ("wide", f"{DETECTORS}::2", "2", 22),
)

# The explorer has no colours of its own, so the pictures need a terminal's.
_PALETTE = ("181a1f", "f07178", "98c379", "e5c07b", "6196ef", "c678dd", "56b6c2", "d7dae0")
_RGB = [(red, green, blue) for red, green, blue in map(bytes.fromhex, _PALETTE)]
THEME = TerminalTheme(_RGB[0], _RGB[-1], _RGB)


async def shoot(name: str, sample: str, keys: str, height: int) -> None:
    width = WIDE if name == "wide" else WIDTH
    console = Console(record=True, width=width, file=io.StringIO(), force_terminal=True)
    app = Explorer(Session(load(sample, join=True)))
    async with app.run_test(size=(width, height)) as pilot:
        await pilot.press(*keys)
        await pilot.pause()
        for widget in app.query(Lines):
            for y in range(widget.size.height):
                console.print(Segments(widget.render_line(y)))
                console.line()
    picture = console.export_svg(title="edgetui", theme=THEME, unique_id=name)
    # Use the reader's own font rather than fetch one, and have every viewer keep the spaces.
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    picture = picture.replace("Fira Code", FONTS).replace("<svg ", '<svg xml:space="preserve" ', 1)
    (ROOT / "docs" / "images" / f"{name}.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    for name, sample, keys, height in SHOTS:
        asyncio.run(shoot(name, str(ROOT / "sample_logs" / sample), keys, height))
