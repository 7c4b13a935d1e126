"""The Graph tab: the layers in run order, with the dataflow beside them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl
from rich.text import Text

from ...analysis.graph import dataflow_order
from ...analysis.groups import module_path
from ...model import Column, Profile, UsageError
from ...model.units import counted
from ...views import style
from ...views.cells import cut
from ...views.names import shortened
from ...views.tables.edges import edges_table
from ...views.tables.graph import graph_rows, layer_modules
from ...views.tables.query import parse_filter
from ...views.tables.sides import Rows
from ..actions import Key, bind, bind_quietly, moving_keys
from ..exporting import export
from ..grid import Grid
from ..pane import Host, Pane, Partners, Question
from ..planning import open_plan, plan_key
from .columns import ColumnsPane
from .details import details_of

_TABLE_CELLS = 62
_MIN_LANE_CELLS, _MAX_LANE_CELLS = 6, 40


class _Jump(NamedTuple):
    """A step along an edge: from which layer, and to which of its inputs or outputs."""

    origin: int
    word: str
    targets: list[int]


class GraphPane(Pane):
    title = "Graph"

    def __init__(self, host: Host, profile: Profile) -> None:
        super().__init__(host)
        self._profile = profile
        self._folded: set[str] = set()
        self._jumps: list[_Jump] = []
        self._query = ""
        self._width, self._lane_cells = 80, 0
        self._rows = graph_rows(profile, self._folded)
        self.grid = Grid(self._rows.table)

    def show_layer(self, index: int) -> None:
        self.grid.cursor = self._rows.row_of[index]

    def take_over(self, old: Pane) -> None:
        if isinstance(old, GraphPane):
            self._refold(old._folded)
            self._query = old._query
            self.grid.take_over(old.grid)

    def mirror(self, leader: Pane, partners: Partners) -> None:
        if not isinstance(leader, GraphPane):
            return
        if self._folded != leader._folded:
            self._refold(leader._folded)
        self._query = leader._query
        index = next((partners[one] for one in leader._current["_layers"] if one in partners), None)
        is_partner = None if index is None else pl.int_range(pl.len()) == self._rows.row_of[index]
        self.grid.mirror(leader.grid, self.side or 0, is_partner)

    @property
    def has_partner(self) -> bool:
        return self.grid.has_partner

    @property
    def row_name(self) -> str:
        return self._current["_fold"] or self._current["name"]

    def explained_columns(self) -> Sequence[Column]:
        return [self.grid.table.columns[name] for name in self.grid.columns]

    def draw(self, width: int, height: int) -> list[Text]:
        lanes, grid = self._rows.lanes, self.grid
        shown = lanes.fitting(min(max(width - _TABLE_CELLS, _MIN_LANE_CELLS), _MAX_LANE_CELLS))
        self._width, self._lane_cells = width, lanes.width(shown) + 1
        grid.is_focused = self.is_focused
        heading, *lines = grid.draw(width - self._lane_cells, height - 1)
        drawn = [
            Text.assemble(" ", lanes.draw(row, shown, grid.cursor, self._node(row)), line)
            for row, line in zip(grid.in_sight, lines, strict=True)
        ]
        drawn += [Text()] * (height - 2 - len(drawn))
        return [Text.assemble(" " * self._lane_cells, heading), *drawn, self._neighbours(width)]

    def status(self) -> tuple[Text, str]:
        edges = self._profile.edges
        assert edges is not None
        inferred = int(edges["inferred"].sum())
        text = counted(edges.height, "edge")
        if inferred:
            text += ", all inferred" if inferred == edges.height else f", {inferred:,} inferred"
        if self.side is not None:
            return Text(text), ""
        line = Text(shortened(self.row_name, max(self._width - 38, 10)), style.HEADING)
        if self._query:
            return line, f"/{cut(self._query, 20)}, Esc clears"
        if jump := self._last_jump:
            place = f"{jump.word} {jump.targets.index(self._index) + 1} of {len(jump.targets)}"
            return line, f"{place}: {'n next, ' if len(jump.targets) > 1 else ''}Esc back"
        return line, "Esc goes back" if self._jumps else text

    def bindings(self) -> list[Key]:
        grid, host = self.grid, self.host
        wanted = "match" if self._query else "edge" if self._has_siblings else "fallback"
        next_mark = bind("next", lambda: self._next(1), f"Next {wanted}", f"the next {wanted}")
        is_folded = bool(self._current["_fold"])
        unfold = bind("more", self._unfold, "Unfold", "unfold this row")
        fold = bind("less", self._fold, "Fold", "fold the module around this row")
        return [
            bind("to-input", self._to_input),
            bind("to-output", self._to_output),
            unfold._replace(in_footer=is_folded),
            fold._replace(in_footer=not is_folded),
            bind("filter", self._ask_query, help="find the layers that match a filter"),
            next_mark._replace(in_footer=self._has_marks),
            bind_quietly("previous", lambda: self._next(-1), help=f"the previous {wanted}"),
            bind("open", self._enter, "Details", "the layer's details, or open the module"),
            plan_key(lambda: open_plan(host, self._profile, "cut"), "where to cut the model"),
            bind("fold-all", self._toggle_all),
            bind("export", self._export, help="export the edges"),
            bind("columns", lambda: host.open(ColumnsPane(host, grid))),
            *moving_keys(grid.move, grid.page),
        ]

    def escape(self) -> None:
        if self._query:
            self._query = ""
        elif self._jumps:
            self.show_layer(self._jumps.pop().origin)

    def click(self, x: int, y: int, *, double: bool) -> None:
        # A click on a heading would sort, which the lanes cannot follow.
        if y and self.grid.click(max(x - self._lane_cells, 0), y) and double:
            self._enter()

    def scroll(self, lines: int) -> None:
        self.grid.scroll(lines)

    @property
    def _current(self) -> dict[str, Any]:
        return self.grid.rows.row(self.grid.cursor, named=True)

    @property
    def _index(self) -> int:
        return self.grid.rows["index"][self.grid.cursor]

    @property
    def _has_marks(self) -> bool:
        return bool(self._query) or self._has_siblings or self._profile.layers["fallback"].any()

    @property
    def _last_jump(self) -> _Jump | None:
        """The last step along an edge, while the cursor is still where it led."""
        return self._jumps[-1] if self._jumps and self._index in self._jumps[-1].targets else None

    @property
    def _has_siblings(self) -> bool:
        """Whether the last step along an edge could have led elsewhere too."""
        return self._last_jump is not None and len(self._last_jump.targets) > 1

    def _node(self, row: int) -> Text:
        lanes, rows, cursor = self._rows.lanes, self.grid.rows, self.grid.cursor
        sign = "■" if rows["_fold"][row] else "●"
        if not lanes.producers[row] and not lanes.consumers[row]:
            sign = "○"
        if not self.grid.has_partner:
            return Text(sign)
        if row == cursor:
            return Text("◆", f"bold {style.ACCENT}")
        if row in lanes.producers[cursor] or cursor in lanes.producers[row]:
            return Text(sign, f"bold {style.ACCENT}")
        return Text(sign, style.BAD if rows["_problem"][row] else "")

    def _neighbours(self, width: int) -> Text:
        """The cursor's inputs and outputs, which may be out of sight."""
        lanes, cursor = self._rows.lanes, self.grid.cursor
        sides = {"from": lanes.producers[cursor], "to": lanes.consumers[cursor]}
        texts = {
            word: ", ".join(map(self._label, found[:20])) for word, found in sides.items() if found
        }
        line = Text()
        for word, text in texts.items():
            room = width - 16 - min(sum(map(len, texts.values())) - len(text), (width - 16) // 2)
            arrow = "←" if word == "from" else "→"
            line.append(f" {arrow} {word} ", style.QUIET).append(
                cut(text, room), style.ACCENT
            ).append(" ")
        return line

    def _label(self, position: int) -> str:
        row = self.grid.rows.row(position, named=True)
        return f"#{row['index']} {row['_fold'] or row['op'] or row['name']}"

    def _to_input(self) -> None:
        self._follow("input", list(reversed(self._rows.lanes.producers[self.grid.cursor])))

    def _to_output(self) -> None:
        self._follow("output", self._rows.lanes.consumers[self.grid.cursor])

    def _follow(self, word: str, rows: list[int]) -> None:
        if not rows:
            self.host.say(f"This row has no known {word}.")
            return
        targets: list[int] = self.grid.rows["index"].gather(rows).to_list()
        self._jumps.append(_Jump(self._index, word, targets))
        self.show_layer(targets[0])

    def _enter(self) -> None:
        if self._current["_fold"]:
            self._unfold()
        else:
            indexes = dataflow_order(self._profile)
            self.host.open(details_of(self, self._profile, indexes, indexes.index(self._index)))

    def _fold(self) -> None:
        """Fold the innermost module that holds more than this row."""
        modules, row_of = layer_modules(self._profile), self._rows.row_of
        order = dataflow_order(self._profile)
        own = modules[order.index(self._index)]
        for module in reversed(module_path(own) if own else []):
            inside = (
                index
                for index, one in zip(order, modules, strict=True)
                if one and f"{one}/".startswith(f"{module}/")
            )
            if any(row_of[index] != self.grid.cursor for index in inside):
                self._refold(self._folded | {module})
                return
        self.host.say("No module with other layers is around this row.")

    def _unfold(self) -> None:
        self._refold(self._folded - {self._current["_fold"]})

    def _toggle_all(self) -> None:
        paths = [module_path(module) for module in layer_modules(self._profile) if module]
        # A module that holds the whole network is no use folded.
        depth = 0
        while (
            paths
            and len({path[min(depth, len(path) - 1)] for path in paths}) == 1
            and depth < max(map(len, paths))
        ):
            depth += 1
        sizes = Counter(path[depth] for path in paths if depth < len(path))
        self._refold(
            set() if self._folded else {module for module, size in sizes.items() if size > 1}
        )

    def _refold(self, modules: set[str]) -> None:
        index, chosen, line = self._index, self.grid.chosen, self.grid.cursor - self.grid.top
        self._folded, self._rows = modules, graph_rows(self._profile, modules)
        self.grid = Grid(self._rows.table)
        self.grid.chosen = chosen
        self.show_layer(index)
        self.grid.top = self.grid.cursor - line

    def _ask_query(self) -> None:
        self.host.ask(Question("Filter:", self._find, self._query, "attn   op:conv   time>1ms"))

    def _find(self, query: str) -> None:
        try:
            parse_filter(self.grid.table, query)
        except UsageError as error:
            self.host.say(str(error), error=True)
            return
        self._query = query.strip()
        if self._query:
            self._next(1)

    def _next(self, direction: int) -> None:
        if (jump := self._last_jump) and self._has_siblings and not self._query:
            position = jump.targets.index(self._index) + direction
            self.show_layer(jump.targets[position % len(jump.targets)])
            return
        wanted = parse_filter(self.grid.table, self._query) if self._query else pl.col("fallback")
        if not self.grid.find(wanted, direction):
            self.host.say("No row matches." if self._query else "No row is marked as a fallback.")

    def exported(self) -> Rows:
        table = edges_table(self._profile)
        return Rows(table, table.frame)

    def _export(self) -> None:
        export(self.host, self._profile.name, self.exported())
