"""The help page: the keys of the pane that it was opened from, then what holds everywhere."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from ...model import Profile
from ...views import style
from ...views.cells import beside, wrapped
from ...views.pages.page import Row, heading, rows
from ..footer import key_name
from ..pane import Host, Key, Pane
from .page import PagePane

_MOVING = (
    ("j k", "move, as do the arrows; PgUp, PgDn by pages; g, G to the ends"),
    ("h l", "choose the column to sort by, as do the arrows and Tab"),
    ("1 to 7", "Overview, Layers, Groups, Memory, Accuracy, Compare, Graph"),
)
_FILTERS = (
    ("attn", "in the name, op, unit or kernel; all terms must hold"),
    ("op:conv", "a column contains the text; op=conv is exact"),
    ("time>1ms", "compare a number: < <= > >= = !="),
    ("name~^/h", "a column matches a regular expression; ~ alone looks where a word does"),
    ("!reorder", "leave out what the term matches"),
    ("unit:cpu", "in Groups, a term about layers chooses the layers to add up"),
)
_SIGNS = (
    ("!", "a fallback: a layer on a slower unit than the accelerator"),
    ("~", "a compiler's estimate, not a measurement"),
    ("^", "derived from shapes or ticks, where the report has no figure"),
    ("= ≈", "in Compare: paired by name or model nodes; inferred from op family and shapes"),
    ("< >", "in Compare: only in A; only in B"),
    ("·", "in Compare: the change is noise"),
    ("*", "in Compare: unit, kernel, precision or shapes changed"),
)
_TWO_COLUMNS = 130


class HelpPane(PagePane):
    title = "Help"

    def __init__(self, host: Host, here: Sequence[Key], everywhere: Sequence[Key]) -> None:
        super().__init__(host)
        self._here, self._everywhere = _described(here), _described(everywhere)

    def build(self, width: int, height: int) -> list[Row]:
        part = width // 2 - 2 if width >= _TWO_COLUMNS else width
        keys = _section("Keys here", self._here, part)
        keys += _section("Everywhere", (*_MOVING, *self._everywhere), part)
        rest = _section("Filters", _FILTERS, part) + _section("Signs", _SIGNS, part)
        return rows(beside(keys, rest, part + 4) if part < width else keys + rest)

    def reopened(self, profile: Profile) -> Pane:
        return self

    def keys(self) -> list[Key]:
        return [Key("?", self.host.back), *super().keys()]


def _described(keys: Sequence[Key]) -> list[tuple[str, str]]:
    return [(key_name(key), key.help) for key in keys if key.help]


def _section(title: str, entries: Iterable[tuple[str, str]], width: int) -> list[Text]:
    lines = [
        line
        for name, text in entries
        for line in wrapped(text, width, Text(name.ljust(10), f"bold {style.ACCENT}"))
    ]
    return [heading(title, width), *lines] if lines else []
