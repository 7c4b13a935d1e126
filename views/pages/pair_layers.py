"""What stands under a short table of changes: both costs as bars, and the layers behind a row."""

from collections.abc import Sequence

import polars as pl
from rich.text import Text

from ...analysis import Comparison
from ...model import Profile
from ...model.units import counted
from .. import style
from ..cells import beside
from ..charts.build_bars import build_bar_lines
from ..tables.layers import cost_words, layers_table
from .layer_lists import listing, worst_rows
from .page import heading


def cost_bar_lines(comparison: Comparison, width: int) -> list[Text]:
    a, b = comparison.a, comparison.b
    if a.cost is None or a.cost != b.cost or not (a.has("op") and b.has("op")):
        return []
    what = cost_words(b)
    title = heading(f"{what[0].upper()}{what[1:]} by op family", width)
    return [title, *build_bar_lines([a, b], None, width), Text()]


def layers_of_both_lines(
    comparison: Comparison, of_a: Sequence[int], of_b: Sequence[int], width: int, height: int
) -> list[Text]:
    """The costliest of some layers of A, beside those of B."""
    if not (of_a or of_b):
        return []
    half = width // 2 - 2
    left = _side_lines("A", comparison.a, of_a, half, height)
    return beside(left, _side_lines("B", comparison.b, of_b, half, height), half + 4)


def _side_lines(
    letter: str, profile: Profile, indexes: Sequence[int], width: int, height: int
) -> list[Text]:
    title = heading(f"{counted(len(indexes), 'layer')} of {letter}", width)
    if not indexes:
        return [title, Text("None.", style.QUIET)]
    table = layers_table(profile).only(pl.col("index").is_in(indexes))
    return [row.text for row in listing(title, worst_rows(table, profile, height - 1), width, "")]
