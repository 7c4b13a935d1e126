import polars as pl

from edgetui.analysis import timelines
from edgetui.views.charts.accuracy import GUTTER, CosineChart, own_curves
from edgetui.views.charts.axis import Window
from edgetui.views.charts.icicle import icicle_boxes, icicle_lines
from edgetui.views.charts.memory import PoolCharts
from edgetui.views.style import to_ascii
from support import profile_of
from support.plans import planned

NO_CURSOR = -1


def charts_of(profile, columns):
    (timeline,) = timelines(profile)
    return PoolCharts(timeline, Window.whole(len(timeline.live_bytes)), columns + 8)


def picture(lines, gutter=8):
    return [line.plain[gutter:] for line in lines]


def test_the_map_shows_blocks_holes_and_in_place_overlap():
    charts = charts_of(planned(5, [(0, 200, 1, 3), (100, 200, 3, 4), (300, 100, 5, 5)]), 5)
    assert picture(charts.address_map(4, NO_CURSOR, None)) == ["    ▒", "  ▇▌ ", "▇▇╳▌ ", "██▌  "]
    assert picture(charts.address_map(4, NO_CURSOR, 2)) == ["    ▒", "  ◆◆ ", "▇▇◆◆ ", "██▌  "]
    assert picture(charts.occupancy(1, NO_CURSOR)) == ["┄┄▼┄┄", "▄▄▆▄▂"]


def test_a_wide_block_has_its_name_and_edges_that_ascii_keeps():
    profile = planned(2, [(0, 200, 1, 1), (0, 200, 2, 2)])
    first, second = profile.buffers["name"]
    top, bottom = map(to_ascii, picture(charts_of(profile, 24).address_map(2, NO_CURSOR, None)))
    assert top == "===========|" * 2
    assert bottom == f"#{first:#<10}|#{second:#<10}|"


def test_a_column_of_many_epochs_shows_their_maximum():
    charts = charts_of(planned(400, [(0, 100, 1, 400), (100, 700, 237, 237)]), 10)
    assert picture(charts.occupancy(1, NO_CURSOR)) == ["┄┄┄┄┄▼┄┄┄┄", "▁▁▁▁▁█▁▁▁▁"]


def test_lifetimes_name_each_bar():
    charts = charts_of(planned(20, [(0, 9, 1, 3), (9, 9, 17, 20)]), 20)
    assert picture(charts.lifetimes(2, NO_CURSOR, 2)) == [
        "▆▆▆ buffer1         ",
        "        buffer2 ◆◆◆◆",
    ]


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
