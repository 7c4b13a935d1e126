"""The `export` command."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from . import options
from .printer import Printer, tell
from .sources import Loading, by_measure, by_statistic, on_target, one_profile, open_sources

if TYPE_CHECKING:
    from ..model import Profile
    from ..model.chip import Target

_VIEWERS = ("netron", "model-explorer", "trace")


@click.command(short_help="Write a table, or a file for a graph viewer.")
@options.files
@click.option(
    "--view",
    "name",
    type=click.Choice(options.VIEWS),
    default="layers",
    metavar="VIEW",
    help=f"{', '.join(options.VIEWS)}. Default: layers.",
)
@options.sort
@options.query
@click.option("--columns", default="", metavar="A,B,...", help="Write only these columns.")
@options.statistic
@options.measure
@click.option(
    "--to",
    type=click.Choice(["csv", "json", "md", "table", *_VIEWERS], case_sensitive=False),
    metavar="FORM",
    help="csv, json, md or table; the ending of -o also chooses it. For a viewer: netron, "
    "model-explorer or trace.",
)
@options.as_json
@options.output
@options.target_with_budgets
@options.loading
@options.ascii_only
def export(
    files: Sequence[str],
    name: str,
    sort: str | None,
    query: str,
    columns: str,
    statistic: str,
    measure: str | None,
    to: str | None,
    as_json: bool,
    output: str | None,
    target: Target | None,
    how: Loading,
    ascii_only: bool,
) -> int:
    """Write a view as CSV, JSON, Markdown or a table, or a file for a graph or trace viewer."""
    if to in _VIEWERS and (name != "layers" or sort or columns or as_json):
        raise click.UsageError(f"--to {to} takes no --view, --sort, --columns or --json.")
    loaded = open_sources(files, how)
    from ..views import arrange, view
    from ..views.tables.catalog import VIEWS_OF_SEVERAL
    from ..views.tables.query import parse_sort
    from ..views.tables.suggestions import why_no_match
    from ..views.writers.reports import table_report

    loaded.profiles = on_target(loaded.profiles, target)
    printer = Printer(output, loaded.paths, ascii_only)
    if to in _VIEWERS:
        profiles = loaded.profiles if to == "trace" else [one_profile(loaded.profiles)]
        printer.write(
            _for_viewer(by_statistic(by_measure(profiles, measure), statistic), query, to)
        )
        return 2 if loaded.errors else 0
    profiles = loaded.profiles if name in VIEWS_OF_SEVERAL else [one_profile(loaded.profiles)]
    table = view(name, by_statistic(by_measure(profiles, measure), statistic))
    order = parse_sort(table, sort) if sort else None
    rows, wanted = arrange(table, query, order), columns.replace(",", " ").split()
    if table.frame.is_empty() and name != "findings":
        tell(f"{loaded.profiles[0].source}: has no {name} data")
    elif rows.is_empty() and table.frame.height:
        tell(why_no_match(table, query))
    form = "json" if as_json else to or printer.form("csv")
    printer.write(table_report(table, rows, form, printer.width(160), wanted, order))
    return 2 if loaded.errors else 0


def _for_viewer(profiles: Sequence[Profile], query: str, viewer: str) -> str:
    from ..views import arrange, view
    from ..views.writers import overlays
    from ..views.writers.trace import trace_file

    shown = [(one, arrange(view("layers", [one]), query, None)["index"]) for one in profiles]
    if viewer == "trace":
        return trace_file(shown)
    write = overlays.netron_file if viewer == "netron" else overlays.model_explorer_file
    text = write(*shown[0])
    if warning := overlays.left_off(*shown[0]):
        tell(f"{profiles[0].source}: warning: {warning}")
    return text
