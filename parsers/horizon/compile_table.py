"""The bordered node table of hb_compile (S100, J6), with or without calibration."""

import re
from collections.abc import Iterator

from ..input import Line
from .nodes import MAX_ROW_CHARS, Table, column_names

HEADER = r"^\s*\|\s*Node\s*\|(?:[^|]*\|)*\s*ON\s*\|"
_OUTPUT_HEADER = r"\s*\|\s*(?:TensorName|Output)\s*\|"
_RULE = r"\s*[+|]\s?[-=]{3}"
_PLACEMENT = r"[A-Za-z]{3,4}(?:[+,/ ]{1,2}[A-Za-z]{3,4}){0,9}|-{0,3}"


def read(lines: list[Line]) -> Table:
    """Read the table whose header is the first of these lines."""
    table = Table(cut=True)
    names = column_names(_cells(lines[0].text))
    rule, placement = re.compile(_RULE), re.compile(_PLACEMENT)
    for line in lines[1:]:
        cells = _cells(line.text)
        row = dict(zip(names, cells, strict=False))
        if rule.match(line.text):
            table.cut = not table.rows
        elif (
            len(cells) == len(names)
            and placement.fullmatch(row.get("unit", "?"))
            and table.add(line, row | {"unit": _unit(row["unit"])})
        ):
            table.cut = True
        elif not table.cut or re.match(_OUTPUT_HEADER, line.text):
            table.cut = False
            break
        elif len(cells) > 1 or re.search(r"\| ?(?:BPU|CPU|NULL|--) ", line.text):
            table.unreadable.append(line.number)
    table.outputs = list(_outputs(lines))
    return table


def _cells(text: str) -> list[str]:
    text = text.strip()
    if len(text) > MAX_ROW_CHARS or not (text.startswith("|") and text.endswith("|")):
        return []
    return [cell.strip() for cell in text[1:-1].split("|")]


def _unit(cell: str) -> str:
    """A fused node that is partly on the CPU counts as on the CPU."""
    units = re.findall(r"[A-Z]+", cell.upper())
    placed = [unit for unit in units if unit not in ("NULL", "NONE")]
    return "CPU" if "CPU" in placed else next(iter(placed), "")


def _outputs(lines: list[Line]) -> Iterator[tuple[int, dict[str, str]]]:
    names: list[str] = []
    started = False
    for number, text in lines:
        if not names:
            if "Cosine" in text and re.match(_OUTPUT_HEADER, text):
                names = column_names(["Node", *_cells(text)[1:]])
        elif re.match(_RULE, text):
            if started:
                return
        elif len(cells := _cells(text)) == len(names):
            started = True
            yield number, dict(zip(names, cells, strict=True))
