"""edgetui's own `layers` export, as CSV or JSON.

index,name,op,...,fallback,...,time_us,...,run_order,partial,evidence
1,stem,Conv,...,false,...,120,...,true,false,layers=2 latency_us=210.0
"""

from dataclasses import replace

import polars as pl

from ....model import (
    COLUMNS,
    DERIVED,
    FAMILIES,
    RECORD,
    ROLES,
    SCHEMA_VERSION,
    Column,
    Evidence,
    InputError,
    Kind,
    NoLayersError,
    OutputCosine,
    Provenance,
    Traits,
    build_layers,
)
from ....model.layers import frame_of
from ....model.left_out import A_TOTAL
from ...faults import Fault, Harm, unreadable_rows
from ...format import Format, Origin, Part
from ...input import Document, to_number
from ...input.values import Json, as_record, child, children, objects, text, whole
from ...ledger import SetAside, leave_out
from ...tables import find_header, find_table, free_name, header_key
from ...tables.cells import describe
from ...tables.csv_table import CsvHeader
from ...tables.witnesses import TOTAL, against_total, is_named
from . import any_csv
from .export_csv import cells_as_written, typed

_OWN_KEYS = {"index", "opfamily", "runorder", "evidence"}
_MARKDOWN_HEADER = r"^\s*\|(?:  \|)? \\# \| Layer \|"
_TO_EXPORT = "only the layers view opens again (edgetui export FILE --view layers)"


def _is_json(doc: Document) -> bool:
    return doc.has_keys("schema", "view", "rows") or doc.has_keys("schema", "profiles", "findings")


def _accepts(keys: list[str]) -> bool:
    return {"name", "fallback"} <= set(keys)


def _header(doc: Document) -> CsvHeader | None:
    header = None if doc.starts_as_json else find_header(doc, "fallback", _accepts)
    # An export can have only some columns. Without any of these it is a plain table, if it can be.
    if header and not _OWN_KEYS & set(map(header_key, header.cells)) and any_csv.claims(doc):
        return None
    return header


def _claims(doc: Document) -> bool:
    if _is_json(doc):
        return True
    return not doc.starts_as_json and (_header(doc) is not None or doc.has(_MARKDOWN_HEADER))


def _read(doc: Document) -> list[Part]:
    if header := _header(doc):
        return _from_csv(doc, header)
    if _is_json(doc):
        return _from_json(doc.json_with("schema"))
    if doc.has(_MARKDOWN_HEADER):
        raise NoLayersError(
            "is edgetui's Markdown, which is rounded; export as CSV or JSON instead"
        )
    raise InputError(f"is not an edgetui export; {_TO_EXPORT}")


def _from_json(export: Json) -> list[Part]:
    if export["schema"] != SCHEMA_VERSION:
        raise InputError(f"has export schema {export['schema']!r:.20}; it needs a newer edgetui")
    view = export.get("view", "summary")
    if view not in ("layers", "accuracy"):
        raise NoLayersError(f"is an export of edgetui's {view!s:.20} view; {_TO_EXPORT}")
    about = child(export, "profile")
    rows = [{"evidence": about.get("evidence"), **_checked(row)} for row in objects(export, "rows")]
    parts = _parts(frame_of(rows))
    return [_with_profile(parts[0], about)] if about else parts


def _with_profile(part: Part, about: Json) -> Part:
    estimates = part.traits.estimates | set(map(str, children(about, "estimates")))
    facts = {k: v for k, v in child(about, "facts").items() if text(v) or to_number(v) is not None}
    sum_is_latency = about.get("sum_is_latency") is True
    return replace(
        part,
        name=text(about.get("name")) or "",
        runs=whole(about.get("runs")) or 1,
        latency_us=to_number(about.get("latency_us")) or part.latency_us,
        facts=facts | {**part.facts},
        traits=replace(part.traits, estimates=estimates, sum_is_latency=sum_is_latency),
    )


def _checked(row: Json) -> Json:
    """A JSON row with its record. Raises InputError if a known column holds the wrong type."""
    for name, value in row.items():
        if value is not None and not _fits(value, COLUMNS[name].kind if name in COLUMNS else None):
            raise InputError(f'is a damaged export: "{name[:40]}" cannot be {value!r:.40}')
    return {**row, RECORD: as_record(row)}


def _fits(value: object, kind: Kind | None) -> bool:
    if isinstance(value, bool):
        return kind in (None, "flag")
    if isinstance(value, str):
        return kind in (None, "text") and (text(value) or "") == value.strip()
    is_number = isinstance(value, (int, float)) and abs(value) < 2**63
    return is_number and kind not in ("text", "flag")


def _from_csv(doc: Document, header: CsvHeader) -> list[Part]:
    cells, broken, faults = cells_as_written(doc, header.cells), list[int](), list[Fault]()
    if cells is None:
        table = find_table(doc, "fallback", _accepts, exact=True)
        assert table is not None
        cells = table.cells(least=len(table.header)).filter(~pl.col("_is_header"))
        cells, broken = cells.filter("_fits"), cells.filter(~pl.col("_fits"))["line"].to_list()
        faults = table.ending_faults
    keys = list(map(header_key, header.cells))
    name, fallback = (str(keys.index(key)) for key in ("name", "fallback"))
    # A row of units under the header is no layer.
    is_unnamed = pl.all_horizontal(pl.col(name, fallback).fill_null("").str.strip_chars() == "")
    cells = cells.filter(~is_unnamed | pl.col(RECORD).str.contains("[0-9]"))
    # Somebody may have added up the columns in a spreadsheet, with the word in any of them.
    is_total = pl.col("0").str.contains(TOTAL).fill_null(False)
    if keys[0] == "index" and cells.select(is_total.any()).item():
        moved = {
            "0": pl.when(~is_total).then("0"),
            name: pl.when(is_total).then("0").otherwise(name),
        }
        cells = cells.with_columns(**moved)
    rows, unreadable = typed(cells, header.cells, header.delimiter)
    is_total = is_named(rows, TOTAL) & pl.col("fallback").is_null()
    rows, totals = rows.filter(~is_total), rows.filter(is_total).with_columns(line="_line")
    faults += unreadable_rows(sorted(broken + unreadable))
    faults += against_total(rows, totals[-1], COLUMNS) if totals.height else []
    parts = (replace(part, faults=(*faults, *part.faults)) for part in _parts(rows.drop("_line")))
    return [leave_out(part, SetAside.of(A_TOTAL, totals)) for part in parts]


def _parts(rows: pl.DataFrame) -> list[Part]:
    """An export of a split screen holds two profiles."""
    is_split = "side" in rows.columns and "profile" in rows.columns and rows.height > 0
    if not is_split or not set(rows["side"]) <= {"A", "B"}:
        return [_part(rows)]
    return [
        replace(
            _part(side.drop("side", "profile")),
            name=str(side["profile"][0] or ""),
            origin=Origin.NEW_REPORT,
        )
        for side in rows.sort("side", maintain_order=True).partition_by("side")
    ]


def _part(rows: pl.DataFrame) -> Part:
    if rows.is_empty():
        raise NoLayersError("is an edgetui export without rows")
    complete = is_numbered = False
    if "index" in rows.columns and rows["index"].count():
        # The export may have been sorted or filtered, but its index still tells the first order.
        rows = rows.sort("index", maintain_order=True)
        is_numbered = not rows["index"].has_nulls()
        complete = rows["index"].to_list() == list(range(1, rows.height + 1))
    first = rows.row(0, named=True)
    evidence = Evidence.parse(text(first.get("evidence")) or "")
    filtered = rows.height < (evidence.layers or 0) or (is_numbered and not complete)
    traits = Traits(
        label="edgetui export",
        run_order=complete and first.get("run_order") is True,
        estimates=frozenset(str(first.get("estimates") or "").split()),
        # A CSV does not say whether the two agreed in the report.
        sum_is_latency=not (evidence.latency_us or evidence.estimated_latency_us),
    )
    layers, extras = _layers(rows, filtered=filtered)
    lacks_rows = filtered or first.get("partial") is True
    part = Part(
        layers,
        traits=traits,
        extra_columns=tuple(extras),
        faults=(Fault(Harm.ROWS_MISSING, ""),) if lacks_rows else (),
        facts={"note": "holds only some rows of the profile that was exported"} if filtered else {},
    )
    return _with_evidence(part, evidence)


def _layers(rows: pl.DataFrame, *, filtered: bool) -> tuple[pl.DataFrame, list[Column]]:
    """The layers frame, and a description of the columns that edgetui does not know."""
    kept: dict[str, pl.Series] = {}
    extras: list[Column] = []
    for column in rows:
        if column.name in (*COLUMNS, RECORD):
            kept[column.name] = column
        elif column.name not in DERIVED:
            name = free_name(column.name, [extra.name for extra in extras], "csv")
            extras.append(describe(name, column.name, column))
            kept[name] = column
    if filtered and "index" in kept:
        kept["exported_index"] = kept["index"]
    extras.append(
        Column("exported_index", "Was #", "id", "Index in the profile that was filtered.")
    )
    for name, allowed in (("op_family", FAMILIES), ("role", ROLES)):
        if name in kept:
            word = pl.col(name).cast(pl.String)
            kept[name] = rows.select(pl.when(word.is_in(allowed)).then(word)).to_series()
    layers = build_layers(pl.DataFrame(kept), extras)
    if "module" in kept:
        # A parser may have found that a name only looks like a path.
        layers = layers.with_columns(pl.when(kept["module"].is_not_null()).then("module"))
    return layers, extras


def _with_evidence(part: Part, evidence: Evidence) -> Part:
    estimates = part.traits.estimates
    if evidence.estimated_latency_us is not None:
        estimates |= {"latency_us"}
    cosine, reason = evidence.output_cosine, "the exported report could not prove it"
    doubts = (Fault(Harm.FIGURES_MISSING, "", one, reason=reason) for one in evidence.unproven)
    return replace(
        part,
        traits=replace(part.traits, estimates=estimates, derived=frozenset(evidence.derived)),
        provenance=Provenance(exported=evidence),
        latencies=evidence.runs_us if evidence.latency_us else {},
        latency_us=evidence.latency_us or evidence.estimated_latency_us,
        outputs=() if cosine is None else (OutputCosine("(worst)", cosine),),
        faults=(*part.faults, *doubts),
    )


FORMAT = Format(_claims, _read, exclusive=True)
