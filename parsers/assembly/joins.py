"""Merge the parts that describe one build, and remember what each file gave."""

import re
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ...model import RECORD, FileError, FileShare, InputError, Network, UnusedModelError
from ..bugs import bugs_reported
from ..detect import format_named
from ..faults import Fault, Harm, note
from ..format import Join, MisfitError, Part
from .names import with_file_names

#: What a file can give beside columns.
_FIELDS = ("latency_us", "edges", "buffers", "ram", "flash", "outputs")


@dataclass(eq=False)
class FileParts:
    """What one file gave."""

    label: str
    parts: list[Part] = field(default_factory=list[Part])
    error: FileError | None = None
    #: Whether the file went into another file's part.
    joined: bool = False


class _Misfit(NamedTuple):
    file: FileParts
    base: Part
    reason: str


def join_parts(files: list[FileParts], *, is_requested: bool) -> None:
    """Make every join that fits. An addition that joins nothing says why."""
    formats = dict.fromkeys(part.format for file in files for part in file.parts)
    joins = [(name, join) for name in formats if (one := format_named(name)) for join in one.joins]
    for format, join in sorted(joins, key=lambda pair: (pair[1].is_last, pair[1].on_request)):
        if is_requested or not join.on_request:
            for file, addition, misfits in _apply(join, files, format):
                if misfits and addition in file.parts:
                    _explain(file, addition, misfits[0])
    if "run" in formats:
        _join_runs(files)
    _join_models(files)
    for file in files:
        file.parts = [part for part in file.parts if part.layers.height]
        if is_requested and len(file.parts) == 1 and file.parts[0].files:
            # The number told the tables of one file apart.
            (part,) = file.parts
            file.parts = [replace(part, name=re.sub(r" #[0-9]+$", "", part.name))]


def _apply(
    join: Join, files: list[FileParts], format: str | None
) -> Iterator[tuple[FileParts, Part, list[_Misfit]]]:
    """Offer each addition to the bases. Yields it with those that it did not fit."""
    for file in files:
        additions = [p for p in file.parts if format in (None, p.format) and join.is_addition(p)]
        # Unasked, only a file that holds nothing else goes into another.
        for addition in additions if join.on_request or len(file.parts) == 1 else ():
            try:
                with bugs_reported():
                    misfits = _offer(file, addition, join, _bases(file, addition, files, format))
            except FileError as error:
                file.parts, file.error = [], error
                break
            yield file, addition, misfits


def _offer(
    file: FileParts, addition: Part, join: Join, bases: list[tuple[FileParts, Part]]
) -> list[_Misfit]:
    misfits: list[_Misfit] = []
    bases = [pair for pair in bases if join.is_base(pair[1])]
    if join.keeps_to_folder:
        folder = Path(file.label).parent
        bases = [pair for pair in bases if Path(pair[0].label).parent == folder] or bases
    for other, base in bases:
        try:
            joined = join.merge(base, addition)
        except MisfitError as misfit:
            misfits.append(_Misfit(other, base, str(misfit)))
            continue
        other.parts[other.parts.index(base)] = _credited(base, joined, file.label, addition.faults)
        file.parts = [part for part in file.parts if part is not addition]
        file.joined, file.error = True, None
        if not join.is_shared:
            break
    return misfits


def _bases(
    file: FileParts, addition: Part, files: list[FileParts], format: str | None
) -> list[tuple[FileParts, Part]]:
    """The other parts, nearest first. Of two that are as near, the earlier comes first."""
    position, line = files.index(file), _first_line(addition)

    def distance(pair: tuple[int, Part]) -> tuple[int, int, bool, int]:
        number, part = pair
        gap = _first_line(part) - line if number == position else 0
        return abs(number - position), number, gap > 0, abs(gap)

    parts = [
        (number, part)
        for number, other in enumerate(files)
        for part in other.parts
        if part is not addition and part.layers.height and format in (None, part.format)
    ]
    return [(files[number], part) for number, part in sorted(parts, key=distance)]


def _first_line(part: Part) -> int:
    return next(iter(part.layers["line"]), None) or 0


def _explain(file: FileParts, addition: Part, misfit: _Misfit) -> None:
    base = misfit.base.name if misfit.file is file else Path(misfit.file.label).name
    reason = f"it does not join {base}, because {misfit.reason}"
    if file.error:
        file.error = type(file.error)(f"{file.error.cause}; {reason}")
    else:
        _add_note(file, addition, f"this opens by itself: {reason}")


def _join_runs(files: list[FileParts]) -> None:
    """Each record of `edgetui run` names the files in its folder that belong together."""
    from ..formats import models
    from ..formats.run_record import RunRecord
    from .run_join import with_run

    by_path = {Path(file.label): file for file in files}
    read_model = cache(models.read)
    for file, record in [(one, part.attachment) for one in files for part in one.parts]:
        folder = Path(file.label).parent
        if not isinstance(record, RunRecord) or not (report := by_path.get(folder / record.report)):
            continue
        names = filter(None, (record.errors, record.model, record.reference))
        used = [by_path[folder / name] for name in names if folder / name in by_path]
        table = by_path.get(folder / record.errors) if record.errors else None
        errors = table.parts[0] if table and table.parts else None
        try:
            with bugs_reported():
                report.parts = [
                    with_run(part, record, errors, lambda name, at=folder: read_model(at / name))
                    for part in report.parts
                ]
        except FileError as error:
            report.parts, report.error = [], error
        for one in (file, *(one for one in used if one is not table or errors)):
            one.parts, one.error, one.joined = [], None, True


def _join_models(files: list[FileParts]) -> None:
    """Give each part the first model that fits it. A model that fits no report is an error."""
    for file in files:
        if isinstance(file.error, UnusedModelError):
            file.parts = []
    models = [
        (f, p.attachment) for f in files for p in f.parts if isinstance(p.attachment, Network)
    ]
    if not models:
        return
    from .model_join import MODEL_JOIN, model_alone

    if not any(part.layers.height for file in files for part in file.parts):
        for file, network in () if any(file.error for file in files) else models:
            try:
                with bugs_reported():
                    file.parts = with_file_names([model_alone(network)], file.label)
            except FileError as error:
                file.parts, file.error = [], error
        return
    doubts: dict[Part, tuple[FileParts, str]] = {}
    for file, _, misfits in _apply(MODEL_JOIN, files, None):
        causes = [f"is not the model of {one.base.name}: {one.reason}" for one in misfits]
        if not file.joined:
            file.error = InputError(next(iter(causes), "every report has a model already"))
        for misfit, cause in zip(misfits, causes, strict=True):
            doubts[misfit.base] = misfit.file, f"{Path(file.label).name} {cause}"
    for part, (file, message) in doubts.items():
        if part in file.parts and all(model.joined for model, _ in models):
            _add_note(file, part, message)


def _add_note(file: FileParts, part: Part, message: str) -> None:
    file.parts[file.parts.index(part)] = replace(part, faults=(*part.faults, note(message)))


def _credited(before: Part, joined: Part, source: str, faults: Iterable[Fault] = ()) -> Part:
    """Record what a file has added. What is wrong with that file is wrong with the profile."""
    shares = {share.source: share.gave for share in before.files}
    shares = shares or {before.source: tuple(_contents(before))}
    had = _contents(before)
    new = [name for name, count in _contents(joined).items() if count > had.get(name, 0)]
    shares[source] = tuple(dict.fromkeys([*shares.get(source, ()), *new]))
    harmful = [fault for fault in faults if fault.harm is not Harm.NONE]
    if source != before.source:
        name = Path(source).name
        harmful = [fault._replace(message=f"in {name}, {fault.message}") for fault in harmful]
    files = tuple(FileShare(*share) for share in shares.items())
    return replace(joined, files=files, faults=(*joined.faults, *harmful))


def _contents(part: Part) -> dict[str, int]:
    """How many values each column has, and 1 for each other field that is set."""
    columns = {column.name: column.count() for column in part.layers if column.name != RECORD}
    values = {name: getattr(part, name) for name in _FIELDS}
    fields = {name: 1 for name, value in values.items() if value is not None and _is_filled(value)}
    return {name: count for name, count in columns.items() if count} | fields


def _is_filled(value: object) -> bool:
    return len(value) > 0 if isinstance(value, Sized) else True
