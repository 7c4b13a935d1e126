"""Budgets on one profile's own figures."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ...model import COLUMNS, Bounds, Profile, unit_class
from ...model.units import counted, exact
from ..accuracy import layer_number
from ..findings import SEVERITIES, Severity, findings
from ..layers import ranked_layers
from ..memory import budgeted_ram
from ..totals import count_layers, knows_placement, totals
from .verdict import (
    Status,
    Verdict,
    cost_column,
    rows_missing,
    status_of,
    unanswered,
    worst_layers,
)


def fallbacks(profile: Profile, limit: float) -> Verdict:
    fallen = profile.layers.filter("fallback")
    if not knows_placement(profile):
        return unanswered("max-fallbacks", f"{limit:g}", profile, "placement", "placement")
    figure = "layers on a slower unit than the accelerator"
    if set(map(unit_class, profile.layers["unit"].drop_nulls().unique())) == {"CPU"}:
        figure = "the whole model runs on the CPU, which is no fallback"
    figure += rows_missing(profile)
    count = count_layers(fallen)
    status = status_of(count > limit, incomplete=profile.partial)
    blame = worst_layers(fallen, cost_column(profile))
    return Verdict(
        "max-fallbacks", status, f"{limit:g}", str(count), figure, blame, value_number=count
    )


def required_unit(profile: Profile, wanted: str) -> Verdict:
    limit = f"any layer on {wanted.upper()}"
    working = profile.layers.filter(pl.col("role") == "compute")
    units = working["unit"].drop_nulls().unique(maintain_order=True)
    if units.is_empty():
        return unanswered("require-unit", limit, profile, "placement", "placement")
    # An epoch can be shared, as in NPU+CPU.
    on_unit = pl.col("unit").str.to_uppercase().str.split("+").list.contains(wanted.upper())
    count = count_layers(working.filter(on_unit))
    figure = f"the layers run on {', '.join(units)}{rows_missing(profile)}"
    status: Status = "pass"
    if not count:
        status = "unknown" if profile.partial or working["unit"].has_nulls() else "fail"
    return Verdict(
        "require-unit", status, limit, counted(count, "layer"), figure, value_number=count
    )


def ram(profile: Profile, limit: float) -> Verdict:
    parts = budgeted_ram(profile)
    blame = worst_layers(ranked_layers(profile), COLUMNS["live_bytes"])
    verdict = _size("max-ram", profile, limit, parts, profile.ram_bounds, blame)
    if separate := [name for name in profile.ram if name not in parts]:
        apart = f"{separate[0]} has a budget of its own, --max {separate[0]}=SIZE"
        return replace(verdict, figure=f"{verdict.figure}; {apart}")
    return verdict


def flash(profile: Profile, limit: float) -> Verdict:
    blame = worst_layers(profile.layers, COLUMNS["weight_bytes"])
    return _size("max-flash", profile, limit, dict(profile.flash), profile.flash_bounds, blame)


def _size(
    budget: str,
    profile: Profile,
    limit: float,
    parts: dict[str, int],
    bounds: Bounds | None,
    blame: Sequence[str],
) -> Verdict:
    if not parts:
        what = "RAM total" if budget == "max-ram" else "flash total"
        return unanswered(budget, exact(limit, "bytes"), profile, what, "memory")
    total = sum(parts.values())
    figure = " + ".join(f"{part} {exact(size, 'bytes')}" for part, size in parts.items() if size)
    value, status = exact(total, "bytes"), status_of(total > limit)
    if bounds and bounds.settles(limit) is None:
        status, figure = "unknown", f"{figure}, but {bounds.why}"
    return Verdict(
        budget,
        status,
        exact(limit, "bytes"),
        value,
        figure,
        (*blame,),
        value_number=total,
    )


def cosine(profile: Profile, limit: float) -> Verdict:
    # The lowest of all, since a good output can hide a broken branch.
    figures = [(output.cosine, f"output {output.name}") for output in profile.outputs]
    if (lowest := totals(profile).min_cosine) is not None:
        figures.append((lowest, "a layer"))
    if not figures:
        return unanswered("min-cosine", f"{limit:g}", profile, "cosine", "accuracy")
    value, owner = min(figures)
    figure = f"lowest cosine of all layers and outputs, at {owner}"
    figure += rows_missing(profile)
    invalid = bool(profile.invalid_outputs) or profile.accuracy.has("invalid")
    if invalid:
        figure += ", but some are nan or inf"
    low = profile.accuracy.layers.filter(pl.col("cosine") < limit)
    blame = worst_layers(low.with_columns(index=layer_number(low)), COLUMNS["cosine"])
    status = status_of(value < limit, incomplete=profile.partial or invalid)
    return Verdict(
        "min-cosine",
        status,
        f"{limit:g}",
        exact(value, "cosine"),
        figure,
        blame,
        value_number=value,
    )


def output_cosine(profile: Profile, limit: float) -> Verdict:
    budget = "min-output-cosine"
    if not profile.outputs:
        return unanswered(budget, f"{limit:g}", profile, "cosine of an output", "accuracy")
    worst = min(profile.outputs, key=lambda output: output.cosine)
    figure = f"lowest cosine of the outputs, at {worst.name}{rows_missing(profile)}"
    if profile.invalid_outputs:
        figure += ", but some are nan or inf"
    if profile.traits.omits_outputs:
        figure += ", but the report does not name all outputs; --model shows them"
    is_open = profile.partial or bool(profile.invalid_outputs) or profile.traits.omits_outputs
    status = status_of(worst.cosine < limit, incomplete=is_open)
    value = exact(worst.cosine, "cosine")
    return Verdict(budget, status, f"{limit:g}", value, figure, value_number=worst.cosine)


def severe_findings(profile: Profile, severity: Severity) -> Verdict:
    levels = SEVERITIES[: SEVERITIES.index(severity) + 1]
    found = [finding for finding in findings(profile) if finding.severity in levels]
    blame: list[str] = []
    for finding in found:
        behind = profile.layers.filter(finding.is_behind)
        blame.append(f"{finding.severity} {finding.id}: {finding.message}")
        blame += (f"  {line}" for line in worst_layers(behind, cost_column(profile))[:3])
    count = len(found)
    if not found and profile.exported and profile.exported.finding in levels:
        count, blame = 1, [f"the exported report had a {profile.exported.finding}"]
    figure = f"findings of severity {' or '.join(levels)}"
    figure += rows_missing(profile)
    status = status_of(count > 0, incomplete=profile.partial)
    return Verdict("fail-on", status, "0", str(count), figure, (*blame,), value_number=count)
