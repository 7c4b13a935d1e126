"""Layers added up by op, family, module, kernel or unit."""

import polars as pl

from ..model import Profile, summed
from .measures import measured_layers, table_measures
from .totals import operators, share_pct

#: The group of the outputs that a tool adds to collect statistics. Their role is `tap`.
STATISTICS_GROUP = "(statistics taps)"
UNKNOWN = "(none)"
LAYERS = summed("layers", "Layers", "count", "Layers in the group.", unit="layers")
_MAX_DEPTH = 12


def group_key(column: str, suffix: str = "") -> pl.Expr:
    """Each layer's group. Statistics outputs are no part of the model, so only units count them."""
    key = pl.col(column + suffix).fill_null(UNKNOWN)
    if column == "unit":
        return key
    return pl.when(pl.col("role" + suffix) == "tap").then(pl.lit(STATISTICS_GROUP)).otherwise(key)


def groups(profile: Profile, column: str, layers: pl.DataFrame | None = None) -> pl.DataFrame:
    """One row per value of a column, the costliest first.

    `layers` are the rows to add up, if not all. Shares are still of the whole profile.
    """
    layers = measured_layers(profile) if layers is None else layers
    return _summed(profile, layers.with_columns(group_key(column).alias(column)), column)


def module_tree(profile: Profile, layers: pl.DataFrame | None = None) -> pl.DataFrame:
    """One row per module at every depth, each with all the layers below it."""
    layers = measured_layers(profile) if layers is None else layers
    leaves = layers.with_columns(leaf=group_key("module")).drop("module")
    paths = {leaf: module_path(leaf) for leaf in leaves["leaf"].unique()}
    nodes = pl.DataFrame(
        [
            (leaf, module, path[depth - 1] if depth else None, depth + 1)
            for leaf, path in paths.items()
            for depth, module in enumerate(path)
        ],
        schema={"leaf": pl.String, "module": pl.String, "parent": pl.String, "depth": pl.Int64},
        orient="row",
    )
    wanted = leaves.select(
        "leaf", "index", "fallback", *table_measures(profile), count=operators(leaves)
    )
    return _summed(profile, wanted.join(nodes, on="leaf"), "module", "parent", "depth")


def module_path(module: str) -> list[str]:
    """A module and those around it, outermost first: `/a`, `/a/b`."""
    ends = [n for n, char in enumerate(module) if char == "/" and n and module[n - 1] != "/"]
    return [module[:end] for end in ends[:_MAX_DEPTH]] + [module]


def in_group(column: str, value: str) -> pl.Expr:
    """Select a group's layers; for a module, those of the modules inside it too."""
    key = group_key(column)
    return (key == value) | key.str.starts_with(value + "/") if column == "module" else key == value


def _summed(profile: Profile, layers: pl.DataFrame, *keys: str) -> pl.DataFrame:
    cost = profile.cost or "layers"
    summed = layers.group_by(keys).agg(
        operators(layers).sum().alias("layers"),
        operators(layers).filter("fallback").sum().alias("fallback_layers"),
        *(
            column.combined(pl.col(name)).alias(column.of_groups.name)
            for name, column in table_measures(profile).items()
        ),
        _first=pl.col("index").min(),
    )
    order = (cost, "layers", "_first", keys[0])
    summed = summed.sort(order, descending=(True, True, False, False), nulls_last=True)
    return summed.drop("_first").with_columns(share_pct(profile, pl.col(cost)))
