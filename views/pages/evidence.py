"""The right of the Overview: what shows one cause, and what to do about it."""

from collections.abc import Sequence
from dataclasses import replace

from rich.text import Text

from ...analysis.accuracy import causes as error_sources
from ...analysis.accuracy import knows_accuracy
from ...analysis.causes import Cause
from ...analysis.error_scale import scale_of
from ...analysis.findings.finding import indexes
from ...analysis.measures import numeric_columns
from ...analysis.memory import live_ram
from ...analysis.tensors import by_tensor
from ...analysis.view import ranking_measure
from ...model import Profile
from ...model.units import counted, short
from .. import style
from ..cells import cut, wrapped
from ..charts.gauge import gauge_lines
from ..charts.strip import strip_lines
from ..tables.layers import finding_table
from .facts import blind_spot_lines
from .layer_lists import inexact_layers, listing, top_layers, worst_rows
from .memory_evidence import buffer_rows, timeline_rows, total_rows
from .outputs import output_lines
from .overview import Entry
from .page import Row, heading, rows

_MIN_LISTED, _MAX_LISTED = 3, 40
_TALL, _ROOM_FOR_CONTEXT, _ROOM_FOR_BUFFERS = 26, 6, 20
_NOT_QUANTIZATION = ("runtime-fault", "input-range", "not-a-number", "tuning-dead-end")


def evidence_rows(profile: Profile, entry: Entry, width: int, height: int) -> list[Row]:
    if entry.cause:
        page = _of_cause(profile, entry.cause, width, height)
        if _has_culprits(profile, entry.cause):
            return page
        return page + _context(profile, entry.cause.subject, width, height - len(page))
    if entry.id in ("file", "memory", "missing"):
        if entry.id == "missing":
            page = rows(blind_spot_lines(profile, width))
        elif entry.id == "file":
            page = rows(line for one in profile.warnings for line in wrapped(one, width, "- "))
        else:
            page = total_rows(profile, width)
        room, buffers = height - len(page), list[Row]()
        if entry.id == "memory" and room >= _ROOM_FOR_BUFFERS and any(live_ram(profile)):
            buffers = [Row(Text()), *buffer_rows(profile, width)]
        return page + _context(profile, entry.id, width, room - len(buffers)) + buffers
    figure = "cosine" if entry.id == "inexact" else ranking_measure(profile)
    strip = _strip(profile, figure, width, height)
    count = min(max(height - len(strip) - 1, _MIN_LISTED), _MAX_LISTED)
    listed = (inexact_layers if entry.id == "inexact" else top_layers)(profile, width, count)
    return strip + listed


def _of_cause(profile: Profile, cause: Cause, width: int, height: int) -> list[Row]:
    """The layers take the room that is left, so that the fix stays in sight."""
    finding = cause.finding
    gap = [Row(Text())] if height >= _TALL else []
    said = rows(wrapped(cut(finding.message, 600), width)) + gap
    fix = gap + rows([heading("What to try", width), *wrapped(finding.advice, width)])
    if gain := _gain(profile, cause):
        fix += rows(wrapped(Text(gain, style.HEADING), width))
    symptoms = _symptoms(cause, width)
    symptoms = gap + symptoms if symptoms else []
    if cause.subject == "memory":
        is_of_peak = any(live_ram(profile)) and finding.id not in ("free-ram", "does-not-fit")
        shown = buffer_rows(profile, width) if is_of_peak else rows(gauge_lines(profile, width))
        return said + fix + gap + shown + symptoms
    figure = "cosine" if cause.subject == "accuracy" else profile.cost
    marked = (
        indexes(error_sources(by_tensor(profile)))
        if _has_culprits(profile, cause)
        else finding.layers
    )
    look = style.BAD if finding.severity == "problem" else style.ACCENT
    strip = _strip(profile, figure, width, height, marked, look) if marked else []
    room = height - len(said + fix) - 1
    strip = strip if room - len(strip) >= min(_MIN_LISTED, len(marked)) else []
    count = min(max(room - len(strip + symptoms), _MIN_LISTED), _MAX_LISTED)
    return said + strip + _layers(profile, cause, width, count) + fix + symptoms


def _symptoms(cause: Cause, width: int) -> list[Row]:
    lines = [line for one in cause.symptoms for line in wrapped(cut(one.message, 600), width, "- ")]
    return rows([heading("It also shows as", width), *lines] if lines else [])


def _has_culprits(profile: Profile, cause: Cause) -> bool:
    """Whether quantization is the cause, and the report says which layers add the error."""
    is_of_layers = cause.subject == "accuracy" and cause.finding.id not in _NOT_QUANTIZATION
    return is_of_layers and error_sources(by_tensor(profile)).height > 0


def _context(profile: Profile, subject: str, width: int, room: int) -> list[Row]:
    """The worst layers or buffers of the whole model fill what is left."""
    if room < _ROOM_FOR_CONTEXT:
        return []
    if subject == "memory" and any(live_ram(profile)):
        listed = timeline_rows(profile, width, room - 1)
    elif subject == "accuracy" and not knows_accuracy(profile):
        listed = rows(output_lines(profile, width) + blind_spot_lines(profile, width))
    elif subject == "accuracy" or not ranking_measure(profile):
        listed = inexact_layers(profile, width, room - 2)
    else:
        listed = top_layers(profile, width, room - 2)
    return [Row(Text()), *listed] if listed else []


def _strip(
    profile: Profile,
    figure: str | None,
    width: int,
    height: int,
    marked: Sequence[int] = (),
    look: str = "",
) -> list[Row]:
    column = numeric_columns(profile).get(figure or "")
    is_loss = figure == "cosine" and scale_of(profile, "so_far") is not None
    figure = figure if is_loss or (column and column.better == "lower") else None
    lines = strip_lines(profile, figure, marked, look, width, max(height // 9, 2))
    what = (
        "cosine lost"
        if figure == "cosine"
        else numeric_columns(profile)[figure].noun
        if figure
        else ""
    )
    lines = [heading("In run order", width, what), *lines] if lines else []
    return rows([*lines, Text()] if lines and height >= _TALL else lines)


def _layers(profile: Profile, cause: Cause, width: int, count: int) -> list[Row]:
    finding = cause.finding
    if _has_culprits(profile, cause):
        return inexact_layers(profile, width, count)
    if not finding.layers:
        return []
    table = finding_table(profile, finding).only(finding.is_behind)
    so_far = scale_of(profile, "so_far")
    if cause.subject == "accuracy" and so_far and not finding.ranked_by:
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
    return f"The other layers take {short(total_us - cause.cost, 'time')}."
