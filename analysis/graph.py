"""Each layer's neighbours along the dataflow."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from ..model import Edge, Profile
from .cache import per_profile


class Flow(NamedTuple):
    """The edges into and out of each layer, by its `index`."""

    incoming: dict[int, list[Edge]]
    outgoing: dict[int, list[Edge]]

    def producers(self, index: int) -> list[int]:
        return list(dict.fromkeys(edge.producer_index for edge in self.incoming.get(index, ())))

    def consumers(self, index: int) -> list[int]:
        return list(dict.fromkeys(edge.consumer_index for edge in self.outgoing.get(index, ())))


@per_profile
def flow(profile: Profile) -> Flow:
    """Empty for a profile without edges. An edge to a row that was removed is left out."""
    incoming: defaultdict[int, list[Edge]] = defaultdict(list)
    outgoing: defaultdict[int, list[Edge]] = defaultdict(list)
    if profile.edges is not None:
        indexes = set(profile.layers["index"])
        for edge in map(Edge._make, profile.edges.iter_rows()):
            if edge.producer_index in indexes and edge.consumer_index in indexes:
                incoming[edge.consumer_index].append(edge)
                outgoing[edge.producer_index].append(edge)
    return Flow(dict(incoming), dict(outgoing))


@per_profile
def dataflow_order(profile: Profile) -> list[int]:
    """Each `index`, after those that feed it. This is the report's order wherever that allows."""
    indexes: list[int] = profile.layers["index"].to_list()
    if profile.traits.run_order:
        return indexes
    order = sorted_by_dataflow({index: flow(profile).producers(index) for index in indexes})
    placed = set(order)
    # Rows that feed each other in a circle keep their order, at the end.
    return order + [index for index in indexes if index not in placed]


def sorted_by_dataflow(producers: Mapping[int, Collection[int]]) -> list[int]:
    """The keys, each after its producers. Those in or after a circle are left out."""
    consumers: defaultdict[int, list[int]] = defaultdict(list)
    for key, sources in producers.items():
        for source in sources:
            consumers[source].append(key)
    lacking = {key: len(sources) for key, sources in producers.items()}
    ready = sorted(key for key, count in lacking.items() if not count)
    order: list[int] = []
    while ready:
        order.append(heapq.heappop(ready))
        for consumer in consumers[order[-1]]:
            lacking[consumer] -= 1
            if not lacking[consumer]:
                heapq.heappush(ready, consumer)
    return order


def input_cosines(profile: Profile, cosines: Iterable[float | None]) -> list[float | None]:
    """For each row, the lowest cosine of what it reads; None if nothing is known to feed it.

    A layer without a cosine passes on that of its own inputs, and the model's input has 1.
    """
    graph = flow(profile)
    own: dict[int, float | None] = dict(zip(profile.layers["index"], cosines, strict=True))
    incoming: dict[int, float | None] = {}
    passed: dict[int, float] = {}
    for index in dataflow_order(profile):
        known = [passed[producer] for producer in graph.producers(index) if producer in passed]
        # A row without any edge, in mid-network, is not where the model starts.
        is_start = not graph.producers(index) and (index in graph.outgoing or not passed)
        incoming[index] = min(known, default=1.0 if is_start else None)
        cosine = incoming[index] if own[index] is None else own[index]
        if cosine is not None:
            passed[index] = cosine
    return [incoming[index] for index in own]
