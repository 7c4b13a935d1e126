"""Helpers for names and other short texts."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

_MAX_CHARS = 80
#: Builds of one name get that of their file or folder after it.
_WITH_ITS_PLACE = re.compile(r"(.{1,200}) \(([^()]{0,200}[^()0-9][0-9]{0,20})\)")


def shared_start(texts: Collection[str]) -> str:
    """The longest text with which all of these start."""
    first, last = min(texts), max(texts)
    pairs = enumerate(zip(first, last, strict=False))
    return first[: next((at for at, (a, b) in pairs if a != b), len(first))]


def in_a_sentence(name: str) -> str:
    """A name that is short enough for a message. Of a fused operator's parts, the first."""
    first, is_fused, _ = name.partition(";")
    name = f"{first};…" if is_fused and first else name
    return name if len(name) <= _MAX_CHARS else f"{name[: _MAX_CHARS - 1]}…"


def build_labels(names: Sequence[str]) -> list[str]:
    """`net (int8)` is shown as `int8` where all builds are of `net`, and so is `net (net_int8)`."""
    matches = [_WITH_ITS_PLACE.fullmatch(name) for name in names]
    is_one_model = len(names) > 1 and len({found and found[1] for found in matches}) == 1
    labels = [
        found[2] if found and (is_one_model or found[2].startswith(found[1])) else name
        for name, found in zip(names, matches, strict=True)
    ]
    counts = Counter(labels)
    return [one if counts[one] == 1 else name for name, one in zip(names, labels, strict=True)]


def printable(text: str) -> str:
    """The text without control characters, which a terminal would obey."""
    return text if text.isprintable() else "".join(filter(str.isprintable, text))
