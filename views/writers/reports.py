"""What the commands without a screen print."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import polars as pl
from rich.text import Text

from ...analysis import Comparison
from ...analysis.trade_offs import trade_off
from ...model import Column, OutputError, Profile
from ...model.units import counted
from .. import style
from ..cells import wrapped
from ..pages.builds import builds_headline
from ..pages.comparison import change_text, explanation
from ..pages.headline import headline
from ..pages.summary import summary_lines
from ..tables.comparison import compare_table, comparison_facts
from ..tables.layout import TableDrawing
from ..tables.profiles import weighed_table
from ..tables.query import arrange, parse_sort, require_column
from ..tables.table import Sort, Table
from ..writers.summary import summary
from .markdown import comparison_page, summary_page
from .rows import (
    json_document,
    to_csv,
    to_json,
    to_lines,
    to_markdown,
    total_row,
)

#: Data, to be written to the letter, or lines for people, which may be coloured.
Report = str | list[Text]

_FORMS = {".csv": "csv", ".json": "json", ".md": "md", ".txt": "table"}
_FOREIGN_ENDINGS = (".xlsx", ".xls", ".ods", ".parquet", ".html", ".tsv")
_MARKDOWN_WIDTH = 130
_PAIR_LEGEND = "= by name or nodes  ≈ inferred  < only A  > only B  ! fallback  * changed"


def form_of(path: Path, default: str) -> str:
    """The form that a file's ending asks for. Raises OutputError for one that is not written."""
    ending = path.suffix.lower()
    if ending == ".edgetui":
        raise OutputError(
            f"{path}: edgetui save writes that kind of file, as does Save in the explorer"
        )
    if ending in _FOREIGN_ENDINGS:
        raise OutputError(f"{path}: cannot be written as {ending}; use .csv, .json, .md or .txt")
    return _FORMS.get(ending, default)


def as_plain_text(report: Report) -> str:
    if isinstance(report, str):
        return report
    return "".join(f"{line.plain.rstrip()}\n" for line in report)


def summary_report(profiles: Sequence[Profile], form: str, width: int) -> Report:
    if form == "json":
        return json_document({"profiles": [summary(profile) for profile in profiles]})
    return summary_page(profiles) if form == "md" else _summary_text(profiles, width)


def _summary_text(profiles: Sequence[Profile], width: int) -> Report:
    lines: list[Text] = []
    if len(profiles) > 1:
        trade = trade_off(profiles)
        table = weighed_table(profiles, (), trade)
        lines.append(builds_headline(profiles, trade, width))
        lines += to_lines(table, table.frame, TableDrawing(table).default_columns(width), width)
    for profile in profiles:
        title = Text.assemble((profile.name, f"bold {style.ACCENT}"), "  ", headline(profile))
        if lines:
            lines.append(Text())
        lines += wrapped(title, width)
        lines += summary_lines(profile, width)
    return lines


def table_report(
    table: Table,
    rows: pl.DataFrame,
    to: str,
    width: int,
    columns: Sequence[str] = (),
    sort: Sort | None = None,
    total_of: pl.DataFrame | None = None,
) -> Report:
    """Rows as `csv`, `json`, `md` or `table`.

    Data has every column. The others have the main ones, and a total of `total_of` or the rows.
    """
    names = list(dict.fromkeys(require_column(table, word).name for word in columns))
    if to == "csv":
        return to_csv(rows, names or list(table.columns))
    if to == "json":
        return to_json(table, rows, names or list(table.columns))
    names = [name for name in names if name != "evidence"]
    if not names:
        names = TableDrawing(table).default_columns(_MARKDOWN_WIDTH if to == "md" else width)
        names += [sort.column] if sort and sort.column not in names else []
    total = total_row(table, rows if total_of is None else total_of, names)
    if to == "md":
        return to_markdown(table, rows, names, total)
    return to_lines(table, rows, names, width, sort, total)


class Diff(NamedTuple):
    comparison: Comparison
    table: Table
    rows: pl.DataFrame


def diff_of(
    comparison: Comparison, to: str, by: str | None = None, query: str = "", sort: str | None = None
) -> Diff:
    """A program needs the same columns every time; a person, the view that explains most."""
    is_data = to in ("csv", "json")
    table = compare_table(comparison, by or ("layer" if is_data else comparison.best_grouping))
    order = table.sort and table.sort._replace(noise_last=not is_data)
    return Diff(
        comparison, table, arrange(table, query, parse_sort(table, sort) if sort else order)
    )


def phases_report(diffs: Sequence[Diff], to: str, width: int, top: int) -> Report:
    """One comparison for each phase. As data, the phase of the worst verdict leads."""
    if len(diffs) == 1:
        return diff_report(*diffs[0], to, width, top)
    if to in ("csv", "json"):
        order = ("slower", "unknown", "faster", "within-noise")
        comparison, table, _ = min(diffs, key=lambda one: order.index(one.comparison.noise.verdict))
        frames = [one.rows.with_columns(phase=pl.lit(one.comparison.b.phase)) for one in diffs]
        columns = {**table.columns, "phase": Column("phase", "Phase")}
        about = {**table.about, "phases": [comparison_facts(one.comparison) for one in diffs]}
        rows = pl.concat(frames, how="diagonal_relaxed")
        return diff_report(
            comparison, replace(table, columns=columns, about=about), rows, to, width, top
        )
    reports = [diff_report(*one, to, width, top) for one in diffs]
    if to == "md":
        return "\n".join(map(as_plain_text, reports))
    return [line for one in reports if not isinstance(one, str) for line in (*one, Text())][:-1]


def diff_report(
    comparison: Comparison, table: Table, rows: pl.DataFrame, to: str, width: int, top: int
) -> Report:
    """A comparison's rows; for people, the `top` ones under the explanation."""
    if to in ("csv", "json"):
        about = {**table.about, **comparison_facts(comparison)}
        return table_report(replace(table, about=about), rows, to, width)
    shown, rest = (rows.head(top), rows[top:]) if top else (rows, rows.clear())
    more = counted(rest.height, "more row") if rest.height else ""
    if more and table.cost:
        more += f" in the total, with {change_text(comparison, float(rest[table.cost].sum()))}"
    body = table_report(replace(table, frame=shown), shown, to, width, total_of=rows)
    if isinstance(body, str):
        return comparison_page(comparison, body + (f"\n{more}.\n" if more else ""))
    notes = [f"{more} (--top 0 lists them)"] if more else []
    if "match" in table.lead:
        notes.append(_PAIR_LEGEND)
    if shown["_noise"].any():
        notes.append("· the change is noise")
    ending = [Text(f"  {note}", style.QUIET) for note in notes]
    return [*explanation(comparison, width), Text(), *body, *ending]
