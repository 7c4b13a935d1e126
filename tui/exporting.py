"""The dialogue behind `e`: ask for a file name, ask before overwriting, and write."""

import os
import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from ..model import EdgetuiError, OutputError, Profile
from ..model.units import counted
from ..views.cells import cut
from ..views.tables.layers import findings_table
from ..views.tables.sides import Rows, with_units_in_names
from ..views.writers.files import refuse_inputs, save, save_profiles
from ..views.writers.reports import Report, as_plain_text, form_of, summary_report, table_report
from .actions import Key
from .pane import Host, Question

EXPORT_WIDTH = 160


def export(host: Host, subject: str, chosen: Rows) -> None:
    """Offer to write rows to a file named after `subject`."""
    what, ending = counted(chosen.rows.height, "row"), f"{chosen.table.view}.csv"
    export_report(host, what, subject, ending, partial(rows_report, chosen))


def rows_report(chosen: Rows, form: str) -> Report:
    """A table for people has the unit in each cell, and one for programs in each heading."""
    table, rows, columns = with_units_in_names(chosen) if form in ("csv", "json") else chosen
    return table_report(table, rows, form, EXPORT_WIDTH, columns)


def export_summary(host: Host, profiles: Sequence[Profile]) -> None:
    """Offer to write the Overview as a page, or its findings as data."""

    def report(form: str) -> Report:
        if form in ("md", "table"):
            return summary_report(profiles, form, 100)
        table = findings_table(*profiles)
        return table_report(table, table.frame, form, EXPORT_WIDTH)

    export_report(
        host, "the summary", "-vs-".join(one.name for one in profiles), "summary.md", report
    )


def export_report(
    host: Host, what: str, subject: str, ending: str, report: Callable[[str], Report]
) -> None:
    """Offer to write `what` to SUBJECT-ENDING. `report` takes the form that the name asks for."""
    usual_form = form_of(Path(ending), "csv")

    def write_report(path: Path) -> None:
        save(path, as_plain_text(report(form_of(path, usual_form))), host.session.inputs)

    _ask_and_write(host, "Export", what, f"{_stem(subject)}-{ending}", write_report)


def save_session(host: Host) -> None:
    """Offer to write the files' profiles whole."""
    session = host.session
    profiles = [session.loaded[position] for position in session.of_files]
    what = "the profile" if len(profiles) == 1 else counted(len(profiles), "profile")

    def write_profiles(path: Path) -> None:
        save_profiles(profiles, path, session.inputs)

    _ask_and_write(host, "Save", what, f"{_stem(profiles[0].name)}.edgetui", write_profiles)


def write_smaller_model(host: Host, profile: Profile) -> None:
    """Offer to write the model with the best order and offsets, and open that as side B."""
    reloader, session = host.reloader, host.session
    if reloader is None:
        host.say("Use plan fit --write for that, since this session reads a pipe.", error=True)
        return

    def write_model(path: Path) -> None:
        reloader.files.write_smaller_model(profile, path, session.inputs)
        # Beside a report, a model would be joined to it, and not be a side of its own.
        if not profile.provenance.files:
            session.tab_for_side_b = "Memory"
            reloader.ask([str(path)])

    name = f"{_stem(profile.name)}-smaller.tflite"
    _ask_and_write(host, "Write", "the smaller model", name, write_model)


def _stem(subject: str) -> str:
    return re.sub(r"[^\w.-]+", "_", subject)[:60].strip("._-") or "edgetui"


def _ask_and_write(
    host: Host, verb: str, what: str, offered: str, write_to: Callable[[Path], None]
) -> None:
    def write(path: Path) -> None:
        try:
            write_to(path)
        except EdgetuiError as error:
            retry(str(path), error)
        else:
            host.say(f"Wrote {what} to {path}")

    def named(name: str) -> None:
        if not name.strip():
            return
        # Unlike pathlib's, these two never raise, whatever was typed.
        path = Path(os.path.expanduser(name.strip()))  # noqa: PTH111
        try:
            refuse_inputs(path, host.session.inputs)
        except OutputError as error:
            retry(name, error)
            return
        if os.path.isfile(path):  # noqa: PTH113
            choices = (
                Key("y", lambda: write(path), label="Overwrite"),
                Key("n enter", lambda: ask(name), label="Rename"),
            )
            host.offer(f"{cut(path.name, 30)} exists.", choices)
        else:
            write(path)

    def retry(name: str, error: EdgetuiError) -> None:
        ask(name)
        host.say(str(error), error=True)

    def ask(name: str) -> None:
        host.ask(Question(f"{verb} {what} to:", named, name, replace=True))

    ask(offered)
