"""Layers added up by op, family, module, kernel or unit, as tables."""

from functools import cache, partial

import polars as pl

from ...analysis import groups, module_tree
from ...analysis.groups import LAYERS, block_tree
from ...analysis.measures import measured_layers, table_measures
from ...analysis.patterns import folded_modules
from ...analysis.view import view_of
from ...model import COLUMNS, Column, Profile
from .layers import layers_table, time_column
from .table import MEASURE_COLUMN, Members, Table, by_name, flag, worst_first

#: The group views, and the layer column that each groups by.
GROUP_VIEWS = {
    "ops": "op",
    "families": "op_family",
    "modules": "module",
    "kernels": "kernel",
    "units": "unit",
    "blocks": "module",
}

#: The same views, by the word that the Groups tab shows.
VIEW_OF_GROUPING = {
    "op": "ops",
    "family": "families",
    "module": "modules",
    "block": "blocks",
    "kernel": "kernels",
    "unit": "units",
}

GROUP_COLUMNS = by_name(
    LAYERS,
    Column("fallback_layers", "Fallbacks", "count", "Those of them that fell back."),
    Column("share_pct", "Share", "percent", "Part of the layer sum; without costs, of the count."),
)


def groupings(profile: Profile) -> list[str]:
    """What the profile's layers can be grouped by."""
    needs = {"family": "op", "block": "module"}
    words = [word for word in VIEW_OF_GROUPING if profile.has(needs.get(word, word))]
    modules = profile.layers["module"].drop_nulls().unique()
    repeats = folded_modules(modules).n_unique() < len(modules)
    return [word for word in words if word != "block" or repeats]


def groups_table(profile: Profile, view: str) -> Table:
    key, tree = GROUP_VIEWS[view], GROUP_VIEWS[view] == "module"
    build_tree = block_tree if view == "blocks" else module_tree

    def added_up(some: pl.DataFrame | None = None) -> pl.DataFrame:
        layers = measured_layers(profile)
        if some is not None:
            layers = layers.filter(pl.col("index").is_in(some["index"].to_list()))
        frame = build_tree(profile, layers) if tree else groups(profile, key, layers)
        if view == "blocks":
            frame = frame.with_columns(measure=pl.lit(profile.cost or "layers"))
        frame = frame.with_columns(tree_labels(pl.lit(True))) if tree else frame
        return frame.with_columns(flag(pl.col("fallback_layers") > 0))

    nesting = by_name(
        Column("parent", "Parent", "text", "The module that this one is part of."),
        Column("depth", "Depth", "id", "1 for a top-level module; each includes those below it."),
    )
    cost = profile.cost or "layers"
    fallbacks = ("fallback_layers",) if profile.layers["fallback"].any() else ()
    measures = by_name(*(column.of_groups for column in table_measures(profile).values()))
    measures["time_us"] = time_column(profile)
    sums = [name for name, column in measures.items() if column.over_layers == "sum"]
    chosen = view_of(profile).measure
    shown = chosen.of_groups if chosen else (measures | GROUP_COLUMNS)[cost]
    figures = (cost, "share_pct") if shown.name == cost else (shown.name,)
    costs = (name for name, column in measures.items() if column.cost_rank is not None)
    spread = _spread_columns((measures | GROUP_COLUMNS)[cost]) if view == "blocks" else {}
    return Table(
        view,
        added_up(),
        {key: COLUMNS[key]} | (nesting if tree else {}) | GROUP_COLUMNS | measures | spread,
        lead=(key, "repeats", *figures, "least", "most")
        if spread
        else (key, "layers", *fallbacks, *figures),
        more=("layers", *fallbacks, "min_cosine", *costs, *measures),
        names=(key,),
        noun="module" if tree else "group",
        sort=worst_first(shown),
        cost=None if tree else cost,
        bar=(shown.name, figures[-1]) if shown.better == "lower" else None,
        estimates=profile.traits.estimates,
        derived=profile.traits.derived,
        summed=("layers", "fallback_layers", *sums, "share_pct"),
        members=Members(cache(partial(layers_table, profile)), added_up),
        tree=tree,
        of_measure=("least", "most") if spread else (),
        measure=(measures | GROUP_COLUMNS)[cost],
        about={"stat": view_of(profile).statistic} if view_of(profile).statistic != "mean" else {},
    )


def _spread_columns(cost: Column) -> dict[str, Column]:
    return by_name(
        Column("repeats", "Repeats", "count", "How many modules have this pattern."),
        Column("least", "Least", cost.kind, "The cost of the cheapest of them."),
        Column("most", "Most", cost.kind, "The cost of the costliest of them."),
        MEASURE_COLUMN,
    )


def tree_labels(is_open: pl.Expr) -> pl.Expr:
    """Modules indented by depth, with a sign on those that have others inside."""
    sign = pl.when(is_open).then(pl.lit("▾ ")).otherwise(pl.lit("▸ "))
    sign = (
        pl.when(pl.col("module").is_in(pl.col("parent").implode()))
        .then(sign)
        .otherwise(pl.lit("  "))
    )
    indent = pl.lit("").str.pad_end(2 * (pl.col("depth") - 1))
    own_name = pl.col("module").str.strip_prefix(pl.col("parent").fill_null("") + "/")
    return pl.concat_str(indent, sign, own_name).alias("_show_module")
