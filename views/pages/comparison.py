"""What stands above a comparison: the totals, and the changes that explain the gap."""

import polars as pl
from rich.text import Text

from ...analysis import Comparison, grouped, totals
from ...analysis.explain import FamilyChange, caveats, family_changes, kernel_changes
from ...analysis.groups import STATISTICS_GROUP, UNKNOWN
from ...analysis.noise import WITHIN_NOISE, is_explanation
from ...model.units import Writer, counted, short, signed
from .. import style
from ..cells import cut, pad, wrapped
from ..tables.profiles import total_label, total_text, total_writer

_TOTALS = ("latency_us", "time_us", "fallback_layers", "macs", "peak_live_bytes", "flash_bytes")
_LARGE_MODULE_SHARE = 0.25


def totals_grid(comparison: Comparison) -> list[list[str]]:
    """Headings, A, B and their difference, for the totals that both sides have."""
    a, b = comparison.a, comparison.b
    names = (*_TOTALS, "min_cosine", "ram_bytes", "layers")
    # These two stand among the totals under other names.
    measure = {"cosine": "min_cosine", "live_bytes": "peak_live_bytes"}.get(
        comparison.measure, comparison.measure
    )
    is_first = measure not in names or (b.chosen and measure != "time_us")
    names = dict.fromkeys((measure, *names) if is_first else names)
    columns = [["", f"A {a.name}", f"B {b.name}", "Change"]]
    for name in names:
        old, new = totals(a).of(name), totals(b).of(name)
        if old is not None and new is not None:
            is_time = name in ("time_us", "latency_us")
            write = total_writer((a, b), *(("time_us", "latency_us") if is_time else [name]))
            texts = (total_text(a, name, write), total_text(b, name, write))
            delta = round(new - old, 6)
            columns.append([total_label(b, name), *texts, signed(write(delta), delta)])
    paired = [f"{comparison.paired_share(side):.0%}" for side in "ab"]
    columns.append(["Paired" if comparison.cost == "layers" else "Cost paired", *paired, ""])
    return [list(row) for row in zip(*columns, strict=True)]


def reasons(comparison: Comparison) -> list[tuple[float, str, str]]:
    """Each large change as its size, what it is a change of, and the detail."""
    if comparison.measure != comparison.cost:
        return []
    found = [
        (c.delta, "statistics" if c.family == STATISTICS_GROUP else c.family, _ops(comparison, c))
        for c in family_changes(comparison)
    ]
    write = _cost_writer(comparison)
    for swap in kernel_changes(comparison):
        layers = f"{swap.layers} {swap.op}" if swap.op else counted(swap.layers, "layer")
        costs = f"{write(swap.cost_a)} -> {write(swap.cost_b)}"
        detail = f"{layers}: {swap.kernel_a} -> {swap.kernel_b}, {costs}"
        found.append((swap.cost_b - swap.cost_a, "by kernel", detail))
    delta = comparison.cost_delta
    modules = grouped(comparison, "module").filter(is_explanation(pl.col(delta)))
    module, change = next(modules["module", delta].iter_rows(), (UNKNOWN, 0))
    large = abs(change) >= _LARGE_MODULE_SHARE * abs(comparison.delta) > 0
    # Where only one side has modules, that a module is new says nothing.
    if (
        large
        and module not in (STATISTICS_GROUP, UNKNOWN)
        and all(p.has("module") for p in (comparison.a, comparison.b))
    ):
        found.append((change, "by module", module))
    return found


def change_text(comparison: Comparison, delta: float) -> str:
    return signed(_cost_writer(comparison)(round(delta, 6)), round(delta, 6))


def _cost_writer(comparison: Comparison) -> Writer:
    """Changes are in the unit of the totals above them."""
    names = ("time_us", "latency_us") if comparison.cost == "time_us" else (comparison.cost,)
    return total_writer((comparison.a, comparison.b), *names)


def verdict_text(comparison: Comparison) -> Text:
    """Whether the change is real. Empty where the sides are not compared by speed."""
    noise = comparison.noise
    if noise.change_pct is None or noise.band_pct is None:
        is_timed = comparison.measure == "time_us" and not comparison.b.traits.sign("time_us")
        return Text(f"Noise cannot be judged: {noise.reason}." if is_timed else "", style.QUIET)
    if not noise.is_judged:
        return Text.assemble(("Cannot tell", f"bold {style.CAUTION}"), f": {noise.reason}.")
    is_speed = comparison.measures[comparison.cost].is_speed
    words = {
        "slower": ("B is slower" if is_speed else "B is worse", style.BAD),
        "faster": ("B is faster" if is_speed else "B is better", style.GOOD),
    }
    word, look = words.get(noise.verdict, ("Within noise", style.ACCENT))
    change = signed(short(noise.change_pct, "percent"), noise.change_pct)
    detail = f": the fast runs change by {change}, and noise can make {noise.band_pct:.0f}%."
    return Text.assemble((word, f"bold {look}"), detail)


def explanation(comparison: Comparison, width: int) -> list[Text]:
    lines = _grid_lines(totals_grid(comparison), width)
    if verdict := verdict_text(comparison):
        lines += wrapped(verdict, width)
    found = [
        (change_text(comparison, d), d, what, detail) for d, what, detail in reasons(comparison)
    ]
    size_width = max((len(size) for size, *_ in found), default=0)
    what_width = max((len(what) for _, _, what, _ in found), default=0)
    for size, delta, what, detail in found:
        look = style.BAD if delta > 0 else style.GOOD
        lead = Text.assemble((size.rjust(size_width), look), " ", (what.ljust(what_width), "bold"))
        lines += wrapped(cut(detail, 2 * width), width, lead + "  ")
    is_summed = comparison.measure == comparison.cost
    if is_summed and not found and comparison.noise.verdict != WITHIN_NOISE:
        text = "No op family changes its cost."
        if comparison.noise.is_judged:
            text = "Noise hides what changed in the means. The minima show it (--stat min, or S)."
        lines += wrapped(Text(text, style.QUIET), width)
    if notes := caveats(comparison):
        lines += wrapped(" ".join(notes), width, Text("Note ", style.SEVERITY["warning"]))
    return lines


def _ops(comparison: Comparison, change: FamilyChange) -> str:
    if change.family == STATISTICS_GROUP:
        return "outputs that the tool added to collect statistics; no part of the model"
    return ", ".join(
        f"{cut(op.op, 30)}{f' on the {op.fell_back_to}' if op.fell_back_to else ''} "
        + change_text(comparison, op.delta).removesuffix(" us").removesuffix(" ms")
        for op in change.ops
    )


def _grid_lines(grid: list[list[str]], width: int) -> list[Text]:
    """The totals in columns. Where they do not fit, the least important give way."""
    columns = [list(column) for column in zip(*grid, strict=True)]
    widths = [max(map(len, column)) + 2 for column in columns]
    while len(columns) > 3 and sum(widths[1:]) + min(widths[0], 14) > width:
        del columns[-2], widths[-2]
    widths[0] = max(min(widths[0], width - sum(widths[1:])), 8)
    looks = (style.QUIET, "", "", "bold")
    return [
        Text.assemble(
            (pad(name, widths[0]), "bold"),
            *(
                (pad(cell, size, right=True), look)
                for cell, size in zip(cells, widths[1:], strict=True)
            ),
        )
        for look, (name, *cells) in zip(looks, zip(*columns, strict=True), strict=True)
    ]
