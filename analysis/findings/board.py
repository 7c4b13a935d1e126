"""The rule on a board whose results differ from the simulator's."""

import polars as pl

from ...model import Profile
from ...model.units import cosine_text
from ..accuracy import (
    GOOD_OUTPUT,
    board_faults,
    drifted_outputs,
    measured,
    so_far_scale,
)
from ..error_scale import scale_of
from .finding import Finding, indexes, layer_name
from .rules import rule


@rule(
    title="Board and simulator differ",
    subject="accuracy",
    rank=20,
    fires_when="a layer's cosine on the board is under 0.9, against the float model and "
    "the simulator, and the simulator's is 0.95 or more; or an output is 0.05 "
    "below such a simulator's",
    severity="problem; note if the outputs are not harmed",
    misleads_when="the board dumps an inner tensor in another layout",
    plan="precision",
)
def runtime_fault(profile: Profile) -> Finding | None:
    faulty = board_faults(profile)
    if faulty.is_empty():
        return None
    first = faulty.row(0, named=True)
    # The board can dump an inner tensor in another layout, which is no fault of the result.
    harmless = outputs_hold(profile)
    return Finding(
        "note" if harmless else "problem",
        f"The board departs from the simulator at {layer_name(first)}: its cosine is "
        f"{first['_cosine']:.3f} where the simulator's is {first['_simulator']:.4f}"
        f"{', but the outputs are not harmed' if harmless else ''}.{_drift_text(profile, faulty)}",
        indexes(faulty),
        "Quantization is not the cause. Update the board's runtime to the toolkit's version; if "
        "the fault stays, end the model before this layer or replace it.",
    )


def _drift_text(profile: Profile, faulty: pl.DataFrame) -> str:
    """Sentences on the harmed output and on the operator to suspect, each after a space."""
    outputs, agreement = drifted_outputs(profile), scale_of(profile, "agreement")
    if outputs.is_empty():
        return ""
    board, simulator = outputs["_cosine", "_simulator"].row(0)
    text = (
        f" The output ends at {board:.3f} on the board, and at {cosine_text(simulator)} in the "
        "simulator."
    )
    if agreement is None:
        return text
    rows = faulty.with_columns(_agreement=agreement.as_cosine)
    suspects = rows.filter(pl.col("_agreement") < GOOD_OUTPUT).sort("_agreement")
    if suspects.is_empty():
        return f"{text} No single layer differs; small differences add up."
    worst = suspects.row(0, named=True)
    op = worst["op"] or layer_name(worst)
    return f"{text} On the same input, {op} differs most: {worst['_agreement']:.3f}."


def outputs_hold(profile: Profile) -> bool:
    """Whether the outputs are about as good on the board as in the simulator."""
    names = [output.name for output in profile.outputs]
    outputs = measured(profile).filter(pl.col("name").is_in(names))
    gap = (scale_of(profile, "simulator") or so_far_scale(profile)).as_cosine - pl.col("_cosine")
    return outputs.height > 0 and outputs.filter(gap > 1 - GOOD_OUTPUT).is_empty()
