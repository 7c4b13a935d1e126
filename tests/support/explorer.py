"""Drive the real app through Textual's pilot, and read what is on the screen."""

import re
from contextlib import asynccontextmanager

from textual import events

from edgetui.model import Profile
from edgetui.parsers import load_each
from edgetui.parsers.chips import find_chip
from edgetui.tui.app import Explorer
from edgetui.tui.opening import show_pair
from edgetui.tui.session import Session
from edgetui.tui.workspace import Workspace

_BETWEEN_PANES = re.compile("[│║][│║]|[┐╗][┌╔]|[┘╝][└╚]")


def _without_border(line):
    return line.strip("│║┌┐└┘├┤╔╗╚╝─═").rstrip(" ▐")


def _words(line):
    return [word for word in line.split() if word.strip("━╸╺▐│·")]


def _key_event(key):
    if key in ("space", " "):
        return events.Key("space", " ")
    return events.Key(key, key if len(key) == 1 else None)


class Screen:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        """The pilot's own `press` sleeps until the processor is idle, which is slow and unsure."""
        for key in keys:
            self.app.post_message(_key_event(key))
            await self.settle()

    async def settle(self):
        """Let the messages of a key be handled, then those of its painting, then of the layout."""
        for _ in range(3):
            await self.pilot.pause(0)

    async def type(self, text):
        await self.press(*text)

    async def command(self, name):
        """Run an action from the palette."""
        await self.burst(":", *name, "enter")
        await self.settle()

    async def burst(self, *keys):
        """Send keys with no pause between them, as a paste or a slow link does."""
        for key in keys:
            await self.app.on_event(_key_event(key))
        self.app.paint_if_queued()

    def part(self, name):
        widget = self.app.query_one(f"#{name}")
        return [widget.render_line(y).text.rstrip() for y in range(widget.size.height)]

    @property
    def lines(self):
        return [line for name in ("header", "body", "status", "footer") for line in self.part(name)]

    @property
    def text(self):
        return "\n".join(self.lines)

    @property
    def prose(self):
        """The screen as one line, for sentences that wrap. The left pane comes before the right."""
        parts = (
            *self.part("header"),
            *self.side(0),
            *self.side(1),
            self.status,
            *self.part("footer"),
        )
        return re.sub(r"\s+", " ", " ".join(parts))

    def side(self, number):
        """The lines of the left or the right pane, without the borders."""
        halves = (_BETWEEN_PANES.split(line, maxsplit=1) for line in self.part("body"))
        return [_without_border(both[number]) for both in halves if len(both) > number]

    @property
    def body(self):
        """The lines inside the border of the only pane."""
        return self.side(0)[1:]

    @property
    def status(self):
        return re.sub(r"\s*[─═┘└╝╚]+\s*", "  ", self.part("status")[0]).strip()

    def rows(self, heading, side=0):
        """The words of each table row under the line that holds `heading`."""
        body = self.side(side)
        start = next(n for n, line in enumerate(body) if heading in line) + 1
        return [row for row in map(_words, body[start:]) if row]

    @property
    def cursor_row(self):
        """The text that is shown in reverse video at the foot of the body."""
        body = self.app.query_one("#body")
        strips = (body.render_line(y) for y in range(body.size.height))
        texts = ["".join(s.text for s in strip if s.style and s.style.reverse) for strip in strips]
        return _words([text for text in texts if text][-1])


@asynccontextmanager
async def explorer(*sources, size=(80, 24), split=False, **options):
    """The app on some paths, or on profiles that a test has built."""
    if isinstance(sources[0], Profile):
        session = Session(sources)
    else:
        loaded = load_each([str(source) for source in sources])
        assert loaded.errors == []
        session = Session(loaded.profiles, loaded.paths)
    if split:
        show_pair(session, 0, 1)
    async with Explorer(Workspace(session, find_chip=find_chip, **options)).run_test(
        size=size
    ) as pilot:
        screen = Screen(pilot)
        await screen.settle()
        yield screen
