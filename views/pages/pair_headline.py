"""The figures that stand beside the names of A and B."""

from rich.text import Text

from ...analysis import Comparison, totals
from ...analysis.accuracy import has_measured_outputs
from ...analysis.noise import WITHIN_NOISE, Noise
from ...analysis.reasons import explained_measure
from ...analysis.totals import uncosted
from ...analysis.view import view_of
from ...model.units import counted, signed
from .. import style
from ..names import NameShortener
from ..tables.totals import total_label, total_text, total_writer
from .headline import output_text

_MIN_NAME_CELLS, _ROOM_FOR_NAMES = 6, 36


def pair_headline(comparison: Comparison, width: int) -> Text:
    """Both names, and how B's latency or cost stands to A's."""
    sides = comparison.a, comparison.b
    total = main_total(comparison)
    figures = Text()
    if all(totals(one).of(total) is not None for one in sides):
        write, label = total_writer(sides, total), total_label(comparison.b, total)
        old, new = (total_text(one, total, write) for one in sides)
        figures = Text.assemble(f"  {label} ", change_of(comparison, total))
        if width - figures.cell_len - len(old + new) > _ROOM_FOR_NAMES:
            figures = Text.assemble(f"  {label} {old} → {new}  ", change_of(comparison, total))
    if has_measured_outputs(comparison.b):
        figures = Text.assemble(figures, "  ", output_text(comparison.b))
    room = max(width - figures.cell_len - 6, 2 * _MIN_NAME_CELLS)
    shortener = NameShortener(one.name for one in sides)
    a, b = (
        shortener.shorten(own.name, max(room // 2, room - len(other.name)))
        for own, other in (sides, sides[::-1])
    )
    looks = [f"bold {colour}" for colour in style.SIDES]
    return Text.assemble((f"A {a}", looks[0]), "  ", (f"B {b}", looks[1]), figures)


def main_total(comparison: Comparison) -> str:
    """The figure that says most of how B stands to A."""
    if comparison.measure == "time_us" and comparison.a.latency_us and comparison.b.latency_us:
        return "latency_us"
    if (
        are_arenas(comparison)
        and not comparison.b.cost_is_speed
        and not view_of(comparison.b).measure
    ):
        return "ram_bytes"
    explained = explained_measure(comparison).name
    return total_name(comparison.leading.name if explained == "layers" else explained)


def are_arenas(comparison: Comparison) -> bool:
    """Two plans of an arena can differ in their holes alone, which the live peak does not show."""
    return all(one.traits.arena_constant and one.ram for one in (comparison.a, comparison.b))


def total_name(measure: str) -> str:
    """These two stand among the totals under other names."""
    return {"cosine": "min_cosine", "live_bytes": "peak_live_bytes"}.get(measure, measure)


def side_titles(comparison: Comparison, total: str, width: int) -> list[Text]:
    """For A and for B: the name and this total, and for B the change."""
    sides = comparison.a, comparison.b
    has_total = [totals(one).of(total) is not None for one in sides]
    write = total_writer(sides, total) if any(has_total) else None
    unit = comparison.measures[total].unit if total in comparison.measures else ""
    word = {"peak_live_bytes": "peak ", "ram_bytes": "RAM ", "min_cosine": "lowest "}.get(total, "")
    if total == "time_us" and any(one.latency_us for one in sides):
        word = "sum "
    titles: list[Text] = []
    for side, profile in enumerate(sides):
        figure = f"  {word}{total_text(profile, total, write)}" if has_total[side] else ""
        change = change_of(comparison, total, is_brief=True) if side and all(has_total) else ""
        # The change matters most. The header has the totals too.
        forms = (f"{figure} {unit}".rstrip() if figure else "", figure, " ")
        texts = [Text.assemble(form, " " if change else "", change) for form in forms]
        figures = next(
            (one for one in texts if one.cell_len + 2 + _MIN_NAME_CELLS <= width), texts[-1]
        )
        name = NameShortener(one.name for one in sides).shorten(
            profile.name, max(width - 2 - figures.cell_len, _MIN_NAME_CELLS)
        )
        titles.append(Text.assemble((f"{'AB'[side]} {name}", style.SIDES[side]), figures))
    return titles


def change_of(comparison: Comparison, total: str, *, is_brief: bool = False) -> Text:
    """`-23%`, and what is needed not to misread it."""
    old, new = (totals(one).of(total) or 0 for one in (comparison.a, comparison.b))
    is_accuracy = total == "min_cosine" or (
        total in comparison.measures and comparison.measures[total].error is not None
    )
    if new == old:
        text = "same"
    elif is_accuracy or not old:
        text = signed(total_writer((comparison.a, comparison.b), total)(new - old), new - old)
    else:
        percent = (new - old) * 100 / abs(old)
        text = signed(f"{percent:,.{0 if abs(percent) >= 10 else 1}f}%", percent)
    if total in ("latency_us", comparison.cost):
        text += _noise_remark(comparison.noise, new - old)
    doubt = left_out(comparison) if total == comparison.cost else ""
    if doubt and is_brief:
        doubt = "" if "unsure" in text else "unsure"
    return Text.assemble(text, (f" ({doubt})" if doubt else "", style.CAUTION))


def _noise_remark(noise: Noise, delta: float) -> str:
    """The means of two sides can differ in another way than their models do."""
    if noise.change_pct is None or noise.is_estimate:
        return ""
    if noise.verdict == WITHIN_NOISE:
        return " (noise)"
    if not noise.is_judged:
        return " (unsure)"
    return f" (but {noise.verdict})" if noise.change_pct * delta < 0 else ""


def left_out(comparison: Comparison) -> str:
    """What the sums leave out, if the side that seems cheaper is among them."""
    if comparison.cost == "layers":
        return ""
    sides = {"A": comparison.a, "B": comparison.b}
    cheaper = "B" if comparison.total("b") < comparison.total("a") else "A"
    if sides[cheaper].partial:
        return f"rows missing in {cheaper}"
    unknown = {side: uncosted(one, comparison.cost).height for side, one in sides.items()}
    if not unknown[cheaper]:
        return ""
    if all(unknown.values()):
        return f"layers unknown: A {unknown['A']:,}, B {unknown['B']:,}"
    return f"{counted(unknown[cheaper], 'layer')} unknown in {cheaper}"
