"""What the budgets on one profile's own figures are about."""

from dataclasses import replace
from functools import partial

import polars as pl

from ...model import COLUMNS, STATISTICS, Column, Profile, UsageError
from ...model.figure import Bound, Figure
from ...model.units import counted, exact, in_bytes, parse_quantity, with_unit
from .. import figures
from ..accuracy import layer_number
from ..findings import SEVERITIES, Severity, findings
from ..kernels import kernels_that_fit
from ..layers import ranked_layers
from ..measures import find_figure, numeric_columns, rows_with
from ..memory import budgeted_ram
from ..tensors import by_tensor
from ..view import View, as_measured, view_of, viewed, with_statistic
from .verdict import Quantity, Verdict, cost_column, worst_layers

_BLAMED_PER_FINDING = 3
_UNITS = {"time": "us", "bytes": "bytes", "percent": "pct"}


def _count_text(count: float) -> str:
    return f"{count:g}"


def latency(profile: Profile, statistic: str) -> Quantity:
    def blame() -> tuple[str, ...]:
        measured = as_measured(profile)
        shown = with_statistic(measured, statistic) if statistic in STATISTICS else measured
        return worst_layers(shown.layers, cost_column(measured)) if measured.cost else ()

    figure = figures.inference_time(profile, statistic)
    return Quantity(figure, "us", partial(exact, kind="time"), blame=blame)


def fallbacks(profile: Profile) -> Quantity:
    def blame() -> tuple[str, ...]:
        return worst_layers(profile.layers.filter("fallback"), cost_column(profile))

    return Quantity(figures.fallbacks(profile), "layers", _count_text, blame=blame)


def layers_on(profile: Profile, unit: str) -> Quantity:
    figure = figures.layers_on(profile, unit)
    return Quantity(figure, "layers", lambda count: counted(int(count), "layer"), "min")


def ram(profile: Profile, limit: float | None = None) -> Quantity:
    """With the limit, a doubt says which kernels keep it."""

    def blame() -> tuple[str, ...]:
        return worst_layers(ranked_layers(profile), COLUMNS["live_bytes"])

    figure = figures.ram(profile)
    if limit is not None and (kernels := kernels_that_fit(profile, limit)):
        figure = replace(figure, doubt=kernels)
    return Quantity(figure, "bytes", partial(exact, kind="bytes"), blame=blame)


def flash(profile: Profile) -> Quantity:
    blame = partial(worst_layers, profile.layers, COLUMNS["weight_bytes"])
    return Quantity(figures.flash(profile), "bytes", partial(exact, kind="bytes"), blame=blame)


def cosine(profile: Profile, limit: float) -> Quantity:
    def blame() -> tuple[str, ...]:
        low = by_tensor(profile).layers.filter(pl.col("cosine") < limit)
        return worst_layers(low.with_columns(index=layer_number(low)), COLUMNS["cosine"])

    figure = figures.lowest_cosine(profile)
    return Quantity(figure, "cosine", partial(exact, kind="cosine"), "min", blame)


def output_cosine(profile: Profile) -> Quantity:
    return Quantity(figures.output_cosine(profile), "cosine", partial(exact, kind="cosine"), "min")


def severe_findings(profile: Profile, severity: Severity) -> Quantity:
    levels = SEVERITIES[: SEVERITIES.index(severity) + 1]
    found = [finding for finding in findings(profile) if finding.severity in levels]
    blame: list[str] = []
    for finding in found:
        behind = worst_layers(profile.layers.filter(finding.is_behind), cost_column(profile))
        blame.append(f"{finding.severity} {finding.id}: {finding.message}")
        blame += (f"  {line}" for line in behind[:_BLAMED_PER_FINDING])
    count, exported = len(found), profile.provenance.exported
    if not found and exported and exported.finding in levels:
        count, blame = 1, [f"the exported report had a {exported.finding}"]
    figure = Figure.exact(count, f"findings of severity {' or '.join(levels)}")
    figure = figure.or_more(figures.rows_missing(profile)).or_more(profile.unproven.get("findings"))
    return Quantity(figure, "findings", _count_text, blame=lambda: blame)


def bounded(
    profile: Profile, bound: Bound, word: str, given: float | str, statistic: str
) -> Verdict:
    """`--max WORD=N` or `--min WORD=N`. A figure that has a flag of its own is that flag's."""
    column = find_figure(profile, word)
    name = column.name if column and (column.is_users or word.lower() != "ram") else word.lower()
    budget = f"{bound} {name}"
    if name in ("time", "time_us") or (column is None and name in ("latency", "latency_us")):
        limit = _limit(COLUMNS["time_us"], word, given)
        return latency(profile, statistic).against(bound).verdict(budget, limit)
    if name == "cosine" and bound == "min":
        limit = _limit(COLUMNS["cosine"], word, given)
        return cosine(profile, limit).verdict(budget, limit)
    is_own_column = column is not None and column.is_users
    if not is_own_column and (named := _named(profile, word.lower())):
        quantity, like = named
        limit = _limit(like, word, given)
        if word.lower() in ("ram", "ram_bytes"):
            quantity = ram(profile, limit)
        return quantity.against(bound).verdict(f"{bound} {word}", limit)
    if column is None:
        known = ", ".join(numeric_columns(profile)) or "none"
        why = f"the report has no figure called {word}; it has {known}"
        return Verdict(f"{bound} {word}", "unknown", str(given), figure=why)
    return _of_column(profile, column, bound).verdict(budget, _limit(column, word, given))


def _named(profile: Profile, word: str) -> tuple[Quantity, Column] | None:
    """A total or a memory by its name, and a column that is in the same unit."""
    size = COLUMNS["live_bytes"]
    # Where the RAM has separate memories, the budgeted one goes by its own name too.
    is_budgeted = bool(profile.traits.separate_ram) and list(budgeted_ram(profile)) == [word]
    if word in ("ram", "ram_bytes") or is_budgeted:
        return ram(profile), size
    if (used_bytes := _used_of_memory(profile, word)) is not None and word != "flash":
        figure = figures.bounded_size(profile, used_bytes, f"what is used of {word}", None)
        return Quantity(figure, "bytes", in_bytes), size
    if word in ("flash", "flash_bytes"):
        return flash(profile), size
    if word in ("fallbacks", "fallback_layers"):
        return fallbacks(profile), COLUMNS["count"]
    return (output_cosine(profile), COLUMNS["cosine"]) if word == "output_cosine" else None


def _used_of_memory(profile: Profile, word: str) -> int | None:
    """What is used of a pool, or of a part of the RAM that is a memory of its own."""
    if profile.traits.arena_constant:
        # That pool is only a part of the application's arena.
        return None
    sizes = {pool.name.lower(): pool.used_bytes for pool in profile.pools if pool.has_offsets}
    return (sizes | (dict(profile.ram) if profile.traits.separate_ram else {})).get(word)


def _of_column(profile: Profile, column: Column, bound: Bound) -> Quantity:
    def blame() -> tuple[str, ...]:
        rows = rows_with(profile, column)
        worst_first = replace(column, better="lower" if bound == "max" else "higher")
        return worst_layers(rows.with_columns(index=layer_number(rows)), worst_first)

    return Quantity(
        figures.of_column(
            viewed(profile, View(column, target=view_of(profile).target)), column, bound
        ),
        _UNITS.get(column.kind, column.unit or column.name),
        lambda value: with_unit(exact(value, column.kind), column),
        "max" if column.over_layers == "sum" else bound,
        blame,
    ).against(bound)


def _limit(column: Column, word: str, given: float | str) -> float:
    """A number is in the column's own unit, which a name such as `time` does not state."""
    if not isinstance(given, str):
        return given
    text = given.strip()
    if (
        column.kind == "time"
        and not word.lower().endswith("_us")
        and not text.lower().endswith("s")
    ):
        raise UsageError(f"{word}={given} needs a unit, such as {given}ms")
    if column.unit and text.lower().endswith(column.unit.lower()):
        text = text[: -len(column.unit)]
    return parse_quantity(text, column.kind, is_whole=column.is_speed)
