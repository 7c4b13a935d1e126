"""The figures that stand beside a profile's name."""

from rich.text import Text

from ...analysis import findings, totals
from ...analysis.accuracy import has_measured_outputs, worst_outputs_first
from ...analysis.memory import ram_word
from ...analysis.peak import us_per_cycle
from ...analysis.totals import fallback_share, fallback_units, is_lower_bound
from ...analysis.trade_offs import time_over_budget_us
from ...analysis.view import as_measured, view_of
from ...model import Profile
from ...model.units import counted, short, with_unit
from .. import style
from ..tables.totals import total_text
from .footprint import fit_text, ram_text
from .outputs import output_look


def headline(profile: Profile, width: int = 200) -> Text:
    """The figures that stand beside a profile's name. The first ones give way to the width."""
    figures = totals(profile)
    parts = [Text(profile.traits.label)]
    if figures.layers:
        parts.append(Text(counted(figures.layers, "layer")))
    if figures.latency_us is not None:
        parts.append(Text(f"latency {total_text(profile, 'latency_us')}"))
    remarked, brief = parts[-1], parts[-1].copy()
    if (overhead := profile.stated.profiler_overhead_pct) is not None:
        if threads := profile.stated.threads:
            parts[-1].append(f" on {counted(threads, 'thread')}", style.QUIET)
        parts[-1].append(f", {overhead:+.0f}% when profiled", style.QUIET)
    if profile.cost and (figures.latency_us is None or profile.cost != as_measured(profile).cost):
        total = with_unit(total_text(profile, profile.cost), profile.columns[profile.cost])
        if profile.cost in profile.traits.derived:
            total += " calc."
        if view_of(profile).statistic != "mean":
            total += f" by {view_of(profile).statistic}"
        parts.append(Text(f"at least {total}" if is_lower_bound(profile) else total))
    if (step := us_per_cycle(profile)) and profile.cost == "cycles":
        parts[-1].append(f", {short(step * (figures.cycles or 0), 'time')} calc.", style.QUIET)
    if rate := profile.stated.tokens_per_second:
        parts.append(Text(f"{short(rate, 'number')} tokens/s"))
    if has_measured_outputs(profile):
        parts.append(output_text(profile))
    if figures.fallback_layers:
        text = (
            f"on {'/'.join(fallback_units(profile))}: {counted(figures.fallback_layers, 'layer')}"
        )
        if share := fallback_share(profile):
            text += f", {total_text(profile, 'fallback_time_us')}, {short(share * 100, 'percent')}"
        severities = {one.id: one.severity for one in findings(profile)}
        parts.append(Text(text, style.BAD if severities.get("cpu-fallback") == "problem" else ""))
    if profile.ram and (profile.traits.exact_bytes or not profile.cost_is_speed):
        parts.append(Text(f"{ram_word(profile)} {ram_text(profile)}"))
    if verdict := fit_text(profile):
        parts.append(verdict)
    if excess_us := time_over_budget_us(profile):
        parts.append(Text(f"{short(excess_us, 'time')} too slow", style.BAD))
    while len(parts) > 1 and sum(part.cell_len + 2 for part in parts) - 2 > width:
        if parts[0] is remarked and remarked.plain != brief.plain:
            parts[0] = brief
        else:
            del parts[0]
    return Text("  ").join(parts)


def output_text(profile: Profile) -> Text:
    worst = worst_outputs_first(profile.outputs)[0]
    return Text(f"cosine {total_text(profile, 'output_cosine')}", output_look(worst))
