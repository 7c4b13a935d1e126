"""Versions and memory totals that stand around an RKNN table."""

import re
from bisect import bisect
from dataclasses import replace

from ...model import Profile
from ..input import Document

MEMORY_HEADING = r"NPU model memory detail"

_VERSIONS = {
    "device": r"target platform: (\w+)",
    "runtime_version": r"(?:librknnrt version|rknnrt): ([\w.]+)",
    "driver_version": r"RKNN Driver Information, version: ([\w.]+)",
    "toolkit_version": r"toolkit2? version: ([\w.]+)",
}
_MEMORY = (
    r"(Weight|Internal|Other|Total|model)(?: Tensor)?(?: Memory(?: Size)?| size is): *"
    r"(\d{1,15}(?:\.\d{1,9})?) *([KMG]?)"
)
_PARTS = {"Weight": "weights", "Internal": "tensors", "Other": "other"}


def versions(doc: Document) -> dict[str, str]:
    found = {key: doc.first(pattern) for key, pattern in _VERSIONS.items()}
    return {key: value for key, value in found.items() if value}


def with_memory(profiles: list[Profile], doc: Document) -> list[Profile]:
    """Give each memory total to the table that it stands beside."""
    lines = doc.grep(_MEMORY)
    if not profiles or not lines:
        return profiles
    starts = [profile.layers["line"][0] for profile in profiles]
    # A runtime log prints the totals before its table; builds and scripts print them after.
    after = lines[0].number > starts[0]
    sizes: list[dict[str, int]] = [{} for _ in profiles]
    for number, text in lines:
        if match := re.search(_MEMORY, text):
            owner = min(bisect(starts, number) - after, len(sizes) - 1)
            # The heading says bytes, but the values are in the unit that follows them.
            scale = 1024 ** " KMG".index(match[3] or " ")
            sizes[owner][match[1]] = round(float(match[2]) * scale)
    return [_with_sizes(profile, found) for profile, found in zip(profiles, sizes, strict=True)]


def _with_sizes(profile: Profile, sizes: dict[str, int]) -> Profile:
    ram = {part: sizes[key] for key, part in _PARTS.items() if key in sizes}
    facts = {f"{part}_memory_bytes": size for part, size in ram.items()}
    if "Total" in sizes:
        facts["total_memory_bytes"] = sizes["Total"]
        # Version 1.5 prints a total above its parts, and leaves the rest unnamed.
        if "other" not in ram and sizes["Total"] > sum(ram.values()):
            ram["other"] = sizes["Total"] - sum(ram.values())
    flash = {"model file": sizes["model"]} if "model" in sizes else {}
    return replace(profile, ram=ram, flash=flash, facts={**profile.facts, **facts})
