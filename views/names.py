"""Shorten the names in a column so that each stays distinct, mostly by its end.

/model.22/cv2.0/cv2.0.1/conv/Conv    …/cv2.0.1/conv/Conv
"""

import re
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

from rich.cells import cell_len

from .cells import cut, cut_end

_WORD_START = re.compile(r"(?<=[/._\s;,+:-])[^/._\s;,+:-]")
_MAX_CHARS, _MIN_PART_CHARS = 600, 4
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
            start = cut_end(name, width)
            is_known_by_start = " " in start and len(_starting_with(self._names, start[:-1])) == 1
            return start if is_known_by_start else self._cut_apart(name, width) or cut(name, width)
        best = min(forms, key=lambda form: len(self._names_like(form)))
        rivals = [one for one in self._names_like(best) if one != name]
        if not rivals:
            return "…".join(best)
        # Where the last part fills the room and is the same in many, the path says more.
        path = name[: name.rfind("/") + 1]
        is_path_distinct = cell_len(path) < width and len(_starting_with(self._names, path)) == 1
        if is_path_distinct:
            return f"{path}…"
        rivals = [one for one in self._names_like(("", name[len(path) :])) if one != name] or rivals
        return _telling_parts(name, rivals, width) or self._cut_apart(name, width) or "…".join(best)

    def _cut_apart(self, name: str, width: int) -> str | None:
        """Cut through a word, as near to the middle as leaves the name unlike all others."""
        if not (name.isascii() and 1 < width < len(name) <= _MAX_CHARS):
            return None
        for head in sorted(range(width), key=lambda cells: abs(cells - (width - 1) // 2)):
            form = name[:head], name[len(name) - (width - 1 - head) :]
            if set(self._names_like(form)) <= {name}:
                return "…".join(form)
        return None

    def _names_like(self, form: _Form) -> list[str]:
        """The names that this form could stand for."""
        head, tail = form
        starting = _starting_with(self._names, head)
        ending = _starting_with(self._backwards, tail[::-1])
        limit = _MAX_RIVALS if len(self._names) < _HUGE else _RIVALS_IF_HUGE
        if len(starting) < len(ending):
            names = (self._names[at] for at in starting[:limit])
        else:
            names = (self._backwards[at][::-1] for at in ending[:limit])
        return [name for name in names if name.startswith(head) and name.endswith(tail)]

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


def _telling_parts(name: str, rivals: list[str], width: int) -> str | None:
    """Only the parts of a path that tell it from its rivals, where no one ellipsis can."""
    parts = name.strip("/").split("/")
    others = [set(rival.split("/")) for rival in rivals]
    kept: set[int] = set()
    while others:
        # Of equally telling parts the last is taken, which often repeats those before it.
        at = min(reversed(range(len(parts))), key=lambda n: sum(parts[n] in one for one in others))
        if at in kept:
            return None
        kept.add(at)
        others = [one for one in others if parts[at] in one]
    longest = max(map(len, parts))
    if cell_len(_joined(parts, kept, longest)) > width:
        # A part that is still too long keeps its end, which has its numbers.
        texts = (_joined(parts, kept, cells) for cells in range(longest, _MIN_PART_CHARS - 1, -1))
        return next((text for text in texts if cell_len(text) <= width), None)
    for at in reversed(range(len(parts))):
        if cell_len(_joined(parts, kept | {at}, longest)) <= width:
            kept.add(at)
    return _joined(parts, kept, longest)


def _joined(parts: list[str], shown: set[int], cells: int) -> str:
    text = ""
    for at in sorted(shown):
        is_whole = len(parts[at]) <= cells and (at - 1 in shown or at == 0)
        text += ("/" if is_whole else "…") + parts[at][-cells:]
    return text.removeprefix("/") + ("" if len(parts) - 1 in shown else "…")


def _forms(name: str, width: int) -> list[_Form]:
    """The forms that fit, the most readable first: those with whole parts of the path."""
    slashes = [at for at, char in enumerate(name.rstrip("/")) if char == "/" and at]
    words = [found.start() for found in _WORD_START.finditer(name) if found.start() > 1]
    if slashes and cell_len(name[slashes[-1] :]) < width:
        whole_parts = _fitting(name, [at + 1 for at in slashes], slashes, width)
        tails = sorted({*slashes, *(at for at in words if at <= slashes[-1])})
        return whole_parts + _fitting(name, words, tails, width)
    if " " in name:
        # The first word stays whole, and a number that is cut from its word has lost its sense.
        later = [at for at in words if at > name.index(" ")]
        forms = _fitting(name, later, [at for at in later if not name[at].isdigit()], width)
        return [form for form in forms if form[0]]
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
