"""Orders in which the operators of a model can run, and the best of them."""

import random
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ...model.arena import Arena, Schedule

#: Limits for each search: on the simulated steps, and on the operators whose buffers it plans.
_MAX_STEPS, _MAX_PLANNED = 300_000, 60_000
#: An early level may take this many times its even share of the steps that are left.
_SHARES = 4


class _State(NamedTuple):
    """Some operators have run."""

    peak_bytes: int
    live_bytes: int
    #: A bit for each of them.
    done: int
    ready: tuple[int, ...]
    last: int = -1
    before: "_State | None" = None

    @property
    def order(self) -> list[int]:
        order: list[int] = []
        state = self
        while state.before:
            order.append(state.last)
            state = state.before
        return order[::-1]


class OrderSearch:
    def __init__(self, arena: Arena, effort: float = 1) -> None:
        self._steps, self._planned = int(_MAX_STEPS * effort), int(_MAX_PLANNED * effort)
        self._arena, main = arena, arena.main
        self._earlier = _must_run_before(arena)
        self._earlier_bits = [sum(1 << at for at in earlier) for earlier in self._earlier]
        self._later: list[list[int]] = [[] for _ in main.operators]
        users: dict[int, int] = {}
        for at, operator in enumerate(main.operators):
            for earlier in self._earlier[at]:
                self._later[earlier].append(at)
            for tensor in (*operator.reads, *operator.writes):
                users[tensor] = users.get(tensor, 0) | 1 << at
        size = [arena.aligned(size) for size in arena.sizes]
        outputs, born = set(main.outputs), set(main.inputs)
        self._written_bytes: list[int] = []
        self._scratch_bytes: list[int] = []
        #: For each operator, the size and the users of each tensor that may end with it.
        self._ending: list[list[tuple[int, int]]] = []
        #: What the largest operator needs by itself, or all inputs together.
        self._least_bytes = sum(size[tensor] for tensor in born)
        for operator in main.operators:
            own = {*operator.reads, *operator.writes}
            self._written_bytes.append(sum(size[n] for n in set(operator.writes) - born))
            self._scratch_bytes.append(sum(map(arena.aligned, operator.scratch)))
            self._ending.append([(size[n], users[n]) for n in own - outputs if size[n]])
            alone = sum(size[tensor] for tensor in own) + self._scratch_bytes[-1]
            self._least_bytes = max(self._least_bytes, alone)
            born.update(operator.writes)
        given = {*main.inputs, *(users.keys() - born)}
        live = sum(size[tensor] for tensor in given if tensor in users or tensor in outputs)
        ready = tuple(at for at, earlier in enumerate(self._earlier) if not earlier)
        self._start = _State(self._least_bytes, live, 0, ready)

    def lowest_peak(self) -> tuple[Schedule, int]:
        """The order with the lowest live peak that was found, and a peak that none is below."""
        as_written = Schedule(self._arena)
        limit, steps_left, is_exact = as_written.peak_bytes, self._steps, True
        states = [self._start] if self._least_bytes < limit else []
        for levels_left in range(len(self._earlier), 0, -1):
            # Of two ways to run the same operators, only the one with the lower peak matters.
            reached: dict[int, _State] = {}
            spare = steps_left - steps_left * _SHARES // (levels_left + _SHARES - 1)
            for state in sorted(states, key=lambda one: (one.peak_bytes, one.live_bytes)):
                if reached and steps_left <= spare:
                    is_exact = False
                    break
                steps_left -= len(state.ready)
                for new in self._worthwhile(state):
                    known = reached.get(new.done)
                    if new.peak_bytes < (known.peak_bytes if known else limit):
                        reached[new.done] = new
            states = list(reached.values())
        best, peak = as_written, limit
        if states:
            best, peak = Schedule(self._arena, states[0].order), states[0].peak_bytes
        return best, peak if is_exact else self._least_bytes

    def smallest_plan(self, known: Sequence[Schedule], floor_bytes: int) -> tuple[Schedule, bool]:
        """The order for which the greedy plan is smallest, and whether that is certain."""
        best = min(known, key=Schedule.planned_bytes)
        size = best.planned_bytes()
        plans_left = self._planned // max(len(best.order), 1) // 2 + 1
        waiting, steps_left, tries = [self._start], self._steps // 2, plans_left
        while waiting and size > floor_bytes:
            if steps_left <= 0 or not plans_left:
                best = self._after_random_moves(best, floor_bytes, tries)
                return best, best.planned_bytes() <= floor_bytes
            state = waiting.pop()
            if state.peak_bytes >= size:
                continue
            steps_left -= len(state.ready)
            waiting += (self._run(state, at) for at in state.ready)
            if not state.ready:
                plans_left -= 1
                schedule = Schedule(self._arena, state.order)
                if (planned := schedule.planned_bytes()) < size:
                    best, size = schedule, planned
        return best, True

    def _after_random_moves(self, best: Schedule, floor_bytes: int, tries: int) -> Schedule:
        """Move one operator at a time, and keep each order whose plan is no larger."""
        chance, size = random.Random(0), best.planned_bytes()
        for _ in range(tries):
            order = list(best.order)
            moved = order.pop(chance.randrange(len(order)))
            place = {at: position for position, at in enumerate(order)}
            first = max((place[at] + 1 for at in self._earlier[moved]), default=0)
            last = min((place[at] for at in self._later[moved]), default=len(order))
            if first < last and size > floor_bytes:
                order.insert(chance.randint(first, last), moved)
                schedule = Schedule(self._arena, order)
                if (planned := schedule.planned_bytes()) <= size:
                    best, size = schedule, planned
        return best

    def _worthwhile(self, state: _State) -> list[_State]:
        """An operator that raises neither the peak nor the live bytes can always go first."""
        following: list[_State] = []
        for at in state.ready:
            new = self._run(state, at)
            if new.peak_bytes == state.peak_bytes and new.live_bytes <= state.live_bytes:
                return [new]
            following.append(new)
        return following

    def _run(self, state: _State, at: int) -> _State:
        done = state.done | 1 << at
        live = state.live_bytes + self._written_bytes[at]
        peak = max(state.peak_bytes, live + self._scratch_bytes[at])
        for size, users in self._ending[at]:
            if users & done == users:
                live -= size
        ready = [other for other in state.ready if other != at]
        ready += (n for n in self._later[at] if not self._earlier_bits[n] & ~done)
        return _State(peak, live, done, tuple(ready), at, state)


def _must_run_before(arena: Arena) -> list[set[int]]:
    """For each operator, those whose results or state it needs."""
    operators = arena.main.operators
    earlier: list[set[int]] = [set() for _ in operators]
    writer: dict[int, int] = {}
    readers: dict[int, list[int]] = {}
    for at, operator in enumerate(operators):
        earlier[at].update(writer[n] for n in (*operator.reads, *operator.writes) if n in writer)
        for tensor in operator.writes:
            earlier[at].update(readers.pop(tensor, ()))
            writer[tensor] = at
        for tensor in operator.reads:
            readers.setdefault(tensor, []).append(at)
    for before, after in pairwise(at for at, one in enumerate(operators) if one.has_state):
        earlier[after].add(before)
    return earlier
