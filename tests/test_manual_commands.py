"""Every command of the manual that starts with edgetui runs, on samples under the manual's names."""

import importlib.util
import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from support import ROOT, SAMPLES
from support.command import EDGETUI, run
from support.layouts import ACME, ACME_LOG

pytestmark = [
    pytest.mark.sweep,
    pytest.mark.skipif(sys.platform != "linux", reason="needs a shell and links"),
]
STAND_INS = {
    "perf.txt": "rknn_detectors_perf.txt",
    "build.log": "rknn_forknet_build.log",
    "model.onnx": "forknet.onnx",
    "model.tflite": "branchnet.tflite",
    "fp32.json": "onnxruntime_keynet_fp32.json",
    "int8.json": "onnxruntime_keynet_int8.json",
    "trace.json": "pytorch_tapernet_trace.json",
    "reports/detector.txt": "rknn_detectors_perf.txt",
    "baselines/detector.txt": "rknn_detectors_perf.txt",
    "steps/1.json": "onnxruntime_keynet_fp32.json",
    "steps/2.json": "onnxruntime_keynet_int8.json",
}
TEXTS = {
    "acme.toml": ACME,
    "acme.log": ACME_LOG,
    "table.csv": "Step,Duration\nstem,1.5\nhead,2\n",
    "old.csv": "name,time_us,energy_uj\nstem,5,20\nhead,7,10\n",
    "new.csv": "name,time_us,energy_uj\nstem,4,18\nhead,7,10\n",
    # A board that prints a report, whatever it is asked.
    "bin/ssh": "#!/bin/sh\ncat sample_logs/rknn_detectors_perf.txt\n",
    "bin/adb": "#!/bin/sh\ncat sample_logs/tflite_segmenter_nnapi.log\n",
    "bin/edgetui": f'#!/bin/sh\nexec {shlex.join(EDGETUI)} "$@"\n',
}


def commands():
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
    text = "".join(page.read_text(encoding="utf-8") for page in pages).replace("\\\n", "")
    lines = "".join(re.findall(r"(?s)```(?:sh|yaml)\n(.*?)```", text)).splitlines()
    lines = (re.sub(r"^- run: |^uv run (?:--extra \w+ )?", "", line) for line in lines)
    return sorted({line for line in lines if re.search(r"(?:^|\| )edgetui \S", line)})


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sample_logs").symlink_to(SAMPLES)
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    budgets = re.search(r"(?s)```toml\n(.*?)```", (ROOT / "docs" / "check.md").read_text())[1]
    chip = re.search(r"(?s)```toml\n(.*?)```", (ROOT / "docs" / "chips.md").read_text())[1]
    for name in (*STAND_INS, *TEXTS):
        (tmp_path / name).parent.mkdir(exist_ok=True)
    for name, sample in STAND_INS.items():
        shutil.copy(SAMPLES / sample, tmp_path / name)
    for name, text in (TEXTS | {"budgets.toml": budgets, "wren.toml": chip}).items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    assert run("save", tmp_path / "fp32.json", "-o", tmp_path / "v1.edgetui").code == 0
    return tmp_path


def write_float_and_int8(folder):
    from real_samples import network, onnx_model

    onnx_model.write(network.build(), folder / "float.onnx")
    onnx_model.quantize(folder / "float.onnx", folder / "int8.onnx")


def write_float_and_samples(folder):
    shutil.copy(ROOT / "tests" / "models" / "twohead.onnx", folder / "model.onnx")
    shutil.copy(ROOT / "tests" / "models" / "twohead_inputs.npz", folder / "samples.npz")


@pytest.mark.parametrize("command", commands(), ids=lambda text: text[:50])
def test_a_command_of_the_manual_runs(command, folder):
    if re.search(r"edgetui (?:run|tune) \S+\.onnx", command) and not importlib.util.find_spec(
        "onnxruntime"
    ):
        pytest.skip("needs the extra onnxruntime")
    if "int8.onnx" in command:
        write_float_and_int8(folder)
    if "samples.npz" in command:
        write_float_and_samples(folder)
    settings = {"PATH": f"{folder}/bin:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "page.md"}
    done = subprocess.run(
        ["bash", "-c", command],
        cwd=folder,
        env=os.environ | settings,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    is_budget_broken = done.returncode == 1 and (" check " in command or " tune " in command)
    assert done.returncode == 0 or is_budget_broken, done.stderr + done.stdout
    assert "Traceback" not in done.stderr
