"""The short lists of layers on the Overview: the costliest, the slow and the inexact."""

from dataclasses import replace

import polars as pl
from rich.text import Text

from ...analysis.accuracy import causes, knows_accuracy, layer_number
from ...analysis.rates import reference_rates
from ...model import Profile
from ...model.units import short
from ..tables.accuracy import accuracy_table, own_error_order
from ..tables.layers import cost_words, layers_table
from ..tables.layout import Layout
from ..tables.query import arrange
from ..tables.table import Sort, Table
from .page import LayerLink, Row, heading

_NOTICEABLE_SHARE = 0.01


def layer_lists(profile: Profile, width: int, count: int) -> list[list[Row]]:
    return [one(profile, width, count) for one in (_top_layers, _slow_layers, _inexact_layers)]


def _top_layers(profile: Profile, width: int, count: int) -> list[Row]:
    table = layers_table(profile)
    if profile.cost:
        title = heading("Costliest layers", width, f"by {cost_words(profile)}")
        chosen = table.frame.top_k(
            count, by=(table.cost or "index", "index"), reverse=(False, True)
        )
        chosen = arrange(table.with_frame(chosen.sort("index")), sort=table.sort)
    elif knows_accuracy(profile):
        return []
    else:
        title, chosen = heading("Fallbacks", width), table.frame.filter("fallback")
        if profile.has("count"):
            chosen = chosen.sort("count", descending=True, maintain_order=True)
        if (pattern := profile.traits.consequent_reasons) and profile.has("reason"):
            chosen = chosen.sort(pl.col("reason").str.contains(pattern), maintain_order=True)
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
    own_order = own_error_order(profile.accuracy)
    if own_order and (causes(profile.accuracy).height or not profile.has("cosine")):
        labels = (table.columns[name].label for name in table.filled(table.lead[3:]))
        title = heading("Layers that add most error", width, ", then ".join(labels).lower())
        chosen = arrange(table, sort=own_order)
    elif profile.has("cosine"):
        title = heading("Least similar layers", width, "by cosine to the float model")
        table = replace(table, lead=("index", "name", "op", "cosine"))
        chosen = arrange(table, sort=Sort("cosine"))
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
