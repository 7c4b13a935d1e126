"""Make one profile of what one process of `edgetui run` has left."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median

import polars as pl

from ...model import FileError, Network
from ...model.runs import statistics_of
from ..faults import note
from ..format import MisfitError, Part, without_layers
from ..formats.run_record import RunRecord
from .model_join import MODEL_JOIN

_SQNR, _OWN_SQNR = "sqnr_db", "sqnr_own_db"
#: These came from the runs under the profiler.
_OUTDATED_FACTS = ("min_latency_us", "max_latency_us", "outside_executor_us")
_RANDOM = (
    "the errors are those on random inputs, which can differ much from those on real ones; "
    "--inputs X.npz gives real ones"
)


def with_run(
    report: Part, record: RunRecord, errors: Part | None, network_of: Callable[[str], Network]
) -> Part:
    """`network_of` reads a model by its name in the record."""
    part = replace(report, facts={**report.facts, **record.facts})
    part = _with_plain_times(part, record) if record.plain_us else part
    if record.model:
        part = replace(part, name=Path(record.model).stem, has_own_name=True)
        part = _with_model(part, record.model, network_of)
    if errors and record.reference:
        rows = _with_model(errors, record.reference, network_of)
        part = _with_errors(part, rows)
        if record.facts.get("inputs") == "random":
            part = replace(part, faults=(*part.faults, note(_RANDOM)))
    return part


def _with_plain_times(part: Part, record: RunRecord) -> Part:
    facts = {key: value for key, value in part.facts.items() if key not in _OUTDATED_FACTS}
    if record.profiled_us:
        overhead = median(record.profiled_us) / median(record.plain_us) - 1
        facts["latency_with_profiler_us"] = round(fmean(record.profiled_us), 3)
        facts["profiler_overhead_pct"] = round(overhead * 100, 1)
    return replace(
        part,
        facts=facts,
        latency_us=round(fmean(record.plain_us), 3),
        run_latencies_us=record.plain_us,
        latencies=statistics_of(record.plain_us),
        turns={record.turn: record.low_us} if record.turn else {},
    )


def _with_model(part: Part, name: str, network_of: Callable[[str], Network]) -> Part:
    """The report stays of use where a provider has left little of the model's names in it."""
    try:
        return MODEL_JOIN.merge(part, without_layers(network_of(name)))
    except MisfitError as misfit:
        cause = f"{name} is not joined, because {misfit}"
    except FileError as error:
        cause = f"{name} is not joined: it {error.cause}"
    return replace(part, faults=(*part.faults, note(cause)))


def _with_errors(part: Part, errors: Part) -> Part:
    """A row belongs to the layer that has one of its nodes. A layer has its last row's figure."""
    owners: dict[str, int] = {}
    for index, name, nodes in part.layers["index", "name", "source_nodes"].iter_rows():
        owners.update((one, index) for one in (name, *(nodes or "").split(";")))
    owners.pop("", None)
    indexes = [
        next((owners[one] for one in (name, *(nodes or "").split(";")) if one in owners), None)
        for name, nodes in errors.layers["name", "source_nodes"].iter_rows()
    ]
    # The quantizer takes an activation into the layer before it, and its node is then gone.
    for producer, consumer, *_ in () if errors.edges is None else errors.edges.iter_rows():
        if errors.layers["op_family"][consumer - 1] == "activation":
            indexes[consumer - 1] = indexes[consumer - 1] or indexes[producer - 1]
    rows = errors.layers.with_columns(layer_index=pl.Series(indexes, dtype=pl.Int64))
    by_layer = {_SQNR: pl.col(_SQNR).drop_nulls().last(), _OWN_SQNR: pl.col(_OWN_SQNR).min()}
    figures = rows.group_by(index="layer_index").agg(
        figure for name, figure in by_layer.items() if errors.has(name)
    )
    figures = part.layers.select("index").join(figures, "index", "left", maintain_order="left")
    traits = replace(
        errors.traits,
        label=part.traits.label,
        advice=part.traits.advice,
        own_error_is_rounding=True,
    )
    return replace(
        part,
        layers=part.layers.with_columns(figures),
        faults=(*part.faults, *errors.faults),
        accuracy_rows=replace(errors, layers=rows, traits=traits, name=part.name),
    )
