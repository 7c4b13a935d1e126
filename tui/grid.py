"""The one table of the explorer. It draws only the rows in sight, so size costs nothing."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import polars as pl
from rich.text import Text

from ..model import UsageError
from ..model.names import printable
from ..views import Sort, Table, arrange, style
from ..views.cells import wrapped
from ..views.tables.layout import BAR, GAP, Slot, TableDrawing
from ..views.tables.query import check_filter, filter_members, named_columns
from ..views.tables.sides import beside_other
from ..views.tables.suggestions import why_no_match
from .scrollbar import with_scrollbar


class Grid:
    """A table with a cursor, an order, a filter, chosen columns and marked rows."""

    def __init__(self, table: Table) -> None:
        self.sort = table.sort
        self.query = self._refusal = ""
        #: In a table of groups, the terms of the filter that chose the layers to add up.
        self.member_query = ""
        #: A further condition that a pane puts on the rows.
        self.only: pl.Expr | None = None
        #: None until somebody chooses; the columns then follow the width.
        self.chosen: list[str] | None = None
        self.marked: set[int] = set()
        self.cursor = self.top = self._scrolled = 0
        #: Without the focus, the cursor is only pointed at.
        self.is_focused = True
        #: The grid beside this one that moves the cursor, and whether its row has a partner here.
        self._leader: Grid | None = None
        self._leader_top: int = 0
        self.has_partner = True
        #: The position of the row on each line, as last drawn.
        self.in_sight: list[int] = []
        self._size = (80, 20)
        self._column = table.sort.column if table.sort else ""
        self.table = table
        self._layout = TableDrawing(table)
        self._numbered = table.frame.with_row_index("_row")
        self.rows = self._regrouped = self._numbered
        self._slots: list[Slot] = []
        self._filtered_columns: list[str] = []
        self._drawn: dict[tuple[int, str, str], Text] = {}
        self.rearrange()

    def rearrange(self, *, follow: bool = False) -> None:
        """Apply the filter and order. The cursor goes to the top, or follows its row."""
        row = self.current
        try:
            self.rows, self._refusal = self._arranged(), ""
        except UsageError as error:
            # The filter of the other side can name a column that this one lacks.
            self.rows, self._refusal = self._numbered.clear(), str(error)
        self._filtered_columns = named_columns(self.table, self.query)
        self._drawn.clear()
        if not (follow and row and self.find(pl.col("_row") == row["_row"])):
            self.cursor = self.top = 0

    def _arranged(self) -> pl.DataFrame:
        table, query, self.member_query = filter_members(self.table, self.query)
        self._regrouped = self._numbered
        if self.member_query:
            key = table.names[0]
            self._regrouped = table.frame.join(
                self._numbered[key, "_row"], key, maintain_order="left"
            )
        frame = self._regrouped if self.only is None else self._regrouped.filter(self.only)
        return arrange(replace(table, frame=frame, members=None), query, self.sort)

    def take_over(self, old: "Grid") -> None:
        """Take the order, filter, columns and cursor of a grid on other rows of the same kind."""
        columns = self.table.columns
        if old.sort != old.table.sort and old.sort and old.sort.column in columns:
            self.sort = old.sort
        with suppress(UsageError):
            check_filter(self.table, old.query)
            self.query = old.query
        self.chosen = [name for name in old.chosen or () if name in columns] or None
        if old._column != (old.table.sort and old.table.sort.column):
            self._column = old._column
        self.rearrange()
        self.cursor = 0
        self.move(old.cursor)
        if row := old.current:
            # Of the rows with the cursor's name, the nearest to its old place.
            names = [name for name in self.table.names if name in row]
            same = pl.all_horizontal(True, *(pl.col(name).eq_missing(row[name]) for name in names))
            places: list[int] = self.rows.select(same.arg_true()).to_series().to_list()
            self.cursor = min(places, key=lambda at: abs(at - old.cursor), default=self.cursor)
        self.top = self.cursor - (old.cursor - old.top)
        if old.cursor == 0 and self.sort != old.sort:
            self.cursor = self.top = 0

    def mirror(self, leader: "Grid", side: int, partner: pl.Expr | None) -> None:
        """Be `side` of two grids with one scale, order and filter, and go to the partner row."""
        if self.table.with_other_side is None or leader.table.with_other_side is None:
            own, other = self.table, leader.table
            self._restyle(beside_other(own, other, side))
            leader._restyle(beside_other(other, own, 1 - side))
        columns, was = self.table.columns, (self.sort, self.query)
        is_chosen = (
            leader.sort != leader.table.sort and leader.sort and leader.sort.column in columns
        )
        self.sort = leader.sort if is_chosen else self.table.sort
        self.query = leader.query
        if was != (self.sort, self.query):
            self.rearrange()
        self.chosen = [name for name in leader.chosen or () if name in columns] or None
        self._column, self._leader, leader._leader = leader._column, leader, None
        self.has_partner, leader.has_partner = partner is not None and self.find(partner), True

    def _restyle(self, table: Table) -> None:
        self.table, self._layout = table, TableDrawing(table)
        self._drawn.clear()

    def update(self, *columns: pl.Expr) -> None:
        """Change some cells, or how rows look."""
        self._numbered = self._numbered.with_columns(columns)
        self._restyle(self.table.with_frame(self._numbered.drop("_row")))
        self.rearrange(follow=True)

    def as_in_column(self, name: str, value: float) -> str:
        """A value in the unit that this column is shown in."""
        return self._layout.text({name: value}, name)

    @property
    def current(self) -> dict[str, Any] | None:
        return self.rows.row(self.cursor, named=True) if self.cursor < self.rows.height else None

    @property
    def columns(self) -> list[str]:
        return self.columns_at(self._size[0])

    def columns_at(self, width: int) -> list[str]:
        """Unless the user has chosen them, those that the filter names are among them."""
        if self.chosen:
            return self.chosen
        usual = self._layout.default_columns(width - 1)
        place = self._layout.frozen(usual)
        added = [name for name in self._filtered_columns if name not in usual]
        return [*usual[:place], *added, *usual[place:]]

    @property
    def column(self) -> str:
        """The column under the cursor."""
        columns = self.columns
        return self._column if self._column in columns else columns[0]

    @property
    def out_of_sight(self) -> int:
        """How many of the chosen columns do not fit the width."""
        return len(self.columns) - sum(slot.name != BAR for slot in self._slots)

    def move(self, rows: int) -> None:
        self.cursor = min(max(self.cursor + rows, 0), max(self.rows.height - 1, 0))

    def page(self, pages: int) -> None:
        self.scroll(pages * self._page_rows)

    def scroll(self, rows: int) -> None:
        self.top += rows
        self.move(rows)

    def move_column(self, step: int) -> None:
        columns = self.columns
        self._column = columns[min(max(columns.index(self.column) + step, 0), len(columns) - 1)]

    def find(self, wanted: pl.Expr, direction: int = 0) -> bool:
        """Go to the first matching row, or to the next in a direction, round the ends."""
        found = self.rows.select(wanted.arg_true()).to_series()
        if found.is_empty():
            return False
        position = int(found.search_sorted(self.cursor, "right" if direction > 0 else "left"))
        self.cursor = found[(position - (direction < 0)) % len(found) if direction else 0]
        return True

    def sort_by(self, name: str) -> None:
        """Numbers from the worst, text from A, and the next time in reverse."""
        column, self._column = self.table.columns[name], name
        descending = column.kind not in ("text", "id") and column.better == "lower"
        if self.sort and self.sort.column == name:
            descending = self.sort.by_size or not self.sort.descending
        self.sort = Sort(name, descending)
        self.rearrange()

    def toggle_mark(self) -> None:
        if row := self.current:
            self.marked ^= {row["_row"]}
            self._drawn.clear()
            self.move(1)

    def marked_rows(self) -> pl.DataFrame:
        """The marked rows in the present order, whether or not the filter shows them."""
        frame = self._regrouped.filter(pl.col("_row").is_in(list(self.marked)))
        return arrange(self.table.with_frame(frame), sort=self.sort)

    def click(self, x: int, y: int) -> bool:
        """Sort by a heading or go to a row. Returns whether a row was hit."""
        if x >= self._size[0] - 1 and y and self.rows.height > self._page_rows:
            self.cursor = (y - 1) * (self.rows.height - 1) // max(self._page_rows - 1, 1)
            return False
        if y:
            hit = y <= len(self.in_sight)
            self.cursor = self.in_sight[y - 1] if hit else self.cursor
            return hit
        edge = self._layout.margin
        for name, width in self._slots:
            if edge <= x < edge + width + GAP and name != BAR:
                self.sort_by(name)
            edge += width + GAP
        return False

    def draw(self, width: int, height: int) -> list[Text]:
        slots = self._fit(width, height)
        if slots != self._slots or len(self._drawn) > 4 * height:
            self._slots = slots
            self._drawn.clear()
        count = self.rows.height
        self.in_sight = self._follow(self._leader) if self._leader else self._scroll_to_cursor()
        lines = list(map(self._line, self.in_sight))
        if not lines:
            lines = wrapped(self._why_empty(), width - 1, "  ")
        heading = self._layout.heading(slots, self.sort, self.column if self.is_focused else "")
        return [heading, *with_scrollbar(lines, width, self.top, count)]

    def _scroll_to_cursor(self) -> list[int]:
        page = self._page_rows
        if not self.top - page < self.cursor < self.top + 2 * page:
            self.top = self.cursor - page // 2
        return self._from_top(min(max(self.top, self.cursor - page + 1), self.cursor))

    def _follow(self, leader: "Grid") -> list[int]:
        """Scroll only when the leader does. Else a partner out of sight takes the nearest line."""
        if leader.top != self._leader_top:
            self._leader_top = leader.top
            is_aligned = self.has_partner and leader.top > 0
            self.top = self.cursor - (leader.cursor - leader.top) if is_aligned else leader.top
        positions = self._from_top(self.top)
        if self.has_partner and positions and self.cursor not in positions:
            positions[0 if self.cursor < self.top else -1] = self.cursor
        return positions

    def _from_top(self, top: int) -> list[int]:
        count, page = self.rows.height, self._page_rows
        self.top = max(min(top, count - page), 0)
        return list(range(self.top, min(self.top + page, count)))

    @property
    def _page_rows(self) -> int:
        return max(self._size[1] - 1, 1)

    def _fit(self, width: int, height: int) -> list[Slot]:
        """Scroll sideways just far enough to show the cursor's column."""
        self._size = (width, height)
        columns, column = self.columns, self.column
        furthest = max(columns.index(column) - self._layout.frozen(columns), 0)
        self._scrolled = min(self._scrolled, furthest)
        while True:
            slots = self._layout.fit(columns, width - 1, self._scrolled)
            if self._scrolled == furthest or any(slot.name == column for slot in slots):
                return slots
            self._scrolled += 1

    def _why_empty(self) -> Text:
        if self._refusal:
            return Text(printable(self._refusal), style.CAUTION)
        if not self.query or arrange(self.table, self.query).height:
            return Text(f"No {self.table.noun}s to show.", style.QUIET)
        cause = printable(why_no_match(self.table, self.query))
        return Text(cause[0].upper() + cause[1:], style.CAUTION)

    def _line(self, position: int) -> Text:
        pointer = look = ""
        if position == self.cursor and self.is_focused:
            look = "reverse"
        elif position == self.cursor and self.has_partner:
            is_below = position >= self.top + self._page_rows
            pointer, look = "↑" if position < self.top else "↓" if is_below else "►", "bold"
        key = (position, pointer, look)
        if key not in self._drawn:
            row = self.rows.row(position, named=True)
            mark = "✓" if row["_row"] in self.marked else pointer or " "
            self._drawn[key] = self._layout.row(row, self._slots, mark=mark, cursor=look)
        return self._drawn[key]
