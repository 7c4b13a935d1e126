"""RAM and flash as bars, in which the parts add up to the total and stand against a budget."""

from collections.abc import Sequence
from typing import NamedTuple

from rich.text import Text

from ...analysis import figures
from ...analysis.fit import Held, fit_of
from ...analysis.memory import in_our_words, ram_account, ram_word, separate_ram
from ...model import Profile
from ...model.figure import Figure
from ...model.units import size_text
from .. import style
from ..cells import flowed, wrapped
from .stacked import Look, stacked_cells

_LOOKS = (("▆", style.ACCENT), ("●", "magenta"), ("◆", style.GOOD), ("▲", "color(69)"), ("○", ""))
_HOLES = ("·", style.ACCENT)
_LABEL_CELLS, _MAX_BAR_CELLS = 6, 60


class _Gauge(NamedTuple):
    label: str
    parts: dict[str, int]
    figure: Figure
    held: Held | None
    lacks_runtime: bool = False
    is_estimate: bool = False

    @property
    def budget_bytes(self) -> int | None:
        return self.held.limit_bytes if self.held and self.figure.value is not None else None


def gauge_lines(profile: Profile, width: int) -> list[Text]:
    """For each memory its total, and under that the bar and its legend."""
    is_estimate = "ram_bytes" in profile.traits.estimates and not profile.traits.separate_ram
    flash, fit = in_our_words(profile.flash) or _weights_alone(profile), fit_of(profile)
    lacks = [bool(one and one.lacks_runtime) for one in (profile.ram_bounds, profile.flash_bounds)]
    ram = ram_account(profile)
    gauges = (
        _Gauge(
            ram_word(profile), ram, figures.ram(profile), fit and fit.ram, lacks[0], is_estimate
        ),
        _Gauge("Other", separate_ram(profile), Figure(None, ""), None),
        _Gauge("Flash", flash, figures.flash(profile), fit and fit.flash, lacks[1]),
    )
    shown = [gauge for gauge in gauges if any(gauge.parts.values())]
    return [line for gauge in shown for line in _lines(gauge, width)]


def _lines(gauge: _Gauge, width: int) -> list[Text]:
    total = _sign(gauge) + size_text(sum(gauge.parts.values()))
    lead = Text.assemble((gauge.label.ljust(_LABEL_CELLS) + total, style.HEADING))
    parts, indent = _parts_with_looks(gauge.parts), " " * _LABEL_CELLS
    if len(parts) == 1 and gauge.budget_bytes is None:
        what = parts[0][0] + (figures.NO_RUNTIME if gauge.lacks_runtime else "")
        return wrapped(Text(what, style.QUIET), width, Text.assemble(lead, " "))
    legend = [
        Text.assemble(look, (f" {name} ", style.QUIET), size_text(size))
        for name, size, look in parts
    ]
    legend += [Text("without the runtime", style.QUIET)] if gauge.lacks_runtime else []
    bar = _bar(parts, gauge.budget_bytes, min(width - _LABEL_CELLS, _MAX_BAR_CELLS))
    below = [bar, *flowed(legend, width - _LABEL_CELLS, "  ")]
    if gauge.held and gauge.budget_bytes is not None:
        lead.append(f" of {size_text(gauge.budget_bytes)}:", style.QUIET)
        verdict = _verdict(gauge.held)
        if lead.cell_len + verdict.cell_len < width:
            lead = Text.assemble(lead, " ", verdict)
        else:
            below = [*wrapped(verdict, width - _LABEL_CELLS), *below]
    return [*wrapped(lead, width), *(Text.assemble(indent, line) for line in below)]


def _weights_alone(profile: Profile) -> dict[str, int]:
    weights = profile.stated.weights_bytes
    return {"weights alone": weights} if weights is not None else {}


def _sign(gauge: _Gauge) -> str:
    if gauge.figure.standing == "at least":
        return "at least "
    return "~" if gauge.is_estimate else ""


_Part = tuple[str, int, Look]


def _parts_with_looks(parts: dict[str, int]) -> list[_Part]:
    found: list[_Part] = []
    for name, size in parts.items():
        if size:
            solid = sum(look != _HOLES for _, _, look in found)
            found.append((name, size, _HOLES if name == "holes" else _LOOKS[solid % len(_LOOKS)]))
    return found


def _verdict(held: Held) -> Text:
    if held.status == "unknown":
        return Text.assemble((held.hint, style.CAUTION))
    if held.status == "fail":
        cause = f"{size_text(-held.spare_bytes)} over" if held.spare_bytes < 0 else held.hint
        return Text.assemble((cause, f"bold {style.BAD}"))
    return Text.assemble((f"{size_text(held.spare_bytes)} spare", style.GOOD))


def _bar(parts: Sequence[_Part], budget_bytes: int | None, width: int) -> Text:
    top = max(sum(size for _, size, _ in parts), budget_bytes or 0)
    cells = stacked_cells(((size, look) for _, size, look in parts), width / top)
    cells += [("┄", style.QUIET)] * (width - len(cells))
    if budget_bytes is not None:
        cells[min(budget_bytes * width // top, width - 1)] = ("│", f"bold {style.CAUTION}")
    return Text.assemble(*cells)
