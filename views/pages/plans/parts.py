"""What the pages of all plans are made of."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from ....analysis.plans import Snippet
from ... import style
from ...cells import pad, wrapped
from ..page import Row, heading, rows

_LABEL_CELLS = 11
_MIN_TEXT_CELLS = 12


def section(title: str, width: int, aside: str = "") -> list[Row]:
    return rows([Text(), heading(title, width, aside)])


def listed_section(title: str, items: Sequence[str], width: int) -> list[Row]:
    lines = [line for item in items for line in wrapped(item, width, Text("- ", style.QUIET))]
    return section(title, width) + rows(lines) if lines else []


def labelled(label: str, values: Iterable[Text | str], width: int) -> list[Row]:
    """Values one under another, with a label before the first."""
    lines: list[Text] = []
    for value in values:
        lead = Text(("" if lines else label).ljust(_LABEL_CELLS), style.QUIET)
        lines += wrapped(value, width, Text.assemble(lead))
    return rows(lines)


def snippet_rows(snippet: Snippet, width: int) -> list[Row]:
    proof = "From the vendor's manual; no toolchain has confirmed it"
    if snippet.confirmed_by:
        proof = f"Tried with {snippet.confirmed_by}"
    title = wrapped(Text(f"{snippet.title}. {proof}:", style.QUIET), width)
    code = [Text(line, style.ACCENT) for line in snippet.text.splitlines()]
    return [Row(Text()), *rows([*title, *code], snippet)]


def escaped(row: Row) -> Row:
    """A line of a snippet in ASCII. Python and YAML read `\\u4e3b` as the character itself."""
    if not isinstance(row.link, Snippet):
        return row
    plain = row.text.plain.encode("ascii", "backslashreplace").decode()
    return row._replace(text=Text(plain, row.text.style))


def grid_rows(grid: Sequence[Sequence[str]], aligns: str, width: int) -> list[Row]:
    """A small table under its headings. `aligns` has `<` or `>` for each column."""
    widths = [max(Text(cell).cell_len for cell in column) for column in zip(*grid, strict=True)]
    texts = [n for n, align in enumerate(aligns) if align == "<"]
    while sum(widths) + 2 * (len(widths) - 1) > width:
        widest = max(texts, key=widths.__getitem__)
        if widths[widest] <= _MIN_TEXT_CELLS:
            break
        widths[widest] -= 1
    page: list[Row] = []
    for number, cells in enumerate(grid):
        padded = (
            pad(c, size, right=a == ">") for c, size, a in zip(cells, widths, aligns, strict=True)
        )
        page.append(Row(Text("  ".join(padded).rstrip(), "" if number else style.QUIET)))
    return page
