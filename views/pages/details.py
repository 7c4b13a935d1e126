"""Everything about one layer or one buffer."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import orjson
import polars as pl
from rich.text import Text

from ...analysis import ranked_layers
from ...analysis.accuracy import so_far_scale
from ...analysis.cache import per_profile
from ...analysis.causes import ranked_causes, title_of
from ...analysis.graph import flow
from ...analysis.measures import measured_layers, measures
from ...analysis.view import as_measured, ranking_measure, view_of
from ...model import RECORD, Column, Profile, Traits
from ...model.names import printable
from ...model.units import Writer, exact, hex_text, in_bytes, in_one_unit, plain, short, with_unit
from .. import style
from ..cells import beside, cell_text, cut, pad, wrapped
from ..charts.distribution import distribution
from ..names import shortened
from ..tables.layers import cost_words, derived_columns, layer_columns, name_columns
from ..tables.memory import BUFFER_COLUMNS, buffers_table, life_column
from .page import BufferLink, LayerLink, Row, heading, rows

_MAX_TEXT_CHARS = 4000
_MAX_SOURCE_LINES = 300
MAX_LINKS = 50
_TWO_COLUMNS, _PANEL_HEAD_LINES = 72, 4
#: These are worked out, and their further digits mean nothing.
_ROUNDED = ("gmacs_per_s", "lost_us", "cycles_us")
# These stand above the fields, or repeat another field.
_NO_FIELDS = ("index", "name", "reason", "common_dtype", "stable_name")
_NOT_IN_PANEL = ("fallback", "rank", "share_pct", "role", "line", "full_name")
_BUFFER_FIELDS = ("kind", "pool", "offset_bytes", "size_bytes", "logical_bytes", "shape", "dtype")


def layer_panel(profile: Profile, index: int, width: int) -> list[Text]:
    """The details in short, to stand beside a table.

    Each field keeps its line from layer to layer, so that a move of the cursor repaints little.
    """
    layer = _layer(profile, index)
    head = [*_name_lines(profile, layer, width), *wrapped(_standing(profile, layer), width)]
    head += [Text()] * (_PANEL_HEAD_LINES - len(head))
    filled = ranked_layers(profile)
    columns = [one for one in _field_columns(profile, _NOT_IN_PANEL) if filled[one.name].count()]
    fields = _fields(layer, columns, width, _traits(profile))
    return head + fields + [row.text for row in _surroundings(profile, layer, width)]


def _field_columns(profile: Profile, left_out: Sequence[str] = ()) -> list[Column]:
    columns = [c for c in layer_columns(profile).values() if c.name not in (*_NO_FIELDS, *left_out)]
    # The figures are what people come for, so they go before the description.
    first = ranking_measure(profile), "cosine", "op", "unit"
    return sorted(columns, key=lambda column: column.name not in first)


def _traits(profile: Profile) -> Traits:
    return replace(profile.traits, derived=derived_columns(profile))


def _layer(profile: Profile, index: int) -> dict[str, Any]:
    position = profile.position(index)
    layer = ranked_layers(profile).row(position, named=True)
    if view_of(profile).statistic != "mean":
        layer["time_us"] = as_measured(profile).layers["time_us"][position]
    return layer


def _name_lines(profile: Profile, layer: Mapping[str, Any], width: int) -> list[Text]:
    name = " ".join(filter(None, (layer[column] for column in name_columns(profile))))
    return _title(f"{'! ' if layer['fallback'] else ''}#{layer['index']} ", name, width)


def _surroundings(profile: Profile, layer: Mapping[str, Any], width: int) -> list[Row]:
    """What is wrong with the layer, and its neighbours."""
    index, page = layer["index"], list[Row]()
    for cause in ranked_causes(profile):
        if index in cause.finding.layers and cause.subject != "report":
            finding = cause.finding
            title = (f"{title_of(finding, profile)}. ", style.SEVERITY[finding.severity])
            page += rows(wrapped(Text.assemble(title, finding.advice), width))
    if profile.edges is not None:
        return page + _edges(profile, index, width)
    return page + _rows_beside(profile, profile.position(index), width)


def layer_details(profile: Profile, index: int, width: int) -> list[Row]:
    layer = _layer(profile, index)
    page = rows([*_name_lines(profile, layer, width), *wrapped(_standing(profile, layer), width)])
    page += _surroundings(profile, layer, width)
    page += rows(distribution(profile, index, width))
    page += _layer_buffers(profile, index, width)
    known = [column for column in _field_columns(profile) if layer[column.name] is not None]
    page += rows(_fields(layer, known, width, _traits(profile)))
    if record := layer.get(RECORD):
        where = f"line {layer['line']} of the report" if layer["line"] else "as the report has it"
        page += rows([heading("Source", width, where), *_source(record, width)])
    return page


def buffer_details(profile: Profile, number: int, width: int) -> list[Row]:
    buffer = buffers_table(profile).frame.row(number - 1, named=True)
    page = rows(_title("Buffer ", buffer["name"] or "", width))
    users = [("Written by", buffer["producer_index"])]
    users += (("Read by", index) for index in (buffer["consumers"] or ())[:MAX_LINKS])
    indexes = profile.layers["index"]
    page += (layer_link(profile, n, why, width) for why, n in users if n and n in indexes)
    columns = [BUFFER_COLUMNS[name] for name in _BUFFER_FIELDS]
    life = replace(life_column(profile), kind="text")
    buffer[life.name] = buffer[f"_show_{life.name}"]
    columns = [replace(one, kind="text") if one.name == "offset_bytes" else one for one in columns]
    address = Column("address", "Address", "text")
    offset = buffer["offset_bytes"]
    start = next((one.address for one in profile.pools if one.name == buffer["pool"]), None)
    buffer["address"] = None if offset is None or start is None else hex_text(start + offset)
    buffer["offset_bytes"] = None if offset is None else f"{hex_text(offset)} ({in_bytes(offset)})"
    known = [one for one in (*columns, address, life) if buffer[one.name] is not None]
    return page + rows(_fields(buffer, known, width, Traits()))


def _title(lead: str, name: str, width: int) -> list[Text]:
    return wrapped(cut(name, _MAX_TEXT_CHARS), width, Text(lead, style.HEADING))


def _standing(profile: Profile, layer: Mapping[str, Any]) -> str:
    if profile.cost and layer["rank"]:
        column = profile.columns[profile.cost]
        value = profile.layers[profile.cost][profile.position(layer["index"])]
        cost = with_unit(short(value, column.kind), column)
        share = short(layer["share_pct"] or 0, "percent")
        rank = f"rank {layer['rank']:,} of {profile.layers.height:,}"
        parts = [f"{cost}, {share} of the {cost_words(profile)}: {rank}."]
    elif profile.cost and profile.traits.why_uncosted:
        parts = [f"It has no {profile.columns[profile.cost].noun}: {profile.traits.why_uncosted}."]
    else:
        parts = ["The report gives no cost for this layer."]
    if layer["fallback"]:
        parts.append(f"Fell back to the {layer['unit'] or 'CPU'}.")
    if reason := layer.get("reason"):
        parts.append(f'The log says: "{cut(reason, _MAX_TEXT_CHARS)}".')
    return " ".join(parts)


def _rows_beside(profile: Profile, position: int, width: int) -> list[Row]:
    indexes = profile.layers["index"]
    beside = (("Before", position - 1), ("After", position + 1)) if profile.traits.run_order else ()
    page = [
        layer_link(profile, indexes[at], why, width) for why, at in beside if 0 <= at < len(indexes)
    ]
    aside = "the report does not say which layer feeds which" if width >= 70 else "no edges known"
    return [Row(heading("In run order", width, aside)), *page] if page else []


def _edges(profile: Profile, index: int, width: int) -> list[Row]:
    graph = flow(profile)
    sides = (
        [("Input", edge.producer_index, edge) for edge in graph.incoming.get(index, ())],
        [("Output", edge.consumer_index, edge) for edge in graph.outgoing.get(index, ())],
    )
    links = [link for side in sides for link in side[:MAX_LINKS]]
    page: list[Row] = []
    for why, other, edge in links:
        page.append(layer_link(profile, other, why, width))
        size = "" if edge.size_bytes is None else f"  {short(edge.size_bytes, 'bytes')}"
        if edge.tensor:
            tensor = f"{'':7}{shortened(edge.tensor, width - len(size) - 7)}{size}"
            page.append(Row(Text(tensor, style.QUIET), page[-1].link))
    inferred = sum(edge.inferred for *_, edge in links)
    aside = "inferred" if inferred == len(links) else "partly inferred"
    if not links:
        return [Row(heading("Dataflow", width, "no edge of this layer is known"))]
    return [Row(heading("Dataflow", width, aside if inferred else "")), *page]


@per_profile
def _figure_writer(profile: Profile) -> Writer:
    """One unit for the figures of all layers, so that those in a list can be compared."""
    figure = _figure(profile)
    return in_one_unit(measured_layers(profile)[figure.name].drop_nulls().unique(), figure.kind)


def _figure(profile: Profile) -> Column:
    return measures(profile).get(ranking_measure(profile) or "") or so_far_scale(profile).column


def layer_link(profile: Profile, index: int, why: str, width: int) -> Row:
    layer = measured_layers(profile).row(profile.position(index), named=True)
    figure, text = _figure(profile), ""
    if layer[figure.name] is not None:
        sign = "~" if figure.name in profile.traits.estimates else ""
        text = sign + _figure_writer(profile)(layer[figure.name])
        text = f"{text} cosine" if figure.kind == "cosine" else with_unit(text, figure)
    facts = (layer["op"], layer["unit"], text)
    tail = cut("  " + "  ".join(filter(None, facts[-1:] if width < 70 else facts)), width // 2)
    label = f"{why:<{6 if len(why) < 7 else 10}} "
    name = f"{'! ' if layer['fallback'] else ''}#{index} "
    name += shortened(layer["name"], max(width - len(label + name + tail), 4))
    text = Text.assemble((label, style.QUIET), (name, style.ACCENT), tail)
    return Row(text, LayerLink(index, why))


def _layer_buffers(profile: Profile, index: int, width: int) -> list[Row]:
    if profile.buffers is None:
        return []
    writes = pl.col("producer_index").eq_missing(index)
    used = buffers_table(profile).frame.filter(writes | pl.col("consumers").list.contains(index))
    page: list[Row] = []
    for buffer in used.sort(writes, maintain_order=True).head(MAX_LINKS).iter_rows(named=True):
        verb = "Writes" if buffer["producer_index"] == index else "Reads"
        if buffer["kind"] == "scratch":
            verb = "Uses"
        size = cell_text(buffer["size_bytes"], BUFFER_COLUMNS["size_bytes"])
        tail = f" {size:>11}  {buffer['kind'] or '':<10}  {pad(buffer['pool'] or '', 18)}"
        name = pad(buffer["name"] or "", max(min(width - len(tail) - 7, 50), 10))
        text = Text.assemble((f"{verb:<7}", style.QUIET), (name, style.ACCENT), tail)
        page.append(Row(text, BufferLink(buffer["buffer"])))
    return [Row(heading("Buffers", width)), *page] if page else []


def field_text(value: Any, column: Column, sign: str = "") -> str:
    if value is None or not column.numeric:
        # A space between shapes lets a long list wrap there.
        text = cut(cell_text(value, column), _MAX_TEXT_CHARS)
        if column.name == "source_nodes":
            return text.replace(";", "; ")
        return text.replace("),(", "), (") if column.name.endswith("shapes") else text
    return sign + exact(value, column.kind)


def _fields(
    row: Mapping[str, Any], columns: list[Column], width: int, traits: Traits
) -> list[Text]:
    """Each field with its value, in two columns where there is room."""
    label_width = min(max((len(column.heading) for column in columns), default=0), 16)
    part = width // 2 - 2 if width >= _TWO_COLUMNS else width
    fields: list[list[Text]] = []
    for column in columns:
        form = {"~": "~{}", "^": "{} calc."}.get(traits.sign(column.name), "{}")
        text = field_text(row[column.name], column)
        if text and column.name in _ROUNDED:
            text = plain(row[column.name], column.kind)
        label = Text.assemble((pad(column.heading, label_width) + " ", style.QUIET))
        fields.append(wrapped(text and form.format(text), part, label))
    half = (len(fields) + 1) // 2 if part < width else len(fields)
    left, right = (
        [line for field in some for line in field] for some in (fields[:half], fields[half:])
    )
    return [
        heading("Fields", width, "? explains them"),
        *(beside(left, right, part + 4) if right else left),
    ]


def _source(record: str, width: int) -> list[Text]:
    if record.startswith("{"):
        with suppress(orjson.JSONDecodeError, orjson.JSONEncodeError):
            record = orjson.dumps(orjson.loads(record), option=orjson.OPT_INDENT_2).decode()
    source = record.split("\n")
    lines = [
        part
        for line in source[:_MAX_SOURCE_LINES]
        for part in wrapped(cut(printable(line.expandtabs(4)), _MAX_TEXT_CHARS), width)
    ]
    if len(source) > _MAX_SOURCE_LINES:
        lines.append(Text(f"and {len(source) - _MAX_SOURCE_LINES:,} more lines", style.QUIET))
    return lines
