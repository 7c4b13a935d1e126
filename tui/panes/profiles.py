"""The list of builds: which are worth their cost or need a look, and where A and B are picked."""

from collections.abc import Callable
from functools import partial
from typing import Any

import polars as pl
from rich.text import Text

from ...analysis import pooled
from ...analysis.trade_offs import TradeOff, axis_pairs, is_a_choice, trade_off
from ...model import Profile, UsageError
from ...model.names import build_labels
from ...model.units import counted
from ...views import Table, style
from ...views.cells import wrapped
from ...views.charts.build_bars import bars_title, build_bar_lines, with_usual_cost
from ...views.charts.trade_off import trade_off_lines
from ...views.frame import framed, indented
from ...views.pages.builds import axes_title, builds_headline, chart_remark, findings_from_worst
from ...views.pages.layer_lists import top_layers
from ...views.pages.page import heading
from ...views.tables.profiles import weighed_table
from ...views.tables.verdicts import with_problems_marked, with_triage
from ..actions import Key, bind, bind_quietly, choice
from ..pane import Host, Pane
from ..questions import ask_budget
from ..session import Session
from .table import TablePane

#: The chart's upper border, the table's two, its headings, and two lines on the cursor's build.
_OTHER_LINES = 6
_MIN_CHART_LINES, _MAX_CHART_LINES, _SEEN_ROWS = 6, 18, 6
#: In a longer list, a build's findings are worked out when they are first needed.
_MOST_WITH_FINDINGS = 30


def _table(session: Session, trade: TradeOff | None) -> Table:
    """The best trade-offs come first, and the builds that are ruled out last."""
    is_short = len(session.loaded) <= _MOST_WITH_FINDINGS
    table = weighed_table(session.profiles, session.errors, trade, with_findings=is_short)
    states = dict.fromkeys(session.stale, "stale")
    states |= {position: "earlier" for one in session.earlier.values() for position in one}
    state = (pl.col("number") - 1).replace_strict(states, default=None, return_dtype=pl.String)
    frame = table.frame.with_columns(
        status=state.fill_null(pl.col("status")),
        _show_name=pl.when(state == "stale")
        .then(pl.col("_show_name") + " (stale)")
        .otherwise("_show_name"),
    )
    if trade:
        order = "_problem", "is_best_trade_off", trade.x.name
        frame = frame.sort(
            order, descending=(False, True, False), nulls_last=True, maintain_order=True
        )
    elif is_a_choice(session.profiles, trade):
        doubts = pl.col("_problem"), pl.col("why_not").is_not_null()
        frame = frame.sort(doubts, nulls_last=True, maintain_order=True)
    return table.with_frame(frame)


class ProfilesPane(TablePane):
    lists_profiles = True
    enter_label = "Open"

    def __init__(
        self, host: Host, choose: Callable[[int, int | None], None], side: int | None = None
    ) -> None:
        """With a `side`, Enter makes the profile that side."""
        session = host.session
        self._pairs, self._axes = axis_pairs(session.profiles), 0
        self._trade = trade_off(session.profiles)
        super().__init__(host, _table(session, self._trade), "edgetui")
        self._choose, self._for_side = choose, side
        self._picked: set[int] = set()
        self._table_y = 0
        if side is not None or session.current:
            self._go_to(session.current if side is None else session.pair[side])
        if side is not None:
            self.enter_label = "Choose"

    @property
    def position(self) -> int | None:
        """Of the profile that the cursor is on. None once sides were picked, which then count."""
        return None if self._picked else self._cursor_position

    @property
    def pair(self) -> tuple[int, int] | None:
        """The two marked builds, or the one and the cursor's."""
        marked = self._positions(self.grid.marked_rows())
        if len(marked) == 1 and self._cursor_position not in (None, *marked):
            marked.append(self._cursor_position or 0)
        return (marked[0], marked[1]) if len(marked) == 2 else None

    def headline(self, width: int) -> Text:
        return builds_headline(self.host.session.profiles, self._trade, width)

    def reopened(self, profile: Profile) -> Pane:
        return ProfilesPane(self.host, self._choose, self._for_side)

    def take_over(self, old: Pane) -> None:
        if isinstance(old, ProfilesPane) and 0 < old._axes < len(self._pairs):
            self._set_axes(old._axes)
        if isinstance(old, ProfilesPane) and (old.grid.query or old.grid.sort):
            self._add_findings(self.grid.table.frame)
        super().take_over(old)

    def draw_boxes(self, width: int, height: int) -> list[Text]:
        rows = min(self.grid.table.frame.height, max(_SEEN_ROWS, height // 3))
        chart = self._chart_box(width, min(height - rows - _OTHER_LINES, _MAX_CHART_LINES))
        self._table_y, table_height = len(chart), height - len(chart)
        title = "Builds"
        if self._for_side is not None:
            title = f"Choose side {'AB'[self._for_side]}"
        lines = self.draw(width - 2, table_height - 2)
        return chart + framed(title, lines, width, table_height, is_joined=bool(chart))

    def _chart_box(self, width: int, height: int) -> list[Text]:
        """Without its lower border. With no two figures to weigh, it shows the costs."""
        trade, profiles = self._trade, self.host.session.profiles
        if height < _MIN_CHART_LINES:
            return []
        if trade:
            names = build_labels([profile.name for profile in profiles])
            lines = trade_off_lines(trade, names, self._cursor_position, width - 4, height)
            title, aside = axes_title(trade.x, trade.y), chart_remark(trade, profiles)
        else:
            title, lines = self._bars(width - 4, height)
            aside = Text("--score TABLE adds their accuracy", style.QUIET)
        box = framed(title, indented(lines), width, len(lines) + 2, aside=aside)
        return box[:-1] if lines else []

    def _bars(self, width: int, height: int) -> tuple[str, list[Text]]:
        """The title and the bars of the builds around the cursor that have the usual cost."""
        profiles, grid = self.host.session.profiles, self.grid
        start = max(min(grid.cursor - height // 2, grid.rows.height - height + 1), 0)
        near = [profiles[at] for at in self._positions(grid.rows.slice(start, height - 1))]
        builds = with_usual_cost(near)
        if not builds:
            return "", []
        chosen = None if self._cursor_position is None else profiles[self._cursor_position]
        return bars_title(builds), build_bar_lines(builds, chosen, width)

    def draw(self, width: int, height: int) -> list[Text]:
        table_height = max(min(self.grid.table.frame.height + 1, height - 2), min(height, 4))
        near = max(self.grid.cursor - table_height, 0)
        self._add_findings(self.grid.rows.slice(near, 2 * table_height))
        lines = super().draw(width, table_height)
        lines += [Text()] * (table_height - len(lines))
        room = height - table_height
        detail = self._detail(width - 2)
        title, bars = self._bars(width - 2, room - 6) if self._trade and room > 9 else ("", [])
        below = [Text(), heading(title, width - 2), *bars] if bars else []
        if room - len(below) > 3:
            below += [Text(), heading(self.row_name, width - 2)]
        below += detail + self._top_layers(width - 2, room - len(below + detail))
        if len(below) > room > 0:
            below[room - 1] = Text.assemble(below[room - 1][: width - 4], " …")
        return lines + indented(below[:room])

    def click_boxes(self, x: int, y: int, *, double: bool) -> None:
        if y == self._table_y + 1:
            self._add_findings(self.grid.table.frame)
        super().click_boxes(x, y - self._table_y, double=double)

    def enter(self, row: dict[str, Any]) -> None:
        if row["number"] is None:
            self.host.say(f"{row['_show_source']}: {row['finding']}", error=True)
        else:
            self._choose(row["number"] - 1, self._for_side)

    def own_keys(self) -> list[Key]:
        help = "weigh the builds by two other figures"
        axes = bind("chart", lambda: self._set_axes(self._axes + 1), "Axes", help)
        picks = [
            bind("side-a", partial(self._pick, 0), help="make this build, or the marked runs, A"),
            bind("side-b", partial(self._pick, 1), help="make it B; with both picked, they open"),
        ]
        return [
            self.enter_key(),
            *([axes] if len(self._pairs) > 1 else ()),
            bind("budget", lambda: ask_budget(self.host)),
            *(picks if len(self.host.session.loaded) > 1 else ()),
            bind_quietly("profiles", self.host.back, help="close this list"),
        ]

    def choices(self) -> list[Key]:
        axes = [
            choice(f"Axes: {axes_title(*pair)}", partial(self._set_axes, number))
            for number, pair in enumerate(self._pairs)
        ]
        return axes + list(map(self._with_all_findings, super().choices()))

    def bindings(self) -> list[Key]:
        return [
            self._with_all_findings(key)
            if key.id in ("sort", "filter", "columns", "export")
            else key
            for key in super().bindings()
            if key.id not in ("fallbacks", "next", "previous")
        ]

    def _with_all_findings(self, key: Key) -> Key:
        def run() -> None:
            self._add_findings(self.grid.table.frame)
            key.run()

        return key._replace(run=run)

    def _add_findings(self, rows: pl.DataFrame) -> None:
        profiles = self.host.session.profiles
        positions = self._positions(rows.filter(pl.col("status").is_null()))
        if not positions:
            return
        self.grid.update(*with_triage(profiles, positions))
        if not is_a_choice(profiles, self._trade):
            self.grid.update(*with_problems_marked())

    def counts(self) -> str:
        session = self.host.session
        if self.is_narrowed or not session.errors:
            return super().counts()
        builds = counted(len(session.profiles), "build")
        return f"{builds}, and {counted(len(session.errors), 'unread file')}"

    def status(self) -> tuple[Text, str]:
        line, hint = super().status()
        if self.pair:
            return line, "| shows both, 6 compares"
        row = self.grid.current or {}
        why_not = row["_show_why_not"] if row.get("beaten_by") else row.get("why_not")
        if why_not and not self.is_narrowed:
            # Its column may be too narrow for it.
            return Text(why_not), ""
        return line, hint or "to compare two, mark them"

    @property
    def _cursor_position(self) -> int | None:
        row = self.grid.current
        return row["number"] - 1 if row and row["number"] else None

    @staticmethod
    def _positions(rows: pl.DataFrame) -> list[int]:
        return [number - 1 for number in rows["number"].drop_nulls()]

    def _go_to(self, position: int | None) -> None:
        if position is not None:
            self.grid.find(pl.col("number") == position + 1)

    def _set_axes(self, axes: int) -> None:
        session, position = self.host.session, self._cursor_position
        self._axes, self._trade = axes % max(len(self._pairs), 1), trade_off(session.profiles, axes)
        self.set_table(_table(session, self._trade))
        self._go_to(position)

    def _detail(self, width: int) -> list[Text]:
        """The cursor's findings from the worst, or what is wrong with its file."""
        row, session, position = self.grid.current, self.host.session, self._cursor_position
        tag = Text.assemble(("FILE    ", style.SEVERITY["warning"]))
        if row is None or position is None:
            return wrapped(f"{row['_show_source']}: {row['finding']}", width, tag) if row else []
        profile = session.profiles[position]
        if fault := session.stale.get(position) or (profile.is_cut and "; ".join(profile.warnings)):
            return wrapped(fault, width, tag)
        return findings_from_worst(profile, width)

    def _top_layers(self, width: int, height: int) -> list[Text]:
        if self._cursor_position is None or height < _SEEN_ROWS:
            return []
        listed = top_layers(self.host.session.profiles[self._cursor_position], width, height - 2)
        return [Text(), *(row.text for row in listed)]

    def _pick(self, side: int) -> None:
        session, grid = self.host.session, self.grid
        positions = self._positions(
            grid.marked_rows() if grid.marked else grid.rows.slice(grid.cursor, 1)
        )
        if len(positions) > 1:
            try:
                positions = [session.add(pooled([session.loaded[n] for n in positions]))]
            except UsageError as error:
                self.host.say(str(error), error=True)
                return
            session.pooled.update(positions)
            self._set_axes(self._axes)
        if positions:
            session.pick(side, positions[0])
            self._picked.add(side)
            self.host.say(f"{session.loaded[positions[0]].name} is side {'AB'[side]}.")
        if len(self._picked) == 2:
            self._choose(session.pair[1], 1)
