"""One input file, offered to parsers as bytes, cleaned lines or JSON. Each form is made once."""

import re
from collections.abc import Callable, Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import orjson
import polars as pl

from ...model import InputError
from ...model.parallel import matches
from . import jsontext
from .cleaning import clean, split_lines
from .memory import memory_for_text
from .values import as_object

_JSON_START = re.compile(rb"\s{0,200}" + jsontext.START.encode())
_EXCERPT_BYTES = 1 << 18


class Line(NamedTuple):
    number: int
    text: str


class Document:
    """The content of a file, or some of its lines. No parser can go by the file's name."""

    def __init__(
        self,
        data: bytes,
        progress: Callable[[float], None] | None = None,
        headings: Mapping[str, str] | None = None,
    ) -> None:
        #: By column, the heading that the user has named for it.
        self.headings = headings or {}
        self._saved: bytes | None = data
        self._progress = progress
        #: Whether the last line of the file is here, and has no newline.
        self.lacks_final_newline = not data.endswith((b"\n", b"\r"))

    def with_lines(self, lines: pl.DataFrame) -> "Document":
        """A document of these cleaned lines, which keep their numbers."""
        other = Document(b"", self._progress, self.headings)
        other._saved, other.frame = None, lines
        reaches_end = lines.height > 0 and other.last_line == self.last_line
        other.lacks_final_newline = self.lacks_final_newline and reaches_end
        return other

    def __getitem__(self, positions: slice) -> "Document":
        """Some of the lines, by their positions in `frame`."""
        return self.with_lines(self.frame[positions])

    def report(self, fraction: float) -> None:
        """Tell whoever waits how far a long parse has come."""
        if self._progress:
            self._progress(fraction)

    @cached_property
    def data(self) -> bytes:
        """The file as UTF-8, apart from stray bytes; or the text, if this is not a whole file."""
        return self.text.encode() if self._saved is None else self._saved

    @cached_property
    def starts_as_json(self) -> bool:
        return _JSON_START.match(self.data) is not None

    @cached_property
    def memory_needed(self) -> int:
        """The most bytes that reading this as text takes."""
        return memory_for_text(self.data)

    def excerpt(self) -> "Document | None":
        """The first and last lines of a long text, where a tool's headers and totals stand."""
        if len(self.data) < 10 * _EXCERPT_BYTES:
            return None
        head, tail = self.data[:_EXCERPT_BYTES], self.data[-_EXCERPT_BYTES:]
        return Document(head + b"\n" + tail, headings=self.headings)

    @property
    def saved_lines(self) -> list[str]:
        """The lines as they were saved; none if this is a slice or a repaired copy."""
        return self._saved.decode(errors="replace").split("\n") if self._saved else []

    @cached_property
    def raw_lines(self) -> pl.DataFrame:
        """The lines as a terminal showed them, with their prefixes and trailing spaces."""
        return self.frame if self._saved is None else split_lines(self._saved)

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The cleaned lines, as columns `line` and `text`."""
        return clean(self.raw_lines, self.data)

    @cached_property
    def lines(self) -> list[Line]:
        """The cleaned lines, for a parser that walks them."""
        return _as_lines(self.frame)

    @cached_property
    def text(self) -> str:
        """The cleaned lines as one string."""
        return "\n".join(self.frame["text"].to_list())

    @property
    def last_line(self) -> int:
        return self.frame["line"][-1] if self.frame.height else 0

    def has(self, pattern: str) -> bool:
        """Whether a cleaned line matches. Patterns here are polars': linear, no look-around."""
        return matches(self.frame["text"], pattern).any()

    def positions(self, pattern: str) -> list[int]:
        """Where in `frame` the lines that match are."""
        return matches(self.frame["text"], pattern).arg_true().to_list()

    def sections(self, heading: str) -> list["Document"]:
        """One document from each line that matches up to the next."""
        bounds = [*self.positions(heading), self.frame.height]
        return [self[start:stop] for start, stop in pairwise(bounds)]

    def split(self, opening: str) -> list["Document"]:
        """Like `sections`, but with the lines before the first match as a document too."""
        bounds = [0, *self.positions(opening), self.frame.height]
        return [self[start:stop] for start, stop in pairwise(bounds) if stop > start]

    def grep(self, pattern: str, limit: int | None = None) -> list[Line]:
        """The cleaned lines that match."""
        found = self.frame.filter(matches(self.frame["text"], pattern))
        return _as_lines(found[:limit])

    def find_all(self, pattern: str) -> list[str]:
        """The first group of the first match in each cleaned line."""
        found = self.frame.filter(matches(self.frame["text"], pattern))
        return found["text"].str.extract(pattern).drop_nulls().to_list()

    def first(self, pattern: str) -> str | None:
        return next(iter(self.find_all(pattern)), None)

    def last(self, pattern: str) -> str | None:
        return next(reversed(self.find_all(pattern)), None)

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
            if key in as_object(value):
                return value
        raise InputError(f'no JSON object has "{key}" at its top level; is the start cut off?')


def _as_lines(frame: pl.DataFrame) -> list[Line]:
    return list(map(Line, frame["line"].to_list(), frame["text"].to_list()))
