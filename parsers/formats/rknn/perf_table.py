"""The "Network Layer Information Table", in every version, pasted or as printed.

ID OpType   DataType Target InputShape OutputShape Cycles(DDR/NPU/Total) Time(us) ... FullName
2  ConvRelu INT8     NPU    (1,3,8,8)  (1,4,8,8)   700/900/900           120      ... Conv:stem
"""

import re
from dataclasses import replace
from itertools import groupby
from typing import cast

import polars as pl

from ...faults import Fault, cut_off, numbers_jump, total_mismatch
from ...format import Origin, Part
from ...input import Document
from ...tables import TableGrammar, TextTable, read_tables
from ...tables.text_table import RULE
from .columns import EXTRAS, FIELDS, to_parts
from .titles import title_above

HEADER = r"^\s*ID\s+OpType\s+(?:DataType|Target)\s"

_LAYOUT = TableGrammar(
    FIELDS,
    row_mark=r"^\s*\d+\s+[A-Za-z]\S*\s+(?:[A-Z]+\d*|\\)(?:\s|$)",
    endings=(
        "Total Operator Elapsed",
        "Information Table",
        r"OpType\s+Call ?Number",
        r"ID\s+User\s",
    ),
    prefix="rknn",
    reserved=[column.name for column in EXTRAS],
)
_TOTAL = re.compile(r"Total Operator Elapsed.{0,20}Time ?\(us\): *(\d{1,15})")
# Each call of eval_perf prints these above its table. The runtime's own log does not.
_EVAL_PERF = re.compile(r"Current Frequency List|just for debugging")
_LINES_ABOVE = 12


def read(log: Document) -> list[Part]:
    starts = log.positions(HEADER)
    found = zip(starts, read_tables(log, starts, _LAYOUT), strict=True)
    tables = [(start, table) for start, table in found if table.rows.height]
    parts: list[Part] = []
    for _, alike in groupby(tables, key=lambda pair: pair[1].header.text):
        places, texts = zip(*alike, strict=True)
        unchecked = to_parts([table.rows for table in texts])
        for start, table, part in zip(places, texts, unchecked, strict=True):
            above: list[str] = log.frame["text"][max(start - _LINES_ABOVE, 0) : start].to_list()
            origin = Origin.NEW_INVOCATION if any(map(_EVAL_PERF.search, above)) else part.origin
            part = _checked(part, table, log.frame["text"][start + 1])
            parts.append(replace(part, name=title_above(above), origin=origin))
    return parts


def numbering_faults(layers: pl.DataFrame) -> list[Fault]:
    """IDs count up from 0 in a build table and from 1 at run time."""
    ids = layers["id"]
    steps = cast(pl.Series, ids[1:] - ids[:-1])
    jumps: list[int] = [at + 1 for at in steps.ne(1).arg_true()] if steps.ne(1).any() else []
    if ids[0] > 1:
        jumps.insert(0, 0)
    return numbers_jump([layers["line"][at] for at in jumps])


def _checked(part: Part, table: TextTable, under_header: str) -> Part:
    faults = table.faults or numbering_faults(part.layers)
    total = _TOTAL.search(table.ending.text) if table.ending else None
    if table.ending and total and part.has("time_us"):
        faults += total_mismatch(part.total("time_us") or 0, int(total[1]), table.ending.number)
        facts = {"printed_total_us": int(total[1])} if faults else {}
        return replace(part, faults=tuple(faults), facts=facts)
    # Outputs also occur in mid-table, so a table that has rules must end in one.
    needs_rule = part.has("time_us") or re.search(RULE, under_header)
    if part.layers["op"][-1] != "OutputOperator" or (needs_rule and not table.ruled_off):
        faults.append(cut_off(table.last_line))
    return replace(part, faults=tuple(faults))
