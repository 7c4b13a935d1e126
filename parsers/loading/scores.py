"""Give each build a figure that no report has, such as its mAP, from the user's table.

| Model | Params (M) | mAP@640 |
|---|---|---|
| YOLOv5s* | 7.2 | 37.4 |
"""

import csv
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from ...model import InputError, Profile
from ...model.names import build_labels, printable
from ..input import to_number
from ..input.decode import as_utf8, read_bytes

_SEPARATORS = "|\t;,"
_SCORE_WORDS = r"(?i)\b(?:m?ap|acc(?:uracy)?|top.?[15]|f1|m?iou|auc|psnr|ssim|score)(?![a-z])"
_ERROR_WORDS = (
    r"(?i)↓|(?<![a-z])(?:[wce]er|err(?:ors?)?|loss|drop|perplexity|ppl|r?mse|mae|fid|lpips|nme|epe)"
    r"(?![a-z])"
)
#: Markdown's links, and the HTML tags that tables in a README have.
_LINK, _TAG = r"\[([^][]*)\]\([^()]*\)", r"</?(?:br|su[bp]|b|i) ?/?>"
_MODEL_ENDINGS = r"\.(?:onnx|tflite|rknn|pte?|pth|keras|h5|xml|engine)$"
_MAX_LINES, _MAX_NAMED = 5000, 6


class _Table(NamedTuple):
    headings: list[str]
    #: The first cell of a row is the name of its build.
    rows: list[list[str]]


class _Builds:
    """Finds the build that a cell names."""

    def __init__(self, profiles: Sequence[Profile]) -> None:
        self.names = [profile.name for profile in profiles]
        spellings = zip((*build_labels(self.names), *self.names), self.names * 2, strict=True)
        self._by_key = {_key(spelling): name for spelling, name in spellings}

    def named_by(self, cell: str) -> str | None:
        key = _key(cell)
        return self._by_key.get(key) or self._by_key.get(re.sub(_MODEL_ENDINGS, "", key))


def with_scores(profiles: Sequence[Profile], spec: str) -> tuple[list[Profile], list[str]]:
    """`spec` is TABLE or TABLE::HEADING. A - or + before the heading says which way is better.

    Also returns the names of each side that have no match, as ends of sentences about the table.
    Raises InputError.
    """
    path, _, wanted = (spec, "", "") if os.path.lexists(spec) else spec.partition("::")
    builds = _Builds(profiles)
    try:
        table = _table_in(Path(path), builds)
        column = _column(table, wanted.lstrip("-+").strip())
        scores = _scores(table, column, builds)
    except InputError as error:
        raise InputError(error.cause, path) from error
    heading = table.headings[column]
    is_error = bool(re.search(_ERROR_WORDS, heading)) and "↑" not in heading
    is_cost = wanted.startswith("-") or (is_error and not wanted.startswith("+"))
    scored = [_with_score(one, scores.get(one.name), heading, is_cost) for one in profiles]
    return scored, _notes(table, column, builds, scores)


def _notes(table: _Table, column: int, builds: _Builds, scores: dict[str, float]) -> list[str]:
    heading = table.headings[column]
    cells = {builds.named_by(row[0]): row[column].strip("-–— ") for row in table.rows}
    unscored = [name for name in builds.names if name not in scores]
    unmatched = {
        f"has no plain number as the {heading} of": [
            f'{name} ("{cells[name][:20]}")' for name in unscored if cells.get(name)
        ],
        f"has no {heading} for": [name for name in unscored if not cells.get(name)],
        "matches no build with": [row[0] for row in table.rows if not builds.named_by(row[0])],
    }
    return [f"{what} {_listed(own)}" for what, own in unmatched.items() if own]


def _with_score(profile: Profile, score: float | None, heading: str, is_cost: bool) -> Profile:
    if score is None:
        return profile
    facts = {
        "score": score,
        "score_of": heading,
        "score_is_better": "lower" if is_cost else "higher",
    }
    stated = replace(profile.stated, score=score, score_label=heading, score_is_cost=is_cost)
    return replace(profile, facts={**profile.facts, **facts}, stated=stated)


def _key(name: str) -> str:
    """Without letter case, Markdown's emphasis and the sign of a footnote."""
    return name.strip("*`†‡ ").casefold()


def _listed(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MAX_NAMED} more" if len(names) > _MAX_NAMED else ""
    return ", ".join(name[:60] for name in names[:_MAX_NAMED]) + more


def _table_in(path: Path, builds: _Builds) -> _Table:
    """The first table that names one of the builds."""
    try:
        with path.open("rb") as stream:
            text = as_utf8(read_bytes(stream)).decode(errors="replace")
    except (OSError, ValueError) as error:
        raise InputError((getattr(error, "strerror", None) or str(error)).lower()) from error
    lines = [line[:2000] for line in text.splitlines()[:_MAX_LINES] if line.strip("|-: \t;,")]
    for separator in _SEPARATORS:
        rows = [_cells(line, separator) for line in lines]
        for start, row in enumerate(rows):
            place = next((at for at, cell in enumerate(row) if builds.named_by(cell)), None)
            if place is not None and len(row) > 1 and (table := _around(rows, start, place)):
                return table
    raise InputError(f"has no table with a heading row that names a build: {_listed(builds.names)}")


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip().strip("|") if separator == "|" else line
    (cells,) = csv.reader([line.replace("\0", "")], delimiter=separator, skipinitialspace=True)
    texts = (re.sub(_TAG, " ", re.sub(_LINK, r"\1", printable(cell))) for cell in cells)
    return [" ".join(text.split()) for text in texts]


def _around(rows: list[list[str]], inside: int, name_place: int) -> _Table | None:
    """Its heading row is the nearest one above that has no number."""
    width = len(rows[inside])
    above = takewhile(lambda at: len(rows[at]) == width, range(inside - 1, -1, -1))
    start = next((at for at in above if _is_heading(rows[at], rows[inside])), None)
    if start is None:
        return None
    found = takewhile(lambda row: len(row) == width, rows[start:])
    headings, *body = (
        [row[name_place], *row[:name_place], *row[name_place + 1 :]] for row in found
    )
    return _Table(headings, body)


def _is_heading(row: list[str], below: list[str]) -> bool:
    above_values = (cell for cell, value in zip(row[1:], below[1:], strict=True) if value)
    has_blank = any(not cell.strip("-–— ") for cell in above_values)
    return not has_blank and all(_number(cell) is None for cell in row)


def _number(cell: str) -> float | None:
    """`1,234` could be a thousand or one, and so is no number. Of `43.1 ± 0.2`, the mean counts."""
    plain = cell.partition("±")[0].strip("*`†‡ ").removesuffix("%").strip()
    if re.fullmatch(r"-?(?:0,[0-9]+|[0-9]+,(?:[0-9]{1,2}|[0-9]{4,}))", plain):
        plain = plain.replace(",", ".")
    return to_number(plain)


def _column(table: _Table, wanted: str) -> int:
    columns = range(1, len(table.headings))
    numeric = [at for at in columns if any(_number(row[at]) is not None for row in table.rows)]
    words = {at: table.headings[at].casefold() for at in numeric}
    if wanted:
        found = [at for at in numeric if words[at] == wanted.casefold()]
        found = found or [at for at in numeric if words[at].startswith(wanted.casefold())]
    else:
        known = (_SCORE_WORDS, _ERROR_WORDS)
        by_words = ([at for at in numeric if re.search(one, words[at])] for one in known)
        found = next(filter(None, by_words), numeric)
    if len(found) == 1:
        return found[0]
    if not numeric:
        raise InputError("has no column of plain numbers beside the builds' names")
    choices = _listed([table.headings[at] for at in found or numeric])
    cause = f'has no column "{wanted}"' if not found else "has several columns that could be it"
    raise InputError(f"{cause}; add ::HEADING with one of {choices}")


def _scores(table: _Table, column: int, builds: _Builds) -> dict[str, float]:
    cells = [row[column] for row in table.rows if _number(row[column]) is not None]
    fractions = [cell for cell in cells if "%" not in cell and 0 < (_number(cell) or 0) < 1]
    if fractions and any("%" in cell for cell in cells):
        heading = table.headings[column]
        raise InputError(f"has {heading} in percent, but {fractions[0][:20]} without a % sign")
    scores: dict[str, float] = {}
    for row in table.rows:
        name, score = builds.named_by(row[0]), _number(row[column])
        if name and score is not None and scores.setdefault(name, score) != score:
            raise InputError(f"has two figures of {table.headings[column]} for {row[0][:60]}")
    return scores
