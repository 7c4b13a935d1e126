"""Take values of the expected type out of decoded JSON, which can hold anything anywhere."""

import json
from collections.abc import Mapping
from typing import Any, cast

import orjson

from ...model import InputError
from .numbers import to_number

Json = dict[str, Any]
Facts = dict[str, str | int | float]

# Far above any real size or count, and low enough for sums to stay within 64 bits.
_LIMIT = 2**44


def whole(value: object) -> int | None:
    """A size, count or id; None for a negative number or anything else."""
    if type(value) is int:
        return value if 0 <= value < _LIMIT else None
    number = to_number(value)
    return whole(int(number)) if number is not None and number.is_integer() else None


def amount(value: object, scale: float = 1) -> float | None:
    """A time or other measure, multiplied by `scale`; None for a negative or absurd one."""
    number = to_number(value)
    return round(number * scale, 6) if number is not None and 0 <= number < _LIMIT else None


def grouped(word: str | None) -> int | None:
    """A count as text reports print it, with or without thousands commas."""
    digits = (word or "").replace(",", "")
    return (
        whole(int(digits)) if len(digits) < 20 and digits.isascii() and digits.isdigit() else None
    )


def text(value: object) -> str | None:
    """A string without its padding. Half a surrogate pair, which JSON can spell, becomes `?`."""
    if not isinstance(value, str):
        return None
    return value.strip().encode(errors="replace").decode() or None


def as_object(value: object) -> Json:
    """The value if it is an object, and else an empty one."""
    return cast(Json, value) if isinstance(value, dict) else {}


def as_list(value: object) -> list[Any]:
    """The value if it is a list, and else an empty one."""
    return cast(list[Any], value) if isinstance(value, list) else []


def child(parent: Json, key: str) -> Json:
    """An object that the tool may leave out or write as null. Another type is damage."""
    value = parent.get(key)
    if value and not isinstance(value, dict):
        raise InputError(f'is damaged: "{key}" is not a JSON object')
    return as_object(parent.get(key))


def children(parent: Json, key: str) -> list[Any]:
    """A list that the tool may leave out or write as null. Another type is damage."""
    value = parent.get(key)
    if value and not isinstance(value, list):
        raise InputError(f'is damaged: "{key}" is not a JSON list')
    return as_list(parent.get(key))


def objects(parent: Json, key: str) -> list[Json]:
    """Like `children`, for a list of objects."""
    items = children(parent, key)
    if not all(isinstance(item, dict) for item in items):
        raise InputError(f'is damaged: an entry of "{key}" is not a JSON object')
    return items


def stated(facts: Mapping[str, str | int | float | None]) -> Facts:
    """The facts that have a value."""
    return {key: value for key, value in facts.items() if value}


def as_record(value: object) -> str:
    """A layer's JSON, on one line."""
    try:
        return orjson.dumps(value).decode()
    except orjson.JSONEncodeError:
        # orjson refuses integers beyond 64 bits and half surrogate pairs.
        return json.dumps(value, separators=(",", ":"))
