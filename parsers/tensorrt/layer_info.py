"""Layer types, shapes and tactics, from --exportLayerInfo's JSON or --dumpLayerInfo's lines."""

import re
from typing import Any

from ...model import RECORD, InputError, Profile, build_layers, shapes_text
from ..input import Document, to_number
from .names import read_name
from .times import as_record

LINE = r"^\s*Name: .*, LayerType: \w+, Inputs: \["

#: The columns of each layer by its name, in run order. They are empty where only names are given.
Info = dict[str, dict[str, Any]]

_DTYPE = r"(?i)\b(?:FP\d+|BF16|BFloat16|U?Int\d+|Bool|Half|Float)\b"
_SPELLINGS = {"HALF": "FP16", "FLOAT": "FP32", "BFLOAT16": "BF16"}


def is_export(doc: Document) -> bool:
    others = ("LayerType", "Bindings", "I/O Tensors")
    return any(doc.has_keys("Layers", other) for other in others)


def read(doc: Document) -> Info:
    if is_export(doc):
        entries = doc.json_with("Layers")["Layers"]
        if not hasattr(entries, "append"):
            raise InputError('is TensorRT layer information whose "Layers" is not a list')
        return dict(map(_from_entry, entries))
    if doc.starts_as_json:
        return {}
    return dict(_from_line(*line) for line in doc.grep(LINE))


def _from_entry(entry: Any) -> tuple[str, dict[str, Any]]:
    if isinstance(entry, str):
        return key(entry), {}
    inputs, outputs = entry.get("Inputs", []), entry.get("Outputs", [])
    formats = [str(t.get("Format/Datatype") or t.get("Datatype")) for t in (*inputs, *outputs)]
    return key(entry["Name"]), {
        "layer_type": _text(entry.get("LayerType")) or "unknown",
        "kernel": _text(entry.get("TacticName")),
        "dtype": _dtype(formats),
        "input_shapes": _shapes([tensor.get("Dimensions", []) for tensor in inputs]),
        "output_shapes": _shapes([tensor.get("Dimensions", []) for tensor in outputs]),
        RECORD: as_record(entry),
    }


def _from_line(number: int, text: str) -> tuple[str, dict[str, Any]]:
    name, _, rest = text.strip().removeprefix("Name: ").partition(", LayerType: ")
    sides = [
        [dimensions.split(",") for dimensions in re.findall(r"Dimensions: \[([^\[\]]*)\]", side)]
        for side in rest.partition(" Outputs: [")[::2]
    ]
    return key(name), {
        "layer_type": rest.partition(",")[0],
        "kernel": rest.partition(" TacticName: ")[2].partition(",")[0] or None,
        "dtype": _dtype(re.findall(r"Datatype: ([^}]{0,200})", rest)),
        "input_shapes": _shapes(sides[0]),
        "output_shapes": _shapes(sides[1]),
        "line": number,
        RECORD: text,
    }


def key(name: str) -> str:
    """A name as it compares, whatever a paste did to its spaces."""
    return " ".join(name.encode(errors="replace").decode().split())


def _text(value: object) -> str | None:
    return key(value) or None if isinstance(value, str) else None


def _dtype(formats: list[str]) -> str | None:
    """The type of the first input, out of free text such as `Row major linear FP32`."""
    found = re.search(_DTYPE, formats[0][:200]) if formats else None
    return _SPELLINGS.get(found[0].upper(), found[0].upper()) if found else None


def _shapes(shapes: list[Any]) -> str | None:
    numbers = ([to_number(size) for size in shape] for shape in shapes)
    return shapes_text([f"{size:.0f}" for size in shape if size is not None] for shape in numbers)


def fits(info: Info, profile: Profile) -> bool:
    """Whether the information is that of the engine whose times the profile holds."""
    timed = set(map(key, profile.layers["name"]))
    if not timed <= info.keys():
        return False
    untimed = [read_name(name) for name in info.keys() - timed]
    # The table leaves out rows that took no time, which a convolution never is. The JSON export
    # keeps them, so there even one more reformat means another engine.
    telling = ("conv", "matmul") if profile.has("line") else ("conv", "matmul", "layout", "convert")
    return profile.partial or not any(reading.family in telling for reading in untimed)


def to_profile(info: Info) -> Profile:
    """The layers alone, without times."""
    rows = [
        {"name": name, "line": found.get("line"), RECORD: found.get(RECORD, name)}
        for name, found in info.items()
    ]
    return Profile(build_layers(rows))
