"""MACs and weight sizes from the shapes in a layer table, which lists a layer's weights too.

Conv  (1,3,640,640),(32,3,3,3),(32)  ->  (1,32,320,320)      32*3*3*3 * 320*320 MACs
"""

from dataclasses import replace
from functools import lru_cache
from itertools import accumulate

import polars as pl

from ....model import WEIGHTED_FAMILIES
from ....model.shapes import bytes_of, elements, first_shape, parse_shapes
from ...format import Part

_KEYS = ("op", "dtype", "input_shapes", "output_shapes")
_RECURRENT = "(?i)LSTM|GRU|RNN"
_BIAS_BYTES = 4
_MAX_COUNT = 2**45


def with_derived(parts: list[Part]) -> list[Part]:
    """Add the figures to each table whose shapes give any MACs."""
    models: list[pl.DataFrame] = []
    model_of_part: list[int] = []
    for part in parts:
        keys = part.layers[[*_KEYS, "op_family"]]
        # The runs of one model have the same shapes.
        if not models or not keys.equals(models[-1]):
            models.append(keys)
        model_of_part.append(len(models) - 1)
    figures = _figures(pl.concat(models))
    starts = list(accumulate((keys.height for keys in models), initial=0))
    parts = [
        _with_figures(part, figures.slice(starts[model], part.layers.height))
        for part, model in zip(parts, model_of_part, strict=True)
    ]
    if not pl.concat(part.layers["name"] for part in parts).str.ends_with("_select").any():
        return parts
    return [replace(part, layers=_with_expansions(part.layers)) for part in parts]


def _with_figures(part: Part, figures: pl.DataFrame) -> Part:
    columns = figures.get_columns() if figures["macs"].max() else []
    missing = [column for column in columns if not part.has(column.name)]
    traits = replace(part.traits, derived=frozenset(column.name for column in missing))
    return replace(part, layers=part.layers.with_columns(missing), traits=traits)


def _with_expansions(layers: pl.DataFrame) -> pl.DataFrame:
    """A convolution whose stride is too large runs at a smaller one, and a second picks from it."""
    name = pl.col("name")
    is_first = name.str.ends_with("_split") & (pl.col("op_family") == "conv")
    is_first &= name.str.strip_suffix("_split") == name.shift(-1).str.strip_suffix("_select")
    pairs = layers.with_columns(kept=pl.col("output_shapes").shift(-1)).filter(is_first)
    factors: dict[int, float] = {}
    for index, *shapes in pairs["index", "output_shapes", "kept"].iter_rows():
        computed, kept = (elements(first_shape(text)) for text in shapes)
        if computed and kept:
            factors[index] = round(computed / kept, 1)
    factor = pl.col("index").replace_strict(factors, default=None, return_dtype=pl.Float64)
    return layers.with_columns(expansion=factor) if factors else layers


def _figures(layers: pl.DataFrame) -> pl.DataFrame:
    """The MACs and the weight size of each row."""
    is_recurrent = pl.col("op").str.contains(_RECURRENT)
    is_weighted = pl.col("op_family").is_in(WEIGHTED_FAMILIES) | is_recurrent
    kinds = layers.filter(is_weighted).select(_KEYS).unique()
    found = [
        (_macs(op, ins, outs), _weight_bytes(op, dtype, ins))
        for op, dtype, ins, outs in kinds.rows()
    ]
    figures = pl.DataFrame(found, {"macs": pl.Int64, "weight_bytes": pl.Int64}, orient="row")
    joined = layers.select(*_KEYS, is_weighted=is_weighted).join(
        kinds.hstack(figures), _KEYS, "left", nulls_equal=True, maintain_order="left"
    )
    columns = (pl.when("is_weighted").then(name).otherwise(0) for name in figures.columns)
    return joined.select(columns)


@lru_cache(maxsize=4096)
def _macs(op: str, input_text: str | None, output_text: str | None) -> int | None:
    inputs, output = parse_shapes(input_text), first_shape(output_text)
    if len(inputs) < 2 or output is None or any(len(shape) != 4 for shape in (*inputs[:2], output)):
        return None
    first, second = inputs[:2]
    if op.startswith("ConvTranspose"):
        factors = (*second, first[0], *first[2:])
    elif op.startswith("Conv"):
        # This holds for depthwise weights too, which are printed as (1,C,H,W).
        factors = (*second, output[0], *output[2:])
    elif op.startswith("exMatMul") and first[1] == second[1]:
        factors = (*output, first[1])
    elif op == "exSDPAttention":
        # Queries times keys, and then the result times the values.
        factors = (first[0], *first[2:], *second[2:], (first[1] or 0) + (output[1] or 0))
    else:
        return None
    count = elements(factors)
    return count if count is not None and count < _MAX_COUNT else None


def _weight_bytes(op: str, dtype: str | None, input_text: str | None) -> int | None:
    inputs = parse_shapes(input_text)
    if not op.startswith("Conv") or len(inputs) < 2:
        return None
    biases = sum(elements(shape) or 0 for shape in inputs[2:3] if len(shape) == 1)
    size = bytes_of(elements(inputs[1]), dtype)
    return size and size + _BIAS_BYTES * biases
