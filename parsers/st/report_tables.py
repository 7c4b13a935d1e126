"""The three tables of a text report that list what runs: C layers, epochs, and times."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from ...model import RECORD, shapes_text
from ..input import Line
from ..tables import cut_off, missing_rows, total_mismatch, unreadable_rows
from . import epochs
from .columns import split_cycles
from .values import Json, amount, grouped

C_LAYERS = r"^\s*c_id\s+name \(\*_layer\)\s"
TIMES = r"^\s*c_id\s+m_id\s.{0,80}\s(?:dur ?\([mu]?s\)|ms)(?:\s|$)"
EPOCHS = r"^\s*Epochs details$"
_EPOCH = r"^[\s|]*epochs?[ _]([0-9]{1,6})(?: ?(?:-+>|→) ?([0-9]{1,6}))?[\s|]+"
#: Rows are often pasted without their heading.
EPOCH_ROW = rf"{_EPOCH}(?:-SW-|SW|HW|EC|\?\?)(?:[\s|]|$)"

_SPACED_TITLES = r"name \(\*_layer\)|dur ?\([mu]?s\)|CPU cycles"
_TO_MICROSECONDS = {"dur(s)": 1e6, "dur(ms)": 1e3, "ms": 1e3, "dur(us)": 1.0}
# Ranges are spelled out, so one mistyped number must not fill the memory.
_MAX_EPOCHS_IN_RANGES = 20_000


@dataclass
class Table:
    rows: list[Json] = field(default_factory=list[Json])
    warnings: list[str] = field(default_factory=list[str])


def c_layers(lines: Sequence[Line]) -> Table:
    """`C-Layers (n)`: a row for each node, going on over one line for each of its tensors."""
    header, body = _block(lines, C_LAYERS)
    titles = _titles(header.partition("tensors")[0])
    tensor_start = re.compile(r"(?:^|\s)(?=[ISWO]: )")
    nodes: list[tuple[Json, list[str]]] = []
    bad: list[int] = []
    more: list[str] = []
    for number, text in body:
        before, *tensor = tensor_start.split(text.strip(), maxsplit=1)
        head = before.split()
        if len(head) == len(titles) and (row := _c_layer(dict(zip(titles, head, strict=True)))):
            more = [text]
            nodes.append((row | {"line": number}, more))
        elif tensor and not head:
            more.append(text)
        elif tensor and grouped(head[0]) is not None:
            more = []
            bad.append(number)
    sizes = _array_sizes(lines) if nodes else {}
    rows = [row | _tensors(record, sizes) for row, record in nodes]
    warnings = unreadable_rows(bad) or _numbering(rows, "c_id", 0)
    if rows and not warnings:
        stated = _stated(lines, r"\s*C-Layers \(([0-9]{1,9})\)")
        if " O: " not in f" {rows[-1][RECORD]}".replace("\n", " ") or stated > len(rows):
            warnings.append(cut_off(rows[-1]["line"]))
    return Table(rows, warnings)


def _c_layer(cells: dict[str, str]) -> Json | None:
    counts = {title: grouped(cells[title]) for title in ("c_id", "macc", "rom") if title in cells}
    if None in counts.values():
        return None
    return {
        "c_id": counts["c_id"],
        "name": cells["name(*_layer)"],
        "m_id": cells.get("id"),
        "op": cells.get("layer_type", cells.get("type")),
        "unit": "CPU",
        "macs": counts.get("macc"),
        "weight_bytes": counts.get("rom"),
    }


def _tensors(record: list[str], sizes: dict[str, int]) -> Json:
    tensor = re.compile(r"(?:^|\s)([ISO]): (\S+)(?:\s+(\w{0,20})\(([0-9x, ]{1,80})\))?")
    found = [match for text in record if (match := tensor.search(text))]
    shapes = {
        kind: shapes_text(re.findall("[0-9]+", m[4]) for m in found if m[1] == kind and m[4])
        for kind in "IO"
    }
    dtype = next((m[3] for m in found if m[3]), None)
    return {
        "dtype": "float32" if dtype == "f32" else dtype,
        "input_shapes": shapes["I"],
        "output_shapes": shapes["O"],
        "scratch_bytes": sum(sizes.get(m[2], 0) for m in found if m[1] == "S") or None,
        RECORD: "\n".join([record[0], *(text.strip() for text in record[1:])]),
    }


def _array_sizes(lines: Sequence[Line]) -> dict[str, int]:
    row = re.compile(r"\s*[0-9]+\s+(\S+)\s+[0-9]+/([0-9]{1,13})\s")
    _, body = _block(lines, r"^\s*c_id\s+name \(\*_array\)\s+item/size")
    return {match[1]: int(match[2]) for _, text in body if (match := row.match(text))}


def times(lines: Sequence[Line]) -> Table:
    """`Inference time per node`."""
    header, body = _block(lines, TIMES)
    titles = _titles(header)
    # A type such as "Dense (0x104)" and the bracketed cycle counts hold spaces.
    cell = re.compile(r"\[[^\[\]]{0,200}\]|\S+(?: \([^()\s]{1,20}\)(?!\S))?")
    rows: list[Json] = []
    bad: list[int] = []
    total: tuple[float, int] | None = None
    unit = next((title for title in titles if title in _TO_MICROSECONDS), "ms")
    for number, text in body:
        words = cell.findall(text)
        if len(words) > 1 and words[0] == "total" and (printed := amount(words[1])) is not None:
            total = printed * _TO_MICROSECONDS[unit], number
            break
        if re.match(r"\s*[0-9]{1,9}\s+(?:[0-9]+|-)\s", text):
            words[len(titles) - 1 :] = [" ".join(words[len(titles) - 1 :])]
            whole_row = len(words) == len(titles) and words[-1]
            if whole_row and (row := _timed(dict(zip(titles, words, strict=True)), unit)):
                rows.append(row | {"line": number, RECORD: text})
            else:
                bad.append(number)
    warnings = unreadable_rows(bad) or _numbering(rows, "c_id", 0)
    if total:
        # Each row, and the total, is rounded to a microsecond.
        found = sum(row["time_us"] for row in rows)
        warnings += total_mismatch(found, *total, tolerance=(len(rows) + 1) / 2)
    elif rows and _stated(lines, r"\s*n_nodes\s*:\s*([0-9]{1,9})") != len(rows):
        warnings.append(cut_off(rows[-1]["line"]))
    return Table(rows, warnings)


def _timed(cells: dict[str, str], unit: str) -> Json | None:
    duration = amount(cells.get(unit))
    if duration is None:
        return None
    kind = cells.get("type", cells.get("desc", ""))
    bracket = cells.get("CPUcycles", cells.get("counters", ""))
    counters = [grouped(word) for word in bracket.strip("[]").split()]
    row: Json = {
        "c_id": grouped(cells["c_id"]),
        "name": cells.get("name", f"node_{cells['c_id']}"),
        "time_us": round(duration * _TO_MICROSECONDS[unit], 6),
        "cycles": counters[0] if counters else None,
    }
    op, _, remark = kind.partition(" ")
    if op.lower() == "epoch":
        number = re.match(r"EpochBlock_([0-9]{1,9})", row["name"])
        row["epoch"] = int(number[1]) if number else None
        # A bare "epoch" does not say where it ran.
        return row | split_cycles(counters) | epochs.placement(remark.strip("()"))
    family = "activation" if op == "NL" else None
    m_id = None if cells["m_id"] == "-" else cells["m_id"]
    return row | {"m_id": m_id, "op": op, "op_family": family, "runtime_type": kind, "unit": "CPU"}


def epoch_list(lines: Sequence[Line]) -> Table:
    """`Epochs details`: plain rows, bordered ones, or ranges of epochs."""
    rows: list[Json] = []
    bad: list[int] = []
    printed = 0
    for line, match in _epoch_rows(lines):
        first, last = int(match[1]), int(match[2] or match[1])
        if last < first or (last > first and len(rows) + last - first > _MAX_EPOCHS_IN_RANGES):
            bad.append(line.number)
            continue
        kind, *rest = line.text[match.end() :].replace("|", " ").split()
        # "( Concat )" and "Softmax(int)": only brackets that stand apart are decoration.
        ops = [word for word in " ".join(rest).replace(",", " ").split() if word not in "()"]
        ops = [op.strip("()") if op.startswith("(") else op for op in ops]
        row = epochs.placement(kind) | epochs.operators(ops)
        row |= {"line": line.number, RECORD: line.text}
        rows += [row | {"name": f"epoch_{n}", "epoch": n} for n in range(first, last + 1)]
        printed += 1
    start = min(rows[0]["epoch"], 1) if rows else 1
    warnings = unreadable_rows(bad) or _numbering(rows, "epoch", start)
    stated = _stated(lines, r"\s*Total number of epochs[\s:]+([0-9]{1,9})")
    if rows and stated > len(rows) and not warnings:
        warnings.append(cut_off(rows[-1]["line"]))
    elif rows and stated not in (0, printed, len(rows)):
        warnings.append(f"the report counts {stated} epochs, but lists {len(rows)}")
    return Table(rows, warnings)


def _epoch_rows(lines: Sequence[Line]) -> Iterator[tuple[Line, re.Match[str]]]:
    """Rows of a known type anywhere, and those of any type once the list has begun."""
    begins, row = re.compile(f"{EPOCHS}|{EPOCH_ROW}"), re.compile(rf"{_EPOCH}(?=[A-Z?-])")
    begun = False
    for line in lines:
        begun = begun or begins.match(line.text) is not None
        if begun and (match := row.match(line.text)):
            yield line, match


def _block(lines: Sequence[Line], header: str) -> tuple[str, Sequence[Line]]:
    """A table's header, and the lines from there to the header of the next table."""
    wanted, any_header = re.compile(header), re.compile(r"\s*[cm]_id\s")
    starts = [n for n, line in enumerate(lines) if any_header.match(line.text)]
    for start, stop in pairwise([*starts, len(lines)]):
        if wanted.match(lines[start].text):
            return lines[start].text, lines[start + 1 : stop]
    return "", ()


def _titles(header: str) -> list[str]:
    """A header's titles, without their spaces."""
    # Other titles may hold a space too, which can be told from a gap unless gaps were collapsed.
    unknown = r"\S+(?: \S+)*" if "  " in header.strip() else r"\S+"
    return [title.replace(" ", "") for title in re.findall(f"{_SPACED_TITLES}|{unknown}", header)]


def _stated(lines: Sequence[Line], pattern: str) -> int:
    """A count that the report gives for a table, or 0."""
    found = filter(None, map(re.compile(pattern).match, (line.text for line in lines)))
    return next((int(match[1]) for match in found), 0)


def _numbering(rows: list[Json], key: str, first: int) -> list[str]:
    before = [first - 1, *(row[key] for row in rows)]
    jumps = [row["line"] for row, n in zip(rows, before, strict=False) if row[key] != n + 1]
    return missing_rows(jumps)
