"""The first screen gives the answer, and each sign has one meaning."""

from edgetui.tui.actions import ACTIONS, TABS
from support import SAMPLES, corpus, field, profile_of
from support.explorer import explorer


async def test_a_model_without_fallbacks_says_so():
    async with explorer(profile_of(*({"unit": "NPU", "time_us": 5} for _ in range(116)))) as screen:
        assert "All 116 layers are on the NPU." in screen.prose


async def test_layers_of_unknown_place_are_not_said_to_be_on_the_npu():
    async with explorer(profile_of({"unit": "NPU", "time_us": 5}, {"time_us": 1})) as screen:
        assert "NPU." not in screen.prose


async def test_a_build_for_a_microcontroller_opens_on_its_whole_ram():
    async with explorer(SAMPLES / "st_leafspot_h7_c_info.json") as screen:
        assert "RAM 151 KiB" in screen.lines[0]
        assert screen.cursor_row == ["RAM", "in", "all", "151", "KiB"]


async def test_what_a_better_order_saves_is_on_the_first_screen():
    """TFLite Micro plans 54,144 B for this model, and 43,776 B for its reordered twin."""
    async with explorer(field("memory/tflite/branches.tflite")) as screen:
        assert "Better order: activations -19%" in screen.prose
    async with explorer(field("memory/tflite/branches_reordered.tflite")) as screen:
        assert "Better order" not in screen.prose


async def test_only_fallbacks_get_an_exclamation_mark():
    async with explorer(f"{corpus('rknn/six_yolos_pasted.txt')}::YOLOv10s") as screen:
        assert "74 layers on one core" in screen.side(1)[0]
        assert not any("!" in line for line in screen.side(1))
        assert any("▲" in line for line in screen.side(1))
        await screen.press("j")
        assert "2 layers on the CPU" in screen.side(1)[0]
        assert any(set(line) == {" ", "!"} for line in screen.side(1))


def test_at_most_forty_actions_have_a_key_and_no_key_has_two():
    keyed = [one for name, one in ACTIONS.items() if one.keys and name not in TABS]
    keys = [key for one in ACTIONS.values() for key in one.keys.split()]
    # The tabs are one row of the manual's table.
    assert len(keyed) + 1 <= 40 and len(keys) == len(set(keys))


async def test_a_build_that_is_too_large_for_its_own_chip_opens_on_that():
    async with explorer(SAMPLES / "st_trailseg_n6_c_info.json") as screen:
        assert screen.cursor_row == ["✗", "Does", "not", "fit", "3,776", "KiB"]
        assert "off the chip, in hyperRAM" in screen.prose
