"""The memory that a model file needs, for a part that has the model's operators as its layers."""

from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from ....model import Network
from ...format import Part
from .in_arena import with_arena
from .in_node_order import with_live_tensors


def with_memory(part: Part, network: Network, layer_of: Mapping[int, int]) -> Part:
    """`layer_of` gives the `index` of a layer by the position of its node."""
    epochs = {index: position + 1 for position, index in layer_of.items()}
    epoch = pl.col("index").replace_strict(epochs, default=None, return_dtype=pl.Int64)
    timed = replace(part, layers=part.layers.with_columns(epoch=epoch))
    if network.arena:
        return with_arena(timed, network, network.arena, layer_of)
    weights = {"weights_bytes": network.weights_bytes} if network.weights_bytes else {}
    part = with_live_tensors(timed, network, layer_of) or part
    return replace(part, facts={**part.facts, **weights})
