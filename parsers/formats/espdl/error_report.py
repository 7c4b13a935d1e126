"""The error report of ESP-DL's quantizer, which is PPQ. Its rows are sorted by their error.

Layer        | NOISE:SIGNAL POWER RATIO
/stem/Conv:  | ████████████████████ | 1.908%

The graphwise table, of the error so far, comes first. The layerwise one has the same header.
"""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import polars as pl

from ....model import RECORD, Column, Template, Traits, build_layers
from ...faults import Fault, figures_missing, note, rows_missing, unreadable_rows
from ...format import Part
from ...input import Document
from .chip_profile import HOW_TO_GET

#: For each measure, the columns of the graphwise and of the layerwise table, and their unit.
_MEASURES = {
    "NOISE:SIGNAL POWER RATIO": ("noise_pct", "noise_own_pct", 1),
    "COSINE SIMILARITY": ("cosine", "cosine_own", 0.01),
    "MSE LOSS(UNSCALED)": ("mse", "mse_own", 1),
}
_MEASURE = "|".join(map(re.escape, _MEASURES)).replace("\\ ", " ")
HEADER = rf"Layer\s*\| *({_MEASURE})"
_VALUE = r"(?P<value>-?\d{1,12}\.\d{3,6}|nan|inf)(?P<unit>%?)"
_ROW = rf"^\s*(?:# +)?(?P<name>[^\s|](?:[^|]*[^\s|])?):\s*\|[^|]*\|\s*{_VALUE}\s*$"
#: The analyses of ranges print tables of the same shape.
_ANY_HEADER = r"^\s*(?:# +)?Layer\s*\| *[A-Za-z]"
_ROW_MARK = r"\S:\s*\|(?:[█ ]|$)"
_COLUMNS = (
    Column("mse", "MSE", "number", "Mean squared error so far.", prominent=True),
    Column("mse_own", "Own MSE", "number", "The same if only this layer were quantized.", True),
)

TRAITS = Traits(
    label="ESP-DL",
    run_order=False,
    advice={
        "quantization-noise": "Run the layers with the most own noise in 16 bits. Or try layerwise "
        "equalization, or quantization-aware training."
    },
    how_to_get=HOW_TO_GET,
    templates=(
        Template(
            "precision",
            "Before espdl_quantize_onnx(..., setting=quant_setting); TARGET is your chip's name",
            (
                "from esp_ppq.api import get_target_platform",
                "int16 = get_target_platform(TARGET, 16)",
                "quant_setting.dispatching_table.append($quoted_name, int16)",
            ),
            confirmed_by="esp-ppq 1.3.12",
            names_each_node=True,
        ),
    ),
)


@dataclass(frozen=True, eq=False)
class _Table:
    measure: str
    rows: pl.DataFrame
    faults: list[Fault]
    #: Whether the progress bars before it show that it is the graphwise or the layerwise one.
    says_graphwise: bool
    says_layerwise: bool


def read(doc: Document) -> list[Part]:
    starts = doc.positions(HEADER)
    intros = [
        doc[before + 1 : start + 1] for before, start in zip([-1, *starts], starts, strict=False)
    ]
    tables = [_table(*pair) for pair in zip(intros, doc.sections(HEADER), strict=True)]
    parts: list[Part] = []
    while tables:
        first = tables.pop(0)
        has_second = (
            bool(tables) and not first.says_layerwise and _is_layerwise_of(first, tables[0])
        )
        parts.append(_part(first, tables.pop(0) if has_second else None))
    return parts


def _table(intro: Document, section: Document) -> _Table:
    measure = section.first(HEADER) or ""
    body = section[1:]
    lines = (
        body.frame[: next(iter(body.positions(_ANY_HEADER)), None)]
        .with_columns(pl.col("text").str.extract_groups(_ROW).alias("cells"))
        .unnest("cells")
    )
    # Older releases print the ratio itself, with six decimals. Any other figure that lacks its
    # sign has been cut off.
    has_sign = pl.col("unit") == "%"
    is_ratio = ~has_sign.any() & pl.col("value").str.contains(r"\.\d{6}$|nan|inf")
    is_row = (~has_sign if measure.startswith("MSE") else has_sign | is_ratio).fill_null(False)
    broken = lines.filter(~is_row, pl.col("text").str.contains(_ROW_MARK))["line"].to_list()
    # A bar for the layerwise table can start before the graphwise one is printed.
    says_graphwise = intro.has("Graphwise")
    says_layerwise = not says_graphwise and intro.has("Layerwise")
    return _Table(
        measure, lines.filter(is_row), unreadable_rows(broken), says_graphwise, says_layerwise
    )


def _is_layerwise_of(first: _Table, second: _Table) -> bool:
    shared = set(first.rows["name"]) & set(second.rows["name"])
    is_alike = 2 * len(shared) >= min(first.rows.height, second.rows.height)
    return second.measure == first.measure and not second.says_graphwise and is_alike


def _part(first: _Table, second: _Table | None) -> Part:
    so_far, own, scale = _MEASURES[first.measure]
    tables = {own if first.says_layerwise else so_far: first} | ({own: second} if second else {})
    rows: dict[tuple[str, int], dict[str, Any]] = {}
    for column, table in tables.items():
        seen: Counter[str] = Counter()
        has_ratios = not first.measure.startswith("MSE") and "%" not in table.rows["unit"]
        factor = 100 * scale if has_ratios else scale
        for line, text, name, value in table.rows["line", "text", "name", "value"].iter_rows():
            seen[name] += 1
            op = re.search(r"(?:^|/)(Conv|ConvTranspose|Gemm|MatMul)(?:_[0-9]+)?$", name)
            new = {"name": name, "op": op and op[1], "line": line, RECORD: text}
            row = rows.setdefault((name, seen[name]), new)
            row |= (
                {"invalid": value}
                if value in ("nan", "inf")
                else {column: round(float(value) * factor, 9)}
            )
    faults = [fault for table in tables.values() for fault in table.faults]
    if second and not len(rows) == first.rows.height == second.rows.height:
        faults.append(rows_missing("the two tables do not list the same layers"))
    if not second and not first.says_layerwise:
        message = "only one table is here, which is taken as the error so far"
        faults.append(
            note(message) if first.says_graphwise else figures_missing("accuracy", message)
        )
    layers = build_layers(list(rows.values()), _COLUMNS)
    return Part(layers, traits=TRAITS, extra_columns=_COLUMNS, faults=tuple(faults))
