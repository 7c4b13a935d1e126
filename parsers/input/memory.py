"""Refuse a file that would not fit in memory. Polars cannot recover from running out of it."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...model import TooLargeError

# Measured on the inputs of benchmarks/commands.py, and rounded up.
_PER_BYTE, _PER_LINE = 9, 3000
_RESERVED_FACTOR = 2.5
_SMALL_BYTES = 32 << 20
WAY_OUT = (
    "open a part of it (tail -n 20000 FILE | edgetui -), or use a larger machine "
    "(ssh BOARD cat FILE | edgetui -)"
)
_PROC, _CGROUPS = Path("/proc"), Path("/sys/fs/cgroup")


def memory_for_text(data: bytes) -> int:
    """What reading takes at most, which is when every line is a row."""
    lines = data.count(b"\n")
    if b"\r" in data:
        # What a progress bar wrote over becomes lines too.
        lines += data.count(b"\r") - data.count(b"\r\n")
    size_bytes = _PER_BYTE * len(data) + _PER_LINE * lines
    # Polars reserves much more than it uses, and `ulimit -v` counts that too.
    return size_bytes if _address_space() is None else round(size_bytes * _RESERVED_FACTOR)


def fits_in_memory(size_bytes: int) -> bool:
    return size_bytes < _SMALL_BYTES or all(size_bytes <= free for free, _ in _limits())


def require_memory(size_bytes: int) -> None:
    if not fits_in_memory(size_bytes):
        free_bytes, limit = min(_limits())
        raise TooLargeError(
            f"needs about {size_bytes >> 20:,} MiB of memory, and {limit} "
            f"{max(free_bytes, 0) >> 20:,} MiB; {WAY_OUT}"
        )


def _limits() -> Iterator[tuple[int, str]]:
    """The bytes that each limit leaves, with the words for it. Only Linux tells them."""
    if available_kib := _figure(_PROC / "meminfo", "MemAvailable:"):
        yield available_kib << 10, "this machine has only"
    if address_space := _address_space():
        used_kib = _figure(_PROC / "self/status", "VmSize:") or 0
        yield address_space - (used_kib << 10), "ulimit -v leaves only"
    # Version 2 and version 1. Cached files do not count, since the kernel gives them up.
    for limit_file, stat_file, used_key in (
        ("memory.max", "memory.stat", "anon"),
        ("memory/memory.limit_in_bytes", "memory/memory.stat", "total_rss"),
    ):
        if limit_bytes := _figure(_CGROUPS / limit_file, ""):
            used_bytes = _figure(_CGROUPS / stat_file, used_key) or 0
            yield limit_bytes - used_bytes, "the container leaves only"


def _address_space() -> int | None:
    if sys.platform != "linux":
        return None
    import resource

    limit_bytes = resource.getrlimit(resource.RLIMIT_AS)[0]
    return None if limit_bytes == resource.RLIM_INFINITY else limit_bytes


def _figure(path: Path, key: str) -> int | None:
    with suppress(OSError):
        if found := re.search(rf"(?m)^{key}\s*([0-9]+)", path.read_text()):
            return int(found[1])
    return None
