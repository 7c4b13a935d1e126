"""Every tab opens on every report, at every size, and no run of keys breaks it."""

import os
import random

import pytest
from rich.cells import cell_len

from edgetui.model import InputError, NoLayersError
from edgetui.parsers import load
from edgetui.tui.actions import ACTIONS
from edgetui.tui.tabs import has_data
from edgetui.views.pages.evidence import evidence_rows
from edgetui.views.pages.overview import entries
from support import REAL_FILES, SAMPLE_FILES, SAMPLES, load_text
from support.damage import mutate
from support.explorer import explorer

pytestmark = pytest.mark.sweep
ROUNDS = int(os.environ.get("EDGETUI_FUZZ_ROUNDS", "1"))
KEYS = [
    *"1234567jjjklllhgGs[]cnNvbbtmMM+-fypp||?",
    *["enter"] * 6,
    *["escape"] * 4,
]
PALETTE = [one.label for one in ACTIONS.values() if not one.keys and "xport" not in one.label]
PALETTE = [label for label in PALETTE if label not in ("Save", "Write model")]
KEYS += ["pagedown", "pageup", "space", "tab", "tab"]


def profiles_of(path):
    try:
        return load(path)
    except NoLayersError:
        pytest.skip("the file has no layers")


async def tour(screen):
    """Open each tab that has data, each of its groupings, and what its first row leads to."""
    seen, session = {}, screen.app.workspace.session
    current = session.current
    for number in "1234567":
        await screen.burst(number)
        tab = screen.app.workspace.navigator.tab
        # Compare can lead to the other profile, or to a split.
        session.current, session.is_split = current, False
        if has_data(session, tab):
            seen[tab] = screen.text
            for _ in range(7 if tab in ("Groups", "Compare") else 2):
                await screen.burst("enter", "enter", number, "b")
            await screen.burst("M", "-", "M", "escape", "G", "v", "escape", "?", "escape")
    return seen


@pytest.mark.parametrize("path", SAMPLE_FILES + REAL_FILES, ids=lambda path: path.name)
async def test_every_tab_opens(path):
    profiles = profiles_of(path)
    other = load(SAMPLES / "rknn_detectors_perf.txt::2")
    async with explorer(*profiles, *other) as screen:
        for profile in profiles:
            seen = await tour(screen)
            assert f" {profile.layers.height:,} layer" in seen["Layers"]
            assert "Memory" in seen or profile.buffers is None
            assert "Accuracy" in seen or not profile.has("cosine")
            assert ("Graph" in seen) == (profile.edges is not None)
            assert "Change" in seen["Compare"]
            # Each entry of the Overview, and then each tab beside another profile.
            await screen.burst("1", *"jjjjjj", "f", "escape", "|")
            for number in "123457":
                await screen.burst(number, "j", "tab", "j", "b", "tab")
                assert " A " in screen.text and " B " in screen.text
            await screen.burst("|", "1")
            await screen.command("Next profile")


@pytest.mark.parametrize("split", [False, True], ids=["whole", "split"])
@pytest.mark.parametrize("size", [(40, 10), (80, 24), (200, 60)], ids=str)
async def test_random_keys_break_nothing_and_every_line_fills_the_width(size, split):
    keys = [key for key in KEYS if key != "|"] if split else KEYS
    async with explorer(SAMPLES, size=size, split=split) as screen:
        rng = random.Random(size[0])
        for _ in range(250 * ROUNDS):
            if rng.random() < 0.1:
                await screen.command(rng.choice(PALETTE))
            await screen.burst(rng.choice(keys))
            drawn = screen.app.workspace.navigator.pane.draw_boxes(size[0], size[1] - 3)
            assert len(drawn) in (size[1] - 3, size[1] - 4)
            assert {cell_len(line.plain) for line in drawn} == {size[0]}


@pytest.mark.parametrize("path", SAMPLE_FILES, ids=lambda path: path.name)
async def test_whatever_opens_from_a_broken_file_can_be_shown(path):
    text, profiles = path.read_text(encoding="utf-8"), profiles_of(path)[:1]
    for seed in range(ROUNDS):
        try:
            profiles += load_text(mutate(text, random.Random(1000 + seed)))[:1]
        except InputError:
            continue
    async with explorer(*profiles) as screen:
        for _ in profiles[1:]:
            await screen.burst("1")
            await screen.command("Next profile")
            assert "Layers" in await tour(screen)


@pytest.mark.parametrize("path", SAMPLE_FILES + REAL_FILES, ids=lambda path: path.name)
def test_no_line_of_evidence_is_cut(path):
    for profile in profiles_of(path)[:2]:
        for entry in entries(profile):
            lines = [row.text.plain.rstrip() for row in evidence_rows(profile, entry, 39, 19)]
            assert [line for line in lines if cell_len(line) > 39] == []
