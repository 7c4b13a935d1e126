from dataclasses import replace
from itertools import pairwise

import polars as pl
import pytest

from edgetui.analysis import timelines
from edgetui.analysis.trade_offs import Axis, TradeOff
from edgetui.views.cells import diverging_bar
from edgetui.views.charts.accuracy import GUTTER, CosineChart, own_curves
from edgetui.views.charts.axis import Window
from edgetui.views.charts.icicle import icicle_boxes, icicle_lines
from edgetui.views.charts.memory import plot
from edgetui.views.charts.memory.addresses import AddressMap
from edgetui.views.charts.memory.lifetimes import lifetime_lines
from edgetui.views.charts.memory.live import live_lines
from edgetui.views.charts.memory.plot import Plot
from edgetui.views.charts.memory.stack import PoolStack
from edgetui.views.charts.trade_off import trade_off_lines
from edgetui.views.style import to_ascii
from support import profile_of
from support.plans import planned

NO_CURSOR = -1


def plot_of(profile, columns, limit_bytes=None):
    (timeline,) = timelines(profile)
    window = Window.whole(len(timeline.live_bytes))
    return Plot(timeline, window, columns + plot.GUTTER, limit_bytes)


def picture(lines, gutter=plot.GUTTER):
    return [line.plain[gutter:] for line in lines]


def test_the_map_shows_blocks_holes_and_in_place_overlap():
    spans = [(0, 512, 1, 3), (256, 512, 3, 4), (768, 256, 5, 5)]
    chart = AddressMap(plot_of(planned(5, spans), 5), 4)
    assert picture(chart.lines(NO_CURSOR, None)) == ["    ▒", "  ▇▌ ", "▇▇╳▌ ", "██▌  "]
    assert picture(chart.lines(NO_CURSOR, 2)) == ["    ▒", "  ◆◆ ", "▇▇◆◆ ", "██▌  "]
    assert [line.plain.split()[0] for line in chart.lines(NO_CURSOR, None)[1::2]] == [
        "0x200",
        "0x0",
    ]


def test_a_wide_block_has_its_name_and_edges_that_ascii_keeps():
    profile = planned(2, [(0, 200, 1, 1), (0, 200, 2, 2)])
    first, second = profile.buffers["name"]
    top, bottom = map(to_ascii, picture(AddressMap(plot_of(profile, 24), 2).lines(NO_CURSOR, None)))
    assert top == "===========|" * 2
    assert bottom == f"#{first:#<10}|#{second:#<10}|"


def test_a_column_of_many_epochs_shows_their_maximum():
    chart = plot_of(planned(400, [(0, 100, 1, 400), (100, 700, 237, 237)]), 10)
    assert picture(live_lines(chart, None, 1, NO_CURSOR)) == ["▁▁▁▁▁▇▁▁▁▁"]


@pytest.mark.parametrize("height", [4, 9, 12, 20])
def test_a_bar_ends_at_the_tick_of_its_size(height):
    def labelled_rows(sizes):
        spans = [(0, size, n, n) for n, size in enumerate(sizes, 1)]
        lines = live_lines(plot_of(planned(len(sizes), spans), len(sizes)), None, height, NO_CURSOR)
        return {
            int(line.plain.split()[0].replace(",", "")): line.plain[plot.GUTTER :]
            for line in lines
            if "┤" in line.plain
        }

    # A tick is in the middle of its row, which a half block reaches.
    size = min(labelled_rows([900]))
    assert labelled_rows([900, size])[size] == "█▄"


@pytest.mark.parametrize("height", range(6, 19))
def test_a_build_is_within_half_a_row_of_its_score_between_even_ticks(height):
    scores = (37.4, 45.0, 47.7, 41.3)
    x = Axis("inference_us", "time", "time", "faster", True, (10e3, 20e3, 30e3, 40e3))
    y = Axis("score", "mAP", "number", "better", False, scores)
    trade = TradeOff(x, y, dict.fromkeys(range(4)), frozenset())
    rows = [line.plain for line in trade_off_lines(trade, "wxyz", None, 76, height)]
    ticks = [(n, float(row.split()[0])) for n, row in enumerate(rows) if "┤" in row]
    (step,) = {round((a - b) / (m - n), 6) for (n, a), (m, b) in pairwise(ticks)}
    for name, score in zip("wxyz", scores, strict=True):
        (at,) = [n for n, row in enumerate(rows) if f"● {name}" in row or f"{name} ●" in row]
        assert abs(ticks[0][1] - (at - ticks[0][0]) * step - score) <= step / 2 + 1e-9


def test_a_budget_line_hides_no_bar_and_the_axis_marks_what_is_over_it():
    profile = planned(4, [(0, size, n, n) for n, size in enumerate((100, 250, 400, 200), 1)])
    plain, limited = plot_of(profile, 4), plot_of(profile, 4, 230)
    bars = picture(live_lines(plain, None, 4, NO_CURSOR))
    assert bars == ["  ▄ ", "  █ ", " ██▄", "▅███"]
    assert picture(live_lines(limited, None, 4, NO_CURSOR)) == [*bars[:2], "═██▄", bars[3]]
    assert limited.axis("layer", [1, 2, 3, 4], NO_CURSOR).plain.endswith("└─━━─")


def test_ten_pools_differ_without_colour_and_in_ascii():
    (timeline,) = timelines(planned(1, [(0, 100, 1, 1)]))
    pools = [
        replace(timeline, pool=replace(timeline.pool, name=f"ram{n}", on_chip=n < 8))
        for n in range(10)
    ]
    stack = PoolStack(pools, "")
    signs = [stack.cell(0, 100 * n, 100, "█")[0] for n in range(10)]
    assert len(set(map(to_ascii, signs))) == 10 and "?" not in to_ascii("".join(signs))
    legend = " ".join(line.plain for line in stack.legend(5))
    assert all(f"{sign} ram{n}" in legend for n, sign in enumerate(signs))


def test_lifetimes_name_each_bar():
    chart = plot_of(planned(20, [(0, 9, 1, 3), (9, 9, 17, 20)]), 20)
    assert picture(lifetime_lines(chart, 2, 1, 2)) == [
        "━━━ buffer1         ",
        " │      buffer2 ████",
    ]


def test_a_tiny_change_has_no_bar_beside_a_large_one():
    assert diverging_bar(0.001, 9)[1].strip() == "" and diverging_bar(0.33, 9)[1].strip() == "━╸"


def test_a_missing_cosine_is_a_gap_and_zero_is_a_value():
    profile = profile_of({"cosine": 1}, {}, {"cosine": 0.0}, {"cosine": 0.5})
    lines = CosineChart(profile, own_curves(profile), Window.whole(4), 4 + GUTTER).lines(
        3, NO_CURSOR
    )
    assert picture(lines[:3], GUTTER) == ["●┄┄┄", "   ●", "  ● "]


def test_narrow_icicle_boxes_are_named_by_what_differs():
    def labels(*names):
        shares = [100 / len(names)] * len(names)
        modules = pl.DataFrame({"module": names, "share_pct": shares})
        modules = modules.with_columns(parent=None, fallback_layers=0)
        (line,) = icicle_lines(icicle_boxes(modules, 5 * len(names), 1), None)
        return line.plain.replace("▏", " ").split()

    assert labels("/model.10", "/model.23") == ["10", "23"]
    assert labels("/class.0", "/boxes.0") == []
