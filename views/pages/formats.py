"""The list of formats, and what a layout makes of a file."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import polars as pl
from rich.text import Text

from ...model import Profile
from ...model.names import printable
from ...model.units import counted
from .. import style
from ..cells import cut_end, wrapped
from ..tables.catalog import view
from ..writers.rows import to_lines
from .headline import headline

_SHOWN_OF_A_KIND, _MAX_LINES, _SHOWN_ROWS, _SHOWN_PROFILES = 3, 60, 5, 4
_WORKED_OUT = ("index", "line", "role", "fallback", "op_family", "common_dtype", "stable_name")


class Listed(NamedTuple):
    name: str
    label: str
    origin: str
    is_broken: bool


def formats_page(formats: Sequence[Listed], layouts_folder: str) -> list[Text]:
    rows = [("Format", "Reads", "From"), *(one[:3] for one in formats)]
    name_width, label_width = (max(len(row[at]) for row in rows) for at in (0, 1))
    lines = [Text(printable(f"{a:{name_width}}  {b:{label_width}}  {c}")) for a, b, c in rows]
    lines[0].stylize("bold")
    for line, one in zip(lines[1:], formats, strict=True):
        line.append("  broken" if one.is_broken else "", style.BAD)
    hint = (
        f"Layouts in {printable(layouts_folder)} load by themselves; --layout FILE loads another."
    )
    return [*lines, Text(), Text(hint, style.QUIET)]


def lines_page(lines: pl.DataFrame, width: int) -> list[Text]:
    """`lines` has `line`, `text`, `kind` and `remark`. A long stretch of one kind is shortened."""
    counts = dict(lines["kind"].drop_nulls().value_counts().iter_rows())
    title = f"{counted(counts.get('row', 0), 'row')} in {counted(lines.height, 'line')}"
    nearly = f"; {counts['nearly']:,} more nearly matched" if "nearly" in counts else ""
    page: list[tuple[bool, Text]] = []
    filled = lines.filter(pl.col("text").str.strip_chars() != "")
    for kind, stretch in groupby(filled.iter_rows(), lambda row: row[2]):
        own = list(stretch)
        shown = own if len(own) <= _SHOWN_OF_A_KIND + 1 else own[:_SHOWN_OF_A_KIND]
        texts = [text for row in shown for text in _line(row, width)]
        if len(shown) < len(own):
            texts.append(Text(f"{'':16}and {len(own) - len(shown):,} more", style.QUIET))
        page += ((kind == "nearly", text) for text in texts)
    later = [text for is_near, text in page[_MAX_LINES:] if is_near][:_MAX_LINES]
    gap = [Text(f"{'':16}from here on, only near misses", style.QUIET)] * (len(page) > _MAX_LINES)
    return [Text(title + nearly, "bold"), *(text for _, text in page[:_MAX_LINES]), *gap, *later]


def _line(row: tuple[int, str, str | None, str | None], width: int) -> list[Text]:
    number, text, kind, remark = row
    colour = {None: style.QUIET, "nearly": style.BAD}.get(kind, style.ACCENT)
    shown = cut_end(printable(text.replace("\t", "  ")).strip(), width - 16)
    line = Text.assemble((f"{number:6}  ", style.QUIET), (f"{kind or '':8}", colour))
    line.append(shown, "" if kind else style.QUIET)
    return [line, *(wrapped(Text(printable(remark), colour), width, " " * 16) if remark else [])]


def results_page(profiles: Sequence[Profile], width: int) -> list[Text]:
    page: list[Text] = []
    for profile in profiles[:_SHOWN_PROFILES]:
        title = Text.assemble((profile.name, f"bold {style.ACCENT}"), "  ", headline(profile))
        page += [Text(), *wrapped(title, width)]
        for warning in profile.warnings:
            page += wrapped(Text(f"warning: {warning}", style.CAUTION), width)
        columns = [
            c for c in profile.columns.values() if profile.has(c.name) and c.name not in _WORKED_OUT
        ]
        described = (
            f"{one.name} ({'measure' if one.over_layers else one.kind})" for one in columns
        )
        page += wrapped(", ".join(described), width, "Columns  ")
        if profile.facts:
            facts = (f"{name} = {value}" for name, value in profile.facts.items())
            page += wrapped(", ".join(facts), width, "Facts    ")
        table = view("layers", [profile])
        names = [one.name for one in columns if not one.name.startswith(("time_m", "time_p"))]
        page += to_lines(table, table.frame.head(_SHOWN_ROWS), names, width)
    if len(profiles) > _SHOWN_PROFILES:
        page += [Text(), Text(f"and {counted(len(profiles) - _SHOWN_PROFILES, 'more profile')}")]
    return page
