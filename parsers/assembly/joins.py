"""Merge the files and tables that describe one build, and remember what each gave."""

import re
from collections.abc import Callable, Iterable, Iterator, Sized
from dataclasses import dataclass, field, replace
from pathlib import Path

from ...model import RECORD, FileError, FileShare, InputError, Network
from ..bugs import bugs_reported
from ..faults import Fault, Harm, note
from ..format import BuildJoin, Companion, Format, MisfitError, Part

#: What a file can give beside columns.
_FIELDS = ("latency_us", "edges", "buffers", "ram", "flash", "outputs")


@dataclass
class FileParts:
    """What one file gave."""

    label: str
    parts: list[Part] = field(default_factory=list[Part])
    #: The name of a format, and what the file can add to a part of that format.
    companion: tuple[str, Companion] | None = None
    #: Set for a model file.
    network: Network | None = None
    error: FileError | None = None
    #: Whether the file went into another file's part.
    joined: bool = False


def join_companions(files: list[FileParts]) -> None:
    """Merge each companion file into the nearest part of the same build."""
    for position, file in enumerate(files):
        if file.companion:
            try:
                with bugs_reported():
                    _join_companion(file, *file.companion, _nearest_first(files, position)[1:])
            except FileError as error:
                file.parts, file.error = [], error


def _nearest_first(files: list[FileParts], position: int) -> list[FileParts]:
    """Of two files that are as near, the earlier comes first."""
    return [files[n] for n in sorted(range(len(files)), key=lambda n: (abs(n - position), n))]


def _join_companion(
    file: FileParts, format: str, companion: Companion, others: list[FileParts]
) -> None:
    reason = ""
    for other in others:
        for number, part in enumerate(other.parts):
            if part.format != format or not companion.completes(part):
                continue
            try:
                joined = companion.join(part)
            except MisfitError as misfit:
                reason = reason or f"it does not join {Path(other.label).name}, because {misfit}"
                continue
            faults = [fault for own in file.parts for fault in own.faults]
            other.parts[number] = _credited(part, joined, file.label, faults)
            file.parts, file.error, file.joined = [], None, True
            return
    if reason and file.error:
        file.error = type(file.error)(f"{file.error.cause}; {reason}")
    elif reason:
        file.parts = [
            _with_note(part, f"this file opens by itself: {reason}") for part in file.parts
        ]


def join_builds(files: list[FileParts], format_named: Callable[[str], Format | None]) -> None:
    """Merge the parts that are profiles of their own unless the user asks for a join."""
    for name in dict.fromkeys(part.format for file in files for part in file.parts):
        parser = format_named(name)
        if parser:
            for rule in parser.build_joins:
                for position, file in enumerate(files):
                    additions = [p for p in file.parts if p.format == name and rule.is_addition(p)]
                    try:
                        with bugs_reported():
                            for part in additions:
                                _join_addition(file, part, rule, _nearest_first(files, position))
                    except FileError as error:
                        file.parts, file.error = [], error
    for file in files:
        if len(file.parts) == 1 and file.parts[0].files:
            # The number told the tables of one file apart.
            (part,) = file.parts
            file.parts = [replace(part, name=re.sub(r" #[0-9]+$", "", part.name))]


def _join_addition(
    file: FileParts, addition: Part, rule: BuildJoin, files: list[FileParts]
) -> None:
    reason = ""
    for other, base in _bases(file, addition, rule, files):
        try:
            joined = rule.join(base, addition)
        except MisfitError as misfit:
            reason = reason or f"it does not join {base.name}, because {misfit}"
            continue
        other.parts[other.parts.index(base)] = _credited(base, joined, file.label, addition.faults)
        file.parts.remove(addition)
        file.joined = True
        return
    if reason:
        file.parts[file.parts.index(addition)] = _with_note(addition, f"opens by itself: {reason}")


def _bases(
    file: FileParts, addition: Part, rule: BuildJoin, files: list[FileParts]
) -> Iterator[tuple[FileParts, Part]]:
    """In the addition's own file, the table that stands last before it comes first."""
    line = addition.layers["line"][0] or 0

    def distance(part: Part) -> tuple[bool, int]:
        start = part.layers["line"][0] or 0
        return start > line, abs(line - start)

    for other in files:
        bases = [p for p in other.parts if p.format == addition.format and rule.is_base(p)]
        yield from ((other, p) for p in (sorted(bases, key=distance) if other is file else bases))


def join_models(
    files: list[FileParts], models: list[FileParts], format_named: Callable[[str], Format | None]
) -> None:
    """Give each part the first model that fits it. A model that fits none is an error."""
    from .model_join import with_model

    reports = [(file, number) for file in files for number in range(len(file.parts))]
    reasons: dict[tuple[str, int], str] = {}
    for model in models:
        reason = "every report has a model already"
        for file, number in reports[::-1]:
            part, parser = file.parts[number], format_named(file.parts[number].format)
            if part.model or model.network is None:
                continue
            try:
                with bugs_reported():
                    joined = with_model(part, model.network, parser and parser.find_nodes)
                file.parts[number], model.joined = _credited(part, joined, model.label), True
            except MisfitError as misfit:
                reason = f"is not the model of {part.name}: {misfit}"
                reasons[file.label, number] = f"{Path(model.label).name} {reason}"
            except FileError as error:
                model.error = error
        if not model.joined and not model.error:
            model.error = InputError(reason)
    for file, number in reports:
        part = file.parts[number]
        if not part.model and (file.label, number) in reasons and all(m.joined for m in models):
            file.parts[number] = _with_note(part, reasons[file.label, number])


def _with_note(part: Part, message: str) -> Part:
    return replace(part, faults=(*part.faults, note(message)))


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
