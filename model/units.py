"""Numbers as people write and read them, with units."""

import re
from decimal import ROUND_HALF_UP, Decimal

from .columns import Kind
from .errors import UsageError

_COUNTS = {"": 1, "k": 10**3, "m": 10**6, "g": 10**9}
_SCALES: dict[Kind, dict[str, float]] = {
    "time": {"": 1, "ns": 1e-3, "us": 1, "µs": 1, "μs": 1, "ms": 10**3, "s": 10**6},
    "bytes": {
        **{f"{prefix}b": scale for prefix, scale in _COUNTS.items()},
        **{prefix + end: 1024**n for n, prefix in enumerate(_COUNTS) for end in ("", "ib")},
    },
    "percent": {"": 1, "%": 1},
    "count": {**_COUNTS},
    "number": {**_COUNTS, "%": 1},
}
_EXAMPLES = {"time": "30ms or 500us", "bytes": "64KiB or 2MB", "percent": "5%"}
_QUANTITY = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,2})?) ?(\D*)")


def parse_quantity(text: str, kind: Kind) -> float:
    """Read `30ms` or `64KiB` into the unit that columns of this kind are stored in."""
    match = _QUANTITY.fullmatch(text.strip().lower()[:60])
    scale = _SCALES.get(kind, {"": 1}).get(match[2]) if match else None
    if match is None or scale is None:
        raise UsageError(f'"{text}" is not a value such as {_EXAMPLES.get(kind, "3 or 0.9")}')
    return float(Decimal(match[1]) * Decimal(str(scale)))


def short(value: float, kind: Kind) -> str:
    """A rounded value for a table cell: `8.15 ms`, `35,008 B`, `13.9%`, `1.20 M`."""
    size = abs(value)
    if size >= 1e15:
        return f"{value:.2e}{_unit(kind)}"
    if kind == "time" and size >= 1000:
        return _fixed(value, 2, 10**3) + " ms" if size < 1e6 else _fixed(value, 2, 10**6) + " s"
    if kind == "bytes" and size >= 1e7:
        return _fixed(value, 1, 1 << 20) + " MiB"
    if kind in ("count", "number") and size >= 1e6:
        return _fixed(value, 2, 10**6) + " M" if size < 1e9 else _fixed(value, 2, 10**9) + " G"
    if kind == "percent":
        return _fixed(value, 1) + "%"
    if kind == "cosine":
        return _fixed(value, 4)
    return plain(value, kind)


def plain(value: float, kind: Kind) -> str:
    """A value in its stored unit, to about three digits or the last whole one: `16,535 us`."""
    if kind in ("percent", "cosine") or abs(value) >= 1e15:
        return short(value, kind)
    if kind == "id":
        return f"{value:.0f}"
    size = abs(value)
    decimals = 0 if size >= 100 or value == int(value) else 1 if size >= 10 else 2
    return _fixed(value, 4 if 0 < size < 1 and kind == "number" else decimals) + _unit(kind)


def exact(value: float, kind: Kind) -> str:
    """A value with all the digits that a report gives."""
    if kind == "id" or abs(value) >= 1e15:
        return plain(value, kind)
    decimals = {"percent": 2, "time": 3, "cosine": 9}.get(kind, 6)
    return _fixed(value, decimals).rstrip("0").rstrip(".") + _unit(kind)


def signed(text: str, value: float) -> str:
    return f"+{text}" if value > 0 else text


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _unit(kind: Kind) -> str:
    return {"time": " us", "bytes": " B", "percent": "%"}.get(kind, "")


def _fixed(value: float, decimals: int, divisor: int = 1) -> str:
    # In decimal, so that 8145 us is 8.15 ms as anyone would round it.
    step = Decimal(1).scaleb(-decimals)
    rounded = (Decimal(repr(value)) / divisor).quantize(step, ROUND_HALF_UP)
    return f"{rounded or abs(rounded):,}" if decimals < 7 else f"{rounded:,f}"
