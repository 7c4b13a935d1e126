"""Where along the network the similarity to the float model gives way.

Frames from here have `_cosine` and `_own`: the error so far and the own error, on one scale.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import polars as pl

from ..model import COLUMNS, OutputCosine, Profile, Tuning
from ..model.units import cosine_text
from .cache import per_profile
from .error_scale import Scale, noise_of, scale_of
from .graph import dataflow_order, flow, input_cosines
from .tensors import by_tensor

COLLAPSE_COSINE = 0.8
#: An output whose cosine is under this is harmed.
GOOD_OUTPUT = 0.99
#: Scores are harmed if their highest is the float model's less often than this.
GOOD_TOP1_PCT = 95
#: A layer whose own cosine is under this adds an error worth naming.
OWN_ERROR_COSINE = 0.9995
#: A noise of 10%, which is PPQ's limit. It is the mark where a report does not name its outputs.
NOISY_COSINE = 1 / 1.1**0.5
#: The board differs from the simulator where their cosine is under this.
BOARD_AGREEMENT = 0.9
_SIMULATOR_IS_RIGHT = 0.95
#: By so much an output has drifted from the simulator's cosine, and a layer has begun to.
_DRIFT, _PARTED = 0.05, 0.01
#: A jump adds this much noise to inputs that have less, and this many times what those and any
#: own error explain.
_JUMP_NOISE, _JUMP_FACTOR = 0.1, 10
#: An own error under this share of the harm is not its cause.
_SHARE_OF_HARM = 0.01
_WINDOW, _NEEDED = 5, 4
_SELECTING_OPS = "(?i)top_?k|arg_?m(?:ax|in)|non_?max|nms"


@dataclass(frozen=True)
class Collapse:
    #: The `index` of the first layer of the collapse, and its cosine.
    index: int
    cosine: float
    #: Whether the last layers and all outputs are above the mark again.
    recovers: bool


class End(NamedTuple):
    """The worst cosine at the model's end, as near to it as the report shows."""

    cosine: float
    where: Literal["an output", "a last layer", "a layer"]


def knows_accuracy(profile: Profile) -> bool:
    return any(scale_of(by_tensor(profile), error) for error in ("so_far", "own"))


def so_far_scale(profile: Profile) -> Scale:
    return scale_of(profile, "so_far") or Scale(COLUMNS["cosine"])


@per_profile
def scaled(profile: Profile) -> pl.DataFrame:
    own = scale_of(profile, "own")
    return profile.layers.with_columns(
        _cosine=so_far_scale(profile).as_cosine,
        _own=own.as_cosine if own else pl.lit(None, pl.Float64),
    )


def cosines_before(profile: Profile) -> pl.Series | None:
    """For each row, the cosine of its worst input, or else of the row before."""
    cosines = scaled(profile)["_cosine"]
    if profile.edges is not None:
        return pl.Series(input_cosines(profile, cosines), dtype=pl.Float64)
    if profile.traits.run_order:
        # Against the last layer that has a figure; before the first, nothing has been lost.
        return cosines.fill_null(strategy="forward").shift(1).fill_null(1.0)
    return None


def output_harm(output: OutputCosine) -> str | None:
    """What is wrong with an output, in words that follow "has"."""
    if output.cosine < GOOD_OUTPUT:
        return f"a cosine of {cosine_text(output.cosine)}"
    if output.worst_cosine is not None and output.worst_cosine < GOOD_OUTPUT:
        return f"a cosine of {cosine_text(output.worst_cosine)} on its worst sample"
    if output.top1_pct is not None and output.top1_pct < GOOD_TOP1_PCT:
        return f"the float model's highest score in only {output.top1_pct:.0f}% of the cases"
    return None


def has_measured_outputs(profile: Profile) -> bool:
    """Whether the outputs were compared on several samples, as `run` does."""
    return any(output.worst_cosine is not None for output in profile.outputs)


def worst_outputs_first(outputs: Iterable[OutputCosine]) -> list[OutputCosine]:
    return sorted(outputs, key=lambda output: (output_harm(output) is None, output.cosine))


def harmed_outputs(profile: Profile) -> list[OutputCosine]:
    return worst_outputs_first(filter(output_harm, profile.outputs))


def end_of(profile: Profile) -> End | None:
    if profile.outputs:
        return End(min(output.cosine for output in profile.outputs), "an output")
    rows = scaled(profile).drop_nulls("_cosine")
    if rows.is_empty():
        return None
    if "is_output" in rows.columns and rows["is_output"].any():
        return End(rows.filter("is_output").select(pl.min("_cosine")).item(), "an output")
    last = rows.clear()
    if profile.edges is not None:
        # A row without any edge is not known to be at the end.
        ends = {*profile.edges["consumer_index"]} - {*profile.edges["producer_index"]}
        last = rows.filter(pl.col("index").is_in(list(ends)))
    elif profile.traits.run_order and not profile.is_cut:
        last = rows.tail(1)
    if last.height:
        return End(last.select(pl.min("_cosine")).item(), "a last layer")
    return End(rows.select(pl.min("_cosine")).item(), "a layer")


def layer_number(rows: pl.DataFrame) -> pl.Expr:
    """The number that a row goes by. In a joined accuracy table, that is its layer's."""
    if "layer_index" in rows.columns:
        return pl.col("layer_index").forward_fill().backward_fill()
    return pl.col("index")


def layer_numbers(profile: Profile) -> pl.Series:
    return profile.layers.select(layer_number(profile.layers)).to_series()


@per_profile
def measured(profile: Profile) -> pl.DataFrame:
    """The layers that have an error so far, in run order. None do if that order is not known."""
    if scale_of(profile, "so_far") is None:
        return scaled(profile).clear()
    layers = scaled(profile).drop_nulls("_cosine")
    if profile.traits.run_order:
        return layers
    graph = flow(profile)
    placed = [
        one for one in dataflow_order(profile) if one in graph.incoming or one in graph.outgoing
    ]
    order = pl.DataFrame({"index": pl.Series(placed, dtype=pl.Int64)})
    return order.join(layers, "index", maintain_order="left")


def first_collapse(profile: Profile) -> Collapse | None:
    """The first layer under the mark with most of the next ones under it too.

    One low layer alone is common and harmless: a near-constant tensor has an unstable cosine.
    """
    layers = measured(profile)
    low: list[bool] = (layers["_cosine"] < COLLAPSE_COSINE).to_list()
    for position, is_low in enumerate(low):
        if is_low and sum(low[position : position + _WINDOW]) >= _NEEDED:
            end = end_of(profile)
            outputs_hold = not end or end.where != "an output" or end.cosine >= COLLAPSE_COSINE
            recovers = outputs_hold and not any(low[-_WINDOW:])
            row = layers.row(position, named=True)
            return Collapse(row["index"], row["_cosine"], recovers)
    return None


@per_profile
def causes(profile: Profile) -> pl.DataFrame:
    """The layers that add most error, worst first. Only a report with own errors can tell.

    A layer alone can look harmless, where the harm needs its input to be quantized too. That shows
    as a jump in the error so far, whose size is in `_jump`.
    """
    rows = scaled(profile).with_columns(_jump=pl.lit(None, pl.Float64))
    if scale_of(profile, "own") is None:
        return rows.clear()
    own, so_far = noise_of(pl.col("_own")), noise_of(pl.col("_cosine"))
    harm = so_far.max()
    if (inputs := cosines_before(profile)) is not None:
        before = noise_of(pl.lit(inputs))
        is_jump = (before < _JUMP_NOISE) & (so_far - before >= _JUMP_NOISE)
        is_jump &= so_far >= _JUMP_FACTOR * (before + own.max())
        rows, harm = (
            rows.with_columns(_jump=pl.when(is_jump).then(so_far - before)),
            pl.max("_jump"),
        )
    adding = rows.filter(
        pl.col("_own") < OWN_ERROR_COSINE, own >= _SHARE_OF_HARM * harm.fill_null(0)
    )
    jumps = rows.drop_nulls("_jump").sort("_jump", descending=True, maintain_order=True)
    found = pl.concat([adding.sort("_own", maintain_order=True), jumps])
    found = found.unique("index", maintain_order=True)
    return found.filter(~pl.col("index").is_in(_recovered(profile, found)))


def _recovered(profile: Profile, suspects: pl.DataFrame) -> list[int]:
    """The rows whose readers are all good again. A value near zero, such as a mean, is so."""
    if profile.edges is None:
        return []
    if "is_output" in suspects.columns:
        suspects = suspects.filter(~pl.col("is_output"))
    cosines: dict[int, float | None] = dict(scaled(profile)["index", "_cosine"].iter_rows())

    def recovers(index: int) -> bool:
        readers = flow(profile).consumers(index)
        return bool(readers) and all((cosines[one] or 0) >= GOOD_OUTPUT for one in readers)

    return list(filter(recovers, suspects.filter(pl.col("_cosine") < NOISY_COSINE)["index"]))


def board_faults(profile: Profile) -> pl.DataFrame:
    """The layers where the simulator is right and the board is not, with `_simulator`."""
    simulator, agreement = scale_of(profile, "simulator"), scale_of(profile, "agreement")
    if simulator is None:
        return profile.layers.clear()
    rows = measured(profile).with_columns(_simulator=simulator.as_cosine)
    broken = rows.filter(
        (agreement.as_cosine < BOARD_AGREEMENT) if agreement else pl.lit(False),
        pl.col("_cosine") < BOARD_AGREEMENT,
        pl.col("_simulator") >= _SIMULATOR_IS_RIGHT,
    )
    if broken.height or drifted_outputs(profile).is_empty():
        return broken
    return rows.filter(pl.col("_simulator") - pl.col("_cosine") >= _PARTED)


def drifted_outputs(profile: Profile) -> pl.DataFrame:
    """The outputs that are good in the simulator and clearly worse on the board, worst first."""
    simulator = scale_of(profile, "simulator")
    if simulator is None:
        return profile.layers.clear()
    rows = measured(profile).with_columns(_simulator=simulator.as_cosine)
    outputs = rows.filter(pl.col("name").is_in([output.name for output in profile.outputs]))
    if not profile.outputs and not profile.is_cut:
        outputs = rows.tail(1)
    return outputs.filter(
        pl.col("_simulator") >= _SIMULATOR_IS_RIGHT,
        (pl.col("_simulator") - pl.col("_cosine")).round(9) >= _DRIFT,
    ).sort("_cosine")


def unstable_selection(profile: Profile) -> pl.DataFrame:
    """The row of a TopK or the like that gets good values, if the loss starts there."""
    layers = measured(profile).with_row_index("_place")
    picks = layers.filter(pl.col("op").str.contains(_SELECTING_OPS)).head(1)
    if picks.is_empty():
        return profile.layers.clear()
    before, after = layers[: picks["_place"][0]], layers[picks["_place"][0] :]
    is_output = pl.col("name").is_in([output.name for output in profile.outputs])
    evidence = pl.concat([before.tail(_WINDOW), before.filter(is_output)])["_cosine"]
    starts_here = (evidence >= GOOD_OUTPUT).all() and (after["_cosine"] < GOOD_OUTPUT).any()
    return picks.drop("_place") if before.height and starts_here else profile.layers.clear()


def trial_table(tuning: Tuning) -> pl.DataFrame:
    """The trials against the baseline. `loss_pct` is positive for worse, whatever the metric."""
    schema = {"kind": pl.String, "setting": pl.String, "metric": pl.Float64}
    trials = pl.DataFrame(
        [(t.kind, t.setting, t.metric, t.latency_us, t.best) for t in tuning.trials],
        schema=schema | {"latency_us": pl.Float64, "best": pl.Boolean},
        orient="row",
    )
    direction = {True: 1.0, False: -1.0, None: None}[tuning.lower_is_better]
    baseline = pl.lit(tuning.baseline_metric or None, pl.Float64)
    change_pct = (pl.col("metric") - baseline) / baseline.abs() * 100
    baseline_us = pl.lit(tuning.baseline_latency_us or None, pl.Float64)
    return trials.select(
        pl.int_range(1, pl.len() + 1).alias("trial"),
        "kind",
        "setting",
        "metric",
        (change_pct * pl.lit(direction, pl.Float64)).round(6).alias("loss_pct"),
        "latency_us",
        (pl.col("latency_us") / baseline_us).round(6).alias("latency_ratio"),
        "best",
    )
