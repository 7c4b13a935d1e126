"""Each rule in words, for `edgetui help` and the manual."""

from typing import NamedTuple


class Rule(NamedTuple):
    fires_when: str
    severity: str
    misleads_when: str


RULES = {
    "accelerator-unused": Rule(
        "the build is meant for an accelerator, and every layer runs on the CPU",
        "problem",
        "the CPU build was made on purpose, as a baseline",
    ),
    "cpu-fallback": Rule(
        "fallbacks take 3% of the time; without times for them, when there are any",
        "warning; problem from 10%; note for final reshapes, and for the conversion of float "
        "inputs and outputs under 10%",
        "a layer was put on the CPU on purpose, for accuracy; without times, a cheap layer counts "
        "like a Softmax",
    ),
    "slower-kernel": Rule(
        "a report has the float model's kernels too, and another kernel takes twice as long and "
        "loses 10% of the time",
        "problem",
        "the two were measured under different load",
    ),
    "expanded-layer": Rule(
        "the compiler computes twice as many values as it keeps, as RKNN does for a patch "
        "convolution, in layers that take 10% of the time or cycles",
        "warning; problem from 50%",
        "the cycles are estimates, and leave out attention",
    ),
    "host-overhead": Rule(
        "the accelerator's own time is under half of the latency",
        "warning",
        "detailed profiling lengthens the call",
    ),
    "reference-kernel": Rule(
        "layers on `ref` kernels, without layout and convert layers, take 25% of the time",
        "warning for conv and matmul; else note",
        "some tuned nodes also call themselves `ref_any`",
    ),
    "dynamic-quantization": Rule(
        "ConvInteger layers, with their DynamicQuantizeLinear and Cast, take 25% of the time",
        "warning",
        "no calibration data can be had",
    ),
    "cold-run": Rule(
        "the only inference of a trace, or of a phase, is the first",
        "warning",
        "the first inference is the one that matters",
    ),
    "io-bound": Rule(
        "input and output rows take 25% of the time or cycles",
        "warning",
        "the profiled program passes data in another way than the application will",
    ),
    "dominant-layer": Rule(
        "one of five or more layers, or a node that holds many operators, takes over half of the "
        "time or cycles",
        "note",
        "the runtime counts a neighbour's work as its time",
    ),
    "single-core": Rule(
        "some layers use several cores, and one-core conv and matmul layers take 25% of the time",
        "warning",
        "the other cores are kept free for other models",
    ),
    "data-movement": Rule(
        "layout and convert layers (not concat) take 15% of the time or cycles, without fallbacks "
        "and outputs added for statistics; or the conversion of constant weights takes 10%",
        "warning",
        "the runtime counts a wait, or a fused neighbour's work, as such a layer's time; in an "
        "LLM, a Gather is the embedding",
    ),
    "totals-disagree": Rule(
        "the layer sum is 10% off the latency",
        "warning; note for a format that usually does so",
        "several requests ran at once, which lengthens the latency",
    ),
    "not-a-number": Rule(
        "the tool printed nan or inf in place of a cosine or threshold",
        "warning; problem at an output",
        "an all-zero tensor has no cosine, and can be normal for one input",
    ),
    "runtime-fault": Rule(
        "a layer's cosine on the board is under 0.9, against the float model and the simulator, "
        "and the simulator's is 0.95 or more; or an output is 0.05 below such a simulator's",
        "problem; note if the outputs are not harmed",
        "the board dumps an inner tensor in another layout",
    ),
    "weight-outliers": Rule(
        "the build warned of outliers in weights, and the report has no cosines",
        "note",
        "per-channel quantization absorbs them",
    ),
    "accuracy-collapse": Rule(
        "a layer's cosine is under 0.8, as are 4 of the 5 from there",
        "problem; note if the last 5 layers and all outputs are above 0.8 again",
        "tensors are nearly constant, which makes the cosine unstable",
    ),
    "input-range": Rule(
        "the collapse is at the first layer, and its threshold is 8 times off the range that mean "
        "and scale give",
        "as the collapse",
        "the input is not 8-bit pixels",
    ),
    "output-hides-loss": Rule(
        "every output is 0.95 or more, but one of the last 5 layers, before a concatenation, is "
        "under 0.5",
        "problem",
        "the low branch is near zero on the test image, as class scores are with no object in it",
    ),
    "low-output-cosine": Rule(
        "any output is under 0.99",
        "warning; problem under 0.8",
        "the task is robust to it: a cosine on one input is not accuracy on a data set",
    ),
    "quantization-noise": Rule(
        "a report names no outputs, and the noise is 10% in a last layer; without edges, 10% in "
        "any layer, or 40% in any if the rows are in run order",
        "warning; problem in a last layer",
        "the noise falls again before the output",
    ),
    "inexact-layers": Rule(
        "a report has only own cosines, and one is under 0.99",
        "warning",
        "later layers are robust to that error",
    ),
    "tuning-dead-end": Rule(
        "the tool's trials miss its target, or all are slower than the baseline",
        "problem",
        "the baseline ran under other conditions, or size matters more than speed",
    ),
    "layout-padding": Rule(
        "buffers that take 8 times what their values need hold half of the tensors at the RAM "
        "peak, and their layers need 1.5 times the RAM of the rest",
        "warning",
        "the board has RAM to spare",
    ),
    "arena-too-small": Rule(
        "the last start in a TFLite Micro log failed for lack of arena",
        "problem",
        "the firmware has changed since",
    ),
    "ram-peak": Rule(
        "the report has a memory plan, and padding does not set the peak: the live peak over all "
        "RAM pools, its buffers, and the layers within 90% of it",
        "note",
        "holes matter: the pool must hold its used size, which can be above the peak",
    ),
    "external-memory": Rule(
        "activations or scratch buffers lie in off-chip RAM",
        "warning",
        "those layers are bound by compute anyway, or the data is cached",
    ),
}
