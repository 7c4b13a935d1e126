"""The values that a model is run on: seeded random ones, or those of an .npz file."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..job import Job
from .measuring import RefusedError

Feed = dict[str, NDArray[Any]]
_RANDOM_FEEDS = 4


class Input(NamedTuple):
    name: str
    #: An open size is its name, or "" if it has none.
    shape: Sequence[int | str]
    dtype: str
    #: For integers that stand for real numbers: the scale and the zero point.
    quantization: tuple[float, int] | None = None


def feeds(inputs: Sequence[Input], job: Job) -> list[Feed]:
    """The first is timed. Errors are measured over all."""
    names = {"", *(one.name for one in inputs), *(size for one in inputs for size in one.shape)}
    for name in job.shapes.keys() - names:
        have = ", ".join(f"{one.name} {_shape_text(one.shape)}" for one in inputs)
        raise RefusedError(f'it has no input or open dimension "{name}"; its inputs are {have}')
    if "" in job.shapes and len(inputs) != 1:
        raise RefusedError(f"it has {len(inputs)} inputs, so --shape needs a name, as in NAME=1x8")
    if job.inputs:
        return _stored(inputs, job.inputs)
    shapes, chance = [_shape(one, job) for one in inputs], np.random.default_rng(0)
    return [
        {one.name: _random(one, shape, chance) for one, shape in zip(inputs, shapes, strict=True)}
        for _ in range(_RANDOM_FEEDS if job.reference else 1)
    ]


def job_facts(job: Job) -> dict[str, str | int]:
    return {"threads": job.threads, "inputs": Path(job.inputs).name if job.inputs else "random"}


def _shape_text(shape: Sequence[int | str]) -> str:
    return f"({','.join(str(size) or '?' for size in shape)})"


def _fits(shape: Sequence[int], declared: Sequence[int | str]) -> bool:
    pairs = zip(shape, declared, strict=False)
    return len(shape) == len(declared) and all(isinstance(b, str) or a == b for a, b in pairs)


def _shape(one: Input, job: Job) -> list[int]:
    if given := job.shapes.get(one.name, job.shapes.get("")):
        if not _fits(given, one.shape):
            cause = f"is {_shape_text(one.shape)}, and cannot be {_shape_text(given)}"
            raise RefusedError(f'its input "{one.name}" {cause}')
        return given
    shape: list[int] = []
    for position, size in enumerate(one.shape):
        sizes = [size] if isinstance(size, int) else job.shapes.get(size, []) if size else []
        if len(sizes) != 1:
            whole = "x".join(str(n) if isinstance(n, int) else "1" for n in one.shape)
            example = f"{size}=1" if size else f"{one.name}={whole}"
            which = f'"{size}"' if size else str(position)
            raise RefusedError(
                f'dimension {which} of its input "{one.name}" {_shape_text(one.shape)} is open; '
                f"give it a size, as in --shape {example}"
            )
        shape += sizes
    return shape


def _random(one: Input, shape: Sequence[int], chance: np.random.Generator) -> NDArray[Any]:
    dtype = _dtype(one)
    if dtype.kind == "f":
        return np.asarray(chance.uniform(-1, 1, shape), dtype)
    if dtype.kind == "b" or "mask" in one.name.lower():
        return np.ones(shape, dtype)
    if dtype.itemsize == 1 or one.quantization:
        limits = np.iinfo(dtype)
        return np.asarray(chance.integers(limits.min, limits.max, shape, endpoint=True), dtype)
    # Wide integers are indexes, and any table has these two rows.
    return np.asarray(chance.integers(0, 2, shape), dtype)


def _dtype(one: Input) -> np.dtype[Any]:
    if one.dtype not in np.sctypeDict or np.dtype(one.dtype).kind not in "fiub":
        raise RefusedError(f'its input "{one.name}" is of type {one.dtype}, which cannot be fed')
    return np.dtype(one.dtype)


def _stored(inputs: Sequence[Input], path: str) -> list[Feed]:
    try:
        archive: Any = np.load(path)
        arrays: Feed = {name: archive[name] for name in archive.files}
    except (OSError, ValueError, EOFError, AttributeError, zipfile.BadZipFile) as error:
        raise RefusedError(
            f"{path} cannot be read as an .npz file, as numpy.savez writes it"
        ) from error
    if len(inputs) == len(arrays) == 1:
        arrays = {inputs[0].name: next(iter(arrays.values()))}
    series: dict[str, list[NDArray[Any]]] = {}
    for one in inputs:
        if one.name not in arrays:
            raise RefusedError(f'{path} has no array "{one.name}"; it has {", ".join(arrays)}')
        series[one.name] = _samples(one, _converted(one, arrays[one.name], path), path)
    if len({len(samples) for samples in series.values()}) > 1:
        raise RefusedError(f"{path} has more samples for some inputs than for others")
    return [dict(zip(series, own, strict=True)) for own in zip(*series.values(), strict=True)] or [
        {}
    ]


def _converted(one: Input, values: NDArray[Any], path: str) -> NDArray[Any]:
    dtype = _dtype(one)
    if values.dtype.kind == "f" and one.quantization:
        return quantized(values, *one.quantization, dtype)
    converted = values.astype(dtype) if values.dtype.kind in "fiub" else None
    if converted is None or not (dtype.kind == "f" or np.array_equal(converted, values)):
        raise RefusedError(f'{path} has {values.dtype} for "{one.name}", which takes {dtype}')
    return converted


def quantized(values: NDArray[Any], scale: float, zero: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    limits = np.iinfo(dtype)
    return np.minimum(np.maximum(np.round(values / scale) + zero, limits.min), limits.max).astype(
        dtype
    )


def _samples(one: Input, values: NDArray[Any], path: str) -> list[NDArray[Any]]:
    """One input, or several along a first axis."""
    if values.size and _fits(values.shape, one.shape):
        return [values]
    if values.size and values.ndim and _fits(values.shape[1:], one.shape):
        return [np.asarray(sample) for sample in values]
    if values.size and values.ndim and _fits((1, *values.shape[1:]), one.shape):
        return [sample[None] for sample in values]
    cause = f'{_shape_text(values.shape)} for "{one.name}", which is {_shape_text(one.shape)}'
    raise RefusedError(f"{path} has {cause}")
