"""How near the outputs are to the float model's, where the report says."""

from rich.text import Text

from ...analysis.accuracy import (
    COLLAPSE_COSINE,
    harmed_outputs,
    has_measured_outputs,
    output_harm,
    worst_outputs_first,
)
from ...model import OutputCosine, Profile
from ...model.units import counted, short
from .. import style
from ..cells import cut, pad
from ..names import NameShortener

_LISTED_OUTPUTS, _NAME_CELLS = 4, 32
_HEADINGS = ("Mean cosine", "Worst sample", "Top-1 agrees")
_FIGURE_CELLS = 14


def output_look(output: OutputCosine) -> str:
    if output.cosine < COLLAPSE_COSINE:
        return style.BAD
    return style.CAUTION if output_harm(output) else style.GOOD


def output_lines(profile: Profile, width: int) -> list[Text]:
    """A small table, with the worst output first."""
    if not profile.outputs:
        return []
    outputs = worst_outputs_first(profile.outputs)
    listed, others = outputs[:_LISTED_OUTPUTS], outputs[_LISTED_OUTPUTS:]
    headings = _HEADINGS if any(one.top1_pct is not None for one in listed) else _HEADINGS[:2]
    headings = headings if has_measured_outputs(profile) else ("Cosine",)
    longest = max(len(name) for name in ("Output", *(one.name for one in listed)))
    cells = max(min(longest, _NAME_CELLS, width - len(headings) * _FIGURE_CELLS), 6)
    names = NameShortener(one.name for one in outputs)
    figures = "".join(one.rjust(_FIGURE_CELLS) for one in headings)
    lines = [Text(pad("Output", cells) + figures, style.QUIET)]
    for one in listed:
        top1 = "" if one.top1_pct is None else short(one.top1_pct, "percent")
        texts = short(one.cosine, "cosine"), short(one.worst_cosine or 0, "cosine"), top1
        figures = "".join(text.rjust(_FIGURE_CELLS) for text in texts[: len(headings)]).rstrip()
        name = pad(names.shorten(one.name, cells), cells)
        lines.append(Text.assemble((name, "bold"), (figures, output_look(one))))
    if others:
        lowest = short(min(one.cosine for one in others), "cosine")
        text = f"{counted(len(others), 'more output')}, with a cosine of {lowest} or more"
        lines.append(Text(cut(text, width), style.QUIET))
    return lines


def harm_text(side: str, profile: Profile) -> Text:
    """One sentence on the worst output of a side; empty if all are good."""
    harmed = harmed_outputs(profile) if has_measured_outputs(profile) else []
    if profile.invalid_outputs:
        name = cut(profile.invalid_outputs[0], _NAME_CELLS)
        lead = f"{side} is broken", f"bold {style.BAD}"
        return Text.assemble(lead, f": its output {name} has nan or inf.")
    if not harmed:
        return Text()
    worst = harmed[0]
    lead = f"{side} is inexact", f"bold {output_look(worst)}"
    return Text.assemble(
        lead, f": its output {cut(worst.name, _NAME_CELLS)} has {output_harm(worst)}."
    )
