"""A tab that has nothing to show, and how to get something."""

from collections.abc import Sequence

from rich.text import Text

from ...analysis.accuracy import has_measured_outputs
from ...model import Profile
from ...model.names import printable
from ...views import style
from ...views.cells import wrapped
from ...views.charts.gauge import gauge_lines
from ...views.pages.outputs import output_lines
from ...views.pages.page import Row, rows
from ..actions import Key, bind
from ..pane import Host
from ..questions import ask_budget
from .page import PagePane

#: For each tab: what is missing, the topic of the toolchain's advice, and the advice without one.
_MISSING = {
    "Groups": ("ops, modules or units to add the layers up by", "", "Add the model: --model FILE"),
    "Memory": ("memory plan, which says where each buffer lies and when", "memory plan", ""),
    "Accuracy": ("cosine for each layer", "accuracy", ""),
    "Graph": (
        "edges, which say what feeds each layer",
        "",
        "Open the .onnx or .tflite file too: F here, or --model FILE at the start.",
    ),
}
_MAX_WIDTH = 90


class EmptyPane(PagePane):
    def __init__(self, host: Host, profile: Profile, tab: str, others: list[str]) -> None:
        """`others` are the names of the open profiles that do have the data."""
        super().__init__(host)
        self._profile, self.title, self._others = profile, tab, others

    def build(self, width: int, height: int) -> list[Row]:
        gauges = gauge_lines(self._profile, width) if self.title == "Memory" else []
        gauges += output_lines(self._profile, width) if self.title == "Accuracy" else []
        return rows([Text(), *gauges] if gauges else []) + _spaced_rows(self._paragraphs(), width)

    def bindings(self) -> list[Key]:
        has_totals = self.title == "Memory" and (self._profile.ram or self._profile.flash)
        budget = [bind("budget", lambda: ask_budget(self.host))] if has_totals else []
        return budget + super().bindings()

    def _paragraphs(self) -> list[Text | str]:
        if self.title == "Compare":
            return [
                Text("A comparison needs two profiles.", style.HEADING),
                "F opens another file. At the start, name both: edgetui A B",
            ]
        if self.title == "Accuracy" and has_measured_outputs(self._profile):
            return [Text("Only the outputs of this build were compared.", style.QUIET)]
        what, topic, how = _MISSING[self.title]
        traits = self._profile.traits
        paragraphs: list[Text | str] = [Text(f"This report has no {what}.", style.HEADING)]
        if command := traits.how_to_get.get(topic):
            paragraphs += ["To get it:", Text(command, style.ACCENT)]
            if "edgetui run" not in command:
                paragraphs.append("Then F opens the new file.")
        else:
            paragraphs.append(how or f"No {traits.label} report that edgetui can read has one.")
        if self._others:
            paragraphs.append(f"{self._others[0]} has it; p lists the profiles.")
        return paragraphs


class WaitingPane(PagePane):
    title = "Waiting for a report"

    def __init__(self, host: Host, folders: Sequence[str]) -> None:
        super().__init__(host)
        self._folders = printable(", ".join(folders))

    def build(self, width: int, height: int) -> list[Row]:
        paragraphs = (
            Text(f"There is no report in {self._folders} yet.", style.HEADING),
            "The first one opens here as soon as it is written.",
        )
        return _spaced_rows(paragraphs, width)


def _spaced_rows(paragraphs: Sequence[Text | str], width: int) -> list[Row]:
    width = min(width, _MAX_WIDTH)
    return rows([line for text in paragraphs for line in (Text(), *wrapped(text, width))])
