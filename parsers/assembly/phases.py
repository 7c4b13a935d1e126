"""Name the phases: the parts of one process that run one model, but do different work."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from ...model import WEIGHTED_FAMILIES, shapes_text
from ...model.shapes import Shape, first_shape
from ..format import Origin, Part

_EMBEDDINGS = r"(?i)^(?:gather|embed)"


def with_phases(parts: Sequence[Part]) -> list[Part]:
    groups: list[list[Part]] = []
    for part in parts:
        if groups and _is_other_work(groups[-1][0], part):
            groups[-1].append(part)
        else:
            groups.append([part])
    return [part for group in groups for part in (_named(group) if len(group) > 1 else group)]


def _is_other_work(first: Part, part: Part) -> bool:
    if part.origin is Origin.OTHER_WORK:
        return True
    if part.origin is not Origin.SAME_INVOCATION or part.format != first.format:
        return False
    has_same_layers = part.layers["name", "op"].equals(first.layers["name", "op"])
    return has_same_layers and _entry(part) != _entry(first)


def _named(parts: list[Part]) -> list[Part]:
    """A decoder's phases are its prompt and its tokens. Any others go by their input's shape."""
    tokens = [_tokens(part) or 0 for part in parts]
    if tokens.count(1) == 1 and all(tokens) and len(set(tokens)) == len(tokens):
        return [
            _decoder_phase(part, count, has_one_prompt=len(parts) == 2)
            for part, count in zip(parts, tokens, strict=True)
        ]
    names = [shapes_text(filter(None, [_entry(part)[0]])) for part in parts]
    if None in names or len(set(names)) < len(names):
        names = [f"phase {number}" for number in range(1, len(parts) + 1)]
    return [replace(part, phase=name) for part, name in zip(parts, names, strict=True)]


def _decoder_phase(part: Part, tokens: int, *, has_one_prompt: bool) -> Part:
    latency_us = part.latency_us
    facts: dict[str, float] = {}
    if tokens == 1:
        phase = "token"
        if latency_us:
            facts["tokens_per_second"] = round(1e6 / latency_us, 1)
    else:
        phase = "prompt" if has_one_prompt else f"prompt of {tokens}"
        facts["prompt_tokens"] = tokens
        if latency_us:
            facts["time_to_first_token_us"] = latency_us
    return replace(part, phase=phase, facts={**facts, **part.facts})


def _tokens(part: Part) -> int | None:
    """The first layer with weights writes one vector for each token of each sequence."""
    shape = _entry(part)[1]
    return shape[1] if shape and len(shape) == 3 else None


def _entry(part: Part) -> tuple[Shape | None, Shape | None]:
    """What the first layer with weights reads and writes. An embedding lists its table first."""
    is_embedding = pl.col("op").str.contains(_EMBEDDINGS) & pl.col("input_shapes").str.contains(
        r"^\([0-9]+,[0-9]+\),\([0-9]+,[0-9]+\)"
    )
    inputs = pl.col("input_shapes")
    found = part.layers.filter(is_embedding | pl.col("op_family").is_in(WEIGHTED_FAMILIES)).select(
        pl.when(is_embedding).then(inputs.str.replace(r"^[^)]*\),", "")).otherwise(inputs),
        "output_shapes",
    )
    if found.is_empty():
        return None, None
    reads, writes = found.row(0)
    return first_shape(reads), first_shape(writes)
