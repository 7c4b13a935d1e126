"""The list of loaded profiles, where A and B are picked."""

from collections.abc import Callable
from typing import Any

import polars as pl
from rich.text import Text

from ...views.profile_tables import profiles_table
from ..pane import Host, Key
from .table import TablePane


class ProfilesPane(TablePane):
    title = "Profiles"
    enter_label = "Open"

    def __init__(self, host: Host, choose: Callable[[int], None]) -> None:
        super().__init__(host, profiles_table(host.session.profiles), "edgetui")
        self._choose = choose
        self._picked: set[int] = set()
        self._label_sides()
        self.grid.cursor = host.session.current

    def enter(self, row: dict[str, Any]) -> None:
        self._choose(row["number"] - 1)

    def own_keys(self) -> list[Key]:
        picks = [
            Key("a", lambda: self._pick(0), "make this profile side A of the comparison", "Pick A"),
            Key("b", lambda: self._pick(1), "make it side B; picking both compares them", "Pick B"),
        ]
        return [*(picks if len(self.host.session.profiles) > 1 else ()), Key("p", self.host.back)]

    def status(self) -> tuple[Text, str]:
        line, hint = super().status()
        return line, hint or ("6 compares A and B" if len(self.host.session.profiles) > 1 else "")

    def _pick(self, side: int) -> None:
        if row := self.grid.current:
            self.host.session.pick(side, row["number"] - 1)
            self._picked.add(side)
            self._label_sides()
            if len(self._picked) == 2:
                self.host.show_tab("Compare")

    def _label_sides(self) -> None:
        session = self.host.session
        if len(session.profiles) > 1:
            sides = {position + 1: side for position, side in zip(session.pair, "AB", strict=True)}
            side = pl.col("number").replace_strict(sides, default=" ")
            self.grid.update(pl.format("{} {}", side, "number").alias("_show_number"))
