"""From the events of many runs to the times of one inference."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl

from .sessions import Node

_END = pl.col("start") + pl.col("duration")


@dataclass(frozen=True)
class Timing:
    #: One row per layer in run order: `node`, `parent`, `offset`, `calls` and the three times.
    layers: pl.DataFrame
    #: How long each run took that the times are the mean of. Empty if no run is whole.
    runs_us: list[float]
    warm_up_us: float | None
    #: Node events that belong to no whole run.
    strays: int


def measure(kernels: pl.DataFrame, runs: pl.DataFrame, nodes: Sequence[Node]) -> Timing:
    runs = runs.sort("start").with_row_index("run")
    kernels = _with_runs(kernels.sort("start", "offset"), runs)
    # A run without node events replayed a captured graph, or was refused.
    runs = runs.join(kernels, on="run", how="semi", maintain_order="left")
    warm_up_us: float | None = runs["duration"][0] if runs.height > 1 else None
    counted = runs[1:] if runs.height > 1 else runs
    strays = kernels["run"].null_count()
    if counted.height:
        kernels = kernels.filter(pl.col("run") >= counted["run"][0])
    layers = _per_layer(_with_parents(kernels, nodes), nodes, max(counted.height, 1))
    return Timing(layers, counted["duration"].to_list(), warm_up_us, strays)


def _with_runs(kernels: pl.DataFrame, runs: pl.DataFrame) -> pl.DataFrame:
    """Assign by time, not file order: a run's event stands before its nodes or after them."""
    spans = runs.select("start", "thread", "run", end=_END)

    def run_of(by: str | None) -> pl.Series:
        found = kernels.select("start", "duration", "thread").join_asof(
            spans, on="start", by=by, check_sortedness=False
        )
        # Starts and durations are each cut to whole microseconds.
        return found.select(pl.when(pl.col("end") + 2 >= _END).then("run")).to_series()

    # Concurrent runs differ by thread, but the parallel executor runs nodes on other threads.
    return kernels.with_columns(run=run_of("thread").fill_null(run_of(None)))


def _with_parents(kernels: pl.DataFrame, nodes: Sequence[Node]) -> pl.DataFrame:
    """Name the Loop or If that each event ran in, and take its time out of that one's."""
    outer = {number for number, node in enumerate(nodes) if node.has_body}
    if not outer:
        return kernels.with_columns(parent=pl.lit(None, pl.Int64))
    has_body = pl.col("node").is_in(outer)
    kernels = kernels.sort("thread", "start", ~has_body, -pl.col("duration") * has_body, "offset")
    own: list[float] = kernels["duration"].to_list()
    parents: list[int | None] = []
    stack: list[tuple[int, int, float, int]] = []
    spans = kernels.select("thread", "start", "duration", "node").iter_rows()
    for position, (thread, start, duration, node) in enumerate(spans):
        while stack and (stack[-1][1] != thread or stack[-1][2] <= start):
            stack.pop()
        parents.append(stack[-1][3] if stack else None)
        if stack:
            own[stack[-1][0]] -= duration
        if node in outer:
            stack.append((position, thread, start + duration, node))
    return kernels.with_columns(
        duration=pl.Series(own, dtype=pl.Float64).clip(lower_bound=0),
        parent=pl.Series(parents, dtype=pl.Int64),
    ).sort("start", maintain_order=True)


def _per_layer(kernels: pl.DataFrame, nodes: Sequence[Node], runs: int) -> pl.DataFrame:
    # Old releases give a node neither a name nor an index, so only its turn tells it apart.
    unindexed = [number for number, node in enumerate(nodes) if node.graph_index is None]
    turn = pl.lit(0)
    if unindexed:
        by_turn = pl.col("node").is_in(unindexed) & pl.col("parent").is_null()
        turn = pl.when(by_turn).then(pl.col("offset").cum_count().over("run", "node")).otherwise(0)
    layer = ("node", "parent", "turn")
    time = pl.col("duration")
    return (
        kernels.with_columns(turn=turn)
        .group_by("run", *layer, maintain_order=True)
        .agg(time.sum(), pl.col("offset").first(), calls=pl.len())
        .group_by(layer, maintain_order=True)
        .agg(
            pl.col("offset").first(),
            calls=pl.col("calls").sum() / runs,
            time_us=time.sum() / runs,
            # A branch that a run did not take cost that run nothing.
            time_min_us=pl.when(pl.len() == runs).then(time.min()).otherwise(0.0),
            time_max_us=time.max(),
        )
        .drop("turn", *(() if runs > 1 else ("time_min_us", "time_max_us")))
    )
