"""Two accuracy curves on one axis, and the layer at which they part."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

#: Curves part where their gap first reaches this share of its largest, if that is worth a word.
_SHARE_OF_GAP, _SMALLEST_GAP = 0.25, 0.0005
_PAIRED_SHARE = 0.5


class Parting(NamedTuple):
    #: The `index` of the row, on the side whose rows were given first.
    row_index: int
    own_cosine: float
    other_cosine: float


def partner_cosines(
    rows: pl.DataFrame, other: pl.DataFrame, partners: Mapping[int, int]
) -> list[float | None] | None:
    """For each row, its partner's `_cosine`. None if too few rows have a partner."""
    cosines: dict[int, float | None] = dict(other["index", "_cosine"].iter_rows())
    found = [cosines.get(partners.get(index, -1)) for index in rows["index"]]
    paired = sum(value is not None for value in found)
    return found if paired >= _PAIRED_SHARE * rows["_cosine"].count() else None


def stretched_cosines(other: pl.DataFrame, count: int) -> list[float | None]:
    """Another network's curve over `count` steps, each with the lowest of the rows under it."""
    values: list[float | None] = other["_cosine"].to_list()
    edges = [step * len(values) // count for step in range(count + 1)]
    stretches = (values[edges[n] : max(edges[n + 1], edges[n] + 1)] for n in range(count))
    return [min((one for one in some if one is not None), default=None) for some in stretches]


def parting(rows: pl.DataFrame, others: list[float | None]) -> Parting | None:
    gap = (pl.col("_cosine") - pl.col("_other")).abs()
    both = rows.select("index", "_cosine", _other=pl.Series(others, dtype=pl.Float64))
    apart = both.filter(gap >= _SHARE_OF_GAP * gap.max(), gap >= _SMALLEST_GAP)
    return Parting(*apart.row(0)) if apart.height else None
