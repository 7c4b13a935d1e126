"""The buffers of a c_info.json: where each lies, how long it lives, and who uses it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from operator import attrgetter
from typing import NamedTuple

import polars as pl

from ....model import BUFFER_SCHEMA, Edge, build_edges, shapes_text
from ...faults import Fault, note
from ...input.values import Json, child, children, text, whole
from .pools import Pools, id_of

_MAX_NAMED = 3


@dataclass(slots=True)
class ListedBuffer:
    """One row of `Profile.buffers`, while the layers that use it are still being read."""

    name: str
    kind: str
    pool: str | None
    offset_bytes: int | None
    size_bytes: int | None
    shape: str | None
    dtype: str | None
    first_epoch: int | None
    last_epoch: int | None
    producer: int | None = None
    consumers: list[int] = field(default_factory=list[int])
    logical_bytes: None = None
    #: Whether no node lists it as an output, so that its producer is a guess.
    is_alias: bool = False


class Operands(NamedTuple):
    """The buffers of one node."""

    inputs: list[ListedBuffer]
    weights: list[ListedBuffer]
    outputs: list[ListedBuffer]
    scratch: list[ListedBuffer]

    def columns(self) -> Json:
        typed = (buffer.dtype for buffer in self.inputs + self.outputs)
        return {
            "dtype": next(typed, None),
            "input_shapes": ",".join(b.shape for b in self.inputs if b.shape) or None,
            "output_shapes": ",".join(b.shape for b in self.outputs if b.shape) or None,
            "weight_bytes": sum(buffer.size_bytes or 0 for buffer in self.weights),
            "scratch_bytes": sum(b.size_bytes or 0 for b in self.scratch) or None,
        }

    @property
    def tick(self) -> int | None:
        """When a Cortex-M node runs: once the last of its buffers has been allocated."""
        starts = (buffer.first_epoch for buffer in self.inputs + self.outputs + self.scratch)
        return max((start for start in starts if start is not None), default=None)


class Buffers:
    """All buffers by id, with a note of each fault found in them."""

    def __init__(self, entries: list[Json], graph: Json, pools: Pools) -> None:
        self._pools = pools
        self._faults: dict[str, list[str]] = {}
        self._kinds = dict.fromkeys(map(id_of, children(graph, "outputs")), "output")
        self._kinds |= dict.fromkeys(map(id_of, children(graph, "inputs")), "input")
        self._all = [self._buffer(entry) for entry in entries]
        self._by_id: dict[object, ListedBuffer] = {}
        for entry, buffer in zip(entries, self._all, strict=True):
            if self._by_id.setdefault(id_of(entry.get("id")), buffer) is not buffer:
                self._note("buffers that repeat an id belong to no layer", buffer.name)

    def link(self, node: Json, index: int) -> Operands:
        """Return a node's buffers, and record the layer with this index as their user."""
        read, written, scratch = (self._of(node, key) for key in ("inputs", "outputs", "scratchs"))
        for buffer in scratch:
            buffer.kind = "scratch"
        for buffer in read + scratch:
            buffer.consumers.append(index)
        for buffer in written + scratch:
            buffer.producer = buffer.producer or index
        weights = [buffer for buffer in read if buffer.kind == "weight"]
        return Operands([b for b in read if b.kind != "weight"], weights, written, scratch)

    def adopt_aliases(self, index_at: dict[int | None, int]) -> None:
        """Give N6's further names for the same bytes the producer that no node lists for them."""
        for buffer in self._all:
            if buffer.kind in ("activation", "output") and buffer.producer is None:
                buffer.producer, buffer.is_alias = index_at.get(buffer.first_epoch), True

    def frame(self, last_epoch: int) -> pl.DataFrame:
        end = max([last_epoch, *(buffer.last_epoch or 0 for buffer in self._all)])
        for buffer in self._all:
            # Cortex-M files end every weight at tick 1, though it stays where it is.
            if buffer.kind == "weight":
                buffer.first_epoch, buffer.last_epoch = 0, end
        cells = {name: list(map(attrgetter(name), self._all)) for name in BUFFER_SCHEMA}
        # Polars makes a series of each inner list, which takes ten times as long as this.
        readers = pl.Series(list(map(str, cells.pop("consumers"))), dtype=pl.String)
        consumers = readers.str.json_decode(BUFFER_SCHEMA["consumers"])
        return pl.DataFrame(cells | {"consumers": consumers}, schema=BUFFER_SCHEMA)

    def edges(self) -> pl.DataFrame | None:
        return build_edges(
            Edge(buffer.producer, consumer, buffer.name, buffer.size_bytes, buffer.is_alias)
            for buffer in self._all
            if buffer.producer and buffer.kind not in ("weight", "scratch")
            for consumer in buffer.consumers
        )

    def pool_names(self) -> set[str | None]:
        return {buffer.pool for buffer in self._all}

    def faults(self) -> list[Fault]:
        return [note(f"{fault}: {_some(names)}") for fault, names in self._faults.items()]

    def _of(self, node: Json, key: str) -> list[ListedBuffer]:
        # An epoch lists an input once for each of its operators that reads it.
        ids = dict.fromkeys(map(id_of, children(node, key)))
        found = [self._by_id[id] for id in ids if id in self._by_id]
        if len(found) < len(ids):
            self._note("layers use buffers that the file lacks", text(node.get("name")) or "?")
        return found

    def _buffer(self, entry: Json) -> ListedBuffer:
        name = text(entry.get("name")) or ""
        flags = text(entry.get("flags")) or ""
        weight = entry.get("is_param") is True or "WEIGHTS" in flags
        kind = "weight" if weight else self._kinds.get(id_of(entry.get("id")), "activation")
        size = whole(entry.get("size_bytes"))
        if size is None:
            self._note("buffers without a valid size are left out of the timeline", name)
        pool, offset = self._place(entry, name, kind)
        epochs = child(entry, "epochs")
        first, last = whole(epochs.get("start")), whole(epochs.get("end"))
        if not weight and (first is None or last is None or last < first):
            fault = "buffers that end before they start, or have no epochs"
            self._note(f"{fault}, are left out of the timeline", name)
            first = last = None
        shape = [whole(length) for length in children(entry, "shape")]
        shape_text = shapes_text([["?" if n is None else n for n in shape]]) if shape else None
        offset = None if size is None else offset
        return ListedBuffer(name, kind, pool, offset, size, shape_text, _dtype(entry), first, last)

    def _place(self, entry: Json, name: str, kind: str) -> tuple[str | None, int | None]:
        pool_id, offset = id_of(entry.get("mpool_id")), whole(entry.get("offset_start"))
        place = self._pools.place(pool_id, offset or 0)
        if place is None:
            # An input or output that the application allocates needs no pool.
            if kind not in ("input", "output") or pool_id not in (None, -1):
                self._note("buffers in an unknown pool are left out of the timeline", name)
            return None, None
        if offset is None:
            self._note("buffers without a valid offset are left out of the timeline", name)
        return place[0].name, None if offset is None else place[1]

    def _note(self, fault: str, name: str) -> None:
        self._faults.setdefault(fault, []).append(name)


def _some(names: Iterable[str]) -> str:
    listed = list(dict.fromkeys(names))
    more = len(listed) - _MAX_NAMED
    shown = ", ".join(name[:80] for name in listed[:_MAX_NAMED])
    return f"{shown} and {more} more" if more > 0 else shown


def _dtype(entry: Json) -> str | None:
    name = (text(entry.get("format")) or "NONE").removeprefix("STAI_FORMAT_")
    bits = whole(entry.get("nbits")) or ""
    if name[:1] in ("S", "U") and name[1:].isdigit():
        return f"uint{name[1:]}" if name[0] == "U" else f"int{name[1:]}"
    return {"FLOAT": f"float{bits}", "Q": f"fixed{bits}", "NONE": None}.get(name, name.lower())
