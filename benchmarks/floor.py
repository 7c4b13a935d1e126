"""The least that any tool on this stack can do: import polars and show one word in Textual."""

import gc

# As edgetui does, until its first screen is up.
gc.disable()

import polars
from textual.app import App, ComposeResult
from textual.widgets import Static


class Floor(App[None]):
    def compose(self) -> ComposeResult:
        yield Static(f"ready {polars.__version__}")


if __name__ == "__main__":
    Floor().run()
