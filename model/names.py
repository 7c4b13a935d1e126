"""Helpers for names and other short texts."""

from collections.abc import Collection

_MAX_CHARS = 80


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


def printable(text: str) -> str:
    """The text without control characters, which a terminal would obey."""
    return text if text.isprintable() else "".join(filter(str.isprintable, text))
