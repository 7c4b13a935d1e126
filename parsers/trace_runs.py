"""Make parts of the layers of a trace, run by run."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ..model import RECORD, build_layers
from ..model.units import counted
from .faults import note
from .format import Origin, Part
from .row_runs import by_work
from .trace_events import Event

#: After the name of a row that holds what an event did outside the events in it.
OWN_TIME = " (own time)"


def with_runs(rows: pl.DataFrame, spans: pl.DataFrame) -> pl.DataFrame:
    """Add `_run`, the position of the span in which a row starts, on any lane; else null."""
    runs = spans.select(_from="start", _to=pl.col("start") + pl.col("dur")).with_row_index("_run")
    found = rows.join_asof(runs, left_on="start", right_on="_from")
    is_inside = pl.col("start") <= pl.col("_to")
    return found.with_columns(pl.when(is_inside).then("_run")).drop("_from", "_to")


def parts_by_work(
    rows: pl.DataFrame, latencies: Sequence[float], events: Sequence[Event], empty: Part
) -> list[Part]:
    """`rows` has `_run` and `at`, the row's event. `empty` has what all the parts share."""
    faults = list(empty.faults)
    if outside := rows["_run"].null_count():
        faults.append(note(f"{counted(outside, 'event')} outside every run: left out"))
    rows = rows.drop_nulls("_run")
    identity = [name for name in ("name", "input_shapes", "unit") if name in rows]
    measured = [name for name in ("time_us", "host_us") if name in rows]
    parts: list[Part] = []
    for work in by_work(rows, identity, measured):
        positions: list[int] = work.rows["at"].to_list()
        records = pl.Series(RECORD, [events[at].record for at in positions], pl.String)
        layers = work.rows.drop("at", "start", "^_.*$").with_columns(records)
        parts.append(
            replace(
                empty,
                layers=build_layers(layers, empty.extra_columns),
                runs=len(work.runs),
                samples=work.samples,
                run_latencies_us=tuple(latencies[run] for run in work.runs) if latencies else (),
                faults=tuple(faults),
                origin=Origin.OTHER_WORK if parts else Origin.NEW_REPORT,
            )
        )
    return parts
