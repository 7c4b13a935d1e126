"""Open the installed explorer without a terminal, which needs its style sheet and every pane."""

import asyncio

from edgetui.parsers import load
from edgetui.sample_logs import demo_files
from edgetui.tui import Explorer, Session


async def main() -> None:
    app = Explorer(Session(load(*demo_files())))
    async with app.run_test() as pilot:
        await pilot.press("2", "/", "x", "escape", "|", "4", "5", "6")
        assert app.navigator.tab == "Compare"


asyncio.run(main())
