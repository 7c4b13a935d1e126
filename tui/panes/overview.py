"""The Overview tab."""

from rich.text import Text

from ...analysis import Finding
from ...model import Profile
from ...views.pages.overview import overview_for_screen
from ...views.pages.page import LayerLink, Link, Row
from ..pane import Host, Key
from ..planning import finding_plan_keys
from .details import LayerPane
from .layers import FindingPane
from .page import PagePane


class OverviewPane(PagePane):
    def __init__(self, host: Host, profile: Profile) -> None:
        super().__init__(host)
        self._profile = profile

    def build(self, width: int, height: int) -> list[Row]:
        return overview_for_screen(self._profile, width, height)

    def status(self) -> tuple[Text, str]:
        is_finding = isinstance(self.selected, Finding)
        hint = "Enter opens the advice and the layers behind it" if is_finding else ""
        return Text(hint), super().status()[1]

    def keys(self) -> list[Key]:
        finding = self.selected
        plan = (
            finding_plan_keys(self.host, self._profile, finding)
            if isinstance(finding, Finding)
            else []
        )
        return (
            super().keys()
            + plan
            + [
                Key(
                    "e",
                    self._export,
                    "write this page as Markdown; or, as .csv, the findings",
                    "Export",
                )
            ]
        )

    def _export(self) -> None:
        from ..exporting import export_summary

        export_summary(self.host, self._profile)

    def follow(self, link: Link) -> None:
        if isinstance(link, Finding):
            self.host.open(FindingPane(self.host, self._profile, link))
        elif isinstance(link, LayerLink):
            links = (row.link for row in self.rows)
            listed = [
                one.index for one in links if isinstance(one, LayerLink) and one.why == link.why
            ]
            self.host.open(LayerPane(self.host, self._profile, listed, listed.index(link.index)))
