"""The `diff` command."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from . import options
from .printer import Printer, tell
from .sources import Loading, open_whole, pooled_runs

if TYPE_CHECKING:
    from ..model import Profile


@click.command()
@click.argument("a", type=options.SOURCE)
@click.argument("b", type=options.SOURCE)
@click.option(
    "--by",
    type=click.Choice(options.GROUPINGS),
    help="Default: layer; a table or Markdown uses family if few layers pair up.",
)
@options.sort
@options.query
@click.option(
    "--top",
    type=click.IntRange(0),
    default=10,
    metavar="N",
    help="Rows in a table or Markdown; 0 for all. Default: 10.",
)
@options.to
@options.as_json
@options.output
@click.option("--model-b", type=options.SOURCE, metavar="FILE", help="B's model, if not A's.")
@options.statistic
@options.measure
@options.loading
@options.ascii_only
def diff(
    a: str,
    b: str,
    model_b: str | None,
    statistic: str,
    measure: str | None,
    by: str | None,
    sort: str | None,
    query: str,
    top: int,
    to: str | None,
    as_json: bool,
    output: str | None,
    how: Loading,
    ascii_only: bool,
) -> int:
    """Explain the difference between two profiles, B minus A.

    A side can be a folder with several runs of one model. Phases are compared one by one.
    """
    old, new = open_whole([a], how), open_whole([b], how._replace(model=model_b or how.model))
    from ..analysis import compare
    from ..views import arrange, compare_table
    from ..views.tables.query import parse_sort
    from ..views.tables.suggestions import why_no_match
    from ..views.writers.reports import Diff, phases_report

    printer = Printer(output, [*old.paths, *new.paths], ascii_only)
    to = "json" if as_json else to or printer.form("table")
    # A program needs the same columns every time; a person, the view that explains most.
    is_data = to in ("csv", "json")
    diffs: list[Diff] = []
    for pair in _pairs(old.profiles, new.profiles):
        comparison = compare(*(_as_asked(side, statistic, measure) for side in pair))
        table = compare_table(comparison, by or ("layer" if is_data else comparison.best_grouping))
        order = table.sort and table.sort._replace(noise_last=not is_data)
        rows = arrange(table, query, parse_sort(table, sort) if sort else order)
        if rows.is_empty():
            tell(why_no_match(table, query))
        diffs.append(Diff(comparison, table, rows))
    printer.write(phases_report(diffs, to, printer.width(120), top))
    return 0


def _pairs(old: Sequence[Profile], new: Sequence[Profile]) -> list[tuple[Profile, Profile]]:
    from ..analysis.phases import are_phases, same_phase
    from ..analysis.runs import without_reports
    from ..model import UsageError
    from ..views.tables.catalog import only_profile

    if len(old) > len(new) and _is_pool(old):
        old = without_reports(old, new) or old
    elif len(new) > len(old) and _is_pool(new):
        new = without_reports(new, old) or new
    old, new = pooled_runs(old), pooled_runs(new)
    if not (are_phases(old) or are_phases(new)):
        return [(only_profile(old), only_profile(new))]
    pairs = [(found[0], side) for side in new if len(found := same_phase(side, old)) == 1]
    paired = {side for pair in pairs for side in pair}
    if not pairs:
        names = ", ".join(side.name for side in (*old, *new))
        raise UsageError(f"the sides share no phase ({names}); pick one of each with FILE::PHASE")
    for side in (side for side in (*old, *new) if side not in paired):
        tell(f"warning: {side.name} has no partner, and is left out")
    return pairs


def _is_pool(profiles: Sequence[Profile]) -> bool:
    from ..analysis.phases import by_phase
    from ..analysis.runs import are_runs_of_one_model

    return all(len(group) > 1 and are_runs_of_one_model(group) for group in by_phase(profiles))


def _as_asked(side: Profile, statistic: str, measure: str | None) -> Profile:
    from ..analysis import with_measure, with_statistic
    from ..analysis.runs import SUM_NAMES, has_statistic
    from ..model import UsageError

    # One run is its own median.
    if not has_statistic(side, statistic) and not (side.phase and side.runs == 1):
        raise UsageError(f"{side.source}: has no {SUM_NAMES[statistic]}, which need several runs")
    return with_statistic(with_measure(side, measure) if measure else side, statistic)
