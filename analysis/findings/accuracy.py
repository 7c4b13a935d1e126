"""Rules on where the accuracy goes."""

import polars as pl

from ...model import Profile
from ...model.units import counted, short
from ..accuracy import COLLAPSE_COSINE, first_collapse, measured, trial_table
from .finding import Finding, indexes, layer_name

RANGE_FACTOR = 8
GOOD_LOOKING_OUTPUT, HIDDEN_COSINE, LAST_LAYERS = 0.95, 0.5, 5
GOOD_OUTPUT = 0.99
_CHECK_CALIBRATION = (
    "Check that the calibration data is typical and is prepared exactly as the model's input "
    "is. Then keep the layers that lose most at a higher precision."
)


def not_a_number(profile: Profile) -> Finding | None:
    layers = profile.layers.drop_nulls("invalid") if profile.has("invalid") else profile.layers[:0]
    places = [f"output {name}" for name in profile.invalid_outputs[:2]]
    if layers.height:
        first = layer_name(layers.row(0, named=True))
        places.append(f"{counted(layers.height, 'layer')}, starting at {first}")
    if not places:
        return None
    return Finding(
        "not-a-number",
        "problem" if profile.invalid_outputs else "warning",
        f"The tool printed nan or inf in place of a figure for {' and for '.join(places)}.",
        indexes(layers),
        "Look at the first such layer. An inf likely is an FP16 overflow, and a nan a tensor "
        "that is all zeros or all equal; try another test input, or a higher precision there.",
    )


def accuracy_collapse(profile: Profile) -> Finding | None:
    collapse = first_collapse(profile)
    if collapse is None:
        return None
    after = measured(profile).filter(pl.col("index") >= collapse.index)
    low = after.filter(pl.col("cosine") < COLLAPSE_COSINE)
    return Finding(
        "accuracy-collapse",
        "note" if collapse.recovers else "problem",
        f"The cosine falls to {collapse.cosine:.3f} at {layer_name(after.row(0, named=True))}, "
        f"and {low.height} of the {after.height} layers from there are under {COLLAPSE_COSINE}"
        f"{', but it recovers before the outputs' if collapse.recovers else ''}.",
        indexes(low),
        _CHECK_CALIBRATION,
    )


def input_range(profile: Profile) -> Finding | None:
    collapse = first_collapse(profile)
    # A tool's own preprocessing node sees raw pixels, so the first layer is the one after it.
    first = measured(profile).filter(~pl.col("op_family").is_in(["convert", "io"])).head(1)
    if collapse is None or profile.input_range is None or first.is_empty():
        return None
    index, threshold = first["index", "threshold"].row(0)
    if collapse.index > index:
        return None
    low, high = profile.input_range
    reach = max(abs(low), abs(high))
    if not threshold or not reach or 1 / RANGE_FACTOR < threshold / reach < RANGE_FACTOR:
        return None
    cause = "unscaled pixels" if threshold > reach else "data that was scaled twice"
    return Finding(
        "input-range",
        "note" if collapse.recovers else "problem",
        f"The first layer is calibrated for values up to {threshold:.4g}, but mean and scale "
        f"give inputs from {low:.3g} to {high:.3g}: the model was likely calibrated on {cause}.",
        (index,),
        "Apply the same mean and scale to the calibration data as to the input, exactly once.",
    )


def output_hides_loss(profile: Profile) -> Finding | None:
    output = min((output.cosine for output in profile.outputs), default=None)
    low = measured(profile).tail(LAST_LAYERS).filter(pl.col("cosine") < HIDDEN_COSINE)
    if output is None or output < GOOD_LOOKING_OUTPUT or low.is_empty():
        return None
    worst = low.sort("cosine").row(0, named=True)
    return Finding(
        "output-hides-loss",
        "problem",
        f"The output's cosine is {output:.4f}, but {layer_name(worst)} just before it has "
        f"{worst['cosine']:.3f}: larger values in the output likely hide a broken branch.",
        indexes(low),
        "Export the branches as separate outputs, and measure accuracy on the task itself.",
    )


def low_output_cosine(profile: Profile) -> Finding | None:
    low = [output for output in profile.outputs if output.cosine < GOOD_OUTPUT]
    if not low:
        return None
    worst = min(low, key=lambda output: output.cosine)
    others = f"; {len(low)} of {len(profile.outputs)} outputs are" if len(low) > 1 else ","
    # Tools name an output after its tensor or its layer, but print the same figure for both.
    same = pl.any_horizontal(
        pl.col("name").is_in([output.name for output in low]),
        pl.col("cosine").is_in([output.cosine for output in low]),
    )
    layers = profile.layers.filter(same)
    return Finding(
        "low-output-cosine",
        "problem" if worst.cosine < COLLAPSE_COSINE else "warning",
        f"Output {worst.name} has a cosine of {worst.cosine:.4f}{others} under the "
        f"{GOOD_OUTPUT} of a healthy model.",
        indexes(layers if layers.height else measured(profile).tail(LAST_LAYERS)),
        _CHECK_CALIBRATION,
    )


def tuning_dead_end(profile: Profile) -> Finding | None:
    if profile.tuning is None or not profile.tuning.trials:
        return None
    trials = trial_table(profile.tuning)
    fastest: float | None = trials.select(pl.col("latency_ratio").min()).item()
    closest: float | None = trials.select(pl.col("loss_pct").min()).item()
    faults: list[str] = []
    if profile.tuning.target_met is False:
        loss = "" if closest is None else f" (the best loses {short(closest, 'percent')})"
        faults.append(f"none meets the accuracy target{loss}")
    if fastest is not None and fastest > 1:
        slower = f"{fastest:.1f} times as long as" if fastest >= 1.1 else "longer than"
        faults.append(f"even the fastest takes {slower} the baseline")
    if not faults:
        return None
    blamed = profile.layers.clear()
    if profile.has("accuracy_drop_pct"):
        blamed = profile.layers.filter(pl.col("accuracy_drop_pct") > 0)
    return Finding(
        "tuning-dead-end",
        "problem",
        f"Of {counted(trials.height, 'tuning trial')}, {', and '.join(faults)}.",
        indexes(blamed),
        "More trials of the same kind are unlikely to help. Keep the float model, or try "
        "quantization-aware training.",
        ranked_by="accuracy_drop_pct" if blamed.height else None,
    )
