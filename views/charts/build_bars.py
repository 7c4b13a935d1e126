"""The cost of several builds as bars on one scale, each in parts by op family."""

from collections import Counter
from collections.abc import Sequence
from statistics import mode

from rich.text import Text

from ...analysis import groups
from ...analysis.cache import per_profile
from ...model import Profile
from ...model.names import build_labels
from .. import style
from ..cells import flowed, pad
from ..names import NameShortener
from ..tables.layers import cost_words
from ..tables.totals import sum_text, total_writer
from .stacked import Look, stacked_cells

_LOOKS = (("█", style.ACCENT), ("▒", style.GOOD), ("░", "magenta"), ("▓", "color(137)"))
_OTHERS = ("╱", style.QUIET)
_NAME_CELLS, _MAX_BAR_CELLS, _MIN_BARS = 36, 110, 3


@per_profile
def _by_family(profile: Profile) -> dict[str, float]:
    found = groups(profile, "op_family")["op_family", profile.cost or "layers"].drop_nulls()
    return {name.strip("()"): cost for name, cost in found.iter_rows()}


def with_usual_cost(profiles: Sequence[Profile]) -> list[Profile]:
    """The builds that can share a scale; none if they are too few for a chart."""
    with_families = [one for one in profiles if one.cost and one.has("op")]
    if not with_families:
        return []
    usual = mode(one.cost for one in with_families)
    builds = [one for one in with_families if one.cost == usual]
    return builds if len(builds) >= _MIN_BARS else []


def bars_title(builds: Sequence[Profile]) -> str:
    is_not_latency = builds[0].cost == "time_us" and any(one.latency_us for one in builds)
    what = "layer sum" if is_not_latency else cost_words(builds[0])
    return f"{what[0].upper()}{what[1:]} by op family"


def build_bar_lines(builds: Sequence[Profile], chosen: Profile | None, width: int) -> list[Text]:
    """The builds have one cost. The last line is the legend."""
    cost = builds[0].cost or "layers"
    sums: Counter[str] = Counter()
    for build in builds:
        sums.update(_by_family(build))
    looks = dict(zip((name for name, size in sums.most_common() if size), _LOOKS, strict=False))
    labels = build_labels([one.name for one in builds])
    write, names = total_writer(builds, cost), NameShortener(labels)
    figures = [sum_text(build, cost, write) for build in builds]
    name_cells = min(max(map(len, labels)), _NAME_CELLS, width // 3)
    figure_cells = max(map(len, figures)) + 1
    cells = min(width - name_cells - figure_cells - 1, _MAX_BAR_CELLS)
    scale = cells / (max(sum(_by_family(build).values()) for build in builds) or 1)
    lines: list[Text] = []
    for build, label, figure in zip(builds, labels, figures, strict=True):
        name = pad(names.shorten(label, name_cells), name_cells)
        lead = (name, style.SELECTED if build is chosen else ""), figure.rjust(figure_cells), " "
        lines.append(Text.assemble(*lead, *_bar(_by_family(build), looks, scale)))
    named = looks | ({"the rest": _OTHERS} if len(+sums) > len(looks) else {})
    legend = (Text.assemble(look, (f" {name}", style.QUIET)) for name, look in named.items())
    return lines + flowed(legend, width, "  ")[:1]


def _bar(parts: dict[str, float], looks: dict[str, Look], scale: float) -> list[Look]:
    named = [(parts.get(name, 0), look) for name, look in looks.items()]
    rest = sum(size for name, size in parts.items() if name not in looks)
    return stacked_cells([*named, (rest, _OTHERS)], scale)
