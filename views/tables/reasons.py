"""The table that Compare opens on: what explains the change."""

from dataclasses import replace

import polars as pl

from ...analysis import Comparison
from ...analysis.reasons import Reason, explained_measure, reasons
from ...model import Column
from ...model.units import Writer, counted, signed
from ..cells import cut
from .table import Sort, Table, by_name
from .totals import difference_writer


def change_writer(comparison: Comparison, measure: str) -> Writer:
    """Changes are in the unit of the totals above them."""
    names = ("time_us", "latency_us") if measure == "time_us" else (measure,)
    write = difference_writer((comparison.a, comparison.b), *names)
    return lambda delta: signed(write(round(delta, 6)), round(delta, 6))


def reason_detail(reason: Reason, write_change: Writer) -> str:
    if reason.unknown_layers:
        side = "B" if reason.delta < 0 else "A"
        return f"unsure: no cost for {counted(reason.unknown_layers, 'layer')} of {side}"
    return reason.detail or ", ".join(
        f"{cut(op.op, 30)}{f' on the {op.fell_back_to}' if op.fell_back_to else ''} "
        + write_change(op.delta)
        for op in reason.ops
    )


def reasons_table(comparison: Comparison) -> Table:
    measure = explained_measure(comparison)
    write_change = change_writer(comparison, measure.name)
    columns = by_name(
        Column("what", "What", "text", "A module, an op family, a kernel, a buffer or a layer."),
        Column("kind", "Kind", "text", "Which of those it is."),
        replace(measure, name="a", label="A", unit=""),
        replace(measure, name="b", label="B", unit=""),
        replace(measure, name="delta", label="Change", unit="", meaning="B minus A."),
        Column("detail", "Mostly", "text", "What changes most in it."),
    )
    rows = [
        (
            *(one.what, one.kind, one.a, one.b, one.delta),
            "within noise" if one.is_noise else reason_detail(one, write_change),
            *(one.is_noise, one.layers_a, one.layers_b),
        )
        for one in reasons(comparison, measure)
    ]
    schema = {
        **{"what": pl.String, "kind": pl.String, "a": pl.Float64, "b": pl.Float64},
        **{"delta": pl.Float64, "detail": pl.String, "_noise": pl.Boolean},
        **{"_layers_a": pl.List(pl.Int64), "_layers_b": pl.List(pl.Int64)},
    }
    return Table(
        "reasons",
        pl.DataFrame(rows, schema, orient="row").with_columns(_quiet="_noise"),
        columns,
        lead=("what", "delta", "detail"),
        more=("a", "b"),
        together=("a", "b"),
        order=("what", "a", "b", "delta", "detail"),
        names=("what", "detail"),
        noun="reason",
        sort=Sort("delta", descending=True, by_size=True, noise_last=True),
        cost="delta" if measure.over_layers == "sum" or measure.name == "live_bytes" else None,
        bar=("delta", "delta"),
        diverging=True,
        deltas=frozenset(["delta"]),
        of_measure=("a", "b", "delta"),
        measure=measure,
        exact_bytes=comparison.b.traits.exact_bytes,
        about={"measure": measure.name},
    )
