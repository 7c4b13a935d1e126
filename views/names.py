"""Shorten the names in a column with one ellipsis, so that each stays distinct, mostly by its end.

/model.22/cv2.0/cv2.0.1/conv/Conv    …/cv2.0.1/conv/Conv
"""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

from rich.cells import cell_len

from .cells import cut

_WORD_START = re.compile(r"(?<=[/._\s;,+:-])[^/._\s;,+:-]")
_MAX_CHARS = 600
#: Of the names that start or end alike, only so many are looked at; in a huge table, fewer.
_MAX_RIVALS, _RIVALS_IF_HUGE, _HUGE = 200, 8, 5000
_AFTER_ANY_TEXT = "\U0010ffff"

#: What stands before the ellipsis, and what after it.
_Form = tuple[str, str]


class NameShortener:
    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(set(names))

    def shorten(self, name: str, width: int) -> str:
        is_too_long = len(name) <= _MAX_CHARS and cell_len(name) > width
        # TFLite names a fused operator after all its parts, and the first says most.
        first, is_fused, _ = name.partition(";")
        if is_too_long and is_fused and len(_starting_with(self._names, f"{first};")) == 1:
            fits = cell_len(first) + 2 <= width
            return f"{first};…" if fits else self._first_parts.shorten(first, width)
        forms = _forms(name, width) if is_too_long else []
        if not forms:
            return cut(name, width)
        best = min(forms, key=self._count_names)
        # Where the last part fills the room and is the same in many, the path says more.
        path = name[: name.rfind("/") + 1]
        is_path_distinct = cell_len(path) < width and len(_starting_with(self._names, path)) == 1
        return f"{path}…" if is_path_distinct and self._count_names(best) > 1 else "…".join(best)

    def _count_names(self, form: _Form) -> int:
        """How many names this form could stand for."""
        head, tail = form
        starting = _starting_with(self._names, head)
        ending = _starting_with(self._backwards, tail[::-1])
        limit = _MAX_RIVALS if len(self._names) < _HUGE else _RIVALS_IF_HUGE
        if len(starting) < len(ending):
            return sum(self._names[at].endswith(tail) for at in starting[:limit])
        return sum(self._backwards[at].endswith(head[::-1]) for at in ending[:limit])

    @cached_property
    def _first_parts(self) -> "NameShortener":
        return NameShortener(name.partition(";")[0] for name in self._names)

    @cached_property
    def _backwards(self) -> list[str]:
        return sorted(name[::-1] for name in self._names)


def shortened(name: str, width: int) -> str:
    """One name that stands alone."""
    return NameShortener([name]).shorten(name, width)


def _starting_with(texts: list[str], start: str) -> range:
    return range(bisect_left(texts, start), bisect_left(texts, start + _AFTER_ANY_TEXT))


def _forms(name: str, width: int) -> list[_Form]:
    """The forms that fit, the most readable first: those with whole parts of the path."""
    slashes = [at for at, char in enumerate(name.rstrip("/")) if char == "/" and at]
    words = [found.start() for found in _WORD_START.finditer(name) if found.start() > 1]
    if slashes and cell_len(name[slashes[-1] :]) < width:
        whole_parts = _fitting(name, [at + 1 for at in slashes], slashes, width)
        tails = sorted({*slashes, *(at for at in words if at <= slashes[-1])})
        return whole_parts + _fitting(name, words, tails, width)
    forms = _fitting(name, words, words, width)
    # A form that leaves much of its room empty says less than a cut through a word.
    forms = [form for form in forms if cell_len("".join(form)) >= width * 2 // 3]
    return sorted(forms, key=lambda form: abs(len(form[0]) - len(form[1])))


def _fitting(name: str, heads: list[int], tails: list[int], width: int) -> list[_Form]:
    """For no head and for each of these, the longest tail that fits beside it."""
    forms: list[_Form] = []
    for end in (0, *(at for at in heads if at < width)):
        room = width - 1 - cell_len(name[:end])
        fitting = (at for at in tails if at >= len(name) - room and cell_len(name[at:]) <= room)
        if (start := next(fitting, 0)) > end:
            forms.append((name[:end], name[start:]))
    return forms
