"""A named table: what a screen shows and an export writes."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import polars as pl

from ...model import Column
from .. import style

MEASURE_COLUMN = Column("measure", "Measure", "text", "What the figures are, with their unit.")


class Sort(NamedTuple):
    column: str
    descending: bool = False
    #: Ignore the sign, so that the largest changes come first whichever way they go.
    by_size: bool = False
    #: Put the rows whose `_noise` is set after the others.
    noise_last: bool = False
    #: Put the fallbacks that lack the figure first. They can be the costliest.
    unknown_first: bool = False


@dataclass(frozen=True, eq=False)
class Table:
    """Rows, with what is needed to show them. Frame columns that start with `_` are private.

    Some private columns have a meaning: `_flag` is a sign for the left margin (`!` for a
    fallback), `_problem` makes its name red, `_quiet` makes it dim, and `_show_NAME` is what a
    screen shows in place of column NAME.
    """

    view: str
    frame: pl.DataFrame
    #: Every public column, in the order of an export.
    columns: Mapping[str, Column]
    #: The columns always shown, and then those shown as far as there is room.
    lead: tuple[str, ...]
    more: tuple[str, ...] = ()
    #: Of `more`, those that are shown all or not at all.
    together: tuple[str, ...] = ()
    #: The order of the shown columns, if it is not that of `lead` and `more`.
    order: tuple[str, ...] = ()
    #: The columns that name a row. They take the spare width, and the first never scrolls away.
    names: tuple[str, ...] = ()
    #: What one row is, for counts.
    noun: str = "row"
    #: The order that a screen opens with.
    sort: Sort | None = None
    #: The column to add up under a filter.
    cost: str | None = None
    #: The column drawn as a bar, and the column that the bar stands after.
    bar: tuple[str, str] | None = None
    #: For a bar that shows a lifetime, the column of its start. Its ends are fractions of the run.
    bar_start: str | None = None
    #: Whether the bar grows both ways from its middle.
    diverging: bool = False
    colour: str = style.ACCENT
    estimates: frozenset[str] = frozenset()
    derived: frozenset[str] = frozenset()
    #: Columns of differences, which show their sign.
    deltas: frozenset[str] = frozenset()
    #: Columns whose names do not say what they hold, and the measure that they are all of.
    of_measure: tuple[str, ...] = ()
    measure: Column | None = None
    #: Further text columns that a plain word in a filter looks at.
    searched: tuple[str, ...] = ()
    #: Text columns of numbers with spaces between, which JSON writes as lists.
    lists: tuple[str, ...] = ()
    #: Whether `module` and `parent` make the rows a tree.
    tree: bool = False
    #: The columns that a total row adds up.
    summed: tuple[str, ...] = ()
    #: Whether sizes are written in bytes, and not in KiB.
    exact_bytes: bool = False
    #: For a table of groups, the rows that it adds up.
    members: "Members | None" = None
    #: Beside another table: the rows of both, which decide units, widths and the bar's scale.
    with_other_side: pl.DataFrame | None = None
    #: Further top-level keys of the JSON form.
    about: Mapping[str, object] = field(default_factory=dict[str, object])

    def filled(self, names: Iterable[str]) -> list[str]:
        """Those of these columns that the table has values in."""
        frame = self.frame
        known = (name for name in dict.fromkeys(names) if name in self.columns)
        return [name for name in known if frame[name].null_count() < max(frame.height, 1)]

    def heading(self, name: str) -> str:
        column = self.columns[name]
        if name in self.estimates:
            return f"{column.heading} est."
        return f"{column.heading} calc." if name in self.derived else column.heading

    def with_frame(self, frame: pl.DataFrame) -> "Table":
        return replace(self, frame=frame)

    def only(self, rows: pl.Expr) -> "Table":
        return self.with_frame(self.frame.filter(rows))


class Members(NamedTuple):
    table: Callable[[], Table]
    #: Returns the groups of some of that table's rows.
    regroup: Callable[[pl.DataFrame], pl.DataFrame]


def by_name(*columns: Column) -> dict[str, Column]:
    return {column.name: column for column in columns}


def worst_first(column: Column) -> Sort:
    return Sort(column.name, descending=column.better == "lower")


def flag(condition: pl.Expr, sign: str = "!") -> pl.Expr:
    return pl.when(condition).then(pl.lit(sign)).alias("_flag")
