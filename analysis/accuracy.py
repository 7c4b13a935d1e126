"""Where along the network the similarity to the float model gives way."""

from dataclasses import dataclass

import polars as pl

from ..model import Profile, Tuning
from .cache import per_profile

COLLAPSE_COSINE = 0.8
#: An output whose cosine is under this is harmed.
GOOD_OUTPUT = 0.99
#: A layer whose own cosine is under this adds an error worth naming.
OWN_ERROR_COSINE = 0.9995
#: PPQ's limit for the noise in a last layer, and the own noise that is worth naming.
HARMFUL_NOISE_PCT, OWN_NOISE_PCT = 10, 0.5
#: The board differs from the simulator where their cosine is under this.
BOARD_AGREEMENT = 0.9
_SIMULATOR_IS_RIGHT = 0.95
_WINDOW, _NEEDED = 5, 4
_SELECTING_OPS = "(?i)top_?k|arg_?m(?:ax|in)|non_?max|nms"


@dataclass(frozen=True)
class Collapse:
    #: The `index` of the first layer of the collapse, and its cosine.
    index: int
    cosine: float
    #: Whether the last layers and all outputs are above the mark again.
    recovers: bool


def knows_accuracy(profile: Profile) -> bool:
    return any(map(profile.accuracy.has, ("cosine", "cosine_own", "noise_pct", "noise_own_pct")))


def output_noise_pct(profile: Profile) -> tuple[float, bool] | None:
    """The most noise in a last layer, and True. Without edges, that in any layer, and False."""
    if not profile.has("noise_pct"):
        return None
    rows = profile.layers.drop_nulls("noise_pct")
    if profile.edges is not None:
        last = rows.filter(~pl.col("index").is_in(profile.edges["producer_index"].to_list()))
        if last.height:
            return last.select(pl.max("noise_pct")).item(), True
    return rows.select(pl.max("noise_pct")).item(), False


def layer_number(rows: pl.DataFrame) -> pl.Expr:
    """The number that a row goes by. In a joined accuracy table, that is its layer's."""
    if "layer_index" in rows.columns:
        return pl.col("layer_index").forward_fill().backward_fill()
    return pl.col("index")


def layer_numbers(profile: Profile) -> pl.Series:
    return profile.layers.select(layer_number(profile.layers)).to_series()


@per_profile
def measured(profile: Profile) -> pl.DataFrame:
    """The layers that have a cosine, in run order."""
    layers = profile.layers.drop_nulls("cosine")
    return layers if profile.traits.run_order else layers.clear()


def first_collapse(profile: Profile) -> Collapse | None:
    """The first layer under the mark with most of the next ones under it too.

    One low layer alone is common and harmless: a near-constant tensor has an unstable cosine.
    """
    layers = measured(profile)
    low: list[bool] = (layers["cosine"] < COLLAPSE_COSINE).to_list()
    for position, is_low in enumerate(low):
        if is_low and sum(low[position : position + _WINDOW]) >= _NEEDED:
            outputs_hold = all(output.cosine >= COLLAPSE_COSINE for output in profile.outputs)
            recovers = outputs_hold and not any(low[-_WINDOW:])
            row = layers.row(position, named=True)
            return Collapse(row["index"], row["cosine"], recovers)
    return None


def causes(profile: Profile) -> pl.DataFrame:
    """The layers that add most error by themselves, worst first. Most reports cannot tell."""
    if profile.has("noise_own_pct"):
        adding = profile.layers.filter(pl.col("noise_own_pct") >= OWN_NOISE_PCT)
        return adding.sort("noise_own_pct", descending=True, maintain_order=True)
    if not profile.has("cosine_own"):
        return profile.layers.clear()
    adding = profile.layers.filter(pl.col("cosine_own") < OWN_ERROR_COSINE)
    return adding.sort("cosine_own", maintain_order=True)


def board_faults(profile: Profile) -> pl.DataFrame:
    """The layers, in run order, where the simulator is right and the board is not."""
    simulator, agreement = profile.traits.simulator_cosine, profile.traits.board_agreement
    if not (simulator and agreement and profile.has(simulator) and profile.has(agreement)):
        return profile.layers.clear()
    return measured(profile).filter(
        pl.col(agreement) < BOARD_AGREEMENT,
        pl.col("cosine") < BOARD_AGREEMENT,
        pl.col(simulator) >= _SIMULATOR_IS_RIGHT,
    )


def unstable_selection(profile: Profile) -> pl.DataFrame:
    """The row of a TopK or the like that gets good values, if the loss starts there."""
    layers = measured(profile).with_row_index("_place")
    picks = layers.filter(pl.col("op").str.contains(_SELECTING_OPS)).head(1)
    if picks.is_empty():
        return profile.layers.clear()
    before, after = layers[: picks["_place"][0]], layers[picks["_place"][0] :]
    is_output = pl.col("name").is_in([output.name for output in profile.outputs])
    evidence = pl.concat([before.tail(_WINDOW), before.filter(is_output)])["cosine"]
    starts_here = (evidence >= GOOD_OUTPUT).all() and (after["cosine"] < GOOD_OUTPUT).any()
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
