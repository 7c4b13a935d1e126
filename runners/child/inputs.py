"""The values that a model is run on: seeded random ones, or those of an .npz file."""

import math
import re
import shlex
import zipfile
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..job import Job
from .measuring import RefusedError

Feed = dict[str, NDArray[Any]]
_RANDOM_FEEDS, _NAMED_INPUTS, _FEW_VALUES = 4, 4, 4
#: The names that exporters give to an open batch.
_BATCH = r"(?i)batch|^(?:n|b|bs|unk__\d+|s\d+|)$"
_INDEXES = r"(?i)id|index|indices|token|mask|position|type"


class Input(NamedTuple):
    name: str
    #: An open size is its name, or "" if it has none.
    shape: Sequence[int | str]
    dtype: str
    #: For integers that stand for real numbers: the scale and the zero point.
    quantization: tuple[float, int] | None = None


class Given(NamedTuple):
    #: The first is timed. Errors are measured over all.
    samples: list[Feed]
    #: The inputs whose random value may be a length.
    guessed: tuple[str, ...] = ()


def feeds(inputs: Sequence[Input], job: Job, caches: Collection[str] = ()) -> Given:
    """A decoder's `caches` are empty, unless the user gives them."""
    names = {"", *(one.name for one in inputs), *(size for one in inputs for size in one.shape)}
    for name in job.shapes.keys() - names:
        have = ", ".join(f"{one.name} {_shape_text(one.shape)}" for one in inputs[:_NAMED_INPUTS])
        raise RefusedError(f'it has no input or open dimension "{name}"; its inputs are {have}')
    if "" in job.shapes and len(inputs) != 1:
        raise RefusedError(f"it has {len(inputs)} inputs, so --shape needs a name, as in NAME=1x8")
    if job.inputs:
        return Given(_stored(inputs, job, caches))
    shapes, chance = _shapes(inputs, job.shapes, caches), np.random.default_rng(0)
    samples = [
        {one.name: _random(one, shapes[one.name], chance) for one in inputs}
        for _ in range(_RANDOM_FEEDS if job.reference else 1)
    ]
    guessed = (one.name for one in inputs if _may_be_length(one, shapes[one.name]))
    return Given(samples, tuple(guessed))


def _may_be_length(one: Input, shape: Sequence[int]) -> bool:
    dtype = _dtype(one)
    if dtype.kind not in "iu" or dtype.itemsize == 1 or one.quantization:
        return False
    if re.search("(?i)len|size|shape|count|steps|trip", one.name):
        return True
    return math.prod(shape) <= _FEW_VALUES and not re.search(_INDEXES, one.name)


def shapes_text(feed: Feed) -> str:
    texts = [f"{name} {_shape_text(values.shape)}" for name, values in feed.items()]
    more = f", and {len(texts) - _NAMED_INPUTS} more" if len(texts) > _NAMED_INPUTS else ""
    return ", ".join(texts[:_NAMED_INPUTS]) + more


def save_samples(samples: Sequence[Feed], path: Path) -> None:
    """Each input's samples along a first axis."""
    stacked: dict[str, Any] = {
        name: np.stack([one[name] for one in samples]) for name in samples[0]
    }
    # savez takes the names as keywords, and an input can be called `file`.
    with zipfile.ZipFile(path, "w") as archive:
        for name, values in stacked.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                np.save(stream, values)


def stacked_samples(path: str | Path) -> list[Feed]:
    """Read what `save_samples` wrote."""
    arrays: Feed = dict(np.load(path))
    samples = zip(*arrays.values(), strict=True)
    return [dict(zip(arrays, map(np.asarray, sample), strict=True)) for sample in samples]


def _shape_text(shape: Sequence[int | str]) -> str:
    return f"({','.join(str(size) or '?' for size in shape)})"


def _fits(shape: Sequence[int], declared: Sequence[int | str]) -> bool:
    pairs = zip(shape, declared, strict=False)
    return len(shape) == len(declared) and all(isinstance(b, str) or a == b for a, b in pairs)


def _shapes(
    inputs: Sequence[Input], given: Mapping[str, list[int]], caches: Collection[str]
) -> dict[str, list[int]]:
    """Raises one error for all dimensions that are still open."""
    sizes = {name: own[0] for name, own in given.items() if len(own) == 1}
    found: dict[str, list[int]] = {}
    for one in inputs:
        if (shape := given.get(one.name, given.get(""))) is not None:
            # A runtime gives no shape for a scalar, and none for an input of any rank.
            if one.shape and not _fits(shape, one.shape):
                cause = f"is {_shape_text(one.shape)}, and cannot be {_shape_text(shape)}"
                raise RefusedError(f'its input "{one.name}" {cause}')
            found[one.name] = shape
            sizes |= {
                n: s for n, s in zip(one.shape, shape, strict=False) if isinstance(n, str) and n
            }
    if caches:
        sizes = _with_decoder_sizes(inputs, sizes, caches)
    flags: dict[str, None] = {}
    for one in (one for one in inputs if one.name not in found):
        own = [size if isinstance(size, int) else sizes.get(size) for size in one.shape]
        if "" in one.shape:
            flags[f"{one.name}={'x'.join('N' if n is None else str(n) for n in own)}"] = None
        elif not (caches and "mask" in one.name):
            open_names = (n for n, size in zip(one.shape, own, strict=True) if size is None)
            for name in open_names:
                is_batch = name == one.shape[0] and re.search(_BATCH, str(name))
                flags[f"{name}={1 if is_batch else 'N'}"] = None
        found[one.name] = [size or 0 for size in own]
    if flags:
        wanted = " ".join(f"--shape {shlex.quote(flag)}" for flag in flags)
        raise RefusedError(f"its inputs leave sizes open; give --inputs X.npz, or {wanted}")
    return found


def _with_decoder_sizes(
    inputs: Sequence[Input], sizes: dict[str, int], caches: Collection[str]
) -> dict[str, int]:
    """The batch is 1, the caches are empty, and the mask covers them and the new tokens."""
    stored = [one.shape for one in inputs if one.name in caches]
    batches = {shape[0]: 1 for shape in stored if shape and isinstance(shape[0], str)}
    pasts = {size: 0 for shape in stored for size in shape[1:] if isinstance(size, str)}
    sizes = pasts | batches | sizes
    others = [one for one in inputs if one.name not in caches and len(one.shape) > 1]
    new = next((one.shape[1] for one in others if "mask" not in one.name), None)
    tokens = new if isinstance(new, int) else sizes.get(new or "")
    for one in (one for one in others if "mask" in one.name):
        if tokens is not None and isinstance(length := one.shape[-1], str):
            sizes.setdefault(length, tokens + max((sizes[name] for name in pasts), default=0))
    return sizes


def _random(one: Input, shape: Sequence[int], chance: np.random.Generator) -> NDArray[Any]:
    dtype = _dtype(one)
    if dtype.kind == "f":
        return np.asarray(chance.uniform(-1, 1, shape), dtype)
    if "use_cache" in one.name:
        return np.zeros(shape, dtype)
    if "position" in one.name and dtype.kind in "iu" and shape:
        return np.zeros(shape, dtype) + np.arange(shape[-1], dtype=dtype)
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


def _stored(inputs: Sequence[Input], job: Job, caches: Collection[str]) -> list[Feed]:
    path = job.inputs or ""
    try:
        archive: Any = np.load(path)
        arrays: Feed = {name: archive[name] for name in archive.files}
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise RefusedError(f"{path} cannot be read: {error.strerror}") from error
    except (OSError, ValueError, EOFError, AttributeError, zipfile.BadZipFile) as error:
        raise RefusedError(
            f"{path} cannot be read as an .npz file, as numpy.savez writes it"
        ) from error
    if len(inputs) == len(arrays) == 1:
        arrays = {inputs[0].name: next(iter(arrays.values()))}
    series: dict[str, list[NDArray[Any]]] = {}
    for one in inputs:
        if one.name in arrays:
            values = _converted(one, arrays[one.name], path)
            series[one.name] = _samples(one, values, _batch_size(one, job), path)
        elif not (caches and (one.name in caches or re.search("use_cache|position", one.name))):
            raise RefusedError(f'{path} has no array "{one.name}"; it has {", ".join(arrays)}')
    if len({len(samples) for samples in series.values()}) > 1:
        raise RefusedError(f"{path} has more samples for some inputs than for others")
    samples = [dict(zip(series, own, strict=True)) for own in zip(*series.values(), strict=True)]
    return [_with_empty_caches(inputs, feed, caches) for feed in samples or [{}]]


def _with_empty_caches(inputs: Sequence[Input], feed: Feed, caches: Collection[str]) -> Feed:
    shapes = _shapes(inputs, {name: list(values.shape) for name, values in feed.items()}, caches)
    chance = np.random.default_rng(0)
    return {
        one.name: feed[one.name] if one.name in feed else _random(one, shapes[one.name], chance)
        for one in inputs
    }


def _batch_size(one: Input, job: Job) -> int | None:
    """For an input whose first axis is an open batch: 1, unless --shape says more."""
    first = one.shape[0] if one.shape else 1
    if isinstance(first, int):
        return None
    given = job.shapes.get(one.name) or job.shapes.get("") or job.shapes.get(first)
    return given[0] if given else 1 if re.search(_BATCH, first) else None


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
    steps = np.round(values / scale) + zero
    return np.minimum(np.maximum(steps, limits.min), limits.max).astype(dtype)


def _samples(one: Input, values: NDArray[Any], batch: int | None, path: str) -> list[NDArray[Any]]:
    """One input, or several along a first axis."""
    if batch and _fits(values.shape, one.shape) and len(values) >= batch:
        return [values[start : start + batch] for start in range(0, len(values) - batch + 1, batch)]
    if _fits(values.shape, one.shape) or (values.ndim > 1 and not one.shape):
        return [values]
    if values.ndim and len(values) and _fits(values.shape[1:], one.shape):
        return [np.asarray(sample) for sample in values]
    if values.ndim and len(values) and _fits((1, *values.shape[1:]), one.shape):
        return [sample[None] for sample in values]
    cause = f'{_shape_text(values.shape)} for "{one.name}", which is {_shape_text(one.shape)}'
    raise RefusedError(f"{path} has {cause}")
