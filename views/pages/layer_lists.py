"""The short lists of layers on the Overview: the costliest, the slow and the inexact."""

from dataclasses import replace

import polars as pl
from rich.text import Text

from ...analysis.accuracy import causes, knows_accuracy, layer_number
from ...analysis.error_scale import scale_of
from ...analysis.rates import reference_rates
from ...model import Profile
from ...model.units import short
from ..tables.accuracy import accuracy_table, own_error_order
from ..tables.layers import cost_words, layers_table
from ..tables.layout import Layout
from ..tables.query import arrange
from ..tables.table import Table, worst_first
from .page import LayerLink, Row, heading

_NOTICEABLE_SHARE = 0.01


def layer_lists(profile: Profile, width: int, count: int) -> list[list[Row]]:
    return [one(profile, width, count) for one in (_top_layers, _slow_layers, _inexact_layers)]


def _top_layers(profile: Profile, width: int, count: int) -> list[Row]:
    table = layers_table(profile)
    if profile.measure and table.sort:
        words = (
            profile.chosen.noun
            if profile.chosen and profile.measure != profile.cost
            else cost_words(profile)
        )
        title = heading("Costliest layers", width, f"by {words}")
        by, reverse = (table.sort.column, "index"), (not table.sort.descending, True)
        chosen = table.frame.top_k(count, by=by, reverse=reverse)
        chosen = arrange(table.with_frame(chosen.sort("index")), sort=table.sort)
    elif knows_accuracy(profile):
        return []
    else:
        title, chosen = heading("Fallbacks", width), table.frame.filter("fallback")
        if profile.has("count"):
            chosen = chosen.sort("count", descending=True, maintain_order=True)
        if profile.has("beyond_split"):
            chosen = chosen.sort("beyond_split", maintain_order=True)
    return listing(title, table.with_frame(chosen.head(count)), width, "cost")


def _slow_layers(profile: Profile, width: int, count: int) -> list[Row]:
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


def _inexact_layers(profile: Profile, width: int, count: int) -> list[Row]:
    table = accuracy_table(profile)
    rows, own_order = profile.accuracy, own_error_order(profile.accuracy)
    so_far = scale_of(rows, "so_far")
    if own_order and (so_far is None or causes(rows).height):
        figures = [own_order.column, *([so_far.column.name] if so_far else [])]
        aside = ", then ".join(table.columns[name].noun for name in table.lead if name in figures)
        title = heading("Layers that add most error", width, aside)
        # A jump in the error so far can say more than any own error.
        first = causes(rows).drop_nulls("_jump")["index"].to_list()
        chosen = arrange(table, sort=own_order).sort(
            ~pl.col("index").is_in(first), maintain_order=True
        )
    elif so_far:
        title = heading("Least similar layers", width, f"by {so_far.noun} to the float model")
        table = replace(table, lead=("index", "name", "op", so_far.column.name), bar=None)
        chosen = arrange(table, sort=worst_first(so_far.column))
    else:
        return []
    if "layer_index" in chosen.columns:
        chosen = chosen.drop_nulls("layer_index")
        chosen = chosen.with_columns(index=layer_number(chosen)).unique(
            "index", keep="first", maintain_order=True
        )
    return listing(title, table.with_frame(chosen.head(count)), width, "accuracy")


def listing(title: Text, table: Table, width: int, why: str) -> list[Row]:
    layout = Layout(table)
    slots = layout.fit(table.filled(table.lead), width)
    page = [
        Row(layout.row(row, slots), LayerLink(row["index"], why))
        for row in table.frame.iter_rows(named=True)
    ]
    return [Row(title), *page] if page else []
