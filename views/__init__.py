"""Named tables and pages of text, shared by the explorer and the commands."""

from .catalog import VIEWS, view
from .compare_tables import compare_table
from .query import arrange
from .table import Sort, Table

__all__ = ["VIEWS", "Sort", "Table", "arrange", "compare_table", "view"]
