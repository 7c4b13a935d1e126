"""Find an action by a few letters of its name, and run it."""

from collections.abc import Sequence

from rich.text import Text

from ...views import style
from ...views.cells import cut_end
from ..actions import MOVES, Key, key_name, moving_keys
from ..pane import Host, Pane, Question
from ..scrollbar import with_scrollbar

_KEY_CELLS, _LABEL_CELLS = 7, 26


class PalettePane(Pane):
    title = "Commands"

    def __init__(self, host: Host, keys: Sequence[Key]) -> None:
        super().__init__(host)
        listed = (key for key in keys if key.id not in (*MOVES, "palette"))
        # What has no key can be found only here, so it comes first.
        self._all = sorted(listed, key=lambda key: (bool(key.names), not key.id))
        self._found: list[Key] = self._all
        self._cursor, self._top, self._height = 0, 0, 1

    def question(self) -> Question:
        hint = "a few letters; the arrows choose, Enter runs"
        return Question(":", self._run, hint=hint, change=self._find, cancel=self.host.back)

    def draw(self, width: int, height: int) -> list[Text]:
        self._height = height
        self._top = min(max(self._top, self._cursor - height + 1), self._cursor)
        lines: list[Text] = []
        for position, key in list(enumerate(self._found))[self._top : self._top + height]:
            name = (f" {key_name(key):<{_KEY_CELLS}}", f"bold {style.ACCENT}")
            label = cut_end(key.label, _LABEL_CELLS - 1).ljust(_LABEL_CELLS)
            line = Text.assemble(name, label, (key.help, style.QUIET))
            is_chosen = position == self._cursor
            lines.append(Text(line.plain.ljust(width - 1), "reverse") if is_chosen else line)
        nothing = [Text(" No action here has these words.", style.QUIET)]
        return with_scrollbar(lines, width, self._top, len(self._found)) or nothing

    def bindings(self) -> list[Key]:
        return moving_keys(self.scroll, lambda pages: self.scroll(pages * self._height))

    def scroll(self, lines: int) -> None:
        self._cursor = max(min(self._cursor + lines, len(self._found) - 1), 0)

    def _find(self, text: str) -> None:
        """Those with the words in their names come before those with them in their help."""
        words = text.lower().split()

        def has_words(where: str) -> bool:
            return all(word in where.lower() for word in words)

        found = [key for key in self._all if has_words(f"{key.label} {key.id} {key.help}")]
        found.sort(
            key=lambda key: (key.label.lower() != text.strip().lower(), not has_words(key.label))
        )
        if found != self._found:
            self._found, self._cursor = found, 0

    def _run(self, text: str) -> None:
        self.host.back()
        if self._found:
            self._found[self._cursor].run()
        else:
            self.host.say(f'No action here has the words "{text.strip()}".', error=True)
