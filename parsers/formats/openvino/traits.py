"""What OpenVINO's figures mean, and what to try."""

from ....model import Traits

TRAITS = Traits(
    label="OpenVINO",
    # The counters and the median latency come from different inferences.
    sum_is_latency=False,
    opaque_ops="^Subgraph$",
    reference_kernels=r"^ref(?:_|$)|_ref(?:_|$)",
    advice={
        "dominant-layer/opaque": "A Subgraph is a run of operators compiled into one kernel, and "
        "has the last one's name. benchmark_app -exec_graph_path FILE.xml lists them as "
        "originalLayersNames.",
        "cpu-fallback": "Ask Core.query_model() which operators the accelerator takes, and "
        "rebuild the rest from those. Each switch of device also copies tensors, so time the "
        "model on each device alone too.",
        "data-movement": "The runtime adds a Reorder wherever two kernels differ in memory layout "
        "or precision. Look at the layers on either side: a ref kernel, or a float layer among "
        "INT8 ones, is the likely cause.",
        "totals-disagree": "Counters and latency are measured apart, and counting has a cost. "
        "Rank layers by their share, and take the latency from a run without counters.",
        "tuning-dead-end": "Compare the kernels of the two precisions: a layer that went from a "
        "jit kernel to gemm or ref has no fast INT8 form on this CPU. Keep such layers in float, "
        "or quantize again with a current release and NNCF.",
    },
    how_to_get={
        "time": "benchmark_app -m MODEL -pc",
        "placement": "benchmark_app -m MODEL -d HETERO:GPU,CPU -pc",
        "accuracy": "run the float and the quantized model on one input, and compare their "
        "outputs. A CSV of names and cosines opens here",
    },
)
