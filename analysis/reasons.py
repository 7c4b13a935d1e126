"""Why B differs from A: a few reasons that do not overlap, the largest first."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal

import polars as pl

from ..model import Column, Profile
from ..model.units import counted
from .comparison import Comparison, module_blocks
from .explain import OpChange, kernel_changes, op_changes
from .groups import UNKNOWN, group_key
from .memory import fixed_ram, live_ram, peak_buffers, ram_timelines
from .noise import is_explanation
from .patterns import MIN_REPEATS, folded_modules
from .totals import known_sum
from .view import view_of

#: A module is a reason if it makes this much of the change with few of the layers.
_LARGE_MODULE_SHARE, _FEW_LAYERS_SHARE = 0.25, 0.5
_NAMED_BUFFERS = ("largest buffer", "2nd buffer", "3rd buffer")
_MAX_STEPS = 30

ReasonKind = Literal["statistics", "kernel", "module", "family", "memory", "layer"]


@dataclass(frozen=True)
class Reason:
    kind: ReasonKind
    what: str
    a: float | None
    b: float | None
    #: B minus A. For an error, what this layer adds to the gap.
    delta: float
    detail: str = ""
    ops: tuple[OpChange, ...] = ()
    layers_a: tuple[int, ...] = ()
    layers_b: tuple[int, ...] = ()
    is_noise: bool = False
    #: On the side that seems cheaper, the layers whose cost is in no sum.
    unknown_layers: int = 0


def explained_measure(comparison: Comparison) -> Column:
    """Without a choice or a speed, RAM says more than MACs, and accuracy more than a count."""
    column = comparison.measures[comparison.measure]
    if view_of(comparison.b).measure or column.is_speed:
        return column
    if "live_bytes" in comparison.shared:
        return comparison.measures["live_bytes"]
    return comparison.leading if comparison.best_grouping == "layer" else column


def reasons(comparison: Comparison, measure: Column) -> list[Reason]:
    """For RAM and for the comparison's cost, they add up to the whole change."""
    if measure.name == "live_bytes":
        found = _in_ram(comparison.a, comparison.b)
    elif measure.over_layers == "sum":
        found = _in_cost(comparison)
    else:
        found = _in_layers(comparison, measure)
    return sorted(found, key=lambda reason: (reason.is_noise, -abs(reason.delta)))


def _in_cost(comparison: Comparison) -> list[Reason]:
    layers = _with_reasons(comparison)
    figures = [
        figure.alias(f"{name}_{side}")
        for side in "ab"
        for name, figure in (
            ("cost", known_sum(pl.col("cost").filter(side=side))),
            ("low", known_sum(pl.col("low").filter(side=side))),
            ("layers", pl.col("index").filter(side=side)),
            ("unknown", pl.col("cost").filter(side=side, role="compute").null_count()),
        )
    ]
    delta = (pl.col("cost_b").fill_null(0) - pl.col("cost_a").fill_null(0)).round(6)
    groups = (
        layers.group_by("kind", "what", "detail", maintain_order=True)
        .agg(*figures)
        .with_columns(comparison.verdicts(pl.col("low_a"), pl.col("low_b")), delta=delta)
        .filter(pl.col("delta") != 0)
        .with_columns(is_noise=~is_explanation(pl.col("delta")))
    )
    found: list[Reason] = []
    for row in groups.iter_rows(named=True):
        sides = [pl.col(f"index_{side}").is_in(row[f"layers_{side}"]) for side in "ab"]
        found.append(
            Reason(
                *(row[name] for name in ("kind", "what", "cost_a", "cost_b", "delta", "detail")),
                ops=op_changes(comparison, sides) if row["kind"] in ("module", "family") else (),
                layers_a=tuple(row["layers_a"]),
                layers_b=tuple(row["layers_b"]),
                is_noise=row["is_noise"],
                unknown_layers=row["unknown_b" if row["delta"] < 0 else "unknown_a"],
            )
        )
    return found


def _with_reasons(comparison: Comparison) -> pl.DataFrame:
    """The layers of both sides, each with the `kind`, `what` and `detail` of its one reason."""
    sides = [
        comparison.members.drop_nulls(f"index_{side}").select(
            "kernel_a",
            "kernel_b",
            *(pl.col(f"{name}_{side}").alias(name) for name in ("index", "role", "low")),
            side=pl.lit(side),
            cost=pl.col(f"{comparison.cost}_{side}").cast(pl.Float64),
            # A layer and its partner are in one module, even where B has renamed it.
            module=pl.coalesce("module_b", "module_a", pl.lit(UNKNOWN)),
            kind=pl.lit("family"),
            what=group_key("op_family", f"_{side}"),
            detail=pl.lit(""),
        )
        for side in "ab"
    ]
    layers = _explained(
        pl.concat(sides),
        pl.col("role") == "tap",
        "statistics",
        "statistics",
        "outputs that the tool added to collect statistics; no part of the model",
    )
    for swap in kernel_changes(comparison):
        is_swapped = (pl.col("kernel_a") == swap.kernel_a) & (pl.col("kernel_b") == swap.kernel_b)
        count = f"{swap.layers} {swap.op}" if swap.op else counted(swap.layers, "layer")
        detail = f"{count}: {swap.kernel_a} -> {swap.kernel_b}"
        layers = _explained(layers, is_swapped, "kernel", "kernel swap", detail)
    if _have_comparable_modules(comparison):
        layers = _with_large_modules(layers, comparison)
    return layers


def _explained(
    layers: pl.DataFrame, which: pl.Expr, kind: ReasonKind, what: str, detail: str = ""
) -> pl.DataFrame:
    """Give a reason to those of these layers that have none better than their family."""
    is_chosen = which & (pl.col("kind") == "family")
    texts = {"kind": kind, "what": what, "detail": detail}
    return layers.with_columns(
        pl.when(is_chosen).then(pl.lit(text)).otherwise(name).alias(name)
        for name, text in texts.items()
    )


def _have_comparable_modules(comparison: Comparison) -> bool:
    """That a module is new says nothing if the other side has none, or its tool names all anew."""
    a, b = (set(one.layers["module"].drop_nulls()) for one in (comparison.a, comparison.b))
    return bool(a and b) and (comparison.a.format == comparison.b.format or not a.isdisjoint(b))


def _with_large_modules(layers: pl.DataFrame, comparison: Comparison) -> pl.DataFrame:
    scale = max(abs(comparison.delta), *(comparison.total(side) / 20 for side in "ab"))
    layers = layers.with_columns(
        block=pl.col("module").replace(module_blocks(set(layers["module"])))
    )
    change = pl.when(side="b").then("cost").otherwise(-pl.col("cost")).sum().abs()
    # One block first; then what repeats, since each of twelve equal blocks makes only a twelfth.
    fewest_blocks = {"block": 1}
    if comparison.same_network:
        layers = layers.with_columns(pattern=folded_modules(layers["block"]))
        fewest_blocks["pattern"] = MIN_REPEATS
    for column, fewest in fewest_blocks.items():
        large = (
            layers.filter(pl.col(column) != UNKNOWN, kind="family")
            .group_by(column)
            .agg(pl.len(), change=change, blocks=pl.col("block").n_unique())
            .filter(
                pl.col("change") > _LARGE_MODULE_SHARE * scale,
                pl.col("len") <= _FEW_LAYERS_SHARE * layers.height,
                pl.col("blocks") >= fewest,
            )
        )
        for name in large[column]:
            layers = _explained(layers, pl.col(column) == name, "module", name)
    return layers


def _in_ram(a: Profile, b: Profile) -> list[Reason]:
    """The buffers at each side's own peak, paired by their rank in size, and the other parts."""
    sides = [peak_buffers(profile) for profile in (a, b)]
    found: list[Reason] = []
    largest = (side.head(len(_NAMED_BUFFERS)).to_dicts() for side in sides)
    for what, pair in zip(_NAMED_BUFFERS, zip_longest(*largest, fillvalue=None), strict=False):
        detail = " -> ".join(dict.fromkeys(map(_buffer_text, pair)))
        found.append(_of_bytes(what, [one["size_bytes"] if one else 0 for one in pair], detail))
    others = [side[len(_NAMED_BUFFERS) :] for side in sides]
    counts = " -> ".join(str(side.height) for side in others)
    sizes = [int(side["size_bytes"].sum()) for side in others]
    found.append(_of_bytes("other buffers", sizes, f"live at the peak: {counts}"))
    peaks = [max(live_ram(profile)) for profile in (a, b)]
    shared = [peak - int(side["size_bytes"].sum()) for peak, side in zip(peaks, sides, strict=True)]
    found.append(_of_bytes("shared bytes", shared, "where buffers lie on each other"))
    used = (sum(one.pool.used_bytes for one in ram_timelines(profile)) for profile in (a, b))
    holes = [size - peak for size, peak in zip(used, peaks, strict=True)]
    found.append(_of_bytes("holes", holes, "empty even at the peak"))
    fixed = fixed_ram(a), fixed_ram(b)
    for name in fixed[0] | fixed[1]:
        found.append(_of_bytes(name, [one.get(name, 0) for one in fixed], "beside the activations"))
    return [reason for reason in found if reason.delta]


def _buffer_text(buffer: dict[str, Any] | None) -> str:
    if buffer is None:
        return "none"
    return " ".join(filter(None, (buffer["dtype"], buffer["shape"]))) or buffer["name"] or "unnamed"


def _of_bytes(what: str, sizes: list[int], detail: str) -> Reason:
    return Reason("memory", what, sizes[0], sizes[1], sizes[1] - sizes[0], detail)


def _in_layers(comparison: Comparison, measure: Column) -> list[Reason]:
    """An error so far is handed on, so a layer explains only what it adds to the gap."""
    a, b = (f"{measure.name}_{side}" for side in "ab")
    gap = pl.col(b) - pl.col(a)
    is_handed_on = measure.error == "so_far" and comparison.b.traits.run_order
    delta = gap - gap.shift(1, fill_value=0) if is_handed_on else gap
    pairs = comparison.pairs.drop_nulls([a, b]).sort("index_b").with_columns(delta=delta.round(9))
    pairs = pairs.filter(pl.col("delta") != 0).top_k(_MAX_STEPS, by=pl.col("delta").abs())
    return [
        Reason(
            "layer",
            row["name_b"],
            row[a],
            row[b],
            row["delta"],
            "; ".join(filter(None, (row["op_b"], row["changes"] and f"changed: {row['changes']}"))),
            layers_a=(row["index_a"],),
            layers_b=(row["index_b"],),
        )
        for row in pairs.iter_rows(named=True)
    ]
