"""What parsers of per-layer tables share: averaging runs, naming columns, wording warnings."""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from ..model import COLUMNS, DERIVED, RECORD, Profile

_IDENTITY = ("name", "op", "input_shapes", "output_shapes", "unit", "kernel")
_MAX_LINES_NAMED = 5


def merge_runs(tables: Sequence[Profile], averaged: Sequence[str] = ()) -> list[Profile]:
    """Fold back-to-back tables of one model into one profile each, with mean times.

    A table with a new `name` has a title of its own, and so starts a new profile. `averaged`
    names the vendor's columns that vary from run to run.
    """
    groups: list[list[Profile]] = []
    for table in tables:
        if groups and table.name in ("", groups[-1][0].name) and _same(groups[-1][0], table):
            groups[-1].append(table)
        else:
            groups.append([table])
    return [_mean(group, averaged) if len(group) > 1 else group[0] for group in groups]


def _same(a: Profile, b: Profile) -> bool:
    same_layers = a.layers.select(_IDENTITY).equals(b.layers.select(_IDENTITY))
    return same_layers and a.has("time_us") == b.has("time_us")


def _mean(runs: list[Profile], averaged: Sequence[str]) -> Profile:
    first = runs[0]
    names = [name for name in ("time_us", "cycles", *averaged) if first.has(name)]
    means = (
        pl.concat([run.layers for run in runs], how="diagonal_relaxed")
        .group_by("index")
        .agg(
            *(pl.col(name).mean() for name in names),
            time_min_us=pl.col("time_us").min(),
            time_max_us=pl.col("time_us").max(),
        )
        .sort("index")
    )
    latencies = [run.latency_us for run in runs if run.latency_us is not None]
    return replace(
        first,
        layers=first.layers.with_columns(means),
        runs=sum(run.runs for run in runs),
        latency_us=sum(latencies) / len(latencies) if latencies else None,
        warnings=tuple(dict.fromkeys(text for run in runs for text in run.warnings)),
        partial=any(run.partial for run in runs),
    )


def free_name(title: str, taken: Collection[str], prefix: str) -> str:
    """A name for a column that is known only by its heading, and that clashes with no other."""
    name = re.sub(r"[\W_]+", "_", title.replace("%", " pct").lower()).strip("_")[:60]
    while name in (*COLUMNS, *DERIVED, RECORD) or name in taken or not name[:1].isalpha():
        name = f"{prefix}_{name}"
    return name


def unreadable_rows(lines: Sequence[int]) -> list[str]:
    """One warning for the rows at these lines, or none if there are none."""
    if len(lines) <= 1:
        return [f"line {line}: a row cannot be read and is left out" for line in lines]
    return [f"{_name_lines(lines)}: {len(lines)} rows cannot be read and are left out"]


def missing_rows(lines: Sequence[int]) -> list[str]:
    """One warning for the places where a table's own numbering skips, repeats or goes back."""
    cause = "the row numbers jump, so rows are missing, repeated or out of order"
    return [f"{_name_lines(lines)}: {cause}"] if lines else []


def cut_off(line: int) -> str:
    return f"line {line}: the table seems cut off here, so later layers may be missing"


def left_out(line: int) -> str:
    return f"line {line}: rows are left out of the paste"


def total_mismatch(
    found: float, printed: float, line: int, unit: str = "us", tolerance: float = 0.0
) -> list[str]:
    """A warning if the rows' sum is further than `tolerance` from the table's printed total."""
    if math.isclose(found, printed, rel_tol=1e-9, abs_tol=tolerance + 1e-6):
        return []
    return [
        f"line {line}: the rows add up to {found:,.10g} {unit}, "
        f"but the table's total is {printed:,.10g} {unit}"
    ]


def _name_lines(lines: Sequence[int]) -> str:
    shown = ", ".join(map(str, lines[:_MAX_LINES_NAMED]))
    more = len(lines) - _MAX_LINES_NAMED
    return f"line{'s' * (len(lines) > 1)} {shown}" + (f" and {more} more" if more > 0 else "")
