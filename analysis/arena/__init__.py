"""Search for the order of the operators and the offsets that make a model's arena smallest.

Each search is limited by a count of steps and not by time, so one model always gives one result.
"""

from dataclasses import dataclass
from functools import lru_cache
from operator import le
from typing import NamedTuple

from ...model.arena import NOT_STORED, Arena, Schedule
from .offsets import packed
from .orders import OrderSearch

__all__ = ["Layout", "Smallest", "smallest"]


class Layout(NamedTuple):
    """The operators by their positions, and an offset for each tensor."""

    order: tuple[int, ...]
    offsets: tuple[int, ...]

    def head_bytes(self, arena: Arena) -> int:
        return Schedule(arena, self.order).planned_bytes(self.offsets)


@dataclass(frozen=True)
class Smallest:
    """Sizes are those of the planned part of the arena."""

    now_bytes: int
    size_bytes: int
    #: The best order alone, the best offsets alone, and the best of all.
    ordered: Layout
    packed: Layout
    layout: Layout
    #: No order and no offsets can give less.
    floor_bytes: int
    #: Whether no other order alone gives less than `ordered`.
    is_order_exact: bool

    @property
    def is_exact(self) -> bool:
        return self.size_bytes <= self.floor_bytes

    @property
    def gains(self) -> bool:
        return self.size_bytes < self.now_bytes


@lru_cache(maxsize=8)
def smallest(arena: Arena, others: tuple[Arena, ...] = (), effort: float = 1) -> Smallest:
    """`others` are the same model with other kernels. No layout is larger for any of them.

    `effort` is the part of its usual steps that each search may take.
    """
    own = _search(arena, effort)
    distinct = {one.subgraphs: one for one in others if one.subgraphs != arena.subgraphs}
    if not distinct:
        return own
    arenas = [arena, *distinct.values()]
    found = [own, *(_search(one, effort) for one in distinct.values())]
    as_written = _as_written(arena)
    limits = [as_written.head_bytes(one) for one in arenas]

    def best_of(layouts: list[Layout]) -> Layout:
        heads = {one: [one.head_bytes(each) for each in arenas] for one in (as_written, *layouts)}
        safe = (one for one in heads if all(map(le, heads[one], limits)))
        return min(safe, key=lambda one: (heads[one][0], sum(heads[one])))

    ordered, offsets = (
        best_of([one.ordered for one in found]),
        best_of([one.packed for one in found]),
    )
    best = best_of([ordered, offsets, *(one.layout for one in found)])
    size, is_order_exact = best.head_bytes(arena), own.is_order_exact
    return Smallest(own.now_bytes, size, ordered, offsets, best, own.floor_bytes, is_order_exact)


def _as_written(arena: Arena) -> Layout:
    return Layout(tuple(range(len(arena.main.operators))), arena.stored_offsets)


@lru_cache(maxsize=8)
def _search(arena: Arena, effort: float) -> Smallest:
    as_written = Schedule(arena)
    now = as_written.planned_bytes(arena.stored_offsets)
    search = OrderSearch(arena, effort)
    lowest, floor = search.lowest_peak()
    ordered, is_order_exact = search.smallest_plan([as_written, lowest], floor)
    size, offsets = packed(as_written, effort)
    best = with_offsets = Layout(as_written.order, offsets)
    for schedule in {one.order: one for one in (ordered, lowest)}.values():
        if schedule.order != as_written.order and schedule.peak_bytes < size:
            other_size, other_offsets = packed(schedule, effort)
            if other_size < size:
                best, size = Layout(schedule.order, other_offsets), other_size
    if size >= now:
        best, size = _as_written(arena), now
    in_order = Layout(ordered.order, (NOT_STORED,) * len(arena.sizes))
    return Smallest(now, size, in_order, with_offsets, best, floor, is_order_exact)
