"""The cost of each layer or module over several versions of a model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import polars as pl

from ..model import Column, Profile
from .cache import per_profile
from .comparison import Comparison, compare, module_blocks
from .groups import group_key
from .measures import measured_layers, measures
from .noise import Noise, judgement, row_verdict
from .totals import known_sum
from .view import view_of

_SHARED_NAMES = 0.5
#: Where noise cannot be judged, a row has changed if it moves this much, of itself and of the sum.
_ROW_SHARE, _WHOLE_SHARE = 0.1, 0.002


@dataclass(frozen=True, eq=False)
class History:
    #: `key`, `name`, `op`, and for each version from 1 its cost `vN`; null where it has none.
    #: `changed` lists the versions at which the cost changed by more than noise.
    rows: pl.DataFrame
    #: For each step from one version to the next.
    steps: tuple[Noise, ...]


@per_profile
def _name_sets(profile: Profile) -> tuple[set[str], set[str]]:
    return set(profile.stable_names), set(profile.layers["module"].drop_nulls())


def are_versions(a: Profile, b: Profile) -> bool:
    """Whether one tool made both, and they share half of their layer names or of their modules."""
    shares = (
        len(ours & theirs) / max(len(ours), len(theirs), 1)
        for ours, theirs in zip(_name_sets(a), _name_sets(b), strict=True)
    )
    is_alike = (a.format, a.phase) == (b.format, b.phase) and a.cost == b.cost is not None
    return is_alike and max(shares) >= _SHARED_NAMES


def versions_of(profile: Profile, profiles: Sequence[Profile]) -> list[Profile]:
    """The profile and its versions, in the order given. A version of a version is one too."""
    found, waiting = {profile}, [profile]
    while waiting:
        last = waiting.pop()
        new = [one for one in profiles if one not in found and are_versions(last, one)]
        found.update(new)
        waiting += new
    return [one for one in profiles if one in found]


def shared_measure(versions: Sequence[Profile]) -> Column | None:
    """The chosen measure, or else the best cost, that all versions have."""
    first = versions[0]
    costs = (column for column in measures(first).values() if column.cost_rank is not None)
    chosen = view_of(first).measure
    offered = [chosen] if chosen else costs
    return next((one for one in offered if all(one.name in measures(p) for p in versions)), None)


def history(versions: Sequence[Profile], measure: Column, by: str) -> History:
    """`by` is `layer` or `module`. Each version's rows add up to its sum."""
    keys = _layer_keys(versions) if by == "layer" else _module_keys(versions)
    rows = pl.DataFrame(schema={"key": pl.String, "name": pl.String, "op": pl.String})
    judged = [judgement(a, b) for a, b in pairwise(versions)]
    unknown = pl.lit(None, pl.Float64)
    for number, (profile, key) in enumerate(zip(versions, keys, strict=True), 1):
        # Each version is in two comparisons; keep its 10th percentiles for both.
        layers = measured_layers(profile).with_columns(
            key=key,
            _as_new=judged[number - 2].lows[1] if number > 1 else unknown,
            _as_old=judged[number - 1].lows[0] if number < len(versions) else unknown,
        )
        if by == "module":
            layers = layers.with_columns(name="key", op=pl.lit(None, pl.String))
        sums = layers.group_by("key", maintain_order=True).agg(
            measure.combined(pl.col(measure.name)).cast(pl.Float64).alias(f"v{number}"),
            known_sum(pl.col("_as_new")).alias(f"_new{number}"),
            known_sum(pl.col("_as_old")).alias(f"_old{number}"),
            new_name=pl.first("name"),
            new_op=pl.first("op"),
        )
        rows = rows.join(sums, "key", "full", coalesce=True, maintain_order="left_right")
        rows = rows.with_columns(
            name=pl.coalesce("new_name", "name"), op=pl.coalesce("new_op", "op")
        )
        rows = rows.drop("new_name", "new_op")
    steps = tuple(one.noise for one in judged)
    changes = [_change(rows, noise, number) for number, noise in enumerate(steps, 2)]
    rows = rows.with_columns(
        changed=pl.concat_list(pl.lit(None, pl.Int32), *changes).list.drop_nulls()
    )
    return History(rows.select(pl.exclude("^_.*$")), steps)


def _change(rows: pl.DataFrame, noise: Noise, number: int) -> pl.Expr:
    """The version's number in each row that changed with it."""
    if noise.row_band_pct is not None:
        a, b = f"_old{number - 1}", f"_new{number}"
        verdict = row_verdict(
            replace(noise, slow_runs_differ=False),
            pl.col(a),
            pl.col(b),
            max(rows[a, b].sum().row(0)),
        )
        return pl.when(verdict.is_in(["slower", "faster"])).then(number)
    old, new = pl.col(f"v{number - 1}").fill_null(0), pl.col(f"v{number}").fill_null(0)
    size = (new - old).abs()
    return pl.when(size > _ROW_SHARE * old, size > _WHOLE_SHARE * old.sum()).then(number)


def _layer_keys(versions: Sequence[Profile]) -> list[pl.Series]:
    """A layer has the key of its partner in the version before, or else a new one."""
    keys = [{index: f"1 {index}" for index in versions[0].layers["index"]}]
    for number, (a, b) in enumerate(pairwise(versions), 2):
        partners = _partners(compare(a, b))
        keys.append(
            {
                index: keys[-1][partners[index]] if index in partners else f"{number} {index}"
                for index in b.layers["index"]
            }
        )
    return [pl.Series(list(one.values()), dtype=pl.String) for one in keys]


def _partners(comparison: Comparison) -> dict[int, int]:
    """For each layer of B that is paired, the layer of A that leads its pair."""
    leaders = comparison.pairs.select("pair", leader="index_a")
    return dict(comparison.members.join(leaders, "pair")["index_b", "leader"].drop_nulls().rows())


def _module_keys(versions: Sequence[Profile]) -> list[pl.Series]:
    modules = [one.layers.select(group_key("module")).to_series() for one in versions]
    blocks = module_blocks({module for series in modules for module in series.unique()})
    return [series.replace(blocks) for series in modules]
