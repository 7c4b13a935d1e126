"""What a trtexec log says besides its layers."""

import re
from pathlib import PureWindowsPath

from ...input import Document, to_number

_NUMBER = r"([0-9]{1,12}(?:\.[0-9]+)?)"
_MIB = 1 << 20
_TEXTS = {
    "device": r"Selected Device: (.{1,80})",
    "tensorrt_version": r"TensorRT version: ([\d.]{1,20})",
    "profile_run": r"&&&& .*--(separate)ProfileRun",
    "input_formats": r"&&&& .*--inputIOFormats=(\S{1,80})",
    "output_formats": r"&&&& .*--outputIOFormats=(\S{1,80})",
    # The "Precision" line is no use: it shows the default when an engine is only loaded.
    "dla_core": r"(?:--useDLACore[= ]|^\s*DLACore: )([0-9])\b",
}
_FIGURES = (
    ("host_latency_us", rf"^\s*(?:Host )?Latency: min = .* mean = {_NUMBER} ms", 1000),
    ("engine_size_bytes", rf"(?:Loaded engine size|Created engine with size): {_NUMBER} MiB", _MIB),
    ("activation_memory_bytes", rf"context with device memory size: {_NUMBER} MiB", _MIB),
    ("activation_memory_bytes", rf"activation device memory of size {_NUMBER}", 1),
)


def read(doc: Document) -> dict[str, str | int | float]:
    facts: dict[str, str | int | float] = {
        key: text for key, pattern in _TEXTS.items() if (text := doc.first(pattern))
    }
    if "dla_core" not in facts and doc.has(r"^\s*\[DlaLayer\]"):
        facts["dla_core"] = "not stated"
    for key, pattern, scale in _FIGURES:
        if value := to_number(doc.first(pattern)):
            facts[key] = round(value * scale)
    return facts


def model_name(doc: Document) -> str:
    """The engine's file name, which tells two builds of one model apart; else the model's."""
    path = doc.first(r"&&&& .*--(?:load|save)Engine=(\S+)") or doc.first(r"&&&& .*--onnx=(\S+)")
    # This kind of path splits at both kinds of slash.
    return PureWindowsPath(path or "").stem


def exported_profile(doc: Document) -> str | None:
    return doc.first(r"&&&& .*--exportProfile=(\S+)")


def compute_times_us(doc: Document) -> dict[str, float]:
    """The GPU compute time by statistic: all layers, without the copies to and from the host."""
    text = doc.first(r"^\s*GPU Compute Time: (min = .{1,400})")
    if text is None:
        # TensorRT 7 gives each statistic a line of its own, under a heading.
        starts = doc.positions(r"^\s*GPU Compute$")
        text = doc[starts[0] : starts[0] + 6].text[:400] if starts else ""
        text = re.sub(rf"percentile: {_NUMBER} ms at ([0-9]+)%", r"percentile(\2%): \1 ms", text)
    text = re.sub(r"percentile\(([0-9]+)%\)", r"p\1", text)
    found: list[tuple[str, str]] = re.findall(rf"(\w+)(?: =|:) {_NUMBER} ms", text)
    return {name: round(float(ms) * 1000, 6) for name, ms in found}


def gpu_layers(doc: Document) -> set[str]:
    """The fusions in braces that a build log lists as running on the GPU."""
    listed = doc.grep(r"^\s*\[GpuLayer\] [^{]*\{")
    return {line.text[line.text.index("{") :] for line in listed}
