"""What every pane with a table can do: sort, filter, choose columns, mark, copy and export."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import polars as pl
from rich.text import Text

from ...model import Column, UsageError
from ...model.units import counted, short, with_unit
from ...views import Table, style
from ...views.cells import beside, cell_text
from ...views.frame import framed, indented
from ...views.tables.query import check_filter
from ...views.tables.sides import Rows, with_units_in_names
from ...views.writers.rows import to_csv
from ..actions import Key, bind, bind_quietly, choice, merged, moving_keys
from ..grid import Grid
from ..pane import Host, Pane, Partners, Question
from .columns import ColumnsPane

_FILTER_HINT = "attn   op:conv   unit:cpu   time>1ms   ~regex   !reorder"
_WIDE, _MAX_ASIDE, _EXPORT_WIDTH = 120, 70, 160
_MIN_BELOW = 4
_FALLBACK = pl.col("_flag") == "!"


class TablePane(Pane):
    #: What Enter does, for the footer. Without it, rows lead nowhere.
    enter_label = ""
    #: The title of the panel at the right. Without one, there is no panel.
    aside_title = ""

    def __init__(self, host: Host, table: Table, subject: str) -> None:
        super().__init__(host)
        self.grid = Grid(table)
        #: What the table is of, for the name of an export.
        self.subject = subject
        self._fallbacks_only = False
        self._grid_y = self._grid_width = 0
        self._is_wide = False
        self._subtotal: tuple[pl.DataFrame, str] | None = None

    def above(self, width: int, height: int) -> list[Text]:
        """The lines above the table."""
        return []

    def below(self, width: int, height: int) -> list[Text]:
        """What fills the room that a short table leaves."""
        return []

    def aside(self, row: dict[str, Any], width: int, height: int) -> list[Text]:
        """What stands beside the table on a wide screen, for the cursor's row."""
        return []

    def enter(self, row: dict[str, Any]) -> None:
        """Drill down into a row."""

    def scope(self) -> pl.Expr:
        """The rows that the pane shows before any filter."""
        return pl.lit(True)

    def own_keys(self) -> list[Key]:
        """Keys that come before the usual ones, and win over them."""
        return []

    def draw(self, width: int, height: int) -> list[Text]:
        above = indented(self.above(width - 2, height)[: max(height - 4, 0)])
        self._grid_y, self._grid_width = len(above), width
        self.grid.is_focused = self.is_focused
        lines = above + self.grid.draw(width, height - len(above))
        room = height - len(lines) - 1
        below = self.below(width - 2, room)[:room] if room >= _MIN_BELOW else []
        return [*lines, Text(), *indented(below)] if below else lines

    def draw_boxes(self, width: int, height: int) -> list[Text]:
        self._is_wide = bool(self.aside_title) and width >= _WIDE
        self.panel_x = 0
        if not (self._is_wide and self.host.session.shows_aside):
            return super().draw_boxes(width, height)
        aside_width, row = min(width // 3, _MAX_ASIDE), self.grid.current
        aside = indented(self.aside(row, aside_width - 4, height - 2)) if row else []
        table_width = width - aside_width
        table, self.panel_x = super().draw_boxes(table_width, height), table_width + 1
        return beside(table, framed(self.aside_title, aside, aside_width, height), table_width)

    def bindings(self) -> list[Key]:
        grid, has_fallbacks = self.grid, self._has_fallbacks
        fallbacks = [
            bind("fallbacks", self._toggle_fallbacks, "All" if self._fallbacks_only else ""),
            bind_quietly("next", lambda: self._next_fallback(1)),
            bind_quietly("previous", lambda: self._next_fallback(-1)),
        ]
        usual = [
            bind("sort", lambda: grid.sort_by(grid.column)),
            bind("filter", self._ask_filter),
            *(key._replace(in_footer=key.in_footer and has_fallbacks) for key in fallbacks),
            *([self.enter_key()] if self.enter_label else ()),
            *self.plan_keys(),
            bind("export", self.export),
            bind("columns", lambda: self.host.open(ColumnsPane(self.host, grid))),
            *([bind("panel", self._toggle_aside)] if self._is_wide else ()),
            bind("mark", grid.toggle_mark),
            bind_quietly("copy", self._copy),
            bind_quietly("left", lambda: grid.move_column(-1)),
            bind_quietly("right", lambda: grid.move_column(1)),
            *moving_keys(grid.move, grid.page),
        ]
        return merged(self.own_keys(), usual)

    def choices(self) -> list[Key]:
        return [
            choice(
                f"Sort by {one.heading or one.name}",
                partial(self.grid.sort_by, one.name),
                one.meaning,
            )
            for one in self.explained_columns()
        ]

    def plan_keys(self) -> list[Key]:
        return []

    def explained_columns(self) -> Sequence[Column]:
        return [self.grid.table.columns[name] for name in self.grid.columns]

    def enter_key(self) -> Key:
        return bind("open", self._enter, self.enter_label)

    @property
    def is_narrowed(self) -> bool:
        """Whether Esc has a filter or marks to clear."""
        return bool(self.grid.query or self.grid.marked or self._fallbacks_only)

    def status(self) -> tuple[Text, str]:
        grid = self.grid
        line = Text(self.counts())
        if self._fallbacks_only:
            whole_groups = grid.table.noun not in ("layer", "row")
            line.append(
                f"  {'those with fallbacks' if whole_groups else 'fallbacks only'}",
                f"bold {style.CAUTION}",
            )
        if grid.query:
            line.append(f"  /{grid.query}", f"bold {style.ACCENT}")
        if grid.marked:
            marked = f"  {len(grid.marked):,} marked{_subtotal(grid, grid.marked_rows())}"
            line.append(marked, f"bold {style.GOOD}")
        if self.is_narrowed:
            return line, "Esc clears"
        return (
            line,
            f"{counted(grid.out_of_sight, 'more column')} (→)" if grid.out_of_sight else "",
        )

    def counts(self) -> str:
        """How many rows are shown, and what they cost together."""
        table, rows = self.grid.table, self.grid.rows
        if self._subtotal is None or self._subtotal[0] is not rows:
            text = counted(table.frame.height, table.noun)
            if rows.height < table.frame.height:
                text = f"{rows.height:,} of {text}"
            self._subtotal = rows, text + _subtotal(self.grid, rows)
        return self._subtotal[1]

    def take_over(self, old: Pane) -> None:
        if isinstance(old, TablePane):
            self._fallbacks_only = old._fallbacks_only and self._has_fallbacks
            self.refilter()
            self.grid.take_over(old.grid)

    def mirror(self, leader: Pane, partners: Partners) -> None:
        if not isinstance(leader, TablePane):
            return
        if (self._fallbacks_only, self.grid.query) != (leader._fallbacks_only, leader.grid.query):
            self._fallbacks_only, self.grid.query = leader._fallbacks_only, leader.grid.query
            self.refilter()
        row = leader.grid.current
        self.grid.mirror(
            leader.grid, self.side or 0, self.partner_of(row, partners) if row else None
        )

    def partner_of(self, row: dict[str, Any], partners: Partners) -> pl.Expr | None:
        """Select the partner of a row of the other side."""
        return pl.col("index") == partners[row["index"]] if row["index"] in partners else None

    @property
    def has_partner(self) -> bool:
        return self.grid.has_partner

    @property
    def row_name(self) -> str:
        row, names = self.grid.current, self.grid.table.names
        return str(row.get("_show_name") or row[names[0]] or "") if row and names else ""

    def escape(self) -> None:
        if self.grid.query or self._fallbacks_only:
            self.grid.query, self._fallbacks_only = "", False
            self.refilter(follow=True)
        elif self.grid.marked:
            self.grid.marked.clear()
            self.refilter(follow=True)
        else:
            super().escape()

    def click(self, x: int, y: int, *, double: bool) -> None:
        if y < self._grid_y:
            self.click_above(x - 1, y)
        elif x < self._grid_width and self.grid.click(x, y - self._grid_y) and double:
            self._enter()

    def click_above(self, x: int, y: int) -> None:
        """The mouse was clicked in the lines above the table."""

    def scroll(self, lines: int) -> None:
        self.grid.scroll(lines)

    def refilter(self, *, follow: bool = False) -> None:
        is_fallback = _FALLBACK if self._has_fallbacks else pl.lit(False)
        self.grid.only = self.scope() & is_fallback if self._fallbacks_only else self.scope()
        self.grid.rearrange(follow=follow)

    def set_table(self, table: Table) -> None:
        """Show another table, with its own order and no filter."""
        self.grid, self._fallbacks_only = Grid(table), False
        self.refilter()

    def export(self) -> None:
        # The writers are a good part of start-up, and most visits never need them.
        from ..exporting import export

        export(self.host, self.subject, self.exported())

    def exported(self) -> Rows:
        grid = self.grid
        # Half a screen shows too few columns to be of use in a file.
        columns = grid.columns if self.side is None else grid.columns_at(_EXPORT_WIDTH)
        # The `!` in the margin is part of the view too, and `check` needs the evidence.
        added = ("fallback", "evidence")
        columns = columns + [n for n in added if n in grid.table.columns and n not in columns]
        return Rows(grid.table, grid.marked_rows() if grid.marked else grid.rows, columns)

    @property
    def _has_fallbacks(self) -> bool:
        frame = self.grid.table.frame
        return (
            "_flag" in frame.columns
            and frame["_flag"].null_count() < frame.height
            and "!" in frame["_flag"]
        )

    def _enter(self) -> None:
        if row := self.grid.current:
            self.enter(row)

    def _toggle_aside(self) -> None:
        self.host.session.shows_aside = not self.host.session.shows_aside

    def _toggle_fallbacks(self) -> None:
        # In a split, the other side may have some.
        if not self._has_fallbacks and self.side is None:
            self.host.say("No row here is marked as a fallback.")
            return
        self._fallbacks_only = not self._fallbacks_only
        self.refilter(follow=not self._fallbacks_only)

    def _next_fallback(self, direction: int) -> None:
        if not (self._has_fallbacks and self.grid.find(_FALLBACK, direction)):
            self.host.say("No fallback among these rows.")

    def _ask_filter(self) -> None:
        self.host.ask(
            Question("Filter:", self._filter, self.grid.query, _FILTER_HINT, change=self._filter)
        )

    def _filter(self, query: str) -> None:
        try:
            check_filter(self.grid.table, query)
        except UsageError as error:
            # Half a term is normal while typing, so the last good filter stays.
            self.host.say(str(error), error=True)
            return
        if query.strip() != self.grid.query:
            self.grid.query = query.strip()
            self.refilter()

    def _copy(self) -> None:
        from ..clipboard import copy

        grid = self.grid
        if grid.current:
            chosen = Rows(grid.table, grid.rows[grid.cursor], grid.columns)
            _, row, columns = with_units_in_names(chosen)
            copy(self.host, to_csv(row, columns), "the row as CSV")


def _subtotal(grid: Grid, rows: pl.DataFrame) -> str:
    table, cost = grid.table, grid.table.cost
    if cost is None or rows[cost].null_count() == rows.height:
        return ""
    total, is_delta = round(float(rows[cost].sum()), 6), cost in table.deltas
    column = table.columns[cost]
    text = "~" if cost in table.estimates else ""
    if column.kind != "time":
        text += with_unit(cell_text(total, column, delta=is_delta), column)
    elif abs(total) < 1000:
        # Otherwise a sum in us would stand under a column in ms.
        text += grid.as_in_column(cost, total)
    else:
        text += cell_text(total, column, delta=is_delta)
    whole = round(float(table.frame[cost].sum()), 6)
    if whole and not is_delta and (rows.height < table.frame.height or total < whole - 1e-3):
        text += f", {short(total * 100 / whole, 'percent')}"
    if "role" in rows.columns and (
        unknown := rows.filter(pl.col(cost).is_null(), role="compute").height
    ):
        text += f", {unknown:,} unknown"
    return f", {text}"
