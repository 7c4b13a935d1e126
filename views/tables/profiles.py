"""The table of whole profiles, in which builds are weighed against each other."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from ...analysis import totals
from ...analysis.accuracy import has_measured_outputs
from ...analysis.fit import fit_of
from ...analysis.totals import is_lower_bound
from ...analysis.trade_offs import TradeOff, have_flash, is_a_choice, trade_off
from ...analysis.view import view_of
from ...model import DTYPES, Column, FileError, Profile
from ...model.units import Writer
from ..style import AT_LEAST
from .layout import MEMORIES
from .table import Table, by_name
from .totals import (
    TOTAL_COLUMNS,
    estimated_totals,
    inference_time,
    total_columns,
    total_text,
    total_writer,
)
from .verdicts import choice_cells, triage, with_problems_marked

#: Sentences stand after the figures.
_LAST = ("why_not", "finding", "source")
_LATER = ("ticks", "output_cosine")
#: On screen, these have a text of their own.
_WORDED = ("name", "inference_us", "fps", "source", "finding", "fits", "beaten_by", "why_not")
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


def _unreadable(error: FileError) -> dict[str, object]:
    path = Path(error.source)
    row: dict[str, object] = {
        "name": path.stem,
        "status": "unread",
        "finding": error.cause,
        "source": error.source,
    }
    return row | {"_show_source": path.name, "_quiet": True, "_flag": "?", "why_not": error.cause}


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
    marked = ("latency_us", "time_us", "cycles", "macs", "fallback_time_us", *MEMORIES)
    writers = {name: _writer(profiles, name) for name in marked}
    time_writer = total_writer(profiles, "latency_us", "time_us")
    choices = choice_cells(profiles, trade)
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
            **choice,
        }
        for number, (profile, choice) in enumerate(zip(profiles, choices, strict=True), 1)
    ]
    others = {n: one for n, one in total_columns(*profiles).items() if n not in _COLUMNS}
    columns = _COLUMNS | others
    if label := next(filter(None, (one.stated.score_label for one in profiles)), None):
        columns["score"] = replace(columns["score"], label=label)
    columns["output_cosine"] = replace(columns["output_cosine"], label="Cosine")
    if not have_flash(profiles):
        columns["flash_bytes"] = replace(columns["flash_bytes"], label="Size")
    is_choice = is_a_choice(profiles, trade)
    if not is_choice:
        columns["why_not"] = replace(columns["why_not"], label="What is wrong")
    chosen = [measure.name for profile in profiles if (measure := view_of(profile).measure)]
    schema = {name: DTYPES[column.kind] for name, column in columns.items()}
    schema |= {f"_show_{name}": pl.String() for name in (*marked, *_WORDED)}
    schema["_flag"] = pl.String()
    frame = pl.DataFrame(
        [*rows, *map(_unreadable, errors)],
        schema | dict.fromkeys(("_quiet", "_problem"), pl.Boolean()),
    )
    lead, more = _shown_columns(profiles, frame, trade, list(others))
    lead = (*lead, *chosen)
    more = tuple(name for name in more if name not in lead)
    return Table(
        "profiles",
        frame if is_choice else frame.with_columns(with_problems_marked()),
        columns,
        lead=lead,
        more=more,
        order=tuple(sorted(dict.fromkeys((*lead, *more)), key=lambda name: name in _LAST)),
        names=("name", *(["why_not"] if frame["why_not"].count() else []), "finding"),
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
    memories = widespread(*differing(*MEMORIES))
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
        figures += [trade.x.name, trade.y.name] if trade else []
    elif trade:
        figures = [trade.x.name, trade.y.name, *(memories if have_flash(profiles) else ())]
    elif is_a_choice(profiles, trade):
        return ["name", *speed, *memories, *differing("score"), "why_not"], more
    else:
        figures = [*speed, *memories, *differing("score")]
        # Without a reason of its own, a build's "What is wrong" shows its worst finding.
        verdict = "why_not" if frame["why_not"].count() else "finding"
        more.remove("finding")
        state = [] if memories and have_flash(profiles) else ["status"]
        return ["number", "name", *state, *fits, *figures, verdict], more
    return list(dict.fromkeys(("name", *figures, "why_not"))), [*fits, *more]


def _writer(profiles: Sequence[Profile], name: str) -> Writer:
    """A microcontroller's memories stay in KiB, however large one build is."""
    if name not in MEMORIES or not have_flash(profiles):
        return total_writer(profiles, name)
    return lambda size: f"{size / 1024:,.1f} KiB"


def _bounded_text(profile: Profile, name: str, write: Writer) -> str:
    if name in MEMORIES:
        bounds = profile.ram_bounds if name == "ram_bytes" else profile.flash_bounds
        lacks_some = bounds is not None and bounds.most_bytes is None
    elif name == profile.cost == "cycles":
        lacks_some = is_lower_bound(profile)
    else:
        lacks_some = profile.partial and name != "latency_us"
    text = total_text(profile, name, write)
    return AT_LEAST + text if text and lacks_some else text
