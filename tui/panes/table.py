"""What every pane with a table can do: sort, filter, choose columns, mark, copy and export."""

from typing import Any

import polars as pl
from rich.text import Text

from ...model import UsageError
from ...model.units import counted, short, with_unit
from ...views import Table, style
from ...views.cells import beside, cell_text
from ...views.tables.query import check_filter
from ...views.writers.rows import to_csv
from ..grid import Grid
from ..pane import Host, Key, Pane, Question, moving_keys
from .columns import ColumnsPane

_FILTER_HINT = "attn   op:conv   unit:cpu   time>1ms   ~regex   !reorder"
_WIDE, _MAX_ASIDE = 140, 70
_FALLBACK = pl.col("_flag") == "!"


class TablePane(Pane):
    #: What Enter does, for the footer. Without it, rows lead nowhere.
    enter_label = ""
    has_aside = False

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
        above = self.above(width - 2, height)[: max(height - 4, 0)]
        self._grid_y = len(above)
        lines = [Text.assemble(" ", line) for line in above]
        height -= len(above)
        self._is_wide = self.has_aside and width >= _WIDE
        if not (self._is_wide and self.host.session.shows_aside):
            self._grid_width = width
            return lines + self.grid.draw(width, height)
        self._grid_width = width - min(width // 3, _MAX_ASIDE)
        table, row = self.grid.draw(self._grid_width, height), self.grid.current
        aside = self.aside(row, width - self._grid_width - 4, height)[:height] if row else []
        aside += [Text()] * (height - len(aside))
        ruled = [Text.assemble((" │ ", style.QUIET), line) for line in aside]
        return lines + beside(table, ruled, self._grid_width)

    def keys(self) -> list[Key]:
        grid = self.grid
        fallbacks = [
            Key(
                "c",
                self._toggle_fallbacks,
                "only fallbacks, or all rows again",
                "All" if self._fallbacks_only else "Fallbacks",
            ),
            Key("n", lambda: self._next_fallback(1), "next fallback"),
            Key("N", lambda: self._next_fallback(-1), "previous fallback"),
        ]
        if not self._has_fallbacks:
            fallbacks = [
                Key("c n N", lambda: self.host.say("No row here is marked as a fallback."))
            ]
        usual = [
            Key("s", grid.sort_by_column, "sort by the underlined column; again reverses", "Sort"),
            Key("/", self._ask_filter, "filter as you type", "Filter"),
            *fallbacks,
            *([self.enter_key()] if self.enter_label else ()),
            Key("e", self.export, "export the view, or the marked rows, to CSV", "Export"),
            Key(
                "v",
                lambda: self.host.open(ColumnsPane(self.host, grid)),
                "choose columns",
                "Columns",
            ),
            Key("[", lambda: grid.sort_by_column(False), "sort ascending"),
            Key("]", lambda: grid.sort_by_column(True), "sort descending"),
            Key("space", grid.toggle_mark, "mark the row, to add up, plan or export"),
            Key("y", self._copy, "copy the row to the clipboard"),
            Key("right l tab", lambda: grid.move_column(1)),
            Key("left h shift+tab", lambda: grid.move_column(-1)),
            *moving_keys(grid.move, grid.page),
        ]
        if self._is_wide:
            usual.append(
                Key("i", self._toggle_aside, "hide or show the panel at the right", "Panel")
            )
        own = self.own_keys()
        return own + [key for key in usual if key not in own]

    def enter_key(self) -> Key:
        return Key("enter", self._enter, "open the row", self.enter_label)

    def status(self) -> tuple[Text, str]:
        grid = self.grid
        line = Text(self.counts())
        if self._fallbacks_only:
            whole_groups = grid.table.noun not in ("layer", "row")
            line.append(
                f"  {'those with fallbacks' if whole_groups else 'fallbacks only'}",
                f"bold {style.BAD}",
            )
        if grid.query:
            line.append(f"  /{grid.query}", f"bold {style.ACCENT}")
        if grid.marked:
            marked = f"  {len(grid.marked):,} marked{_subtotal(grid, grid.marked_rows())}"
            line.append(marked, f"bold {style.GOOD}")
        if grid.query or grid.marked or self._fallbacks_only:
            return line, "Esc clears"
        return (
            line,
            f"{counted(grid.out_of_sight, 'more column')} (Tab)" if grid.out_of_sight else "",
        )

    def counts(self) -> str:
        """How many rows are shown, and what they cost together."""
        table, rows = self.grid.table, self.grid.rows
        if self._subtotal is None or self._subtotal[0] is not rows:
            text = f"{rows.height:,} of {counted(table.frame.height, table.noun)}"
            self._subtotal = rows, text + _subtotal(self.grid, rows)
        return self._subtotal[1]

    def take_over(self, old: Pane) -> None:
        if isinstance(old, TablePane):
            self._fallbacks_only = old._fallbacks_only and self._has_fallbacks
            self.refilter()
            self.grid.take_over(old.grid)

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
        self.grid.only = self.scope() & _FALLBACK if self._fallbacks_only else self.scope()
        self.grid.rearrange(follow=follow)

    def set_table(self, table: Table) -> None:
        """Show another table, with its own order and no filter."""
        self.grid, self._fallbacks_only = Grid(table), False
        self.refilter()

    def export(self) -> None:
        # The writers are a good part of start-up, and most visits never need them.
        from ..exporting import export

        export(self.host, self.subject, self.grid.table, *self.exported())

    def exported(self) -> tuple[pl.DataFrame, list[str]]:
        """The rows and columns of an export."""
        grid = self.grid
        columns = grid.columns
        # The `!` in the margin is part of the view too, and `check` needs the evidence.
        added = ("fallback", "evidence")
        columns = columns + [n for n in added if n in grid.table.columns and n not in columns]
        return grid.marked_rows() if grid.marked else grid.rows, columns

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
        self._fallbacks_only = not self._fallbacks_only
        self.refilter(follow=not self._fallbacks_only)

    def _next_fallback(self, direction: int) -> None:
        if not self.grid.find(_FALLBACK, direction):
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
        grid = self.grid
        if grid.current:
            self.host.copy_to_clipboard(to_csv(grid.rows[grid.cursor], grid.columns))
            self.host.say("Sent the row to the clipboard as CSV (the terminal must allow OSC 52).")


def _subtotal(grid: Grid, rows: pl.DataFrame) -> str:
    table, cost = grid.table, grid.table.cost
    if cost is None or rows[cost].null_count() == rows.height:
        return ""
    total, is_delta = round(float(rows[cost].sum()), 6), cost in table.deltas
    column = table.columns[cost]
    text = table.sign(cost)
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
