"""What the node tables of hb_mapper and hb_compile share: their titles, cells and columns."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

from ...model import RECORD, Column, OutputCosine, Profile, build_layers, op_family
from ..input import Line, header_key, is_not_finite, to_number
from ..tables import cut_off, free_name, unreadable_rows
from .traits import BUILD_TRAITS

#: The column under each title, by its `header_key`.
_TITLES = {
    "node": "name",
    "on": "unit",
    "subgraph": "subgraph",
    "type": "op",
    "nodetype": "op",
    "threshold": "threshold",
    "cosinesimilarity": "cosine",
    "calibratedcosine": "calibrated_cosine",
    "quantizedcosine": "quantized_cosine",
    "datatype": "dtype",
    "outputdatatype": "dtype",
    "in/outdatatype": "dtype",
}
#: The most deployed form comes first.
COSINES = ("quantized_cosine", "cosine", "calibrated_cosine")
NUMBERS = (*COSINES, "threshold")
#: No row is this long, so no pattern needs to see more of a line.
MAX_ROW_CHARS = 4000
_BLANKS = ("", "-", "--", "---", "NULL", "None")

_COLUMNS = (
    Column(
        "quantized_cosine",
        "Quantized",
        "cosine",
        "The final fixed-point model against the float model.",
    ),
    Column(
        "calibrated_cosine",
        "Calibrated",
        "cosine",
        "The calibrated model, before conversion, against the float model.",
        prominent=True,
    ),
    Column("output_dtype", "Out type", "text", "Data type of the node's output."),
)


def column_names(titles: list[str]) -> list[str]:
    """Name each title's column. One that another version adds rides along as text."""
    names: list[str] = []
    for title in titles:
        name = _TITLES.get(header_key(title))
        if name is None or name in names:
            name = free_name(title, [*names, *(column.name for column in _COLUMNS)], "horizon")
        names.append(name)
    return names


def _cosine_cell(cells: dict[str, str]) -> str | None:
    return next((cells[name] for name in COSINES if cells.get(name, "") not in _BLANKS), None)


def is_figure(cell: str) -> bool:
    """Whether a cell can stand in a column of numbers."""
    return cell in _BLANKS or is_not_finite(cell) or to_number(cell) is not None


@lru_cache(maxsize=1024)
def family(op: str | None) -> str:
    """The family of `HzSQuantizedConv` or `Reshape+Add`; "Quantized" there names no conversion."""
    parts = [re.sub(r"^Hz(?:S?Quantized)?", "", part) for part in (op or "")[:200].split("+")]
    families = ["convert" if part.endswith("Preprocess") else op_family(part) for part in parts]
    heavy = [name for name in ("conv", "matmul") if name in families]
    return next((name for name in heavy + families if name not in ("layout", "other")), families[0])


@dataclass
class Table:
    """A node table and the output table after it, as they are read."""

    rows: list[dict[str, Any]] = field(default_factory=list[dict[str, Any]])
    #: Each model output's line and cells, named as for a node.
    outputs: list[tuple[int, dict[str, str]]] = field(
        default_factory=list[tuple[int, dict[str, str]]]
    )
    unreadable: list[int] = field(default_factory=list[int])
    warnings: list[str] = field(default_factory=list[str])
    cut: bool = False

    def add(self, line: Line, cells: dict[str, str]) -> bool:
        """Add a node, unless a cell that should be a number is none."""
        row: dict[str, Any] = {k: None if v in _BLANKS else v for k, v in cells.items()}
        for name in NUMBERS:
            if (cell := row.get(name)) is not None:
                row[name] = to_number(cell)
                if is_not_finite(cell):
                    row["invalid"] = cell
                elif row[name] is None:
                    return False
        if "/" in (row.get("dtype") or ""):
            row["dtype"], _, row["output_dtype"] = row["dtype"].partition("/")
        if row.get("subgraph"):
            digits = re.search(r"[0-9]{1,9}", row["subgraph"])
            row["subgraph"] = digits and int(digits[0])
        row |= {"op_family": family(row.get("op")), "line": line.number, RECORD: line.text}
        self.rows.append(row)
        return True

    def profile(self) -> Profile:
        found = [name for name in COSINES if any(r.get(name) is not None for r in self.rows)]
        for row in self.rows if found else ():
            row["cosine"] = row.get(found[0])
        warnings = unreadable_rows(self.unreadable)
        if self.cut:
            warnings.append(cut_off(self.rows[-1]["line"]))
        outputs, faults = self._output_cosines()
        series = tuple(name for name in found if name != "cosine")
        calibrated = [to_number(cells.get("calibrated_cosine")) for _, cells in self.outputs]
        lowest = min((value for value in calibrated if value is not None), default=None)
        return Profile(
            build_layers(self.rows, _COLUMNS),
            traits=replace(BUILD_TRAITS, cosine_series=series),
            extra_columns=_COLUMNS,
            facts={} if lowest is None else {"lowest_calibrated_output_cosine": lowest},
            warnings=(*warnings, *self.warnings, *faults),
            partial=bool(warnings),
            outputs=outputs,
            invalid_outputs=tuple(
                cells["name"] for _, cells in self.outputs if is_not_finite(_cosine_cell(cells))
            ),
        )

    def _output_cosines(self) -> tuple[tuple[OutputCosine, ...], list[str]]:
        for series in COSINES:
            if any(cells.get(series, "") not in _BLANKS for _, cells in self.outputs):
                found = [(n, row["name"], to_number(row.get(series))) for n, row in self.outputs]
                # Left out unnoticed, the worst output would pass every accuracy budget.
                faults = [
                    f"line {n}: output {name} has no cosine"
                    for n, name, value in found
                    if value is None
                ]
                outputs = (
                    OutputCosine(name, value) for _, name, value in found if value is not None
                )
                return tuple(outputs), faults[:5]
        return (), []
