"""How far a line that is no row fits the pattern for rows."""

import re
from typing import NamedTuple

import polars as pl

# An escaped sign, a class, an opening bracket with its name, or a closing one with its repeats.
_TOKEN = re.compile(
    r"\\.|\[\^?\]?(?:\[:\w+:\]|\\.|[^\]\\])*\]|\((?:\?P?<(?P<name>\w+)>)?"
    r"|\)(?:[?*+]|\{[0-9,]+\})?\??|\|",
    re.DOTALL,
)
_REST_CHARS = 24


class NearMiss(NamedTuple):
    #: The share of the pattern's groups that fit.
    share: float
    #: Such as: fits up to op, but not at "12O 3.5".
    text: str


def near_misses(texts: pl.Series, patterns: list[str]) -> list[NearMiss | None]:
    """For each text, by the pattern that it fits furthest."""
    found: list[NearMiss | None] = [None] * len(texts)
    for pattern in patterns:
        starts = _starts(pattern)
        for count, (name, start) in enumerate(starts, 1):
            fitted: list[str | None] = texts.str.extract(start, 0).to_list()
            for at, (text, piece) in enumerate(zip(texts, fitted, strict=True)):
                best = found[at]
                if piece and (best is None or count / len(starts) > best.share):
                    rest = text.partition(piece)[2].strip()[:_REST_CHARS]
                    where = f'not at "{rest}"' if rest else "ends there"
                    found[at] = NearMiss(count / len(starts), f"fits up to {name}, but {where}")
    return found


def _starts(pattern: str) -> list[tuple[str, str]]:
    """The pattern up to the end of each outermost bracket that has a named group, by that name."""
    starts: list[tuple[str, str]] = []
    depth, name = 0, None
    for token in _TOKEN.finditer(pattern):
        if token[0].startswith("("):
            depth, name = depth + 1, name or token["name"]
        elif token[0].startswith(")"):
            depth -= 1
            if depth == 0 and name:
                starts.append((name, pattern[: token.end()]))
                name = None
        elif token[0] == "|" and depth == 0:
            return []
    return [(name, start) for name, start in starts if _compiles(start)]


def _compiles(pattern: str) -> bool:
    """A comment in a pattern can hold brackets."""
    return pl.Series([""]).str.contains(pattern, strict=False).count() == 1
