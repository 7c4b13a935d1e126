"""A plan as a page of text, and as JSON."""

from dataclasses import asdict

from rich.text import Text

from ....analysis.plans import CutPlan, FitPlan, Plan, PrecisionPlan, Snippet, SpeedPlan
from ....model import Profile
from ... import style
from ...cells import wrapped
from ...tables.plans import plan_tables
from ...writers.rows import json_document, to_lines
from ..page import Row, rows
from ..provenance import file_lines
from .cut import cut_rows
from .fit import fit_rows
from .parts import listed_section, section
from .precision import precision_rows
from .speed import speed_rows

__all__ = ["plan_json", "plan_name", "plan_page", "plan_snippets"]

_NAMES = {CutPlan: "cut", PrecisionPlan: "precision", FitPlan: "fit", SpeedPlan: "speed"}
_LISTED = 5
_OF_FLASH = (
    "budget_bytes",
    "fits",
    "fixed",
    "allowed_bytes",
    "needed_bytes",
    "over_bytes",
    "int8_bytes",
    "advice",
    "layers",
)


def plan_name(plan: Plan) -> str:
    return next(name for kind, name in _NAMES.items() if isinstance(plan, kind))


def plan_snippets(plan: Plan) -> list[Snippet]:
    if isinstance(plan, CutPlan):
        return [snippet for cut in plan.cuts for snippet in cut.snippets]
    return list(plan.snippets) if isinstance(plan, (PrecisionPlan, SpeedPlan, FitPlan)) else []


def plan_page(profile: Profile, plan: Plan, width: int, *, with_tables: bool = True) -> list[Row]:
    """The lines of a snippet are never wrapped, so they can be longer than the width."""
    body: list[Row] = []
    if isinstance(plan, CutPlan):
        body = cut_rows(profile, plan, width)
    elif isinstance(plan, PrecisionPlan):
        body = precision_rows(profile, plan, width)
    elif isinstance(plan, FitPlan):
        body = fit_rows(profile, plan, width)
        # The pages of the other plans have their answer without their lists of layers.
        tables = plan_tables(profile, plan) if with_tables else {}
        for title, table in tables.items():
            count = table.frame.height
            body += section(title, width, f"{_LISTED} of {count:,}" if count > _LISTED else "")
            body += rows(
                to_lines(table, table.frame.head(_LISTED), table.filled(table.lead), width)
            )
    elif isinstance(plan, SpeedPlan):
        body = speed_rows(profile, plan, width)
    joined = file_lines(profile, width)
    return [
        *rows(wrapped(Text(plan.verdict, style.HEADING), width)),
        *body,
        *listed_section("This plan needs", plan.needs, width),
        *listed_section("This plan assumes", plan.assumes, width),
        *rows([Text(), *joined] if joined else []),
    ]


def plan_json(profile: Profile, plan: Plan) -> str:
    files = [share.source for share in profile.provenance.files] or [profile.source]
    content = {"plan": plan_name(plan), "name": profile.name, "files": files, **asdict(plan)}
    if isinstance(plan, FitPlan):
        content["fixed"] = dict(plan.fixed)
        content["refusals"] = [one._asdict() for one in plan.refusals]
        if plan.flash:
            flash = asdict(plan.flash) | {"fixed": dict(plan.flash.fixed)}
            content["flash"] = {key: flash[key] for key in _OF_FLASH}
    return json_document(content)
