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
from edgetui.tui.app import Explorer
from edgetui.tui.lines import Lines
from edgetui.tui.session import Session
from edgetui.tui.workspace import Workspace

ROOT = Path(__file__).resolve().parents[1]
DETECTORS = "rknn_detectors_perf.txt"
BUILDS, SCORES = "../docs/examples/detectors.csv", ROOT / "docs" / "examples" / "scores.csv"
WIDTH = 100
FONTS = "DejaVu Sans Mono, Menlo, Consolas"

#: The name of each picture, its sample, the keys that lead to it, and its height.
SHOTS = (
    ("split", DETECTORS, "|2j", 18),
    ("overview", f"{DETECTORS}::2", "j", 24),
    ("builds", BUILDS, "p", 24),
    ("memory", "st_trailseg_n6_c_info.json", "4", 24),
    ("compare", DETECTORS, "6", 24),
)

#: The frames of the moving picture: a title, a sample and keys.
TOUR = (
    ("edgetui builds/ --score map.csv: which build do I ship?", BUILDS, "p"),
    ("4: does it fit, and what fills the RAM?", "st_trailseg_n6_c_info.json", "4"),
    ("edgetui perf.txt: why is it slow?", f"{DETECTORS}::2", ""),
    ("|: two builds side by side", DETECTORS, "|2j"),
    ("6: what changed?", DETECTORS, "6"),
    ("5: where did the accuracy go?", "rknn_classifier_accuracy.txt", "5t"),
)
FRAME_SECONDS, TOUR_HEIGHT = 3, 24

# The background, red and magenta are the terminal's own.
_PALETTE = ("181a1f", "f07178", "98c379", "e5c07b", "6196ef", "c678dd", "56b6c2", "d7dae0")
_RGB = [(red, green, blue) for red, green, blue in map(bytes.fromhex, _PALETTE)]
THEME = TerminalTheme(_RGB[0], _RGB[-1], _RGB)


async def shoot(name: str, sample: str, keys: str, height: int, title: str = "edgetui") -> str:
    console = Console(record=True, width=WIDTH, file=io.StringIO(), force_terminal=True)
    profiles = load(f"{ROOT}/sample_logs/{sample}", score=str(SCORES) if sample == BUILDS else None)
    app = Explorer(Workspace(Session(profiles)))
    async with app.run_test(size=(WIDTH, height)) as pilot:
        await pilot.press(*keys)
        await pilot.pause()
        for widget in app.query(Lines):
            for y in range(widget.size.height):
                console.print(Segments(widget.render_line(y)))
                console.line()
    picture = console.export_svg(title=title, theme=THEME, unique_id=name)
    # Use the reader's own font rather than fetch one, and have every viewer keep the spaces.
    picture = re.sub(r"@font-face \{.*?\}", "", picture, flags=re.DOTALL)
    return picture.replace("Fira Code", FONTS).replace("<svg ", '<svg xml:space="preserve" ', 1)


def moving(frames: list[str]) -> str:
    """One frame after the other. A viewer that cannot animate shows the first."""
    view_box = re.findall(r'viewBox="[^"]*"', frames[0])[0]
    style = (
        f"@keyframes turn {{ 0% {{ opacity: 1 }} {100 / len(frames):.3f}% {{ opacity: 0 }} }}"
        f".later {{ opacity: 0; animation: turn {FRAME_SECONDS * len(frames)}s step-end infinite }}"
    )
    later = (
        f'<g class="later" style="animation-delay: {FRAME_SECONDS * number}s">{frame}</g>'
        for number, frame in enumerate(frames[1:], 1)
    )
    inside = f"<style>{style}</style>{frames[0]}{''.join(later)}"
    return f'<svg {view_box} xmlns="http://www.w3.org/2000/svg">{inside}</svg>\n'


async def main() -> None:
    pictures = {shot[0]: await shoot(*shot) for shot in SHOTS}
    frames = [
        await shoot(f"tour{number}", sample, keys, TOUR_HEIGHT, title)
        for number, (title, sample, keys) in enumerate(TOUR)
    ]
    for name, picture in (pictures | {"tour": moving(frames)}).items():
        (ROOT / "docs" / "images" / f"{name}.svg").write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    asyncio.run(main())
