"""Rules on where the accuracy goes."""

import polars as pl

from ...model import Profile
from ...model.units import cosine_text, counted
from ..accuracy import (
    COLLAPSE_COSINE,
    GOOD_OUTPUT,
    NOISY_COSINE,
    board_faults,
    causes,
    end_of,
    first_collapse,
    harmed_outputs,
    measured,
    output_harm,
    scaled,
    so_far_scale,
    unstable_selection,
)
from ..error_scale import scale_of
from .board import outputs_hold
from .finding import Finding, indexes, layer_name, listed, patterns_text
from .rules import rule

#: A noise of 40%. Inner layers are often noisier than a healthy output, but not this much.
VERY_NOISY_COSINE = 1 / 1.4**0.5
RANGE_FACTOR = 8
GOOD_LOOKING_OUTPUT, HIDDEN_COSINE, LAST_LAYERS = 0.95, 0.5, 5
NAMED_CAUSES, NAMED_OUTPUTS = 3, 6
#: A loss that starts within this many layers points to the input.
FIRST_LAYERS, EARLY_LOSS_COSINE = 5, 0.95
_ADVICE = {
    "": "Check that the calibration data is typical, and is prepared exactly as the input is.",
    "layers": "Keep the layers that lose most at a higher precision.",
    "board": "This follows from the board's fault, so new calibration will not help.",
    "selection": "Close scores that change places give other picks, so a cosine says nothing from "
    "there on. End the model before the selection, and measure there.",
}


@rule(
    title="Figures are nan or inf",
    subject="accuracy",
    rank=10,
    fires_when="the tool printed nan or inf in place of a cosine or threshold",
    severity="warning; problem at an output",
    misleads_when="an all-zero tensor has no cosine, and can be normal for one input",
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
        "problem" if profile.invalid_outputs else "warning",
        f"The tool printed nan or inf in place of a figure for {' and for '.join(places)}.",
        indexes(layers),
        "An inf likely is an FP16 overflow, and a nan a tensor that is all equal. Try another "
        "test input, or a higher precision at the first such layer.",
    )


def loss_case(profile: Profile) -> str:
    """Where the evidence points: the `board`, a `selection`, some `layers`, or else the input."""
    if board_faults(profile).height and not outputs_hold(profile):
        return "board"
    if unstable_selection(profile).height:
        return "selection"
    # A dynamic quantization has no calibration data to check.
    if profile.layers["op"].str.starts_with("DynamicQuantize").any():
        return "layers"
    first = measured(profile).filter(~pl.col("op_family").is_in(["convert", "io"]))
    starts_well = first.head(FIRST_LAYERS).select(pl.col("_cosine").median() >= EARLY_LOSS_COSINE)
    return "layers" if starts_well.item() else ""


def _evidence(profile: Profile) -> str:
    """Sentences on what causes a loss, each after a space."""
    if loss_case(profile) == "board":
        return ""
    if (selection := unstable_selection(profile)).height:
        return f" The loss starts at a {selection['op'][0]}, whose input is good."
    text = ""
    worst = causes(profile).head(NAMED_CAUSES)
    if patterns := patterns_text(causes(profile)):
        text += f" The most error is added by {patterns}."
    elif indexes(worst):
        numbers = listed([f"#{index}" for index in indexes(worst)])
        text += f" The most error is added by {numbers}."
    if weights := profile.stated.outlier_weights:
        text += f" The build found outliers in {_first_of(list(weights))}."
    return text


def _first_of(names: list[str], count: int = NAMED_CAUSES) -> str:
    others = len(names) - count
    return listed([*names[:count], f"{others} more"] if others > 0 else names)


@rule(
    title="Outliers in the weights",
    subject="accuracy",
    rank=100,
    fires_when="the build warned of outliers in weights, and the report has no cosines",
    severity="note",
    misleads_when="per-channel quantization absorbs them",
    plan="precision",
)
def weight_outliers(profile: Profile) -> Finding | None:
    weights = profile.stated.outlier_weights
    # With cosines, the rules above say whether the outliers did harm.
    if not weights or scale_of(profile, "so_far"):
        return None
    return Finding(
        "note",
        f"The build found outliers in the weights {_first_of(list(weights))}, which "
        "can cost accuracy.",
        advice="Measure the accuracy per layer, and look at the layers with these weights first.",
    )


@rule(
    title="Accuracy collapses",
    subject="accuracy",
    rank=40,
    fires_when="a layer's cosine is under 0.8, as are 4 of the 5 from there",
    severity="problem; note if the last 5 layers and all outputs are above 0.8 again",
    misleads_when="tensors are nearly constant, which makes the cosine unstable",
    caused_by=("runtime-fault", "input-range"),
    plan="precision",
)
def accuracy_collapse(profile: Profile) -> Finding | None:
    collapse = first_collapse(profile)
    if collapse is None:
        return None
    layers, scale = measured(profile), so_far_scale(profile)
    after = layers[layers["index"].index_of(collapse.index) :]
    low = after.filter(pl.col("_cosine") < COLLAPSE_COSINE)
    return Finding(
        "note" if collapse.recovers else "problem",
        f"The {scale.noun} {scale.worsens} to {scale.text(collapse.cosine, '.3f')} at "
        f"{layer_name(after.row(0, named=True))}, and {low.height} of the {after.height} layers "
        f"from there are {scale.worse_than} {scale.text(COLLAPSE_COSINE, 'g')}"
        f"{', but it recovers before the outputs' if collapse.recovers else ''}."
        + _evidence(profile),
        indexes(low),
        _ADVICE[loss_case(profile)],
        case=loss_case(profile),
    )


@rule(
    title="Wrong input range",
    subject="accuracy",
    rank=30,
    fires_when="the collapse is at the first layer, and its threshold is 8 times off the "
    "range that mean and scale give",
    severity="as the collapse",
    misleads_when="the input is not 8-bit pixels",
    plan="precision",
)
def input_range(profile: Profile) -> Finding | None:
    collapse = first_collapse(profile)
    if collapse is None or profile.input_range is None:
        return None
    # A tool's own preprocessing node sees raw pixels, so the first layer is the one after it.
    first = measured(profile).filter(~pl.col("op_family").is_in(["convert", "io"])).head(1)
    if first.is_empty():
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
        "note" if collapse.recovers else "problem",
        f"The first layer is calibrated for values up to {threshold:.4g}, but mean and scale "
        f"give inputs from {low:.3g} to {high:.3g}: the model was likely calibrated on {cause}.",
        indexes(first),
        "Apply the same mean and scale to the calibration data as to the input, exactly once.",
    )


@rule(
    title="The output hides a loss",
    subject="accuracy",
    rank=50,
    fires_when="every output is 0.95 or more, but one of the last 5 layers, before a "
    "concatenation, is under 0.5",
    severity="problem",
    misleads_when="the low branch is near zero on the test image, as class scores are with "
    "no object in it",
    caused_by=("runtime-fault", "input-range", "accuracy-collapse"),
    plan="precision",
)
def output_hides_loss(profile: Profile) -> Finding | None:
    output = min((output.cosine for output in profile.outputs), default=None)
    if output is None or output < GOOD_LOOKING_OUTPUT:
        return None
    low = measured(profile).tail(LAST_LAYERS).filter(pl.col("_cosine") < HIDDEN_COSINE)
    if low.is_empty():
        return None
    # Only a layer that joins branches can hide one. In a chain, the loss is a plain collapse.
    after = profile.layers.filter(pl.col("index") >= low["index"][0])
    if profile.has("op") and "concat" not in after["op_family"]:
        return None
    worst = low.sort("_cosine").row(0, named=True)
    return Finding(
        "problem",
        f"The output's cosine is {cosine_text(output)}, but {layer_name(worst)} just before it has "
        f"{worst['_cosine']:.3f}: larger values in the output likely hide a broken branch.",
        indexes(low),
        "Export the branches as separate outputs, and measure accuracy on the task itself.",
    )


@rule(
    title="An output is inexact",
    subject="accuracy",
    rank=60,
    fires_when="any output is under 0.99, on average or on its worst sample, or scores have the "
    "float model's highest in under 95% of the cases",
    severity="warning; problem under 0.8",
    misleads_when="the task is robust to it: a cosine on one input is not accuracy on a data set",
    caused_by=("runtime-fault", "input-range", "accuracy-collapse", "output-hides-loss"),
    plan="precision",
)
def low_output_cosine(profile: Profile) -> Finding | None:
    low = harmed_outputs(profile)
    if not low:
        return None
    worst, inexact = low[0], [output for output in low if output.cosine < GOOD_OUTPUT]
    message = f"Output {worst.name} has {output_harm(worst)}"
    is_under = min(worst.cosine, worst.worst_cosine or 1) < GOOD_OUTPUT
    message += f", under the {GOOD_OUTPUT} of a healthy model." if is_under else "."
    if len(inexact) > 1:
        named = [f"{output.name} ({cosine_text(output.cosine)})" for output in inexact]
        message = (
            f"{len(inexact)} of {len(profile.outputs)} outputs have a cosine under the "
            f"{GOOD_OUTPUT} of a healthy model: {_first_of(named, NAMED_OUTPUTS)}."
        )
    # Tools name an output after its tensor or its layer, but print the same figure for both.
    same = pl.any_horizontal(
        pl.col("name").is_in([output.name for output in low]),
        pl.col("cosine").is_in([output.cosine for output in low]),
    )
    layers = profile.layers.filter(same)
    if layers.is_empty():
        layers = measured(profile).tail(LAST_LAYERS)
    case = loss_case(profile)
    # A collapse has named the causes already.
    evidence = "" if first_collapse(profile) else _evidence(profile)
    return Finding(
        "problem" if worst.cosine < COLLAPSE_COSINE else "warning",
        message + evidence,
        indexes(layers),
        _ADVICE[case],
        case=case,
    )


@rule(
    title="Much quantization noise",
    subject="accuracy",
    rank=70,
    fires_when="a report names no outputs, and the noise is 10% in a last layer; without "
    "edges, 10% in any layer, or 40% in any if the rows are in run order",
    severity="warning; problem in a last layer",
    misleads_when="the noise falls again before the output",
    caused_by=("runtime-fault", "input-range", "accuracy-collapse"),
    plan="precision",
)
def quantization_noise(profile: Profile) -> Finding | None:
    """For a report that does not name its outputs."""
    end, collapse, scale = end_of(profile), first_collapse(profile), so_far_scale(profile)
    # Where the rows themselves show a collapse, that finding says it all.
    is_said = collapse and profile.traits.run_order
    if end is None or profile.outputs or (is_said and end.where != "an output"):
        return None
    is_at_end = end.where != "a layer" and end.cosine <= NOISY_COSINE
    mark = VERY_NOISY_COSINE if profile.traits.run_order and not is_at_end else NOISY_COSINE
    noisy = scaled(profile).filter(pl.col("_cosine") <= mark)
    # Only edges prove that the other layers are no outputs.
    if noisy.is_empty() or (profile.edges is not None and end.where != "a layer" and not is_at_end):
        return None
    worst = end.cosine if is_at_end else noisy.select(pl.min("_cosine")).item()
    where = end.where if is_at_end else counted(noisy.height, "layer")
    return Finding(
        "problem" if is_at_end else "warning",
        f"The {scale.noun} {scale.worsens} to {scale.text(worst)} in {where}; that of an output "
        f"should not be {scale.worse_than} {scale.text(NOISY_COSINE, '.3f')}.{_evidence(profile)}",
        indexes(pl.concat([causes(profile).drop("_jump"), noisy])),
        _ADVICE["layers"],
        ranked_by=(scale_of(profile, "own") or scale).column.name,
    )


@rule(
    title="Error from {layers}",
    subject="accuracy",
    rank=80,
    fires_when="a report has only own cosines, and one is under 0.99",
    severity="warning",
    misleads_when="later layers are robust to that error",
    plan="precision",
)
def inexact_layers(profile: Profile) -> Finding | None:
    # With an error so far, the rules above say whether such layers do harm.
    scale = scale_of(profile, "own")
    if scale is None or scale_of(profile, "so_far"):
        return None
    low = causes(profile).filter(pl.col("_own") < GOOD_OUTPUT)
    if low.is_empty():
        return None
    worst = low.row(0, named=True)
    return Finding(
        "warning",
        f"An own {scale.noun} {scale.worse_than} {scale.text(GOOD_OUTPUT, 'g')} shows in "
        f"{counted(low.height, 'layer')}; the worst is {scale.text(worst['_own'])}, at "
        f"{layer_name(worst)}.",
        indexes(low),
        _ADVICE["layers"],
    )
