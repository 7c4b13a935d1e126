"""All that the explorer shows and does, as plain state. It draws before Textual has loaded."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.text import Text

from ..model import Profile, UsageError
from ..model.chip import Chip, Target
from ..model.names import printable
from ..views import style
from ..views.cells import cut
from ..views.frame import spaced, with_labels
from ..views.pages.page import BufferLink, LayerLink
from .actions import Key, bind, merged
from .commands import Commands
from .footer import Footer
from .header import Header
from .navigator import Navigator
from .pane import Pane, Question
from .reloading import Reloader, Snapshot
from .session import Session

#: The header and the footer. The status is written on the last line of the rest.
_CHROME_LINES = 3
#: How many of a pane's keys stand in the footer before those that work everywhere.
_LEADING_KEYS = 3
_MIN_WIDTH, _MIN_HEIGHT = 40, 10


class Screenful(NamedTuple):
    header: Sequence[Text]
    body: Sequence[Text] = ()
    status: Sequence[Text] = ()
    footer: Sequence[Text] = ()


def _no_chip(word: str) -> Chip:
    raise UsageError(f'"{word}" is not a size such as 40KiB')


class Workspace:
    def __init__(
        self,
        session: Session,
        *,
        find_chip: Callable[[str], Chip] = _no_chip,
        tab: str = "Overview",
        ascii_only: bool = False,
        reloader: Reloader | None = None,
    ) -> None:
        """`tab` can also be `Profiles`."""
        self.session, self.find_chip, self.reloader = session, find_chip, reloader
        self.ascii_only = ascii_only or style.needs_ascii()
        self.navigator = Navigator(self, "Overview")
        self._commands = Commands(self, self.navigator)
        self._top = Header(session, self.navigator)
        if session.loaded:
            self._show_view(tab)
        elif reloader and reloader.awaited:
            from .panes.empty import WaitingPane

            self.open(WaitingPane(self, reloader.awaited))
        else:
            self._commands.list_files()
        #: What the files hold now, while a question on screen keeps it from being shown.
        self.snapshot: Snapshot | None = None
        self.question: Question | None = None
        #: Text that is still to be sent to the clipboard.
        self.copied: str | None = None
        self.is_closed = False
        #: Whether the terminal is to be wiped and painted anew.
        self.needs_redraw = False
        self._message = Text()
        self._offer: tuple[str, Sequence[Key]] | None = None

    def draw(self, width: int, height: int) -> Screenful:
        if self.snapshot and not (self.question or self._offer):
            self._show_snapshot(self.snapshot)
        if width < _MIN_WIDTH or height < _MIN_HEIGHT:
            return Screenful([Text(f"Needs {_MIN_WIDTH}x{_MIN_HEIGHT}. q quits.")])
        pane, body_height = self.navigator.pane, height - _CHROME_LINES
        lines = pane.draw_boxes(width, body_height)
        last_line = lines[-1] if len(lines) == body_height else Text(" " * width)
        return Screenful(
            self._top.lines(width),
            lines[: body_height - 1],
            [self._with_status(last_line, pane)],
            [self._keys_line(width).line()],
        )

    def press(self, name: str | None) -> None:
        keys = self._offer[1] if self._offer else self._keys()
        self._offer = None
        if key := next((key for key in keys if name in key.names.split()), None):
            key.run()

    def click(self, x: int, y: int, size: tuple[int, int], *, double: bool) -> None:
        width, height = size
        if self.question:
            return
        if y == height - 1:
            key, self._offer = self._keys_line(width).key_at(x), None
            if key:
                key.run()
        elif y == 1 and (tab := self._top.tab_at(x)):
            self._commands.show_tab(tab)
        elif 2 <= y < height - 2:
            self.navigator.pane.click_boxes(x, y - 2, double=double)

    def answer(self, question: Question, text: str | None) -> None:
        """`text` is None if the question was dismissed."""
        self.question = None
        if text is not None:
            question.accept(text)
        elif question.cancel:
            question.cancel()
        elif question.change:
            question.change(question.value)

    def close(self) -> None:
        self.is_closed = True

    def redraw(self) -> None:
        self.needs_redraw = True

    # What panes may ask for; see pane.Host.

    def open(self, pane: Pane) -> None:
        self.navigator.stack.append(pane)

    def back(self) -> None:
        # With no profile open, nothing is under the list of files.
        if self.session.loaded or len(self.navigator.stack) > 1:
            del self.navigator.stack[-1:]

    def set_target(self, target: Target) -> None:
        with self.navigator.keeping_place():
            self.session.target = target

    def show_tab(self, tab: str) -> Pane:
        self.navigator.show(tab)
        return self.navigator.pane

    def follow(self, profile: Profile, link: object) -> None:
        from .panes.details import BufferPane, LayerPane

        if isinstance(link, LayerLink):
            indexes = profile.layers["index"].to_list()
            self.open(LayerPane(self, profile, indexes, profile.position(link.index)))
        elif isinstance(link, BufferLink):
            self.open(BufferPane(self, profile, [link.number], 0))

    def say(self, message: str, *, error: bool = False) -> None:
        self._message = Text(printable(message), style.BAD if error else style.GOOD)

    def warn(self, message: str) -> None:
        self._message = Text(printable(message), style.CAUTION)

    def ask(self, question: Question) -> None:
        self.question = question

    def offer(self, question: str, choices: Sequence[Key]) -> None:
        self._offer = (question, choices)

    def copy_to_clipboard(self, text: str) -> None:
        self.copied = text

    def _keys(self) -> list[Key]:
        return merged(self.navigator.pane.bindings(), self._commands.bindings(), self._last_keys())

    def _last_keys(self) -> list[Key]:
        return [
            bind("back", self.navigator.pane.escape),
            bind("palette", self._palette),
            bind("help", self._help),
            bind("quit", self.close),
            bind("redraw", self.redraw),
        ]

    def _palette(self) -> None:
        from .panes.palette import PalettePane

        choices = self.navigator.pane.active.choices() + self._commands.choices()
        palette = PalettePane(self, self._keys() + choices)
        self.open(palette)
        self.ask(palette.question())

    def _help(self) -> None:
        from .panes.help import HelpPane

        pane, everywhere = self.navigator.pane, self._commands.bindings() + self._last_keys()
        self.open(HelpPane(self, pane.bindings(), everywhere, pane.explained_columns()))

    def _keys_line(self, width: int) -> Footer:
        navigator = self.navigator
        if self._offer:
            cancel = Key("escape", lambda: None, "Cancel")
            return Footer(
                self._offer[1], [cancel], width, signs=not self.ascii_only, lead=self._offer[0]
            )
        back, palette, ask_help, leave, _ = self._last_keys()
        own = [key for key in navigator.pane.bindings() if key.in_footer]
        export = [key for key in own if key.id in ("mark", "export")]
        everywhere = [key for key in self._commands.bindings() if key.in_footer]
        way_out = [key for key in everywhere if key.id == "split" and self.session.is_split]
        keys = merged(own[:_LEADING_KEYS], way_out, export, everywhere, own)
        # Without a profile, the list of files is the bottom of the stack.
        base = 0 if self.session.loaded else 1
        is_drilled = len(navigator.stack) > base and not navigator.profile_list
        last = [back, palette, ask_help] if is_drilled else [palette, ask_help, leave]
        return Footer(keys, last, width, signs=not self.ascii_only)

    def _show_view(self, view: str) -> None:
        """A tab, or `Profiles` for the list of them."""
        self.navigator.show("Overview" if view == "Profiles" else view)
        if view == "Profiles":
            self._commands.list_profiles()

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        from .versions import open_more, update

        self.snapshot = None
        if snapshot.opened or (snapshot.profiles and not self.session.loaded):
            view, result = open_more(self.session, snapshot)
            if view:
                self._show_view(view)
        elif self.session.loaded:
            with self.navigator.keeping_place():
                result = update(self.session, snapshot, takes_damage=self._commands.takes_damage)
        else:
            return
        self._commands.takes_damage = False
        if result.message or snapshot.is_announced:
            self.say(result.message, error=result.is_bad)

    def _with_status(self, line: Text, pane: Pane) -> Text:
        if self._message:
            status, hint = Text(cut(self._message.plain, len(line) - 4), self._message.style), ""
        else:
            status, hint = pane.status()
        if not hint and self.reloader and self.reloader.is_watching:
            hint = "watching"
        return with_labels(line, spaced(status), spaced(Text(hint, style.QUIET)))
