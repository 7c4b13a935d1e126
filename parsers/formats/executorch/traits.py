"""What ExecuTorch's figures mean."""

from ....model import Traits

_DELEGATE_MORE = (
    "These run in the runtime's own kernels, outside the delegate. Rebuild them from operators "
    "that the backend takes, or link the optimized kernels in place of the portable ones."
)

TRAITS = Traits(
    label="ExecuTorch",
    sum_is_latency=False,
    why_latency_differs="a delegate takes longer than the operators that it reports",
    opaque_ops="^(?:DELEGATE_CALL|Ethos-U|ETVK_.*EXECUTE|VGF_.*(?:WAIT|EXECUTE).*)$",
    advice={
        "cpu-fallback": _DELEGATE_MORE,
        "cpu-fallback/float-edges": "To save this work, apply the passes QuantizeInputs and "
        "QuantizeOutputs at export, and pass integers.",
        "accelerator-unused": "Pass a partitioner to to_edge_transform_and_lower().",
        "dominant-layer/opaque": "Build the backend with its own profiling to see inside it. "
        "For an Ethos-U, open Vela's report of the same model.",
    },
    how_to_get={"time": "run with ETDump on, then Inspector(etdump_path).to_dataframe().to_csv()"},
)
