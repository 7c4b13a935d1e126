from hypothesis import given
from hypothesis import strategies as st
from rich.text import Text

from edgetui.views.charts.lanes import Lanes
from edgetui.views.style import to_ascii
from edgetui.views.tables.graph import graph_rows
from support.graphs import linked

SKIP = [[], [0], [1], [0, 2], [3], []]


def drawn(producers, cells=40, selected=-1):
    lanes = Lanes(producers)
    shown = lanes.fitting(cells)
    return [lanes.draw(row, shown, selected, Text("●")).plain for row in range(len(producers))]


def test_a_skip_connection():
    assert [line.rstrip() for line in drawn(SKIP)] == ["●", "├─●", "│ ●", "●─╯", "●", "●"]


def test_the_selected_rows_edges_are_heavy_also_in_ascii():
    lines = [line.rstrip() for line in drawn(SKIP, selected=3)]
    assert lines[2:5] == ["┃ ●", "●━┛", "●"]
    assert to_ascii(lines[3]) != to_ascii("●─╯")


def test_lanes_beyond_the_width_become_a_count():
    fan = [[], *([0] for _ in range(9)), list(range(1, 10))]
    assert drawn(fan, cells=8)[8].endswith("●+6 ")


@given(
    st.lists(st.sets(st.integers(0, 30), max_size=3), min_size=1, max_size=30), st.integers(6, 20)
)
def test_every_row_has_one_mark_and_the_same_width(reads, cells):
    producers = [
        sorted({n % row for n in sources}) if row else [] for row, sources in enumerate(reads)
    ]
    lines = drawn(producers, cells, selected=len(producers) // 2)
    assert {line.count("●") for line in lines} == {1}
    assert len({len(line) for line in lines}) == 1
    assert len(lines[0]) <= cells


def test_a_folded_module_is_one_row_with_its_sum():
    names = ["/stem/Conv", "/block/a", "/block/b", "/head/Conv"]
    profile = linked([{"name": name, "time_us": 5} for name in names], [(1, 2), (2, 3), (3, 4)])
    rows = graph_rows(profile, {"/block"})
    assert rows.table.frame["name", "time_us"].rows() == [
        ("/stem/Conv", 5),
        ("/block", 10),
        ("/head/Conv", 5),
    ]
    assert rows.lanes.producers == [[], [0], [1]]
