"""From bytes to profiles. Only this package knows a vendor."""

from .detect import FORMAT_NAMES
from .loader import Loaded, load, load_each

__all__ = ["FORMAT_NAMES", "Loaded", "load", "load_each"]
