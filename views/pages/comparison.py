"""What stands above a comparison: the totals, and the changes that explain the gap."""

from rich.text import Text

from ...analysis import Comparison, totals
from ...analysis.accuracy import has_measured_outputs
from ...analysis.explain import caveats
from ...analysis.noise import WITHIN_NOISE
from ...analysis.reasons import explained_measure, reasons
from ...analysis.view import view_of
from ...model.units import short, signed
from .. import style
from ..cells import cut, pad, wrapped
from ..tables.reasons import change_writer, reason_detail
from ..tables.totals import difference_writer, total_label, total_text
from .outputs import harm_text
from .pair_headline import left_out, total_name

_EXPLAINED_SHARE, _MAX_REASONS = 0.85, 5
_PLAIN_RATIO = 1.5
_TOTALS = ("latency_us", "time_us", "fallback_layers", "macs", "peak_live_bytes", "flash_bytes")


def totals_grid(comparison: Comparison) -> list[list[str]]:
    """Headings, A, B and their difference, for the totals that both sides have."""
    a, b = comparison.a, comparison.b
    names = (*_TOTALS, "min_cosine", "ram_bytes", "layers")
    measure = total_name(comparison.measure)
    is_first = measure not in names or (view_of(b).measure and measure != "time_us")
    names = dict.fromkeys((measure, *names) if is_first else names)
    if explained_measure(comparison).name == "live_bytes":
        names = dict.fromkeys(("ram_bytes", "peak_live_bytes", *names))
    if has_measured_outputs(a) or has_measured_outputs(b):
        names = dict.fromkeys(("output_cosine", *names))
    columns = [["", f"A {a.name}", f"B {b.name}", "Change"]]
    for name in names:
        old, new = totals(a).of(name), totals(b).of(name)
        if old is not None and new is not None:
            is_time = name in ("time_us", "latency_us")
            write = difference_writer((a, b), *(("time_us", "latency_us") if is_time else [name]))
            texts = (total_text(a, name, write), total_text(b, name, write))
            delta = round(new - old, 6)
            doubt = left_out(comparison) if name == comparison.cost else ""
            change = signed(write(delta), delta) + (f" ({doubt})" if doubt else "")
            columns.append([total_label(b, name), *texts, change])
    paired = [f"{comparison.paired_share(side):.0%}" for side in "ab"]
    columns.append(["Paired" if comparison.cost == "layers" else "Cost paired", *paired, ""])
    return [list(row) for row in zip(*columns, strict=True)]


def main_reasons(comparison: Comparison) -> list[tuple[str, str, str]]:
    """The reasons that make most of what changed: the change, what it is of, and the detail."""
    measure = explained_measure(comparison)
    write = change_writer(comparison, measure.name)
    found = [one for one in reasons(comparison, measure) if not one.is_noise]
    unexplained = sum(abs(one.delta) for one in found) * _EXPLAINED_SHARE
    lines: list[tuple[str, str, str]] = []
    for reason in found[:_MAX_REASONS]:
        if unexplained > 0 or reason.kind == "statistics":
            detail = reason_detail(reason, write)
            if reason.kind == "kernel":
                costs = (write(cost or 0).lstrip("+") for cost in (reason.a, reason.b))
                detail += f", {' -> '.join(costs)}"
            lines.append((write(reason.delta), reason.what, detail))
        unexplained -= abs(reason.delta)
    return lines


def change_text(comparison: Comparison, delta: float) -> str:
    return change_writer(comparison, comparison.cost)(delta)


def verdict_text(comparison: Comparison) -> Text:
    """Whether the change is real. Empty where the sides are not compared by speed."""
    noise = comparison.noise
    if noise.change_pct is None or noise.band_pct is None:
        is_timed = comparison.measure == "time_us" and not comparison.b.traits.sign("time_us")
        # How to settle it is of no use where the change is far beyond any noise.
        a, b = sorted((comparison.total("a"), comparison.total("b")))
        reason = (noise.reason or "").partition(";")[0] if b > _PLAIN_RATIO * a else noise.reason
        return Text(f"Noise cannot be judged: {reason}." if is_timed else "", style.QUIET)
    if not noise.is_judged:
        return Text.assemble(("Cannot tell", f"bold {style.CAUTION}"), f": {noise.reason}.")
    cost, change = comparison.measures[comparison.cost], noise.change_pct
    size = short(abs(change), "percent")
    if noise.verdict == WITHIN_NOISE and noise.is_estimate:
        return Text.assemble(("No change", f"bold {style.ACCENT}"), ": the estimates are equal.")
    if noise.verdict == WITHIN_NOISE:
        detail = f": the fast runs are {size} apart."
        return Text.assemble(("Within noise", f"bold {style.ACCENT}"), detail)
    is_worse = noise.verdict == "slower"
    word = noise.verdict if cost.is_speed else "worse" if is_worse else "better"
    more = "more" if change > 0 else "fewer" if cost.noun.endswith("s") else "less"
    detail = f": it takes {size} {more} {cost.noun}"
    if noise.is_estimate:
        detail += ", by the compiler's estimate"
    elif noise.has_machine_changed:
        detail += f", {noise.machine_text}"
    look = style.BAD if is_worse else style.GOOD
    return Text.assemble((f"B is {word}", f"bold {look}"), f"{detail}.")


def harm_texts(comparison: Comparison) -> list[Text]:
    """These stand before any word on speed."""
    return list(filter(None, (harm_text("A", comparison.a), harm_text("B", comparison.b))))


def totals_and_verdict(comparison: Comparison, width: int) -> list[Text]:
    lines = _grid_lines(totals_grid(comparison), width)
    for sentence in (*harm_texts(comparison), verdict_text(comparison)):
        lines += wrapped(sentence, width) if sentence else []
    return lines


def caveat_lines(comparison: Comparison, width: int) -> list[Text]:
    tag = Text.assemble(("Note ", style.SEVERITY["warning"]))
    notes = caveats(comparison)
    if explained_measure(comparison).name == "live_bytes" and comparison.measure != "live_bytes":
        notes.append("The reasons are those of the RAM.")
    return wrapped(" ".join(notes), width, tag) if notes else []


def explanation(comparison: Comparison, width: int) -> list[Text]:
    lines, found = totals_and_verdict(comparison, width), main_reasons(comparison)
    size_width = max((len(size) for size, *_ in found), default=0)
    what_width = min(max((len(what) for _, what, _ in found), default=0), width // 2)
    for size, what, detail in found:
        lead = Text.assemble(size.rjust(size_width), " ", (pad(what, what_width), "bold"), "  ")
        lines += wrapped(cut(detail, 2 * width), width, lead)
    is_summed = comparison.measure == comparison.cost
    if is_summed and not found and comparison.noise.verdict != WITHIN_NOISE:
        text = "No op family changes its cost."
        if comparison.noise.is_judged:
            text = "Noise hides what changed in the means. The minima show it (--stat min)."
        lines += wrapped(Text(text, style.QUIET), width)
    return lines + caveat_lines(comparison, width)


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
