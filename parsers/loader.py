"""Turn paths, folders and streams into profiles."""

import io
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from ..model import InputError, NoLayersError, Profile, UnknownFormatError
from .detect import damage_as_error, detect, format_named
from .format import Format
from .gaps import mark_elisions
from .inert import inert
from .input import Document
from .input.decode import read_utf8

Source = str | os.PathLike[str] | IO[bytes] | IO[str]
#: Called with a file's name and how far it has been read, from 0 to 1.
Progress = Callable[[str, float], None]


@dataclass
class Loaded:
    """All that came of opening some sources."""

    profiles: list[Profile] = field(default_factory=list[Profile])
    errors: list[InputError] = field(default_factory=list[InputError])
    #: Files of a folder that are not per-layer reports.
    skipped: list[InputError] = field(default_factory=list[InputError])
    #: Every file that was opened, so that no export is written over one.
    paths: list[Path] = field(default_factory=list[Path])


@dataclass
class _File:
    label: str
    stream: IO[Any] | None = None
    path: Path | None = None
    pick: str | None = None
    folder: str | None = None
    profiles: list[Profile] = field(default_factory=list[Profile])
    error: InputError | None = None
    # Kept only for a format that can complete another file's profile.
    companion: tuple[Format, Document] | None = None


def load(*sources: Source, format: str | None = None) -> list[Profile]:
    """Return every profile in the sources, or raise InputError for the first bad one.

    A source is a path, a folder, `-` for standard input, or an open stream. `PATH::NAME` or
    `PATH::2` picks one profile.
    """
    loaded = load_each(sources, format)
    if loaded.errors:
        raise loaded.errors[0]
    return loaded.profiles


def load_each(
    sources: Sequence[Source], format: str | None = None, progress: Progress | None = None
) -> Loaded:
    """Like `load`, but a bad source does not keep the others from opening."""
    forced = format_named(format) if format else None
    files = [file for source in sources for file in _expand(source)]
    for file in files:
        try:
            if file.error is None:
                _read(file, forced, progress)
        except InputError as error:
            file.error = error
    _join(files)
    loaded = Loaded(paths=[file.path for file in files if file.path])
    filled = {file.folder for file in files if file.profiles}
    for file in files:
        loaded.profiles += file.profiles
        if file.error:
            error = type(file.error)(inert(file.error.cause), inert(file.label))
            no_report = isinstance(error, (UnknownFormatError, NoLayersError))
            (loaded.skipped if file.folder and no_report else loaded.errors).append(error)
    for folder in dict.fromkeys(file.folder for file in files):
        if folder and folder not in filled:
            loaded.errors.append(InputError("holds no report that edgetui reads", inert(folder)))
    loaded.profiles = _told_apart([inert(profile) for profile in loaded.profiles])
    return loaded


def _expand(source: Source) -> Iterator[_File]:
    if not isinstance(source, (str, os.PathLike)):
        name = getattr(source, "name", None)
        yield _File(name if isinstance(name, str) else "stream", stream=source)
        return
    label, pick = os.fspath(source), None
    if "::" in label and not os.path.lexists(label):
        label, _, pick = label.partition("::")
    if label == "-":
        yield _File("stdin", stream=sys.stdin.buffer if sys.stdin else io.BytesIO(), pick=pick)
        return
    try:
        if pick is not None or not Path(label).is_dir():
            yield _File(label, path=Path(label), pick=pick)
            return
        inside = sorted(p for p in Path(label).iterdir() if p.is_file() and p.name[0] != ".")
    except OSError as error:
        yield _File(label, error=_unreadable(error))
        return
    yield from (_File(str(path), path=path, folder=label) for path in inside)
    if not inside:
        yield _File(label, error=InputError("is a folder with no files in it"))


def _read(file: _File, forced: Format | None, progress: Progress | None) -> None:
    doc = Document(_bytes(file), progress and partial(progress, file.label))
    doc.report(0.0)
    if not doc.data or doc.data.isspace():
        raise UnknownFormatError("is empty")
    formats = [forced] if forced else detect(doc)
    profiles: list[Profile] = []
    refusal = NoLayersError(f"has no {formats[0].name} layer table")
    for format in formats:
        file.companion = (format, doc) if format.join else file.companion
        try:
            with damage_as_error(format):
                profiles += [replace(p, format=p.format or format.name) for p in format.read(doc)]
        except NoLayersError as error:
            refusal = error
    profiles = mark_elisions([profile for profile in profiles if profile.layers.height], doc)
    if not profiles:
        raise refusal
    stem = Path(Path(file.label).name.removesuffix(".gz")).stem
    untitled = sum(not profile.name for profile in profiles)
    profiles = [
        replace(p, source=file.label, name=p.name or (f"{stem} #{n}" if untitled > 1 else stem))
        for n, p in enumerate(profiles, 1)
    ]
    file.profiles = profiles if file.pick is None else [_pick(profiles, file.pick)]


def _bytes(file: _File) -> bytes:
    try:
        if file.path:
            with file.path.open("rb") as stream:
                return read_utf8(stream, os.fstat(stream.fileno()).st_size)
        assert file.stream is not None
        if isinstance(file.stream, io.TextIOBase):
            return read_utf8(io.BytesIO(file.stream.read().encode(errors="replace")))
        return read_utf8(file.stream)
    except OSError as error:
        raise _unreadable(error) from error


def _unreadable(error: OSError) -> InputError:
    return InputError((error.strerror or str(error)).lower())


def _pick(profiles: list[Profile], wanted: str) -> Profile:
    for matches in (
        [p for p in profiles if p.name == wanted],
        [p for n, p in enumerate(profiles, 1) if str(n) == wanted],
        [p for p in profiles if p.name.casefold() == wanted.casefold()],
    ):
        if len(matches) == 1:
            return matches[0]
    names = ", ".join(f"{n} {profile.name}" for n, profile in enumerate(profiles, 1))
    raise InputError(f'"{wanted}" does not pick one profile; it has {names}')


def _join(files: list[_File]) -> None:
    """Let each companion complete the nearest profile that it fits, and stand down if it does."""
    for position, file in enumerate(files):
        if file.companion is None:
            continue
        format, doc = file.companion
        assert format.join is not None
        others = sorted(range(len(files)), key=lambda n: (abs(n - position), n))[1:]
        for other, n in ((files[o], n) for o in others for n in range(len(files[o].profiles))):
            if other.profiles[n].format != format.name:
                continue
            try:
                with damage_as_error(format):
                    joined = format.join(other.profiles[n], doc)
            except InputError as error:
                file.error = file.error or error
                break
            if joined:
                other.profiles[n], file.profiles, file.error = joined, [], None
                break


def _told_apart(profiles: list[Profile]) -> list[Profile]:
    """Give profiles of the same name their file's name, its folder's, or else a number."""
    suffixes: list[Callable[[int, Path], object]] = [
        lambda _, path: path.stem,
        lambda _, path: path.parent.name,
        lambda number, _: number,
    ]
    for suffix in suffixes:
        counts = Counter(profile.name for profile in profiles)
        names = [f"{p.name} ({suffix(n, Path(p.source))})" for n, p in enumerate(profiles, 1)]
        new_counts = Counter(names)
        profiles = [
            replace(p, name=name) if counts[p.name] > 1 and new_counts[name] == 1 else p
            for p, name in zip(profiles, names, strict=True)
        ]
    return profiles
