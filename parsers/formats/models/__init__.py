"""Model files: ONNX and TFLite. Their packages are an extra, imported only when a model opens."""

import mmap
import os
import re
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from ....model import InputError, Network
from ....model.errors import cause_of

_KINDS = {".onnx": "onnx", ".tflite": "tflite"}
_PACKAGES = ("onnx", "google", "tflite", "flatbuffers", "numpy")
# An ONNX file starts with its IR version, and then its producer or its graph.
_ONNX_START = re.compile(rb"\x08[\x01-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]")


def kind_of(path: Path) -> str | None:
    """`onnx` or `tflite`, by the file's first bytes; a damaged one goes by its ending."""
    try:
        if not path.is_file():
            return None
        with path.open("rb") as stream:
            head = stream.read(64)
    except OSError:
        return None
    if head[4:8] == b"TFL3":
        return "tflite"
    if _ONNX_START.match(head):
        return "onnx"
    is_text = head.decode(errors="replace").replace("\n", "").replace("\r", "").isprintable()
    return None if is_text else _KINDS.get(path.suffix.lower())


def read(path: Path) -> Network:
    """The graph of a model file. The file is mapped, so its weights never leave the disk."""
    try:
        with path.open("rb") as stream:
            kind = kind_of(path)
            if kind is None or not os.fstat(stream.fileno()).st_size:
                raise InputError(_not_a_model(stream.read(40)))
            content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
    except OSError as error:
        raise InputError(cause_of(error)) from error
    try:
        reader = import_module(f".{kind}_model", __package__)
    except ModuleNotFoundError as error:
        if (error.name or "").partition(".")[0] not in _PACKAGES:
            raise
        raise InputError(
            "is a model file, which needs the extra edgetui[models]; in a clone of edgetui, run "
            "pip install '.[models]'"
        ) from error
    network: Network = reader.read(content)
    if not network.nodes:
        raise InputError("is a model without operators")
    return replace(network, source=str(path))


def size_with_weights(path: Path) -> int:
    """The bytes of a model's file, and of the files in which it keeps its weights."""
    others = [path.with_suffix(".bin")] if path.suffix == ".xml" else []
    if kind_of(path) == "onnx":
        with path.open("rb") as stream:
            content = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        reader = import_module(".onnx_model", __package__)
        others = [path.parent / name for name in reader.external_files(content)]
    return sum(one.stat().st_size for one in (path, *others) if one.is_file())


def _not_a_model(head: bytes) -> str:
    if head.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the model itself; run git lfs pull"
    return "is neither an ONNX nor a TFLite model" if head else "is empty"
