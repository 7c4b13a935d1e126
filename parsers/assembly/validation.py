"""Make a profile of a part, and hold it to the rules that all other code relies on."""

from dataclasses import fields, replace

from ...model import (
    BUFFER_SCHEMA,
    EDGE_SCHEMA,
    FAMILIES,
    LAYER_COLUMNS,
    ROLES,
    Contents,
    Profile,
)
from ...model.left_out import UNREAD, LeftOut, by_reason
from ...model.runs import RUN_SCHEMA
from ..faults import is_partial
from ..format import Part
from .completeness import unproven_topics
from .printable import strip_control_chars
from .runtime_room import with_room_for_runtime
from .stated import stated_in, without_followed_tips


def finish(part: Part) -> Profile:
    part = with_room_for_runtime(part)
    profile = Profile(
        **{item.name: getattr(part, item.name) for item in fields(Contents)},
        warnings=tuple(dict.fromkeys(fault.message for fault in part.faults if fault.message)),
        partial=is_partial(part.faults),
        unproven=unproven_topics(part.faults),
    )
    if broken := broken_rule(profile):
        raise ValueError(f"the {profile.format} parser returned a profile in which {broken}")
    # A model's names were made printable as it was read.
    profile = strip_control_chars(replace(profile, model=None))
    return replace(
        profile,
        model=part.model,
        left_out=by_reason(
            [*profile.left_out, LeftOut(UNREAD, sum(f.unread for f in part.faults))]
        ),
        stated=stated_in(profile.facts),
        traits=without_followed_tips(profile.traits, profile.facts),
    )


def broken_rule(profile: Profile) -> str | None:
    if profile.buffers is not None and profile.buffers.schema != BUFFER_SCHEMA:
        return "the buffers have other columns"
    broken = _broken_rule_of_layers(profile) or _broken_rule_of_runs(profile)
    if broken or (errors := profile.tensor_errors) is None:
        return broken
    rows = Contents(errors.rows, extra_columns=errors.extra_columns, edges=errors.edges)
    return _broken_rule_of_layers(rows)


def _broken_rule_of_layers(table: Contents) -> str | None:
    layers = table.layers
    if layers.columns[: len(LAYER_COLUMNS)] != [column.name for column in LAYER_COLUMNS]:
        return "the common columns are not the first"
    types = layers.schema
    mistyped = (n for n, column in table.columns.items() if types[n].is_numeric() != column.numeric)
    if any(map(table.has, mistyped)):
        return "a column is not of its declared type"
    if layers.is_empty():
        return "there is no layer"
    if layers["index"].has_nulls() or not layers["index"].is_unique().all():
        return "an index repeats"
    if not set(layers["op_family"].unique()) <= set(FAMILIES):
        return "a family is unknown"
    if not set(layers["role"].unique()) <= set(ROLES):
        return "a role is unknown"
    if table.edges is not None:
        if table.edges.schema != EDGE_SCHEMA:
            return "the edges have other columns"
        ends = {*table.edges["producer_index"], *table.edges["consumer_index"]}
        if not ends <= set(layers["index"]):
            return "an edge does not lead from one layer to another"
    return None


def _broken_rule_of_runs(profile: Profile) -> str | None:
    runs, samples = profile.run_table, profile.samples
    if runs.schema != RUN_SCHEMA:
        return "the runs have other columns"
    if any(runs[name].has_nulls() for name in ("process", "weight", "profiled", "warm_up")):
        return "a run is not fully described"
    if profile.runs < 1:
        return "there is no run"
    if samples is None:
        return None
    is_numeric = all(dtype.is_numeric() for dtype in samples.dtypes)
    if samples.columns[:2] != ["run", "index"] or not is_numeric:
        return "the samples have other columns"
    if not set(samples["run"].unique()) <= set(runs["run"].drop_nulls()):
        return "a sample is of no run"
    return None
