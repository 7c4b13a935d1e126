"""What a report says of the whole model, with exact figures."""

from rich.text import Text

from ...model import Profile
from ...views.pages.facts import (
    blind_spot_lines,
    fact_lines,
    left_out_lines,
    memory_lines,
    total_lines,
)
from ...views.pages.page import Row, heading, rows
from ...views.pages.provenance import file_lines
from ..actions import Key, bind_quietly
from ..pane import Host, Pane
from .page import MAX_PAGE_WIDTH, PagePane


class FactsPane(PagePane):
    title = "Facts"

    def __init__(self, host: Host, profile: Profile) -> None:
        super().__init__(host)
        self._profile = profile

    def build(self, width: int, height: int) -> list[Row]:
        profile, width = self._profile, min(width, MAX_PAGE_WIDTH)
        memory = memory_lines(profile, width)
        sections = (
            total_lines(profile, width),
            [heading("Memory", width), *memory] if memory else [],
            fact_lines(profile, width),
            file_lines(profile, width),
            left_out_lines(profile, width),
            blind_spot_lines(profile, width),
        )
        return rows(line for section in sections if section for line in (Text(), *section))[1:]

    def bindings(self) -> list[Key]:
        return [bind_quietly("facts", self.host.back, help="close the facts"), *super().bindings()]

    def reopened(self, profile: Profile) -> Pane:
        return FactsPane(self.host, profile)
