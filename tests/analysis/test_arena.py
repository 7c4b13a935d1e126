"""The search for a smaller arena, the changes that `plan fit` proposes, and the written model."""

import json
import shutil
from itertools import permutations

import pytest
import tflite
from arena_models import with_state
from arena_models.builder import Graph, Operator, Tensor, model_bytes
from arena_models.random_graphs import named_graph, random_graph

from edgetui.analysis.arena import orders, smallest
from edgetui.model import arena as arenas
from edgetui.model.arena import Schedule
from edgetui.parsers import load
from support import BUILDS, SAMPLES, corpus
from support.command import run

BRANCHNET = SAMPLES / "branchnet.tflite"
REFERENCE = ("--kernels", "reference")


def written(tmp_path, *graphs, **options):
    path = tmp_path / "model.tflite"
    path.write_bytes(model_bytes(*graphs, **options))
    return path


def arena_of(path):
    return load(path)[0].model.network.arena


def plan(*arguments):
    result = run("plan", "fit", *arguments, "--json")
    assert result.code == 0, result.err
    return json.loads(result.out)


def changes(*arguments):
    return {one["kind"]: one["arena_bytes"] for one in plan(*arguments)["changes"]}


def is_valid(arena, order):
    there = {n for n, size in enumerate(arena.sizes) if not size} | set(arena.main.inputs)
    for at in order:
        if not there.issuperset(arena.main.operators[at].reads):
            return False
        there.update(arena.main.operators[at].writes)
    return True


@pytest.mark.parametrize("seed", range(25))
def test_the_search_agrees_with_trying_every_order(tmp_path, seed):
    arena = arena_of(written(tmp_path, random_graph(seed, 5)))
    every = permutations(range(len(arena.main.operators)))
    schedules = [Schedule(arena, order) for order in every if is_valid(arena, order)]
    best = smallest(arena)
    assert best.is_order_exact
    assert best.ordered.head_bytes(arena) == min(one.planned_bytes() for one in schedules)
    assert best.floor_bytes == min(one.peak_bytes for one in schedules)


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.sweep
def test_no_two_live_buffers_share_a_byte(tmp_path, seed):
    arena = arena_of(written(tmp_path, random_graph(seed, 30)))
    best = smallest(arena)
    assert (
        is_valid(arena, best.layout.order) and best.floor_bytes <= best.size_bytes <= best.now_bytes
    )
    schedule = Schedule(arena, best.layout.order)
    placed = list(zip(schedule.buffers, schedule.planned(best.layout.offsets), strict=True))
    for (a, at), (b, other) in permutations(placed, 2):
        assert a.last < b.first or b.last < a.first or not at <= other < at + a.size_bytes


def test_a_search_that_runs_out_of_steps_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(orders, "_MAX_STEPS", 10)
    path = written(tmp_path, random_graph(101, 60))
    result = plan(path)
    assert result["is_search_exact"] is False
    assert "could not try everything" in run("plan", "fit", path, *REFERENCE).out


def test_changes_come_with_the_arena_after_each():
    result = plan(BRANCHNET, "--ram", "36KiB", *REFERENCE)
    found = [(one["kind"], one["arena_bytes"], one["is_enough"]) for one in result["changes"]]
    assert found == [("order", 29_376, True), ("offsets", 31_104, False)]
    assert (result["arena_bytes"], result["is_search_exact"], result["fits"]) == (
        35_712,
        True,
        None,
    )
    first = result["tensors"][0]
    assert (first["name"], first["gain_bytes"], first["next_layer"]) == ("conv_2", 3456, "add_10")


def test_an_arena_budget_must_hold_the_persistent_part_too():
    assert plan(BRANCHNET, "--arena", "35712B")["fits"] is False


def test_int8_ends_are_planned_without_their_conversions(tmp_path):
    graph = named_graph(3, 5)
    after = changes(written(tmp_path, graph))["int8-io"]
    first, *middle, last = graph.operators
    int8 = Graph(list(first.outputs), list(last.inputs), middle)
    assert after == load(written(tmp_path, int8))[0].pools[0].used_bytes


def test_a_change_that_gains_nothing_is_left_out():
    assert list(changes(corpus("st/stm32f4_c_info.json"))) == ["int8"]


def test_two_vela_builds_show_the_cost_of_the_smaller_one():
    builds = [load(BUILDS / name)[0] for name in ("size", "performance")]
    (change,) = plan(BUILDS / "size", BUILDS / "performance")["changes"]
    assert (change["kind"], change["arena_bytes"]) == ("optimise-size", 37_440)
    assert change["added_cycles"] == builds[0].total("cycles") - builds[1].total("cycles")
    assert changes(BUILDS / "performance") == {"optimise-size": None}
    assert plan(BUILDS / "performance", "--ram", "1KiB")["needs"] == []


def parts_of(content):
    """What must survive, whatever the order of the operators is."""
    model = tflite.Model.GetRootAs(content, 0)
    data = [model.Buffers(n).DataAsNumpy() for n in range(model.BuffersLength())]
    entries = [model.Metadata(n) for n in range(model.MetadataLength())]
    return {
        "buffers": [bytes(one) for one in data],
        "metadata": {one.Name(): bytes(data[one.Buffer()]) for one in entries},
        "texts": (model.Version(), model.Description(), model.SignatureDefs(0).SignatureKey()),
    }


def test_the_written_model_keeps_all_else_and_can_be_written_again(tmp_path):
    source = written(tmp_path, named_graph(243, 11), metadata={"labels": b"cat dog"})
    result = plan(source, "--write", tmp_path / "smaller.tflite")
    assert result["written_arena_bytes"] == 29_376
    content = (tmp_path / "smaller.tflite").read_bytes()
    old, new = parts_of(source.read_bytes()), parts_of(content)
    assert new["buffers"][:-1] == old["buffers"] and new["texts"] == old["texts"]
    assert list(new["metadata"]) == [b"labels", b"OfflineMemoryAllocation"]
    assert new["metadata"][b"labels"] == b"cat dog"
    assert (len(content) - source.stat().st_size) % 16 == 0
    assert load(tmp_path / "smaller.tflite")[0].pools[0].used_bytes == 29_376
    again = run("plan", "fit", tmp_path / "smaller.tflite", "--write", tmp_path / "again.tflite")
    assert "nothing could be gained" in again.words
    assert (tmp_path / "again.tflite").read_bytes() == content


def test_the_page_says_whom_the_offsets_are_for(tmp_path):
    page = run("plan", "fit", BRANCHNET, "--write", tmp_path / "smaller.tflite", *REFERENCE).out
    page = " ".join(page.split())
    assert "offsets are for TFLite Micro" in page and "kTensorArenaSize = 36864;" in page


def test_after_write_the_whole_page_is_about_the_written_model(tmp_path):
    written, budget = tmp_path / "smaller.tflite", ("--max-ram", "37KiB", *REFERENCE)
    assert "B over" in run("plan", "fit", BRANCHNET, *budget).out
    page = run("plan", "fit", BRANCHNET, *budget, "--write", written).out
    assert "The model fits" in page and page.endswith(run("plan", "fit", written, *budget).out)


def test_operators_with_state_keep_their_order(tmp_path):
    source = written(tmp_path, *with_state.with_resource_variable())
    assert plan(source, "--write", tmp_path / "smaller.tflite")["changes"]
    nodes = load(tmp_path / "smaller.tflite")[0].model.network.nodes
    stateful = [node.op for node in nodes if node.op not in ("ADD", "FULLY_CONNECTED")]
    assert stateful == ["CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"]


def test_a_compiled_model_and_one_with_unknown_scratch_are_only_copied(tmp_path):
    graph = named_graph(243, 11)
    graph.operators.append(Operator("MyKernel", graph.outputs, [Tensor("last", (4,))]))
    for source, why in (
        (written(tmp_path, graph), "scratch memory of MyKernel"),
        (BUILDS / "size" / "branchnet_vela.tflite", "Vela has compiled"),
    ):
        assert why in run("plan", "fit", source, "--write", tmp_path / "copy.tflite").out
        assert (tmp_path / "copy.tflite").read_bytes() == source.read_bytes()


def test_it_never_replaces_its_input(tmp_path):
    source = shutil.copy(BRANCHNET, tmp_path / "net.tflite")
    (tmp_path / "link.tflite").symlink_to(source)
    for target in (source, tmp_path / "link.tflite"):
        result = run("plan", "fit", source, "--write", target)
        assert result.code == 2 and "is an input" in result.err
    assert source.read_bytes() == BRANCHNET.read_bytes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (BRANCHNET.read_bytes()[:3000], "damaged or cut-off"),
        ((SAMPLES / "forknet.onnx").read_bytes(), "takes a .tflite model"),
        ((SAMPLES / "st_leafspot_h7_c_info.json").read_bytes(), "takes a .tflite model"),
    ],
    ids=("cut", "onnx", "report"),
)
def test_a_cut_or_foreign_model_writes_nothing(tmp_path, content, cause):
    (tmp_path / "net.tflite").write_bytes(content)
    result = run("plan", "fit", tmp_path / "net.tflite", "--write", tmp_path / "out.tflite")
    assert result.code == 2 and "net.tflite" in result.err and cause in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["net.tflite"]


def test_the_real_interpreter_agrees(tmp_path):
    pytest.importorskip("tflite_micro")
    import check_arenas

    for name, content in check_arenas.synthetic_models(graphs=8):
        (tmp_path / "model.tflite").write_bytes(content)
        assert check_arenas.check(tmp_path / "model.tflite").faults == [], name


def test_a_tensor_is_not_written_again_before_it_has_been_read():
    """Running the third operator before the second would lower the peak, and spoil its input."""
    operators = (
        arenas.Operator(reads=(0,), writes=(1,)),
        arenas.Operator(reads=(1,), writes=(2,)),
        arenas.Operator(reads=(3,), writes=(1,)),
        arenas.Operator(reads=(1, 2), writes=(4,)),
    )
    main = arenas.Subgraph(operators, inputs=(0, 3), outputs=(4,))
    arena = arenas.Arena(sizes=(16, 16, 4096, 4096, 16), subgraphs=(main,), alignment=16)
    assert Schedule(arena, (0, 2, 1, 3)).peak_bytes < Schedule(arena).peak_bytes
    schedule, _ = orders.OrderSearch(arena).lowest_peak()
    assert schedule.order == (0, 1, 2, 3)
