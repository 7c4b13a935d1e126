"""Two profiles side by side."""

import csv

import pytest

from edgetui.parsers import load
from support import SAMPLES, profile_of
from support.explorer import explorer
from support.graphs import linked
from support.plans import planned


def net(name, **times_us):
    rows = ({"name": n, "op": n.upper(), "unit": "NPU", "time_us": t} for n, t in times_us.items())
    return profile_of(*rows, name=name)


OLD = net("old", stem=4000, mid=2000, head=1000)
NEW = net("new", stem=2000, extra=1500, mid=8000, head=1000)


def names(screen, side, heading="Layer"):
    """Without the last line, which is the pane's foot."""
    return [next(w for w in row if w.isalpha()) for row in screen.rows(heading, side)[:-1]]


def pointed_at(screen, side):
    return [line for line in screen.side(side) if line[:1] in "►↑↓" and line]


def bar_cells(screen, side, name):
    line = next(line for line in screen.side(side) if f" {name} " in line)
    return line.count("━") + line.count("╸") / 2


async def test_the_bar_splits_and_joins_and_the_titles_have_the_totals():
    async with explorer(OLD, NEW) as screen:
        await screen.press("2", "|")
        assert "A old  7.00 ms" in screen.side(0)[0]
        assert "B new  12.50 ms +79%" in screen.side(1)[0]
        await screen.press("tab", "|")
        assert screen.lines[0].startswith(" new (2 of 2)") and not screen.side(1)


async def test_the_other_side_points_at_the_partner_or_says_that_there_is_none():
    async with explorer(OLD, NEW, split=True) as screen:
        await screen.press("2")
        assert "mid" in screen.cursor_row and "mid" in pointed_at(screen, 0)[0]
        await screen.press("j")
        assert "stem" in pointed_at(screen, 0)[0]
        await screen.press("j")
        assert pointed_at(screen, 0) == [] and "no partner here" in screen.side(0)[-1]
        await screen.press("j", "tab", "k")
        assert "mid" in screen.cursor_row
        assert "mid" in pointed_at(screen, 1)[0]


async def test_a_partner_out_of_sight_takes_the_nearest_line_and_nothing_scrolls():
    times = {f"l{chr(97 + n // 26)}{chr(97 + n % 26)}": 100 - n for n in range(60)}
    async with explorer(net("a", **times), net("b", **times | {"lch": 500}), split=True) as screen:
        await screen.press("2")
        assert names(screen, 0)[0] == "laa" and names(screen, 0)[-1] == "lch"
        assert pointed_at(screen, 0)[0].startswith("↓")


async def test_both_sides_have_one_scale_order_filter_and_measure():
    async with explorer(OLD, NEW, split=True, size=(120, 24)) as screen:
        await screen.press("2")
        longest = bar_cells(screen, 1, "mid")
        assert bar_cells(screen, 0, "stem") == pytest.approx(longest / 2, abs=0.5)
        assert bar_cells(screen, 0, "mid") == bar_cells(screen, 1, "stem")
        await screen.press("s")
        assert names(screen, 0) == ["head", "mid", "stem"]
        await screen.press("/", *"time>1.9ms", "enter")
        assert (names(screen, 0), names(screen, 1)) == (["mid", "stem"], ["stem", "mid"])


async def test_one_key_changes_the_measure_of_both_sides_on_every_tab():
    sides = [profile_of({"op": "Conv", "time_us": 5, "macs": n}, name=f"n{n}") for n in (200, 100)]
    async with explorer(*sides, split=True) as screen:
        await screen.press("m")
        for tab in "123":
            await screen.press(tab)
            assert "200 MACs" in screen.side(0)[0] and "100 MACs -50%" in screen.side(1)[0]
        await screen.press("6")
        assert "What changed the MACs" in screen.text


async def test_a_filter_that_suits_one_side_only_says_so_on_the_other():
    other = profile_of({"time_us": 1, "ticks": 3, "reason": "too large"}, name="other")
    async with explorer(OLD, other, split=True) as screen:
        await screen.press("2", "/", *"reason=x", "enter")
        assert 'has no column "reason"' in screen.prose


async def test_a_side_is_changed_without_leaving_the_tab():
    async with explorer(OLD, NEW, net("third", stem=10), split=True) as screen:
        await screen.press("3")
        await screen.command("Next profile")
        assert "B third" in screen.side(1)[0] and "[op]" in screen.text
        await screen.command("Pick A")
        await screen.press("j", "enter")
        assert "A new" in screen.side(0)[0] and "[op]" in screen.text
        await screen.command("Swap")
        assert screen.lines[0].startswith(" A third  B new")


async def test_a_gain_says_that_it_leaves_layers_out():
    rows = {"name": "stem", "unit": "NPU", "time_us": 10}, {"name": "mid", "unit": "CPU"}
    async with explorer(OLD, profile_of(*rows, name="b"), split=True) as screen:
        assert "-100% (1 layer unknown in B)" in screen.lines[0]
        assert "(unsure)" in screen.side(1)[0]
        await screen.press("6")
        assert "-6.99 ms (1 layer unknown in B)" in screen.prose


@pytest.mark.parametrize("ending", ["csv", "json"])
async def test_export_writes_both_sides_and_they_open_again(tmp_path, monkeypatch, ending):
    monkeypatch.chdir(tmp_path)
    async with explorer(OLD, NEW, split=True) as screen:
        await screen.press("2", "e", *f"both.{ending}", "enter")
    opened = [(p.name, p.total("time_us"), p.partial) for p in load(tmp_path / f"both.{ending}")]
    assert opened == [("old", 7000, False), ("new", 12_500, False)]


async def test_groups_export_with_their_sides(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    async with explorer(OLD, NEW, split=True) as screen:
        await screen.press("3", "/", *"mid", "enter", "e", "enter")
    rows = csv.DictReader((tmp_path / "old-vs-new-ops.csv").read_text().splitlines())
    found = [(row["side"], row["profile"], row["time_us"]) for row in rows]
    assert found == [("A", "old", "2000"), ("B", "new", "8000")]


async def test_memory_opens_each_side_at_its_own_peak_on_one_scale():
    small = planned(4, [(0, 200, 1, 1), (0, 100, 2, 4)], name="small")
    large = planned(4, [(0, 100, 1, 2), (0, 800, 3, 3)], name="large")
    async with explorer(small, large, split=True) as screen:
        await screen.press("4")
        assert "layer1: 200 B" in screen.text and "layer3: 800 B" in screen.text
        assert screen.text.count("600 B ┤") == 2
        # Of five rows of 150 B, A reaches into the lowest and B into all.
        for chart, rows in ((screen.lines[3:8], 1), (screen.lines[10:15], 5)):
            assert sum(bool(set(line) & set("▁▂▃▄▅▆▇█")) for line in chart) == rows
        await screen.press("right")
        assert "A in layer 4" in screen.text and "B in layer 4" in screen.text
        await screen.press("t")
        assert "A in layer 1" in screen.text and "B in layer 3" in screen.text


async def test_accuracy_opens_where_the_curves_part():
    def curve(name, *cosines):
        return profile_of(*({"op": "Conv", "cosine": one} for one in cosines), name=name)

    sides = curve("a", 1, 0.999, 0.998, 0.997, 0.996), curve("b", 1, 0.999, 0.997, 0.9, 0.89)
    async with explorer(*sides, split=True) as screen:
        await screen.press("5")
        assert "The cosines part at #4: A 0.9970, B 0.9000" in screen.text
        assert "layer4" in screen.cursor_row and "layer4" in pointed_at(screen, 0)[0]


async def test_the_graphs_follow_each_other():
    chain = [{"time_us": 1}] * 40, [(n, n + 1) for n in range(1, 40)]
    async with explorer(linked(*chain), linked(*chain), split=True) as screen:
        await screen.press("7", "G")
        assert screen.text.count("from #39") == 2


async def test_a_side_without_data_says_so_beside_the_other():
    sides = SAMPLES / "st_leafspot_h7_c_info.json", f"{SAMPLES / 'rknn_detectors_perf.txt'}::1"
    async with explorer(*sides, split=True) as screen:
        await screen.press("4")
        assert "Buffer" in "".join(screen.side(0)) and "To get it:" in screen.prose


async def test_a_click_moves_the_keys_to_that_side():
    async with explorer(OLD, NEW, split=True) as screen:
        await screen.press("2")
        await screen.pilot.click(offset=(10, 6))
        assert screen.app.workspace.session.profile is OLD and "head" in screen.cursor_row


async def test_layers_without_a_cost_are_counted_on_both_sides():
    def side(name, time_us, unknown):
        fallbacks = ({"name": f"cpu{n}", "unit": "CPU"} for n in range(unknown))
        return profile_of(
            {"name": "stem", "unit": "NPU", "time_us": time_us}, *fallbacks, name=name
        )

    async with explorer(side("a", 10, 1), side("b", 50, 112), split=True) as screen:
        assert "(layers unknown: A 1, B 112)" in screen.lines[0]
