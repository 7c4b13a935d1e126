"""What `tune` prints: its builds, and the layers that cost most accuracy."""

from collections.abc import Sequence

from rich.text import Text

from ...analysis import totals
from ...model import Profile
from .. import style
from ..cells import wrapped
from ..tables.accuracy import drop_table
from ..tables.layout import TableDrawing
from ..tables.profiles import profiles_table
from ..tables.query import arrange
from ..writers.rows import to_lines
from .page import heading

_LISTED_LAYERS = 8


def build_facts(profile: Profile) -> dict[str, object]:
    """One of the `builds` of `tune --json`."""
    figures = totals(profile)
    worst = (one.worst_cosine for one in profile.outputs if one.worst_cosine is not None)
    return {
        "name": profile.name,
        "output_cosine": None if profile.invalid_outputs else figures.output_cosine,
        "worst_cosine": min(worst, default=None),
        "latency_us": figures.latency_us,
        "size_bytes": figures.flash_bytes,
        "cycles": figures.cycles,
        "fallback_layers": figures.fallback_layers,
    }


def tuned_lines(
    profiles: Sequence[Profile], best: Profile, verdict: Sequence[str], width: int
) -> list[Text]:
    table = profiles_table(profiles)
    lines = [
        *wrapped(Text(verdict[0], style.HEADING), width),
        *wrapped(" ".join(verdict[1:]), width),
        heading("Builds", width),
        *to_lines(table, table.frame, table.filled(table.lead), width),
    ]
    ranked = next((one for one in (best, *profiles) if one.has("output_loss")), None)
    if ranked:
        layers = drop_table(ranked)
        rows = arrange(layers, "", layers.sort).head(_LISTED_LAYERS)
        lines.append(heading("What layers cost at the output", width, ranked.name))
        lines += to_lines(layers, rows, TableDrawing(layers).default_columns(width), width)
    return lines
