"""Pure functions over profiles.

Budgets and comparisons are imported on first use, so that the explorer starts sooner.
"""

from typing import TYPE_CHECKING

from ..lazy import on_first_use
from .accuracy import first_collapse
from .causes import ranked_causes
from .findings import Finding, findings
from .groups import groups, module_tree
from .layers import ranked_layers
from .measures import measures, with_measure
from .memory import Timeline, live_ram, timelines
from .totals import Totals, totals
from .view import with_chip, with_statistic

if TYPE_CHECKING:
    from . import noise
    from .budgets import Budgets, Verdict, check
    from .comparison import Comparison, compare, grouped
    from .pooling import pooled

__all__ = [
    "Budgets",
    "Comparison",
    "Finding",
    "Timeline",
    "Totals",
    "Verdict",
    "check",
    "compare",
    "findings",
    "first_collapse",
    "grouped",
    "groups",
    "live_ram",
    "measures",
    "module_tree",
    "noise",
    "pooled",
    "ranked_causes",
    "ranked_layers",
    "timelines",
    "totals",
    "with_chip",
    "with_measure",
    "with_statistic",
]
__getattr__, __dir__ = on_first_use(
    __name__,
    {
        "Budgets": ".budgets",
        "Verdict": ".budgets",
        "check": ".budgets",
        "Comparison": ".comparison",
        "compare": ".comparison",
        "grouped": ".comparison",
        "noise": ".noise",
        "pooled": ".pooling",
    },
)
