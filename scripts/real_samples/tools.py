"""Run each toolchain on a model, and say where it left its reports."""

import os
import subprocess
import sys
from pathlib import Path

import onnxruntime

from edgetui.runners.job import Job
from edgetui.runners.runtimes import run_job

from .onnx_model import random_input

# One warm-up and two runs to average keep a trace under 150 KB.
_TRACED_RUNS = 3


def trace(model: Path) -> Path:
    options = onnxruntime.SessionOptions()
    options.enable_profiling = True
    options.profile_file_prefix = model.stem
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    for seed in range(_TRACED_RUNS):
        session.run(None, random_input(seed))
    return Path(session.end_profiling())


def benchmark_app(model: Path, suffix: str) -> tuple[Path, Path]:
    """Return the console log and the detailed report, as `csv` or `json`."""
    folder = Path(f"openvino_{model.stem}")
    folder.mkdir()
    log = _run(
        "openvino.tools.benchmark.main",
        *("-m", str(model), "-d", "CPU", "-niter", "200", "-pc"),
        *("-hint", "none", "-api", "sync", "-nthreads", "1", "-infer_precision", "f32"),
        *("-report_type", "detailed_counters", "-report_folder", str(folder)),
        *(["-json_stats"] if suffix == "json" else []),
    )
    console = folder / "console.txt"
    console.write_bytes(log)
    return console, folder / f"benchmark_detailed_counters_report.{suffix}"


def vela(model: Path) -> tuple[Path, Path]:
    """Return the per-layer report and the summary."""
    folder = Path("vela")
    _run(
        "ethosu.vela.vela",
        *(str(model), "--accelerator-config", "ethos-u55-128", "--config", "Arm/vela.ini"),
        *("--system-config", "Ethos_U55_High_End_Embedded", "--memory-mode", "Shared_Sram"),
        *("--verbose-performance", "--output-dir", str(folder)),
    )
    (summary,) = folder.glob("*_summary_*.csv")
    return folder / f"{model.stem}_per-layer.csv", summary


def litert_profile(model: Path) -> Path:
    folder = Path("litert").absolute()
    folder.mkdir()
    run_job(Job("litert", str(model.absolute()), seconds=0), folder, 600, print)
    return folder / "profile-1.txt"


def console_of(python: Path, module: str, *arguments: Path) -> Path:
    """Run one of these modules in another environment, and return what it printed."""
    log = Path("_".join((module, *(path.stem for path in arguments))) + ".log")
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).absolute().parents[1])}
    with log.open("wb") as output:
        command = [python, "-u", "-m", f"real_samples.{module}", *arguments]
        subprocess.run(command, stdout=output, stderr=output, env=environment, check=True)
    return log


def _run(module: str, *arguments: str) -> bytes:
    """Run a tool from this interpreter's environment, which need not be on the PATH."""
    start = f"import sys; from {module} import main; sys.exit(main())"
    done = subprocess.run(
        [sys.executable, "-c", start, *arguments], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    if done.returncode:
        sys.exit(f"{module} failed:\n{done.stdout.decode(errors='replace')}")
    return done.stdout
