"""The view of the edges."""

import polars as pl

from ...model import EDGE_SCHEMA, Column, Profile
from .table import Table, by_name

_COLUMNS = by_name(
    Column("producer_index", "From #", "id", "Index of the layer that writes the tensor."),
    Column("consumer_index", "To #", "id", "Index of the layer that reads it."),
    Column("tensor", "Tensor", "text", "Name of the tensor."),
    Column("size_bytes", "Size", "bytes", "Size of its values."),
    Column("inferred", "Inferred", "flag", "Whether edgetui worked out one end of the edge."),
    Column("producer", "Producer", "text", "The layer that writes it."),
    Column("consumer", "Consumer", "text", "The layer that reads it."),
)


def edges_table(profile: Profile) -> Table:
    edges = pl.DataFrame(schema=EDGE_SCHEMA) if profile.edges is None else profile.edges
    indexes, names = profile.layers["index"], profile.layers["name"]
    frame = edges.with_columns(
        pl.col(f"{end}_index").replace_strict(indexes, names, default=None).alias(end)
        for end in ("producer", "consumer")
    )
    return Table(
        "edges",
        frame,
        _COLUMNS,
        lead=("producer_index", "producer", "consumer_index", "consumer", "size_bytes"),
        more=("inferred", "tensor"),
        names=("producer", "consumer"),
        noun="edge",
    )
