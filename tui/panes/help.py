"""The help page: the keys and columns of the pane that it was opened from, then all else."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from ...model import Column, Profile
from ...views import style
from ...views.cells import beside, cut_end, wrapped
from ...views.pages.page import Row, heading, rows
from ..actions import MOVES, TABS, Key, bind_quietly, key_name
from ..pane import Host, Pane
from .page import PagePane

_MOVING = (
    ("j k", "move, as do the arrows; PgUp, PgDn by pages; g, G to the ends"),
    ("1 to 7", ", ".join(TABS)),
)
_FILTERS = (
    ("attn", "in the name, op, unit or kernel; all terms must hold"),
    ("op:conv", "a column contains the text; op=conv is exact"),
    ("time>1ms", "compare a number: < <= > >= = !="),
    ("name~^/h", "a column matches a regular expression; ~ alone looks where a word does"),
    ("blocks.*/mlp", "a * stands for any number"),
    ("!reorder", "leave out what the term matches"),
    ("unit:cpu", "in Groups, a term about layers chooses the layers to add up"),
)
_SIGNS = (
    ("!", "a fallback, which is a layer on a slower unit than the accelerator"),
    ("✗ △", "a problem; a warning"),
    ("● ○", "among builds: a best trade-off; one that another build beats"),
    ("~ est.", "a compiler's estimate, not a measurement"),
    ("≥", "at least this much, since the report lacks some layers or parts"),
    ("^ calc.", "calculated from shapes or ticks, where the report has no figure"),
    (
        "► ↑ ↓",
        "in a split: the partner of the cursor's row, and whether it belongs further up or down",
    ),
    ("= ≈", "in Compare: paired by name or model nodes; inferred from op family and shapes"),
    ("< >", "in Compare: only in A; only in B"),
    ("* ·", "in Compare: unit, kernel, precision or shapes changed; the change is noise"),
)
_TWO_COLUMNS, _NAME_CELLS = 130, 13


class HelpPane(PagePane):
    title = "Help"

    def __init__(
        self, host: Host, here: Sequence[Key], everywhere: Sequence[Key], columns: Sequence[Column]
    ) -> None:
        super().__init__(host)
        everywhere = [key for key in everywhere if key.id not in {one.id for one in here}]
        self._here, self._everywhere = _described(here), _described(everywhere)
        self._keyless = [key.label for key in (*here, *everywhere) if not key.names]
        self._columns = [(one.heading, one.meaning) for one in columns if one.meaning]

    def build(self, width: int, height: int) -> list[Row]:
        part = width // 2 - 2 if width >= _TWO_COLUMNS else width
        here = _section("Keys here", self._here, part)
        everywhere = _section("Everywhere", (*_MOVING, *self._everywhere), part)
        keyless = ", ".join(dict.fromkeys(self._keyless))
        everywhere += _section("Without a key", [(":", keyless)] if keyless else [], part)
        columns = _section("Columns", self._columns, part)
        rest = _section("Filters", _FILTERS, part) + _section("Signs", _SIGNS, part)
        if part < width:
            return rows(beside(here + everywhere, columns + rest, part + 4))
        return rows(here + columns + everywhere + rest)

    def reopened(self, profile: Profile) -> Pane:
        return self

    def bindings(self) -> list[Key]:
        return [bind_quietly("help", self.host.back, help="close the help"), *super().bindings()]


def _described(keys: Sequence[Key]) -> list[tuple[str, str]]:
    listed = (key for key in keys if key.names and key.id not in (*MOVES, *TABS))
    return [(key_name(key), key.help) for key in listed]


def _section(title: str, entries: Iterable[tuple[str, str]], width: int) -> list[Text]:
    lines: list[Text] = []
    for name, text in entries:
        lead = cut_end(name, _NAME_CELLS).ljust(_NAME_CELLS + 1)
        lines += wrapped(text, width, Text.assemble((lead, f"bold {style.ACCENT}")))
    return [heading(title, width), *lines] if lines else []
