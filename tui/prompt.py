"""The one-line question at the foot of the screen."""

from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input

from ..views import style
from .lines import Lines
from .pane import Question

_EDITS = {
    "backspace": Input.action_delete_left,
    "delete": Input.action_delete_right,
    "left": Input.action_cursor_left,
    "right": Input.action_cursor_right,
    "home": Input.action_home,
    "ctrl+a": Input.action_home,
    "end": Input.action_end,
    "ctrl+e": Input.action_end,
    "ctrl+w": Input.action_delete_left_word,
    "ctrl+u": Input.action_delete_left_all,
    "ctrl+k": Input.action_delete_right_all,
}


class Prompt(Horizontal):
    """Keys are applied here at once instead of being queued, so typing ahead loses none."""

    def __init__(self) -> None:
        self._label = Lines()
        self._input = Input()
        # A blinking cursor would write to the terminal for ever.
        self._input.cursor_blink = False
        self._input.select_on_focus = False
        super().__init__()

    def compose(self) -> ComposeResult:
        yield self._label
        yield self._input

    @property
    def value(self) -> str:
        return self._input.value

    def pose(self, question: Question) -> None:
        label = Text(f" {question.label} ", f"bold {style.ACCENT}")
        self._label.styles.width = label.cell_len
        self._label.show([label])
        self._input.placeholder = question.hint
        self._input.value = question.value
        self._input.action_end()
        if question.replace:
            self._input.action_select_all()
        self._input.focus()

    def edit(self, event: events.Key | events.Paste) -> None:
        if isinstance(event, events.Key) and event.key in _EDITS:
            _EDITS[event.key](self._input)
            return
        text = event.text if isinstance(event, events.Paste) else event.character or ""
        if text := "".join(filter(str.isprintable, text)):
            self._input.replace(text, *self._input.selection)
