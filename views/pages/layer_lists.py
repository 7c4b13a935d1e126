"""The short lists of layers on the Overview: the costliest, the slow and the inexact."""

from dataclasses import replace

import polars as pl
from rich.text import Text

from ...analysis.accuracy import causes, knows_accuracy, layer_number
from ...analysis.error_scale import scale_of
from ...analysis.patterns import EQUALS, MAX_FOLDED, with_patterns
from ...analysis.rates import reference_rates
from ...analysis.tensors import by_tensor
from ...analysis.totals import known_sum
from ...analysis.view import ranking_measure, view_of
from ...model import Profile
from ...model.units import short
from .. import style
from ..tables.accuracy import accuracy_table, own_error_order
from ..tables.layers import cost_words, layers_table
from ..tables.layout import TableDrawing
from ..tables.query import arrange
from ..tables.sides import beside_other
from ..tables.table import Table, worst_first
from .page import LayerLink, Row, heading

_NOTICEABLE_SHARE = 0.01
#: In the order in which they give way.
_OPTIONAL_COLUMNS = ("unit", "share_pct", "index", "op")
_ROOM_FOR_BARS, _NAME_CELLS = 66, 28


def top_layers(
    profile: Profile,
    width: int,
    count: int,
    beside: Profile | None = None,
    colour: str = style.ACCENT,
) -> list[Row]:
    """Beside another profile's list, the figures are in a unit that suits both."""
    table = layers_table(profile)
    if ranking_measure(profile) and table.sort:
        chosen = view_of(profile).measure
        words = chosen.noun if chosen and chosen.name != profile.cost else cost_words(profile)
        title = heading("Costliest layers", width, f"by {words}")
        worst = worst_rows(table, profile, count)
        if beside:
            other = worst_rows(layers_table(beside), beside, count)
            worst = replace(beside_other(worst, other, 0), lead=worst.lead, colour=colour)
        return listing(title, worst, width, "cost")
    if knows_accuracy(profile):
        return []
    fallbacks = worst_rows(table.only(pl.col("fallback")), profile, count)
    return listing(heading("Fallbacks", width), fallbacks, width, "cost")


def worst_rows(table: Table, profile: Profile, count: int) -> Table:
    """The first rows in the table's order. Equal layers of repeated blocks are one row."""
    sort, rows = table.sort and table.sort._replace(unknown_first=False), table.frame
    if sort and rows.height > MAX_FOLDED:
        by, reverse = (sort.column, "index"), (not sort.descending, True)
        places = (
            rows.select(*dict.fromkeys(by))
            .with_row_index("place")
            .top_k(count, by=by, reverse=reverse)
        )
        rows = rows[places.sort("place").to_series()]
    else:
        rows = with_repeats_folded(table, profile.cost)
    rows = arrange(table.with_frame(rows), sort=sort)
    if profile.has("count") and not ranking_measure(profile):
        rows = rows.sort("count", descending=True, maintain_order=True)
    if profile.has("beyond_split") and not ranking_measure(profile):
        rows = rows.sort("beyond_split", maintain_order=True)
    return table.with_frame(rows.head(count))


def with_repeats_folded(table: Table, cost: str | None) -> pl.DataFrame:
    """Such a row has the sums of its layers, and all else of the first."""
    rows = with_patterns(table.frame, cost)
    if not rows["_pattern"].count():
        return table.frame
    is_repeated = pl.col("_pattern").is_not_null()
    figures = {name: known_sum(pl.col(name)) for name in table.summed if name in rows.columns}
    figures["_show_name"] = pl.format("{} x{}", pl.first("_pattern"), pl.len())
    own = rows.get_column("_show_name", default=rows["name"])
    return (
        rows.with_columns(_show_name=own)
        .with_columns(
            pl.when(is_repeated).then(figure.over(EQUALS)).otherwise(name).alias(name)
            for name, figure in figures.items()
        )
        .filter(~is_repeated | pl.struct(EQUALS).is_first_distinct())
    )


def slow_layers(profile: Profile, width: int, count: int) -> list[Row]:
    """The layers that lose most time against the rate that their unit reaches elsewhere."""
    rates = reference_rates(profile)
    if not rates:
        return []
    table = layers_table(profile)
    noticeable = pl.col("lost_us") >= _NOTICEABLE_SHARE * (profile.total("time_us") or 0)
    chosen = table.frame.filter(noticeable).sort("lost_us", descending=True, maintain_order=True)
    aside = f"rate, and time lost against {short(max(rates.values()), 'number')} GMAC/s elsewhere"
    if len(rates) > 1:
        aside = "rate, and time lost against the unit's rate elsewhere"
    rate = pl.col("gmacs_per_s").map_elements(lambda one: f"{one:,.1f} GMAC/s", pl.String)
    table = replace(
        table.with_frame(chosen.head(count).with_columns(_show_gmacs_per_s=rate)),
        lead=("index", "name", "op", "gmacs_per_s", "lost_us"),
        bar=("lost_us", "lost_us"),
    )
    return listing(heading("Slow for their MACs", width, aside), table, width, "rate")


def inexact_layers(profile: Profile, width: int, count: int) -> list[Row]:
    table = accuracy_table(profile)
    rows, own_order = by_tensor(profile), own_error_order(by_tensor(profile))
    so_far = scale_of(rows, "so_far")
    if own_order and (so_far is None or causes(rows).height):
        figures = [own_order.column, *([so_far.column.name] if so_far else [])]
        if width < _ROOM_FOR_BARS:
            table = replace(table, lead=("index", "name", "op", own_order.column))
        aside = ", then ".join(table.columns[name].noun for name in table.lead if name in figures)
        title = heading("Layers that add most error", width, aside)
        if width < _ROOM_FOR_BARS:
            title = heading("Most error added", width, table.heading(own_order.column))
        # A jump in the error so far can say more than any own error.
        first = causes(rows).drop_nulls("_jump")["index"].to_list()
        chosen = arrange(table, sort=own_order).sort(
            ~pl.col("index").is_in(first), maintain_order=True
        )
    elif so_far:
        title = heading("Least similar layers", width, f"by {so_far.noun} to the float model")
        if width < _ROOM_FOR_BARS:
            title = heading("Least similar layers", width, table.heading(so_far.column.name))
        table = replace(table, lead=("index", "name", "op", so_far.column.name), bar=None)
        chosen = arrange(table, sort=worst_first(so_far.column))
    else:
        return []
    if "layer_index" in chosen.columns:
        chosen = chosen.drop_nulls("layer_index")
        chosen = chosen.with_columns(index=layer_number(chosen)).unique(
            "index", keep="first", maintain_order=True
        )
    if "output_shapes" in chosen.columns:
        chosen = with_repeats_folded(table.with_frame(chosen.head(MAX_FOLDED)), None)
    return listing(title, table.with_frame(chosen.head(count)), width, "accuracy")


def listing(title: Text, table: Table, width: int, why: str) -> list[Row]:
    """Where it is narrow, the name keeps its room, and the rest gives way to the figure."""
    columns: list[str] = table.filled(table.lead)
    table = table if width >= _ROOM_FOR_BARS else replace(table, bar=None)
    layout = TableDrawing(table, has_headings=False)
    wanted = min(dict(layout.fit(["name"], width))["name"], _NAME_CELLS)
    slots = layout.fit(columns, width)
    optionals = (*_OPTIONAL_COLUMNS, "count") if table.cost else _OPTIONAL_COLUMNS
    for optional in (name for name in optionals if name in table.lead):
        shown = dict(slots)
        if len(columns) > 2 and (shown["name"] < wanted or not set(columns) <= set(shown)):
            columns = [name for name in columns if name != optional]
            slots = layout.fit(columns, width)
    page = [
        Row(layout.row(row, slots), LayerLink(row["index"], why))
        for row in table.frame.iter_rows(named=True)
    ]
    return [Row(title), *page] if page else []
