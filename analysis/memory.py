"""What is live in each pool as the network runs. A step is one layer, at its epoch."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ..model import Pool, Profile
from ..model.arena_buffers import ESTIMATED_PART
from ..model.intervals import HeldRange, covered_bytes
from .cache import per_profile

#: The one word for a part of the RAM or the flash, by what the toolchains call it.
_WORDS = {
    **dict.fromkeys(("tensors", "sram", "live tensors"), "activations"),
    **dict.fromkeys(("persistent", ESTIMATED_PART, "toolchain", "other"), "runtime"),
}


@dataclass(frozen=True, eq=False)
class Timeline:
    """One pool over the run."""

    pool: Pool
    #: The buffers with bytes in this pool, by `buffer` (row number from 1). `start` and `end`
    #: are clipped to the pool, and `first_step` and `last_step` count steps from 0.
    blocks: pl.DataFrame
    #: Per step. Bytes that several buffers share count once.
    live_bytes: list[int]

    @property
    def peak_bytes(self) -> int:
        return max(self.live_bytes, default=0)

    @property
    def peak_steps(self) -> list[int]:
        peak = self.peak_bytes
        return [step for step, size in enumerate(self.live_bytes) if size == peak]

    @cached_property
    def most_live(self) -> int:
        """The largest number of buffers that are live at one step."""
        first, last = pl.col("first_step").sort(), pl.col("last_step").sort()
        live = pl.int_range(1, pl.len() + 1) - last.search_sorted(first, "left")
        return self.blocks.select(live.max()).item() or 0

    def live_at(self, step: int) -> pl.DataFrame:
        return self.blocks.filter(pl.col("first_step") <= step, pl.col("last_step") >= step)


@per_profile
def steps(profile: Profile) -> pl.DataFrame:
    """The `epoch`, `index` and `name` of the layer at each step."""
    layers = profile.layers
    if not profile.has("epoch"):
        layers = layers.clear().with_columns(epoch=pl.col("index"))
    return layers.select("epoch", "index", "name").drop_nulls().sort("epoch", "index")


@per_profile
def step_word(profile: Profile) -> str:
    """Steps go by their epochs only where layers are named after them, and else by the layers."""
    return "epoch" if steps(profile)["name"].str.starts_with("epoch_").any() else "layer"


def step_numbers(profile: Profile) -> pl.Series:
    """The number that every chart and table gives to each step."""
    return steps(profile)["epoch" if step_word(profile) == "epoch" else "index"]


def step_label(profile: Profile, step: int) -> str:
    """`epoch_13`, or `layer 5 (conv2d_8)`."""
    _, index, name = steps(profile).row(step)
    is_epoch = step_word(profile) == "epoch"
    return name if is_epoch else f"layer {index} ({name.partition(';')[0] or name})"


@per_profile
def timelines(profile: Profile) -> tuple[Timeline, ...]:
    """One timeline per pool; none where the report has no memory plan."""
    if profile.buffers is None or not profile.has("epoch"):
        return ()
    epochs = steps(profile)["epoch"]
    buffers = profile.buffers.with_row_index("buffer", 1)
    if unplaced := [pool.name for pool in profile.pools if not pool.has_offsets]:
        # These share no bytes, as if they lay end to end.
        size = pl.col("size_bytes")
        offset = pl.when(pl.col("pool").is_in(unplaced)).then(size.cum_sum() - size)
        buffers = buffers.with_columns(offset_bytes=offset.otherwise("offset_bytes"))
    placed = buffers.drop_nulls(["pool", "offset_bytes", "size_bytes", "first_epoch", "last_epoch"])
    placed = placed.with_columns(
        pl.col("buffer").cast(pl.Int64),
        first_step=pl.lit(epochs).search_sorted(pl.col("first_epoch"), "left").cast(pl.Int64),
        last_step=pl.lit(epochs).search_sorted(pl.col("last_epoch"), "right").cast(pl.Int64) - 1,
    )
    found: list[Timeline] = []
    for pool in profile.pools:
        blocks = _clipped(placed, pool, profile.pools)
        spans = blocks.select("start", "end", "first_step", "last_step").iter_rows()
        found.append(
            Timeline(pool, blocks, covered_bytes(map(HeldRange._make, spans), len(epochs)))
        )
    return tuple(found)


def ram_timelines(profile: Profile) -> list[Timeline]:
    """The pools that the toolchain plans. The application's own buffers are no activations."""
    return [timeline for timeline in timelines(profile) if timeline.pool.kind == "ram"]


def arena_timelines(profile: Profile) -> list[Timeline]:
    """Those of them that a RAM budget is for."""
    pools = ram_timelines(profile)
    own = [one for one in pools if one.pool.name.lower() not in profile.traits.separate_ram]
    return own or pools


def arena_pools(profile: Profile) -> list[Pool]:
    """The same pools, also of a report that lists no buffers."""
    pools = [pool for pool in profile.pools if pool.kind == "ram"]
    return [one for one in pools if one.name.lower() not in profile.traits.separate_ram] or pools


def budgeted_ram(profile: Profile) -> dict[str, int]:
    """The parts of the RAM that a RAM budget is for."""
    parts = profile.ram or {one.pool.name: one.pool.used_bytes for one in ram_timelines(profile)}
    own = {name: size for name, size in parts.items() if name not in profile.traits.separate_ram}
    return own or dict(parts)


def arena_bytes(profile: Profile) -> int:
    """Without a memory plan, the arena is the part for activations, or else the largest."""
    if arenas := arena_timelines(profile):
        return sum(timeline.pool.used_bytes for timeline in arenas)
    parts = budgeted_ram(profile)
    return parts.get("activations", max(parts.values(), default=0))


@per_profile
def live_ram(profile: Profile) -> list[int]:
    """The live bytes at each step, over all pools of activations."""
    series = [timeline.live_bytes for timeline in ram_timelines(profile)]
    return [sum(sizes) for sizes in zip(*series, strict=True)]


def live_activations(profile: Profile) -> list[int]:
    """The live bytes at each step, over the pools that a RAM budget is for."""
    series = [timeline.live_bytes for timeline in arena_timelines(profile)]
    return [sum(sizes) for sizes in zip(*series, strict=True)]


def peak_buffers(profile: Profile) -> pl.DataFrame:
    """The buffers that are live where the RAM first peaks, the largest first."""
    sizes = live_ram(profile)
    live = pl.concat([one.live_at(sizes.index(max(sizes))) for one in ram_timelines(profile)])
    return live.unique("buffer").sort("size_bytes", "buffer", descending=(True, False))


def ram_account(profile: Profile) -> dict[str, int]:
    """The RAM that a budget is for, as every screen adds it up.

    `activations` is the most that is live at one step, and `holes` is the rest of the pools.
    """
    peak, arena = max(live_activations(profile), default=0), arena_bytes(profile)
    if not peak:
        return in_our_words(budgeted_ram(profile))
    return in_our_words({"activations": peak, "holes": max(arena - peak, 0)}) | fixed_ram(profile)


def fixed_ram(profile: Profile) -> dict[str, int]:
    """The parts of the RAM beside the activations and their holes."""
    parts, arena = budgeted_ram(profile), arena_bytes(profile)
    for name, size in parts.items():
        if size == arena:
            return in_our_words({other: size for other, size in parts.items() if other != name})
    beside = {name: size for name, size in in_our_words(parts).items() if name != "activations"}
    rest = sum(parts.values()) - arena
    return beside if sum(beside.values()) == rest else in_our_words({"other parts": max(rest, 0)})


def separate_ram(profile: Profile) -> dict[str, int]:
    """The parts that lie in another memory than the one that a RAM budget is for."""
    own = budgeted_ram(profile)
    return in_our_words({name: size for name, size in profile.ram.items() if name not in own})


def ram_word(profile: Profile) -> str:
    """Beside another memory, the one that a budget is for goes by its own name, such as SRAM."""
    own = list(budgeted_ram(profile))
    return own[0].upper() if len(own) == 1 and separate_ram(profile) else "RAM"


def in_our_words(parts: Mapping[str, int]) -> dict[str, int]:
    found: dict[str, int] = {}
    for name, size in parts.items():
        if size:
            word = _WORDS.get(name, name)
            found[word] = found.get(word, 0) + size
    return found


@per_profile
def whole_ram(profile: Profile) -> Timeline:
    """All pools of activations as one, laid end to end."""
    pools = [timeline for timeline in ram_timelines(profile) if timeline.blocks.height]
    if len(pools) == 1:
        return pools[0]
    blocks: list[pl.DataFrame] = []
    used = 0
    for timeline in pools:
        blocks.append(timeline.blocks.with_columns(pl.col("start", "end") + used))
        used += max(timeline.pool.used_bytes, timeline.peak_bytes)
    return Timeline(Pool("all RAM", "ram", used_bytes=used), pl.concat(blocks), live_ram(profile))


def _clipped(placed: pl.DataFrame, pool: Pool, pools: tuple[Pool, ...]) -> pl.DataFrame:
    start, end = pl.col("offset_bytes"), pl.col("offset_bytes") + pl.col("size_bytes")
    if pool.address is None or not pool.capacity_bytes:
        blocks = placed.filter(pl.col("pool") == pool.name).with_columns(start=start, end=end)
    else:
        # A buffer can start in one bank and run on through the next ones.
        shifts = {p.name: p.address - pool.address for p in pools if p.address is not None}
        shift = pl.col("pool").replace_strict(shifts, default=None, return_dtype=pl.Int64)
        blocks = placed.with_columns(
            start=(start + shift).clip(0, pool.capacity_bytes),
            end=(end + shift).clip(0, pool.capacity_bytes),
        )
    return blocks.filter(pl.col("start") < pl.col("end"))
