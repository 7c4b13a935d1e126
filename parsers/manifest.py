"""The formats that come with edgetui. This module imports no parser."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    from .format import Format


class HasFormat(Protocol):
    @property
    def format(self) -> "Format": ...


class Entry(NamedTuple):
    #: The value of `--format` and of `Profile.format`.
    name: str
    #: The toolchain, for the help. Empty for a format that is no toolchain's.
    label: str
    #: The module in `parsers/formats` that has the `FORMAT`.
    module: str = ""
    #: Lower-case words, with spaces between. The parser is imported only for a file that has one.
    markers: str = ""
    origin: str = "built in"
    #: A layout's lines for `edgetui help`.
    recipe: str = ""
    #: A layout or a plug-in, in place of a module.
    parser: HasFormat | None = None


#: In the order in which they are asked.
FORMATS = (
    Entry("edgetui", "", "generic.export", 'fallback "schema" share'),
    # A trace can be huge, so it is recognised before another detector has the text cleaned.
    Entry(
        "onnxruntime",
        "ONNX Runtime",
        "onnxruntime",
        "_kernel_time model_run model_loading_ session_init qdq_err",
    ),
    Entry("pytorch", "PyTorch", "pytorch", "cpu_op aten:: self"),
    Entry("chrome", "Chrome trace", "chrome_trace", '"ph" “ph”'),
    Entry(
        "rknn",
        "RKNN",
        "rknn",
        "rknn optype layer_name up: time(us) tensor npu lowering fallback target:cpu unsupport "
        "fold_constant",
    ),
    Entry(
        "horizon",
        "Horizon",
        "horizon",
        "bpu subgraph nodetype horizon hb_ hbrt hrt_model model_latency perf_result thresholds",
    ),
    Entry(
        "openvino",
        "OpenVINO",
        "openvino",
        "layertype layer_type execstatus exec_status _performance cmd_options "
        "[step iterations statistics: setup parameters exectimemcs",
    ),
    Entry(
        "qualcomm",
        "Qualcomm",
        "qualcomm",
        "compute_unit execution_ inference_time measurement stats qnn_op snpe _timing {} per-layer "
        "times: opid_",
    ),
    Entry(
        "st",
        "ST Edge AI",
        "st",
        "stm32 c_id epoch mpool_id c_layers network_signature "
        "aton_ ram_size clayer exec/report core (type)",
    ),
    Entry("tflite", "TFLite", "tflite", "cdf timings benchmark"),
    Entry(
        "tensorrt", "TensorRT", "tensorrt", 'tensorrt avg. averagems layertype "layers" latencyms'
    ),
    Entry("vela", "Vela", "vela", "nng clock summary grap allocation <debug"),
    Entry("tflm", "TFLite Micro", "tflm", "took ticks arena requested:"),
    Entry("edgetpu", "Edge TPU", "edgetpu", "status compiler mapped supported"),
    Entry("executorch", "ExecuTorch", "executorch", "event_name delegated_graphs"),
    Entry("espdl", "ESP-DL", "espdl", "noise:signal similarity unscaled dl::model psram summary"),
    Entry("axera", "Axera", "axera", "cosin"),
    Entry("run", "", "run_record", "edgetui_run"),
)

#: Asked only when no other format claims the file.
LAST_RESORT = Entry("csv", "", "generic.any_csv", "")

CODED = (*FORMATS, LAST_RESORT)
#: By name. They are asked when no format above, but for the last resort, claims the file.
BUNDLED_LAYOUTS = {
    path.stem: path for path in sorted(Path(__file__).with_name("layouts").glob("*.toml"))
}
FORMAT_NAMES = (*(entry.name for entry in FORMATS), *BUNDLED_LAYOUTS, LAST_RESORT.name)
