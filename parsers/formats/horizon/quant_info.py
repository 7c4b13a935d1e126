"""*_quant_info.json: each node's cosine and thresholds, under its whole name.

{"/stem/Conv": {"type": "Conv", "inputs": ["pic_calibrated"], "outputs": ["/stem/Conv_output_0"],
                "thresholds": [[1.2]], "cosine_similarity": "0.998100"}}
"""

import re
from collections.abc import Iterator
from typing import Any

from ....model import RECORD, Edge, NoLayersError, OutputCosine, build_edges, build_layers
from ...faults import figures_missing
from ...format import Part
from ...input import Document, to_number
from ...input.values import Json, as_list, as_object, as_record, children, text
from .nodes import family
from .traits import BUILD_TRAITS

_BLANKS = (None, "", "--")
_MAX_NAME_CHARS = 1000
#: On the X3, the compiler puts such a node before an Add, which does not list it as an input.
_BEFORE_ADD = "UNIT_CONV_FOR_"


def claims(doc: Document) -> bool:
    return doc.starts_as_json and doc.has_keys("type", "thresholds", "cosine_similarity")


def read(doc: Document) -> Part:
    nodes = {name: as_object(node) for name, node in as_object(doc.json_values[0]).items()}
    nodes = {name: node for name, node in nodes.items() if "type" in node}
    if not nodes:
        raise NoLayersError("is JSON with Horizon's thresholds, but not a _quant_info.json")
    rows = [_row(name, node) for name, node in nodes.items()]
    read_tensors = [str(name) for node in nodes.values() for name in children(node, "inputs")]
    # The compiler puts steps between a tensor and its reader, and adds a word for each.
    stems = {name[: match.start()] for name in read_tensors for match in re.finditer("_|$", name)}
    outputs = [
        (str(tensor), row)
        for node, row in zip(nodes.values(), rows, strict=True)
        for tensor in children(node, "outputs")
        if str(tensor) not in stems and not re.search(r"_output_[0-9]+$", str(tensor))
        if not row["name"].startswith(_BEFORE_ADD)
    ]
    if not any(row is rows[-1] for _, row in outputs):
        outputs.append((rows[-1]["name"], rows[-1]))
    unreadable = [
        name
        for (name, node), row in zip(nodes.items(), rows, strict=True)
        if node.get("cosine_similarity") not in _BLANKS and row["cosine"] is None
        if row["invalid"] is None
    ]
    return Part(
        build_layers(rows),
        traits=BUILD_TRAITS,
        edges=build_edges(_edges(nodes)),
        outputs=tuple(
            OutputCosine(name, row["cosine"]) for name, row in outputs if row["cosine"] is not None
        ),
        invalid_outputs=tuple(name for name, row in outputs if row["invalid"]),
        faults=tuple(
            figures_missing("accuracy", f"the cosine of {name} cannot be read")
            for name in unreadable[:5]
        ),
    )


def _edges(nodes: dict[str, Json]) -> Iterator[Edge]:
    """A reader has a tensor's name with the compiler's words after it, such as `_calibrated`."""
    writers: dict[str, int] = {}
    indexes = {name: index for index, name in enumerate(nodes, 1)}
    for index, (own_name, node) in enumerate(nodes.items(), 1):
        if own_name.startswith(_BEFORE_ADD) and (add := indexes.get(own_name[len(_BEFORE_ADD) :])):
            yield Edge(index, add, own_name, inferred=True)
        for name in map(str, children(node, "inputs")):
            stems = [name[: match.start()] for match in re.finditer("_|$", name[:_MAX_NAME_CHARS])]
            tensor = next((stem for stem in reversed(stems) if stem in writers), None)
            if tensor is not None:
                is_exact = name in (tensor, f"{tensor}_calibrated")
                yield Edge(writers[tensor], index, tensor, inferred=not is_exact)
        writers |= dict.fromkeys(map(str, children(node, "outputs")), index)


def _row(name: str, node: Json) -> dict[str, Any]:
    cosine = node.get("cosine_similarity")
    is_invalid = isinstance(cosine, str) and re.fullmatch("(?i)-?(?:nan|inf)", cosine.strip())
    # The first list is for the node's first input, which is what the build log prints.
    first = as_list(next(iter(children(node, "thresholds")), None))
    op = text(node.get("type"))
    return {
        "name": name,
        "op": op,
        "op_family": family(op),
        "cosine": None if is_invalid else to_number(cosine),
        "threshold": to_number(first[0]) if first else None,
        "invalid": cosine if is_invalid else None,
        RECORD: as_record({name: node}),
    }
