"""A comparison as tables: by layer, or added up by group."""

from dataclasses import asdict, replace
from functools import cache, partial

import polars as pl

from ...analysis import Comparison, grouped, totals
from ...analysis.comparison import GROUPINGS
from ...analysis.explain import caveats, family_changes, kernel_changes
from ...analysis.noise import is_explanation
from ...analysis.view import view_of
from ...model import COLUMNS, Column
from .groups import GROUP_COLUMNS
from .layers import time_column
from .table import Members, Sort, Table, by_name

MATCH_SIGNS = {"nodes": "=", "name": "=", "inferred": "≈", "only-A": "<", "only-B": ">"}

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
            "phase": profile.phase,
            **asdict(totals(profile)),
            "outputs": [asdict(output) for output in profile.outputs],
            "paired_pct": round(comparison.paired_share(side) * 100, 6),
        }
        for side, profile in (("a", comparison.a), ("b", comparison.b))
    }
    return {
        **sides,
        "measure": comparison.measure,
        "delta": comparison.delta,
        "stat": view_of(comparison.b).statistic,
        "verdict": comparison.noise.verdict,
        "noise": {k: v for k, v in asdict(comparison.noise).items() if k != "verdict"},
        "same_network": comparison.same_network,
        "families": [asdict(change) for change in family_changes(comparison)],
        "kernel_changes": [asdict(change) for change in kernel_changes(comparison)],
        "notes": caveats(comparison),
    }


def _sides(*figures: Column) -> dict[str, Column]:
    """Each column once for A and once for B, and for a measure then their difference."""
    columns: list[Column] = []
    for column in figures:
        columns += (
            replace(column, name=f"{column.name}_{side.lower()}", label=f"{column.heading} {side}")
            for side in "AB"
        )
        if column.over_layers:
            label = f"{column.heading} B-A"
            columns.append(
                replace(column, name=column.delta_name, label=label, meaning="B minus A.")
            )
    return by_name(*columns)


def _table(
    comparison: Comparison, by: str, frame: pl.DataFrame, columns: dict[str, Column], shown: Column
) -> Table:
    measures, delta = comparison.measures.values(), shown.delta_name
    sides = {"a": comparison.a, "b": comparison.b}

    def with_sign(sign: str) -> frozenset[str]:
        return frozenset(
            name
            for side, profile in sides.items()
            for one in measures
            if profile.traits.sign(one.name) == sign
            for name in (f"{one.name}_{side}", one.delta_name)
        )

    is_noise = ~is_explanation(pl.col(comparison.cost_delta))
    frame = frame.with_columns(
        _noise=is_noise,
        _quiet=is_noise | (pl.col("_quiet") if "_quiet" in frame.columns else False),
        _flag=pl.coalesce("_flag", pl.when(is_noise).then(pl.lit("·"))),
    )
    for side, profile in sides.items():
        label = f"{time_column(profile).label} {side.upper()}"
        columns[f"time_us_{side}"] = replace(columns[f"time_us_{side}"], label=label)
    columns |= {"ratio": _RATIO, "verdict": _VERDICT}
    columns[delta] = replace(columns[delta], label="Change")
    sums = [one for one in measures if one.over_layers == "sum"]
    return Table(
        "diff",
        frame,
        columns,
        lead=(),
        sort=Sort(delta, descending=True, by_size=True, noise_last=True),
        cost=comparison.cost_delta if comparison.measure == comparison.cost else None,
        bar=(delta, "ratio" if shown.name == comparison.cost else delta),
        diverging=True,
        estimates=with_sign("~"),
        derived=with_sign("^"),
        deltas=frozenset(n for one in measures for n in (one.delta_name, one.of_groups.delta_name)),
        summed=tuple(n for one in sums for n in (f"{one.name}_a", f"{one.name}_b", one.delta_name)),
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
    columns |= _sides(*(COLUMNS[name] for name in _PAIRED), *comparison.measures.values())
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
    shown = comparison.leading
    figure = shown.name
    table = _table(comparison, "layer", frame, columns, shown)
    a, b = (f"{'op' if figure == 'layers' else figure}_{side}" for side in "ab")
    ratio = ("ratio",) if figure == comparison.cost != "layers" else ()
    others = [comparison.measures[name].delta_name for name in comparison.shared[:-1]]
    return replace(
        table,
        lead=("name_a", a, "match", "name_b", b, shown.delta_name, *ratio),
        more=("op", "unit", "changes", *others[:3], "kernel", *others[3:])
        if figure != "layers"
        else ("unit", "changes"),
        names=("name_a", "name_b"),
        bar=table.bar if figure != "layers" else None,
    )


def _groups(comparison: Comparison, by: str, pairs: pl.DataFrame | None = None) -> Table:
    key, shown = GROUPINGS[by], comparison.measures[comparison.measure].of_groups
    figures = (column.of_groups for column in comparison.measures.values())
    columns = {key: COLUMNS[key]} | _sides(GROUP_COLUMNS["fallback_layers"], *figures)
    ratio = ("ratio",) if shown.name == comparison.cost else ()
    fell = pl.col("fallback_layers_a") + pl.col("fallback_layers_b") > 0
    frame = grouped(comparison, by, None if pairs is None else pairs["pair"])
    frame = frame.with_columns(_flag=pl.when(fell).then(pl.lit("!")))

    def regroup(some: pl.DataFrame) -> pl.DataFrame:
        return _groups(comparison, by, some).frame

    return replace(
        _table(comparison, by, frame, columns, shown),
        lead=(key, f"{shown.name}_a", f"{shown.name}_b", shown.delta_name, *ratio),
        more=("layers_a", "layers_b", "min_cosine_a", "min_cosine_b"),
        names=(key,),
        noun="group",
        members=Members(cache(partial(_layers, comparison)), regroup),
    )
