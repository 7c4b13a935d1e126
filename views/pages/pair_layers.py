"""What stands under a short table of changes: both costs as bars, and the layers behind a row."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl
from rich.text import Text

from ...analysis import Comparison
from ...model.units import counted
from ..cells import beside
from ..charts.build_bars import bars_title, build_bar_lines
from ..tables.layers import layers_table
from ..tables.sides import beside_other
from .layer_lists import listing, worst_rows
from .page import heading


def cost_bar_lines(comparison: Comparison, width: int) -> list[Text]:
    a, b = comparison.a, comparison.b
    if a.cost is None or a.cost != b.cost or not (a.has("op") and b.has("op")):
        return []
    return [heading(bars_title([a, b]), width), *build_bar_lines([a, b], None, width), Text()]


def layers_of_both_lines(
    comparison: Comparison, of_a: Sequence[int], of_b: Sequence[int], width: int, height: int
) -> list[Text]:
    """The costliest of some layers of A, beside those of B."""
    if not (of_a or of_b):
        return []
    half, sides = width // 2 - 2, ((comparison.a, of_a), (comparison.b, of_b))
    tables = [
        worst_rows(layers_table(profile).only(pl.col("index").is_in(own)), profile, height - 1)
        for profile, own in sides
    ]
    blocks: list[list[Text]] = []
    for side, (_, own) in enumerate(sides):
        title = heading(f"{counted(len(own), 'layer')} of {'AB'[side]}", half)
        table = replace(beside_other(tables[side], tables[1 - side], side), lead=tables[side].lead)
        blocks.append([row.text for row in listing(title, table, half, "")] or [title])
    return beside(blocks[0], blocks[1], half + 4)
