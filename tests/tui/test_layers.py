"""Overview, Layers, Groups, details and profiles, driven by keys and the mouse."""

import csv

import pytest

from support import SAMPLES, corpus, load_one, profile_of
from support.explorer import explorer

REPORT = SAMPLES / "rknn_detectors_perf.txt"
NET = profile_of(
    {
        "name": "/stem/Conv",
        "op": "Conv",
        "unit": "NPU",
        "time_us": 2000,
        "dtype": "INT8",
        "record": "1 Conv as printed",
    },
    {"name": "/neck/attn/Softmax", "op": "Softmax", "unit": "CPU", "time_us": 5000},
    {"name": "/neck/attn/MatMul", "op": "MatMul", "unit": "NPU", "time_us": 500},
    {"name": "=head", "op": "Gather", "unit": "CPU", "time_us": 1500},
    {"name": "/neck/Conv", "op": "Conv", "unit": "NPU", "time_us": 1000},
    name="Net",
)


def indexes(screen):
    return [int(next(word for word in row if word.isdigit())) for row in screen.rows("# Layer")]


@pytest.fixture
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


async def test_two_keys_show_the_real_fallbacks():
    async with explorer(corpus("rknn/six_yolos_pasted.txt")) as screen:
        await screen.press("2", "c")
        assert [row[-5:] for row in screen.rows("Share")] == [
            ["exSoftmax13", "CPU", "8.15", "ms", "13.9%"],
            ["Gather", "CPU", "1.29", "ms", "2.2%"],
        ]
        assert screen.status.startswith("2 of 141 layers, 9.43 ms, 16.1%")


async def test_a_small_sum_keeps_the_unit_of_its_column():
    async with explorer(NET) as screen:
        await screen.press("2", "/", *"MatMul", "enter")
        assert screen.status.startswith("1 of 5 layers, 0.50 ms, 5.0%")


async def test_the_overview_has_the_cause_beside_its_evidence_and_enter_shows_its_layers():
    async with explorer(NET) as screen:
        assert screen.lines[0] == " Net  Test  5 layers  10.00 ms  on CPU: 2 layers, 6.50 ms, 65.0%"
        assert screen.cursor_row == ["✗", "2", "layers", "on", "the", "CPU", "6.50", "ms"]
        assert "2 layers (Softmax, Gather) run on the CPU" in screen.prose
        assert "What to try ─" in screen.prose and "The other layers take 3.50 ms." in screen.prose
        assert "conv 30.0%" in screen.prose and "CPU 65.0%" in screen.prose
        await screen.press("enter")
        assert indexes(screen) == [2, 4]
        assert "Advice Check these layers" in screen.prose
        await screen.press("escape", "down", "tab", "down", "enter")
        assert "#1 /stem/Conv" in screen.text


async def test_layers_open_costliest_first_and_sort_by_any_column():
    async with explorer(NET) as screen:
        await screen.press("2")
        assert screen.rows("# Layer")[0][:8] == [
            "!",
            "2",
            "/neck/attn/Softmax",
            "Softmax",
            "CPU",
            "5.00",
            "ms",
            "50.0%",
        ]
        assert indexes(screen) == [2, 1, 4, 5, 3]
        await screen.press("s")
        assert indexes(screen) == [3, 5, 4, 1, 2]
        await screen.press("h", "left", "s")
        assert (indexes(screen), "Op ▲" in screen.text) == ([1, 5, 4, 3, 2], True)
        await screen.press("s")
        assert indexes(screen) == [2, 3, 4, 1, 5]


async def test_the_filter_applies_as_it_is_typed_and_escape_undoes_it():
    async with explorer(NET) as screen:
        await screen.type("2/attn")
        assert (indexes(screen), screen.status[:29]) == ([2, 3], "2 of 5 layers, 5.50 ms, 55.0%")
        await screen.type(" time<1m")
        assert "not a value such as 30ms" in screen.status
        await screen.press("s", "enter")
        assert indexes(screen) == [3]
        await screen.press("escape", "escape", "escape")
        assert (len(indexes(screen)), screen.cursor_row[0], screen.app.is_running) == (5, "3", True)


async def test_keys_typed_ahead_reach_the_prompt_in_order():
    async with explorer(NET) as screen:
        await screen.burst(*"2/softq", "backspace", "enter", "enter")
        assert "#2 /neck/attn/Softmax" in screen.text


async def test_next_and_previous_fallback_go_round():
    async with explorer(NET) as screen:
        await screen.press("2")
        visited = []
        for key in "nnN":
            await screen.press(key)
            visited.append(screen.cursor_row[1])
        assert visited == ["4", "2", "4"]


async def test_details_start_with_the_cost_step_on_and_return_to_the_cursor():
    async with explorer(NET) as screen:
        await screen.press("2", "j", "enter")
        for words in (
            "#1 /stem/Conv 2.00 ms, 20.0% of the time: rank 2 of 5.",
            "After ! #2 /neck/attn/Softmax",
            "Time 2,000 us",
            "1 Conv as printed",
        ):
            assert words in screen.prose
        await screen.press("?")
        assert "Time Time in one inference" in screen.prose
        await screen.press("escape", "n")
        assert "Fell back to the CPU. 2 layers on the CPU. Check these layers" in screen.prose
        await screen.press("down", "enter")
        assert "#5 /neck/Conv 1.00 ms" in screen.prose
        await screen.press("escape")
        assert screen.cursor_row[:2] == ["1", "/stem/Conv"]


async def test_groups_and_the_module_tree_lead_to_their_layers():
    async with explorer(NET) as screen:
        await screen.press("3")
        assert screen.rows("Share")[1] == ["Conv", "2", "0", "3.00", "ms", "30.0%"]
        await screen.press("j", "enter")
        assert indexes(screen) == [1, 5]
        await screen.press("escape", "b", "b")
        assert [row[-6] for row in screen.rows("Share")[:4]] == ["neck", "attn", "stem", "(none)"]
        await screen.press("-")
        assert [row[-6] for row in screen.rows("Share")[:3]] == ["neck", "stem", "(none)"]
        await screen.press("enter")
        assert indexes(screen) == [2, 5, 3]


async def test_chosen_columns_scroll_sideways_while_the_name_stays():
    async with explorer(f"{REPORT}::2") as screen:
        await screen.press("2", "v")
        await screen.command("All columns")
        await screen.press("enter")
        assert "more columns" in screen.status
        await screen.burst(*"l" * 40)
        assert screen.body[0].split()[:2] == ["#", "Layer"]
        assert "Evidence" in screen.body[0] and "Share" not in screen.body[0]
        await screen.press("v")
        await screen.command("Reset columns")
        await screen.press("j", "j", "space", "escape")
        assert screen.body[0].split()[:3] == ["#", "Layer", "Unit"]


async def test_the_profile_list_sorts_and_switches():
    async with explorer(REPORT) as screen:
        await screen.press("2", "p")
        await screen.command("Sort by Time")
        assert "EdgeDet-v2" in screen.cursor_row
        await screen.press("enter")
        assert screen.lines[0].startswith(" EdgeDet-v2 (2 of 2)") and "117 layers" in screen.status
        await screen.command("Next profile")
        assert "107 layers" in screen.status


async def test_export_writes_the_view_as_it_stands(here):
    async with explorer(NET) as screen:
        await screen.press("2", "c", "s", "e", "enter")
        assert screen.status == "Wrote 2 rows to Net-layers.csv"
    assert (here / "Net-layers.csv").read_text() == (
        "index,name,op,unit,time_us,share_pct,dtype,op_family,fallback,evidence\n"
        "4,'=head,Gather,CPU,1500,15,,layout,true,layers=5 finding=problem\n"
        "2,/neck/attn/Softmax,Softmax,CPU,5000,50,,softmax,true,layers=5 finding=problem\n"
    )
    assert load_one((here / "Net-layers.csv").read_text()).layers["name"][1] == "=head"


async def test_export_of_marked_rows_asks_before_overwriting(here):
    target = here / "x.csv"
    target.write_text("old")
    async with explorer(NET) as screen:
        await screen.press("2", "j", "space", "j", "space", "e", *"x.csv", "enter")
        assert "x.csv exists." in screen.text
        await screen.press("escape")
        assert target.read_text() == "old"
        await screen.press("e", *"x.csv", "enter", "y")
    assert [row["index"] for row in csv.DictReader(target.read_text().splitlines())] == ["1", "5"]


async def test_an_export_that_fails_says_why_and_asks_again(here):
    (here / "in.csv").write_text("name,time_us\na,1\n")
    async with explorer("in.csv") as screen:
        await screen.press("2", "e", *"in.csv", "enter")
        assert "is an input" in screen.status
        await screen.press(*"no/x", "enter")
        assert "cannot be written" in screen.status
        await screen.press(*"ok.csv", "enter")
    assert sorted(path.name for path in here.iterdir()) == ["in.csv", "ok.csv"]


async def test_copy_help_and_missing_tabs():
    async with explorer(NET) as screen:
        await screen.press("2", "y")
        assert screen.app.clipboard.splitlines()[1].startswith(
            "2,/neck/attn/Softmax,Softmax,CPU,5000"
        )
        await screen.press("4")
        assert "This report has no memory plan" in screen.prose
        await screen.press("2", "?")
        assert "c only fallbacks" in screen.prose


async def test_the_mouse_switches_tabs_sorts_and_opens_rows():
    async with explorer(NET) as screen:
        await screen.pilot.click(offset=(16, 1))
        await screen.pilot.click(offset=(screen.lines[3].index("Layer"), 3))
        assert indexes(screen) == [3, 2, 5, 1, 4]
        await screen.pilot.double_click(offset=(10, 6))
        assert "#5 /neck/Conv 1.00 ms" in screen.prose


async def test_resizing_refits_the_columns():
    async with explorer(f"{REPORT}::2") as screen:
        await screen.press("2")
        assert "Outputs" not in screen.text
        await screen.pilot.resize_terminal(160, 45)
        await screen.pilot.pause()
        assert "Outputs" in screen.text and len(screen.rows("Share")) == 39


async def test_markup_escapes_and_wide_characters_stay_text_on_every_screen():
    profile = load_one("name,op,time_us\n[/x][red]\x1b[2J名前,[/op],5\n")
    async with explorer(profile, profile) as screen:
        for keys in (["1"], ["2"], ["enter"], ["3", "enter"], ["6"], ["enter"], ["|", "2"]):
            await screen.press(*keys)
            assert "[/x][red]名前" in screen.text and "\x1b" not in screen.text


async def test_without_colour_fallbacks_and_the_cursor_still_show(monkeypatch):
    monkeypatch.setenv("NO_COLOR", "1")
    async with explorer(NET) as screen:
        await screen.press("2")
        assert screen.app.no_color and screen.cursor_row[:2] == ["!", "2"]
