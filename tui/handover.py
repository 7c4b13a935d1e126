"""Let Textual take over a screen that is already drawn."""

import re

from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver

from .terminal import ENTER_SCREEN, HeldTerminal

#: Reports of every move of the mouse. Nothing here follows it, and they fill a slow link.
_MOUSE_MOVES = "\x1b[?1003h"
#: Queries and keyboard modes of later terminals, of which a VT100 can print the end.
_BEYOND_VT100 = re.compile(r"\x1b\[(?:\?\d+\$p|[<>]\d*u|\?(?:1004|2004)[hl])")


def driver_after(terminal: HeldTerminal, *, is_plain: bool) -> type[Driver]:
    class TakingOver(LinuxDriver):
        def start_application_mode(self) -> None:
            super().start_application_mode()
            # What Ctrl+Z and the end go back to.
            self.attrs_before = terminal.settings or self.attrs_before

        def write(self, data: str) -> None:
            # Entering the screen again would wipe it.
            if data == ENTER_SCREEN and terminal.is_shown:
                terminal.is_shown = False
            elif data != _MOUSE_MOVES and not (is_plain and _BEYOND_VT100.fullmatch(data)):
                super().write(data)

    return TakingOver
