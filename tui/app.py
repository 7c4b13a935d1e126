"""The Textual app: it hands each key to the pane in view, and paints what that pane draws."""

import gc
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.message import Message
from textual.signal import Signal

from ..model import Profile
from ..model.names import printable
from ..views import style
from ..views.cells import cut
from ..views.frame import spaced, with_labels
from ..views.pages.page import BufferLink, LayerLink
from .actions import Key, bind, merged
from .commands import Commands
from .footer import Footer
from .header import Header
from .lines import Lines
from .navigator import Navigator
from .pane import Pane, Question
from .panes.details import BufferPane, LayerPane
from .panes.empty import WaitingPane
from .reloading import Reloader, Snapshot
from .session import Session

if TYPE_CHECKING:
    from .prompt import Prompt

#: The header and the footer. The status is written on the last line of the rest.
_CHROME_LINES = 3
#: How many of a pane's keys stand in the footer before those that work everywhere.
_LEADING_KEYS = 3
_MIN_WIDTH, _MIN_HEIGHT = 40, 10
_WHEEL_LINES = 3


class Reloaded(Message):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self.snapshot = snapshot


class Explorer(App[None], inherit_bindings=False):
    CSS_PATH = "edgetui.tcss"
    TITLE = "edgetui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS = None

    def __init__(
        self,
        session: Session,
        *,
        tab: str = "Overview",
        ascii_only: bool = False,
        error: str = "",
        reloader: Reloader | None = None,
    ) -> None:
        super().__init__(ansi_color=True)
        self.theme = "ansi-dark"
        self.session, self.reloader = session, reloader
        self.navigator = Navigator(self, "Overview")
        self._commands = Commands(self, self.navigator)
        self._top = Header(session, self.navigator)
        if session.loaded:
            self._show_view(tab)
        elif reloader and reloader.awaited:
            self.open(WaitingPane(self, reloader.awaited))
        else:
            self._commands.list_files()
        #: What the files hold now, while a question on screen keeps it from being shown.
        self._snapshot: Snapshot | None = None
        self._header, self._body, self._status, self._footer = (
            Lines(name, ascii_only=ascii_only) for name in ("header", "body", "status", "footer")
        )
        self._signs = not ascii_only
        self._message = Text(error, style.BAD)
        self._question: Question | None = None
        self._offer: tuple[str, Sequence[Key]] | None = None

    def compose(self) -> ComposeResult:
        yield from (self._header, self._body, self._status, self._footer)

    @cached_property
    def _prompt(self) -> "Prompt":
        # Textual's Input is a good part of start-up, and many visits never need it.
        from .prompt import Prompt

        prompt = Prompt()
        self.mount(prompt)
        return prompt

    def on_mount(self) -> None:
        # After Ctrl+Z and `fg` the terminal is blank, though no line has changed.
        resumed = cast("Signal[object]", self.app_resume_signal)  # pyright: ignore[reportUnknownMemberType]
        resumed.subscribe(self, lambda _: self.screen.refresh())
        self._paint()
        if self.reloader:
            self.reloader.start(lambda snapshot: self.post_message(Reloaded(snapshot)))

    def on_unmount(self) -> None:
        if self.reloader:
            self.reloader.stop()

    def on_ready(self) -> None:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()

    def on_reloaded(self, message: Reloaded) -> None:
        self._snapshot = message.snapshot
        self._paint()

    def on_resize(self) -> None:
        self.call_later(self._paint)

    async def on_event(self, event: events.Event) -> None:
        """Handle input in the order in which it came, before Textual routes it by focus."""
        if not isinstance(event, (events.InputEvent, events.Paste)):
            await super().on_event(event)
            return
        if isinstance(event, events.Key):
            self._press(event)
        elif isinstance(event, events.Paste):
            self._type(event)
        elif isinstance(event, (events.MouseScrollDown, events.MouseScrollUp)):
            down = isinstance(event, events.MouseScrollDown)
            self.navigator.pane.scroll(_WHEEL_LINES if down else -_WHEEL_LINES)
        else:
            await super().on_event(event)
            return
        self._paint()

    def on_click(self, event: events.Click) -> None:
        x, y = int(event.screen_x), int(event.screen_y)
        if self._question:
            return
        if y == self.size.height - 1:
            key, self._offer = self._keys_line().key_at(x), None
            if key:
                key.run()
        elif y == 1 and (tab := self._top.tab_at(x)):
            self._commands.show_tab(tab)
        elif 2 <= y < self.size.height - 2:
            self.navigator.pane.click_boxes(x, y - 2, double=event.chain > 1)
        self._paint()

    # What panes may ask for; see pane.Host.

    def open(self, pane: Pane) -> None:
        self.navigator.stack.append(pane)

    def back(self) -> None:
        # With no profile open, nothing is under the list of files.
        if self.session.loaded or len(self.navigator.stack) > 1:
            del self.navigator.stack[-1:]

    def show_tab(self, tab: str) -> Pane:
        self.navigator.show(tab)
        return self.navigator.pane

    def follow(self, profile: Profile, link: object) -> None:
        if isinstance(link, LayerLink):
            indexes = profile.layers["index"].to_list()
            self.open(LayerPane(self, profile, indexes, profile.position(link.index)))
        elif isinstance(link, BufferLink):
            self.open(BufferPane(self, profile, [link.number], 0))

    def say(self, message: str, *, error: bool = False) -> None:
        self._message = Text(printable(message), style.BAD if error else style.GOOD)

    def ask(self, question: Question) -> None:
        self._question = question
        self._prompt.display, self._footer.display = True, False
        self._prompt.pose(question)

    def offer(self, question: str, choices: Sequence[Key]) -> None:
        self._offer = (question, choices)

    def _press(self, event: events.Key) -> None:
        self._message = Text()
        name = event.character if event.is_printable and event.key != "space" else event.key
        if name in ("ctrl+c", "ctrl+q"):
            self.exit()
        elif name == "ctrl+z":
            self.action_suspend_process()
        elif self._question and name in ("enter", "escape"):
            self._answer(self._question, accepted=name == "enter")
        elif self._question and name not in ("up", "down", "pageup", "pagedown"):
            self._type(event)
        else:
            keys = self._offer[1] if self._offer else self._keys()
            self._offer = None
            if key := next((key for key in keys if name in key.names.split()), None):
                key.run()

    def _type(self, event: events.Key | events.Paste) -> None:
        if self._question:
            self._prompt.edit(event)
            if self._question.change:
                self._question.change(self._prompt.value)

    def _answer(self, question: Question, *, accepted: bool) -> None:
        self._question = None
        self._prompt.display, self._footer.display = False, True
        if accepted:
            question.accept(self._prompt.value)
        elif question.cancel:
            question.cancel()
        elif question.change:
            question.change(question.value)

    def _keys(self) -> list[Key]:
        return merged(self.navigator.pane.bindings(), self._commands.bindings(), self._last_keys())

    def _last_keys(self) -> list[Key]:
        return [
            bind("back", self.navigator.pane.escape),
            bind("palette", self._palette, "More"),
            bind("help", self._help),
            bind("quit", self.exit),
        ]

    def _palette(self) -> None:
        from .panes.palette import PalettePane

        palette = PalettePane(self, self._keys() + self._commands.measure_keys())
        self.open(palette)
        self.ask(palette.question())

    def _help(self) -> None:
        from .panes.help import HelpPane

        pane, everywhere = self.navigator.pane, self._commands.bindings() + self._last_keys()
        self.open(HelpPane(self, pane.bindings(), everywhere, pane.explained_columns()))

    def _keys_line(self) -> Footer:
        width, navigator = self.size.width, self.navigator
        if self._offer:
            cancel = Key("escape", lambda: None, "Cancel")
            return Footer(self._offer[1], [cancel], width, signs=self._signs, lead=self._offer[0])
        back, palette, ask_help, leave = self._last_keys()
        own = [key for key in navigator.pane.bindings() if key.in_footer]
        export = [key for key in own if key.id == "export"]
        everywhere = [key for key in self._commands.bindings() if key.in_footer]
        keys = merged(own[:_LEADING_KEYS], export, everywhere, own)
        is_drilled = len(navigator.stack) > (not self.session.loaded) and not navigator.profile_list
        last = [back, palette, ask_help] if is_drilled else [palette, ask_help, leave]
        return Footer(keys, last, width, signs=self._signs)

    def _show_view(self, view: str) -> None:
        """A tab, or `Profiles` for the list of them."""
        self.navigator.show("Overview" if view == "Profiles" else view)
        if view == "Profiles":
            self._commands.list_profiles()

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        from .versions import open_more, update

        self._snapshot = None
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
        if result.message or snapshot.is_asked:
            self.say(result.message, error=result.is_bad)

    def _paint(self) -> None:
        if self._snapshot and not (self._question or self._offer):
            self._show_snapshot(self._snapshot)
        width, height = self.size
        if width < _MIN_WIDTH or height < _MIN_HEIGHT:
            self._header.show([Text(f"Needs {_MIN_WIDTH}x{_MIN_HEIGHT}. q quits.")])
            for widget in (self._body, self._status, self._footer):
                widget.show([])
            return
        pane, body_height = self.navigator.pane, height - _CHROME_LINES
        lines = pane.draw_boxes(width, body_height)
        self._header.show(self._top.lines(width))
        self._body.show(lines[: body_height - 1])
        last_line = lines[-1] if len(lines) == body_height else Text(" " * width)
        self._status.show([self._with_status(last_line, pane)])
        self._footer.show([self._keys_line().line()])

    def _with_status(self, line: Text, pane: Pane) -> Text:
        if self._message:
            status, hint = Text(cut(self._message.plain, len(line) - 4), self._message.style), ""
        else:
            status, hint = pane.status()
        if not hint and self.reloader and self.reloader.is_watching:
            hint = "watching"
        return with_labels(line, spaced(status), spaced(Text(hint, style.QUIET)))
