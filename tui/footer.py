"""The line of keys at the foot of the screen."""

from collections.abc import Sequence

from rich.text import Text

from ..views import style
from .actions import Key, key_name

_GAP = 2


class Footer:
    """As many keys as fit, in order; those in `always` are never left out."""

    def __init__(
        self, keys: Sequence[Key], always: Sequence[Key], width: int, *, signs: bool, lead: str = ""
    ) -> None:
        def item(key: Key) -> tuple[Key, Text]:
            name = (key_name(key, signs=signs), f"bold {style.ACCENT}")
            return key, Text.assemble(name, f" {key.label}", " " * _GAP)

        self._lead = Text(f" {lead}  " if lead else " ", "bold")
        last = list(map(item, always))
        room = width + _GAP - 1 - self._lead.cell_len - sum(text.cell_len for _, text in last)
        self._items: list[tuple[Key, Text]] = []
        for key, text in (item(key) for key in keys if key.in_footer):
            if text.cell_len <= room:
                self._items.append((key, text))
                room -= text.cell_len
        self._items += last

    def line(self) -> Text:
        return Text.assemble(self._lead, *(text for _, text in self._items))

    def key_at(self, x: int) -> Key | None:
        edge = self._lead.cell_len
        for key, text in self._items:
            if edge <= x < edge + text.cell_len:
                return key
            edge += text.cell_len
        return None
