"""Make a profile of a part, and hold it to the rules that all other code relies on."""

from dataclasses import fields, replace

import polars as pl

from ...model import (
    BUFFER_SCHEMA,
    EDGE_SCHEMA,
    FAMILIES,
    LAYER_COLUMNS,
    ROLES,
    Column,
    Contents,
    Profile,
)
from ..faults import is_partial
from ..format import Part
from .completeness import unproven_topics
from .printable import strip_control_chars


def finish(part: Part) -> Profile:
    profile = Profile(
        **{item.name: getattr(part, item.name) for item in fields(Contents)},
        warnings=tuple(dict.fromkeys(fault.message for fault in part.faults if fault.message)),
        partial=is_partial(part.faults),
        unproven=unproven_topics(part.faults),
    )
    if broken := broken_rule(profile):
        raise ValueError(f"the {profile.format} parser returned a profile in which {broken}")
    # A model's names were made printable as it was read.
    return replace(
        strip_control_chars(replace(profile, model=None)),
        model=part.model,
        accuracy_rows=finish(part.accuracy_rows) if part.accuracy_rows else None,
    )


def broken_rule(profile: Profile) -> str | None:
    layers = profile.layers
    if layers.columns[: len(LAYER_COLUMNS)] != [column.name for column in LAYER_COLUMNS]:
        return "the common columns are not the first"
    if any(_has_other_type(layers[name], column) for name, column in profile.columns.items()):
        return "a column is not of its declared type"
    if layers.is_empty() or profile.runs < 1:
        return "there is no layer or no run"
    if layers["index"].has_nulls() or not layers["index"].is_unique().all():
        return "an index repeats"
    if not set(layers["op_family"].unique()) <= set(FAMILIES):
        return "a family is unknown"
    if not set(layers["role"].unique()) <= set(ROLES):
        return "a role is unknown"
    if profile.samples is not None and profile.samples.columns[:3] != ["run", "index", "value"]:
        return "the samples have other columns"
    if profile.buffers is not None and profile.buffers.schema != BUFFER_SCHEMA:
        return "the buffers have other columns"
    if profile.edges is not None:
        ends = {*profile.edges["producer_index"], *profile.edges["consumer_index"]}
        if profile.edges.schema != EDGE_SCHEMA or not ends <= set(layers["index"]):
            return "an edge does not lead from one layer to another"
    return profile.accuracy_rows and broken_rule(profile.accuracy_rows)


def _has_other_type(cells: pl.Series, column: Column) -> bool:
    return cells.count() > 0 and cells.dtype.is_numeric() != column.numeric
