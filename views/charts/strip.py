"""The whole network from first layer to last, with a mark under some of the layers."""

from collections.abc import Sequence

import polars as pl
from rich.text import Text

from ...analysis.error_scale import scale_of
from ...analysis.measures import measured_layers
from ...model import Profile
from .. import style
from ..cells import column_cell
from .axis import Window

_MIN_LAYERS, _MAX_CELLS_PER_LAYER = 4, 4
#: A loss of cosine under this does not fill the height.
_SMALL_LOSS = 0.1


def strip_lines(
    profile: Profile, figure: str | None, marked: Sequence[int], look: str, width: int, height: int
) -> list[Text]:
    """Bars of a column; for `cosine`, of what is lost. `look` is that of the marked layers.

    They get a `!` only if they are fallbacks.
    """
    layers = measured_layers(profile)
    if not profile.traits.run_order or layers.height < _MIN_LAYERS or not (figure or marked):
        return []
    columns = Window.whole(layers.height).columns(min(width, _MAX_CELLS_PER_LAYER * layers.height))
    is_marked = pl.col("index").is_in(pl.lit(pl.Series(marked, dtype=pl.Int64)).implode())
    value = pl.col(figure) if figure else pl.lit(1)
    if figure == "cosine" and (so_far := scale_of(profile, "so_far")):
        value = 1 - so_far.as_cosine
    rows = layers.select(is_marked, all=value.fill_null(0), own=pl.when(is_marked).then(value))
    flags, values, own = (cells.fill_null(0).to_list() for cells in rows)
    tallest = [max(values[steps.start : steps.stop]) for steps in columns]
    peak = max(*tallest, _SMALL_LOSS if figure == "cosine" else 0) or 1
    marks = [any(flags[steps.start : steps.stop]) for steps in columns]
    # A column takes the look of the marked layers only if its height is theirs.
    looks = [
        look if mark and max(own[steps.start : steps.stop]) >= top else style.QUIET
        for steps, top, mark in zip(columns, tallest, marks, strict=True)
    ]
    height = height if figure else 1
    lines = [
        Text.assemble(
            *(
                (column_cell(top / peak, row, height), shade if marked else style.ACCENT)
                for top, shade in zip(tallest, looks, strict=True)
            )
        )
        for row in range(height)
    ]
    if any(marks) and not all(marks):
        sign = "!" if layers.select(pl.col("fallback").filter(is_marked).all()).item() else "▲"
        lines.append(Text("".join(sign if mark else " " for mark in marks), look))
    return lines
