"""The `.edgetui` file: a zip of a JSON manifest, and of a Parquet file for each frame in it."""

import io
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import msgspec
import polars as pl

from .errors import InputError
from .profile import Profile

#: Raise this with any change that an earlier edgetui would misread, and migrate the older files.
FORMAT_VERSION = 1
MANIFEST = "edgetui.json"
_CELL_BYTES = 16
_MANIFEST_FACTOR = 8


class _Version(msgspec.Struct):
    edgetui_format: int


class _Manifest(_Version):
    profiles: list[Profile]


def to_archive(profiles: Sequence[Profile]) -> bytes:
    frames: list[pl.DataFrame] = []

    def member_of(frame: pl.DataFrame) -> str:
        frames.append(frame)
        return f"{len(frames)}.parquet"

    manifest = _Manifest(FORMAT_VERSION, list(map(_with_utf8_paths, profiles)))
    members = {MANIFEST: msgspec.json.encode(manifest, enc_hook=member_of)}
    for number, frame in enumerate(frames, 1):
        parquet = io.BytesIO()
        # The zip does the packing, so that its directory tells what the file unpacks to.
        frame.write_parquet(parquet, compression="uncompressed", statistics=False)
        members[f"{number}.parquet"] = parquet.getvalue()
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, data in members.items():
            # Without a date, the same profiles give the same members.
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)
    return packed.getvalue()


def _with_utf8_paths(profile: Profile) -> Profile:
    """A model's path stays as the system gave it, for the texts to paste. JSON cannot hold that."""
    if profile.model is None:
        return profile
    network = profile.model.network
    network = replace(network, source=network.source.encode(errors="replace").decode())
    return replace(profile, model=replace(profile.model, network=network))


def from_archive(archive: zipfile.ZipFile, require_size: Callable[[int], None]) -> list[Profile]:
    """`require_size` is told the bytes that are needed so far, and raises if they are too many."""
    size_bytes = sum(member.file_size for member in archive.infolist())
    size_bytes += _MANIFEST_FACTOR * archive.getinfo(MANIFEST).file_size
    require_size(size_bytes)

    def frame_in(_: type, member: Any) -> pl.DataFrame:
        nonlocal size_bytes
        data = archive.read(str(member))
        frame = pl.scan_parquet(io.BytesIO(data))
        # Parquet stores a billion equal values in a few bytes.
        cells = frame.select(pl.len()).collect().item() * len(frame.collect_schema())
        size_bytes += _CELL_BYTES * cells
        require_size(size_bytes)
        return frame.collect()

    text = archive.read(MANIFEST)
    version = msgspec.json.decode(text, type=_Version).edgetui_format
    if version > FORMAT_VERSION:
        raise InputError(f"was saved in format {version}; it needs a newer edgetui")
    return msgspec.json.decode(text, type=_Manifest, dec_hook=frame_in).profiles
