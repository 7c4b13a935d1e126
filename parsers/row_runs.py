"""For a file that has a row for each time that a layer ran: which runs do the same work."""

from collections.abc import Sequence
from typing import NamedTuple

import polars as pl


class Work(NamedTuple):
    """Runs that have the same rows, in any order."""

    #: The rows of the first run. Each has a `_key`, which is the same in every run.
    rows: pl.DataFrame
    #: The runs' values of `_run`.
    runs: list[int]
    #: For `Part.samples`; None for one run.
    samples: pl.DataFrame | None

    def is_piece_of(self, other: "Work") -> bool:
        is_smaller = len(self.runs) == 1 and self.rows.height < other.rows.height
        return is_smaller and self.rows["_key"].is_in(other.rows["_key"].to_list()).all()


def by_work(rows: pl.DataFrame, identity: Sequence[str], measured: Sequence[str]) -> list[Work]:
    """Rows are one layer if they agree in `identity`, and in how many such come before them."""
    if rows["_run"].n_unique() == 1:
        return [Work(rows, [rows["_run"][0]], None)]
    rows = rows.with_columns(_key=pl.struct(identity).hash())
    earlier = pl.int_range(pl.len()).over("_run", "_key")
    rows = rows.with_columns(_key=pl.struct("_key", earlier.alias("earlier")).hash())
    rows = rows.with_columns(_work=pl.col("_key").bitwise_xor().over("_run"))
    return [_work(own, measured) for own in rows.partition_by("_work")]


def _work(rows: pl.DataFrame, measured: Sequence[str]) -> Work:
    runs: list[int] = rows["_run"].unique(maintain_order=True).to_list()
    first = rows.filter(pl.col("_run") == runs[0])
    if len(runs) == 1:
        return Work(first, runs, None)
    samples = rows.select(
        pl.col("_run").replace_strict(runs, range(1, len(runs) + 1)).alias("run"),
        pl.col("_key").replace_strict(first["_key"], range(1, first.height + 1)).alias("index"),
        *measured,
    )
    return Work(first, runs, samples.cast({"run": pl.Int64, "index": pl.Int64}))
