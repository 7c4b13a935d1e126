"""How one layer's cost varies over the runs."""

import math

from rich.text import Text

from ...model import COLUMNS, Profile
from ...model.units import counted, in_one_unit
from .. import style
from ..cells import column_cell, flowed
from ..pages.page import heading

_BINS, _HEIGHT = 48, 2
#: From this ratio of slowest to fastest, equal bins would put nearly all runs in the first.
_LOG_RATIO = 4


def distribution(profile: Profile, index: int, width: int) -> list[Text]:
    if profile.samples is None or profile.cost is None:
        return []
    values = profile.samples.filter(index=index)["value"].drop_nulls()
    if len(values) < 2:
        return []
    kind = COLUMNS[profile.cost].kind
    shares = {"min": 0, "median": 0.5, "p90": 0.9, "max": 1}
    figures = {name: values.quantile(share, "linear") or 0 for name, share in shares.items()}
    write = in_one_unit(figures.values(), kind)
    low, high = figures["min"], figures["max"]
    is_log = low > 0 and high > _LOG_RATIO * low
    aside = counted(len(values), "run") + (", log scale" if is_log else "")
    lines = [heading("Distribution", width, aside)]
    if high > low:
        bins = min(_BINS, width)
        counts = [0] * bins
        for value in values:
            place = math.log(value / low, high / low) if is_log else (value - low) / (high - low)
            counts[min(int(place * bins), bins - 1)] += 1
        for row in range(_HEIGHT):
            cells = (column_cell(count / max(counts), row, _HEIGHT) for count in counts)
            lines.append(Text("".join(cells), style.ACCENT))
        left, right = write(low), write(high)
        lines.append(
            Text(f"{left} {'─' * (bins - len(left) - len(right) - 2)} {right}", style.QUIET)
        )
    items = (Text.assemble((f"{n} ", style.QUIET), write(v)) for n, v in figures.items())
    return lines + flowed(items, width)
