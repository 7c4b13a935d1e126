"""From bytes to profiles. Only this package knows a vendor.

The loader is imported on first use, so that `--help` can list the formats without polars.
"""

from typing import TYPE_CHECKING

from ..lazy import on_first_use
from .registry.manifest import FORMAT_NAMES

if TYPE_CHECKING:
    from .chips import find_chip
    from .loading.loader import Loaded, load, load_each

__all__ = ["FORMAT_NAMES", "Loaded", "find_chip", "load", "load_each"]
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "find_chip": ".chips",
        "format": ".format",
        "Loaded": ".loading.loader",
        "load": ".loading.loader",
        "load_each": ".loading.loader",
    },
)
