"""Keep threads and allocators within what a small board allows, and notice an old processor."""

import os
import sys
import warnings
from contextlib import suppress

_MAX_THREADS = 2
_M_ARENA_MAX = -8
# Two threads gain no time from a heap and a cache each, and these cost some MiB.
_ONE_HEAP = "narenas:1,tcache:false"
_RESERVE_NOTHING = "background_thread:false,retain:false"
_OLD_PROCESSOR = "Missing required CPU features"


def fit_to_machine() -> None:
    """Call before polars is imported."""
    # Reports are too small to gain from more threads, and each one reserves address space.
    os.environ.setdefault("POLARS_MAX_THREADS", str(min(os.cpu_count() or 1, _MAX_THREADS)))
    # Polars only warns of a processor that is too old for it, and then crashes.
    warnings.filterwarnings("error", _OLD_PROCESSOR, RuntimeWarning)
    if sys.platform != "linux":
        return
    import resource

    # Under `ulimit -v`, what is only reserved counts too: glibc takes 64 MB for each thread, and
    # polars' jemalloc never gives a range back. Polars aborts when that runs out.
    is_limited = resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY
    jemalloc = f"{_ONE_HEAP},{_RESERVE_NOTHING}" if is_limited else _ONE_HEAP
    os.environ.setdefault("_RJEM_MALLOC_CONF", jemalloc)
    if is_limited:
        import ctypes

        with suppress(AttributeError, OSError):
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def old_processor_message(warning: RuntimeWarning) -> str:
    """What to install, if this is polars' complaint about the processor."""
    if not str(warning).startswith(_OLD_PROCESSOR):
        return str(warning)
    return (
        "this processor lacks instructions that polars needs, such as AVX2. Add its build for "
        "older processors: pip install 'polars[rtcompat]'; or with uv, install edgetui again "
        "--with 'polars[rtcompat]'"
    )
