"""Filter and sort a table, the same way on screen and on the command line."""

import operator
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import polars as pl

from ...analysis.measures import find_named
from ...model import Column, UsageError, common_dtype
from ...model.units import parse_quantity
from .table import Sort, Table

_TERM = re.compile(r'(?:[^\s"]|"[^"]*"?)+')
_TEST = re.compile(r"(\w+)(<=|>=|!=|<|>|=|:|~)(.*)")
_SPACED_SIGN = re.compile(r'("[^"]*")|(?<=\w) *(<=|>=|!=|<|>|=) *')
_SPACED_UNIT = re.compile(r"(?i)([<>=][+-]?[\d.]{1,20}) ([nuµm]?s|[kmg]i?b|[bkmg%])(?!\S)")
_COMPARISONS: dict[str, Callable[[Any, Any], pl.Expr]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    ":": operator.eq,
    "!=": operator.ne,
}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# A plain word looks at what names a row and at these, but not at shapes or other noise.
_SEARCHED = ("op", "unit", "kernel", "kind", "id", "severity", "match", "changes", "format", "pool")


def arrange(table: Table, query: str = "", sort: Sort | None = None) -> pl.DataFrame:
    """The rows that match a filter, in order. Ties keep their order and nulls go last."""
    table, query, _ = filter_members(table, query)
    rows = table.frame.filter(parse_filter(table, query)) if query.strip() else table.frame
    if sort:
        key = pl.col(sort.column)
        if table.columns[sort.column].kind == "text":
            key = key.str.to_lowercase()
        elif sort.by_size:
            key = key.abs()
        elif sort.unknown_first:
            key = key.fill_null(pl.when("fallback").then(float("inf")))
        order = pl.arg_sort_by(
            key, descending=sort.descending, nulls_last=True, maintain_order=True
        )
        rows = rows[rows.select(order).to_series()]
        if sort.noise_last:
            rows = rows.sort("_noise", maintain_order=True)
    return _as_tree(rows) if table.tree else rows


def find_column(table: Table, word: str) -> Column | None:
    """A column by its name, its name without the unit, or its heading."""
    filled = [table.columns[name] for name in table.filled(table.columns)]
    return find_named((*filled, *table.columns.values()), word)


def require_column(table: Table, word: str) -> Column:
    column = find_column(table, word)
    if column is None:
        known = ", ".join(table.filled(table.columns))
        raise UsageError(f'the {table.view} view has no column "{word}"; it has {known}')
    return column


def parse_sort(table: Table, text: str) -> Sort:
    """`time` sorts up, and `-time` down."""
    return Sort(require_column(table, text.removeprefix("-")).name, text.startswith("-"))


def parse_filter(table: Table, query: str) -> pl.Expr:
    """All terms must hold: `attn`, `op:conv`, `unit=cpu`, `time>1ms`, `name~^/head`, `!reorder`."""
    tests = [pl.lit(True)]
    for term in terms(query):
        negated = term.startswith("!")
        if (test := _term(table, term.removeprefix("!"))) is not None:
            tests.append(~test.fill_null(False) if negated else test)
    return pl.all_horizontal(tests)


def terms(query: str) -> list[str]:
    query = _SPACED_UNIT.sub(r"\1\2", _SPACED_SIGN.sub(lambda found: found[1] or found[2], query))
    return _TERM.findall(query)


def split_term(table: Table, term: str) -> tuple[str, str, str]:
    """The column, the sign and the value of a term. A plain word has no column."""
    match = _TEST.fullmatch(term)
    # Names can hold a colon, so an unknown word before one is only text.
    if match and (match[2] not in ":~" or find_column(table, match[1])):
        return match[1], match[2], match[3].replace('"', "")
    word = term.replace('"', "")
    return ("", "~", word[1:]) if word.startswith("~") else ("", "", word)


def named_columns(table: Table, query: str) -> list[str]:
    """The columns of figures that the terms of a filter name."""
    words = (split_term(table, term.removeprefix("!"))[0] for term in terms(query))
    columns = (find_column(table, word) for word in words if word)
    return list(dict.fromkeys(one.name for one in columns if one and one.numeric))


def searched_columns(table: Table) -> list[str]:
    """Where a plain word is looked for."""
    usual = (name for name in table.columns if re.sub("_[ab]$", "", name) in _SEARCHED)
    names = table.filled((*table.names, *table.searched, *usual))
    return [name for name in names if not table.columns[name].numeric]


def filter_members(table: Table, query: str) -> tuple[Table, str, str]:
    """Group only the layers that match the terms which are about layers.

    Returns the table of those groups, the terms that are left for them, and the terms used.
    """
    if table.members is None or not query.strip():
        return table, query, ""
    members = table.members.table()
    used = [term for term in terms(query) if _is_about_members(table, members, term)]
    left = " ".join(term for term in terms(query) if term not in used)
    if used:
        rows = members.frame.filter(parse_filter(members, " ".join(used)))
        table = replace(table, frame=table.members.regroup(rows), members=None)
    return table, left, " ".join(used)


def _is_about_members(groups: Table, members: Table, term: str) -> bool:
    """Whether a term names a column that only layers have, or a word that is in no group."""
    term = term.removeprefix("!")
    if name := split_term(members, term)[0]:
        return find_column(groups, name) is None and find_column(members, name) is not None
    if split_term(groups, term)[0] or (test := _term(groups, term)) is None:
        return False
    return not groups.frame.select(test.any()).item()


def check_filter(table: Table, query: str) -> None:
    """Raise UsageError if a filter does not suit a table."""
    parse_filter(*filter_members(table, query)[:2])


def _term(table: Table, term: str) -> pl.Expr | None:
    name, sign, value = split_term(table, term)
    if not value:
        return None
    if not name:
        test = _matches if sign == "~" else _contains
        return pl.any_horizontal(False, *(test(one, value) for one in searched_columns(table)))
    column = require_column(table, name)
    if sign == "~":
        if column.kind != "text":
            raise UsageError(f"{column.name} is not text, so it takes no regular expression")
        return _matches(column.name, value)
    if column.numeric:
        number = parse_quantity(value, column.kind, is_whole=column.is_speed)
        return _COMPARISONS[sign](pl.col(column.name), number)
    if sign[0] in "<>":
        raise UsageError(f"{column.name} is not a number, so it takes : or =")
    if column.kind == "flag":
        if value.lower() not in _TRUTH:
            raise UsageError(f"{column.name} is true or false")
        return _COMPARISONS[sign](pl.col(column.name), _TRUTH[value.lower()])
    if sign == ":":
        test = _contains(column.name, value)
    else:
        text = pl.col(column.name).fill_null("").str.to_lowercase()
        pattern = f"^{_with_any_number(value.lower())}$"
        test = text.str.contains(pattern) if "*" in value else text == value.lower()
    if re.fullmatch("dtype(?:_[ab])?", column.name):
        test |= _same_dtype(table, column.name, value)
    return ~test if sign == "!=" else test


def _same_dtype(table: Table, column: str, value: str) -> pl.Expr:
    """`dtype:fp16` also finds FLOAT16 and Half."""
    wanted = set(map(common_dtype, value.split("|")))
    spellings = [
        one for one in table.frame[column].drop_nulls().unique() if common_dtype(one) in wanted
    ]
    return pl.col(column).is_in(pl.lit(spellings, pl.List(pl.String))).fill_null(False)


def _contains(column: str, word: str) -> pl.Expr:
    choices = [choice for choice in word.lower().split("|") if choice] or [word]
    text = pl.col(column).str.to_lowercase()
    if "*" in word:
        return text.str.contains("|".join(map(_with_any_number, choices)))
    return text.str.contains_any(choices)


def _with_any_number(text: str) -> str:
    """A regular expression in which each `*` is a number, or itself."""
    return r"(?:\d+|\*)".join(map(pl.escape_regex, text.split("*")))


def _matches(column: str, pattern: str) -> pl.Expr:
    try:
        pl.Series([""]).str.contains(f"(?i){pattern}")
    except pl.exceptions.PolarsError as error:
        cause = re.findall(r"(?m)^error: (.*)", str(error)) or ["it is too large"]
        raise UsageError(f'"{pattern}" is no regular expression: {cause[-1]}') from error
    return pl.col(column).str.contains(f"(?i){pattern}")


def _as_tree(rows: pl.DataFrame) -> pl.DataFrame:
    """Put each row under its parent, keeping the order among siblings."""
    modules: list[str] = rows["module"].to_list()
    present = set(modules)
    children: defaultdict[str | None, list[int]] = defaultdict(list)
    for position, parent in enumerate(rows["parent"]):
        children[parent if parent in present else None].append(position)
    order: list[int] = []
    pending = children[None][::-1]
    while pending:
        order.append(pending.pop())
        pending += children[modules[order[-1]]][::-1]
    return rows[pl.Series(order, dtype=pl.UInt32)]
