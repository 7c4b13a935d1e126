"""Show the first screen, and then load Textual behind it."""

import os
import sys
from collections.abc import Callable

from rich.console import Console
from rich.segment import Segments
from rich.text import Text

from ..views import style
from .segments import segments_of
from .terminal import HeldTerminal, attach_keyboard, exit_on_hangup, on_termination, terminal_size
from .workspace import Workspace


def explore(
    workspace: Workspace,
    terminal: HeldTerminal,
    tidy_up: Callable[[], object] = tuple,
    *,
    mouse: bool = True,
) -> int:
    """Run the explorer until it is closed. `tidy_up` is called if the terminal hangs up."""
    attach_keyboard()
    exit_on_hangup(tidy_up)
    is_plain = style.is_plain_terminal()
    if is_plain:
        # Rich and Textual both go by this.
        os.environ["NO_COLOR"] = "1"
    if sys.platform == "win32":
        driver = None
    else:
        terminal.show(_first_screen(workspace))
        from .handover import driver_after

        driver = driver_after(terminal, is_plain=is_plain)
    from .app import Explorer

    app = Explorer(workspace, driver)
    on_termination(app.exit_soon)
    # Without a size, Textual's first frame on a console of size zero has 25 rows.
    app.run(mouse=mouse and not is_plain, size=terminal_size())
    return app.return_code or 0


def _first_screen(workspace: Workspace) -> list[str]:
    width, height = terminal_size()
    header, body, status, footer = workspace.draw(width, height)
    gap = [Text()] * (height - sum(map(len, (header, body, status, footer))))
    console = Console(force_terminal=True, width=width)
    lines: list[str] = []
    for line in (*header, *body, *gap, *status, *footer):
        with console.capture() as captured:
            console.print(Segments(segments_of(line, console, ascii_only=workspace.ascii_only)))
        lines.append(captured.get())
    return lines
