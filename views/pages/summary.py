"""One profile as a printed page: the text of `summary`."""

from rich.text import Text

from ...analysis import Finding, totals
from ...analysis.accuracy import has_measured_outputs, knows_accuracy
from ...analysis.causes import ranked_causes
from ...model import Profile
from .. import style
from ..cells import beside, cut, wrapped
from ..charts.breakdown import breakdown_lines
from ..charts.distribution import run_distribution
from ..charts.strip import strip_lines
from ..tables.layers import cost_words
from .facts import blind_spot_lines, fact_lines, left_out_lines, memory_lines, total_lines
from .layer_lists import inexact_layers, slow_layers, top_layers
from .outputs import output_lines
from .page import heading
from .provenance import file_lines

_LISTED_LAYERS, _LISTED_GROUPS, _LISTED_WARNINGS = 5, 7, 5
_ROOM_FOR_TWO = 76
NO_FINDINGS = "No findings: nothing in this report stands out."


def is_bare(profile: Profile) -> bool:
    """With no figure per layer at all, how to get one is the most useful thing to say."""
    return not (profile.cost or knows_accuracy(profile) or profile.has("count"))


def placement_answer(profile: Profile) -> str:
    """That all of the model is on the accelerator; empty if it is not, or that is not known."""
    units = profile.layers.filter(role="compute")["unit"]
    if profile.partial or units.is_empty() or units.null_count() or units.n_unique() > 1:
        return ""
    if units[0] == "CPU" or totals(profile).fallback_layers != 0:
        return ""
    # Rows for inputs and outputs can be on the CPU, and are no fallbacks.
    count = totals(profile).layers
    if count < 2 or profile.layers["unit"].n_unique() > 1:
        return f"No layer falls back from the {units[0]}."
    return f"All {count:,} layers are on the {units[0]}."


def summary_lines(profile: Profile, width: int) -> list[Text]:
    missing, memory = blind_spot_lines(profile, width), memory_lines(profile, width)
    lists = (
        one(profile, width, _LISTED_LAYERS) for one in (top_layers, slow_layers, inexact_layers)
    )
    return [
        *_warning_lines(profile, width),
        *(output_lines(profile, width) if has_measured_outputs(profile) else []),
        *_causes(profile, width),
        *total_lines(profile, width),
        *run_distribution(profile, width),
        *file_lines(profile, width),
        *(missing if is_bare(profile) else []),
        *_strip(profile, width),
        *(row.text for rows in lists for row in rows),
        *_breakdown(profile, width),
        *([heading("Memory", width), *memory] if memory else []),
        *fact_lines(profile, width),
        *left_out_lines(profile, width),
        *([] if is_bare(profile) else missing),
    ]


def _warning_lines(profile: Profile, width: int) -> list[Text]:
    tag = Text.assemble(("FILE    ", style.SEVERITY["warning"]))
    lines = [
        line for one in profile.warnings[:_LISTED_WARNINGS] for line in wrapped(one, width, tag)
    ]
    more = len(profile.warnings) - _LISTED_WARNINGS
    return [*lines, Text(f"        and {more} more", style.QUIET)] if more > 0 else lines


def finding_lines(finding: Finding, width: int, *, advice: bool) -> list[Text]:
    tag = Text.assemble((finding.severity.upper().ljust(8), style.SEVERITY[finding.severity]))
    lines = wrapped(cut(finding.message, 600), width, tag)
    if advice:
        lines += wrapped(Text(finding.advice, style.QUIET), width, Text("Advice  ", style.QUIET))
    return lines


def _causes(profile: Profile, width: int) -> list[Text]:
    """Symptoms are indented under their cause. No advice is given twice."""
    lines: list[Text] = []
    advised: set[str] = set()
    for cause in ranked_causes(profile):
        lines += finding_lines(cause.finding, width, advice=cause.finding.advice not in advised)
        advised.add(cause.finding.advice)
        for symptom in cause.symptoms:
            first, *others = finding_lines(symptom, width - 4, advice=False)
            lines += [Text.assemble("  └ ", first), *(Text.assemble("    ", one) for one in others)]
    answers = [placement_answer(profile), "" if lines or profile.warnings else NO_FINDINGS]
    return [Text(answer, style.GOOD) for answer in answers if answer] + lines


def _strip(profile: Profile, width: int) -> list[Text]:
    figure = profile.cost or ("cosine" if profile.has("cosine") else None)
    fallbacks: list[int] = profile.layers.filter("fallback")["index"].to_list()
    what = cost_words(profile) if profile.cost else "cosine lost so far" if figure else "placement"
    lines = strip_lines(profile, figure, fallbacks, style.CAUTION, width, 2)
    title = heading("Run order", width, f"{what}, ! marks fallbacks" if fallbacks else what)
    return [title, *lines] if lines else []


def _breakdown(profile: Profile, width: int) -> list[Text]:
    half = width // 2 if width >= _ROOM_FOR_TWO else 0
    families = _bars(profile, "op_family", half or width)
    units = _bars(profile, "unit", width - half - 3 if half else width)
    return beside(families, units, half + 3) if half and families and units else families + units


def _bars(profile: Profile, key: str, width: int) -> list[Text]:
    if not profile.has("op" if key == "op_family" else key):
        return []
    lines = breakdown_lines(profile, key, width, _LISTED_GROUPS)
    # Otherwise the CPU's bar and the fallback total would seem to disagree.
    with_io = key == "unit" and profile.layers["fallback"].any() and "io" in profile.layers["role"]
    aside = cost_words(profile) + (", I/O rows too" if with_io else "")
    title = "By op family" if key == "op_family" else "By unit"
    return [heading(title, width, aside), *lines] if lines else []
