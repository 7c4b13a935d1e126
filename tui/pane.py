"""What fills the body of the screen, and what it may ask of the app.

A pane is plain state that draws lines and answers keys. It is made when first opened and needs no
mounting, so a key typed ahead always reaches the pane that the key before it opened.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from rich.text import Text

from ..model import Profile
from ..views.pages.page import Link
from .session import Session


class Key(NamedTuple):
    #: Characters or Textual's key names, with spaces between. The first is the one shown.
    names: str
    action: Callable[[], object]
    help: str = ""
    #: The word in the footer; without one, the key is only listed in the help.
    label: str = ""


class Question(NamedTuple):
    """A line of text to be typed."""

    label: str
    accept: Callable[[str], object]
    value: str = ""
    hint: str = ""
    #: Whether typing replaces the value instead of adding to it.
    replace: bool = False
    #: Called as the text is typed, and with the first value again if Esc is pressed.
    change: Callable[[str], object] | None = None


class Host(Protocol):
    session: Session

    def open(self, pane: "Pane") -> None: ...
    def back(self) -> None: ...
    def show_tab(self, tab: str) -> "Pane | None": ...
    def follow(self, profile: Profile, link: Link) -> None: ...
    def show_buffer(self, number: int) -> None: ...
    def show_in_graph(self, index: int) -> None: ...
    def say(self, message: str, *, error: bool = False) -> None: ...
    def ask(self, question: Question) -> None: ...
    def offer(self, question: str, choices: Sequence[Key]) -> None: ...
    def copy_to_clipboard(self, text: str) -> None: ...


class Pane:
    #: Shown beside the tabs when the pane was drilled into.
    title = ""

    def __init__(self, host: Host) -> None:
        self.host = host

    def draw(self, width: int, height: int) -> list[Text]:
        raise NotImplementedError

    def status(self) -> tuple[Text, str]:
        """The line under the body, and a hint for its right end."""
        return Text(), ""

    def keys(self) -> list[Key]:
        return []

    def take_over(self, old: "Pane") -> None:
        """Take the order, filter and cursor of this pane on an earlier version of the profile."""

    def reopened(self, profile: Profile) -> "Pane | None":
        """This drill-down on a new version of the profile, or None if it must close."""
        return None

    def escape(self) -> None:
        self.host.back()

    def click(self, x: int, y: int, *, double: bool) -> None:
        """The mouse was clicked at a cell of the body."""

    def scroll(self, lines: int) -> None:
        """The mouse wheel was turned."""


def moving_keys(move: Callable[[int], object], page: Callable[[int], object]) -> list[Key]:
    far = 10**9
    return [
        Key("down j", lambda: move(1)),
        Key("up k", lambda: move(-1)),
        Key("pagedown ctrl+f", lambda: page(1)),
        Key("pageup ctrl+b", lambda: page(-1)),
        Key("g home", lambda: move(-far)),
        Key("G end", lambda: move(far)),
    ]
