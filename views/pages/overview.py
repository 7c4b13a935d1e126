"""The left of the Overview: the causes by what they cost, and where the cost goes."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from rich.text import Text

from ...analysis import totals
from ...analysis.accuracy import GOOD_OUTPUT, harmed_outputs, knows_accuracy
from ...analysis.cache import per_profile
from ...analysis.causes import Cause, ranked_causes, title_of
from ...analysis.fit import fit_of
from ...analysis.free_ram import free_gain
from ...analysis.memory import ram_word
from ...analysis.view import as_measured, ranking_measure, view_of
from ...model import Profile
from ...model.averaging import overlapped_us
from ...model.units import cosine_text, counted, in_one_unit, short
from .. import style
from ..cells import cut_end, wrapped
from ..charts.breakdown import breakdown_lines
from ..charts.distribution import run_distribution
from ..tables.layers import cost_words
from ..tables.totals import total_text
from .footprint import flash_text, ram_text
from .layer_lists import top_layers
from .page import Row, heading, rows
from .summary import is_bare, placement_answer

_MIN_GROUPS, _MAX_GROUPS = 3, 12
_START_AT_A_LAYER = ("runtime-fault", "input-range", "accuracy-collapse")


@dataclass(frozen=True)
class Entry:
    """A line of the Overview. Entries of two profiles are equal if they are of the same thing."""

    #: A finding's id, or `file`, `missing`, `costliest`, `inexact` or `memory`.
    id: str
    title: str = field(compare=False)
    figure: str = field(default="", compare=False)
    severity: str = field(default="note", compare=False)
    cause: Cause | None = field(default=None, compare=False)


@per_profile
def entries(profile: Profile) -> list[Entry]:
    """What is wrong with the file, then the causes, then lists that any profile has."""
    causes = ranked_causes(profile)
    found = [_of_cause(cause, profile) for cause in causes]
    if profile.warnings:
        title = "The file is not whole" if profile.is_cut else "Doubts about the file"
        found.insert(0, Entry("file", _only_remark(profile) or title, severity="warning"))
    lists: list[Entry] = []
    if is_bare(profile):
        lists.append(Entry("missing", "No figures per layer"))
    if ranking_measure(profile):
        lists.append(Entry("costliest", "Costliest layers"))
    if knows_accuracy(profile):
        lists.append(Entry("inexact", "Least similar layers"))
    if profile.ram or profile.flash:
        memory = _memory_entry(profile, causes)
        # A chip must hold the total, so that comes before the notes on its parts.
        notes = [one for one in found if one.cause and one.cause.subject == "memory"]
        notes = [one for one in notes if one.severity == "note"]
        if memory.severity == "problem":
            found.insert(len(found) - len(causes), memory)
        elif notes:
            found.insert(found.index(notes[0]), memory)
        else:
            lists.append(memory)
    if not (found or lists):
        lists.append(Entry("missing", counted(totals(profile).layers, "layer")))
    return found + lists


def _memory_entry(profile: Profile, causes: Sequence[Cause]) -> Entry:
    """A problem where the report's own chip is too small, which no finding says."""
    fit, size = fit_of(profile), ram_text(profile) or flash_text(profile)
    is_said = any(cause.finding.id == "does-not-fit" for cause in causes)
    if fit and fit.fits is False and not is_said:
        return Entry("memory", fit.word.capitalize(), size, "problem")
    return Entry("memory", f"{ram_word(profile)} in all" if profile.ram else "Flash", size)


def opening_entry(profile: Profile) -> Entry:
    """The first, unless its title says it all."""
    return entries(profile)[1 if _only_remark(profile) else 0]


def _only_remark(profile: Profile) -> str | None:
    """The title of the one warning, if that is no doubt about the file."""
    if len(profile.warnings) != 1:
        return None
    if profile.stated.has_random_inputs and knows_accuracy(profile):
        return "The inputs were random"
    return "Layers run side by side" if overlapped_us(as_measured(profile)) else None


def _of_cause(cause: Cause, profile: Profile) -> Entry:
    finding, figure = cause.finding, ""
    if finding.id == "host-overhead":
        own_us = profile.stated.accelerator_us or 0
        figure = short((profile.latency_us or 0) - own_us, "time")
    elif cause.subject == "speed" and profile.cost and (cause.cost or finding.severity != "note"):
        write = in_one_unit([profile.total(profile.cost) or 0], profile.columns[profile.cost].kind)
        figure = "unknown" if cause.cost is None else write(cause.cost)
    elif finding.id in ("ram-peak", "layout-padding", "arena-too-small"):
        figure = total_text(profile, "peak_live_bytes")
    elif finding.id == "free-ram":
        figure = f"-{free_gain(profile).share:.0%}"
    elif finding.id in _START_AT_A_LAYER and finding.layers:
        figure = f"at #{finding.layers[0]}"
    elif finding.id == "low-output-cosine":
        worst = harmed_outputs(profile)[0]
        figure = cosine_text(worst.cosine) if worst.cosine < GOOD_OUTPUT else "at times"
    return Entry(finding.id, title_of(finding, profile), figure, finding.severity, cause)


def entry_rows(profile: Profile, width: int) -> list[Row]:
    found = entries(profile)
    page: list[Row] = []
    for entry in found:
        sign = (style.SIGNS[entry.severity], style.SEVERITY[entry.severity])
        room = width - 2 - (len(entry.figure) + 1 if entry.figure else 0)
        title = cut_end(entry.title, room).ljust(room)
        look = style.BAD if entry.severity == "problem" else ""
        figure = f" {entry.figure}" if entry.figure else ""
        page.append(Row(Text.assemble(sign, " ", (title, look), (figure, style.HEADING)), entry))
        if entry.cause is None:
            continue
        for symptom in entry.cause.symptoms:
            text = cut_end(f"  └ {title_of(symptom, profile)}", width)
            page.append(Row(Text(text, style.QUIET)))
    is_quiet = not profile.warnings and not any(entry.cause for entry in found)
    answer = placement_answer(profile) or ("Nothing stands out." if is_quiet else "")
    return rows(wrapped(Text(answer, style.GOOD), width) if answer else []) + page


def overview_rows(
    profile: Profile,
    width: int,
    height: int,
    beside: Profile | None = None,
    colour: str = style.ACCENT,
) -> list[Row]:
    """The entries, and under them as many charts and layers as fit."""
    page = entry_rows(profile, width)
    runs = run_distribution(profile, width)
    room = height - len(page) - (len(runs) + 1 if runs else 0)
    keys = {
        "op_family": f"{cost_words(profile)[0].upper()}{cost_words(profile)[1:]} by op family",
        "unit": "By unit",
    }
    for key, title in keys.items():
        count = min(room - 3, _MAX_GROUPS)
        is_shown = count >= _MIN_GROUPS and profile.has("op" if key == "op_family" else key)
        if (
            bars := breakdown_lines(profile, key, width, count - 1, beside, colour)
            if is_shown
            else []
        ):
            page += rows([Text(), heading(title, width), *bars])
            room -= len(bars) + 2
    page += rows([Text(), *runs] if runs else [])
    if room > _MIN_GROUPS + 1 and profile.cost and not view_of(profile).measure:
        listed = top_layers(profile, width, room - 2, beside, colour)
        title = heading("Top layers", width, f"by {profile.columns[profile.cost].noun}")
        page += rows([Text(), title, *(row.text for row in listed[1:])] if listed else [])
    return page
