"""Named tables and pages of text, shared by the explorer and the commands.

The catalog and the comparison are imported on first use, so that the explorer starts sooner.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from .tables.query import arrange
from .tables.table import Sort, Table

if TYPE_CHECKING:
    from .tables.catalog import VIEWS, view
    from .tables.comparison import compare_table

__all__ = ["VIEWS", "Sort", "Table", "arrange", "compare_table", "view"]

_MODULE_OF = {
    "VIEWS": ".tables.catalog",
    "view": ".tables.catalog",
    "compare_table": ".tables.comparison",
}


def __getattr__(name: str) -> object:
    if name in _MODULE_OF:
        return getattr(import_module(_MODULE_OF[name], __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
