"""The Textual app: it hands each key to the workspace, and paints what that draws."""

import asyncio
import gc
import sys
from functools import cached_property
from typing import TYPE_CHECKING, cast

from textual import events
from textual.app import App, ComposeResult
from textual.driver import Driver
from textual.message import Message
from textual.signal import Signal
from textual.widget import Widget

from .lines import Lines
from .pane import Question
from .reloading import Snapshot
from .terminal import WIPE_SCREEN
from .workspace import Screenful, Workspace

if TYPE_CHECKING:
    from .prompt import Prompt

_WHEEL_LINES = 3
_HELD_KEYS = ("up", "down", "j", "k")


class Reloaded(Message):
    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__()
        self.snapshot = snapshot


class Reloading(Message):
    pass


class Explorer(App[None], inherit_bindings=False):
    CSS_PATH = "edgetui.tcss"
    TITLE = "edgetui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    AUTO_FOCUS = None

    def __init__(self, workspace: Workspace, driver: type[Driver] | None = None) -> None:
        super().__init__(driver_class=driver, ansi_color=True)
        self.theme = "ansi-dark"
        self.workspace = workspace
        self._parts = [Lines(name, ascii_only=workspace.ascii_only) for name in Screenful._fields]
        #: Textual sends a changed line from the nearest edge of a widget. This one, which is never
        #: seen, ends where a panel starts, so that a change there leaves the table alone.
        self._seam = Widget(id="seam")
        self._is_paint_queued = False
        #: The question that the prompt shows.
        self._posed: Question | None = None

    def compose(self) -> ComposeResult:
        yield self._seam
        yield from self._parts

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
        if self.workspace.reloader:
            self.workspace.reloader.start(
                lambda snapshot: self.post_message(Reloaded(snapshot)),
                lambda: self.post_message(Reloading()),
            )

    def on_unmount(self) -> None:
        if self.workspace.reloader:
            self.workspace.reloader.stop()

    def exit_soon(self, code: int) -> None:
        """For a signal handler, which may interrupt the app anywhere."""
        try:
            asyncio.get_running_loop().call_soon_threadsafe(lambda: self.exit(return_code=code))
        except RuntimeError:
            sys.exit(code)

    def on_ready(self) -> None:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()

    def on_reloading(self) -> None:
        if self.workspace.reloader:
            self.workspace.say(self.workspace.reloader.busy_message)
            self._paint()

    def on_reloaded(self, message: Reloaded) -> None:
        self.workspace.snapshot = message.snapshot
        self._paint()

    def on_resize(self) -> None:
        self.call_later(self._paint)

    async def on_event(self, event: events.Event) -> None:
        """Handle input in the order in which it came, before Textual routes it by focus."""
        if not isinstance(event, (events.InputEvent, events.Paste)):
            await super().on_event(event)
            return
        if getattr(event, "key", "") not in _HELD_KEYS:
            # What another key does can depend on what is drawn.
            self.paint_if_queued()
        if isinstance(event, events.Key):
            self._press(event)
            if event.key in _HELD_KEYS and not self.workspace.question:
                self._paint_after_queue()
                return
        elif isinstance(event, events.Paste):
            self._type(event)
        elif isinstance(event, (events.MouseScrollDown, events.MouseScrollUp)):
            down = isinstance(event, events.MouseScrollDown)
            self.workspace.navigator.pane.scroll(_WHEEL_LINES if down else -_WHEEL_LINES)
        else:
            await super().on_event(event)
            return
        self._paint()

    def on_click(self, event: events.Click) -> None:
        x, y = int(event.screen_x), int(event.screen_y)
        self.workspace.click(x, y, self.size, double=event.chain > 1)
        self._paint()

    def _press(self, event: events.Key) -> None:
        workspace, question = self.workspace, self.workspace.question
        workspace.say("")
        name = event.character if event.is_printable and event.key != "space" else event.key
        # The terminal makes a line feed of an Enter that is typed before the program has started.
        name = "enter" if name == "ctrl+j" else name
        if name in ("ctrl+c", "ctrl+q"):
            workspace.close()
        elif name == "ctrl+l":
            workspace.redraw()
        elif name == "ctrl+z":
            self.action_suspend_process()
        elif question and name in ("enter", "escape"):
            self._pose(None)
            workspace.answer(question, self._prompt.value if name == "enter" else None)
        elif question and name not in ("up", "down", "pageup", "pagedown"):
            self._type(event)
        else:
            workspace.press(name)

    def _type(self, event: events.Key | events.Paste) -> None:
        if question := self.workspace.question:
            self._prompt.edit(event)
            if question.change:
                question.change(self._prompt.value)

    def _pose(self, question: Question | None) -> None:
        self._posed = question
        self._prompt.display, self._parts[-1].display = question is not None, question is None
        if question:
            self._prompt.pose(question)

    def _redraw(self) -> None:
        """Another program's text can stand beyond the part of the terminal that is drawn on."""
        if self._driver:
            self._driver.write(WIPE_SCREEN)
        self.screen.refresh()

    def _paint_after_queue(self) -> None:
        """Of a burst of moves, only the last is shown."""
        if not self._is_paint_queued:
            self._is_paint_queued = self.call_later(self.paint_if_queued)

    def paint_if_queued(self) -> None:
        if self._is_paint_queued:
            self._paint()

    def _paint(self) -> None:
        workspace, self._is_paint_queued = self.workspace, False
        if workspace.is_closed:
            self.exit()
            return
        if workspace.copied is not None:
            self.copy_to_clipboard(workspace.copied)
            workspace.copied = None
        if workspace.needs_redraw:
            workspace.needs_redraw = False
            self._redraw()
        if workspace.question is not self._posed:
            self._pose(workspace.question)
        for part, lines in zip(self._parts, workspace.draw(*self.size), strict=True):
            part.show(lines)
        self._seam.styles.width = workspace.navigator.pane.panel_x
