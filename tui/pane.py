"""What fills the body of the screen, and what it may ask of the app.

A pane is plain state that draws lines and answers keys. It is made when first opened and needs no
mounting, so a key typed ahead always reaches the pane that the key before it opened.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from rich.text import Text

from ..model import Column, Profile
from ..model.chip import Chip, Target
from ..views.frame import framed
from ..views.pages.page import Link
from .actions import Key
from .session import Session

if TYPE_CHECKING:
    from ..views.tables.sides import Rows
    from .reloading import Reloader

#: For the `index` of a layer, that of its partner in the other profile.
Partners = Mapping[int, int]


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
    cancel: Callable[[], object] | None = None


class Host(Protocol):
    session: Session
    reloader: "Reloader | None"
    #: Raises an EdgetuiError.
    find_chip: Callable[[str], Chip]

    def set_target(self, target: Target) -> None: ...
    def open(self, pane: "Pane") -> None: ...
    def back(self) -> None: ...
    def show_tab(self, tab: str) -> "Pane": ...
    def follow(self, profile: Profile, link: Link) -> None: ...
    def say(self, message: str, *, error: bool = False) -> None: ...
    def ask(self, question: Question) -> None: ...
    def offer(self, question: str, choices: Sequence[Key]) -> None: ...
    def copy_to_clipboard(self, text: str) -> None: ...


class Pane:
    title = ""
    #: False while the keys go to another pane beside this one.
    is_focused = True
    #: 0 or 1 for side A or B of a split.
    side: int | None = None
    lists_profiles = False
    #: Where the inside of a panel at the right starts, as last drawn; 0 without one.
    panel_x = 0

    def __init__(self, host: Host) -> None:
        self.host = host

    def draw(self, width: int, height: int) -> list[Text]:
        """The lines inside the border."""
        raise NotImplementedError

    def draw_boxes(self, width: int, height: int) -> list[Text]:
        """With the border. The status is written over the last line, or else stands below."""
        lines = self.draw(width - 2, height - 2)
        return framed(self.title, lines, width, height)

    def status(self) -> tuple[Text, str]:
        """The line under the body, and a hint for its right end."""
        return Text(), ""

    def bindings(self) -> list[Key]:
        return []

    def choices(self) -> list[Key]:
        """Further entries of the palette, such as one for each column."""
        return []

    def explained_columns(self) -> Sequence[Column]:
        """The columns whose meanings the help gives."""
        return ()

    @property
    def active(self) -> "Pane":
        """Of several panes, the one that the keys go to."""
        return self

    def take_over(self, old: "Pane") -> None:
        """Take the order, filter and cursor of this pane on another profile or version."""

    def reopened(self, profile: Profile) -> "Pane | None":
        """This drill-down on a new version of the profile, or None if it must close."""
        return None

    def escape(self) -> None:
        self.host.back()

    def click(self, x: int, y: int, *, double: bool) -> None:
        """The mouse was clicked at a cell inside the border."""

    def click_boxes(self, x: int, y: int, *, double: bool) -> None:
        if x > 0 and y > 0:
            self.click(x - 1, y - 1, double=double)

    def scroll(self, lines: int) -> None:
        """The mouse wheel was turned."""

    # As one side of a split.

    def mirror(self, leader: "Pane", partners: Partners) -> None:
        """Take the scale, order and filter of the other side, and go to its row's partner."""

    @property
    def has_partner(self) -> bool:
        """Whether `mirror` found the partner."""
        return False

    @property
    def row_name(self) -> str:
        """The cursor's row in full."""
        return ""

    def exported(self) -> "Rows | None":
        return None
