"""Everything about one compared pair of layers."""

from rich.text import Text

from ...analysis import Comparison, ranked_layers
from ...model.units import exact, signed
from .. import style
from ..cells import beside, cut, pad, wrapped
from ..tables.layers import layer_columns
from .details import MAX_LINKS, field_text, layer_link
from .page import Row, heading, rows

MATCH_WORDS = {
    "nodes": "paired by the model's nodes",
    "name": "paired by name",
    "inferred": "pair inferred from op family, shapes and order",
    "only-A": "only in A",
    "only-B": "only in B",
}


def pair_details(comparison: Comparison, number: int, width: int) -> list[Row]:
    """Both layers field by field, with `*` where they differ."""
    pair = comparison.pairs.row(number - 1, named=True)
    profiles = comparison.a, comparison.b
    layers = [
        ranked_layers(profile).row(profile.position(index), named=True) if index else {}
        for profile, index in zip(profiles, (pair["index_a"], pair["index_b"]), strict=True)
    ]
    columns = layer_columns(comparison.b) | layer_columns(comparison.a)
    columns.pop("common_dtype", None)
    how = MATCH_WORDS[pair["match"]]
    changed = f"; changed: {pair['changes']}" if pair["changes"] else ""
    lines = wrapped(Text(how[0].upper() + how[1:] + changed, style.HEADING), width)
    if comparison.noise.is_judged:
        lines += wrapped(f"By its fast runs, B is {pair['verdict'].replace('-', ' ')}.", width)
    lines += _further_layers(comparison, number, width)
    label_width = min(max(len(column.label) for column in columns.values()), 16) + 3
    half = (width - label_width) // 2
    names = (
        heading(cut(f"{n} {p.name}", half - 4), half - 2)
        for n, p in zip("AB", profiles, strict=True)
    )
    lines += beside(
        [Text.assemble(" " * label_width, next(names))], [next(names)], label_width + half
    )
    is_one_to_one = comparison.members.filter(pair=number).height == 1
    first = ("name", "op", "unit", comparison.leading.name, "kernel", "dtype")
    for name in dict.fromkeys(name for name in (*first, *columns) if name in columns):
        a, b = (
            field_text(layer.get(name), columns[name], profile.traits.sign(name))
            for layer, profile in zip(layers, profiles, strict=True)
        )
        if not (a or b):
            continue
        differs = all(layers) and a != b and name not in ("index", "line", "rank", "share_pct")
        if differs and is_one_to_one and (delta := pair.get(columns[name].delta_name)):
            b += f" ({signed(exact(delta, columns[name].kind), delta)})"
        look = f"bold {style.CAUTION}" if differs else style.QUIET
        label = Text(pad(f"{'*' if differs else ' '} {columns[name].label}", label_width), look)
        left = wrapped(a, label_width + half - 2, label)
        lines += beside(left, wrapped(b, half), label_width + half)
    return rows(lines)


def _further_layers(comparison: Comparison, number: int, width: int) -> list[Text]:
    """Where a pair holds several layers: all of them. The fields below are of the costliest."""
    members = comparison.members.filter(pair=number)
    if members.height == 1:
        return []
    lines = [
        heading("Layers that run these nodes", width, "the fields are of the first on each side")
    ]
    for side, profile in (("A", comparison.a), ("B", comparison.b)):
        indexes = members[f"index_{side.lower()}"].drop_nulls().head(MAX_LINKS)
        lines += (layer_link(profile, index, side, width).text for index in indexes)
    return lines
