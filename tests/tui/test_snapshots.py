"""The main screens, to the character. EDGETUI_UPDATE_SNAPSHOTS=1 writes them again."""

import os
from pathlib import Path

import pytest

from support import SAMPLES
from support.explorer import explorer

SNAPSHOTS = Path(__file__).parent / "snapshots"
DETECTORS = "rknn_detectors_perf.txt"


@pytest.mark.parametrize(
    ("name", "sample", "keys", "size"),
    [
        ("overview", f"{DETECTORS}::2", "", (80, 24)),
        ("layers", f"{DETECTORS}::2", "2", (80, 24)),
        ("layers-narrow", f"{DETECTORS}::2", "2", (50, 12)),
        ("layers-wide", f"{DETECTORS}::2", "2", (200, 12)),
        ("memory", "st_leafspot_h7_c_info.json", "4", (80, 24)),
        ("memory-ascii", "st_trailseg_n6_c_info.json", "4M", (80, 24)),
        ("accuracy", "horizon_palletnet_wrong_input_range.log", "5", (80, 24)),
        ("graph", "rknn_forknet_build.log", "7jjjjjj", (80, 24)),
        ("graph-ascii", "rknn_forknet_build.log", "7G", (80, 24)),
        ("compare", DETECTORS, "6", (80, 24)),
        ("split-overview", DETECTORS, "|", (80, 24)),
        ("split-layers", DETECTORS, "|2j", (80, 24)),
        ("split-layers-ascii", DETECTORS, "|2j", (80, 24)),
    ],
)
async def test_screen(name, sample, keys, size, monkeypatch):
    monkeypatch.chdir(SAMPLES)
    async with explorer(sample, size=size, ascii_only="ascii" in name) as screen:
        await screen.press(*keys)
        text = screen.text + "\n"
    snapshot = SNAPSHOTS / f"{name}.txt"
    if os.environ.get("EDGETUI_UPDATE_SNAPSHOTS"):
        snapshot.write_text(text, encoding="utf-8")
    assert text == snapshot.read_text(encoding="utf-8")
