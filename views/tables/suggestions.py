"""What to say when a filter matches nothing."""

import re
from difflib import get_close_matches

from ...model import UsageError
from ..cells import cell_text
from .query import arrange, find_column, searched_columns, split_term, terms
from .table import Table

_MAX_VALUES = 3000
_FEW_VALUES = 6


def why_no_match(table: Table, query: str) -> str:
    """The first term that matches nothing by itself, with the nearest value that would."""
    tables = [table, table.members.table()] if table.members else [table]
    for term in terms(query):
        if term.startswith("!") or arrange(table, term).height:
            continue
        hint = next(filter(None, (_hint(one, term) for one in reversed(tables))), "")
        return f"nothing matches {term}{hint}"
    return f"no {table.noun} matches all of the filter"


def matching_layers(table: Table, query: str) -> tuple[int, ...]:
    """The `index` of each row that a filter finds. Raises UsageError if it finds none."""
    indexes = tuple(arrange(table, query)["index"]) if query.strip() else ()
    if not indexes:
        raise UsageError(why_no_match(table, query) if query.strip() else "the filter is empty")
    return indexes


def _hint(table: Table, term: str) -> str:
    name, sign, value = split_term(table, term)
    column = find_column(table, name) if name else None
    if sign == "~" or (name and column is None) or (column and column.kind == "flag"):
        return ""
    if column and not table.frame[column.name].count():
        return f"; no {table.noun} has a value for {name}"
    if column and column.numeric:
        ends = (table.frame[column.name].min(), table.frame[column.name].max())
        return "; {} runs from {} to {}".format(name, *(cell_text(end, column) for end in ends))
    values: list[str] = []
    for one in [column.name] if column else searched_columns(table):
        distinct = table.frame[one].drop_nulls().unique(maintain_order=True)
        values += distinct.head(_MAX_VALUES).to_list()
    # Unless it must be equal, a word of a long name is as good as the name.
    words = [] if sign == "=" else [w for text in values for w in re.findall(r"[\w.]+", text[:200])]
    spellings = {text.lower(): text for text in (*words, *values) if len(text) <= 200}
    if close := get_close_matches(value.lower()[:200], spellings, 1):
        nearest = spellings[close[0]]
        return f"; the nearest is {name}{sign}" + (f'"{nearest}"' if " " in nearest else nearest)
    if column and len(values) <= _FEW_VALUES:
        return f"; {name} is {', '.join(text[:30] for text in values)}"
    return ""
