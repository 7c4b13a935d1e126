"""What Horizon's figures mean, and what its guides advise."""

from dataclasses import replace

from ....model import Template, Tip, Traits

_INPUTS = (
    "Check the input type, the channel order, that mean and scale are applied exactly once, and "
    "that about 100 typical images were used for calibration."
)
_RAISE_PRECISION = (
    "Run the nodes that lose most in int16 (not on X3) or on the CPU. Or try another "
    "calibration_type."
)
_LOSSES = ("low-output-cosine/layers", "accuracy-collapse/layers")
_TIPS = (
    Tip(_LOSSES, "Setting max_percentile can help.", "^calibration=.*percentile"),
    Tip(_LOSSES, "Setting per_channel can help.", "^calibration=.*per_channel|^per_channel=True"),
)
_TEMPLATES = (
    Template(
        "precision",
        "For RDK X5 and Ultra: under model_parameters in the YAML file",
        (
            "  node_info: {",
            '    $name: {"ON": "BPU", "InputType": "int16", "OutputType": "int16"},',
            "  }",
        ),
        devices="^bayes",
    ),
    Template(
        "precision",
        "For RDK S100: under calibration_parameters in the YAML file",
        ('  quant_config: {"node_config": {', '    $name: {"qtype": "int16"},', "  }}"),
        devices="^nash",
    ),
    Template(
        "precision",
        "For RDK X3, which has no int16: under calibration_parameters in the YAML file",
        ("  run_on_cpu: $names",),
        devices="^bernoulli",
    ),
)

BUILD_TRAITS = Traits(
    label="Horizon",
    estimates=frozenset({"latency_us"}),
    target_unit="BPU",
    advice={
        "cpu-fallback": "Profile on the board to see what these nodes cost. Then meet the BPU's "
        "limits, replace the operator, or move a node at either end into your own code.",
        "accelerator-unused": "Run hb_mapper checker to see which BPU limit each node breaks.",
        "accuracy-collapse": _INPUTS,
        "input-range": "Prepare the calibration data again so that the first layer sees the "
        "range that it will see on the board, then compare its threshold with that range.",
        "output-hides-loss": "Export large values (boxes) and small ones (scores) as separate "
        "outputs, and measure the accuracy of the task itself.",
        "low-output-cosine": _INPUTS,
        "low-output-cosine/layers": _RAISE_PRECISION,
        "accuracy-collapse/layers": _RAISE_PRECISION,
    },
    how_to_get={
        "time": "hrt_model_exec perf --model_file MODEL --profile_path DIR",
        "placement": "hb_mapper checker, or hb_compile",
        "accuracy": "hb_mapper makertbin, or hb_compile, with calibration data",
        "memory": "hb_compile (totals only)",
    },
    tips=_TIPS,
    templates=_TEMPLATES,
    unconfigurable_names=r"^HZ_PREPROCESS|_calibrated|_(?:reshape|transpose)_(?:in|out)put",
)

ESTIMATE_TRAITS = replace(
    BUILD_TRAITS,
    estimates=frozenset({"latency_us", "time_us", "load_store_us"}),
    sum_is_latency=False,
    omits_fallbacks=True,
    why_latency_differs="the BPU also waits for loads and stores",
)

BOARD_TRAITS = replace(
    BUILD_TRAITS,
    run_order=False,
    opaque_ops="^Subgraph$",
    estimates=frozenset[str](),
    advice={
        "cpu-fallback": "Replace a costly CPU operator in mid-network with one that the BPU has. "
        "At either end, drop it with remove_node_type and do its work in your own code.",
        "dominant-layer/opaque": "For a cost per BPU layer, build with debug: True and open the "
        "_subgraph_N.json file.",
        "data-movement": "Padding and layout work happens at each end of a BPU subgraph, so aim "
        "for one subgraph, and see whether your code can take the BPU's own layout.",
        "totals-disagree": "The latency includes time spent waiting for the BPU. Profile on an "
        "idle board.",
    },
    tips=(Tip(("totals-disagree",), "Use --thread_num 1.", "^threads=1$"),),
)
