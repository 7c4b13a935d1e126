"""What a report says of the whole model: totals, memory, device, and what it cannot tell."""

from rich.text import Text

from ...analysis import findings, measures, timelines, totals
from ...analysis.figures import NO_RUNTIME, arena_size_to_set
from ...analysis.findings import blind_spots
from ...analysis.fit import fit_of
from ...analysis.kernels import arena_of, ram_by_kernels
from ...analysis.memory import in_our_words, ram_account, separate_ram
from ...analysis.peak import clock_hz, peak_pct, us_per_cycle
from ...analysis.totals import uncosted
from ...analysis.view import as_measured, ranking_measure, shown_kernels, view_of
from ...model import Profile, kind_of
from ...model.averaging import overlapped_us
from ...model.units import Writer, counted, exact, in_bytes, rate_text, short, size_text
from .. import style
from ..cells import cut, flowed, labelled_lines, pad, wrapped
from ..tables.totals import total_label, total_text, total_writer
from .page import heading

_MAX_FACT_CHARS = 200
_TIMES = ("latency_us", "time_us")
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
_SHOWN_ELSEWHERE = ("time_to_first_token_us", "tokens_per_second", "load_error", "load_fix")
_ACRONYMS = {"ddr", "fps", "cpu", "gpu", "npu", "bpu", "ram", "sram", "dram", "sdk", "os", "utc"}


def _exact_writer(profile: Profile) -> Writer:
    """On a microcontroller each byte counts, and the details have them all."""
    return in_bytes if profile.traits.exact_bytes else size_text


def _item(label: str, value: str) -> Text:
    return Text.assemble((f"{label} ", style.QUIET), value)


def total_items(profile: Profile) -> list[tuple[str, str]]:
    # The costs that a parser declares, and what the user has chosen.
    own = [
        n
        for n, one in measures(profile).items()
        if one.cost_rank is not None or n == ranking_measure(profile)
    ]
    writers: dict[str, Writer] = dict.fromkeys(_TIMES, total_writer([profile], *_TIMES))
    texts = {n: text for n in (*_TOTALS, *own) if (text := total_text(profile, n, writers.get(n)))}
    if "macs" in profile.traits.derived and uncosted(profile, "macs").height:
        texts["macs"] = f"at least {texts['macs']}"
    items = [(total_label(profile, name), text) for name, text in texts.items()]
    if first_us := profile.stated.time_to_first_token_us:
        items.insert(0, ("Time to first token", short(first_us, "time")))
    if rate := profile.stated.tokens_per_second:
        items.insert(0, ("Tokens per second", short(rate, "number")))
    if step := us_per_cycle(profile):
        time = short(step * (profile.total("cycles") or 0), "time")
        items.append((f"At {rate_text(clock_hz(profile) or 0)}", f"{time} calc."))
    if share := peak_pct(profile):
        items.append(("Of the NPU's int8 peak", short(share, "percent")))
    if busy_us := overlapped_us(as_measured(profile)):
        items.append(("Busy", short(busy_us, "time")))
    if (lowest := totals(profile).output_cosine) is not None:
        label = "Output cosine" if len(profile.outputs) == 1 else "Worst output"
        items.append((label, short(lowest, "cosine")))
    return items


def total_lines(profile: Profile, width: int) -> list[Text]:
    items = [_item(*item) for item in total_items(profile)]
    notes = [f"{view_of(profile).statistic} of {profile.runs:,} runs"] if profile.runs > 1 else []
    if any(total_text(profile, name) for name in _TOTALS if name in profile.traits.estimates):
        notes.append("~ is an estimate")
    if "macs" in profile.traits.derived:
        notes.append("calc. is from shapes")
    if "time_us" in profile.traits.derived:
        notes.append("calc. is from the ticks")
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


def footprint_lines(profile: Profile, width: int) -> list[Text]:
    """RAM and flash, each as the sum of its parts."""
    lines: list[Text] = []
    write, apart = _exact_writer(profile), separate_ram(profile)
    memories = (
        ("RAM  ", ram_account(profile), profile.ram_bounds),
        ("Other", apart, None),
        ("Flash", in_our_words(profile.flash), profile.flash_bounds),
    )
    for label, parts, bounds in memories:
        if not parts:
            continue
        is_estimate = label == "RAM  " and "ram_bytes" in profile.traits.estimates and not apart
        terms = [
            f"{name} {write(size).removesuffix(' B' if write is in_bytes else '')}"
            for name, size in parts.items()
        ]
        detail = f" = {' + '.join(terms)}" if len(terms) > 1 else f" {next(iter(parts))}"
        detail += NO_RUNTIME if bounds and bounds.lacks_runtime else ""
        total = ("~" if is_estimate else "") + write(sum(parts.values()))
        text = Text.assemble(total, (detail, style.QUIET))
        lines += wrapped(text, width, Text(f"{label} ", style.HEADING))
    return lines


def kernels_lines(profile: Profile, width: int) -> list[Text]:
    """Which kernels the RAM is for, and what it is with the others."""
    sizes = {name: one.value or 0 for name, one in ram_by_kernels(profile).items()}
    if len(set(sizes.values())) > 1:
        items = [_item(name, f"~{in_bytes(size)}") for name, size in sizes.items()]
        return flowed([Text("By kernels", style.HEADING), *items], width, "  ")
    is_known = view_of(profile).target.named_kernels or profile.stated.kernels
    return [_item("Kernels", shown_kernels(profile))] if arena_of(profile) and is_known else []


def memory_lines(profile: Profile, width: int) -> list[Text]:
    write = _exact_writer(profile)
    lines = verdict_lines(profile, width) + footprint_lines(profile, width)
    lines += kernels_lines(profile, width)
    if size := arena_size_to_set(profile):
        lines += wrapped(_item("Start from", f"{profile.traits.arena_constant} = {size}"), width)
    if not profile.flash and (weights := profile.stated.weights_bytes):
        lines.append(Text.assemble(("Weights ", style.HEADING), write(weights)))
    used = [timeline for timeline in timelines(profile) if timeline.pool.used_bytes][:12]
    if sum(timeline.pool.kind != "flash" for timeline in used) == 1:
        return lines
    for timeline in used:
        pool = timeline.pool
        capacity = f" of {write(pool.capacity_bytes)}" if pool.capacity_bytes else ""
        name = Text(pad(pool.name, min(max(len(one.pool.name) for one in used), 24)) + "  ")
        lines += wrapped(_item("used", write(pool.used_bytes) + capacity), width, name)
    return lines


def verdict_lines(profile: Profile, width: int) -> list[Text]:
    """The verdict on the chip, unless a finding says the same."""
    fit = fit_of(profile)
    is_said = any(one.id == "does-not-fit" for one in findings(profile))
    return wrapped(fit.sentence, width) if fit and fit.word and not is_said else []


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
            text = _exact_writer(profile)(value)
        else:
            text = short(value, kind) if kind else exact(value, "number")
        items.append((label[:1].upper() + label[1:], text))
    if profile.input_range:
        items.append(("Input range", "{:.4g} to {:.4g}".format(*profile.input_range)))
    saved = [("Saved from", profile.provenance.saved_from)] if profile.provenance.saved_from else []
    if profile.stated.chip and not view_of(profile).target.chip:
        items.insert(0, ("Chip", f"{profile.stated.chip.name}, as the report names it"))
    return [*items, ("File", profile.source), *saved]


def fact_lines(profile: Profile, width: int) -> list[Text]:
    return [heading("Facts", width), *labelled_lines(fact_items(profile), width)]


def left_out_lines(profile: Profile, width: int) -> list[Text]:
    """The file's rows that are no layers."""
    if not profile.left_out:
        return []
    counts = [counted(entry.rows, "row") for entry in profile.left_out]
    times = [short(entry.time_us, "time") if entry.time_us else "" for entry in profile.left_out]
    count_width, time_width = max(map(len, counts)), max(map(len, times))
    lines = [heading("Left out of the sums", width, "of all runs" if profile.runs > 1 else "")]
    for entry, count, time in zip(profile.left_out, counts, times, strict=True):
        figures = f"{count:>{count_width}}  {time:>{time_width}}" + ("  " if time_width else "")
        lines += wrapped(Text(entry.why, style.QUIET), width, Text(figures))
    return lines


def blind_spot_lines(profile: Profile, width: int) -> list[Text]:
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
