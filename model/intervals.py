"""How many bytes a changing set of overlapping address ranges covers."""

import math
from bisect import insort
from collections import defaultdict
from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

_FEW = 64


class HeldRange(NamedTuple):
    """The bytes from `start` up to `end`, held from step `first` through step `last`."""

    start: int
    end: int
    first: int
    last: int


def covered_bytes(spans: Iterable[HeldRange], steps: int) -> list[int]:
    """The size of the union of the spans held at each step."""
    changes: defaultdict[int, list[tuple[HeldRange, int]]] = defaultdict(list)
    edges: set[int] = set()
    for span in spans:
        if span.start < span.end and span.first <= span.last and span.last >= 0:
            changes[max(span.first, 0)].append((span, 1))
            changes[span.last + 1].append((span, -1))
            edges.update((span.start, span.end))
    held = accumulate(sum(change for _, change in changes[step]) for step in sorted(changes))
    union = _FewRanges() if max(held, default=0) <= _FEW else _Union(sorted(edges))
    sizes: list[int] = []
    for step in range(steps):
        for span, change in changes.get(step, ()):
            union.update(span.start, span.end, change)
        sizes.append(union.size)
    return sizes


class _FewRanges:
    """Most models hold only a few buffers at a time, and those are quicker to walk through."""

    def __init__(self) -> None:
        self._held: list[tuple[int, int]] = []

    @property
    def size(self) -> int:
        size, reached = 0, -math.inf
        for start, end in self._held:
            if end > reached:
                size, reached = size + end - int(max(start, reached)), end
        return size

    def update(self, start: int, end: int, change: int) -> None:
        if change > 0:
            insort(self._held, (start, end))
        else:
            self._held.remove((start, end))


class _Union:
    """A segment tree over the gaps between edges, so that each change takes logarithmic time."""

    def __init__(self, edges: list[int]) -> None:
        leaves = 1 << len(edges).bit_length()
        self._node = {edge: leaves + position for position, edge in enumerate(edges)}
        self._length = [0] * (2 * leaves)
        for position in range(len(edges) - 1):
            self._length[leaves + position] = edges[position + 1] - edges[position]
        for node in range(leaves - 1, 0, -1):
            self._length[node] = self._length[2 * node] + self._length[2 * node + 1]
        self._holders = [0] * (2 * leaves)
        # Twice the nodes, so that a leaf has two empty children like any other node.
        self._covered = [0] * (4 * leaves)

    @property
    def size(self) -> int:
        return self._covered[1]

    def update(self, start: int, end: int, change: int) -> None:
        holders, covered, length = self._holders, self._covered, self._length
        left, right = self._node[start], self._node[end]
        first, last = left, right - 1
        stale: list[int] = []
        while first:
            if left < right and left & 1:
                holders[left] += change
                stale.append(left)
                left += 1
            if left < right and right & 1:
                right -= 1
                holders[right] += change
                stale.append(right)
            left, right, first, last = left >> 1, right >> 1, first >> 1, last >> 1
            stale += (first, last) if first != last else (first,)
        for node in stale[:-1]:
            below = covered[2 * node] + covered[2 * node + 1]
            covered[node] = length[node] if holders[node] else below
