"""Open sources: decode, clean, detect, read, and hand the parts to the assembly."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...model import (
    EmptyFileError,
    FileError,
    InputError,
    NoLayersError,
    Profile,
    TooLargeError,
    UnknownFormatError,
    UnusedModelError,
)
from ..assembly import names
from ..assembly.clock import with_clock
from ..assembly.joins import FileParts, join_parts, with_kind
from ..assembly.model_files import join_models
from ..assembly.phases import with_phases
from ..assembly.printable import strip_control_chars
from ..assembly.runs import merge_runs
from ..assembly.validation import finish
from ..bugs import bugs_reported
from ..format import Part, PartKind, without_layers
from ..formats import models
from ..formats.generic.user_map import checked
from ..input import Document
from ..input.decode import as_utf8
from ..input.memory import WAY_OUT
from ..registry.catalog import Catalog
from .reading import read
from .sources import Argument, File, Source, Stamp, expand, stamp

_ZIP_START = b"PK\x03\x04"
_COMPILED_ENDING = "_vela.tflite"

#: Called with a file's name and how far it has been read, from 0 to 1.
Progress = Callable[[str, float], None]
FilePath = str | os.PathLike[str]
#: What each file gave when it was last read, so that only changed files are read again.
Cache = dict[str, tuple[Stamp, FileParts]]


class _How(NamedTuple):
    """What holds for every report that is read."""

    catalog: Catalog
    clock_hz: float | None
    headings: Mapping[str, str]
    progress: Progress | None


@dataclass
class Loaded:
    """All that came of opening some sources."""

    profiles: list[Profile] = field(default_factory=list[Profile])
    errors: list[FileError] = field(default_factory=list[FileError])
    #: Files of a folder that are not per-layer reports.
    skipped: list[FileError] = field(default_factory=list[FileError])
    #: Every file that was opened, so that no export is written over one.
    paths: list[Path] = field(default_factory=list[Path])
    #: How many subfolders of each folder were not read.
    subfolders: dict[str, int] = field(default_factory=dict[str, int])
    #: The user's layouts and plug-ins that were needed, but are broken.
    unusable_formats: list[FileError] = field(default_factory=list[FileError])
    #: On the names that a table of scores and the builds do not share.
    score_notes: list[str] = field(default_factory=list[str])

    @property
    def lost_reports(self) -> list[FileError]:
        """The skipped files that a crashed tool may have left: empty, or with a report's ending."""
        reports = (Path(profile.source) for profile in self.profiles)
        endings = {_ending(path) for path in reports}
        return [
            error
            for error in self.skipped
            if isinstance(error, EmptyFileError) or _ending(Path(error.source)) in endings
        ]


def _ending(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def load(
    *sources: Source,
    format: str | None = None,
    model: FilePath | None = None,
    join: bool = True,
    recursive: bool = False,
    clock_hz: float | None = None,
    headings: Mapping[str, str] | None = None,
    layouts: Sequence[FilePath] = (),
    score: str | None = None,
) -> list[Profile]:
    """Return every profile in the sources, or raise InputError for the first bad one.

    A source is a path, a folder, `-` for standard input, or an open stream. `PATH::NAME` or
    `PATH::2` picks one profile. `model` is an .onnx or .tflite file to join to the reports. The
    tables of one build become one profile, unless `join` is false. With `recursive`, the
    folders in a folder are read too. `clock_hz` is the rate of a report's ticks. `headings`
    says which heading of a plain table has which column, as in `{"time_ms": "Duration"}`.
    `layouts` are TOML files that describe further formats. `score` is a table with a figure for
    each build, as `TABLE` or `TABLE::HEADING`.
    """
    loaded = load_each(
        sources,
        format,
        model=model,
        join=join,
        recursive=recursive,
        clock_hz=clock_hz,
        headings=headings,
        layouts=layouts,
        score=score,
    )
    if loaded.errors:
        raise loaded.errors[0]
    return loaded.profiles


def load_each(
    sources: Sequence[Source],
    format: str | None = None,
    progress: Progress | None = None,
    *,
    model: FilePath | None = None,
    join: bool = True,
    recursive: bool = False,
    clock_hz: float | None = None,
    headings: Mapping[str, str] | None = None,
    layouts: Sequence[FilePath] = (),
    score: str | None = None,
    cache: Cache | None = None,
) -> Loaded:
    """Like `load`, but a bad source does not keep the others from opening."""
    catalog = Catalog(layouts, format)
    how = _How(catalog, clock_hz, checked(headings or {}), progress)
    arguments = [expand(source, recursive) for source in sources]
    groups = [
        [_cached(file, cache, partial(_read, file, arg, how)) for file in arg.files]
        for arg in arguments
    ]
    if model is not None:
        arguments.append(Argument(os.fspath(model), [File(os.fspath(model), Path(model))]))
        read_model = partial(_read_model, os.fspath(model), Path(model))
        groups.append([_cached(arguments[-1].files[0], cache, read_model)])
    for position, (argument, files) in enumerate(zip(arguments, groups, strict=True)):
        # A pick comes before the other files join, so that they complete what was picked.
        # A name that only such a file brings is picked after them.
        if argument.pick is not None and not argument.is_folder and files and not files[0].error:
            picked = _pick_part(files[0], argument.pick, join=join)
            if picked is not None:
                files[0].parts = [picked]
                arguments[position] = replace(argument, pick=None)
    _assemble([file for files in groups for file in files], keep_apart=not join)
    loaded = Loaded(paths=list(map(Path, layouts)))
    loaded.unusable_formats = [_with_source(one, one.source) for one in catalog.problems.values()]
    for argument, files in zip(arguments, groups, strict=True):
        _collect(argument, files, loaded)
    loaded.profiles = names.with_unique_names(loaded.profiles)
    if score and loaded.profiles:
        from .scores import with_scores

        loaded.profiles, loaded.score_notes = with_scores(loaded.profiles, score)
        loaded.paths.append(Path(score.partition("::")[0]))
    return loaded


def _pick_part(file: FileParts, wanted: str, *, join: bool) -> Part | None:
    """Pick one of a file's builds. In a file of only one, pick one of its tables."""
    if join:
        builds = FileParts(file.label, list(file.parts))
        join_parts([builds], keep_apart=False)
        if len(builds.parts) > 1:
            return names.pick(builds.parts, wanted)
    return names.pick(file.parts, wanted)


def _assemble(files: list[FileParts], *, keep_apart: bool) -> None:
    """Complete each process's report, pool the processes of a build, and then join its model."""
    join_parts(files, keep_apart=keep_apart)
    if any(part.format == "run" for file in files for part in file.parts):
        from ..assembly.run_folders import open_run_folders

        open_run_folders(files, keep_apart=keep_apart)
    join_models(files)
    for file in files:
        file.parts = [part for part in file.parts if part.layers.height]
        if len(file.parts) == 1 and file.parts[0].provenance.files:
            file.parts = [names.without_number(file.parts[0])]


def _cached(file: File, cache: Cache | None, read: Callable[[], FileParts]) -> FileParts:
    now = stamp(file.content) if isinstance(file.content, Path) else None
    if cache is None or now is None:
        return read()
    if file.label not in cache or cache[file.label][0] != now:
        cache[file.label] = now, read()
    # The joins change what they are given.
    parts = cache[file.label][1]
    return replace(parts, parts=list(parts.parts))


def _read(file: File, argument: Argument, how: _How) -> FileParts:
    if not isinstance(file.content, Path) or not models.kind_of(file.content):
        return _read_report(file, how)
    if not argument.is_folder:
        return _read_model(file.label, file.content)
    # A compiler's own output belongs to its reports, and the join takes this error away.
    is_compiled = file.content.name.lower().endswith(_COMPILED_ENDING)
    parts = _read_model(file.label, file.content).parts if is_compiled else []
    return FileParts(file.label, parts, UnusedModelError("is a model; to use it, give it by name"))


def _read_model(label: str, path: Path) -> FileParts:
    try:
        with bugs_reported():
            network = models.read(path)
        part = without_layers(PartKind.MODEL, network)
        return FileParts(label, [replace(part, format="vela" if network.is_compiled else "")])
    except FileError as error:
        return FileParts(label, error=error)


def _read_report(file: File, how: _How) -> FileParts:
    catalog, clock_hz, headings, progress = how
    try:
        data = file.read()
        if data.startswith(_ZIP_START):
            from ..formats import saved

            parts = list(map(with_kind, saved.read(data)))
            return FileParts(file.label, names.with_file_names(parts, file.label))
        doc = Document(as_utf8(data), progress and partial(progress, file.label), headings)
        del data
        doc.report(0.0)
        if not doc.data or doc.data.isspace():
            raise EmptyFileError("is empty")
        with bugs_reported():
            reading = read(doc, catalog)
            parts = [with_clock(part, clock_hz) if clock_hz else part for part in reading.parts]
            parts = list(map(with_kind, with_phases(merge_runs(parts))))
            parts = names.with_file_names(parts, file.label)
        return FileParts(
            file.label, [reading.addition] if reading.addition else parts, reading.error
        )
    except FileError as error:
        return FileParts(file.label, error=error)
    except MemoryError:
        return FileParts(file.label, error=TooLargeError(f"does not fit in memory; {WAY_OUT}"))


def _collect(argument: Argument, files: list[FileParts], loaded: Loaded) -> None:
    """Add one argument's profiles and errors to what is loaded."""
    loaded.paths += (path for file in argument.files if (path := file.path))
    if argument.subfolders:
        loaded.subfolders[strip_control_chars(argument.label)] = argument.subfolders
    profiles: list[Profile] = []
    for file in files:
        try:
            with bugs_reported():
                profiles += [finish(part) for part in file.parts]
        except FileError as error:
            file.error = error
        if file.error:
            no_report = isinstance(file.error, (UnknownFormatError, NoLayersError))
            listed = loaded.skipped if argument.is_folder and no_report else loaded.errors
            listed.append(_with_source(file.error, file.label))
    error = argument.error
    if argument.is_folder and not profiles and not any(file.joined for file in files):
        error = InputError("holds no report that edgetui reads")
    elif argument.pick is not None and profiles:
        picked = names.pick(profiles, argument.pick)
        if picked is None:
            offered = enumerate(names.with_unique_names(profiles), 1)
            choices = ", ".join(f"{number} {profile.name}" for number, profile in offered)
            error = InputError(f'"{argument.pick}" does not pick one profile; it has {choices}')
        profiles = [picked] if picked else []
    loaded.profiles += profiles
    if error:
        loaded.errors.append(_with_source(error, argument.label))


def _with_source(error: FileError, label: str) -> FileError:
    named = type(error)(strip_control_chars(error.cause), strip_control_chars(label))
    named.__cause__ = error.__cause__
    return named
