"""Open the installed explorer without a terminal, which needs its style sheet and every pane."""

import asyncio

from edgetui.parsers import load
from edgetui.sample_logs import demo_files
from edgetui.tui.app import Explorer
from edgetui.tui.session import Session
from edgetui.tui.workspace import Workspace


async def main() -> None:
    app = Explorer(Workspace(Session(load(*demo_files()))))
    async with app.run_test() as pilot:
        await pilot.press("2", "/", "x", "escape", "|", "4", "5", "6")
        assert app.workspace.navigator.tab == "Compare"


asyncio.run(main())
