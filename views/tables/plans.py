"""The lists of a plan, as tables."""

from collections.abc import Sequence
from dataclasses import asdict

import polars as pl

from ...analysis.plans import CutPlan, FitPlan, Plan, PrecisionPlan, SpeedPlan
from ...model import COLUMNS, DTYPES, Column, Profile
from ..names import NameShortener
from .layers import layers_table
from .memory import BUFFER_COLUMNS
from .table import Sort, Table, by_name

_LAYER_CELLS = 22


def plan_tables(profile: Profile, plan: Plan) -> dict[str, Table]:
    """By their titles. A row with an `index` is a layer."""
    tables: dict[str, Table] = {}
    if isinstance(plan, FitPlan):
        title = "Largest weights" if plan.budget == "flash" else "Layers over the budget"
        tables[title] = _fit_layers(plan)
        tables["Their buffers" if plan.layers else "Buffers that end past the budget"] = (
            _fit_buffers(plan)
        )
        if plan.flash and plan.flash.layers:
            tables["Largest weights"] = _fit_layers(plan.flash)
        worthwhile = _fit_tensors(profile, plan).only(pl.col("gain_bytes") > 0)
        tables["Tensors that lower the peak"] = worthwhile
    elif isinstance(plan, CutPlan):
        for number, cut in enumerate(plan.cuts, 1):
            tables[f"Removed by cut {number}"] = _layers(profile, cut.removed_layers)
        tables["Layers of the blocks"] = _layers(
            profile, [n for one in plan.blocks for n in one.layers]
        )
    elif isinstance(plan, PrecisionPlan):
        tables["Layers to make more precise"] = _layers(profile, plan.layers)
    elif isinstance(plan, SpeedPlan):
        tables["Layers of the steps"] = _layers(
            profile, [n for one in plan.steps for n in one.layers]
        )
    return {title: table for title, table in tables.items() if table.frame.height}


def _layers(profile: Profile, indexes: Sequence[int]) -> Table:
    return layers_table(profile).only(pl.col("index").is_in(indexes))


def _frame(rows: Sequence[dict[str, object]], columns: dict[str, Column]) -> pl.DataFrame:
    return pl.DataFrame(rows, {name: DTYPES[column.kind] for name, column in columns.items()})


def _fit_layers(plan: FitPlan) -> Table:
    columns = by_name(
        *(COLUMNS[name] for name in ("index", "name", "op")),
        Column("size_bytes", "Weights" if plan.budget == "flash" else "Live", "bytes", "Its size."),
        Column("over_bytes", "Over", "bytes", "By how much it alone is over the budget."),
        Column("int8_bytes", "In int8", "bytes", "Its size if its float tensors were int8."),
    )
    has_floats = any(layer.int8_bytes != layer.size_bytes for layer in plan.layers)
    return Table(
        "plan-layers",
        _frame([asdict(layer) for layer in plan.layers], columns),
        columns,
        lead=tuple(name for name in columns if has_floats or name != "int8_bytes"),
        names=("name",),
        noun="layer",
        sort=Sort("size_bytes", descending=True),
        exact_bytes=True,
    )


def _fit_buffers(plan: FitPlan) -> Table:
    columns = {
        name: BUFFER_COLUMNS[name] for name in ("name", "size_bytes", "dtype", "shape", "pool")
    }
    rows = [{name: getattr(buffer, name) for name in columns} for buffer in plan.buffers]
    has_pools = len({buffer.pool for buffer in plan.buffers}) > 1
    return Table(
        "plan-buffers",
        _frame(rows, columns),
        columns,
        lead=tuple(name for name in columns if has_pools or name != "pool"),
        names=("name",),
        noun="buffer",
        sort=Sort("size_bytes", descending=True),
        exact_bytes=True,
    )


def _fit_tensors(profile: Profile, plan: FitPlan) -> Table:
    columns = by_name(
        *(BUFFER_COLUMNS[name] for name in ("name", "size_bytes")),
        Column("gain_bytes", "Can gain", "bytes", "How far the peak falls if it alone shrinks."),
        Column("next_peak_bytes", "Peak then", "bytes", "The live peak without this buffer."),
        Column("next_layer", "Set by", "text", "The layer that sets the peak then."),
    )
    frame = _frame(
        [{name: getattr(one, name) for name in columns} for one in plan.tensors], columns
    )
    names = NameShortener(profile.layers["name"])
    layers = [names.shorten(one.next_layer, _LAYER_CELLS) for one in plan.tensors]
    return Table(
        "plan-tensors",
        frame.with_columns(_show_next_layer=pl.Series(layers, dtype=pl.String)),
        columns,
        lead=tuple(columns),
        names=("name",),
        noun="tensor",
        exact_bytes=True,
    )
