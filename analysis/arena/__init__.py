"""Search for the order of the operators and the offsets that make a model's arena smallest.

Each search is limited by a count of steps and not by time, so one model always gives one result.
"""

from dataclasses import dataclass
from functools import lru_cache

from ...model.arena import Arena, Schedule
from .offsets import packed
from .orders import OrderSearch

__all__ = ["Smallest", "smallest"]


@dataclass(frozen=True)
class Smallest:
    """Sizes are those of the planned part of the arena."""

    now_bytes: int
    #: With the best order alone, and with stored offsets alone.
    ordered_bytes: int
    packed_bytes: int
    #: With both: the operators by their positions, and an offset for each tensor.
    size_bytes: int
    order: tuple[int, ...]
    offsets: tuple[int, ...]
    #: No order and no offsets can give less.
    floor_bytes: int
    #: Whether no other order alone gives less than `ordered_bytes`.
    is_order_exact: bool

    @property
    def is_exact(self) -> bool:
        return self.size_bytes <= self.floor_bytes

    @property
    def gains(self) -> bool:
        return self.size_bytes < self.now_bytes


@lru_cache(maxsize=8)
def smallest(arena: Arena) -> Smallest:
    as_written = Schedule(arena)
    now = as_written.planned_bytes(arena.stored_offsets)
    search = OrderSearch(arena)
    lowest, floor = search.lowest_peak()
    ordered, is_order_exact = search.smallest_plan([as_written, lowest], floor)
    best, (size, offsets) = as_written, packed(as_written)
    packed_bytes = size
    for schedule in {one.order: one for one in (ordered, lowest)}.values():
        if schedule.order != as_written.order and schedule.peak_bytes < size:
            other_size, other_offsets = packed(schedule)
            if other_size < size:
                best, size, offsets = schedule, other_size, other_offsets
    if size >= now:
        best, size, offsets = as_written, now, arena.stored_offsets
    return Smallest(
        now, ordered.planned_bytes(), packed_bytes, size, best.order, offsets, floor, is_order_exact
    )
