"""Fit a table's columns to a width, and draw its rows."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl
from rich.cells import cell_len
from rich.text import Text

from ...model.units import Writer, hex_text, in_bytes, in_one_unit, signed
from .. import style
from ..cells import bar, cell_text, cut_end, diverging_bar, pad, span_bar
from ..names import NameShortener
from .table import Sort, Table

GAP = 1
BAR = "_bar"
_BAR_WIDTHS = (5, 21)
_LIFE_CELLS = 14
_NAME_WIDTHS = (22, 90)
#: Under a split, the status line has the name in full.
_NAME_OF_A_SIDE, _BAR_OF_A_SIDE, _NARROW = 18, 3, 45
_TEXT_WIDTHS = (11, 36)
_ROOMY = 90
_FIRST_ROWS = 20
_LAYER_NAMES = ("name", "name_a", "name_b", "layer", "module", "producer", "last_consumer", "what")
_SENTENCES = ("reason", "message", "advice", "finding", "detail", "why_not", "fits")
#: Nobody compares a build's RAM with its flash, which can be a thousand times as large.
MEMORIES = ("ram_bytes", "flash_bytes")
_WINS = " wins"
_FLAG_LOOKS = {"!": f"bold {style.CAUTION}", "●": style.GOOD}


class Slot(NamedTuple):
    name: str
    width: int


class TableDrawing:
    """The widths that a table's values need. They do not change with its filter or order."""

    def __init__(
        self, table: Table, total: Mapping[str, Any] | None = None, *, has_headings: bool = True
    ) -> None:
        """`total` is a further row, for which there must be room too."""
        if table.with_other_side is not None:
            table = table.with_frame(table.with_other_side)
        self.table, self._total, self._has_headings = table, total or {}, has_headings
        #: Room for the mark and the flag, and a gap where the first column is text.
        self.margin = 2 + (not any(table.columns[name].numeric for name in table.lead[:1]))
        self._needed: dict[str, int] = {}
        self._defaults: dict[int, list[str]] = {}
        self._usuals: dict[str, int] = {}
        self._writers: dict[str, Writer] = {}
        self._shorteners: dict[str, NameShortener] = {}

    def default_columns(self, width: int) -> list[str]:
        """The lead columns, and as many more as fit without squeezing the names."""
        if width not in self._defaults:
            self._defaults[width] = self._fitting_columns(width)
        return list(self._defaults[width])

    def _fitting_columns(self, width: int) -> list[str]:
        table = self.table
        chosen = table.filled(table.lead)

        def claim(name: str) -> int:
            return max(self._least(name), min(self._easy(name, width), self._usual(name))) + GAP

        room = width - self.margin - sum(map(claim, chosen))
        room -= self._easy(BAR, width) + GAP if table.bar else 0
        for name in table.filled(name for name in table.more if name not in chosen):
            if room >= claim(name):
                chosen.append(name)
                room -= claim(name)
        if not set(table.together) <= set(chosen):
            chosen = [name for name in chosen if name not in table.together]
        return sorted(chosen, key=table.order.index) if table.order else chosen

    def fit(self, names: Sequence[str], width: int, scrolled: int = 0) -> list[Slot]:
        """The columns that fit, after `scrolled` of those right of the name have moved away."""
        frozen = self.frozen(names)
        shown = [*names[:frozen], *names[frozen + scrolled :]]
        if after := [name for name in self.table.bar or () if name in shown]:
            shown.insert(shown.index(after[-1]) + 1, BAR)
        widths = {name: self._least(name) for name in shown}
        while (room := width - self.margin - sum(widths.values()) - GAP * (len(widths) - 1)) < 0:
            if len(widths) <= frozen + 1:
                # A figure is never cut, so the name gives way.
                name = shown[min(frozen, len(shown)) - 1]
                if not self.table.columns[name].numeric:
                    widths[name] = max(widths[name] + room, min(widths[name], _TEXT_WIDTHS[0]))
                break
            widths.pop(
                BAR if len(widths) <= frozen + 2 and BAR in widths else next(reversed(widths))
            )
        # Spare width goes round the columns that can use it: first to ease, then to the full,
        # then to set figures apart, and last to the bar.
        for limits in (
            {name: self._easy(name, width) for name in widths},
            {name: self._most(name) for name in widths if name != BAR},
            {name: self._need(name) + 1 for name in widths if self._is_figure(name)},
            {name: self._most(name) for name in widths},
        ):
            while room > 0 and (short := [n for n in limits if widths[n] < limits[n]][:room]):
                widths.update({name: widths[name] + 1 for name in short})
                room -= len(short)
        return [Slot(*item) for item in widths.items()]

    def _is_figure(self, name: str) -> bool:
        return name != BAR and self.table.columns[name].kind not in ("text", "flag", "id")

    def frozen(self, names: Sequence[str]) -> int:
        """How many columns, up to the name, stay put."""
        first = self.table.names[0] if self.table.names else None
        return names.index(first) + 1 if first in names else 1

    def heading(self, slots: Sequence[Slot], sort: Sort | None, cursor: str = "") -> Text:
        line = Text(" " * self.margin)
        for name, width in slots:
            label = "" if name == BAR else " " * (name in _SENTENCES) + self.table.heading(name)
            if sort and sort.column == name:
                gap = " " if cell_len(label) + 2 <= width else ""
                label += gap + ("▼" if sort.descending else "▲")
            text = pad(label, width, right=name != BAR and self.table.columns[name].numeric)
            look = f"bold underline {style.ACCENT}" if name == cursor else style.HEADING
            start = len(line) + len(text) - len(text.lstrip())
            line.append(text + " " * GAP)
            line.stylize(look, start, start + len(text.strip()))
        return line

    def row(
        self,
        row: Mapping[str, Any],
        slots: Sequence[Slot],
        *,
        mark: str = " ",
        cursor: str = "",
    ) -> Text:
        """`mark` stands first, and `cursor` is the look of the row that the cursor is on."""
        base = style.QUIET if row.get("_quiet") else ""
        alarm = style.BAD if row.get("_problem") else ""
        # Without colours, a problem still has its sign.
        look, flag = cursor or base, row.get("_flag") or (style.SIGNS["problem"] if alarm else " ")
        flag_look = cursor or alarm or base or _FLAG_LOOKS.get(flag, "")
        line = Text.assemble((mark, f"bold {cursor}"), (flag.ljust(self.margin - 1), flag_look))
        for name, width in slots:
            if name != BAR:
                text = self._fitted_cell(row, name, width)
                is_red = alarm and not cursor and name in self.table.names[:1]
                line.append(
                    pad(text, width, right=self.table.columns[name].numeric),
                    alarm if is_red else look,
                )
            elif cursor == "reverse":
                line.append(self._bar(row, width, "").plain, look)
            else:
                line.append(self._bar(row, width, alarm or base or self.table.colour))
            line.append(" " * GAP, look)
        return line

    def text(self, row: Mapping[str, Any], name: str) -> str:
        if name in _SENTENCES:
            # A sentence stands further from the figure before it.
            return f" {row.get(f'_show_{name}') or row.get(name) or ''}"
        if (shown := row.get(f"_show_{name}")) is not None:
            return shown
        value, column = row.get(name), self.table.columns[name]
        if value is None or not column.numeric or name.endswith("ratio"):
            return cell_text(value, column)
        if name == "offset_bytes":
            return hex_text(value)
        text = self._writer(name)(value)
        return signed(text, value) if name in self.table.deltas else text

    def _bar(self, row: Mapping[str, Any], width: int, look: str) -> Text:
        assert self.table.bar is not None
        fraction = (row.get(self.table.bar[0]) or 0) / self._bar_scale
        if row is self._total:
            return Text(" " * width)
        if self.table.bar_start:
            ends = row[self.table.bar_start], row[self.table.bar[0]]
            before, inside, after = span_bar(*ends, width)
            return Text.assemble((before, style.QUIET), (inside, look), (after, style.QUIET))
        if not self.table.diverging:
            return Text(bar(fraction, width), look)
        fall, rise = diverging_bar(fraction, width)
        is_more_better = self.table.columns[self.table.bar[0]].better == "higher"
        down, up = (style.CAUTION, style.GOOD) if is_more_better else (style.GOOD, style.CAUTION)
        if row.get("_quiet"):
            down = up = style.QUIET
        return Text.assemble((fall, down), ("│", style.QUIET), (rise, up))

    def _fitted_cell(self, row: Mapping[str, Any], name: str, width: int) -> str:
        text = self.text(row, name)
        winner = row.get("_show_beaten_by") if name == "why_not" else None
        if winner and cell_len(text) > width >= _TEXT_WIDTHS[0] + len(_WINS):
            # Which build beats this one matters more than in what.
            return f" {self._fitted(winner, 'name', width - len(_WINS) - 1)}{_WINS}"
        return self._fitted(text, name, width)

    def _fitted(self, text: str, name: str, width: int) -> str:
        if name in _SENTENCES:
            return cut_end(text, width)
        if len(text) <= width and text.isascii():
            return text
        if name not in _LAYER_NAMES or self.table.tree:
            return text
        if name not in self._shorteners:
            frame = self.table.frame
            texts = frame.get_column(f"_show_{name}", default=frame[name])
            texts = texts.fill_null(frame[name]).drop_nulls()
            self._shorteners[name] = NameShortener(texts.to_list())
        return self._shorteners[name].shorten(text, width)

    def _writer(self, name: str) -> Writer:
        if name not in self._writers:
            table, kind = self.table, self.table.columns[name].kind
            # Figures that stand side by side to be compared share their unit.
            alike = [one for one in table.filled(table.lead) if table.columns[one].kind == kind]
            alike = [one for one in alike if one not in MEMORIES]
            names = alike if name in alike and kind in ("time", "bytes") else [name]
            names = table.of_measure if name in table.of_measure else names
            sizes = [size for one in names for size in _extremes(table.frame, one)]
            sizes += [self._total[one] or 0 for one in names if one in self._total]
            is_exact = kind == "bytes" and table.exact_bytes
            self._writers[name] = in_bytes if is_exact else in_one_unit(sizes, kind)
        return self._writers[name]

    @cached_property
    def _bar_scale(self) -> float:
        assert self.table.bar is not None
        return self.table.frame.select(pl.col(self.table.bar[0]).abs().max()).item() or 1

    def _least(self, name: str) -> int:
        if name == BAR:
            return _BAR_WIDTHS[0] if self.table.with_other_side is None else _BAR_OF_A_SIDE
        if self.table.columns[name].numeric:
            return self._need(name)
        names = self.table.names
        least_name = _NAME_WIDTHS[0] if self.table.with_other_side is None else _NAME_OF_A_SIDE
        floor = least_name // min(len(names), 2) if name in names else _TEXT_WIDTHS[0]
        return min(self._need(name), floor, max(self._usual(name), _TEXT_WIDTHS[0]))

    def _usual(self, name: str) -> int:
        """The width that suits the rows which a screen opens on."""
        if self.table.columns[name].kind != "text":
            return self._need(name) + 1
        if name not in self._usuals:
            texts = [
                self.table.heading(name) + " ",
                *(self.text(row, name) for row in self._first_rows),
            ]
            self._usuals[name] = max(cell_len(text[:200]) for text in texts)
        return self._usuals[name]

    @cached_property
    def _first_rows(self) -> list[dict[str, Any]]:
        frame, sort = self.table.frame, self.table.sort
        if sort and sort.descending:
            frame = frame.top_k(_FIRST_ROWS, by=pl.col(sort.column).abs())
        return frame.head(_FIRST_ROWS).to_dicts()

    def _easy(self, name: str, width: int) -> int:
        """A width at which most values can be read."""
        if name == BAR and self.table.bar_start:
            return _LIFE_CELLS
        if name == BAR:
            return (
                self._least(BAR)
                if width < _NARROW
                else _BAR_WIDTHS[0] + (4 if self.table.diverging else 2)
            )
        if name not in self.table.names and self._need(name) <= self._least(name):
            return self._need(name) + (width >= _ROOMY)
        names = self.table.names
        labels = sum(one not in _SENTENCES for one in names)
        share = width // (2 + labels) if name in names else max(width // 7, 16)
        if name in names and (name in _SENTENCES or self.table.with_other_side is not None):
            share = width // 2 - 4
        return max(self._least(name), min(self._most(name), share))

    def _most(self, name: str) -> int:
        if name == BAR:
            return _BAR_WIDTHS[1]
        return min(
            self._need(name), (_NAME_WIDTHS if name in self.table.names else _TEXT_WIDTHS)[1]
        )

    def _need(self, name: str) -> int:
        if name not in self._needed:
            # Any heading has room for the sort arrow, and the first one to get it for a gap too.
            arrow = 2 if self.table.sort and self.table.sort.column == name else 1
            self._needed[name] = max(
                cell_len(self.table.heading(name)) + arrow if self._has_headings else 1,
                self._widest(name),
                cell_len(self.text(self._total, name)),
            )
        return self._needed[name]

    def _widest(self, name: str) -> int:
        frame, column = self.table.frame, self.table.columns[name]
        source = f"_show_{name}" if f"_show_{name}" in frame.columns else name
        value = pl.col(source)
        if frame.schema[name] == pl.String:
            value = value.fill_null(pl.col(name))
        if frame.schema[source] == pl.String:
            # The widest text is among those with the most bytes, wide characters or not.
            longest = frame.select(value.top_k_by(value.str.len_bytes(), 20))[source].drop_nulls()
            return max((cell_len(text[:200]) for text in longest), default=0) + (name in _SENTENCES)
        if column.kind == "flag":
            return 3
        return max((len(self.text({name: one}, name)) for one in _extremes(frame, name)), default=0)


def _extremes(frame: pl.DataFrame, name: str) -> list[float]:
    """The few values that decide the unit, the decimals and the width of a whole column."""
    value = pl.col(name).cast(pl.Float64)
    found = frame.select(
        lowest=value.min(),
        highest=value.max(),
        least_above_zero=value.filter(value > 0).min(),
        least_below_zero=value.filter(value < 0).max(),
        fractional=value.filter(value != value.floor()).first(),
    )
    return [one for one in found.row(0) if one is not None]
