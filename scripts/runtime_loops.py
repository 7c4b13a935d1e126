"""For close_the_loop.py: quantize, run, plan, paste the plan's text, and run again."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from real_samples import rknn_transformers, runtime_networks

#: The network, the plan, the figures before and after, and whether that is good.
Row = tuple[str, str, str, str, bool]
_GOOD_DECIBELS = 20


class Loop:
    def __init__(self, python: Path, folder: Path) -> None:
        self._python, self._folder = python, folder

    def precision(self, network: str, source: str, tool: str) -> Row:
        self._quantize(tool, source, f"{tool}_{source}")
        before = self._errors(f"{tool}_{source}", source)
        plan = self._edgetui("plan", "precision", "kept")
        snippets = [one for one in plan["snippets"] if ("nncf" in one["title"]) == (tool == "nncf")]
        if not snippets:
            return (
                network,
                f"{tool}: nothing to keep",
                f"{before:.1f} dB",
                "",
                before >= _GOOD_DECIBELS,
            )
        self._quantize(tool, source, f"better_{source}", snippets[0]["text"])
        after = self._errors(f"better_{source}", source)
        what = f"{tool}: {len(plan['keep'])} nodes in float"
        return network, what, f"{before:.1f} dB", f"{after:.1f} dB", after >= _GOOD_DECIBELS

    def speed(self, network: str, source: str) -> Iterator[Row]:
        self._quantize("onnxruntime", source, "int8.onnx")
        self._run(source, "int8.onnx")
        snippets = self._edgetui("plan", "speed", "kept/a", "kept/b")["snippets"]
        if not snippets:
            yield network, "no advice on speed", "", "", False
        for snippet in snippets:
            is_dynamic = "quantize_dynamic" in snippet["text"]
            self._quantize("onnxruntime", source, "faster.onnx", snippet["text"])
            made = f"kept/a/{Path(source).stem}_dynamic.onnx" if is_dynamic else "faster.onnx"
            diff = self._edgetui("run", "int8.onnx", made)
            before, after = (f"{diff[side]['latency_us']:,.0f} us" for side in "ab")
            what = (
                "quantize_dynamic"
                if is_dynamic
                else " and ".join(re.findall(r"(?m)^\w+", snippet["text"]))
            )
            yield network, what, before, after, diff["verdict"] == "faster"

    def _errors(self, model: str, reference: str) -> float:
        """At the last layer."""
        self._run(model, "--reference", reference)
        return float((self._folder / "kept" / "errors.csv").read_text().split()[-1].split(",")[-2])

    def _run(self, *arguments: str) -> None:
        shutil.rmtree(self._folder / "kept", ignore_errors=True)
        self._edgetui("run", *arguments, "-o", "kept")

    def _quantize(self, *arguments: str) -> None:
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).absolute().parent)}
        self._call(self._python, "-m", "real_samples.quantize", *arguments, env=environment)

    def _edgetui(self, *arguments: str) -> Any:
        return json.loads(self._call(sys.executable, "-m", "edgetui", *arguments, "--json"))

    def _call(self, *command: str | Path, env: dict[str, str] | None = None) -> str:
        done = subprocess.run(command, cwd=self._folder, env=env, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr[-3000:])
        return done.stdout


def results(python: Path, folder: Path) -> Iterator[Row]:
    writers = {
        "cnn.onnx": partial(runtime_networks.onnx_chain, blocks=8, wide_block=4),
        "mish.onnx": partial(runtime_networks.onnx_chain, blocks=8, activation="Mish"),
        "vit.onnx": rknn_transformers.wide_vit,
        "cnn.tflite": runtime_networks.tflite_cnn,
        "transformer.tflite": runtime_networks.tflite_transformer,
    }
    for name, write in writers.items():
        write(folder / name)
    loop = Loop(python, folder)
    for tool in ("onnxruntime", "nncf"):
        yield loop.precision("a CNN", "cnn.onnx", tool)
        yield loop.precision("a vision transformer", "vit.onnx", tool)
    yield loop.precision("a CNN", "cnn.tflite", "litert")
    yield loop.precision("a transformer", "transformer.tflite", "litert")
    yield from loop.speed("a CNN with Mish", "mish.onnx")
    yield from loop.speed("a vision transformer", "vit.onnx")
