"""What a build's log says around its node table: estimates, settings, versions and memory."""

import re
from dataclasses import replace

from ....model.units import counted
from ...faults import Fault, figures_missing
from ...format import Part
from ...input import Line, to_number

ESTIMATE = r"FPS ?= ?[\d.]{1,20}, latency ?= ?(\d{1,15}(?:\.\d{1,9})?) ?(us|ms)"

_Facts = dict[str, str | int | float]
#: Every value that a log gives for a `key : value` setting, in order.
_Settings = dict[str, list[str]]

_SETTING = r"\s{0,20}([A-Za-z][\w ]{1,40}?) {0,30}(?::|(?<=version) (?=\d))[: ]{0,30}(.*)"
_PROSE = {
    "march": r"(?:with march|compilation architecture:) ([\w-]{1,40})",
    "output_model_file_prefix": r"Saving .{0,400}?([^\s/]{1,200})_original_float_model\.onnx",
    "selected": r"Select (\S{1,100}) method",
}
#: Each fact, and the settings that may state it.
_TEXTS = {
    "input_type": ("input_type_rt",),
    "trained_input_type": ("input_type_train",),
    "input_shape": ("input_shape",),
    "calibration": ("selected", "calibration_type"),
    "per_channel": ("per_channel",),
    "optimize_level": ("optimize_level",),
    "compile_mode": ("compile_mode",),
    "hb_compile_version": ("hb_compile version", "builder version"),
    "hb_mapper_version": ("hb_mapper version",),
    "hbdk_version": ("hbdk version",),
    "hmct_version": ("hmct version",),
    "horizon_nn_version": ("horizon_nn version", "horizonnn version"),
}
_MEMORY = ("static", "dynamic", "input", "output", "intermediate", "temporary")
# No setting is this long, so no pattern needs to see more of a line.
_MAX_LINE_CHARS = 4000
_PIXELS = ("rgb", "bgr", "gray", "yuv444")


def with_facts(part: Part, log: list[Line]) -> Part:
    nodes = set(part.layers["line"])
    log = [line for line in log if line.number not in nodes and len(line.text) < _MAX_LINE_CHARS]
    settings = _settings(log)
    device = _last(settings, "bpu march", "march")
    facts: _Facts = {"device": device} if device else {}
    latency_us, estimates, faults = _latency(part, log)
    memory = _memory(settings)
    norm = {f"input_{key}": _last(settings, f"{key}_value") for key in ("mean", "scale", "std")}
    texts = norm | {fact: _last(settings, *keys) for fact, keys in _TEXTS.items()}
    by_subgraph = {key: value for key, value in estimates.items() if key.startswith("subgraph_")}
    facts |= {key: value for key, value in estimates.items() if key not in by_subgraph}
    facts |= memory | {key: value for key, value in texts.items() if value}
    # Inputs, outputs and working memory are the parts of "dynamic".
    ram = {kind: memory.get(f"{kind}_memory_bytes") for kind in ("static", "dynamic")}
    # More sizes follow these two, so a text that ends with one may end inside its number.
    if log and re.search(r"(?:static|dynamic) memory", log[-1].text):
        faults.append(figures_missing("memory", f"line {log[-1].number}: the memory totals stop"))
    return replace(
        part,
        name=_last(settings, "output_model_file_prefix"),
        latency_us=latency_us,
        facts={**facts, **part.facts, **by_subgraph},
        faults=(*part.faults, *faults),
        ram={} if None in ram.values() else {kind: size or 0 for kind, size in ram.items()},
        input_range=_input_range(settings),
    )


def _settings(log: list[Line]) -> _Settings:
    settings: _Settings = {}
    setting = re.compile(_SETTING)
    prose = {key: re.compile(pattern) for key, pattern in _PROSE.items()}
    for _, text in log:
        if "input_parameters info" in text:
            # The closing summary has one block per input, and repeats the YAML file's settings.
            for key in ("input_name", "input_shape", "input_type_rt", "input_type_train"):
                settings.pop(key, None)
            for key in ("norm_type", "mean_value", "scale_value", "std_value"):
                settings.pop(key, None)
        for key, pattern in prose.items():
            if match := pattern.search(text):
                settings[key] = [match[1]]
        if match := setting.fullmatch(text):
            value = match[2].strip("'\"[], ")
            settings.setdefault(match[1].lower(), []).append("" if value == "None" else value)
    if len(settings.get("input_name", ())) > 1:
        for key in ("input_shape", "input_type_rt", "input_type_train"):
            settings[key] = ["; ".join(settings.get(key, ()))]
        for key in ("mean_value", "scale_value", "std_value"):
            settings[key] = ["; ".join(filter(None, settings.get(key, ())))]
    return settings


def _last(settings: _Settings, *keys: str) -> str:
    return next((settings[key][-1] for key in keys if settings.get(key)), "")


def _memory(settings: _Settings) -> dict[str, int]:
    keys = {"min_memory_bytes": "min memory requirement"}
    keys |= {f"{part}_memory_bytes": f"{part} memory" for part in _MEMORY}
    sizes = {fact: _last(settings, key) for fact, key in keys.items()}
    return {fact: int(size) for fact, size in sizes.items() if re.fullmatch(r"[0-9]{1,15}", size)}


def _latency(part: Part, log: list[Line]) -> tuple[float | None, _Facts, list[Fault]]:
    """The sum of the compiler's estimates, of which hb_mapper prints one per BPU subgraph."""
    times: dict[int, float] = {}
    traffic: dict[int, int] = {}
    line = 0
    subgraphs = part.layers["subgraph"].drop_nulls().n_unique()
    for number, text in log:
        if "FPS" in text and (match := re.search(ESTIMATE, text)):
            named = re.search(r"subgraph_(\d{1,9})\.html", text)
            # hb_compile's one estimate is for the whole model, however often it is printed.
            key = int(named[1]) if named else len(times) if subgraphs else 0
            times[key], line = float(match[1]) * (1000 if match[2] == "ms" else 1), number
            if ddr := re.search(r"DDR ?= ?(\d{1,15}) bytes", text):
                traffic[key] = int(ddr[1])
    facts: _Facts = {"bpu_subgraphs": subgraphs} if subgraphs else {}
    if max(subgraphs, len(times)) > 1:
        facts |= {f"subgraph_{key}_latency_us": value for key, value in sorted(times.items())}
    if not times:
        return None, facts, []
    if len(times) < subgraphs:
        cause = f"only {len(times)} of {subgraphs} subgraphs have a latency estimate"
        return (
            None,
            facts,
            [figures_missing("time", f"line {line}: {cause}, so the model's is unknown")],
        )
    if on_cpu := int((part.layers["unit"] == "CPU").sum()):
        facts["latency_note"] = f"BPU only; leaves out {counted(on_cpu, 'CPU node')}"
    if len(traffic) == len(times):
        facts["ddr_traffic_bytes"] = sum(traffic.values())
    return round(sum(times.values()), 6), facts, []


def _input_range(settings: _Settings) -> tuple[float, float] | None:
    """What mean, scale and std make of 0..255, if the model's one input is an image."""
    norm = _last(settings, "norm_type")
    image = _last(settings, "input_type_train") in _PIXELS
    if not norm or not image or "featuremap" in _last(settings, "input_type_rt"):
        return None
    terms: list[list[float]] = []
    for key, neutral in (("mean", 0.0), ("scale", 1.0), ("std", 1.0)):
        # A value that norm_type does not name is ignored by the tool.
        words = re.findall(r"[^\s,]+", _last(settings, f"{key}_value")) if key in norm else None
        values = [neutral] if words is None else [to_number(word) for word in words]
        if not values or None in values:
            return None
        terms.append([value for value in values if value is not None])
    channels = max(map(len, terms))
    if any(len(term) not in (1, channels) for term in terms) or 0 in terms[2]:
        return None
    ends = [
        to_number(round((pixel - mean) * scale / std, 6))
        for mean, scale, std in zip(*(t * (channels // len(t)) for t in terms), strict=True)
        for pixel in (0, 255)
    ]
    finite = [end for end in ends if end is not None]
    return (min(finite), max(finite)) if finite == ends else None
