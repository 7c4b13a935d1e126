"""The Graph tab, and the dataflow in a layer's details."""

from support import SAMPLES
from support.explorer import explorer
from support.graphs import FORKNET_LOG, linked


async def test_keys_follow_edges_and_come_back():
    async with explorer(FORKNET_LOG) as screen:
        await screen.press("7", "/", *"stage1/block/Add", "enter", "escape")
        assert "from #4 Split, #6 ConvExSwish" in screen.text
        await screen.press("[")
        assert screen.status.startswith("/stage1/block/conv2/Conv")
        await screen.press("n")
        assert screen.status.startswith("/stage1/Split")
        await screen.press("escape")
        assert screen.status.startswith("/stage1/block/Add")
        await screen.press("]")
        assert screen.status.startswith("/stage1/Concat")


async def test_modules_fold_and_open():
    async with explorer(FORKNET_LOG) as screen:
        await screen.press("7")
        await screen.command("Fold all")
        assert any("/stage2" in line and "7 layers" in line for line in screen.lines)
        await screen.command("Fold all")
        assert "7 layers" not in screen.text


async def test_details_list_real_inputs_and_enter_follows_them():
    async with explorer(FORKNET_LOG) as screen:
        await screen.press("7", "/", *"stage1/block/Add", "enter", "enter")
        assert "Input #4 /stage1/Split" in screen.prose
        await screen.press("enter")
        assert screen.body[0].strip() == "#4 /stage1/Split"
        await screen.command("Show in the graph")
        assert screen.app.workspace.navigator.tab == "Graph"
        assert screen.status.startswith("/stage1/Split")


async def test_without_edges_the_tab_says_how_to_get_them():
    async with explorer(SAMPLES / "rknn_detectors_perf.txt") as screen:
        await screen.press("7")
        assert "--model" in screen.prose
        await screen.press("2", "enter")
        assert "In run order" in screen.text


async def test_the_end_of_a_long_graph_is_drawn():
    profile = linked([{"time_us": 1}] * 5000, [(n, n + 1) for n in range(1, 5000)])
    async with explorer(profile) as screen:
        await screen.press("7", "G")
        assert "from #4999" in screen.text


async def test_the_accuracy_chart_counts_in_layers_once_joined():
    async with explorer(FORKNET_LOG) as screen:
        await screen.press("5")
        assert "Collapse at #34" in screen.text
