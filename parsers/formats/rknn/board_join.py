"""Join the layer table of a build, which has the memory plan, to the board's timed table."""

from collections import defaultdict, deque
from dataclasses import replace

import polars as pl

from ....model.units import counted
from ...faults import is_partial
from ...format import Join, MisfitError, Part
from .traits import with_fitting_advice

_IDENTITY = ("op", "name", "dtype", "unit", "output_shapes")
_BUILD_COLUMNS = ("reason", "weight_bytes", "epoch")


def _is_timed(part: Part) -> bool:
    return part.has("time_us") and part.has("id") and not part.files


def _is_build(part: Part) -> bool:
    return part.has("id") and not part.has("time_us")


def _joined(board: Part, build: Part) -> Part:
    devices = {
        str(part.facts["device"]).lower() for part in (board, build) if "device" in part.facts
    }
    if len(devices) > 1:
        raise MisfitError("they are for different chips")
    if is_partial(board.faults) or is_partial(build.faults):
        raise MisfitError("one of the tables lacks rows")
    moved = _board_indexes(board, build)

    def on_board(indexes: pl.Expr) -> pl.Expr:
        return indexes.replace_strict(moved, default=None, return_dtype=pl.Int64)

    names = [name for name in _BUILD_COLUMNS if build.has(name)]
    theirs = build.layers.select(on_board(pl.col("index")), *names)
    layers = board.layers.select("index").join(theirs, "index", "left", maintain_order="left")
    derived = board.traits.derived - set(names) | build.traits.derived & set(names)
    joined = replace(
        board,
        layers=board.layers.with_columns(layers),
        traits=replace(board.traits, derived=derived),
        facts={**build.facts, **board.facts},
        ram=board.ram or build.ram,
        fusions=build.fusions,
    )
    if build.buffers is not None:
        buffers = build.buffers.with_columns(
            on_board(pl.col("producer")), pl.col("consumers").list.eval(on_board(pl.element()))
        )
        ends = on_board(pl.col("producer_index", "consumer_index"))
        edges = None if build.edges is None else build.edges.with_columns(ends)
        joined = replace(joined, pools=build.pools, buffers=buffers, edges=edges)
    return with_fitting_advice(joined)


def _board_indexes(board: Part, build: Part) -> dict[int, int]:
    """For each layer of the build, the `index` of the same layer on the board."""
    waiting: defaultdict[tuple[str, ...], deque[int]] = defaultdict(deque)
    for index, *identity in board.layers.select("index", *_IDENTITY).iter_rows():
        waiting[tuple(identity)].append(index)
    moved: dict[int, int] = {}
    for index, *identity in build.layers.select("index", *_IDENTITY).iter_rows():
        if not waiting[tuple(identity)]:
            raise MisfitError(f"that table has no such layer as its #{index}, {identity[1][:80]}")
        moved[index] = waiting[tuple(identity)].popleft()
    if further := board.layers.height - len(moved):
        raise MisfitError(f"that table has {counted(further, 'more layer')}")
    return moved


JOIN = Join(_is_timed, _is_build, _joined, on_request=True)
