"""Decide which tables are runs of one model, drop a warm-up, and average the rest."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import polars as pl

from ...model import COLUMNS, Column
from ...model.runs import IDENTITY, averaged, statistics_of, with_quantiles
from ..format import Origin, Part

#: Separate invocations of a tool are runs of one profile only if their sums are this close.
_MAX_SPREAD = 1.25


class _Series:
    """Parts that are runs of one model."""

    def __init__(self, first: Part) -> None:
        self.runs = [first]
        self._identity = first.layers[list(IDENTITY)]
        self._sums = {_Sum.of(first)}

    def add(self, part: Part) -> None:
        self.runs.append(part)
        self._sums.add(_Sum.of(part))

    def takes(self, part: Part) -> bool:
        first = self.runs[0]
        if part.origin in (Origin.NEW_REPORT, Origin.OTHER_WORK) or part.format != first.format:
            return False
        if part.name not in ("", first.name) or part.cost != first.cost:
            return False
        devices = {other.facts["device"] for other in (first, part) if "device" in other.facts}
        if len(devices) > 1 or not part.layers[list(IDENTITY)].equals(self._identity):
            return False
        if part.cost in (None, *IDENTITY, *part.traits.estimates):
            return _is_copy(first, part)
        own = _Sum.of(part)
        return part.origin is Origin.SAME_INVOCATION or all(map(own.agrees_with, self._sums))


class _Sum(NamedTuple):
    cost: float
    runs: int

    @staticmethod
    def of(part: Part) -> "_Sum":
        return _Sum(part.total(part.cost or "index") or 0, part.runs)

    def agrees_with(self, other: "_Sum") -> bool:
        fast, slow = sorted((self, other))
        # A single run is a cold one, which says nothing against a faster mean of many.
        is_cold = slow.runs == 1 and fast.runs > 1
        return is_cold or slow.cost <= _MAX_SPREAD * fast.cost


def merge_runs(parts: Sequence[Part]) -> list[Part]:
    """Fold each series of runs into one part, with means weighted by the number of runs."""
    found: list[_Series] = []
    for listed in parts:
        part = _with_layer_means(_with_run_means(_without_warm_up(listed)))
        if found and found[-1].takes(part):
            found[-1].add(part)
        else:
            found.append(_Series(part))
    return [_merged(one.runs) if len(one.runs) > 1 else one.runs[0] for one in found]


def _is_copy(first: Part, part: Part) -> bool:
    """A table without measurements has no runs, but it can be printed twice."""
    a, b = (one.layers.drop("line", "record", strict=False) for one in (first, part))
    return a.equals(b) and (first.outputs, first.latency_us) == (part.outputs, part.latency_us)


def _merged(runs: list[Part]) -> Part:
    faults = tuple(dict.fromkeys(fault for run in runs for fault in run.faults))
    return replace(averaged(runs), faults=faults)


def _without_warm_up(part: Part) -> Part:
    """A first run is a warm-up only if a later run does the same work."""
    if not (part.warm_up_fact or part.warm_up_runs) or part.samples is None:
        return part
    if part.runs == 1:
        return replace(part, is_cold=True)
    count = min(part.warm_up_runs or 1, part.runs - 1)
    facts: dict[str, float] = {"warm_up_runs": count} if part.warm_up_runs else {}
    if part.warm_up_fact and part.run_latencies_us:
        facts[part.warm_up_fact] = part.run_latencies_us[0]
    samples = part.samples.filter(pl.col("run") > count).with_columns(pl.col("run") - count)
    return replace(
        part,
        layers=part.layers.filter(pl.col("index").is_in(samples["index"].unique().to_list())),
        runs=part.runs - count,
        samples=samples,
        run_latencies_us=part.run_latencies_us[count:],
        run_facts={name: values[count:] for name, values in part.run_facts.items()},
        facts={**facts, **part.facts},
    )


def _with_run_means(part: Part) -> Part:
    """The latency and the facts of a part that gives them run by run."""
    facts: dict[str, float] = {}
    for name, values in part.run_facts.items():
        if known := [value for value in values if value is not None]:
            mean = round(fmean(known), 6)
            facts[name] = int(mean) if mean.is_integer() else mean
    times = part.run_latencies_us
    if len(times) > 1:
        facts |= {"min_latency_us": min(times), "max_latency_us": max(times)}
    if not times:
        return replace(part, facts={**facts, **part.facts}) if facts else part
    return replace(
        part,
        facts={**facts, **part.facts},
        latency_us=part.latency_us or fmean(times),
        latencies=statistics_of(times),
    )


def _with_layer_means(part: Part) -> Part:
    """Fill in the measured columns of a part that gives them run by run."""
    if part.samples is None:
        return part
    measured = [name for name in part.samples.columns if name not in ("run", "index")]
    columns = {column.name: column for column in part.extra_columns} | COLUMNS
    figures = [_over_runs(name, columns.get(name), part.runs) for name in measured]
    if "time_us" in measured and part.runs > 1:
        lowest = pl.when(pl.len() == part.runs).then(pl.min("time_us")).otherwise(0.0)
        figures += [lowest.alias("time_min_us"), pl.max("time_us").alias("time_max_us")]
    means = part.samples.group_by("index").agg(figures)
    means = part.layers.select("index").join(means, "index", "left", maintain_order="left")
    # A measure that is zero throughout was not taken.
    known = [one for one in means if one.count() and (one.sum() or not _is_cost(one.name))]
    filled = replace(part, layers=part.layers.with_columns(known), samples=None)
    cost = filled.cost
    if part.runs == 1 or cost is None or cost not in measured:
        return filled
    others = (one.name for one in known if one.name in measured and one.name != cost)
    samples = part.samples.select("run", "index", pl.col(cost).alias("value"), *others)
    return with_quantiles(replace(filled, samples=samples))


def _over_runs(name: str, column: Column | None, runs: int) -> pl.Expr:
    """A layer that a run skipped cost that run nothing. A null is unknown, and is not counted."""
    values = pl.col(name)
    if column and column.over_runs != "mean":
        return values.min() if column.over_runs == "min" else values.max()
    mean = pl.when(values.count() > 0).then(values.sum() / (runs - values.null_count()))
    is_whole = column is not None and column.kind in ("count", "bytes")
    return (mean.round().cast(pl.Int64) if is_whole else mean).alias(name)


def _is_cost(name: str) -> bool:
    return name in COLUMNS and COLUMNS[name].cost_rank is not None
