"""The node table of hb_mapper checker and makertbin (X3, X5), which has no borders."""

import re
from collections.abc import Iterator

from ...model import InputError
from ..input import Line, to_number
from .nodes import COSINES, MAX_ROW_CHARS, NUMBERS, Table, column_names, is_figure

HEADER = r"^\s*Node\s+ON\s+Subgraph\s+Type(?:\s|$)"
_TITLES = r"Cosine\sSimilarity|\w+\sCosine(?!\sSimilarity)|(?:In/Out\s|Output\s)?Data\s?Type"
_ROW = r"\s(?P<unit>[A-Z]PU|DSP|--)\s+(?P<subgraph>id\(\d{1,9}\)|-{1,3})\s+(?P<op>[A-Za-z]\S*)"
_ROW_PART = r"\sid\(\d|\S\s+(?:BPU|CPU)(?:\s+(?:--?|i|id\(?))?(?:$|\s{2})|\sCPU\s+--\s"
_DTYPE = r"(?:u?int|b?float|fp|bool|[su]i)\d{0,2}(?:/(?:u?int|b?float|fp|bool|[su]i)\d{0,2})?"
_OUTPUT_HEADER = r"\s*(?:Node|Output)\s+Cosine\sSimilarity"
_END = rf"The quanti\w+ model output|End to Horizon NN|End model checking|^{_OUTPUT_HEADER}"
# Rounding can carry a cosine past 1, but never this far.
_MAX_COSINE = 1.1


def read(lines: list[Line], *, in_log: bool) -> Table:
    """Read the table whose header is the first of these lines.

    `in_log` says that the tool's log comes before the table, and so should go on after it.
    """
    if len(lines) > 1 and re.search(r"Similarity|Threshold|DataType", lines[1].text):
        raise InputError(
            f"line {lines[0].number}: a terminal has wrapped the node table; "
            "open the log file that hb_mapper writes"
        )
    header = _Header(lines[0].text[:MAX_ROW_CHARS])
    table = Table()
    row, part, end = re.compile(_ROW), re.compile(_ROW_PART), re.compile(_END)
    doubtful: list[int] = []
    closed = False
    for line in lines[1:]:
        text = line.text[:MAX_ROW_CHARS]
        if match := row.search(text):
            cells, sure = header.cells(match)
            if cells is None or _ends_early(line, lines, cells) or not table.add(line, cells):
                table.unreadable.append(line.number)
            elif not sure:
                doubtful.append(line.number)
        elif closed := bool(end.search(text)):
            break
        elif part.search(text):
            table.unreadable.append(line.number)
    if doubtful:
        table.warnings.append(
            f"line {doubtful[0]}: the spacing is lost, so a lone number could be a cosine or a "
            f"threshold and is left out ({len(doubtful)} in all)"
        )
    # The table has no closing rule, but one with cosines is always followed by the outputs'.
    has_cosines = any(node.get(name) is not None for node in table.rows for name in COSINES)
    # A paste of just the table likely is whole if it ends in int32, which only leaves the BPU.
    at_output = bool(table.rows) and table.rows[-1].get("output_dtype") == "int32"
    table.cut = not closed and not at_output and (in_log or has_cosines)
    table.outputs = list(_outputs(lines))
    return table


class _Header:
    """The columns after Type, which are the ones that a row may leave blank."""

    def __init__(self, text: str) -> None:
        self._spaced = "  " in text.strip()
        # Titles can hold a space, which can be told from a gap only if gaps were not collapsed.
        unknown = r"\S+(?: \S+)*" if self._spaced else r"\S+"
        start = text.find("Type")
        titles = list(re.finditer(rf"(?:{_TITLES})(?!\S)|{unknown}", text[start + 4 :]))
        self._names = column_names(["Node", "ON", "Subgraph", "Type", *(t[0] for t in titles)])[4:]
        # Offsets count from Type, so that indentation and wide characters in names do not matter.
        self._at = {t.start() + 4: name for t, name in zip(titles, self._names, strict=True)}

    def cells(self, match: re.Match[str]) -> tuple[dict[str, str] | None, bool]:
        """A row's cells, or None if they do not fit; and whether every word found its column."""
        rest = match.string[match.end() :]
        words = rest.split()
        found: dict[str, str] | None = None
        if len(words) == len(self._names):
            found = dict(zip(self._names, words, strict=True))
        elif self._spaced and len(words) < len(self._names):
            found = self._by_offset(rest, len(match["op"]))
        if found is None:
            found = self._by_kind(words)
        if found is None or ("dtype" in self._names and "dtype" not in found):
            return None, True
        cells = {"name": match.string[: match.start()].strip(), **match.groupdict(), **found}
        return cells, len(found) == len(words) or all(to_number(word) is None for word in words)

    def _by_offset(self, rest: str, shift: int) -> dict[str, str] | None:
        words = {word.start() + shift: word[0] for word in re.finditer(r"\S+", rest)}
        if not words.keys() <= self._at.keys():
            return None
        return {self._at[offset]: word for offset, word in words.items()}

    def _by_kind(self, words: list[str]) -> dict[str, str] | None:
        found: dict[str, str] = {}
        if "dtype" in self._names and words and not is_figure(words[-1]):
            *words, found["dtype"] = words
        numbers = [name for name in self._names if name in NUMBERS]
        if len(words) > len(numbers) or not all(map(is_figure, words)):
            return None
        if len(words) == len(numbers):
            return found | dict(zip(numbers, words, strict=True))
        if len(words) == 1 and "threshold" in numbers and (to_number(words[0]) or 0) > _MAX_COSINE:
            found["threshold"] = words[0]
        return found


def _ends_early(line: Line, lines: list[Line], cells: dict[str, str]) -> bool:
    """Whether the text stops inside this row's last cell, where 0.9 may be the start of 0.999."""
    if any(later.text for later in lines[-2:] if later.number > line.number):
        return False
    if "dtype" in cells:
        return not re.fullmatch(rf"{_DTYPE}|-+", cells["dtype"])
    # The layout that ends in a number prints six decimals.
    return re.search(r"\s-?\d+(?:\.\d{0,5})?$", line.text[-40:]) is not None


def _outputs(lines: list[Line]) -> Iterator[tuple[int, dict[str, str]]]:
    header = re.compile(_OUTPUT_HEADER)
    start = next((n for n, line in enumerate(lines) if header.match(line.text)), len(lines))
    figures = 1 + lines[start].text.count("Distance") if start < len(lines) else 0
    for number, text in lines[start + 1 :]:
        if "End to Horizon NN" in text:
            return
        words = text[:MAX_ROW_CHARS].split()
        name, values = words[:-figures], words[-figures:]
        if name and re.search(r"\w", name[0]) and all(map(is_figure, values)):
            yield number, {"name": " ".join(name), "cosine": values[0]}
        elif len(words) > 1 and "." in words[1] and all(map(is_figure, words[1:])):
            # A row that stops early may stop inside its cosine.
            yield number, {"name": words[0], "cosine": words[1] if len(words) > 2 else "?"}
