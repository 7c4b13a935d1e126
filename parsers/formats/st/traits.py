"""What ST's figures mean, and what to try when they are bad."""

from dataclasses import replace

from ....model import Tip, Traits
from ...format import Part

TRAITS = Traits(
    exact_bytes=True,
    label="ST Edge AI",
    chips="^STM32",
    advice={
        "accelerator-unused": "Generate the code with --st-neural-art; without it, stedgeai "
        "builds for the N6's CPU.",
        "cpu-fallback": "Look the operators up in ST's list for Neural-ART, and rebuild them from "
        "ones that the NPU has. Software QuantizeLinear and DequantizeLinear epochs mark parts "
        "left in float, so quantize those too, inputs and outputs included.",
        "data-movement": "Transposes and conversions often come from a channel-first export or "
        "from layers left in float. Try a channel-last model that is quantized throughout.",
        "totals-disagree": "Check that the table is whole, and validate again with more samples.",
        "low-output-cosine": "Check that the inputs are typical, and scaled as in training.",
        "ram-peak": "Only the buffers live at the peak count: give those layers fewer channels or "
        "a smaller input, or quantize a float model.",
        "external-memory": "See whether the memory pool file offers every on-chip bank that the "
        "application can spare. Then shrink the largest activations; float ones take four times "
        "the room of int8.",
    },
    tips=(
        Tip(
            ("ram-peak",), "Also try --optimization ram.", "^optimization=ram|^device=(?i:stm32n6)"
        ),
        Tip(
            ("low-output-cosine",),
            "validate feeds random data unless --valinput names real samples.",
            "^validation_input=",
        ),
        Tip(
            ("low-output-cosine",),
            "If the weights are compressed, try without --compression.",
            "^compression=(?:none|lossless)",
        ),
    ),
    how_to_get={
        "time": "stedgeai validate --mode target",
        "placement": "stedgeai generate --target stm32n6 --st-neural-art",
        "accuracy": "stedgeai validate --valinput DATA compares only the outputs. For each layer, "
        "use edgetui run MODEL --reference FLOAT_MODEL",
        **dict.fromkeys(
            ("memory", "memory plan"), "stedgeai generate, then open its *_c_info.json"
        ),
    },
)

#: The Neural-ART compiler works these out; nothing in its graph is measured.
NEURAL_ART_TRAITS = replace(
    TRAITS,
    target_unit="NPU",
    why_uncosted="ST's compiler does not model the CPU, so its cycles for them are no guide",
    tips=tuple(tip for tip in TRAITS.tips if "ram-peak" not in tip.after),
    advice={
        **TRAITS.advice,
        "accelerator-unused": "Neural-ART needs a quantized model, so quantize it to int8.",
    },
    estimates=frozenset(
        {
            "cycles",
            "compute_cycles",
            "max_cycles",
            "traffic_bytes",
            "off_chip_traffic_bytes",
            "npu_power_mw",
            "memory_power_mw",
        }
    ),
)


def with_target(part: Part) -> Part:
    """Only the STM32N6 has an NPU, so a build for it is taken to be meant for that."""
    if not str(part.facts.get("device", "")).lower().startswith("stm32n6"):
        return part
    return replace(part, traits=replace(part.traits, target_unit="NPU"))
