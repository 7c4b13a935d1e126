"""Layers or modules by version, as a table with a sparkline."""

from collections.abc import Sequence

import polars as pl
from rich.text import Text

from ...analysis.groups import LAYERS
from ...analysis.history import history, shared_measure
from ...analysis.noise import noise_between
from ...analysis.view import view_of
from ...model import COLUMNS, Column, Profile
from .. import style
from ..cells import column_cell, cut, flowed
from .table import MEASURE_COLUMN, Sort, Table, by_name
from .totals import sum_text, total_writer

#: On screen the bars are lower and stand apart, so that those of two rows do not merge.
_SHOWN_HEIGHT, _FEW = 0.625, 8


def history_table(versions: Sequence[Profile], by: str) -> Table:
    """`by` is `layer` or `module`. It has no rows unless several versions share a cost."""
    measure = shared_measure(versions) or COLUMNS["time_us"]
    found, cost, kind = history(versions, measure, by), measure.name, measure.kind
    names = [f"v{number}" for number in range(1, len(versions) + 1)]
    first, last = pl.col(names[0]), pl.col(names[-1])
    is_summed = measure.over_layers == "sum"
    if is_summed:
        first, last = first.fill_null(0), last.fill_null(0)
    frame = found.rows.with_columns(
        trend=pl.Series(
            [_sparkline(row) for row in found.rows[names].iter_rows()], dtype=pl.String
        ),
        _show_trend=pl.Series(
            [
                _sparkline(row, _SHOWN_HEIGHT, " " * (len(names) <= _FEW))
                for row in found.rows[names].iter_rows()
            ],
            dtype=pl.String,
        ),
        measure=pl.lit(cost),
        changed_at=pl.col("changed").cast(pl.List(pl.String)).list.join(" "),
        change=(last - first).round(6),
        _noise=pl.col("changed").list.len() == 0,
    )
    if len(versions) < 2 or shared_measure(versions) is None:
        frame = frame.clear()
    columns = by_name(
        Column("name", by.capitalize(), "text", "Its name in the last version that has it."),
        COLUMNS["op"],
        *(Column(n, n, kind, f"In {one.name}.") for n, one in zip(names, versions, strict=True)),
        Column("trend", "Trend", "text", "A bar for each version; blank where it has no such row."),
        Column(
            "changed_at", "Changed at", "text", "The versions at which it changed beyond noise."
        ),
        Column("change", "Change", kind, "The last version minus the first.", unit=measure.unit),
        MEASURE_COLUMN,
    )
    return Table(
        "history" if by == "layer" else "module-history",
        frame.with_columns(_quiet="_noise"),
        columns,
        lead=("name", "trend", "changed_at", "change", *dict.fromkeys((names[0], names[-1]))),
        more=(*reversed(names[1:-1]), "op"),
        order=("name", "op", "trend", "changed_at", "change", *names),
        names=("name",),
        noun=by,
        sort=Sort("change", descending=True, by_size=True, noise_last=True),
        cost="change" if is_summed else None,
        estimates=frozenset(
            n for n, one in zip(names, versions, strict=True) if cost in one.traits.estimates
        ),
        deltas=frozenset({"change"}),
        of_measure=(*names, "change"),
        measure=measure,
        summed=(*names, "change") if by == "layer" and is_summed else (),
        lists=("changed_at",),
        about={
            "measure": cost,
            "stat": view_of(versions[0]).statistic,
            "versions": [p.name for p in versions],
        },
    )


def _sparkline(values: Sequence[float | None], height: float = 1, gap: str = "") -> str:
    top = max((value for value in values if value is not None), default=0) or 1
    return gap.join(
        " " if value is None else column_cell(max(height * value / top, 1e-9), 0, 1)
        for value in values
    )


def version_lines(versions: Sequence[Profile], width: int) -> list[Text]:
    """Each version with its sum, and its verdict against the one before."""
    cost, items = (shared_measure(versions) or LAYERS).name, list[Text]()
    write = total_writer(versions, cost)
    looks = {"slower": style.BAD, "faster": style.GOOD}
    for number, profile in enumerate(versions, 1):
        total = sum_text(profile, cost, write)
        item = Text.assemble((f"v{number} ", style.HEADING), f"{cut(profile.name, 16)} {total}")
        if number > 1 and (noise := noise_between(versions[number - 2], profile)).is_judged:
            item.append(
                f" {noise.verdict.replace('-', ' ')}", looks.get(noise.verdict, style.QUIET)
            )
        items.append(item)
    return flowed(items, width)
