"""Take from a report only what has the type that a profile promises."""

from typing import Any

from ..input import to_number

Json = dict[str, Any]
Facts = dict[str, str | int | float]

# Far above any real size or count, and low enough for sums to stay within 64 bits.
_LIMIT = 2**44


def whole(value: object) -> int | None:
    """A size, count or id. ST writes -1 for "none"."""
    if type(value) is int:
        return value if 0 <= value < _LIMIT else None
    number = to_number(value)
    return whole(int(number)) if number is not None and number.is_integer() else None


def amount(value: object) -> float | None:
    number = to_number(value)
    return number if number is not None and 0 <= number < _LIMIT else None


def text(value: object) -> str | None:
    return (value.strip() or None) if isinstance(value, str) else None


def child(parent: Json, key: str) -> Json:
    """An object that the tool may leave out, or write as null."""
    return parent.get(key) or {}


def children(parent: Json, key: str) -> list[Any]:
    """A list that the tool may leave out, or write as null."""
    return list(parent.get(key) or ())


def grouped(word: str) -> int | None:
    """A count as text reports print it, with or without thousands commas."""
    digits = word.replace(",", "")
    return (
        whole(int(digits)) if len(digits) < 20 and digits.isascii() and digits.isdigit() else None
    )
