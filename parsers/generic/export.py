"""edgetui's own `layers` export, as CSV or JSON."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import orjson
import polars as pl

from ...model import (
    COLUMNS,
    DERIVED,
    FAMILIES,
    RECORD,
    ROLES,
    SCHEMA_VERSION,
    Column,
    InputError,
    NoLayersError,
    Profile,
    Traits,
    build_layers,
)
from ..format import Format
from ..input import CsvRow, CsvTable, Document, find_table, header_key, to_number
from ..tables import free_name, unreadable_rows
from .cells import TRUTH, describe, read_column, read_unknown, text_of

_KNOWN = {header_key(name): name for name in (*COLUMNS, *DERIVED)}
_TO_EXPORT = "only the layers view opens again (edgetui export FILE --view layers)"


def _is_json(doc: Document) -> bool:
    return doc.has_keys("schema", "view", "rows") or doc.has_keys("schema", "profiles", "findings")


def _table(doc: Document) -> CsvTable | None:
    def ours(keys: list[str]) -> bool:
        # An export from the screen has only some columns. A foreign time column is not ours.
        foreign_time = "timeus" not in keys and any(
            "time" in key for key in keys if key not in _KNOWN
        )
        return "name" in keys and "fallback" in keys and ("runorder" in keys or not foreign_time)

    return None if doc.starts_as_json else find_table(doc, "fallback", ours, exact=True)


def _claims(doc: Document) -> bool:
    return _is_json(doc) or _table(doc) is not None


def _read(doc: Document) -> list[Profile]:
    table = _table(doc)
    if table is None and not _is_json(doc):
        raise InputError(f"is not an edgetui export; {_TO_EXPORT}")
    return [_from_csv(table) if table else _from_json(doc.json_with("schema"))]


def _from_json(export: Mapping[str, Any]) -> Profile:
    if export["schema"] != SCHEMA_VERSION:
        raise InputError(f"has export schema {export['schema']!r:.20}; it needs a newer edgetui")
    view = export.get("view", "summary")
    if view not in ("layers", "accuracy"):
        raise NoLayersError(f"is an export of edgetui's {view!s:.20} view; {_TO_EXPORT}")
    rows = [{**row, RECORD: orjson.dumps(row).decode()} for row in export["rows"]]
    profile, about = _profile(rows), export.get("profile", {})
    estimates = profile.traits.estimates | set(map(str, about.get("estimates", ())))
    facts = {str(key): value for key, value in about.get("facts", {}).items()}
    return replace(
        profile,
        name=str(about.get("name", "")),
        runs=int(to_number(about.get("runs")) or 1) % 2**31,
        latency_us=to_number(about.get("latency_us")),
        facts={k: v for k, v in facts.items() if isinstance(v, (str, int, float))}
        | {**profile.facts},
        traits=replace(
            profile.traits, estimates=estimates, sum_is_latency=about.get("sum_is_latency") is True
        ),
    )


def _from_csv(table: CsvTable) -> Profile:
    body = [row for row in table.rows if len(row.cells) > 1 and not table.is_header(row)]
    width = len(table.header)
    bad = {row.line for row in body if len(row.cells) < width or "".join(row.cells[width:]).strip()}
    body = [row for row in body if row.line not in bad]
    columns: dict[str, list[Any]] = {RECORD: [row.text for row in body]}
    for position, (title, key) in enumerate(zip(table.header, table.keys, strict=True)):
        name = _KNOWN.get(key, title.lower())
        if name in COLUMNS:
            read = partial(_cell, table, position=position, column=COLUMNS[name])
            columns[name] = read_column(body, position, read)
            cells = zip(body, columns[name], strict=True)
            bad.update(row.line for row, v in cells if v is None and row.cells[position].strip())
        elif title:
            columns[name] = read_unknown(table, body, position)
    rows = zip(body, zip(*columns.values(), strict=True), strict=True)
    profile = _profile([dict(zip(columns, v, strict=True)) for r, v in rows if r.line not in bad])
    warnings = tuple(unreadable_rows(sorted(bad)))
    return replace(profile, warnings=warnings, partial=profile.partial or bool(bad))


def _cell(table: CsvTable, row: CsvRow, position: int, column: Column) -> Any:
    if column.numeric:
        return table.number(row, position, whole=column.kind in ("id", "count", "bytes"))
    text = text_of(table, row, position)
    return TRUTH.get((text or "").lower()) if column.kind == "flag" else text


def _profile(rows: list[dict[str, Any]]) -> Profile:
    if not rows:
        raise NoLayersError("is an edgetui export without rows")
    # The export may have been sorted or filtered, but its index still tells the first order.
    indexes = [to_number(row.get("index")) for row in rows]
    ordered = sorted(zip(indexes, rows, strict=True), key=lambda pair: pair[0] or 0)
    rows = [row for _, row in ordered]
    complete = [index for index, _ in ordered] == list(range(1, len(rows) + 1))
    filtered = not complete and None not in indexes
    extras: list[Column] = []
    for title in dict.fromkeys(key for row in rows for key in row):
        if title not in (*COLUMNS, *DERIVED, RECORD):
            name = free_name(title, [column.name for column in extras], "csv")
            extras.append(describe(name, title, [row.get(title) for row in rows]))
            for row in rows if name != title else ():
                row[name] = row.pop(title, None)
    traits = Traits(
        label="edgetui export",
        run_order=complete and rows[0].get("run_order") is True,
        estimates=frozenset(str(rows[0].get("estimates") or "").split()),
    )
    lacks_rows = filtered or rows[0].get("partial") is True
    for row in rows:
        row["exported_index"] = row.get("index") if filtered else row.get("exported_index")
        row["op_family"] = row.get("op_family") if row.get("op_family") in FAMILIES else None
        row["role"] = row.get("role") if row.get("role") in ROLES else None
        for name in DERIVED:
            row.pop(name, None)
    extras.append(
        Column("exported_index", "Was #", "id", "Index in the profile that was filtered.")
    )
    layers = build_layers(rows, extras)
    if "module" in rows[0]:
        # A parser may have found that a name only looks like a path.
        given = pl.Series([row.get("module") is not None for row in rows])
        layers = layers.with_columns(pl.when(given).then("module"))
    return Profile(
        layers,
        traits=traits,
        extra_columns=tuple(extras),
        partial=lacks_rows,
        facts={"note": "holds only some rows of the profile that was exported"} if filtered else {},
    )


FORMAT = Format("edgetui", _claims, _read, exclusive=True)
