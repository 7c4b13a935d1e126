"""Several runs of one model as one: weighted means, and the statistics of the samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import polars as pl

from .columns import Column
from .evidence import LATENCY_STATISTICS
from .profile import Contents

Runs = TypeVar("Runs", bound=Contents)

#: Runs of one model agree in all of these.
IDENTITY = (
    *("name", "op", "role", "input_shapes", "output_shapes"),
    *("unit", "fallback", "kernel", "dtype", "cores", "macs"),
)
_QUANTILES = {"time_median_us": 0.5, "time_p90_us": 0.9, "time_p10_us": 0.1}


def averaged(runs: Sequence[Runs]) -> Runs:
    """The first, with the figures of all. They must have the same layers in the same order."""
    first = runs[0]
    time = pl.col("time_us")
    # One run of each layout speaks for the others, which keeps a thousand runs quick.
    layouts = {tuple(run.layers.columns): run for run in runs}
    frames = [run.layers for run in runs]
    rows = pl.concat(frames, how="vertical_relaxed" if len(layouts) == 1 else "diagonal_relaxed")
    numbers = pl.Series([n for n, run in enumerate(runs) for _ in range(run.layers.height)])
    rows = rows.rechunk().with_columns(
        pl.col("time_min_us", "time_max_us").fill_null(time),
        _weight=pl.Series([run.runs for run in runs]).gather(numbers),
        _table=numbers,
    )
    columns = {name: column for run in layouts.values() for name, column in run.columns.items()}
    figures = (_over_runs(column, rows.schema[name]) for name, column in columns.items())
    merged = rows.group_by(_layer="index", maintain_order=True).agg(figures).drop("_layer")
    outputs = sorted((o for run in runs for o in run.outputs), key=lambda o: o.cosine, reverse=True)
    timed = [run for run in runs if run.latency_us is not None]
    weighted_us = sum((run.latency_us or 0) * run.runs for run in timed)
    run_latencies_us = _all_latencies(runs)
    is_each_run = len(run_latencies_us) >= sum(run.runs for run in runs)
    is_each_run |= all(run.is_timed_apart for run in runs)
    whole = replace(
        first,
        layers=first.layers.with_columns(merged),
        runs=sum(run.runs for run in runs),
        latency_us=weighted_us / sum(run.runs for run in timed) if timed else None,
        run_latencies_us=run_latencies_us,
        latencies=statistics_of(run_latencies_us) if is_each_run else _printed_latencies(timed),
        samples=_all_samples(runs, rows, columns),
        facts={key: value for run in reversed(runs) for key, value in run.facts.items()},
        turns={turn: low_us for run in runs for turn, low_us in run.turns.items()},
        ram=max((run.ram for run in runs), key=lambda parts: sum(parts.values())),
        flash=max((run.flash for run in runs), key=lambda parts: sum(parts.values())),
        # Of several cosines for one output, the lowest stands.
        outputs=tuple({output.name: output for output in (*first.outputs, *outputs)}.values()),
        invalid_outputs=tuple(dict.fromkeys(name for run in runs for name in run.invalid_outputs)),
    )
    return with_quantiles(whole)


def statistics_of(times: Sequence[float] | pl.Series) -> dict[str, float]:
    """Each of LATENCY_STATISTICS; none of them for no times."""
    series = pl.Series(times, dtype=pl.Float64)
    found = {name: series.quantile(share, "linear") for name, share in LATENCY_STATISTICS.items()}
    return {name: round(value, 6) for name, value in found.items() if value is not None}


def with_quantiles(contents: Runs) -> Runs:
    """Count the samples, and add the median and the percentiles of each layer's time."""
    if contents.samples is None:
        return contents
    contents = replace(contents, sample_count=contents.samples["run"].n_unique())
    samples = samples_of(contents, "time_us")
    if samples is None:
        return contents
    figures = samples.group_by("index").agg(
        pl.col("value").quantile(share, "linear").round(6).alias(name)
        for name, share in _QUANTILES.items()
    )
    figures = contents.layers.select("index").join(figures, "index", "left", maintain_order="left")
    return replace(contents, layers=contents.layers.with_columns(figures))


def samples_of(contents: Contents, column: str) -> pl.DataFrame | None:
    """`run`, `index` and `value` of one column. A layer that a run skipped cost it nothing."""
    name = "value" if column == contents.default_cost else column
    if contents.samples is None or name not in contents.samples.columns:
        return None
    samples = contents.samples.select("run", "index", value=pl.col(name).cast(pl.Float64))
    if samples.height < contents.sample_count * samples["index"].n_unique():
        grid = samples.select("run").unique().join(samples.select("index").unique(), how="cross")
        skipped = grid.join(samples, ("run", "index"), "anti").with_columns(value=0.0)
        samples = pl.concat([samples, skipped])
    return samples


def _all_latencies(runs: Sequence[Contents]) -> tuple[float, ...]:
    """One for each sample, or none if a table has none. A mean of many runs is one sample."""
    found: list[float] = []
    for run in runs:
        has_one_each = run.samples is not None and len(run.run_latencies_us) == run.sample_count
        if has_one_each or run.is_timed_apart:
            found += run.run_latencies_us
        elif run.samples is None and run.latency_us is not None:
            found.append(run.latency_us)
        else:
            return ()
    return tuple(found)


def _printed_latencies(tables: Sequence[Contents]) -> Mapping[str, float]:
    """The medians and percentiles of several tables do not give those of all their runs."""
    if len(tables) < 2:
        return tables[0].latencies if tables else {}
    return {
        name: choose(table.latencies[name] for table in tables)
        for name, choose in (("min", min), ("max", max))
        if all(name in table.latencies for table in tables)
    }


def _all_samples(
    runs: Sequence[Contents], rows: pl.DataFrame, columns: Mapping[str, Column]
) -> pl.DataFrame | None:
    """`rows` has the layers of all tables. A table without samples of its own is one sample."""
    cost = runs[0].default_cost
    if cost is None or cost in IDENTITY:
        return None
    figures = (
        name
        for name, column in columns.items()
        if column.numeric and column.kind != "id" and column.over_runs == "mean"
        if name not in (cost, "run", "value", *_QUANTILES)
    )
    # A figure that is the same in every table, as a size is, has no samples.
    height = runs[0].layers.height
    varying = [n for n in figures if not rows[n][height:].equals(rows[n][:-height])]
    tables = rows.select("index", *varying, run=pl.col("_table") + 1, value=cost)
    if all(run.samples is None for run in runs):
        return tables.select("run", "index", "value", *varying)
    frames: list[pl.DataFrame] = []
    count = 0
    for run, table in zip(runs, tables.iter_slices(height), strict=True):
        own = table.with_columns(run=1) if run.samples is None else run.samples
        frames.append(own.with_columns(pl.col("run").cast(pl.Int64) + count))
        count += 1 if run.samples is None else run.sample_count
    shared = [name for name in frames[0].columns if all(name in one.columns for one in frames)]
    return pl.concat([one.select(shared) for one in frames], how="vertical_relaxed", rechunk=True)


def _over_runs(column: Column, dtype: pl.DataType) -> pl.Expr:
    """One layer's value in a column, from its values in all runs."""
    values = pl.col(column.name)
    if column.over_runs != "mean":
        return values.min() if column.over_runs == "min" else values.max()
    if column.kind in ("text", "flag", "id"):
        return values.drop_nulls().first()
    weights = pl.col("_weight").filter(values.is_not_null()).sum()
    mean = pl.when(weights > 0).then((values.cast(pl.Float64) * pl.col("_weight")).sum() / weights)
    return (mean.round().cast(dtype) if dtype.is_integer() else mean).alias(column.name)
