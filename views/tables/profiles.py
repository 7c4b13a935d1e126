"""The table of whole profiles, in which builds are weighed against each other."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from ...analysis import Finding, findings, totals
from ...analysis.accuracy import has_measured_outputs
from ...analysis.causes import title_of
from ...analysis.fit import fit_of
from ...analysis.trade_offs import (
    TradeOff,
    have_flash,
    is_ruled_out,
    time_over_budget_us,
    time_status,
    trade_off,
)
from ...analysis.view import view_of
from ...model import DTYPES, Column, FileError, Profile
from ...model.units import Writer, short
from ..charts.trade_off import RULED_OUT, sign_of
from ..pages.footprint import why_not_sure_to_fit
from .table import Table, by_name
from .totals import (
    TOTAL_COLUMNS,
    estimated_totals,
    inference_time,
    total_columns,
    total_text,
    total_writer,
)

#: Sentences stand after the figures.
_LAST = ("why_not", "finding", "source")
_LATER = ("ticks", "output_cosine")
_COLUMNS = {
    **by_name(
        Column("number", "#", "id", "Position among the loaded profiles."),
        Column("name", "Build", "text", "The model's title, or the file's name."),
        Column("format", "Format", "text", "The toolchain that wrote the report."),
        Column("device", "Device", "text", "Chip or board."),
        Column("runs", "Runs", "count", "Runs that the times are the mean of."),
    ),
    **{name: column for name, column in TOTAL_COLUMNS.items() if name not in _LATER},
    **by_name(
        Column("estimates", "Estimates", "text", "Those of these figures that are estimates."),
        Column("source", "File", "text", "The file that it was read from."),
        Column(
            "status",
            "Status",
            "text",
            "cut, problem, warning or ok; cut if rows or the end are missing.",
        ),
        Column("finding", "Worst finding", "text", "The id of the worst finding."),
        Column(
            "inference_us", "Time", "time", "The latency, or else a layer sum that lacks nothing."
        ),
        Column("fps", "fps", "number", "Inferences in a second, one at a time."),
        TOTAL_COLUMNS["ticks"],
        Column("phase", "Phase", "text", "What its runs do, where the file has others too."),
        Column("fits", "Fits", "flag", "Whether it fits the chip or the budget."),
        TOTAL_COLUMNS["output_cosine"],
        Column("score", "Score", "number", "The figure that --score gives."),
        Column("is_best_trade_off", "Best trade-off", "flag", "Whether no other build beats it."),
        Column(
            "beaten_by", "Beaten by", "text", "A best build that is at least as good on both axes."
        ),
        Column("why_not", "Why not", "text", "What rules it out, or which build beats it."),
    ),
}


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


def _speed_and_fit(profile: Profile, write: Writer) -> dict[str, object]:
    time_us, text = inference_time(profile, write)
    fit = fit_of(profile)
    return {
        "fits": fit and fit.fits,
        "_show_fits": fit and fit.word,
        "inference_us": time_us,
        "fps": round(1e6 / time_us, 3) if time_us else None,
        "_show_inference_us": text,
        "_show_fps": f"{1e6 / time_us:,.1f}" if time_us else "",
    }


def with_problems_marked() -> list[pl.Expr]:
    """Where builds are not weighed against each other, a problem among the findings stands out."""
    is_problem = (pl.col("status") == "problem").fill_null(False)
    reason = pl.coalesce("why_not", "_show_finding")
    return [pl.col("_problem") | is_problem, reason.alias("_show_why_not")]


def _unreadable(error: FileError) -> dict[str, object]:
    path = Path(error.source)
    row: dict[str, object] = {
        "name": path.stem,
        "status": "unread",
        "finding": error.cause,
        "source": error.source,
    }
    return row | {"_show_source": path.name, "_quiet": True, "_flag": "?", "why_not": error.cause}


def _against_limits(profile: Profile) -> str:
    """What rules a build out, or keeps it from passing for sure."""
    fit, doubt = fit_of(profile), why_not_sure_to_fit(profile)
    if profile.invalid_outputs:
        return "an output has nan or inf"
    if missed := profile.stated.missed_target:
        return f"misses {missed}"
    if fit and fit.fits is False:
        return doubt
    if excess_us := time_over_budget_us(profile):
        return f"{short(excess_us, 'time')} too slow"
    if time_status(profile) == "unknown":
        return "may be too slow"
    return doubt and f"may fit: {doubt}"


def _why_not(profiles: Sequence[Profile], position: int, trade: TradeOff | None) -> str | None:
    profile = profiles[position]
    if trade is None or is_ruled_out(profile):
        return _against_limits(profile) or None
    if position in trade.ruled_out:
        return f"its output cosine is {total_text(profile, 'output_cosine')}"
    if position not in trade.beaten_by:
        lacking = (axis.label for axis in (trade.x, trade.y) if axis.values[position] is None)
        return f"no {' and no '.join(lacking)} is known"
    if (winner := trade.beaten_by[position]) is not None:
        return f"{profiles[winner].name} is {trade.praise(winner, position)}"
    return _against_limits(profile) or None


def _choice(
    profiles: Sequence[Profile], position: int, trade: TradeOff | None
) -> dict[str, object]:
    profile, winner = profiles[position], trade and trade.beaten_by.get(position)
    if trade:
        is_out, sign = position in trade.ruled_out, sign_of(trade, position)
    else:
        is_out = is_ruled_out(profile)
        sign = RULED_OUT if is_out else None
    return {
        "score": profile.stated.score,
        "is_best_trade_off": trade and (False if is_out else trade.is_best(position)),
        "beaten_by": None if winner is None else profiles[winner].name,
        "why_not": _why_not(profiles, position, trade),
        "_show_name": f"{profile.name} (best)" if profile.stated.is_best else profile.name,
        "_problem": is_out,
        "_flag": "?" if profile.is_cut and not is_out else sign,
    }


def profiles_table(profiles: Sequence[Profile], errors: Sequence[FileError] = ()) -> Table:
    """Weighed by the first pair of axes."""
    return weighed_table(profiles, errors, trade_off(profiles))


def weighed_table(
    profiles: Sequence[Profile],
    errors: Sequence[FileError],
    trade: TradeOff | None,
    *,
    with_findings: bool = True,
) -> Table:
    marked = ("latency_us", "time_us", "cycles", "macs", "fallback_time_us")
    writers = {name: total_writer(profiles, name) for name in marked}
    time_writer = total_writer(profiles, "latency_us", "time_us")
    rows = [
        {
            "number": number,
            "name": profile.name,
            "format": profile.format,
            "device": profile.stated.device,
            "runs": profile.runs,
            **{name: totals(profile).of(name) for name in total_columns(profile)},
            "phase": profile.phase,
            "estimates": " ".join(estimated_totals(profile)) or None,
            "source": profile.source,
            **{f"_show_{name}": _bounded_text(profile, name, writers[name]) for name in marked},
            "_show_source": Path(profile.source).name,
            **_speed_and_fit(profile, time_writer),
            **(triage(profile) if with_findings else {}),
            **_choice(profiles, number - 1, trade),
        }
        for number, profile in enumerate(profiles, 1)
    ]
    others = {n: one for n, one in total_columns(*profiles).items() if n not in _COLUMNS}
    columns = _COLUMNS | others
    if label := next(filter(None, (one.stated.score_label for one in profiles)), None):
        columns["score"] = replace(columns["score"], label=label)
    columns["output_cosine"] = replace(columns["output_cosine"], label="Cosine")
    if not have_flash(profiles):
        columns["flash_bytes"] = replace(columns["flash_bytes"], label="Size")
    chosen = [measure.name for profile in profiles if (measure := view_of(profile).measure)]
    schema = {name: DTYPES[column.kind] for name, column in columns.items()}
    schema |= {
        f"_show_{name}": pl.String()
        for name in (*marked, "inference_us", "fps", "source", "finding", "fits", "name")
    } | {"_flag": pl.String()}
    frame = pl.DataFrame(
        [*rows, *map(_unreadable, errors)],
        schema | dict.fromkeys(("_quiet", "_problem"), pl.Boolean()),
    )
    lead, more = _shown_columns(profiles, frame, trade, list(others))
    lead = (*lead, *chosen)
    more = tuple(name for name in more if name not in lead)
    return Table(
        "profiles",
        frame if trade else frame.with_columns(with_problems_marked()),
        columns,
        lead=lead,
        more=more,
        order=tuple(sorted(dict.fromkeys((*lead, *more)), key=lambda name: name in _LAST)),
        names=("name", *(["why_not"] if frame["why_not"].count() else [])),
        searched=("status", "finding", "source"),
        noun="build",
    )


def _shown_columns(
    profiles: Sequence[Profile], frame: pl.DataFrame, trade: TradeOff | None, others: list[str]
) -> tuple[list[str], list[str]]:
    """Those that are always shown, and those that are as far as there is room."""

    def differing(*names: str) -> list[str]:
        """One build has nothing to differ from, and shows all that it has."""
        least = min(len(profiles), 2)
        return [name for name in names if frame[name].drop_nulls().n_unique() >= least]

    def widespread(*names: str) -> list[str]:
        return [name for name in names if 2 * frame[name].count() > len(profiles)]

    fits = ["fits"] if 2 * frame["_show_fits"].count() > len(profiles) else []
    is_timed = 2 * sum(map(bool, frame["_show_inference_us"])) > len(profiles)
    speed = ["inference_us"] if is_timed else widespread(*differing("cycles"))
    memories = widespread(*differing("ram_bytes", "flash_bytes"))
    more = [
        *differing("score", "inference_us", "ram_bytes", "flash_bytes", "output_cosine"),
        *differing("fallback_layers"),
        "finding",
        *differing("fps", "layers", "min_cosine", "macs", "device", "cycles", "ticks", "format"),
        *differing("fallback_time_us", *others),
        *(["source"] if differing("_show_source") else []),
    ]
    if all(map(has_measured_outputs, profiles)) and frame.height == len(profiles):
        figures = [*speed, *differing("score"), "output_cosine", "flash_bytes"]
    elif trade:
        figures = [trade.x.name, trade.y.name, *(memories if have_flash(profiles) else ())]
    else:
        figures = [*speed, *memories, *differing("score")]
        # Without a reason of its own, a build's "Why not" shows its worst finding.
        verdict = "why_not" if frame["why_not"].count() else "finding"
        more.remove("finding")
        state = [] if memories and have_flash(profiles) else ["status"]
        return ["number", "name", *state, *fits, *figures, verdict], more
    return list(dict.fromkeys(("name", *figures, "why_not"))), [*fits, *more]


def _bounded_text(profile: Profile, name: str, write: Writer) -> str:
    text = total_text(profile, name, write)
    return f"over {text}" if text and profile.partial and name != "latency_us" else text
