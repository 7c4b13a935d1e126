"""Why the accuracy is lost, and what to keep in higher precision if quantization is the cause."""

from dataclasses import dataclass
from typing import Any, Literal

import polars as pl

from ...model import Profile
from ...model.units import cosine_text, counted
from ..accuracy import (
    GOOD_OUTPUT,
    NOISY_COSINE,
    causes,
    end_of,
    harmed_outputs,
    has_measured_outputs,
    knows_accuracy,
    layer_number,
    measured,
    output_harm,
    scaled,
    so_far_scale,
    unstable_selection,
)
from ..error_scale import scale_of
from ..findings import findings
from ..findings.accuracy import loss_case
from ..findings.finding import layer_name
from ..tensors import by_tensor
from ..totals import known_sum
from .chains import Chain, chains
from .config_names import CUT, config_names, only_quantized, precise_rows
from .plan import Plan, Snippet, doubts, need, snippets

#: A layer with such an own cosine adds no error itself.
_EXACT = 1 - 1e-9
_VERDICTS = {
    "input-range": "The input range is wrong. Higher precision will not help.",
    "runtime-fault": "The board's runtime is at fault. Higher precision will not help.",
    "input": "The loss starts at the first layers, which points to the input. Check that first.",
    "selection": "The values are good up to a selection. Higher precision is not needed.",
}
_BY_EDGES, _BY_ORDER = "along the edges", "in run order, as the report has no edges"


@dataclass(frozen=True)
class LossCause:
    kind: Literal["input-range", "input", "runtime-fault", "selection", "quantization"]
    message: str
    advice: str = ""
    #: The `index` of the layer where it shows, and for quantization the names to keep precise.
    layer: int | None = None
    keep: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class PrecisionPlan(Plan):
    #: The lowest of the outputs.
    output_cosine: float | None = None
    causes: tuple[LossCause, ...] = ()
    keep: tuple[str, ...] = ()
    #: The layers that the names belong to, and their part of the profile's cost column.
    layers: tuple[int, ...] = ()
    measure: str | None = None
    cost_pct: float | None = None
    #: Those for `keep` come first, and then those for `keep` and `keep_next` together.
    snippets: tuple[Snippet, ...] = ()
    #: The names behind much smaller errors, for a second try.
    keep_next: tuple[str, ...] = ()
    #: The names that this build has precise already. The snippets have them too.
    kept: tuple[str, ...] = ()


def plan_precision(profile: Profile) -> PrecisionPlan:
    rows = by_tensor(profile)
    end, scale = end_of(rows), so_far_scale(rows)
    harmed = harmed_outputs(profile)
    is_measured = has_measured_outputs(profile)
    if end is None or not (scale_of(rows, "so_far") or (is_measured and not harmed)):
        verdict = "This report does not say where accuracy goes."
        if harmed:
            verdict = f"Output {harmed[0].name} has {output_harm(harmed[0])}. {verdict}"
        if knows_accuracy(profile):
            verdict = "This report has each layer's own error, but not whether an output is harmed."
        needs = (need(profile, "The error that has built up at each layer", "accuracy"),)
        return PrecisionPlan(verdict=verdict, needs=needs)
    is_cosine = bool(profile.outputs) or scale.column.scale == "cosine"
    cosine = end.cosine if is_cosine and end.where != "a layer" else None
    if cause := _other_cause(profile):
        return PrecisionPlan(verdict=_VERDICTS[cause.kind], output_cosine=cosine, causes=(cause,))
    is_harmed = end.cosine < (NOISY_COSINE if end.where == "a layer" else GOOD_OUTPUT)
    is_whole = not profile.partial and "accuracy" not in profile.unproven
    # In run order, the rows that are missing are the last ones, which matter most.
    lacks_end = not (is_whole or profile.outputs) and (rows.traits.run_order or not is_harmed)
    hides_loss = any(finding.id == "output-hides-loss" for finding in findings(profile))
    lacks_partner = is_measured and not (is_whole or harmed)
    if profile.invalid_outputs or lacks_end or lacks_partner:
        verdict = "The report gives no figure for some outputs, so harm to them cannot be judged."
        needs = (need(profile, "A whole report, with a figure for each output", "accuracy"),)
        return PrecisionPlan(verdict=verdict, needs=needs)
    if hides_loss:
        return _quantization_plan(profile, "harms a branch of the output", cosine)
    if is_measured and harmed:
        harm = f"harms the output {harmed[0].name}, which has {output_harm(harmed[0])}"
        return _quantization_plan(profile, harm, cosine)
    figure = f"{scale.noun} is {scale.text(end.cosine)}"
    if is_measured:
        lowest = min(one.worst_cosine or one.cosine for one in profile.outputs)
        verdict = f"No output is harmed: the worst sample has a cosine of {cosine_text(lowest)}."
        return PrecisionPlan(verdict=f"{verdict} Change nothing.", output_cosine=cosine)
    if is_harmed:
        return _quantization_plan(profile, f"harms {end.where}, whose {figure}", cosine)
    verdict = f"No output is harmed: in {end.where}, the worst {figure}. Change nothing."
    return PrecisionPlan(verdict=verdict, output_cosine=cosine, assumes=_doubts(profile))


def suspect_chains(profile: Profile) -> list[tuple[str, ...]]:
    """The names in each chain, the worst first, however good the outputs are."""
    plan = _quantization_plan(profile, "", None)
    chains = (*(cause.keep for cause in plan.causes), plan.keep_next)
    return [tuple(name for name in chain if CUT not in name) for chain in chains]


def _doubts(profile: Profile) -> tuple[str, ...]:
    rows = by_tensor(profile)
    knows_outputs = profile.outputs or rows.has("is_output") or not rows.traits.run_order
    last = [] if knows_outputs else ["The last layer is the only output. The report names none."]
    if profile.outputs and profile.traits.omits_outputs:
        last = ["The model has no output beside its last layers. Add --model to be sure."]
    return (*doubts(profile), *last)


def _other_cause(profile: Profile) -> LossCause | None:
    problems = {f.id: f for f in findings(profile) if f.severity != "note"}
    for kind in ("runtime-fault", "input-range"):
        if finding := problems.get(kind):
            return LossCause(
                kind, finding.message, finding.advice, next(iter(finding.layers), None)
            )
    finding = problems.get("accuracy-collapse") or problems.get("low-output-cosine")
    if finding is None:
        return None
    if (selection := unstable_selection(by_tensor(profile))).height:
        row = selection.row(0, named=True)
        message = f"The loss starts at {layer_name(row)}, a {row['op']} whose input is good."
        return LossCause("selection", message, finding.advice, row.get("layer_index", row["index"]))
    if not loss_case(by_tensor(profile)) and causes(by_tensor(profile)).is_empty():
        return LossCause("input", finding.message, finding.advice, next(iter(finding.layers), None))
    return None


def _quantization_plan(profile: Profile, harm: str, cosine: float | None) -> PrecisionPlan:
    table = scaled(by_tensor(profile))
    rows: dict[int, dict[str, Any]] = {row["index"]: row for row in table.iter_rows(named=True)}
    precise = precise_rows(profile)
    every_chain = [only_quantized(profile, chain, precise) for chain in chains(profile)]
    every_chain = [chain for chain in every_chain if chain.rows]
    names = {
        index: config_names(profile, rows[index])
        for index in sorted({index for chain in every_chain for index in chain.rows})
    }
    already = tuple(
        dict.fromkeys(
            one for index in sorted(precise) for one in config_names(profile, rows[index])
        )
    )
    found = [chain for chain in every_chain if not chain.is_minor]
    kept = sorted({index for chain in found for index in chain.rows})
    every_name = list(dict.fromkeys(name for index in kept for name in names[index]))
    keep = tuple(name for name in every_name if CUT not in name)
    wider = tuple(dict.fromkeys(one for own in names.values() for one in own if CUT not in one))
    second_try = _snippets(profile, (*already, *wider)) if len(wider) > len(keep) else ()
    needs: list[str] = []
    if measured(by_tensor(profile)).is_empty():
        needs.append("The last layers, and each layer's activation and inputs: add --model")
    if cut := len(every_name) - len(keep):
        needs.append(f"{counted(cut, 'more name')}, which the report cuts short: add --model")
    if how := profile.traits.how_to_get.get("tuning"):
        needs.append(f"A list that is measured, and the model made from it: {how}")
    if not keep:
        verdict = f"Quantization {harm}, but this report shows no layer to blame."
        needs = needs or ["Another calibration method or better calibration data is the next step"]
        return PrecisionPlan(verdict=verdict, output_cosine=cosine, needs=tuple(needs))
    layers = table.with_columns(_layer=layer_number(table))
    layers = layers.filter(pl.col("index").is_in([index for index in kept if names[index]]))
    numbers: list[int] = sorted(set(layers["_layer"].drop_nulls()))
    if profile.cost is None:
        needs.append("What these layers cost: give the build log or the model as well")
    return PrecisionPlan(
        verdict=f"Quantization {harm}. Make {counted(len(numbers), 'layer')} more precise.",
        assumes=(*_doubts(profile), *_assumptions(by_tensor(profile))),
        needs=tuple(needs),
        output_cosine=cosine,
        causes=tuple(
            _cause(by_tensor(profile), chain, rows[chain.culprit], names) for chain in found
        ),
        keep=keep,
        layers=tuple(numbers),
        measure=profile.cost,
        cost_pct=_cost_pct(profile, numbers),
        snippets=(*_snippets(profile, (*already, *keep)), *second_try),
        kept=already,
        keep_next=tuple(name for name in wider if name not in keep),
    )


def _snippets(profile: Profile, names: tuple[str, ...]) -> tuple[Snippet, ...]:
    values = {"names": ";".join(names), "name_list": names}
    return snippets(profile.traits.templates, "precision", profile, values, names)


def _cause(
    rows: Profile, chain: Chain, row: dict[str, Any], names: dict[int, list[str]]
) -> LossCause:
    name, figures = layer_name(row), list[str]()
    own = scale_of(rows, "own")
    if own and row["_own"] is not None and row["_own"] < _EXACT:
        figures.append(f"its own {own.noun} is {own.as_printed(row)}")
    if row["_cosine"] is not None:
        scale = so_far_scale(rows)
        figures.append(f"the {scale.noun} so far {scale.worsens} to {scale.as_printed(row)}")
    message = f"At {name}, {', and '.join(figures) or 'much error is added'}."
    keep = tuple(name for index in chain.rows for name in names[index])
    return LossCause("quantization", message, layer=row.get("layer_index", row["index"]), keep=keep)


def _cost_pct(profile: Profile, layers: list[int]) -> float | None:
    total = profile.total(profile.cost) if profile.cost else None
    if not (profile.cost and total):
        return None
    affected = profile.layers.filter(pl.col("index").is_in(layers))
    cost = affected.select(known_sum(pl.col(profile.cost))).item()
    return None if cost is None else round(cost * 100 / total, 6)


def _assumptions(rows: Profile) -> list[str]:
    found = [
        "These layers are enough. That is not measured, so build the model and compare it again.",
        "The test input is typical, and the calibration data is prepared as the input is.",
    ]
    if rows.edges is not None or rows.traits.run_order:
        how = _BY_ORDER if rows.edges is None else _BY_EDGES
        found.append(
            "A layer that adds much error reads a tensor that is too wide for 8 bits. So all steps "
            f"back to the layer that writes it are kept, found {how}."
        )
    if not scale_of(rows, "own"):
        found.append(
            "The layer at which the error rises is the cause. The report has no own errors."
        )
    return found
