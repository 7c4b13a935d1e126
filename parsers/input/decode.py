"""From a stream of bytes, however it was saved, to UTF-8."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Callable
from typing import IO

from ...model import InputError, UnknownFormatError
from .memory import require_memory

MAX_BYTES = 1 << 30
_CHUNK_BYTES = 1 << 22
_SNIFF_BYTES = 1 << 13
_TOO_LARGE = "is larger than the limit of 1 GiB"
_SPREADSHEET = "looks like a spreadsheet workbook; save the sheet as CSV and open that"
# Names near the start of the zip archive of an .xlsx or .ods file.
_WORKBOOK_MARKS = (b"xl/", b"[Content_Types].xml", b"docProps/", b"opendocument.spreadsheet")
# ASCII, and the lines and bars that tables are drawn with.
_PLAIN_TEXT = re.compile(r"[\t-~─-▟]")
_OLD_OFFICE_FILE = b"\xd0\xcf\x11\xe0"


def read_utf8(stream: IO[bytes], size_bytes: int = 0) -> bytes:
    """Read a whole stream, unpacking gzip and recoding UTF-16. Stray bytes are left in."""
    head = stream.read(_SNIFF_BYTES)
    if head.startswith(b"\x1f\x8b"):
        return _gunzip(_read_rest(head, stream.read))
    encoding = _encoding(head)
    if size_bytes > MAX_BYTES:
        raise InputError(_TOO_LARGE)
    require_memory(size_bytes + size_bytes // 4)
    if size_bytes > _CHUNK_BYTES and stream.seekable():
        # One read spares two copies. A file that grows meanwhile is read as it was.
        stream.seek(0)
        return _recode(stream.read(size_bytes), encoding)
    return _recode(_read_rest(head, stream.read), encoding)


def _gunzip(packed: bytes) -> bytes:
    try:
        # Unlike gzip.decompress, GzipFile takes linear time on a file of many members.
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as stream:
            encoding = _encoding(stream.read(_SNIFF_BYTES))
            # Measure first, so that refusing a huge archive takes no memory.
            while stream.read(_CHUNK_BYTES):
                if stream.tell() > MAX_BYTES:
                    raise InputError(f"{_TOO_LARGE} once unpacked")
            require_memory(stream.tell())
            stream.rewind()
            return _recode(_read_rest(b"", stream.read), encoding)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"is a damaged or cut-off gzip file ({error})") from error


def _read_rest(head: bytes, read: Callable[[int], bytes]) -> bytes:
    data = io.BytesIO()
    data.write(head)
    while chunk := read(_CHUNK_BYTES):
        # A pipe does not tell its size, and a growing buffer takes an eighth more at each step.
        require_memory(data.tell() // 4)
        data.write(chunk)
        if data.tell() > MAX_BYTES:
            raise InputError(_TOO_LARGE)
    return data.getvalue()


def _encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    if 0 in head:
        for encoding in ("utf-16-le", "utf-16-be"):
            if len(_PLAIN_TEXT.findall(head.decode(encoding, "replace"))) > 0.8 * len(head) / 2:
                return encoding
    # A serial console drops a few control bytes into good text, so one is no proof.
    controls = sum(map(head.count, (*range(8), *range(14, 27), *range(28, 32))))
    if head.startswith(b"PK\x03\x04") and any(mark in head for mark in _WORKBOOK_MARKS):
        raise UnknownFormatError(_SPREADSHEET)
    if head.startswith(_OLD_OFFICE_FILE):
        raise UnknownFormatError(_SPREADSHEET)
    if controls > 0.05 * len(head) or head.startswith((b"PK\x03\x04", b"%PDF", b"\x89PNG")):
        raise UnknownFormatError("is a binary file; edgetui reads text, CSV and JSON reports")
    return "utf-8"


def _recode(data: bytes, encoding: str) -> bytes:
    if encoding != "utf-8":
        require_memory(3 * len(data))
        data = data.decode(encoding, errors="replace").encode()
    return data.removeprefix(codecs.BOM_UTF8)
