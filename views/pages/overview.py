"""One profile on one page: the Overview tab, and the text of `summary`."""

from collections.abc import Iterable
from itertools import zip_longest

import polars as pl
from rich.text import Text

from ...analysis import Finding, findings, groups, measures, timelines, totals
from ...analysis.accuracy import knows_accuracy
from ...analysis.findings import blind_spots
from ...analysis.memory import size_writer
from ...analysis.totals import fallback_share, fallback_units, uncosted
from ...model import Profile, kind_of
from ...model.units import Writer, counted, exact, in_one_unit, short, with_unit
from .. import style
from ..cells import bar, beside, column_cell, cut, flowed, pad, wrapped
from ..charts.axis import Window
from ..charts.distribution import run_distribution
from ..tables.groups import GROUP_COLUMNS
from ..tables.layers import cost_words
from ..tables.profiles import is_lower_bound, total_label, total_text, total_writer
from .layer_lists import layer_lists
from .page import Row, heading, rows
from .provenance import file_lines

_MAX_FACT_CHARS = 200
_TIMES = ("latency_us", "time_us")
_TWO_COLUMNS, _TALL = 136, 34
_MIN_LISTED, _MAX_LISTED = 5, 30
_TOTALS = (
    "latency_us",
    "time_us",
    "cycles",
    "ticks",
    "macs",
    "min_cosine",
    "ram_bytes",
    "flash_bytes",
)
_SHOWN_ELSEWHERE = ("time_to_first_token_us", "tokens_per_second")
_ACRONYMS = {"ddr", "fps", "cpu", "gpu", "npu", "bpu", "ram", "sram", "dram", "sdk", "os", "utc"}


def headline(profile: Profile, width: int = 200) -> Text:
    """The figures that stand beside a profile's name. The first ones give way to the width."""
    figures = totals(profile)
    parts = [Text(profile.traits.label), Text(counted(figures.layers, "layer"))]
    if figures.latency_us is not None:
        parts.append(Text(f"latency {total_text(profile, 'latency_us')}"))
    if profile.cost and (figures.latency_us is None or profile.cost != profile.default_cost):
        total = with_unit(total_text(profile, profile.cost), profile.columns[profile.cost])
        if profile.statistic != "mean":
            total += f" by {profile.statistic}"
        parts.append(Text(f"over {total}" if is_lower_bound(profile) else total))
    if rate := profile.facts.get("tokens_per_second"):
        parts.append(Text(f"{short(float(rate), 'number')} tokens/s"))
    if figures.fallback_layers:
        text = (
            f"on {'/'.join(fallback_units(profile))}: {counted(figures.fallback_layers, 'layer')}"
        )
        if share := fallback_share(profile):
            text += f", {total_text(profile, 'fallback_time_us')}, {short(share * 100, 'percent')}"
        parts.append(Text(text, style.BAD))
    while len(parts) > 1 and sum(part.cell_len + 2 for part in parts) - 2 > width:
        del parts[0]
    return Text("  ").join(parts)


def overview(profile: Profile, width: int, top: int = 5, advice: bool = True) -> list[Row]:
    """The page, with the `top` costliest layers. With `advice`, that follows each finding."""
    # With no figure per layer at all, how to get one is the most useful thing to say.
    bare = not (profile.cost or knows_accuracy(profile) or profile.has("count"))
    missing = rows(_blind_spots(profile, width))
    sections = (
        _findings(profile, width, advice),
        *map(
            rows,
            (_totals(profile, width), run_distribution(profile, width), file_lines(profile, width)),
        ),
        missing if bare else [],
        rows(_strip(profile, width)),
        *layer_lists(profile, width, top),
        *map(rows, _whole_model(profile, width, top)),
        [] if bare else missing,
    )
    return _joined(sections, spaced=top > 5)


def overview_for_screen(profile: Profile, width: int, height: int) -> list[Row]:
    """Where there is room, the lines that lead somewhere stand left of all the others."""
    top = 10 if height >= _TALL else 5
    if width < _TWO_COLUMNS:
        return overview(profile, width, top, advice=False)
    left_width = min(width * 11 // 20, 110)
    right_width = min(width - left_width - 3, 100)
    found, advice = _findings(profile, left_width, False), rows(_advice(profile, left_width))
    lists = [one for one in layer_lists(profile, left_width, _MAX_LISTED) if one]
    lists = _sharing_height(lists, height - len(found) - len(advice) - 1)
    left = _joined([found, *lists, advice], spaced=True)
    sections = (
        _totals(profile, right_width),
        run_distribution(profile, right_width),
        file_lines(profile, right_width),
        _strip(profile, right_width),
        *_whole_model(profile, right_width, top),
        _blind_spots(profile, right_width),
    )
    right = _joined(map(rows, sections), spaced=True)
    texts = beside([row.text for row in left], [row.text for row in right], left_width + 3)
    return [Row(*pair) for pair in zip_longest(texts, (row.link for row in left))]


def _sharing_height(lists: list[list[Row]], height: int) -> list[list[Row]]:
    """Shorten the longest lists until all fit, each with its title and a blank line."""
    lines = _MAX_LISTED + 1
    while lines > _MIN_LISTED + 1 and sum(len(one[:lines]) + 1 for one in lists) > height:
        lines -= 1
    return [one[:lines] for one in lists]


def _joined(sections: Iterable[list[Row]], *, spaced: bool) -> list[Row]:
    gap = [Row(Text())] if spaced else []
    return [row for section in sections if section for row in (*gap, *section)][len(gap) :]


def _whole_model(profile: Profile, width: int, top: int) -> list[list[Text]]:
    return [_breakdown(profile, width, top + 2), _memory(profile, width), _facts(profile, width)]


def _advice(profile: Profile, width: int) -> list[Text]:
    found = _with_new_advice(findings(profile))
    lead_width = max((len(finding.id) for finding in found), default=0) + 2
    lines = [
        line
        for finding in found
        for line in wrapped(finding.advice, width, Text(finding.id.ljust(lead_width), style.QUIET))
    ]
    return [heading("What to try", width), *lines] if lines else []


def _with_new_advice(found: Iterable[Finding]) -> list[Finding]:
    """Of the findings that give the same advice, only the first."""
    first_by_advice: dict[str, Finding] = {}
    for finding in found:
        first_by_advice.setdefault(finding.advice, finding)
    return list(first_by_advice.values())


def finding_lines(finding: Finding, width: int, *, advice: bool) -> list[Text]:
    tag = Text(finding.severity.upper().ljust(8), style.SEVERITY[finding.severity])
    lines = wrapped(cut(finding.message, 600), width, tag)
    if advice:
        lines += wrapped(Text(finding.advice, style.QUIET), width, Text("Advice  ", style.QUIET))
    return lines


def _findings(profile: Profile, width: int, advice: bool) -> list[Row]:
    page: list[Row] = []
    for warning in profile.warnings[:5]:
        page += rows(wrapped(warning, width, Text("FILE    ", style.SEVERITY["warning"])))
    if len(profile.warnings) > 5:
        page.append(Row(Text(f"        and {len(profile.warnings) - 5} more", style.QUIET)))
    advised = _with_new_advice(findings(profile)) if advice else []
    for finding in findings(profile):
        page += rows(finding_lines(finding, width, advice=finding in advised), finding)
    if not findings(profile) and not profile.warnings:
        page.append(Row(Text("No findings: nothing in this report stands out.", style.GOOD)))
    return page


def _item(label: str, value: str) -> Text:
    return Text.assemble((f"{label} ", style.QUIET), value)


def total_items(profile: Profile) -> list[tuple[str, str]]:
    # The costs that a parser declares, and what the user has chosen.
    own = [
        n
        for n, one in measures(profile).items()
        if one.cost_rank is not None or n == profile.measure
    ]
    writers: dict[str, Writer] = dict.fromkeys(_TIMES, total_writer([profile], *_TIMES))
    texts = {n: text for n in (*_TOTALS, *own) if (text := total_text(profile, n, writers.get(n)))}
    if "macs" in profile.traits.derived and uncosted(profile, "macs").height:
        texts["macs"] = f"over {texts['macs']}"
    items = [(total_label(profile, name), text) for name, text in texts.items()]
    if first_us := profile.facts.get("time_to_first_token_us"):
        items.insert(0, ("Time to first token", short(float(first_us), "time")))
    if rate := profile.facts.get("tokens_per_second"):
        items.insert(0, ("Tokens per second", short(float(rate), "number")))
    if profile.outputs:
        lowest = min(output.cosine for output in profile.outputs)
        label = "Output cosine" if len(profile.outputs) == 1 else "Worst output"
        items.append((label, short(lowest, "cosine")))
    return items


def _totals(profile: Profile, width: int) -> list[Text]:
    items = [_item(*item) for item in total_items(profile)]
    notes = [f"{profile.statistic} of {profile.runs:,} runs"] if profile.runs > 1 else []
    if any(total_text(profile, name) for name in _TOTALS if name in profile.traits.estimates):
        notes.append("~ is an estimate")
    if "macs" in profile.traits.derived:
        notes.append("^ is from shapes")
    if "time_us" in profile.traits.derived:
        notes.append("^ is from the ticks")
    lines = flowed(items, width)
    if profile.cost and (unknown := uncosted(profile, profile.cost).height):
        gap = f"{profile.columns[profile.cost].noun} for {counted(unknown, 'layer')}"
        if why := profile.traits.why_uncosted:
            lines += wrapped(Text(f"No {gap}: {why}.", style.QUIET), width)
        else:
            notes.append(f"no {gap}")
    aside = ", ".join(notes)
    if len(aside) > width - len("Totals () "):
        aside, lines = "", lines + wrapped(Text(aside, style.QUIET), width)
    return [heading("Totals", width, aside), *lines] if items else []


def _strip(profile: Profile, width: int) -> list[Text]:
    """The whole network from first layer to last, with `!` under the fallbacks."""
    figure = profile.cost or ("cosine" if profile.has("cosine") else None)
    fallen: list[bool] = profile.layers["fallback"].to_list()
    if not profile.traits.run_order or len(fallen) < 4 or not (figure or any(fallen)):
        return []
    columns = Window.whole(len(fallen)).columns(min(width, 4 * len(fallen)))
    marks = [any(fallen[steps.start : steps.stop]) for steps in columns]
    heights, height, what = [0.5] * len(columns), 1, "placement"
    if figure:
        value = pl.col(figure) if profile.cost else 1 - pl.col(figure)
        values: list[float] = profile.layers.select(value.fill_null(0)).to_series().to_list()
        peak = max(values) if profile.cost else max(*values, 0.1)
        heights = [max(values[s.start : s.stop]) / (peak or 1) for s in columns]
        height, what = 2, cost_words(profile) if profile.cost else "cosine lost so far"
    lines = [heading("Run order", width, f"{what}, ! marks fallbacks" if any(marks) else what)]
    for row in range(height):
        cells = zip(heights, marks, strict=True)
        looks = ((column_cell(h, row, height), style.BAD if m else style.ACCENT) for h, m in cells)
        lines.append(Text.assemble(*looks))
    if any(marks):
        lines.append(Text("".join("!" if mark else " " for mark in marks), f"bold {style.BAD}"))
    return lines


def _breakdown(profile: Profile, width: int, count: int) -> list[Text]:
    keys = [key for key, needs in (("op_family", "op"), ("unit", "unit")) if profile.has(needs)]
    if len(keys) < 2 or width < 70:
        gap = [Text()] if count > 7 else []
        blocks = ([*gap, *_bars(profile, key, min(width, 80), count)] for key in keys)
        return [line for block in blocks for line in block][len(gap) :]
    half = width // 2
    left = _bars(profile, keys[0], half + 2, count)
    return beside(left, _bars(profile, keys[1], width - half - 5, count), half + 5)


def _bars(profile: Profile, key: str, width: int, count: int) -> list[Text]:
    cost = profile.cost or "layers"
    all_fell = pl.col("fallback_layers") == pl.col("layers")
    found = groups(profile, key).select(key, cost, "share_pct", all_fell)
    if found.height == count + 1:
        count += 1
    shown: list[tuple[str, float | None, float | None, bool]] = [
        (name.strip("()"), value, share, fell)
        for name, value, share, fell in found.head(count).rows()
        if value or fell
    ]
    rest = found[count:].filter(pl.col(cost) > 0)
    if rest.height:
        shown.append(
            (f"{rest.height} more", float(rest[cost].sum()), float(rest["share_pct"].sum()), False)
        )
    kind = (profile.columns | GROUP_COLUMNS)[cost].kind
    write = in_one_unit([profile.total(cost) or 0], kind)
    values = ["unknown" if value is None else write(value) for _, value, _, _ in shown]
    name_width = min(max((len(name) for name, *_ in shown), default=0), 15)
    value_width = max(map(len, values), default=0)
    title = "By op family" if key == "op_family" else "By unit"
    # Otherwise the CPU's bar and the fallback total would seem to disagree.
    with_io = key == "unit" and profile.layers["fallback"].any() and "io" in profile.layers["role"]
    lines = [heading(title, width, cost_words(profile) + (", I/O rows too" if with_io else ""))]
    for (name, _, share, fell), value in zip(shown, values, strict=True):
        percent = "" if share is None else short(share, "percent")
        text = f"{pad(name, name_width)} {value:>{value_width}} {percent:>6} "
        length = bar(
            (share or 0) / (found["share_pct"][0] or 100), width - name_width - value_width - 9
        )
        lines.append(Text.assemble(text, (length, style.BAD if fell else style.ACCENT)))
    return lines


def footprint_lines(profile: Profile, width: int) -> list[Text]:
    """RAM and flash, each with its parts."""
    lines: list[Text] = []
    write = size_writer(profile)
    for label, parts in (("RAM  ", profile.ram), ("Flash", profile.flash)):
        if parts:
            total = write(sum(parts.values()))
            terms = [f"{name} {write(size).split()[0]}" for name, size in parts.items() if size]
            detail = (
                f" = {' + '.join(terms)}"
                if len(terms) > 1
                else f" {max(parts, key=parts.__getitem__)}"
            )
            text = Text.assemble(total, (detail, style.QUIET))
            lines += wrapped(text, width, Text(f"{label} ", style.HEADING))
    return lines


def _memory(profile: Profile, width: int) -> list[Text]:
    lines, write = footprint_lines(profile, width), size_writer(profile)
    used = [timeline for timeline in timelines(profile) if timeline.pool.used_bytes]
    name_width = min(max((len(timeline.pool.name) for timeline in used), default=0), 24)
    for timeline in used[:12]:
        pool = timeline.pool
        capacity = f" of {write(pool.capacity_bytes)}" if pool.capacity_bytes else ""
        lines.append(
            Text.assemble(
                pad(pool.name, name_width),
                _item("  peak live", f"{write(timeline.peak_bytes):>12}"),
                _item("  used", f"{write(pool.used_bytes):>12}{capacity}"),
            )
        )
    return [heading("Memory", width), *lines] if lines else []


def fact_items(profile: Profile) -> list[tuple[str, str]]:
    items: list[tuple[str, str]] = []
    for key, value in profile.facts.items():
        if key in _SHOWN_ELSEWHERE:
            continue
        kind = kind_of(key)
        words = key.split("_")[: -1 if kind else None]
        label = " ".join(word.upper() if word in _ACRONYMS else word for word in words)
        if isinstance(value, str):
            text = cut(value, _MAX_FACT_CHARS)
        elif key == "clock_mhz":
            label, text = "clock", f"{exact(value, 'number')} MHz"
        elif kind == "bytes" and (profile.ram or profile.flash):
            text = size_writer(profile)(value)
        else:
            text = short(value, kind) if kind else exact(value, "number")
        items.append((label[:1].upper() + label[1:], text))
    if profile.input_range:
        items.append(("Input range", "{:.4g} to {:.4g}".format(*profile.input_range)))
    saved = [("Saved from", profile.saved_from)] if profile.saved_from else []
    return [*items, ("File", profile.source), *saved]


def _facts(profile: Profile, width: int) -> list[Text]:
    return [heading("Facts", width), *flowed((_item(*item) for item in fact_items(profile)), width)]


def _blind_spots(profile: Profile, width: int) -> list[Text]:
    spots = blind_spots(profile)
    lines = [
        line
        for what, how in spots
        if how
        for line in wrapped(Text.assemble(what.capitalize(), (f": {how}", style.QUIET)), width)
    ]
    if rest := [what for what, how in spots if not how]:
        lines += wrapped(f"Nothing on {' or '.join(rest)}.", width)
    return [heading("Not in this report", width), *lines] if lines else []
