"""Rules on what fills the RAM."""

import polars as pl

from ...model import Profile
from ...model.units import counted, plain
from ..memory import live_ram, ram_timelines, steps
from .finding import Finding

NEAR_PEAK = 0.9


def ram_peak(profile: Profile) -> Finding | None:
    sizes = live_ram(profile)
    peak = max(sizes, default=0)
    if not peak:
        return None
    step, at = sizes.index(peak), steps(profile)
    peaks: list[str] = at.filter(pl.Series(sizes) == peak)["name"].to_list()
    where = " and ".join(peaks) if len(peaks) <= 2 else f"{peaks[0]} and {len(peaks) - 1} others"
    live = pl.concat([timeline.live_at(step) for timeline in ram_timelines(profile)])
    live = live.unique("buffer").sort("size_bytes", "buffer", descending=(True, False))
    largest = live.filter(pl.col("size_bytes") == live["size_bytes"][0])
    size = plain(largest["size_bytes"][0], "bytes")
    held = f"{counted(largest.height, 'buffer')} of {size}"
    held += f" and {live.height - largest.height} smaller" * (live.height > largest.height)
    held += ", overlapping" * (live["size_bytes"].sum() > peak)
    near = at.filter(pl.Series(sizes) >= NEAR_PEAK * peak)
    return Finding(
        "ram-peak",
        "note",
        f"Live RAM peaks at {plain(peak, 'bytes')} in {where}, with {held}; "
        f"{counted(near.height, 'layer')} {'is' if near.height == 1 else 'are'} at "
        f"{NEAR_PEAK:.0%} of the peak or more.",
        tuple(near["index"]),
        "The peak falls only as far as the next-highest layer, so shrink the tensors that these "
        "layers share: a smaller input, fewer channels, an earlier stride or 8-bit types.",
        ranked_by="live_bytes",
    )


def external_memory(profile: Profile) -> Finding | None:
    spills = [
        timeline
        for timeline in ram_timelines(profile)
        if timeline.pool.kind == "ram" and timeline.pool.on_chip is False
        if timeline.peak_bytes and timeline.blocks["kind"].is_in(["activation", "scratch"]).any()
    ]
    if not spills:
        return None
    blocks = pl.concat([timeline.blocks for timeline in spills]).filter(pl.col("kind") != "weight")
    users = {*blocks["producer"], *blocks["consumers"].explode()} - {None}
    where = " and ".join(f"{plain(t.peak_bytes, 'bytes')} in {t.pool.name}" for t in spills)
    return Finding(
        "external-memory",
        "warning",
        f"Activations spill to off-chip RAM, up to {where}, which likely slows the "
        f"{counted(len(users), 'layer')} that read or write them.",
        tuple(sorted(users)),
        "Shrink the largest activations until they fit on the chip, or give the model more of "
        "the on-chip RAM.",
    )
