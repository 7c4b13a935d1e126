"""The page of `plan precision`."""

from rich.text import Text

from ....analysis.plans import PrecisionPlan
from ....model import Profile
from ....model.units import counted, short
from ... import style
from ...cells import wrapped
from ...tables.layers import cost_words
from ..page import LayerLink, Row, rows
from .parts import section, snippet_rows


def precision_rows(profile: Profile, plan: PrecisionPlan, width: int) -> list[Row]:
    page = section("Cause" if len(plan.causes) == 1 else "Causes", width) if plan.causes else []
    for cause in plan.causes:
        link = None if cause.layer is None else LayerLink(cause.layer, cause.message)
        page += rows(wrapped(cause.message, width, Text("- ", style.QUIET)), link)
        page += rows(wrapped(cause.advice, width, "  ") if cause.advice else [])
    if not plan.keep:
        return page
    page += section("Keep in higher precision", width)
    if plan.cost_pct is not None:
        share = f"{short(plan.cost_pct, 'percent')} of the {cost_words(profile)}"
        text = f"This makes {counted(len(plan.layers), 'layer')} slower, now {share}."
        page += rows(wrapped(text, width))
    for snippet in plan.snippets:
        page += snippet_rows(snippet, width)
    return page + rows(Text(name, style.ACCENT) for name in plan.keep if not plan.snippets)
