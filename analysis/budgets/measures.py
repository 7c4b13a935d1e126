"""Budgets on any measure: `--max` and `--min`."""

from dataclasses import replace
from typing import Literal

import polars as pl

from ...model import Column, Profile, Topic, UsageError
from ...model.units import counted, exact, parse_quantity, with_unit
from ..accuracy import layer_number
from ..measures import figures, find_figure, rows_with
from ..totals import uncosted
from .verdict import Status, Verdict, rows_missing, status_of, worst_layers

Bound = Literal["max", "min"]


def topic_of(column: Column) -> Topic:
    if column.error:
        return "accuracy"
    return "memory" if column.kind == "bytes" else "time"


def bounded(profile: Profile, bound: Bound, word: str, given: float | str) -> tuple[Verdict, Topic]:
    """A measure that sums is judged by its sum, and any other figure at its worst layer."""
    if (size := _memory_named(profile, word)) is not None:
        return _bounded_memory(bound, word, given, size), "memory"
    column = find_figure(profile, word)
    if column is None:
        known = ", ".join(figures(profile)) or "none"
        why = f"the report has no figure called {word}; it has {known}"
        return Verdict(f"{bound} {word}", "unknown", str(given), figure=why), "time"
    name, limit = column.name, _limit(column, word, given)
    rows, is_summed = rows_with(profile, column), column.over_layers == "sum"
    over_layers = "sum" if is_summed else bound
    value = rows.select(replace(column, over_layers=over_layers).combined(pl.col(name))).item()
    gap = rows_missing(profile)
    if is_summed and (unknown := uncosted(profile, name).height):
        gap += f", without {counted(unknown, 'layer')} of unknown cost"
    if column.error and (profile.invalid_outputs or profile.accuracy.has("invalid")):
        gap += ", but some are nan or inf"
    if name == "live_bytes" and profile.ram_bounds and profile.ram_bounds.lacks_buffers:
        gap += ", but some buffers are unknown"
    is_broken = value > limit if bound == "max" else value < limit
    status: Status = "fail" if is_broken else "pass"
    # Whatever a sum lacks could still lift it over a minimum.
    if gap and (not is_broken or (is_summed and bound == "min")):
        status = "unknown"
    how = {"sum": "sum", "max": "highest", "min": "lowest"}[over_layers]
    worst_first = replace(column, better="lower" if bound == "max" else "higher")
    verdict = Verdict(
        f"{bound} {name}",
        status,
        *(with_unit(exact(number, column.kind), column) for number in (limit, value)),
        figure=f"{how} of the layers' {column.noun}{gap}",
        blame=worst_layers(rows.with_columns(index=layer_number(rows)), worst_first),
        limit_number=limit,
        value_number=value,
        unit={"time": "us", "bytes": "bytes", "percent": "pct"}.get(
            column.kind, column.unit or name
        ),
    )
    return verdict, topic_of(column)


def _memory_named(profile: Profile, word: str) -> int | None:
    """What is used of a pool, or of a part of the RAM that is a memory of its own."""
    sizes = {pool.name.lower(): pool.used_bytes for pool in profile.pools if pool.has_offsets}
    if profile.traits.arena_constant:
        # That pool is only a part of the application's arena.
        return None
    return (sizes | (dict(profile.ram) if profile.traits.separate_ram else {})).get(word.lower())


def _bounded_memory(bound: Bound, word: str, given: float | str, size: int) -> Verdict:
    limit = parse_quantity(given, "bytes") if isinstance(given, str) else given
    return Verdict(
        f"{bound} {word}",
        status_of(size > limit if bound == "max" else size < limit),
        exact(limit, "bytes"),
        exact(size, "bytes"),
        f"what is used of {word}",
        limit_number=limit,
        value_number=size,
        unit="bytes",
    )


def _limit(column: Column, word: str, given: float | str) -> float:
    """A number is in the column's own unit, which a name such as `time` does not state."""
    if not isinstance(given, str):
        return given
    text = given.strip().lower()
    if column.kind == "time" and word.lower() != column.name and not text.endswith("s"):
        raise UsageError(f"{word}={given} needs a unit, such as {given}ms")
    return parse_quantity(text.removesuffix(column.unit.lower()), column.kind)
