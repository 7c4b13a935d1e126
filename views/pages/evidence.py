"""The right of the Overview: what shows one cause, and what to do about it."""

from dataclasses import replace

import polars as pl
from rich.text import Text

from ...analysis import Finding
from ...analysis.accuracy import causes as error_sources
from ...analysis.causes import Cause
from ...analysis.error_scale import scale_of
from ...analysis.measures import figures
from ...analysis.memory import peak_buffers, size_writer
from ...model import Profile
from ...model.units import counted, short
from .. import style
from ..cells import cut, pad, wrapped
from ..charts.strip import strip_lines
from ..names import shortened
from ..tables.layers import finding_table
from .facts import blind_spot_lines, memory_lines
from .layer_lists import inexact_layers, listing, top_layers, worst_rows
from .overview import Entry
from .page import BufferLink, Row, heading, rows
from .summary import warning_lines

_MIN_LISTED, _MAX_LISTED, _LISTED_BUFFERS = 3, 40, 5
_TALL = 26


def evidence_rows(profile: Profile, entry: Entry, width: int, height: int) -> list[Row]:
    if entry.cause:
        return _of_cause(profile, entry.cause, width, height)
    if entry.id == "file":
        return rows(warning_lines(profile, width))
    if entry.id == "memory":
        return rows(memory_lines(profile, width))
    if entry.id == "missing":
        return rows(blind_spot_lines(profile, width))
    figure = "cosine" if entry.id == "inexact" else profile.measure
    strip = _strip(profile, figure, None, width, height)
    count = min(max(height - len(strip) - 1, _MIN_LISTED), _MAX_LISTED)
    listed = (inexact_layers if entry.id == "inexact" else top_layers)(profile, width, count)
    return strip + listed


def _of_cause(profile: Profile, cause: Cause, width: int, height: int) -> list[Row]:
    finding = cause.finding
    gap = [Row(Text())] if height >= _TALL else []
    said = wrapped(cut(finding.message, 600), width)
    fix = [heading("What to try", width), *wrapped(finding.advice, width)]
    if gain := _gain(profile, cause):
        fix += wrapped(Text(gain, style.HEADING), width)
    symptoms = [
        line
        for symptom in cause.symptoms
        for line in wrapped(cut(symptom.message, 600), width, Text.assemble(("└ ", style.QUIET)))
    ]
    ending = (
        gap
        + rows(fix)
        + (gap + rows([heading("It also shows as", width), *symptoms]) if symptoms else [])
    )
    if cause.topic == "memory":
        return rows(said) + gap + _memory(profile, width, gap) + ending
    figure = "cosine" if cause.topic == "accuracy" else profile.cost
    strip = _strip(profile, figure, finding, width, height) if finding.layers else []
    room = height - len(said) - len(strip) - len(fix) - 3 * len(gap) - 1
    count = min(max(room - len(symptoms) - bool(symptoms), _MIN_LISTED), _MAX_LISTED)
    if room < _MIN_LISTED:
        strip = []
    return rows(said) + gap + strip + _layers(profile, cause, width, count) + ending


def _strip(
    profile: Profile, figure: str | None, finding: Finding | None, width: int, height: int
) -> list[Row]:
    column = figures(profile).get(figure or "")
    figure = figure if column and (figure == "cosine" or column.better == "lower") else None
    look = style.BAD if finding and finding.severity == "problem" else style.ACCENT
    marked = finding.layers if finding else ()
    lines = strip_lines(profile, figure, marked, look, width, 3 if height >= _TALL else 2)
    what = "cosine lost" if figure == "cosine" else figures(profile)[figure].noun if figure else ""
    lines = [heading("In run order", width, what), *lines] if lines else []
    return rows([*lines, Text()] if lines and height >= _TALL else lines)


def _layers(profile: Profile, cause: Cause, width: int, count: int) -> list[Row]:
    finding = cause.finding
    has_culprits = cause.topic == "accuracy" and error_sources(profile.accuracy).height
    if has_culprits and finding.id not in ("runtime-fault", "input-range", "not-a-number"):
        return inexact_layers(profile, width, count)
    if not finding.layers:
        return []
    table = finding_table(profile, finding).only(pl.col("index").is_in(finding.layers))
    so_far = scale_of(profile, "so_far")
    if cause.topic == "accuracy" and so_far and not finding.ranked_by:
        table = replace(
            table, lead=("index", "name", "op", so_far.column.name), sort=None, bar=None
        )
    title = heading(counted(len(finding.layers), "layer"), width)
    return listing(title, worst_rows(table, profile, count), width, "evidence")


def _gain(profile: Profile, cause: Cause) -> str:
    """The most that a fix can give."""
    total_us = profile.total("time_us") if profile.cost == "time_us" else None
    if not total_us or not cause.cost or cause.cost >= 0.99 * total_us or profile.partial:
        return ""
    return f"All else takes {short(total_us - cause.cost, 'time')}."


def _memory(profile: Profile, width: int, gap: list[Row]) -> list[Row]:
    buffers, write = peak_buffers(profile).head(_LISTED_BUFFERS), size_writer(profile)
    page = [Row(heading("Largest buffers at the peak", width))]
    for buffer in buffers.iter_rows(named=True):
        figures = f" {buffer['dtype'] or '':>7} {write(buffer['size_bytes']):>11}"
        room = min(width - len(figures), 50)
        name = pad(shortened(buffer["name"] or "", room), room)
        page.append(Row(Text(name + figures), BufferLink(buffer["buffer"])))
    return rows([heading("Memory", width), *memory_lines(profile, width)]) + gap + page
