"""The answer to one budget, and the pieces that all budgets make it from."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from ...model import Column, Profile
from ...model.units import counted, exact
from ..measures import figures
from ..runs import SUM_NAMES
from ..totals import uncosted

Status = Literal["pass", "fail", "unknown"]
BLAMED = 5
#: A limit that nothing breaks, for asking only whether a report has the figure.
NO_LIMIT = 10**14


@dataclass(frozen=True)
class Verdict:
    budget: str
    status: Status
    limit: str
    value: str = ""
    #: Which figure of the report was used, or why there is none.
    figure: str = ""
    #: A line for each layer or finding behind a broken budget.
    blame: tuple[str, ...] = ()
    #: `limit` and `value` as numbers, in `unit`: us, bytes, pct, cosine, layers or findings.
    limit_number: float | None = None
    value_number: float | None = None
    unit: str = ""


def status_of(broken: bool, *, incomplete: bool = False) -> Status:
    """With rows missing, a figure can prove that a budget is broken, but not that it holds."""
    if broken:
        return "fail"
    return "unknown" if incomplete else "pass"


def rows_missing(profile: Profile) -> str:
    return ", with rows missing" if profile.partial else ""


def unanswered(budget: str, limit: str, profile: Profile, what: str, topic: str) -> Verdict:
    how = profile.traits.how_to_get.get(topic)
    why = f"the report gives no {what}" + (f"; to get it: {how}" if how else "")
    return Verdict(budget, "unknown", limit, figure=why)


def worst_layers(layers: pl.DataFrame, column: Column | None) -> tuple[str, ...]:
    """The worst layers by a column, with their values."""
    if column is not None and column.name not in layers.columns:
        return ()
    if column:
        order = layers[column.name].arg_sort(descending=column.better == "lower", nulls_last=True)
        layers = layers[order.head(BLAMED)]
    lines: list[str] = []
    for row in layers.head(BLAMED).iter_rows(named=True):
        value = ""
        if column and row[column.name] is not None:
            value = f": {exact(row[column.name], column.kind)}"
        op = f" ({row['op']})" if row["op"] else ""
        lines.append(f"#{row['index']} {row['name']}{op}{value}")
    return tuple(lines)


def cost_column(profile: Profile) -> Column | None:
    return figures(profile).get(profile.cost or "")


def unknown_layers(profile: Profile, column: str) -> pl.DataFrame:
    """The layers that a sum, or `latency_us`, leaves out."""
    if column != "latency_us":
        return uncosted(profile, column)
    # A measured latency covers everything; an estimate covers only the accelerator.
    if column in profile.traits.estimates:
        return uncosted(profile, "time_us").filter("fallback")
    return profile.layers.clear()


def speed_figure(profile: Profile, column: str) -> tuple[float | None, str, bool]:
    """A figure for a whole inference, its description, and whether it is only a lower bound."""
    estimated = "estimated " if column in profile.traits.estimates else ""
    unknown = unknown_layers(profile, column).height
    gap = f", without {counted(unknown, 'layer')} of unknown cost" if unknown else ""
    if column == "latency_us":
        # A missing row can be a fallback, which an estimate would leave out.
        gap += rows_missing(profile) if estimated else ""
        return profile.latency_us, f"{estimated}latency{gap}", bool(gap)
    gap += rows_missing(profile)
    what = (
        SUM_NAMES[profile.statistic]
        if column == "time_us"
        else f"layer {profile.columns[column].noun}"
    )
    return profile.total(column), f"sum of {estimated}{what}{gap}", bool(gap)
