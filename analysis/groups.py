"""Layers added up by op, family, module, kernel or unit."""

import re
from itertools import islice

import polars as pl

from ..model import Profile, summed
from .cache import per_profile
from .measures import measured_layers, table_measures
from .patterns import folded_modules
from .totals import operators, share_pct

#: The group of the outputs that a tool adds to collect statistics. Their role is `tap`.
STATISTICS_GROUP = "(statistics taps)"
UNKNOWN = "(none)"
LAYERS = summed("layers", "Layers", "count", "Layers in the group.", unit="layers")
_PART_END = re.compile("(?<=[^/])/")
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


def block_tree(profile: Profile, layers: pl.DataFrame | None = None) -> pl.DataFrame:
    """The module tree with its numbers folded, and the least and most that one repeat costs."""
    modules, cost = module_tree(profile, layers), profile.cost or "layers"
    patterns = module_patterns(profile)
    measures = (column.of_groups for column in table_measures(profile).values())
    return (
        modules.with_columns(pl.col("module", "parent").replace(patterns))
        .group_by("module", "parent", "depth", maintain_order=True)
        .agg(
            pl.col("layers", "fallback_layers").sum(),
            *(column.combined(pl.col(column.name)) for column in measures),
            repeats=pl.len().cast(pl.Int64),
            least=pl.col(cost).min(),
            most=pl.col(cost).max(),
        )
        .sort(cost, descending=True, nulls_last=True, maintain_order=True)
        .with_columns(share_pct(profile, pl.col(cost)))
    )


@per_profile
def module_patterns(profile: Profile) -> dict[str, str]:
    """Each module at every depth that has a number, with its pattern."""
    leaves = profile.layers["module"].drop_nulls().unique()
    modules = pl.Series(
        list({one for leaf in leaves for one in module_path(leaf)}), dtype=pl.String
    )
    pairs = zip(modules, folded_modules(modules), strict=True)
    return {module: pattern for module, pattern in pairs if module != pattern}


def in_block(profile: Profile, pattern: str) -> pl.Expr:
    """Select the layers of all modules that have this pattern."""
    key = group_key("module").replace(module_patterns(profile))
    return (key == pattern) | key.str.starts_with(pattern + "/")


def module_path(module: str) -> list[str]:
    """A module and those around it, outermost first: `/a`, `/a/b`."""
    ends = (found.start() for found in islice(_PART_END.finditer(module), _MAX_DEPTH))
    return [*(module[:end] for end in ends), module]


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
