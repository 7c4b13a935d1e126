"""The Textual app: it hands each key to the pane in view, and paints what that pane draws."""

import gc
from collections.abc import Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, cast

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.message import Message
from textual.signal import Signal

from ..analysis.runs import has_statistic
from ..model import STATISTICS, Profile
from ..model.names import printable
from ..views import style
from ..views.cells import cut
from ..views.pages.page import BufferLink, LayerLink
from .footer import Footer
from .lines import Lines
from .navigator import TABS, Navigator
from .pane import Key, Pane, Question
from .panes.details import BufferPane, LayerPane
from .panes.help import HelpPane
from .panes.profiles import ProfilesPane
from .reloading import Reloader, Snapshot
from .session import Session

if TYPE_CHECKING:
    from .panes.graph import GraphPane
    from .panes.memory import MemoryPane
    from .prompt import Prompt

_CHROME_LINES = 4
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
        self.session = session
        self.navigator = Navigator(self, "Overview" if tab == "Profiles" else tab)
        if tab == "Profiles":
            self._list_profiles()
        self._reloader = reloader
        #: What the files hold now, while a question on screen keeps it from being shown.
        self._snapshot: Snapshot | None = None
        self._takes_damage = False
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
        if self._reloader:
            self._reloader.start(lambda snapshot: self.post_message(Reloaded(snapshot)))

    def on_unmount(self) -> None:
        if self._reloader:
            self._reloader.stop()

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
                key.action()
        elif y == 1 and (tab := self.navigator.tab_at(x)):
            self.show_tab(tab)
        elif 2 <= y < self.size.height - 2:
            self.navigator.pane.click(x, y - 2, double=event.chain > 1)
        self._paint()

    # What panes may ask for; see pane.Host.

    def open(self, pane: Pane) -> None:
        self.navigator.stack.append(pane)

    def back(self) -> None:
        del self.navigator.stack[-1:]

    def show_tab(self, tab: str) -> Pane | None:
        if self.navigator.show(tab):
            return self.navigator.pane
        self.say(self.navigator.why_not(tab))
        return None

    def follow(self, profile: Profile, link: object) -> None:
        if isinstance(link, LayerLink):
            indexes = profile.layers["index"].to_list()
            self.open(LayerPane(self, profile, indexes, profile.position(link.index)))
        elif isinstance(link, BufferLink):
            self.open(BufferPane(self, profile, [link.number], 0))

    def show_buffer(self, number: int) -> None:
        if memory := self.show_tab("Memory"):
            cast("MemoryPane", memory).show_buffer(number)

    def show_in_graph(self, index: int) -> None:
        if graph := self.show_tab("Graph"):
            cast("GraphPane", graph).show_layer(index)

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
            keys = (
                self._offer[1] if self._offer else self.navigator.pane.keys() + self._global_keys()
            )
            self._offer = None
            if key := next((key for key in keys if name in key.names.split()), None):
                key.action()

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
        elif question.change:
            question.change(question.value)

    def _global_keys(self) -> list[Key]:
        navigator, several = self.navigator, len(self.session.loaded) > 1
        has_runs = self.session.profile.has("time_median_us") and not navigator.stack
        return [
            Key(
                "p",
                self._list_profiles,
                "list the profiles, and pick A and B",
                "Profiles" if several else "",
            ),
            Key(
                "S",
                self._next_statistic,
                "mean, median, min or p90 of the runs",
                "Stat" if has_runs else "",
            ),
            Key("W", self._save, "save the profiles whole, as an .edgetui file"),
            Key("r", self._reload, "read the files again"),
            Key(
                "R", lambda: self._reload(takes_damage=True), "the same, also if one is now damaged"
            ),
            Key("<", lambda: navigator.step_profile(-1), "the previous profile; in Compare, as B"),
            Key(">", lambda: navigator.step_profile(1), "the next profile"),
            *(Key(str(n), partial(self.show_tab, tab)) for n, tab in enumerate(TABS, 1)),
            Key(
                "escape", navigator.pane.escape, "clear the filter, or go back; never quits", "Back"
            ),
            Key("?", self._help, "this help", "Help"),
            Key("q", self.exit, "quit; so does Ctrl+C, and Ctrl+Z suspends", "Quit"),
        ]

    def _save(self) -> None:
        from .exporting import save_session

        save_session(self)

    def _list_profiles(self) -> None:
        self.open(ProfilesPane(self, self.navigator.choose_profile))

    def _help(self) -> None:
        self.open(HelpPane(self, self.navigator.pane.keys(), self._global_keys()))

    def _keys_line(self) -> Footer:
        width = self.size.width
        if self._offer:
            cancel = Key("escape", lambda: None, label="Cancel")
            return Footer(self._offer[1], [cancel], width, signs=self._signs, lead=self._offer[0])
        profiles, statistic, *_, back, ask_help, leave = self._global_keys()
        keys, drilled = (
            self.navigator.pane.keys(),
            bool(self.navigator.stack) and not self.navigator.is_on_list,
        )
        # Of the less used keys, the list of profiles is the last to lose its place.
        at = next((n for n, key in enumerate(keys) if key.names == "v"), len(keys))
        keys[at:at] = [] if self.navigator.stack else [statistic, profiles]
        return Footer(
            keys, [back, ask_help] if drilled else [ask_help, leave], width, signs=self._signs
        )

    def _reload(self, *, takes_damage: bool = False) -> None:
        if self._reloader is None:
            self.say("A pipe cannot be read again. Save the report as a file.", error=True)
            return
        self._takes_damage = takes_damage
        self._reloader.ask()
        self.say("Reading…")

    def _show_snapshot(self, snapshot: Snapshot) -> None:
        from .versions import update

        with self.navigator.keeping_place():
            result = update(self.session, snapshot, takes_damage=self._takes_damage)
        self._snapshot, self._takes_damage = None, False
        self.say(result.message, error=result.is_bad)

    def _next_statistic(self) -> None:
        session = self.session
        shown = session.sides if self.navigator.tab == "Compare" else [session.profile]
        offered = [one for one in STATISTICS if all(has_statistic(p, one) for p in shown)]
        if len(offered) == 1:
            self.say("A median or a minimum needs several runs, and here is one figure per layer.")
            return
        with self.navigator.keeping_place():
            session.statistic = offered[(offered.index(shown[0].statistic) + 1) % len(offered)]
        self.say(f"Times are each layer's {session.statistic}.")

    def _paint(self) -> None:
        if self._snapshot and not (self._question or self._offer):
            self._show_snapshot(self._snapshot)
        width, height = self.size
        if width < _MIN_WIDTH or height < _MIN_HEIGHT:
            self._header.show([Text(f"Needs {_MIN_WIDTH}x{_MIN_HEIGHT}. q quits.")])
            for widget in (self._body, self._status, self._footer):
                widget.show([])
            return
        pane = self.navigator.pane
        self._header.show(self.navigator.header(width))
        self._body.show(pane.draw(width, height - _CHROME_LINES))
        line, hint = (
            (Text(cut(self._message.plain, width - 2), self._message.style), "")
            if self._message
            else pane.status()
        )
        if not hint and self._reloader and self._reloader.is_watching:
            hint = "watching"
        gap = width - line.cell_len - len(hint) - 2
        aside = (" " * gap + hint, style.QUIET) if gap > 1 and hint else ""
        self._status.show([Text.assemble(" ", line, aside)])
        self._footer.show([self._keys_line().line()])
