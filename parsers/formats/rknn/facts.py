"""Versions and memory totals that stand around an RKNN table."""

import re
from bisect import bisect
from dataclasses import replace

from ...faults import figures_missing
from ...format import Part
from ...input import Document

MEMORY_HEADING = r"NPU model memory detail"
MEMORY_LINES = (
    "Memory Profile Info Dump",
    "NPU model memory detail(bytes):",
    *(f"{part} Memory: 1 MiB" for part in ("Weight", "Internal Tensor", "Other", "Total")),
    *(f"Total {part} Memory Size: 1KB" for part in ("Weight", "Internal")),
    "When evaluating memory usage, we need consider",
    "the size of model, current model size is: 1 MiB",
)

_VERSION = r"([0-9A-Za-z_.]+)"
_VERSIONS = {
    "device": r"target platform: ([0-9A-Za-z_]+)",
    "runtime_version": rf"(?:librknnrt version|rknnrt): {_VERSION}",
    "driver_version": rf"RKNN Driver Information, version: {_VERSION}",
    "toolkit_version": rf"toolkit2? version: {_VERSION}",
}
_MEMORY = (
    r"(Weight|Internal|Other|Total|model)(?: Tensor)?(?: Memory(?: Size)?| size is): *"
    r"(\d{1,15}(?:\.\d{1,9})?) *([KMG]?)"
)
_PARTS = {"Weight": "weights", "Internal": "tensors", "Other": "other"}


def with_versions(parts: list[Part], log: Document) -> list[Part]:
    """Give each table the versions stated last before it, or else first after it."""
    statements = {key: log.grep(pattern) for key, pattern in _VERSIONS.items()} if parts else {}
    described: list[Part] = []
    for part in parts:
        facts: dict[str, str] = {}
        for key, lines in statements.items():
            before = bisect(lines, part.layers["line"][0], key=lambda line: line.number)
            if lines and (match := re.search(_VERSIONS[key], lines[max(before - 1, 0)].text)):
                facts[key] = match[1]
        described.append(replace(part, facts={**facts, **part.facts}))
    return described


def with_memory(parts: list[Part], log: Document) -> list[Part]:
    """Give each memory total to the table that it stands beside."""
    lines = log.grep(_MEMORY) if parts else []
    if not lines:
        return parts
    starts = [part.layers["line"][0] for part in parts]
    # A runtime log prints the totals before its table; builds and scripts print them after.
    after = lines[0].number > starts[0]
    sizes: list[dict[str, int]] = [{} for _ in parts]
    for number, text in lines:
        if match := re.search(_MEMORY, text):
            owner = min(bisect(starts, number) - after, len(sizes) - 1)
            # The heading says bytes, but the values are in the unit that follows them.
            scale = 1024 ** " KMG".index(match[3] or " ")
            sizes[owner][match[1]] = round(float(match[2]) * scale)
    # eval_memory ends with a total. The logs of a build and of the runtime have none.
    needed = {"Weight", "Internal", "Total"} if log.has(MEMORY_HEADING) else {"Weight", "Internal"}
    return [_with_sizes(part, found, needed) for part, found in zip(parts, sizes, strict=True)]


def _with_sizes(part: Part, sizes: dict[str, int], needed: set[str]) -> Part:
    ram = {name: sizes[key] for key, name in _PARTS.items() if key in sizes}
    facts = {f"{name}_memory_bytes": size for name, size in ram.items()}
    faults = part.faults
    if "Total" in sizes:
        facts["total_memory_bytes"] = sizes["Total"]
        # Version 1.5 prints a total above its parts, and leaves the rest unnamed.
        if "other" not in ram and sizes["Total"] > sum(ram.values()):
            ram["other"] = sizes["Total"] - sum(ram.values())
    if ram and not needed <= sizes.keys():
        faults += (figures_missing("memory", "only a part of the memory totals is there"),)
    flash = {"model file": sizes["model"]} if "model" in sizes else {}
    return replace(part, ram=ram, flash=flash, facts={**part.facts, **facts}, faults=faults)
