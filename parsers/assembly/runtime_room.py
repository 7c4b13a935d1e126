"""A total that leaves out the runtime passes a budget only with room for it.

docs/tried.md gives the builds that these sizes come from.
"""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from ...model import Bounds
from ...model.units import in_bytes
from ..format import Part

_KIB = 1024


def with_room_for_runtime(part: Part) -> Part:
    if part.format == "st":
        return _with_room_for_st(part)
    if part.format == "vela" and "sram" in part.ram and not _has_dedicated_sram(part):
        room = 4 * _KIB + 2 * _KIB * int(part.layers["fallback"].sum())
        how = "Give the _vela.tflite too, for a closer bound"
        part = replace(part, ram_bounds=part.ram_bounds or _bounds(part.ram["sram"], room, how))
    is_interpreted = part.format == "vela" or (part.model and part.model.network.arena)
    if part.flash and not part.flash_bounds and is_interpreted:
        # The NPU's operators share one small kernel.
        on_cpu = part.layers.filter(pl.col("unit").ne_missing("NPU"))
        room = 64 * _KIB + 12 * _KIB * on_cpu["op"].n_unique()
        how = "The size of the linked firmware settles it"
        return replace(part, flash_bounds=_bounds(sum(part.flash.values()), room, how))
    return part


def _has_dedicated_sram(part: Part) -> bool:
    """The interpreter's arena then lies in the DRAM."""
    return "dedicated" in str(part.facts.get("memory_mode", "")).lower()


def _with_room_for_st(part: Part) -> Part:
    rows = part.layers.height
    ram_room, flash_room = 4 * _KIB + 384 * rows, 48 * _KIB + 512 * rows
    if part.traits.target_unit == "NPU":
        ram_room, flash_room = 32 * _KIB + 2560 * rows, 128 * _KIB + 4 * _KIB * rows

    def bounds(parts: Mapping[str, int], room: int) -> Bounds | None:
        if not parts or "runtime" in parts or "total" in parts:
            return None
        how = "stedgeai generate sizes it where it finds the Arm toolchain"
        return _bounds(sum(parts.values()), room, how)

    return replace(
        part,
        ram_bounds=part.ram_bounds or bounds(part.ram, ram_room),
        flash_bounds=part.flash_bounds or bounds(part.flash, flash_room),
    )


def _bounds(size_bytes: int, room_bytes: int, how: str) -> Bounds:
    why = f"the runtime can take up to {in_bytes(room_bytes)}. {how}"
    return Bounds(size_bytes, size_bytes + room_bytes, why, lacks_runtime=True)
