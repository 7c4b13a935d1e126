"""Numbers as people write and read them, with units."""

import re
from collections.abc import Callable, Iterable
from decimal import ROUND_HALF_UP, Decimal
from functools import partial

from .columns import Column, Kind
from .errors import UsageError

#: Turns a value into text.
Writer = Callable[[float], str]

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
#: A microcontroller's memories are named in KiB, also where they have several MiB.
_MOST_IN_KIB = 10 << 20
_EXAMPLES = {"time": "30ms or 500us", "bytes": "64KiB or 2MB", "percent": "5%"}
_QUANTITY = re.compile(r"([+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[+-]?[0-9]{1,2})?) ?(\D*)")


def parse_quantity(text: str, kind: Kind, *, is_whole: bool = False) -> float:
    """Read `30ms` or `64KiB` into the unit that columns of this kind are stored in.

    With `is_whole`, the number counts something, so that `m` can only mean millions.
    """
    match = _QUANTITY.fullmatch(text.strip().lower()[:60])
    if (
        match
        and kind == "number"
        and text.strip().endswith("m")
        and match[2] == "m"
        and not is_whole
    ):
        thousandths = Decimal(match[1]).scaleb(-3).normalize()
        raise UsageError(
            f'in "{text}", m can be thousandths or millions; write {thousandths:f} or {match[1]}M'
        )
    scale = _SCALES.get(kind, {"": 1}).get(match[2]) if match else None
    if match is None or scale is None:
        raise UsageError(f'"{text}" is not a value such as {_EXAMPLES.get(kind, "3 or 0.9")}')
    return float(Decimal(match[1]) * Decimal(str(scale)))


def parse_frame_time(text: str) -> float:
    """Read `30fps` or `33ms` into microseconds."""
    word, time_us = text.strip().lower(), 0.0
    if word.endswith("fps") and _QUANTITY.fullmatch(word):
        rate = parse_quantity(word.removesuffix("fps"), "number")
        time_us = 1e6 / rate if rate > 0 else 0
    elif word.endswith("s"):
        time_us = parse_quantity(text, "time")
    if time_us <= 0:
        raise UsageError(f'"{text}" is not a target such as 30fps or 20ms')
    return time_us


def parse_size(text: str) -> int:
    """Read a budget such as `40KiB` into bytes."""
    size = int(parse_quantity(text, "bytes"))
    if not 0 < size < 2**50:
        raise UsageError(f'"{text}" is not a size such as 40KiB')
    return size


def parse_rate(text: str) -> float:
    """Read a clock such as `25MHz` into hertz."""
    found = re.fullmatch(r"([0-9]{1,12}(?:\.[0-9]{1,12})?) ?([kmg]?)(?:hz)?", text.strip().lower())
    if found is None or not float(found[1]):
        raise UsageError(f'"{text}" is not a rate such as 25MHz')
    return float(found[1]) * _COUNTS[found[2]]


def rate_text(hertz: float) -> str:
    return f"{hertz / 1e9:.3g} GHz" if hertz >= 0.9995e9 else f"{hertz / 1e6:.3g} MHz"


def parse_factor(text: str) -> float:
    """Read `0.5` or `50%`."""
    factor = parse_quantity(text, "number") / (100 if text.strip().endswith("%") else 1)
    if not 0 <= factor <= 1000:
        raise UsageError(f'"{text}" is not a factor such as 0.5')
    return factor


def short(value: float, kind: Kind) -> str:
    """A rounded value for a table cell: `8.15 ms`, `34.2 KiB`, `13.9%`, `1.20 M`."""
    size = abs(value)
    if size >= 1e15:
        return f"{value:.2e}{_unit(kind)}"
    if kind == "time" and size >= 1000:
        return _fixed(value, 2, 10**3) + " ms" if size < 1e6 else _fixed(value, 2, 10**6) + " s"
    if kind == "bytes" and size >= _MOST_IN_KIB:
        return _fixed(value, 1, 1 << 20) + " MiB"
    if kind == "bytes" and size >= 1 << 10:
        return _fixed(value, 1 if size < 100 << 10 else 0, 1 << 10).removesuffix(".0") + " KiB"
    if kind in ("count", "number") and size >= 1e6:
        return _fixed(value, 2, 10**6) + " M" if size < 1e9 else _fixed(value, 2, 10**9) + " G"
    if kind == "percent":
        return _fixed(value, 1) + "%"
    if kind == "cosine":
        return cosine_text(value)
    return plain(value, kind)


def cosine_text(cosine: float) -> str:
    """Four decimals. It is never rounded up to a figure such as 0.99, a limit that it misses."""
    text = _fixed(cosine, 4)
    if text.startswith("0.9") and text.endswith("0") and cosine < float(text):
        return _fixed(float(text) - 0.0001, 4)
    return text


def in_one_unit(values: Iterable[float], kind: Kind) -> Writer:
    """Return a function that writes these values with one unit and one number of decimals.

    A value that is too small to show is never written as zero.
    """
    sizes = [abs(value) for value in values if value]
    largest = max(sizes, default=0)
    if kind in ("id", "percent", "cosine") or largest >= 1e15:
        return partial(short, kind=kind)
    divisor, decimals, unit = _scale(sizes, kind)

    def write(value: float) -> str:
        if kind == "count" and value == 0:
            return "0"
        text = _fixed(value, decimals, divisor)
        if value and not text.strip("0."):
            if kind == "bytes":
                return short(value, kind)
            text = f"{'-' if value < 0 else ''}<{10**-decimals:.{decimals}f}"
        return text + unit

    return write


def _scale(sizes: list[float], kind: Kind) -> tuple[int, int, str]:
    """The divisor, the decimals and the unit."""
    smallest, largest = min(sizes, default=0), max(sizes, default=0)
    if kind == "time" and largest >= 1e7:
        return 10**6, 2 if smallest >= 1e5 else 3, " s"
    if kind == "time" and largest >= 1000:
        return 10**3, 3 if smallest < 100 and largest < 5000 else 2, " ms"
    if kind == "bytes" and largest >= _MOST_IN_KIB:
        return 1 << 20, 2, " MiB"
    if kind == "bytes" and largest >= 1 << 10:
        return 1 << 10, 1 if smallest < 100 << 10 else 0, " KiB"
    if kind in ("count", "number") and largest >= 1e9:
        return 10**9, 3 if smallest < 1e8 else 2, " G"
    if kind in ("count", "number") and largest >= 1e6:
        return 10**6, 3 if smallest < 1e4 else 2, " M"
    if largest >= 1000 or all(size == int(size) for size in sizes):
        return 1, 0, _unit(kind)
    decimals = 1 if largest >= 100 else 2 if largest >= 10 else 3 if largest >= 1 else 4
    return 1, min(decimals, 2) if kind == "time" else decimals, _unit(kind)


def hex_text(address: float) -> str:
    return f"{int(address):#x}".upper().replace("X", "x")


def size_text(size: float) -> str:
    return short(size, "bytes")


def in_bytes(size: float) -> str:
    return plain(size, "bytes")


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


def with_unit(text: str, column: Column) -> str:
    """A figure in a sentence, where no heading gives its unit: `1.20 M cycles`."""
    gap = "" if column.unit in ("", "%") else " "
    return f"{text}{gap}{column.unit}"


def signed(text: str, value: float) -> str:
    """A change. One that is too small for its unit has no sign worth reading."""
    if "<" in text:
        return "about 0"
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
