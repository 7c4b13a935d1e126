"""From a stream, packed or not, to its bytes; and from those to UTF-8."""

import gzip
import io
import json
import re
import zlib
from typing import IO

from ...model import InputError
from .memory import require_memory

MAX_BYTES = 1 << 30
_CHUNK_BYTES = 1 << 22
_TOO_LARGE = "is larger than the limit of 1 GiB"
# What a serial port receives while the board resets. In UTF-16 and 32, more zeros would follow.
_RESET_NOISE = re.compile(rb"[\x00\x80-\xfd\xff]{0,64}\x00(?=[^\x00]{4})")


def read_bytes(stream: IO[bytes], size_bytes: int = 0) -> bytes:
    """Read a whole stream, and unpack it if it is gzip."""
    if size_bytes > MAX_BYTES:
        raise InputError(_TOO_LARGE)
    require_memory(size_bytes + size_bytes // 4)
    # One read spares two copies. A file that grows meanwhile is read as it was.
    data = stream.read(size_bytes) if size_bytes > _CHUNK_BYTES else _read_in_chunks(stream)
    return _gunzip(data) if data.startswith(b"\x1f\x8b") else data


def as_utf8(data: bytes) -> bytes:
    """Stray bytes in UTF-8 are left in."""
    if noise := _RESET_NOISE.match(data):
        data = data[noise.end() :]
    encoding = json.detect_encoding(data)
    if encoding == "utf-8":
        return data
    require_memory(3 * len(data))
    return data.decode(encoding, errors="replace").encode()


def require_unpacked_size(size_bytes: int) -> None:
    if size_bytes > MAX_BYTES:
        raise InputError(f"{_TOO_LARGE} once unpacked")
    require_memory(size_bytes)


def _gunzip(packed: bytes) -> bytes:
    try:
        # Unlike gzip.decompress, GzipFile takes linear time on a file of many members.
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
            # Measure first, so that refusing a huge archive takes no memory.
            while stream.read(_CHUNK_BYTES) and stream.tell() <= MAX_BYTES:
                pass
            require_unpacked_size(stream.tell())
            stream.rewind()
            return _read_in_chunks(stream)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"is a damaged or cut-off gzip file ({error})") from error


def _read_in_chunks(stream: IO[bytes] | gzip.GzipFile) -> bytes:
    data = io.BytesIO()
    while chunk := stream.read(_CHUNK_BYTES):
        # A pipe does not tell its size, and a growing buffer takes an eighth more at each step.
        require_memory(data.tell() // 4)
        data.write(chunk)
        if data.tell() > MAX_BYTES:
            raise InputError(_TOO_LARGE)
    return data.getvalue()
