"""Rules on what fills the RAM."""

import polars as pl

from ...model import Profile
from ...model.names import in_a_sentence
from ...model.shapes import elements, first_shape
from ...model.units import counted, in_bytes, size_text
from ..figures import arena_size_to_set
from ..memory import (
    live_ram,
    peak_buffers,
    ram_timelines,
    step_label,
    steps,
)
from .finding import Finding
from .rules import rule

NEAR_PEAK = 0.9
#: A buffer is padded if it takes this many times what its values need.
PADDED_FACTOR = 8
PADDING_SHARE, MIN_PEAK_FACTOR = 0.5, 1.5


@rule(
    title="The arena is too small",
    subject="memory",
    rank=180,
    fires_when="the last start in a TFLite Micro log failed for lack of arena",
    severity="problem",
    misleads_when="the firmware has changed since",
    plan="fit",
)
def arena_too_small(profile: Profile) -> Finding | None:
    missing = profile.stated.arena_missing_bytes
    if missing is None:
        return None
    size, tensors = arena_size_to_set(profile), profile.ram.get("activations")
    message = f"The model did not start: its arena is at least {in_bytes(missing)} too small."
    message += f" The tensors alone take {in_bytes(tensors)}." if tensors else ""
    advice = "Adding that much is not enough. Open the model with this log, for the size to set."
    if size:
        advice = f"Set {profile.traits.arena_constant} to {size}, or see what plan fit can save."
    return Finding("problem", message, (), advice)


@rule(
    title="Activation peak",
    subject="memory",
    rank=270,
    fires_when="the report has a memory plan, and padding does not set the peak: the "
    "live peak over all RAM pools, its buffers, and the layers within 90% of "
    "it",
    severity="note",
    misleads_when="holes matter: the pool must hold its used size, which can be above the peak",
    caused_by=("does-not-fit", "layout-padding", "external-memory"),
    plan="fit",
)
def ram_peak(profile: Profile) -> Finding | None:
    sizes = live_ram(profile)
    peak = max(sizes, default=0)
    if not peak or layout_padding(profile):
        return None
    at = steps(profile)
    peaks = [step_label(profile, step) for step, size in enumerate(sizes) if size == peak]
    where = " and ".join(peaks) if len(peaks) <= 2 else f"{peaks[0]} and {len(peaks) - 1} others"
    live = peak_buffers(profile)
    held = f"{counted(live.height, 'buffer')} {'is' if live.height == 1 else 'are'} live there"
    if live.height > 1:
        held += f", of which the largest takes {size_text(live['size_bytes'][0])}"
    if live["size_bytes"].sum() > peak:
        held += "; some share their bytes"
    near = at.filter(pl.Series(sizes) >= NEAR_PEAK * peak)
    return Finding(
        "note",
        f"The activations peak at {size_text(peak)} in {where}. {held}. "
        f"{counted(near.height, 'layer')} {'is' if near.height == 1 else 'are'} at "
        f"{NEAR_PEAK:.0%} of the peak or more.",
        tuple(near["index"]),
        "The peak falls only as far as the next-highest layer, so shrink the tensors that these "
        "layers share: a smaller input, fewer channels, an earlier stride or 8-bit types.",
        ranked_by="live_bytes",
    )


@rule(
    title="Padding sets the peak",
    subject="memory",
    rank=200,
    fires_when="buffers that take 8 times what their values need hold half of the "
    "tensors at the RAM peak, and their layers need 1.5 times the RAM of the "
    "rest",
    severity="warning",
    misleads_when="the board has RAM to spare",
    plan="cut",
)
def layout_padding(profile: Profile) -> Finding | None:
    sizes = live_ram(profile)
    if not sizes or profile.buffers is None or not profile.buffers["logical_bytes"].count():
        return None
    peak = max(sizes)
    step, size = sizes.index(peak), pl.col("size_bytes")
    blocks = pl.concat([timeline.blocks for timeline in ram_timelines(profile)])
    padded = blocks.filter(size >= PADDED_FACTOR * pl.col("logical_bytes"), size >= peak / 20)
    at_peak = pl.lit(step).is_between("first_step", "last_step")
    culprits = padded.filter(at_peak).sort("size_bytes", descending=True)
    # Scratch space is as large as the padded tensor that it is for, so it is left out.
    tensors = blocks.filter(at_peak, pl.col("kind") != "scratch")
    if culprits.is_empty() or culprits["size_bytes"].sum() < PADDING_SHARE * float(
        tensors["size_bytes"].sum()
    ):
        return None
    spans = padded["first_step", "last_step"].rows()
    affected = sorted({one for first, last in spans for one in range(first, last + 1)})
    others = set(range(len(sizes))) - set(affected)
    rest = max((sizes[one] for one in others), default=0)
    if not rest or peak < MIN_PEAK_FACTOR * rest:
        return None
    worst = culprits.row(0, named=True)
    count = elements(first_shape(worst["shape"])) or 0
    more = (
        f", and {counted(culprits.height - 1, 'more padded buffer')}" if culprits.height > 1 else ""
    )
    return Finding(
        "warning",
        f"Padding sets the RAM peak: {in_a_sentence(worst['name'])} {worst['shape']} holds "
        f"{count:,} values "
        f"in {size_text(worst['size_bytes'])}{more}. The {counted(len(affected), 'layer')} "
        f"with such buffers need {size_text(peak)}, {peak / rest:.0f} times as much as "
        "the rest.",
        tuple(steps(profile)["index"].gather(affected)),
        "End the model before these layers, or give their tensors shapes with more channels.",
        ranked_by="live_bytes",
    )


@rule(
    title="Off-chip RAM is used",
    subject="memory",
    rank=190,
    fires_when="activations or scratch buffers lie in off-chip RAM",
    severity="warning",
    misleads_when="those layers are bound by compute anyway, or the data is cached",
    caused_by=("layout-padding",),
    plan="fit",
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
    where = " and ".join(f"{size_text(t.peak_bytes)} in {t.pool.name}" for t in spills)
    message = (
        f"Activations spill to off-chip RAM, up to {where}, which likely slows the "
        f"{counted(len(users), 'layer')} that read or write them."
    )
    if too_large := _too_large_for_the_banks(profile):
        advice = (
            "Shrink the tensors of that layer: int8 in place of float, "
            "fewer channels, a smaller input or an earlier stride."
        )
        return Finding(
            "warning", f"{message} {too_large}", tuple(sorted(users)), advice, case="too-large"
        )
    return Finding(
        "warning",
        message,
        tuple(sorted(users)),
        "Shrink the largest activations until they fit on the chip, or give the model more of "
        "the on-chip RAM.",
    )


def _too_large_for_the_banks(profile: Profile) -> str:
    """A sentence on the buffer, or else the layer, that the chip's banks cannot hold."""
    on_chip = [one for one in ram_timelines(profile) if one.pool.on_chip]
    sizes = [one.pool.capacity_bytes or 0 for one in on_chip]
    if not (sizes and all(sizes)):
        return ""
    # One compiler lets a buffer run on into the next bank, and another does not.
    can_span = any((one.blocks["pool"] != one.pool.name).any() for one in on_chip)
    blocks = pl.concat([one.blocks for one in ram_timelines(profile)])
    largest = blocks.filter(pl.col("kind") != "weight").sort(
        "size_bytes", "buffer", descending=(True, False)
    )
    name, size, dtype = largest["name", "size_bytes", "dtype"].row(0)
    buffer = f"{in_a_sentence(name or 'A buffer')} takes {size_text(size)}"
    buffer += f" in {dtype}" if dtype else ""
    if size > (sum(sizes) if can_span else max(sizes)):
        if can_span:
            return f"{buffer}, and all banks on the chip have {size_text(sum(sizes))}."
        return f"{buffer}, and no bank on the chip has more than {size_text(max(sizes))}."
    live = live_ram(profile)
    if max(live) <= sum(sizes):
        return ""
    at_peak = peak_buffers(profile).row(0, named=True)
    return (
        f"{step_label(profile, live.index(max(live)))} needs {size_text(max(live))} at once, and "
        f"all banks on the chip have {size_text(sum(sizes))}. Its largest buffer is "
        f"{in_a_sentence(at_peak['name'] or 'unnamed')}, of {size_text(at_peak['size_bytes'])}."
    )
