"""Gaps that look the same in every format, and that no parser need check for itself."""

from dataclasses import replace

import polars as pl

from ..model import Profile
from .input import Document
from .tables import left_out

_ELISION = r"(?i)^\s*[\[(<]?(?:(?:\. ?){3,}|snip|(?:\d+ )?(?:lines|rows) omitted)[\])>]?[\s,;]*$"


def mark_elisions(profiles: list[Profile], doc: Document) -> list[Profile]:
    """Warn of a line of dots between two rows, where somebody shortened the paste."""
    dots = [] if doc.starts_as_json else [line.number for line in doc.grep(_ELISION)]
    return [_with_elision(profile, dots) for profile in profiles] if dots else profiles


def _with_elision(profile: Profile, dots: list[int]) -> Profile:
    line = pl.col("line")
    first, last = profile.layers.select(line.min().alias("first"), line.max()).row(0)
    inside = [number for number in dots if first and first < number < last]
    if profile.partial or not inside:
        return profile
    warning = left_out(inside[0])
    return replace(profile, warnings=(*profile.warnings, warning), partial=True)
