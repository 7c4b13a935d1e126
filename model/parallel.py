"""Share the rows of a large frame among the cores. Polars gives one column only one core."""

import polars as pl

_MANY_ROWS = 20_000


def with_row_wise_column(frame: pl.DataFrame, column: pl.Expr) -> pl.DataFrame:
    """`with_columns` for an expression in which no row depends on another."""
    if frame.height < _MANY_ROWS:
        return frame.with_columns(column)
    pieces = frame.iter_slices(frame.height // pl.thread_pool_size() + 1)
    done = pl.collect_all(
        [piece.lazy().with_columns(column) for piece in pieces], engine="in-memory"
    )
    return pl.concat(done, rechunk=True)


def matches(texts: pl.Series, pattern: str) -> pl.Series:
    """Whether each text has a match of the pattern."""
    if len(texts) < _MANY_ROWS:
        return texts.str.contains(pattern)
    return with_row_wise_column(texts.to_frame(), pl.first().str.contains(pattern)).to_series()
