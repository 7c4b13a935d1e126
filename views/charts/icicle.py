"""The module tree as an icicle chart: each module is as wide as its share, under its parent."""

from collections import Counter, defaultdict
from typing import NamedTuple

import polars as pl
from rich.cells import cell_len
from rich.text import Text

from .. import style
from ..names import shortened

_MIN_CELLS, _MIN_LABEL_CELLS = 3, 5


class Box(NamedTuple):
    module: str
    label: str
    start: int
    stop: int
    has_fallbacks: bool
    #: Whether the number at the end of its name tells it from the boxes beside it.
    is_known_by_number: bool = False


def icicle_boxes(modules: pl.DataFrame, width: int, depth: int) -> list[list[Box]]:
    """The boxes of each level, the costliest at the left. A narrow one has no label, and none
    under it.
    """
    children: defaultdict[str | None, list[tuple[str, float, int]]] = defaultdict(list)
    costly = modules.filter(pl.col("share_pct") > 0).sort(
        "share_pct", descending=True, maintain_order=True
    )
    for parent, *child in costly["parent", "module", "share_pct", "fallback_layers"].iter_rows():
        children[parent].append(tuple(child))
    cells_per_pct = width / (sum(share for _, share, _ in children[None]) or 1)
    levels: list[list[Box]] = []
    parents: list[tuple[str | None, float]] = [(None, 0)]
    while len(levels) < depth:
        boxes: list[Box] = []
        above, parents = parents, []
        for parent, edge in above:
            numbers = Counter(_number(module) for module, _, _ in children[parent])
            for module, share, fallbacks in children[parent]:
                start, stop = round(edge), round(edge + share * cells_per_pct)
                if stop - start >= _MIN_CELLS:
                    label = module.removeprefix(parent or "").strip("/")
                    is_known_by_number = _number(module) != "" and numbers[_number(module)] == 1
                    boxes.append(Box(module, label, start, stop, fallbacks > 0, is_known_by_number))
                    parents.append((module, edge))
                elif stop > start:
                    boxes.append(Box(module, "", start, stop, False))
                edge += share * cells_per_pct
        if not any(box.label for box in boxes) and levels:
            break
        levels.append(boxes)
    return levels


def icicle_lines(levels: list[list[Box]], selected: str | None) -> list[Text]:
    lines: list[Text] = []
    for boxes in levels:
        line = Text()
        for box in boxes:
            line.append(" " * (box.start - line.cell_len))
            is_selected = box.module == selected
            colour = style.CAUTION if is_selected else style.ACCENT
            if box.label or is_selected:
                line.append(_box_text(box, is_selected=is_selected), f"reverse {colour}")
            else:
                line.append("░" * (box.stop - box.start), colour)
        lines.append(line)
    return lines


def _box_text(box: Box, *, is_selected: bool) -> str:
    room = box.stop - box.start - 1
    mark = "!" if box.has_fallbacks and room else ""
    room -= len(mark)
    label = _label(box, room)
    return ("►" if is_selected else "▏") + mark + label + " " * (room - cell_len(label))


def _label(box: Box, room: int) -> str:
    """Modules such as `model.12` differ in their numbers, so that is what stays of them."""
    name, number = box.label, _number(box.label)
    if cell_len(name) <= room:
        return name
    if box.is_known_by_number:
        return number if len(number) <= room else ""
    return shortened(name, room) if room >= _MIN_LABEL_CELLS else ""


def _number(module: str) -> str:
    last_word = module.rpartition(".")[2]
    return last_word if last_word.isdigit() else ""
