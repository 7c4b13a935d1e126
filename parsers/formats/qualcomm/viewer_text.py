"""What qnn-profile-viewer and snpe-diagview print: one line for each op.

/stem/Conv:OpId_17 (cycles): 147075  cycles                  qnn-profile-viewer
2: /stem/Conv:OpId_17 (cycles) : 147075 cycles : DSP         snpe-diagview
2: 812 us : GPU                                              its older form, without names
"""

from dataclasses import replace

import polars as pl

from ....model import RECORD, build_layers
from ...faults import Fault, cut_off, numbers_jump, rows_missing, total_mismatch, unreadable_rows
from ...format import Part
from ...input import Document, to_number
from ...input.values import stated
from .qnn_csv import COLUMNS, DETAILS, described, parts_of
from .traits import QNN_TRAITS, SNPE_TRAITS

QNN_HEADING = r"^\s*Execute Stats \((?:Average|Overall|Min|Max)\)"
RUN_HEADING = r"^\s*Execute Stat [0-9]+$"
SNPE_HEADING = r"^\s*(?:Per-Layer Execution Times|Layer Times):"
SNPE_MARK = rf"{SNPE_HEADING}|^\s*(?:SNPE Execute Statistics|Dnn Runtime Execute Statistics)"

_VALUE = r"(?P<value>[0-9]{1,15}(?:\.[0-9]+)?)\s+(?P<measure>us|cycles)"
_QNN_ROW = rf"^\s*(?P<event>.*OpId_[0-9]+ \((?:cycles|us)\)):\s+{_VALUE}$"
_SNPE_ROW = (
    r"^\s*(?P<number>[0-9]{1,9}):\s+(?:(?P<event>.*\S)\s*:\s+)?"
    rf"{_VALUE}\s*:\s*(?P<unit>[A-Z]{{3}})$"
)
_EVENT = (
    r"^(?P<indent>\s*)(?P<event>.*\S) ?:\s+(?P<cell>[0-9]{1,15})\s+(?P<measure>us|cycles|count)$"
)
#: With linting, these stand under each op.
_DETAIL = (
    r"^\s*(?P<title>Wait \(Scheduler\) time|Overlap (?:\(wait\) )?time|Resources) ?:\s*"
    r"(?P<detail>.*?)(?:\s+cycles)?$"
)
_TIMERS = {"Accelerator": "accelerator_time_us", "RPC": "rpc_time_us"}
_SNPE_START = r"^\s*Log File Created:"
# The subnet's total has a few cycles that belong to no layer.
_SUBNET_TOLERANCE = 0.01


def read_qnn(doc: Document) -> list[Part]:
    """The ops of each graph, from the section of averages, or else from those of each run."""
    parts: list[Part] = []
    for section in doc.sections(QNN_HEADING):
        if section[:1].has("Average"):
            graphs = section.split(r"Graph [0-9]+ \(.*\):$")
            parts += (part for graph in graphs if (part := _qnn_part(graph)))
    if not parts and doc.has(RUN_HEADING):
        return _from_runs(doc[doc.positions(RUN_HEADING)[0] :])
    return parts


def _from_runs(runs: Document) -> list[Part]:
    """These are the events of the CSV, in another spelling."""
    text, title = pl.col(RECORD), pl.col("title")
    lines = runs.frame.rename({"text": RECORD})
    lines = lines.with_columns(
        a=text.str.extract_groups(_EVENT), b=text.str.extract_groups(_DETAIL)
    )
    lines = lines.unnest("a", "b")
    is_op = pl.col("event").str.contains("OpId_[0-9]")
    is_op |= pl.col("indent").str.len_chars() > pl.col("indent").str.len_chars().min()
    level = pl.when(is_op).then(pl.lit("SUB-EVENT")).otherwise(pl.lit("ROOT"))
    cell = pl.coalesce("detail", "cell")
    events = lines.select(
        "line",
        RECORD,
        message=pl.lit("EXECUTE"),
        level=pl.when(title.is_null()).then(level).otherwise(pl.lit("SUB-SUB-EVENT")),
        event=pl.coalesce(title, "event"),
        measure=pl.col("measure").str.to_uppercase(),
        cell=pl.when(cell != "").then(cell),
        value=cell.cast(pl.Float64, strict=False),
    )
    broken = lines.filter(pl.col("event").is_null(), text.str.contains(r"OpId_[0-9]+ \("))
    return parts_of(runs, events.drop_nulls("event"), broken["line"].to_list())


def _qnn_part(graph: Document) -> Part | None:
    rows = _rows(graph, _QNN_ROW)
    if rows.is_empty():
        return None
    broken = {line.number for line in graph.grep(r"OpId_[0-9]+ \(")} - set(rows["line"])
    faults = unreadable_rows(sorted(broken))
    in_cycles = rows["cycles"].count() > 0
    total = to_number(graph.first(r"Accelerator \(execute\) time \(cycles\)\):\s+([0-9]+)\s+c"))
    if total and in_cycles:
        faults += total_mismatch(float(rows["cycles"].sum()), total, None, "cycles")
    elif in_cycles and not rows["event"].str.starts_with("Output ").any():
        faults.append(cut_off(rows["line"][-1]))
    rows = rows.with_columns(unit=pl.lit("NPU" if in_cycles else None, pl.String))
    return Part(
        build_layers(described(rows), COLUMNS),
        name=graph.first(r"Graph [0-9]+ \((.*)\):$") or "",
        traits=QNN_TRAITS,
        latency_us=to_number(graph.first(r"NetRun:\s+([0-9.]+) us")),
        facts=stated({fact: _timer(graph, title) for title, fact in _TIMERS.items()}),
        faults=tuple(faults),
        extra_columns=COLUMNS,
    )


def _timer(graph: Document, title: str) -> float | None:
    return to_number(graph.first(rf"Backend \({title} \(execute\) time\):\s+([0-9.]+) us"))


def read_snpe(doc: Document) -> list[Part]:
    return [part for log in doc.split(_SNPE_START) for part in _snpe_parts(log)]


def _snpe_parts(log: Document) -> list[Part]:
    parts: list[Part] = []
    start = 0
    for position, section in zip(
        log.positions(SNPE_HEADING), log.sections(SNPE_HEADING), strict=True
    ):
        above, start = log[start:position], position
        rows = _rows(section, _SNPE_ROW).with_columns(pl.col("number").cast(pl.Int64))
        if rows.is_empty():
            continue
        unnamed = pl.format("layer {}", "number")
        layers = described(rows.with_columns(pl.col("event").fill_null(unnamed)).drop("number"))
        facts = {
            "snpe_version": above.last(r"Software library version: (\S+)"),
            "rpc_time_us": to_number(above.last(r"^\s*RPC Execute Time: ([0-9]+) us")),
            "accelerator_time_us": to_number(above.last(r"^\s*Accelerator Time: ([0-9]+) us")),
        }
        part = Part(
            build_layers(layers, COLUMNS),
            traits=SNPE_TRAITS,
            latency_us=to_number(above.last(r"Total Inference Time: ([0-9.]+) us")),
            facts=stated(facts),
            extra_columns=COLUMNS,
        )
        parts.append(replace(part, faults=tuple(_snpe_faults(rows, section, above))))
    return parts


def _snpe_faults(rows: pl.DataFrame, section: Document, above: Document) -> list[Fault]:
    broken = {line.number for line in section.grep(r"^\s*[0-9]+:(?:\s|$)")} - set(rows["line"])
    step = pl.col("number").diff().fill_null(pl.col("number") + 1)
    faults = unreadable_rows(sorted(broken)) or numbers_jump(
        rows.filter(step != 1)["line"].to_list()
    )
    if rows["cycles"].count() and rows["time_us"].count():
        faults.append(rows_missing("some layers have cycles and others times, so no sum is whole"))
    elif subnets := above.find_all(r"Subnet [0-9]+.*:\s+([0-9]{1,15}) cycles"):
        printed, found = sum(map(float, subnets)), float(rows["cycles"].sum())
        # With linting, ops overlap and add up to more than their subnet.
        if found < printed:
            faults += total_mismatch(found, printed, None, "cycles", _SUBNET_TOLERANCE * printed)
    return faults


def _rows(section: Document, pattern: str) -> pl.DataFrame:
    """The lines that match, with their value as `cycles` or `time_us`."""
    lines = section.frame.rename({"text": RECORD})
    rows = lines.with_columns(cells=pl.col(RECORD).str.extract_groups(pattern)).unnest("cells")
    value, in_cycles = pl.col("value").cast(pl.Float64), pl.col("measure") == "cycles"
    rows = (
        _with_details(rows)
        .drop_nulls("value")
        .with_columns(
            cycles=pl.when(in_cycles).then(value), time_us=pl.when(~in_cycles).then(value)
        )
    )
    return rows.drop("value", "measure")


def _with_details(lines: pl.DataFrame) -> pl.DataFrame:
    """Put what linting prints under an op into that op's row."""
    found = pl.col(RECORD).str.extract_groups(_DETAIL)
    title, detail = found.struct.field("title"), found.struct.field("detail")
    op = pl.col("value").is_not_null().cum_sum()

    def under_op(pattern: str) -> pl.Expr:
        is_wanted = title.str.contains(f"(?i){pattern}") & (detail != "")
        return pl.when(is_wanted).then(detail).max().over(op)

    cycles = {name: under_op(mark).cast(pl.Float64, strict=False) for name, mark in DETAILS.items()}
    return lines.with_columns(**cycles, resources=under_op("^resources"))
