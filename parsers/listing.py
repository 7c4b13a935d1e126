"""Which files of a folder are reports, by a look at the start of each."""

import io
from pathlib import Path

from ..model import FileError
from .bugs import bugs_reported
from .detect import detect, marked_formats
from .formats import models
from .input import Document
from .input.decode import as_utf8, read_bytes

_LOOKED_AT_BYTES = 1 << 20


def format_of(path: Path) -> str | None:
    """The name of a file's format; `model` for a model, and None for anything else."""
    if models.kind_of(path):
        return "model"
    try:
        with path.open("rb") as stream:
            start = stream.read(_LOOKED_AT_BYTES)
    except OSError:
        return None
    if path.suffix == ".edgetui":
        return "edgetui"
    try:
        with bugs_reported():
            if len(start) < _LOOKED_AT_BYTES:
                entries = detect(Document(as_utf8(read_bytes(io.BytesIO(start)))))
            else:
                # The start of a long file is no whole JSON, so its marker words must do.
                entries = marked_formats(Document(start))
    except FileError:
        return None
    return entries[0].name if entries else None
