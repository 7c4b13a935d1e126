"""What must shrink for a model to fit a RAM or flash budget."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from ...model import Pool, Profile, common_dtype
from ...model.shapes import bytes_of
from ...model.units import in_bytes
from ..findings.finding import listed
from ..intervals import Span, covered_bytes
from ..memory import Timeline, ram_beside, ram_timelines, steps
from .plan import Plan, need

_NAMED_OPS = 4


class MemoryBudget(NamedTuple):
    #: `ram` and `flash` hold the runtime too. `on-chip` takes its size from the report's pools.
    kind: Literal["ram", "arena", "flash", "on-chip"]
    size_bytes: int = 0


@dataclass(frozen=True)
class FitLayer:
    index: int
    name: str
    op: str | None
    #: Its live buffers, or for flash its weights.
    size_bytes: int
    #: By how much it alone is over; None for flash.
    over_bytes: int | None
    #: Its size if its float tensors were int8.
    int8_bytes: int


@dataclass(frozen=True)
class FitBuffer:
    name: str | None
    size_bytes: int
    shape: str | None
    dtype: str | None
    pool: str
    #: The layer that writes it.
    producer: int | None


@dataclass(frozen=True, kw_only=True)
class FitPlan(Plan):
    budget: str
    budget_bytes: int | None = None
    #: None where the report cannot prove it.
    fits: bool | None = None
    #: The parts that take their room first, such as the runtime.
    fixed: tuple[tuple[str, int], ...] = ()
    #: What is left for the arena or the weights, what they need, and by how much that is more.
    allowed_bytes: int | None = None
    needed_bytes: int | None = None
    over_bytes: int | None = None
    #: The part of the arena that is empty even at its peak.
    hole_bytes: int | None = None
    #: What is needed with int8 in place of float; None if nothing is in float.
    int8_bytes: int | None = None
    advice: tuple[str, ...] = ()
    layers: tuple[FitLayer, ...] = ()
    buffers: tuple[FitBuffer, ...] = ()


def on_chip_bytes(profile: Profile) -> int | None:
    """The RAM on the chip that the compiler was offered, if the report gives each pool's size."""
    sizes = [pool.capacity_bytes for pool in profile.pools if pool.kind == "ram" and pool.on_chip]
    return sum(size or 0 for size in sizes) if sizes and None not in sizes else None


def fixed_ram(profile: Profile) -> dict[str, int]:
    return ram_beside(profile, _arena_bytes(profile))


def pool_limit(profile: Profile, pool: Pool, ram_bytes: int | None) -> int | None:
    """What a RAM budget leaves for one pool, if all else stays as it is."""
    if ram_bytes is None or pool.kind != "ram":
        return None
    other_pools = _arena_bytes(profile) - pool.used_bytes
    return max(ram_bytes - sum(fixed_ram(profile).values()) - other_pools, 0)


def plan_fit(profile: Profile, budget: MemoryBudget) -> FitPlan:
    has_figure = profile.flash if budget.kind == "flash" else _arena_bytes(profile)
    if not has_figure:
        what = "flash" if budget.kind == "flash" else "RAM"
        return FitPlan(
            verdict=f"This report does not say how much {what} the model takes.",
            needs=(need(profile, "The memory plan", "memory"),),
            budget=budget.kind,
        )
    if budget.kind == "flash":
        return _flash_plan(profile, budget.size_bytes)
    if budget.kind == "on-chip" and on_chip_bytes(profile) is None:
        verdict = "This report does not say how much RAM the chip has."
        return FitPlan(
            verdict=verdict, needs=("A budget, such as --ram 40KiB",), budget=budget.kind
        )
    return _ram_plan(profile, budget)


def _arenas(profile: Profile) -> list[Timeline]:
    return [timeline for timeline in ram_timelines(profile) if timeline.pool.kind == "ram"]


def _arena_bytes(profile: Profile) -> int:
    """Without a memory plan, the arena is the part for activations, or else the largest."""
    if arenas := _arenas(profile):
        return sum(timeline.pool.used_bytes for timeline in arenas)
    return profile.ram.get("activations", max(profile.ram.values(), default=0))


def _ram_plan(profile: Profile, budget: MemoryBudget) -> FitPlan:
    arenas, is_on_chip = _arenas(profile), budget.kind == "on-chip"
    size = (on_chip_bytes(profile) or 0) if is_on_chip else budget.size_bytes
    fixed = fixed_ram(profile) if budget.kind == "ram" else {}
    allowed = size - sum(fixed.values())
    live = [sum(sizes) for sizes in zip(*(t.live_bytes for t in arenas), strict=True)]
    peak = max(live, default=None)
    # With room off the chip, the compiler had no reason to pack its pools tightly.
    needed = (peak or 0) if is_on_chip else _arena_bytes(profile)
    over = max(needed - allowed, 0)
    smaller = _live_bytes_in_int8(arenas, live)
    layers = _layers_over(profile, live, smaller, allowed)
    int8_bytes = max(smaller) if smaller != live else None
    holes = None if peak is None or is_on_chip else needed - peak
    spills = is_on_chip and any(t.peak_bytes and not t.pool.on_chip for t in arenas)
    doubt = "the compiler chose off-chip RAM" if spills else profile.unproven.get("memory")
    buffers = _buffers_over(arenas, live, allowed) if over else []
    advice = _ram_advice(layers, allowed, over, holes) if over else []
    off_chip = {t.pool.name for t in arenas if is_on_chip and not t.pool.on_chip}
    for buffer in [buffer for buffer in buffers if buffer.pool in off_chip][:1]:
        advice.insert(0, f"{buffer.name} cannot move on the chip: {in_bytes(over)} are lacking.")
    assumes = ["The budget is what your application and its stack leave free."]
    if int8_bytes is not None:
        assumes.append("In int8, each float tensor shrinks in place, and scratch buffers stay.")
    return FitPlan(
        verdict=_verdict(
            "on the chip" if is_on_chip else f"in {in_bytes(size)}", allowed - needed, doubt
        ),
        assumes=tuple(assumes),
        needs=() if arenas else (need(profile, "Which layers and buffers fill it", "memory"),),
        budget=budget.kind,
        budget_bytes=size,
        fits=_fits(over, doubt),
        fixed=tuple(fixed.items()),
        allowed_bytes=allowed,
        needed_bytes=needed,
        over_bytes=over,
        hole_bytes=holes,
        int8_bytes=int8_bytes,
        advice=tuple(advice),
        layers=tuple(layers),
        buffers=tuple(buffers),
    )


def _fits(over: int, doubt: str | None) -> bool | None:
    if over:
        return False
    return None if doubt else True


def _verdict(where: str, spare: int, doubt: str | None) -> str:
    if spare < 0:
        return f"The model does not fit {where}: it is {in_bytes(-spare)} over."
    if doubt:
        return f"The figures fit {where} with {in_bytes(spare)} to spare, but {doubt}."
    return f"The model fits {where}, with {in_bytes(spare)} to spare."


def _int8_factor(dtype: str | None) -> int:
    """How many times smaller a float tensor would be in int8."""
    is_float = "float" in common_dtype(dtype or "")
    return (bytes_of(1, dtype) or 1) if is_float else 1


def _live_bytes_in_int8(arenas: list[Timeline], live: list[int]) -> list[int]:
    totals = [0] * len(live)
    for timeline in arenas:
        blocks = timeline.blocks["kind", "dtype", "start", "end", "first_step", "last_step"]
        spans = (
            Span(
                start,
                start + (end - start) // (1 if kind == "scratch" else _int8_factor(dtype)),
                *steps,
            )
            for kind, dtype, start, end, *steps in blocks.iter_rows()
        )
        totals = [a + b for a, b in zip(totals, covered_bytes(spans, len(live)), strict=True)]
    return totals


def _layers_over(
    profile: Profile, live: list[int], smaller: list[int], allowed: int
) -> list[FitLayer]:
    ops: dict[int, str | None] = dict(profile.layers["index", "op"].iter_rows())
    rows = zip(steps(profile)["index", "name"].iter_rows(), live, smaller, strict=False)
    layers = [
        FitLayer(index, name, ops[index], size, size - allowed, int8)
        for (index, name), size, int8 in rows
        if size > allowed
    ]
    return sorted(layers, key=lambda layer: -layer.size_bytes)


def _buffers_over(arenas: list[Timeline], live: list[int], allowed: int) -> list[FitBuffer]:
    """Those that are live in a layer that is over. If none is, those that end past the limit."""
    if not arenas:
        return []
    blocks = pl.concat([timeline.blocks for timeline in arenas]).unique("buffer", keep="first")
    over = pl.Series([step for step, size in enumerate(live) if size > allowed], dtype=pl.Int64)
    is_over = pl.lit(over).search_sorted(pl.col("first_step"), "left") < pl.lit(over).search_sorted(
        pl.col("last_step"), "right"
    )
    blocks = blocks.filter(is_over if len(over) else pl.col("end") > allowed)
    blocks = blocks.sort("size_bytes", "buffer", descending=(True, False))
    columns = ("name", "size_bytes", "shape", "dtype", "pool", "producer")
    return [FitBuffer(*row) for row in blocks.select(columns).iter_rows()]


def _ram_advice(layers: list[FitLayer], allowed: int, over: int, holes: int | None) -> list[str]:
    if allowed <= 0:
        return ["The fixed parts alone fill the budget, so no smaller tensor can help."]
    if not layers:
        return ["Every layer fits. Holes between buffers are all that is over."] if holes else []
    advice: list[str] = []
    if holes:
        advice.append(
            f"Holes between buffers account for {in_bytes(holes)}. Without them it would still be "
            f"{in_bytes(over - holes)} over."
        )
    stuck = [layer for layer in layers if layer.int8_bytes > allowed]
    if cured := [layer for layer in layers if layer.int8_bytes <= allowed]:
        ops = listed(list(dict.fromkeys(layer.op or layer.name for layer in cured))[:_NAMED_OPS])
        largest = in_bytes(max(layer.int8_bytes for layer in cured))
        advice.append(f"Quantize {ops} to int8. No such layer needs more than {largest} then.")
    if stuck:
        largest = max(layer.int8_bytes for layer in stuck)
        why = (
            "are 8-bit already"
            if all(one.int8_bytes == one.size_bytes for one in stuck)
            else "are still over in int8"
        )
        advice.append(
            f"{len(stuck):,} of the layers {why}. Their buffers must shrink by up to "
            f"{1 - allowed / largest:.0%}: a smaller input, fewer channels or an earlier stride."
        )
    return advice


def _flash_plan(profile: Profile, size: int) -> FitPlan:
    parts = profile.flash
    main = "weights" if "weights" in parts else max(parts, key=parts.__getitem__)
    fixed = {name: part for name, part in parts.items() if name != main and part}
    allowed, needed = size - sum(fixed.values()), parts[main]
    over, doubt = max(needed - allowed, 0), profile.unproven.get("memory")
    weighted = _weighted_layers(profile)
    saved = sum(layer.size_bytes - layer.int8_bytes for layer in weighted)
    advice: list[str] = []
    if over and allowed <= 0:
        advice.append("The fixed parts alone fill the budget, so fewer weights cannot help.")
    elif over:
        advice.append(f"The {main} must shrink by {over / needed:.0%}.")
    if over and 0 < saved < needed:
        enough = "which is enough" if saved >= over else "which is not enough"
        advice.append(f"Weights in int8 would save {in_bytes(saved)}, {enough}.")
    return FitPlan(
        verdict=_verdict(f"in {in_bytes(size)} of flash", allowed - needed, doubt),
        assumes=("The budget is what your application's own code leaves free.",),
        needs=() if weighted or not over else ("Each layer's weights: add --model",),
        budget="flash",
        budget_bytes=size,
        fits=_fits(over, doubt),
        fixed=tuple(fixed.items()),
        allowed_bytes=allowed,
        needed_bytes=needed,
        over_bytes=over,
        int8_bytes=needed - saved if 0 < saved < needed else None,
        advice=tuple(advice),
        layers=tuple(weighted) if over else (),
    )


def _weighted_layers(profile: Profile) -> list[FitLayer]:
    if not profile.has("weight_bytes"):
        return []
    rows = profile.layers.filter(pl.col("weight_bytes") > 0)
    rows = rows.sort("weight_bytes", descending=True, maintain_order=True)
    return [
        FitLayer(index, name, op, size, None, size // _int8_factor(dtype))
        for index, name, op, size, dtype in rows[
            "index", "name", "op", "weight_bytes", "dtype"
        ].rows()
    ]
