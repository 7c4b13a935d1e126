"""The column chooser."""

import polars as pl
from rich.text import Text

from ...model import Column
from ...views import Table
from ...views.cells import cell_text
from ...views.tables.table import by_name
from ..actions import Key, bind, bind_quietly, moving_keys
from ..grid import Grid
from ..pane import Host, Pane

_COLUMNS = by_name(
    Column("shown", ""),
    Column("label", "Column"),
    Column("name", "In filters"),
    Column("example", "Example"),
)


class ColumnsPane(Pane):
    title = "Columns"

    def __init__(self, host: Host, target: Grid) -> None:
        super().__init__(host)
        self._target = target
        table = target.table
        columns = (table.columns[name] for name in table.filled((*target.columns, *table.columns)))
        examples = table.frame.select(pl.all().drop_nulls().first()).row(0, named=True)
        rows = [
            ("[ ]", c.label or c.name, c.name, cell_text(examples[c.name], c), c.meaning)
            for c in columns
        ]
        frame = pl.DataFrame(rows, schema=[*_COLUMNS, "meaning"], orient="row")
        self._grid = Grid(Table("columns", frame, _COLUMNS, lead=tuple(_COLUMNS)))
        self._tick()

    def draw(self, width: int, height: int) -> list[Text]:
        return self._grid.draw(width, height)

    def status(self) -> tuple[Text, str]:
        meaning = self._grid.rows["meaning"][self._grid.cursor]
        return Text(meaning), f"{len(self._target.columns)} of {self._grid.rows.height} shown"

    def bindings(self) -> list[Key]:
        names = self._grid.rows["name"].to_list()
        return [
            bind("mark", self._toggle, help="mark the column, to show it"),
            bind("open", self.host.back, "Done", "back to the table"),
            bind_quietly("columns", self.host.back, help="back to the table"),
            bind("all-columns", lambda: self._choose(names)),
            bind("reset-columns", lambda: self._choose(None)),
            *moving_keys(self._grid.move, self._grid.page),
        ]

    def click(self, x: int, y: int, *, double: bool) -> None:
        if y and self._grid.click(x, y):
            self._toggle()

    def scroll(self, lines: int) -> None:
        self._grid.scroll(lines)

    def _toggle(self) -> None:
        name, shown = self._grid.rows["name"][self._grid.cursor], self._target.columns
        if name in self._target.table.names[:1]:
            self.host.say("The column that names the rows always stays.")
        else:
            self._choose([n for n in self._grid.rows["name"] if (n in shown) != (n == name)])

    def _choose(self, names: list[str] | None) -> None:
        self._target.chosen = names
        self._tick()

    def _tick(self) -> None:
        shown = pl.when(pl.col("name").is_in(self._target.columns))
        self._grid.update(shown.then(pl.lit("[x]")).otherwise(pl.lit("[ ]")).alias("shown"))
