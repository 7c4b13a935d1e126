"""A comparison as tables: by layer, or added up by group."""

from dataclasses import asdict, replace
from functools import cache, partial

import polars as pl

from ...analysis import Comparison, grouped, totals
from ...analysis.compare import DELTAS, GROUPINGS
from ...analysis.explain import caveats, family_changes, kernel_changes
from ...analysis.noise import is_explanation
from ...model import COLUMNS, COST_COLUMNS, Column
from .groups import GROUP_COLUMNS
from .layers import time_column
from .table import Members, Sort, Table, by_name

MATCH_SIGNS = {"nodes": "=", "name": "=", "inferred": "≈", "only-A": "<", "only-B": ">"}
FIGURES = COLUMNS | GROUP_COLUMNS

_RATIO = Column("ratio", "B/A", "number", "B's cost over A's.")
_VERDICT = Column("verdict", "Verdict", "text", "slower, faster, within-noise or unknown.")
_BOTH = ("op", "unit", "kernel")
_PAIRED = (
    *("index", "name", "op", "op_family", "module", "role", "unit", "fallback", "dtype", "kernel"),
    *("input_shapes", "output_shapes"),
)


def compare_table(comparison: Comparison, by: str) -> Table:
    return _layers(comparison) if by == "layer" else _groups(comparison, by)


def comparison_facts(comparison: Comparison) -> dict[str, object]:
    """What stands above the table, for JSON."""
    sides = {
        side: {
            "name": profile.name,
            "format": profile.format,
            **asdict(totals(profile)),
            "paired_pct": round(comparison.paired_share(side) * 100, 6),
        }
        for side, profile in (("a", comparison.a), ("b", comparison.b))
    }
    return {
        **sides,
        "measure": comparison.cost,
        "delta": comparison.delta,
        "stat": comparison.b.statistic,
        "verdict": comparison.noise.verdict,
        "noise": {k: v for k, v in asdict(comparison.noise).items() if k != "verdict"},
        "same_network": comparison.same_network,
        "families": [asdict(change) for change in family_changes(comparison)],
        "kernel_changes": [asdict(change) for change in kernel_changes(comparison)],
        "notes": caveats(comparison),
    }


def _sides(*names: str) -> dict[str, Column]:
    """Each column once for A and once for B, and then their difference if there is one."""
    columns: list[Column] = []
    for name in names:
        column = FIGURES[name]
        columns += (
            replace(column, name=f"{name}_{side.lower()}", label=f"{column.label} {side}")
            for side in "AB"
        )
        if name in DELTAS:
            label = f"{column.label} B-A"
            columns.append(Column(DELTAS[name], label, column.kind, "B minus A."))
    return by_name(*columns)


def _table(
    comparison: Comparison, by: str, frame: pl.DataFrame, columns: dict[str, Column], figure: str
) -> Table:
    delta = DELTAS[figure]
    estimates = {
        column
        for side, profile in (("a", comparison.a), ("b", comparison.b))
        for name in profile.traits.estimates & set(DELTAS)
        for column in (f"{name}_{side}", DELTAS[name])
    }
    derived = {
        column
        for side, profile in (("a", comparison.a), ("b", comparison.b))
        if "macs" in profile.traits.derived
        for column in (f"macs_{side}", DELTAS["macs"])
    }
    is_noise = ~is_explanation(pl.col(DELTAS[comparison.cost]))
    frame = frame.with_columns(
        _noise=is_noise,
        _quiet=is_noise | (pl.col("_quiet") if "_quiet" in frame.columns else False),
        _flag=pl.coalesce("_flag", pl.when(is_noise).then(pl.lit("·"))),
    )
    for side, profile in (("a", comparison.a), ("b", comparison.b)):
        label = f"{time_column(profile).label} {side.upper()}"
        columns[f"time_us_{side}"] = replace(columns[f"time_us_{side}"], label=label)
    columns |= {"ratio": _RATIO, "verdict": _VERDICT}
    # An export keeps its first columns in their places.
    columns |= {name: columns.pop(name) for name in ("ticks_a", "ticks_b", "delta_ticks")}
    return Table(
        "diff",
        frame,
        columns | {delta: replace(columns[delta], label="Change")},
        lead=(),
        sort=Sort(delta, descending=True, by_size=True, noise_last=True),
        cost=DELTAS[comparison.cost],
        bar=(delta, "ratio" if figure in (*COST_COLUMNS, "layers") else delta),
        diverging=True,
        estimates=frozenset(estimates),
        derived=frozenset(derived),
        deltas=frozenset(DELTAS.values()),
        summed=tuple(
            column
            for name in (*COST_COLUMNS, "layers")
            for column in (f"{name}_a", f"{name}_b", DELTAS[name])
        ),
        exact_bytes=comparison.b.traits.exact_bytes,
        about={"by": by},
    )


def _of_both(name: str) -> pl.Expr:
    a, b = pl.col(f"{name}_a"), pl.col(f"{name}_b")
    return pl.when(a != b).then(pl.format("{} -> {}", a, b)).otherwise(b.fill_null(a)).alias(name)


def _with_count(side: str) -> pl.Expr:
    """The name of a side's costliest layer, and how many more the side holds."""
    name, more = pl.col(f"name_{side}"), pl.col(f"layers_{side}") - 1
    is_several = (pl.col("match") == "nodes") & (more > 0)
    shown = pl.when(is_several).then(pl.format("{} +{}", name, more)).otherwise(name)
    return shown.alias(f"_show_name_{side}")


def _layers(comparison: Comparison) -> Table:
    columns = by_name(
        Column("pair", "#", "id", "Position when both networks are laid side by side."),
        Column("match", "Match", "text", "nodes, name, inferred (from shapes), only-A or only-B."),
        Column("changes", "Changed", "text", "What differs within the pair besides its cost."),
    )
    columns |= _sides(*_PAIRED, *DELTAS)
    columns |= {
        name: replace(COLUMNS[name], meaning="Of both; A -> B if they differ.") for name in _BOTH
    }
    fell = pl.col("fallback_b").fill_null(False) | pl.col("fallback_a").fill_null(False)
    frame = comparison.pairs.with_columns(
        *map(_of_both, _BOTH),
        _flag=pl.when(fell).then(pl.lit("!")).when(pl.col("changes") != "").then(pl.lit("*")),
        _quiet=pl.coalesce("role_b", "role_a").is_in(["tap", "skipped"]),
        _show_match=pl.format("│{}│", pl.col("match").replace(MATCH_SIGNS)),
    )
    if comparison.members.height > comparison.pairs.height:
        frame = frame.with_columns(_with_count(side) for side in "ab")
    columns["match"] = replace(columns["match"], label="")
    figure = comparison.shared[0]
    table = _table(comparison, "layer", frame, columns, figure)
    a, b = (f"{'op' if figure == 'layers' else figure}_{side}" for side in "ab")
    ratio = ("ratio",) if figure in COST_COLUMNS else ()
    others = [DELTAS[name] for name in comparison.shared[1:-1]]
    return replace(
        table,
        lead=("name_a", a, "match", "name_b", b, DELTAS[figure], *ratio),
        more=("op", "unit", "changes", *others, "kernel")
        if figure != "layers"
        else ("unit", "changes"),
        names=("name_a", "name_b"),
        bar=table.bar if figure != "layers" else None,
    )


def _groups(comparison: Comparison, by: str, pairs: pl.DataFrame | None = None) -> Table:
    key, cost = GROUPINGS[by], comparison.cost
    columns = {key: COLUMNS[key]} | _sides("layers", *COST_COLUMNS, "fallback_layers", "min_cosine")
    fell = pl.col("fallback_layers_a") + pl.col("fallback_layers_b") > 0
    frame = grouped(comparison, by, None if pairs is None else pairs["pair"])
    frame = frame.with_columns(_flag=pl.when(fell).then(pl.lit("!")))

    def regroup(some: pl.DataFrame) -> pl.DataFrame:
        return _groups(comparison, by, some).frame

    return replace(
        _table(comparison, by, frame, columns, cost),
        lead=(key, f"{cost}_a", f"{cost}_b", DELTAS[cost], "ratio"),
        more=("layers_a", "layers_b", "min_cosine_a", "min_cosine_b"),
        names=(key,),
        noun="group",
        members=Members(cache(partial(_layers, comparison)), regroup),
    )
