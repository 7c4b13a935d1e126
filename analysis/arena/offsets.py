"""Offsets that pack the tensors of one order more tightly than the interpreter's own plan does."""

import random
from collections.abc import Iterator, Sequence

from ...model.arena import NOT_STORED, Schedule

#: How many buffers one search may place, each counted with its neighbours.
_MAX_WORK = 1_500_000
_MAX_TRIES = 2000


def packed(schedule: Schedule, effort: float = 1) -> tuple[int, tuple[int, ...]]:
    """The smallest arena that was found, and the offset to store for each tensor."""
    peak = schedule.peak_bytes
    best = _as_stored(schedule, schedule.planned())
    size = schedule.planned_bytes(best)
    if size <= peak:
        return size, best
    for offsets in _plans(schedule, peak, effort):
        if schedule.used_bytes(offsets) < size:
            stored = _as_stored(schedule, offsets)
            if (planned := schedule.planned_bytes(stored)) < size:
                best, size = stored, planned
        if size <= peak:
            break
    return size, best


def _as_stored(schedule: Schedule, offsets: Sequence[int]) -> tuple[int, ...]:
    """The interpreter itself places scratch buffers and the tensors of subgraphs."""
    stored = [NOT_STORED] * len(schedule.arena.sizes)
    for buffer, offset in zip(schedule.buffers, offsets, strict=True):
        if buffer.number < len(schedule.arena.names):
            stored[buffer.number] = offset
    return tuple(stored)


def _plans(schedule: Schedule, peak_bytes: int, effort: float) -> Iterator[list[int]]:
    """Any plan comes from placing the buffers in some sequence, so this searches the sequences."""
    buffers, neighbours = schedule.buffers, schedule.neighbours
    every = range(len(buffers))
    by_rule = (
        [-one.size_bytes for one in buffers],
        [-one.size_bytes * (one.last - one.first + 1) for one in buffers],
        [one.first - one.last for one in buffers],
        _from_both_ends(schedule, peak_bytes),
    )
    starts = [sorted(every, key=ranks.__getitem__) for ranks in by_rule]
    plans = [schedule.placed(sequence, [NOT_STORED] * len(buffers)) for sequence in starts]
    yield from plans
    chance = random.Random(0)
    plan = min(plans, key=lambda offsets: _excess(schedule, offsets, peak_bytes))
    excess = _excess(schedule, plan, peak_bytes)
    work = len(buffers) + sum(map(len, neighbours))
    for _ in range(int(min(_MAX_WORK // work, _MAX_TRIES) * effort)):
        ranks = [float(offset) for offset in plan]
        over = [at for at in every if plan[at] + buffers[at].size_bytes > peak_bytes]
        if not over:
            return
        for _ in range(chance.randint(1, 3)):
            # Near a buffer that sticks out, one buffer goes before or after a neighbour.
            moved = chance.choice(over)
            while chance.random() < 0.6:
                moved = chance.choice(neighbours[moved] or [moved])
            ranks[moved] = ranks[chance.choice(neighbours[moved] or [moved])]
            ranks[moved] += chance.choice((-0.5, 0.5))
        new = schedule.placed(sorted(every, key=ranks.__getitem__), [NOT_STORED] * len(buffers))
        yield new
        new_excess = _excess(schedule, new, peak_bytes)
        # A step back now and then leads out of a dead end.
        if new_excess <= excess or chance.random() < 0.05:
            plan, excess = new, new_excess


def _excess(schedule: Schedule, offsets: Sequence[int], peak_bytes: int) -> int:
    ends = (at + one.size_bytes for at, one in zip(offsets, schedule.buffers, strict=True))
    return sum(end - peak_bytes for end in ends if end > peak_bytes)


def _from_both_ends(schedule: Schedule, top: int) -> list[int]:
    """In the order of time, at the bottom or else at the top. That is the best plan for a chain."""
    buffers = schedule.buffers
    offsets = [NOT_STORED] * len(buffers)
    for at in sorted(range(len(buffers)), key=lambda n: (buffers[n].first, -buffers[n].last)):
        schedule.placed([at], offsets)
        highest = top - buffers[at].size_bytes
        placed = (n for n in schedule.neighbours[at] if offsets[n] != NOT_STORED)
        if 0 < offsets[at] < highest and all(
            offsets[n] + buffers[n].size_bytes <= highest for n in placed
        ):
            offsets[at] = highest
    return offsets
