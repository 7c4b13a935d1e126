"""The line of keys at the foot of the screen."""

from collections.abc import Sequence

from rich.text import Text

from ..views import style
from .pane import Key

_NAMES = {
    "left": "←",
    "right": "→",
    "enter": "Enter",
    "escape": "Esc",
    "space": "Space",
    "tab": "Tab",
}
_GAP = 2


def key_name(key: Key) -> str:
    first = key.names.split()[0]
    return _NAMES.get(first, first.replace("ctrl+", "Ctrl+"))


class Footer:
    """As many labelled keys as fit, in order; those in `always` are never left out."""

    def __init__(
        self, keys: Sequence[Key], always: Sequence[Key], width: int, lead: str = ""
    ) -> None:
        self._lead = Text(f" {lead}  " if lead else " ", "bold")
        room = (
            width - self._lead.cell_len - sum(_item(key).cell_len + _GAP for key in always) + _GAP
        )
        self._keys: list[Key] = []
        for key in keys:
            if key.label and (need := _item(key).cell_len + _GAP) <= room:
                self._keys.append(key)
                room -= need
        self._keys += always

    def line(self) -> Text:
        return Text.assemble(self._lead, Text(" " * _GAP).join(map(_item, self._keys)))

    def key_at(self, x: int) -> Key | None:
        edge = self._lead.cell_len
        for key in self._keys:
            edge += _item(key).cell_len + _GAP
            if x < edge:
                return key
        return None


def _item(key: Key) -> Text:
    return Text.assemble((key_name(key), f"bold {style.ACCENT}"), f" {key.label}")
