"""One input file, offered to parsers as bytes, mended lines or JSON. Each form is made once."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import orjson
import polars as pl

from ...model import InputError
from . import jsontext
from .mend import mend

_JSON_START = re.compile(rb"\s{0,200}" + jsontext.START.encode())
_EXCERPT_BYTES = 1 << 18


class Line(NamedTuple):
    number: int
    text: str


class Document:
    """The content of a file. It does not know the file's name, so no parser can go by that."""

    def __init__(self, data: bytes, progress: Callable[[float], None] | None = None) -> None:
        #: UTF-8, apart from stray bytes.
        self.data = data
        self._progress = progress

    def report(self, fraction: float) -> None:
        """Tell whoever waits how far a long parse has come."""
        if self._progress:
            self._progress(fraction)

    @cached_property
    def starts_as_json(self) -> bool:
        return _JSON_START.match(self.data) is not None

    def excerpt(self) -> "Document | None":
        """The first and last lines of a long text, where a tool's headers and totals stand."""
        if self.starts_as_json or len(self.data) < 10 * _EXCERPT_BYTES:
            return None
        head, tail = self.data[:_EXCERPT_BYTES], self.data[-_EXCERPT_BYTES:]
        return Document(head.rpartition(b"\n")[0] + b"\n" + tail.partition(b"\n")[2])

    @property
    def plain(self) -> str:
        """The text as it was saved, with no mending."""
        return self.data.decode(errors="replace")

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The mended lines, as columns `line` and `text`."""
        return mend(self.data)

    @cached_property
    def lines(self) -> list[Line]:
        """The mended lines, for a parser that walks them."""
        return [Line(*row) for row in self.frame.iter_rows()]

    @cached_property
    def text(self) -> str:
        """The mended lines as one string."""
        return "\n".join(self.frame["text"].to_list())

    def has(self, pattern: str) -> bool:
        """Whether a mended line matches. Patterns here are polars': linear, no look-around."""
        return self.frame["text"].str.contains(pattern).any()

    def grep(self, pattern: str) -> list[Line]:
        """The mended lines that match."""
        found = self.frame.filter(pl.col("text").str.contains(pattern))
        return [Line(*row) for row in found.iter_rows()]

    def first(self, pattern: str) -> str | None:
        """The first group of the first match in any mended line."""
        lines = self.frame.filter(pl.col("text").str.contains(pattern))
        found = lines.head(1)["text"].str.extract(pattern)
        return found[0] if len(found) else None

    def has_keys(self, *keys: str) -> bool:
        """Whether all these JSON keys occur. Unlike decoding, this works on a cut-off file."""
        if not all(key.encode() in self.data for key in keys):
            return False
        patterns = [f'"{re.escape(key)}" ?:' for key in keys]
        if self.starts_as_json:
            return all(re.search(pattern.encode(), self.data) for pattern in patterns)
        return all(map(self.has, patterns))

    @cached_property
    def json_values(self) -> list[Any]:
        """Every top-level JSON value. Raises InputError, with the position, if one is broken."""
        try:
            whole = orjson.loads(self.data) if self.starts_as_json else None
        except orjson.JSONDecodeError:
            whole = None
        values = [whole] if whole else list(jsontext.find_values(self.text))
        jsontext.check_depth(values)
        return values

    def json_with(self, key: str) -> dict[str, Any]:
        """The first top-level JSON object that has this key."""
        for value in self.json_values:
            if hasattr(value, "keys") and key in value:
                return value
        raise InputError(f'no JSON object has "{key}" at its top level; is the start cut off?')
