"""A profile's cost by op family or by unit, as bars."""

import polars as pl
from rich.text import Text

from ...analysis import groups
from ...model import Profile
from ...model.units import in_one_unit, short
from .. import style
from ..cells import bar, cut_end, pad
from ..tables.groups import GROUP_COLUMNS

#: Under this width there is room for the share, but not for the figure too.
_ROOM_FOR_FIGURES = 34
_NEARLY_ALL_PCT = 99


def breakdown_lines(
    profile: Profile,
    key: str,
    width: int,
    count: int,
    beside: Profile | None = None,
    colour: str = style.ACCENT,
) -> list[Text]:
    """The `count` costliest groups, and the rest as one; on one scale with another profile's."""
    cost = profile.cost or "layers"
    found = groups(profile, key).filter((pl.col(cost) > 0) | (pl.col("fallback_layers") > 0))
    # One bar that takes all, or nearly all, says nothing.
    is_one = found.height < 2 or (found["share_pct"][0] or 0) > _NEARLY_ALL_PCT
    if found.is_empty() or (is_one and (key == "unit" or not beside)):
        return []
    count += found.height == count + 1
    shown: list[tuple[str, float | None, float | None]] = [
        (name.strip("()"), value, share)
        for name, value, share in found.head(count)[key, cost, "share_pct"].rows()
    ]
    if (rest := found[count:]).height:
        shown.append(
            (f"{rest.height} more", float(rest[cost].sum()), float(rest["share_pct"].sum()))
        )
    sides = [profile, *([beside] if beside and beside.cost == profile.cost else [])]
    both = pl.concat([groups(one, key)[key, cost] for one in sides], how="vertical_relaxed")
    kind = (profile.columns | GROUP_COLUMNS)[cost].kind
    write = in_one_unit([one.total(cost) or 0 for one in sides], kind)
    longest: float = both.select(pl.max(cost)).item() or 1
    is_roomy = width >= _ROOM_FOR_FIGURES
    name_width = min(max(map(len, both[key])), 15 if width > 44 else 11)
    value_width = len(write(longest)) + 1 if is_roomy else 0
    lines: list[Text] = []
    for name, value, share in shown:
        figure = write(value) if is_roomy and value is not None else ""
        percent = "unknown" if share is None else short(share, "percent")
        text = f"{pad(cut_end(name, name_width), name_width)}{figure:>{value_width}} {percent:>6} "
        length = bar((value or 0) / longest, min(width - len(text), 40))
        lines.append(Text.assemble(text, (length, colour)))
    return lines
