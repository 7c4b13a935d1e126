"""Tables of two profiles: side by side on one scale, or as one export."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import polars as pl

from ...model import Column
from .. import style
from .table import Table, by_name

_SIDE_COLUMNS = by_name(
    Column("side", "Side", "text", "A or B."),
    Column("profile", "Profile", "text", "The name of that side's profile."),
)


class Rows(NamedTuple):
    """Some rows and columns of a table. No columns means all."""

    table: Table
    rows: pl.DataFrame
    columns: Sequence[str] = ()


def with_units_in_names(chosen: Rows) -> Rows:
    """`delta` becomes `delta_us`, since a file has no heading above the table to say so."""
    table, rows, shown = chosen
    if table.measure is None:
        return chosen
    unit = table.measure.delta_name.removeprefix("delta_")
    new = {name: f"{name}_{unit}" for name in table.of_measure}

    def renamed(names: Iterable[str]) -> tuple[str, ...]:
        return tuple(new.get(name, name) for name in names)

    columns = (replace(one, name=new.get(name, name)) for name, one in table.columns.items())
    table = replace(
        table,
        frame=table.frame.rename(new),
        columns=by_name(*columns),
        lead=renamed(table.lead),
        summed=renamed(table.summed),
        deltas=frozenset(renamed(table.deltas)),
        estimates=frozenset(renamed(table.estimates)),
        of_measure=renamed(table.of_measure),
        bar=None,
        sort=None,
    )
    return Rows(table, rows.rename(new), renamed(shown))


def beside_other(table: Table, other: Table, side: int) -> Table:
    """Half a screen is sure to have room only for the name and the figure that ranks the rows."""
    ranking = table.sort.column if table.sort and table.sort.column != "index" else None
    figures = [name for name in table.filled(table.lead) if table.columns[name].over_layers][:1]
    lead = (*table.names[:1], *([ranking] if ranking else figures or table.lead[-1:]))
    order = tuple(dict.fromkeys((*table.order, *table.lead, *table.more, *lead)))
    # Of the columns that follow, those that say what a row is come first.
    more = sorted(order, key=lambda name: (name not in table.lead, name not in ("op", "dtype")))
    return replace(
        table,
        lead=lead,
        more=tuple(
            name for name in more if not name.endswith(("_epoch", "first_layer", "offset_bytes"))
        ),
        order=order,
        bar=None if table.bar_start else table.bar,
        colour=style.SIDES[side],
        with_other_side=_stacked(table.frame, other.frame),
    )


def both_sides(sides: Sequence[tuple[str, str, Rows]]) -> Rows:
    """One table of each side's letter, name and rows."""
    columns = {name: one for *_, rows in sides for name, one in rows.table.columns.items()}
    chosen = [name for *_, rows in sides for name in rows.columns or rows.table.columns]
    frames = [
        rows.rows.with_columns(side=pl.lit(side), profile=pl.lit(name))
        for side, name, rows in sides
    ]
    frame = pl.concat(frames, how="diagonal_relaxed")
    table = replace(
        sides[0][2].table,
        frame=frame,
        columns=columns | _SIDE_COLUMNS,
        with_other_side=None,
        summed=(),
        about={},
    )
    return Rows(table, frame, list(dict.fromkeys((*_SIDE_COLUMNS, *chosen))))


def _stacked(own: pl.DataFrame, other: pl.DataFrame) -> pl.DataFrame:
    """A column that holds text on one side and numbers on the other is not the same column."""
    clashing = [
        name
        for name, dtype in other.schema.items()
        if name in own.schema and (dtype == pl.String) != (own.schema[name] == pl.String)
    ]
    return pl.concat([own, other.drop(clashing)], how="diagonal_relaxed")
