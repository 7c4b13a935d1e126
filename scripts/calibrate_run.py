"""Count the verdicts of `edgetui run A B`, and hold its latency against a plain timing loop.

uv run --extra onnxruntime python scripts/calibrate_run.py [--tries N] [CASE...]
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from real_samples.runtime_networks import onnx_chain

CASES = ("loop", "same", "slower", "busy")


def edgetui_run(*models: Path) -> Any:
    return json.loads(
        subprocess.check_output([sys.executable, "-m", "edgetui", "run", *models, "--json"])
    )


def plain_loop_us(model: Path) -> list[float]:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    feed = {"t0": np.random.default_rng(0).uniform(-1, 1, (1, 16, 24, 24)).astype(np.float32)}
    times: list[float] = []
    for _ in range(2000):
        started = time.perf_counter()
        session.run(None, feed)
        times.append((time.perf_counter() - started) * 1e6)
    return times[400:]


def against_loop(model: Path, tries: int) -> str:
    pairs = [
        (edgetui_run(model)["profiles"][0]["latencies"], plain_loop_us(model)) for _ in range(tries)
    ]
    middles = statistics.median(ours["median"] / statistics.median(loop) for ours, loop in pairs)
    lows = statistics.median(ours["min"] / min(loop) for ours, loop in pairs)
    return f"the median is {middles:.3f} x the loop's, and the minimum {lows:.3f} x"


@contextmanager
def busy(count: int) -> Generator[None]:
    processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()


def verdicts(a: Path, b: Path, tries: int) -> str:
    diffs = [edgetui_run(a, b) for _ in range(tries)]
    change = statistics.median(one["noise"]["change_pct"] for one in diffs)
    return f"{dict(Counter(one['verdict'] for one in diffs))}; median change {change:+.1f}%"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tries", type=int, default=20)
    parser.add_argument("cases", nargs="*", default=CASES, help=", ".join(CASES))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        a, b = Path(folder, "a.onnx"), Path(folder, "b.onnx")
        onnx_chain(a, blocks=20)
        onnx_chain(b, blocks=22)
        for case in arguments.cases:
            with busy(4 if case == "busy" else 0):
                if case == "loop":
                    result = against_loop(a, arguments.tries // 2)
                else:
                    result = verdicts(a, b if case == "slower" else a, arguments.tries)
            print(f"{case}: {result}", flush=True)


if __name__ == "__main__":
    main()
