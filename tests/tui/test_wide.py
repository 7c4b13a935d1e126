"""What a wide screen adds, and the Groups tab's chart and filter."""

from support import SAMPLES
from support.explorer import explorer

DETECTOR = f"{SAMPLES / 'rknn_detectors_perf.txt'}::2"
WIDE = (120, 32)


async def test_the_panel_follows_the_cursor_and_can_be_hidden():
    async with explorer(DETECTOR, size=WIDE) as screen:
        await screen.press("2")
        assert "rank 1 of 117. Fell back to the CPU." in screen.prose
        await screen.press("j")
        assert "rank 2 of 117" in screen.prose
        await screen.command("Panel")
        assert "rank" not in screen.text


async def test_a_narrow_screen_has_no_panel():
    async with explorer(DETECTOR) as screen:
        await screen.press("2", "i")
        assert "rank" not in screen.text


async def test_a_tall_overview_has_the_fix_before_the_costliest_layers():
    async with explorer(DETECTOR, size=(200, 50)) as screen:
        await screen.press("j")
        right = "\n".join(screen.side(1))
        assert right.index("Rockchip's operator list") < right.index("Costliest layers")


async def test_the_icicle_is_as_wide_as_the_shares_and_marks_the_cursor():
    async with explorer(DETECTOR) as screen:
        await screen.press("3", "b", "b")
        top = screen.body[0]
        share = float(next(cell for cell in screen.cursor_row if cell.endswith("%"))[:-1])
        assert top.startswith(" ►!backbone")
        assert abs(top.index("▏") - 1 - share * 76 / 100) <= 1


async def test_a_filter_on_layers_regroups_and_follows_into_the_group():
    async with explorer(DETECTOR) as screen:
        await screen.type("3b/fallback=yes")
        await screen.press("enter")
        assert "7.59 ms, 24.8%" in screen.status
        await screen.press("j", "enter")
        assert screen.status.startswith("1 of 117 layers, 1.37 ms")


async def test_a_filter_without_matches_names_the_nearest_value():
    async with explorer(DETECTOR) as screen:
        await screen.type("2/op:transpse")
        assert "Nothing matches op:transpse; the nearest is op:Transpose" in screen.text
