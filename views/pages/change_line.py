"""What changed from one version of a profile to the next, in one line."""

from ...analysis import findings, measures, totals
from ...analysis.causes import title_of
from ...analysis.noise import noise_between
from ...analysis.view import ranking_measure, view_of
from ...model import Profile
from ...model.units import short
from ..tables.totals import inference_time, total_text

_FIGURES = {
    "fallback_layers": "fallbacks",
    "ram_bytes": "RAM",
    "flash_bytes": "flash",
    "layers": "layers",
}


def change_line(old: Profile, new: Profile) -> str:
    parts: list[str] = []
    before, after = inference_time(old)[1], inference_time(new)[1]
    if before and after:
        noise = noise_between(old, new)
        verdict = f" ({noise.verdict.replace('-', ' ')})" if noise.is_judged else ""
        parts.append(f"{before} -> {after}{verdict}")
    labels = dict(_FIGURES)
    if (measure := ranking_measure(new)) and (not parts or view_of(new).measure):
        labels = {measure: measures(new)[measure].noun} | labels
    for name, label in labels.items():
        if totals(old).of(name) != totals(new).of(name):
            parts.append(
                f"{label} {total_text(old, name) or '?'} -> {total_text(new, name) or '?'}"
            )
    cosines = [totals(one).output_cosine for one in (old, new)]
    if cosines[0] != cosines[1]:
        parts.append(
            "cosine " + " -> ".join("?" if c is None else short(c, "cosine") for c in cosines)
        )
    had = {finding.id for finding in findings(old)}
    parts += (
        f"new: {title_of(one, new)}"
        for one in findings(new)
        if one.id not in had and one.severity != "note"
    )
    return ", ".join(parts) or "the totals are the same"
