"""The totals of a profile as text."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial

from ...analysis import totals
from ...analysis.measures import measures
from ...analysis.totals import is_lower_bound
from ...analysis.trade_offs import whole_time_us
from ...analysis.view import SUM_NAMES, view_of
from ...model import Column, Profile
from ...model.units import Writer, in_bytes, in_one_unit, short
from ..style import AT_LEAST
from .table import by_name

TOTAL_COLUMNS = by_name(
    Column("layers", "Layers", "count", "Rows in the report, skipped ones too."),
    Column("latency_us", "Latency", "time", "End-to-end time that the report gives."),
    Column("time_us", "Layer sum", "time", "Sum of the layer times."),
    Column("cycles", "Cycles", "number", "Sum of the layer cycles."),
    Column("macs", "MACs", "count", "Sum of the layer MACs."),
    Column("fallback_layers", "Fallbacks", "count", "Layers that fell back to a slower unit."),
    Column("fallback_time_us", "Fallback time", "time", "Time in those layers."),
    Column("min_cosine", "Min cosine", "cosine", "Lowest cosine of any layer."),
    Column("ram_bytes", "RAM", "bytes", "RAM that the report gives, all parts together."),
    Column("peak_live_bytes", "Peak RAM", "bytes", "Most RAM in live buffers at one step."),
    Column("flash_bytes", "Flash", "bytes", "Flash or file size, all parts together."),
    Column("ticks", "Ticks", "number", "Sum of the layer ticks."),
    Column("output_cosine", "Output cosine", "cosine", "Mean cosine of the worst output."),
)


def total_columns(*profiles: Profile) -> dict[str, Column]:
    """TOTAL_COLUMNS, and then a column for each measure that they do not cover."""
    covered = (*TOTAL_COLUMNS, "cosine", "live_bytes")
    others = {n: one for p in profiles for n, one in measures(p).items() if n not in covered}
    return TOTAL_COLUMNS | {n: replace(one.of_groups, name=n) for n, one in others.items()}


def total_text(profile: Profile, name: str, write: Writer | None = None) -> str:
    """A total or a measure as text, with `~` before an estimate."""
    value = totals(profile).of(name)
    if value is None:
        return ""
    kind = (measures(profile) | TOTAL_COLUMNS)[name].kind
    write = write or partial(short, kind=kind)
    is_estimate = name.removeprefix("fallback_") in profile.traits.estimates
    return ("~" if is_estimate else "") + write(value)


def sum_text(profile: Profile, name: str, write: Writer) -> str:
    """A sum of layers for a table, with its sign where the cost lacks some."""
    return (AT_LEAST if is_lower_bound(profile) else "") + total_text(profile, name, write)


def total_writer(profiles: Sequence[Profile], *names: str) -> Writer:
    """One unit for these totals of all the profiles."""
    known = {name: one for profile in profiles for name, one in measures(profile).items()}
    kind = (known | TOTAL_COLUMNS)[names[0]].kind
    values = (totals(profile).of(name) for profile in profiles for name in names)
    return in_one_unit((value for value in values if value is not None), kind)


def difference_writer(profiles: Sequence[Profile], *names: str) -> Writer:
    """Between builds for a microcontroller, each byte counts."""
    is_exact = names[0].endswith("_bytes") and any(one.traits.exact_bytes for one in profiles)
    return in_bytes if is_exact else total_writer(profiles, *names)


def total_label(profile: Profile, name: str) -> str:
    if name == "time_us" and view_of(profile).statistic != "mean":
        return SUM_NAMES[view_of(profile).statistic].capitalize()
    column = TOTAL_COLUMNS.get(name) or measures(profile)[name].of_groups
    return f"{column.heading} calc." if name in profile.traits.derived else column.heading


def inference_time(profile: Profile, write: Writer | None = None) -> tuple[float | None, str]:
    """The time of an inference, and its text. A sum that lacks layers has only the text."""
    name = "time_us" if profile.latency_us is None else "latency_us"
    time_us, text = whole_time_us(profile), total_text(profile, name, write)
    return time_us, AT_LEAST + text if text and time_us is None else text


def estimated_totals(profile: Profile) -> list[str]:
    known = (name for name, value in asdict(totals(profile)).items() if value is not None)
    return [name for name in known if name.removeprefix("fallback_") in profile.traits.estimates]
