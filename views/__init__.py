"""Named tables and pages of text, shared by the explorer and the commands.

The catalog and the comparison are imported on first use, so that the explorer starts sooner.
"""

from typing import TYPE_CHECKING

from ..lazy import on_first_use
from .tables.query import arrange
from .tables.table import Sort, Table

if TYPE_CHECKING:
    from .tables.catalog import VIEWS, view
    from .tables.comparison import compare_table

__all__ = ["VIEWS", "Sort", "Table", "arrange", "compare_table", "view"]
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "VIEWS": ".tables.catalog",
        "view": ".tables.catalog",
        "compare_table": ".tables.comparison",
    },
)
