"""What the node tables of hb_mapper and hb_compile share: their cells, columns and outputs."""

import re
from dataclasses import replace
from functools import lru_cache

import polars as pl

from ....model import Column, OutputCosine, build_layers, op_family
from ....model.columns import cosine
from ...faults import Fault, end_missing, figures_missing, is_cut
from ...format import Origin, Part
from ...tables import TextTable
from .traits import BUILD_TRAITS

#: A cell in a column of numbers.
FIGURE = r"-?\d+(?:\.\d*)?(?:e[+-]?\d+)?|-?(?i:nan|inf)|-{1,3}|NULL|None"

# The most deployed form comes first.
_COSINES = ("quantized_cosine", "cosine", "calibrated_cosine")
_BLANKS = ("", "-", "--", "---", "NULL", "None")

_COLUMNS = (
    cosine(
        "quantized_cosine",
        "Quantized",
        "The final fixed-point model against the float model.",
        "so_far",
    ),
    cosine(
        "calibrated_cosine",
        "Calibrated",
        "The calibrated model, before conversion, against the float model.",
        "so_far",
        prominent=True,
    ),
    Column("output_dtype", "Out type", "text", "Data type of the node's output."),
)

RESERVED = [column.name for column in _COLUMNS]


@lru_cache(maxsize=1024)
def family(op: str | None) -> str:
    """The family of `HzSQuantizedConv` or `Reshape+Add`; "Quantized" there names no conversion."""
    parts = [re.sub(r"^Hz(?:S?Quantized)?", "", part) for part in (op or "")[:200].split("+")]
    families = ["convert" if part.endswith("Preprocess") else op_family(part) for part in parts]
    heavy = [name for name in ("conv", "matmul") if name in families]
    return next((name for name in heavy + families if name not in ("layout", "other")), families[0])


def to_part(
    cells: pl.DataFrame, faults: list[Fault], outputs: TextTable | None, *, outputs_whole: bool
) -> Part:
    """Build a part from a node table's text cells, and the table of outputs that follows it."""
    cells = cells.with_columns(output_dtype=pl.col("dtype").str.splitn("/", 2).struct[1])
    rows = _with_numbers(cells, (*_COSINES, "threshold"))
    found = [name for name in _COSINES if rows[name].count()]
    families = {op: family(op) for op in rows["op"].drop_nulls().unique()}
    rows = rows.with_columns(
        cosine=found[0] if found else "cosine",
        dtype=pl.col("dtype").str.replace("/.*", ""),
        subgraph=pl.col("subgraph").str.extract("([0-9]{1,9})"),
        op_family=pl.col("op").replace(families),
    )
    # A build that measures its nodes goes on to list its outputs, which no budget may overlook.
    if (found or outputs) and not outputs_whole and not is_cut(faults):
        last_line = (outputs.rows if outputs and outputs.rows.height else rows)["line"][-1]
        faults = [*faults, end_missing(last_line, "the end of its table of outputs")]
    part = Part(
        build_layers(rows, _COLUMNS),
        traits=BUILD_TRAITS,
        extra_columns=_COLUMNS,
        faults=tuple(faults),
        origin=Origin.NEW_INVOCATION,
    )
    return _with_outputs(part, outputs) if outputs else part


def _with_numbers(cells: pl.DataFrame, names: tuple[str, ...]) -> pl.DataFrame:
    """Make blanks null and figures numbers, with the first nan or inf of a row as `invalid`."""
    texts = pl.col(pl.String).exclude("record")
    cells = cells.with_columns(pl.when(~texts.is_in(_BLANKS)).then(texts))
    names = tuple(name for name in names if name in cells.columns)
    numbers = [pl.col(name).cast(pl.Float64, strict=False) for name in names]
    markers = [pl.when(pl.col(name).str.contains("(?i)nan|inf")).then(name) for name in names]
    return cells.with_columns(
        *(pl.when(number.is_finite()).then(number) for number in numbers),
        invalid=pl.coalesce(markers),
    )


def _with_outputs(part: Part, table: TextTable) -> Part:
    rows = _with_numbers(table.rows, _COSINES).with_columns(pl.col("name").fill_null(""))
    found = [name for name in _COSINES if name in rows.columns and rows[name].count()]
    rows = rows.with_columns(cosine=pl.col(found[0]) if found else pl.lit(None, pl.Float64))
    unknown = rows.filter(
        pl.col("cosine").is_null() & (bool(found) | pl.col("invalid").is_not_null())
    )
    # Left out unnoticed, the worst output would pass every accuracy budget.
    messages = [
        f"line {n}: output {name} has no cosine" for n, name in unknown["line", "name"].rows()
    ]
    messages += [f"line {line}: an output's row cannot be read" for line in table.unreadable]
    lowest = rows["calibrated_cosine"].min() if "calibrated_cosine" in found else None
    return replace(
        part,
        facts={"lowest_calibrated_output_cosine": lowest} if isinstance(lowest, float) else {},
        faults=(*part.faults, *(figures_missing("accuracy", text) for text in messages[:5])),
        outputs=tuple(OutputCosine(*row) for row in rows["name", "cosine"].drop_nulls().rows()),
        invalid_outputs=tuple(unknown.drop_nulls("invalid")["name"]),
    )
