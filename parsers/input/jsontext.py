"""Find and decode the JSON in a text, with the position of whatever is wrong."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import Any

from ...model import InputError

_CONTAINERS = frozenset((dict, list))
MAX_DEPTH = 200
_TOO_DEEP = f"JSON is nested deeper than the limit of {MAX_DEPTH} levels"
#: How a report's JSON begins: an object with a key, or an array of objects.
START = r'(?:\[\s{0,200})?\{\s{0,200}"'
_START = re.compile(START)
_MAX_FALSE_STARTS = 100
_MAX_PIECES = 200


def find_values(text: str) -> Iterator[Any]:
    """Yield each JSON value that stands in a text, passing over the prose around them."""
    return (value for value, _, _ in _placed_values(text))


def pieces(text: str) -> list[tuple[int, str]]:
    """Each JSON value and each stretch of other text, with the number of lines before it.

    A broken value reaches to the end. A text of very many values is one report, and one piece.
    """
    bounds = [0]
    with suppress(InputError):
        for _, start, end in islice(_placed_values(text), _MAX_PIECES):
            bounds += (start, end)
    if len(bounds) > 2 * _MAX_PIECES:
        return [(0, text)]
    spans = pairwise([*bounds, len(text)])
    return [
        (text.count("\n", 0, start), text[start:end])
        for start, end in spans
        if text[start:end].strip()
    ]


def _placed_values(text: str) -> Iterator[tuple[Any, int, int]]:
    # Unlike orjson, the standard decoder can stop at the end of a value, and accepts NaN.
    decoder = json.JSONDecoder(strict=False)
    position = false_starts = 0
    while false_starts < _MAX_FALSE_STARTS and (start := _START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, start.start())
        except RecursionError:
            raise InputError(_TOO_DEEP) from None
        except json.JSONDecodeError as error:
            # A few broken characters in mid-sentence are prose. Anything more is the report,
            # and going on would mistake its inner objects for whole files.
            opens_line = not text[max(start.start() - 1, 0) : start.start()].strip("\n")
            if opens_line or error.pos - start.start() > 200:
                raise InputError(_describe(error)) from error
            position, false_starts = max(error.pos, start.end()), false_starts + 1
        except ValueError as error:
            raise InputError("JSON holds a number with thousands of digits") from error
        else:
            yield value, start.start(), position


def check_depth(value: Any) -> None:
    """Refuse a value that later code could not walk or print."""
    level: list[Any] = [value]
    for _ in range(MAX_DEPTH):
        level = [child for item in level for child in _inside(item) if type(child) in _CONTAINERS]
        if not level:
            return
    raise InputError(_TOO_DEEP)


def _inside(item: Any) -> Any:
    return item.values() if hasattr(item, "values") else item


def _describe(error: json.JSONDecodeError) -> str:
    rest = error.doc[error.pos :].strip()
    unfinished = len(rest) < 6 and not rest.endswith(("}", "]"))
    cut = "\n" not in rest and (unfinished or error.msg.startswith("Unterminated"))
    position = f"line {error.lineno}, column {error.colno}"
    if cut:
        return f"JSON is cut off at {position}; save or copy the whole file again"
    return f"JSON is broken at {position}: {error.msg.removesuffix(' at').lower()}"
