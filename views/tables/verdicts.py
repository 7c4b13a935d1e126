"""The cells that judge a build: its worst finding, what rules it out, and what beats it."""

from collections.abc import Sequence

import polars as pl

from ...analysis import Finding, findings, totals
from ...analysis.causes import title_of
from ...analysis.fit import fit_of
from ...analysis.trade_offs import (
    TradeOff,
    has_ruined_output,
    is_ruled_out,
    limits_status,
    time_over_budget_us,
    time_status,
)
from ...model import Profile
from ...model.names import build_labels
from ...model.units import short
from ..charts.trade_off import RULED_OUT, sign_of
from ..pages.footprint import why_not_sure_to_fit
from .totals import total_text


def status(profile: Profile) -> str:
    """`cut`, `problem`, `warning` or `ok`."""
    if profile.is_cut:
        return "cut"
    worst = next(iter(findings(profile)), None)
    return worst.severity if worst and worst.severity != "note" else "ok"


def worst_finding(profile: Profile) -> Finding | None:
    return next((one for one in findings(profile) if one.severity != "note"), None)


def triage(profile: Profile) -> dict[str, str | None]:
    """The cells that need all findings, which take longer than the rest of a row."""
    worst = worst_finding(profile)
    return {
        "status": status(profile),
        "finding": worst and worst.id,
        "_show_finding": worst and title_of(worst, profile),
    }


def with_triage(profiles: Sequence[Profile], positions: Sequence[int]) -> list[pl.Expr]:
    """Fill these cells of a table that was made without them, for some of its builds."""
    found = {at + 1: triage(profiles[at]) for at in positions}
    return [
        pl.col("number")
        .replace_strict(
            {number: cells[name] for number, cells in found.items()},
            default=pl.col(name),
            return_dtype=pl.String,
        )
        .alias(name)
        for name in ("status", "finding", "_show_finding")
    ]


def with_problems_marked() -> list[pl.Expr]:
    """Where builds are only listed, a problem among the findings stands out."""
    is_problem = (pl.col("status") == "problem").fill_null(False)
    reason = pl.coalesce("why_not", "_show_finding")
    return [pl.col("_problem") | is_problem, reason.alias("_show_why_not")]


def _against_limits(profile: Profile) -> str:
    """What rules a build out, or keeps it from passing for sure."""
    fit, doubt = fit_of(profile), why_not_sure_to_fit(profile)
    if profile.invalid_outputs:
        return "an output has nan or inf"
    if missed := profile.stated.missed_target:
        return missed
    if fit and fit.fits is False:
        return doubt
    if excess_us := time_over_budget_us(profile):
        return f"{short(excess_us, 'time')} too slow"
    if time_status(profile) == "unknown":
        return "may be too slow"
    if doubt:
        return f"may fit: {doubt}"
    return "may fit: its memory is not known" if limits_status(profile) == "unknown" else ""


def _why_not(profile: Profile, position: int, trade: TradeOff | None) -> str | None:
    """Of a build that no other beats."""
    if trade is None or is_ruled_out(profile):
        return _against_limits(profile) or None
    if position in trade.ruled_out and has_ruined_output(profile):
        return f"its cosine is {total_text(profile, 'output_cosine')}"
    if position in trade.ruled_out:
        return "its accuracy collapses"
    if position not in trade.beaten_by:
        lacking = [axis.label for axis in (trade.x, trade.y) if axis.values[position] is None]
        if lacking == ["time"] and totals(profile).time_us:
            return "its time lacks layers"
        if lacking == ["cycles"] and totals(profile).cycles:
            return "its cycles lack layers"
        return f"no figure for {' or '.join(lacking)}"
    return _against_limits(profile) or None


def choice_cells(profiles: Sequence[Profile], trade: TradeOff | None) -> list[dict[str, object]]:
    """For each build."""
    labels = build_labels([profile.name for profile in profiles])
    rows: list[dict[str, object]] = []
    for position, profile in enumerate(profiles):
        if trade:
            is_out, sign = position in trade.ruled_out, sign_of(trade, position)
        else:
            is_out = is_ruled_out(profile)
            sign = RULED_OUT if is_out else None
        row: dict[str, object] = {
            "score": profile.stated.score,
            "is_best_trade_off": trade and (False if is_out else trade.is_best(position)),
            "_show_name": labels[position] + (" (best)" if profile.stated.is_best else ""),
            "_problem": is_out,
            "_flag": "?" if profile.is_cut and not is_out else sign,
        }
        if trade and (winner := trade.beaten_by.get(position)) is not None:
            praise = trade.praise(winner, position)
            row |= {
                "beaten_by": profiles[winner].name,
                "_show_beaten_by": labels[winner],
                "why_not": f"{profiles[winner].name} is {praise}",
                "_show_why_not": f"{labels[winner]} is {praise}",
            }
        else:
            row["why_not"] = _why_not(profile, position, trade)
        rows.append(row)
    return rows
