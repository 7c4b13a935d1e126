"""Let Textual take over a screen that is already drawn."""

from textual.driver import Driver
from textual.drivers.linux_driver import LinuxDriver

from .terminal import ENTER_SCREEN, HeldTerminal


def driver_after(terminal: HeldTerminal) -> type[Driver]:
    class TakingOver(LinuxDriver):
        def start_application_mode(self) -> None:
            super().start_application_mode()
            # What Ctrl+Z and the end go back to.
            self.attrs_before = terminal.settings or self.attrs_before

        def write(self, data: str) -> None:
            # Entering the screen again would wipe it.
            if data == ENTER_SCREEN and terminal.is_shown:
                terminal.is_shown = False
            else:
                super().write(data)

    return TakingOver
