# /// script
# requires-python = ">=3.11"
# dependencies = [
#     "ai-edge-litert==2.4.1",
#     "edgetui",
#     "ethos-u-vela==5.2.0",
#     "flatbuffers",
#     "gguf",
#     "numpy",
#     "onnx==1.24.0",
#     "onnxruntime==1.32.0",
#     "openvino==2026.5.1",
# ]
#
# [tool.uv.sources]
# edgetui = { path = ".." }
# ///
"""Build small networks, run the real toolchains on them, and keep their reports as samples.

uv run scripts/make_real_samples.py [FOLDER] [--rknn-python PATH] [--torch-python PATH]
    [--llama-bench PATH]
"""

import argparse
import contextlib
import shutil
import sys
import tempfile
from pathlib import Path

from real_samples import network, onnx_model, rknn_networks, tflite_model, tools

SAMPLES = Path(__file__).resolve().parents[1] / "sample_logs"


def make_reports() -> dict[str, Path]:
    """Run the tools in the current folder. Returns each report by its name as a sample."""
    layers = network.build()
    fp32, int8 = Path("keynet_fp32.onnx"), Path("keynet_int8.onnx")
    onnx_model.write(layers, fp32)
    onnx_model.quantize(fp32, int8)
    tflite = Path("keynet_int8.tflite")
    tflite_model.write(layers, tflite)
    console, as_json = tools.benchmark_app(fp32, "json")
    _, as_csv = tools.benchmark_app(int8, "csv")
    per_layer, summary = tools.vela(tflite)
    litert = tools.litert_profile(tflite)
    return {
        "onnxruntime_keynet_fp32.json": tools.trace(fp32),
        "onnxruntime_keynet_int8.json": tools.trace(int8),
        "openvino_keynet_fp32_pc.txt": console,
        "openvino_keynet_fp32_counters.json": as_json,
        "openvino_keynet_int8_counters.csv": as_csv,
        "vela_keynet_int8_per-layer.csv": per_layer,
        "vela_keynet_int8_summary.csv": summary,
        "litert_keynet_int8_profile.txt": litert,
        "keynet_int8.tflite": tflite,
    }


def make_rknn_reports(python: Path) -> dict[str, Path]:
    model = Path("forknet.onnx")
    rknn_networks.forknet(model)
    wide = Path("wide_mobilenet.onnx")
    rknn_networks.wide_mobilenet(wide)
    return {
        "rknn_forknet_build.log": tools.console_of(python, "rknn_build", model),
        "forknet.onnx": model,
        "rknn_wide_mobilenet_build.log": tools.console_of(python, "rknn_build", wide),
    }


def make_torch_reports(python: Path) -> dict[str, Path]:
    wide = Path("wide_mobilenet.onnx")
    rknn_networks.wide_mobilenet(wide)
    tools.console_of(python, "executorch_profile")
    tools.console_of(python, "pytorch_profile")
    return {
        "pytorch_tapernet_trace.json": Path("trace.json"),
        "pytorch_tapernet_table.txt": Path("table.txt"),
        "espdl_wide_mobilenet_report.log": tools.console_of(python, "espdl_quantize", wide),
        "wide_mobilenet.onnx": wide,
        "executorch_gatenet_inspector.csv": Path("inspector.csv"),
        "executorch_gatenet_grid.txt": Path("inspector.txt"),
        "executorch_gatenet_delegation.txt": Path("delegation.txt"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description="Write real reports of small networks.")
    parser.add_argument("folder", nargs="?", type=Path, default=SAMPLES)
    parser.add_argument(
        "--rknn-python",
        type=lambda path: Path(path).absolute(),
        help="the Python of an environment with rknn-toolkit2, which needs older packages",
    )
    parser.add_argument(
        "--torch-python",
        type=lambda path: Path(path).absolute(),
        help="the Python of an environment with executorch and esp-ppq",
    )
    parser.add_argument(
        "--llama-bench",
        type=lambda path: Path(path).absolute(),
        help="that program, of a Vulkan build of llama.cpp",
    )
    arguments = parser.parse_args()
    folder: Path = arguments.folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    # The tools print the paths that they are given, so they get only relative ones.
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        reports = make_reports()
        if arguments.rknn_python:
            reports |= make_rknn_reports(arguments.rknn_python)
        if arguments.torch_python:
            reports |= make_torch_reports(arguments.torch_python)
        if arguments.llama_bench:
            log = tools.console_of(Path(sys.executable), "llama_profile", arguments.llama_bench)
            reports["ggml_tiny_llama.log"] = log
        for name, report in reports.items():
            shutil.copyfile(report, folder / name)
            print(f"{name}: {report.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
