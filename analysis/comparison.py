"""Two profiles side by side, in rows that add up to the whole difference."""

from dataclasses import dataclass

import polars as pl

from ..model import COLUMNS, DTYPES, Column, Profile
from ..model.names import shared_start
from .groups import LAYERS, STATISTICS_GROUP, UNKNOWN, group_key, module_path
from .matching import match_layers, shapes_agree
from .measures import measured_layers, table_measures, total_of
from .noise import Noise, judgement, row_verdict
from .totals import known_sum, operators
from .view import view_of

#: What `--by` takes, and the layer column that each groups by.
GROUPINGS = {
    "layer": "name",
    "op": "op",
    "family": "op_family",
    "kernel": "kernel",
    "module": "module",
    "unit": "unit",
}
_SIDE_COLUMNS = (
    *("index", "name", "op", "op_family", "module", "role", "unit", "fallback", "dtype", "kernel"),
    *("input_shapes", "output_shapes", "common_dtype"),
)
_MODULE_DEPTH = 2
_ABSENT = "(absent)"


@dataclass(frozen=True, eq=False)
class Comparison:
    a: Profile
    b: Profile
    #: One row per pair or lone layer, with each side's columns ending in `_a` and `_b`. A side
    #: with several layers has their sums, and the other columns of the costliest.
    #: `low` is a side's 10th percentile, where it has several runs.
    #: `_op_a` and `_op_b` are the ops in a spelling that both sides share.
    pairs: pl.DataFrame
    #: The measures that `pairs` has columns for.
    measures: dict[str, Column]
    #: Those that both profiles have, best first; `layers` is always the last.
    shared: tuple[str, ...]
    same_network: bool
    #: Like `pairs`, but where a pair holds several layers, each further one has a row of its own.
    members: pl.DataFrame
    noise: Noise

    def verdicts(self, low_a: pl.Expr, low_b: pl.Expr) -> pl.Expr:
        """The `verdict` of rows with these sums of the `low_a` and `low_b` columns."""
        return _verdicts(self.noise, self.members, low_a, low_b)

    @property
    def cost(self) -> str:
        """The best measure that both have and that can be added up."""
        return _cost(self.measures, self.shared, view_of(self.b).measure)

    @property
    def measure(self) -> str:
        """What the sides are compared by: the chosen measure, or else the cost."""
        chosen = view_of(self.b).measure
        return chosen.name if chosen and chosen.name in self.shared else self.cost

    @property
    def leading(self) -> Column:
        """What a pair of layers is compared by. A count of layers says nothing of one pair."""
        unsummed = (name for name in self.shared if self.measures[name].over_layers != "sum")
        return self.measures[next(unsummed, "layers") if self.measure == "layers" else self.measure]

    @property
    def cost_delta(self) -> str:
        """The column with the change in the cost."""
        return self.measures[self.cost].delta_name

    @property
    def delta(self) -> float:
        """The change in the measure's total."""
        if self.measure == self.cost:
            return round(float(self.pairs[self.cost_delta].sum()), 6)
        old, new = (total_of(side, self.measure) or 0 for side in (self.a, self.b))
        return round(new - old, 9)

    def total(self, side: str) -> float:
        return round(float(self.pairs[f"{self.cost}_{side}"].sum()), 6)

    def paired_share(self, side: str) -> float:
        """How much of one side's cost has a partner, without the statistics outputs."""
        cost = pl.col(f"{self.cost}_{side}").filter(pl.col(f"role_{side}") != "tap").sum()
        paired = self.members.filter(~pl.col("match").str.starts_with("only")).select(cost).item()
        total = self.members.select(cost).item()
        return paired / total if total else 0.0

    @property
    def best_grouping(self) -> str:
        """Layers, unless too few are paired for them to explain much."""
        return "layer" if min(map(self.paired_share, "ab")) >= 0.5 else "family"


def compare(a: Profile, b: Profile) -> Comparison:
    matching = match_layers(a, b)
    rows: list[tuple[int | None, int | None, str, int]] = []
    for pair, row in enumerate(matching.rows, 1):
        rows.append((*row, pair))
        if others := matching.others.get(row):
            rows += ((index, None, "nodes", pair) for index in others.a)
            rows += ((None, index, "nodes", pair) for index in others.b)
    schema = {"index_a": pl.Int64, "index_b": pl.Int64, "match": pl.String, "pair": pl.Int64}
    members = pl.DataFrame(rows, schema=schema, orient="row")
    measures = table_measures(a, b) | {"live_bytes": COLUMNS["live_bytes"]}
    noise, lows = judgement(a, b)
    for side, profile, low in zip("ab", (a, b), lows, strict=True):
        layers = _side(profile, measures, low).rename(lambda name, side=side: f"{name}_{side}")
        members = members.join(layers, f"index_{side}", "left", maintain_order="left")
    measures = dict(sorted(measures.items(), key=_best_first)) | {"layers": LAYERS}
    shared = tuple(n for n in measures if all(members[f"{n}_{side}"].count() for side in "ab"))
    spelling = _one_spelling({*members["op_a"].drop_nulls(), *members["op_b"].drop_nulls()})
    members = members.with_columns(pl.col("op_a", "op_b").replace(spelling).name.prefix("_"))
    pairs = _one_row_per_pair(members, measures) if matching.others else members
    pairs = pairs.with_columns(
        *_deltas(measures, shared, _cost(measures, shared, view_of(b).measure)),
        _verdicts(noise, members, pl.col("low_a"), pl.col("low_b")),
        changes=_changes(pairs),
    )
    return Comparison(a, b, pairs, measures, shared, matching.same_network, members, noise)


def _best_first(item: tuple[str, Column]) -> tuple[bool, int, bool, bool]:
    column = item[1]
    is_summed = column.over_layers == "sum"
    return column.cost_rank is None, column.cost_rank or 0, is_summed, column.error is None


def _verdicts(noise: Noise, members: pl.DataFrame, low_a: pl.Expr, low_b: pl.Expr) -> pl.Expr:
    return row_verdict(noise, low_a, low_b, max(members["low_a", "low_b"].sum().row(0)))


def _one_row_per_pair(members: pl.DataFrame, measures: dict[str, Column]) -> pl.DataFrame:
    def over_layers(column: str) -> pl.Expr:
        name, values = column[:-2], pl.col(column)
        if name in measures:
            return measures[name].combined(values)
        if name == "low":
            return known_sum(values)
        return values.max() if name == "fallback" else values.first()

    figures = (over_layers(column) for column in members.columns if column != "pair")
    return members.group_by("pair", maintain_order=True).agg(figures).select(members.columns)


def grouped(comparison: Comparison, by: str, only: pl.Series | None = None) -> pl.DataFrame:
    """The comparison added up by one of GROUPINGS, the largest change first.

    A layer counts under its own side's op, family, module or unit, so the groups hold however
    well the layers were paired. Only a kernel group is a group of pairs: A's kernel to B's.
    `only` has the numbers of the pairs to add up, if not all.
    """
    column, pairs = GROUPINGS[by], _keyed(comparison, by)
    if only is not None:
        pairs = pairs.filter(pl.col("pair").is_in(only.to_list()))
    sides = [
        pairs.drop_nulls(f"index_{side}")
        .group_by(pl.col(f"key_{side}").alias(column))
        .agg(
            *(
                one.combined(pl.col(f"{name}_{side}")).alias(f"{one.of_groups.name}_{side}")
                for name, one in comparison.measures.items()
            ),
            known_sum(pl.col(f"low_{side}")),
            pl.col(f"layers_{side}")
            .filter(f"fallback_{side}")
            .sum()
            .alias(f"fallback_layers_{side}"),
        )
        for side in "ab"
    ]
    rows = sides[0].join(sides[1], column, "full", coalesce=True)
    counts = pl.col("layers_a", "layers_b", "fallback_layers_a", "fallback_layers_b")
    rows = rows.with_columns(counts.fill_null(0))
    measures = {one.of_groups.name: one.of_groups for one in comparison.measures.values()}
    shared = tuple(comparison.measures[name].of_groups.name for name in comparison.shared)
    rows = rows.with_columns(_deltas(measures, shared, comparison.cost))
    rows = rows.with_columns(comparison.verdicts(pl.col("low_a"), pl.col("low_b")))
    size = pl.col(comparison.measures[comparison.measure].of_groups.delta_name).abs()
    return rows.sort(size, column, descending=(True, False), nulls_last=True)


def layers_in_group(comparison: Comparison, by: str, group: str) -> tuple[list[int], list[int]]:
    """The `index` of a group's layers in A, and in B."""
    keyed = _keyed(comparison, by)
    a, b = (
        keyed.filter(pl.col(f"key_{side}") == group)[f"index_{side}"].drop_nulls().to_list()
        for side in "ab"
    )
    return a, b


def partners(comparison: Comparison) -> tuple[dict[int, int], dict[int, int]]:
    """The `index` of each layer's partner: for A's layers, and for B's."""

    def of_side(own: str, other: str) -> dict[int, int]:
        leading = comparison.pairs.select("pair", partner=f"index_{other}")
        found = comparison.members.select("pair", f"index_{own}").join(leading, "pair")
        return dict(found.drop("pair").drop_nulls().iter_rows())

    return of_side("a", "b"), of_side("b", "a")


def _cost(measures: dict[str, Column], shared: tuple[str, ...], chosen: Column | None) -> str:
    if chosen and chosen.over_layers == "sum" and chosen.name in shared:
        return chosen.name
    return next((name for name in shared if measures[name].cost_rank is not None), "layers")


def _side(profile: Profile, measures: dict[str, Column], low: pl.Series | pl.Expr) -> pl.DataFrame:
    layers = measured_layers(profile)
    absent = [
        one for one in (COLUMNS["common_dtype"], *measures.values()) if one.name not in layers
    ]
    layers = layers.with_columns(pl.lit(None, DTYPES[one.kind]).alias(one.name) for one in absent)
    figures = (pl.col(n).cast(DTYPES[one.kind], strict=False) for n, one in measures.items())
    return layers.select(*_SIDE_COLUMNS, *figures, layers=operators(layers), low=low)


def _one_spelling(ops: set[str]) -> dict[str, str]:
    """FULLY_CONNECTED and FullyConnected are one op, from two versions of a tool."""
    keys = {op: op.replace("_", "").lower() for op in sorted(ops)}
    chosen = {key: op for op, key in keys.items()}
    return {op: chosen[key] for op, key in keys.items()}


def _deltas(measures: dict[str, Column], shared: tuple[str, ...], cost: str) -> list[pl.Expr]:
    """B minus A for each measure, and B over A for the cost. An absent side adds nothing."""
    columns: list[pl.Expr] = []
    for name, measure in measures.items():
        a, b = pl.col(f"{name}_a"), pl.col(f"{name}_b")
        delta = b.fill_null(0) - a.fill_null(0) if measure.over_layers == "sum" else b - a
        # Every row takes part in the cost's sum; any other figure that neither has stays unknown.
        known = (pl.lit(name == cost) | a.is_not_null() | b.is_not_null()) & (name in shared)
        columns.append(pl.when(known).then(delta.round(9)).alias(measure.delta_name))
    a, b = pl.col(f"{cost}_a"), pl.col(f"{cost}_b")
    return [*columns, pl.when(a > 0).then(b / a).round(6).alias("ratio")]


def _changes(pairs: pl.DataFrame) -> pl.Expr:
    """What differs within a pair, apart from its cost."""

    def differs(name: str) -> pl.Expr:
        return pl.col(f"{name}_a").str.to_lowercase() != pl.col(f"{name}_b").str.to_lowercase()

    shapes = pairs.select("input_shapes_a", "input_shapes_b", "output_shapes_a", "output_shapes_b")
    kinds = shapes.unique()
    differ = [not (shapes_agree(*row[:2]) and shapes_agree(*row[2:])) for row in kinds.rows()]
    kinds = kinds.with_columns(reshaped=pl.Series(differ, dtype=pl.Boolean))
    shapes = shapes.join(kinds, shapes.columns, "left", nulls_equal=True, maintain_order="left")
    flags = pl.concat_list(
        pl.when(differs("unit")).then(pl.lit("to ") + pl.col("unit_b")),
        pl.when(differs("kernel")).then(pl.lit("kernel")),
        pl.when(differs("common_dtype")).then(pl.lit("precision")),
        pl.when(shapes["reshaped"]).then(pl.lit("shapes")),
    )
    return flags.list.drop_nulls().list.join(", ").replace("", None)


def _keyed(comparison: Comparison, by: str) -> pl.DataFrame:
    """The pairs, with the group of each side as `key_a` and `key_b`."""
    a, b = (
        pl.when(pl.col(f"index{side}").is_not_null()).then(
            group_key("_op" if by == "op" else GROUPINGS[by], side)
        )
        for side in ("_a", "_b")
    )
    if by == "kernel":
        change = pl.concat_str(a.fill_null(_ABSENT), b.fill_null(_ABSENT), separator=" -> ")
        apart = (a == b) | (a.fill_null(STATISTICS_GROUP) == b.fill_null(STATISTICS_GROUP))
        a = b = pl.when(apart).then(pl.coalesce(a, b)).otherwise(change)
    pairs = comparison.members.with_columns(key_a=a, key_b=b)
    if by == "module":
        blocks = module_blocks({*pairs["key_a"].drop_nulls(), *pairs["key_b"].drop_nulls()})
        pairs = pairs.with_columns(pl.col("key_a", "key_b").replace(blocks))
    return pairs


def module_blocks(modules: set[str]) -> dict[str, str]:
    """Each module's block: two levels below whatever path all the modules share."""
    named = modules - {STATISTICS_GROUP, UNKNOWN}
    if not named:
        return {}
    shared = shared_start([f"{module}/" for module in named])
    depth = len(module_path(shared)) - 1 + _MODULE_DEPTH
    # A part of a path ends at a slash that follows another character.
    block = pl.Series(list(named)).str.extract(f"^((?:/*[^/]+){{1,{depth}}})")
    return {module: own or module for module, own in zip(named, block, strict=True)}
