"""Measure the real command beside its baselines, and print the tables of benchmarks/README.md.

    uv run --group bench python benchmarks/run.py [--runs N] [--report FILE]

The cases take turns, so that a busy machine slows all of them alike. Figures are medians.
"""

import argparse
import compileall
import os
import platform
import tempfile
from importlib.metadata import version
from pathlib import Path

from commands import against_load, arenas, growth, large_inputs, model_memory
from extensions import pytorch_against_orjson, unused_layouts
from screens import PASTE, on_screen, start
from timing import HERE

SECTIONS = ("start", "screen", "large", "growth", "work", "arena", "formats")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=7)
    real = PASTE if PASTE.exists() else HERE.parent / "sample_logs" / "onnxruntime_keynet_fp32.json"
    parser.add_argument("--report", type=Path, default=real, help="the real report to open")
    parser.add_argument("--only", choices=SECTIONS)
    options = parser.parse_args()
    packages = ", ".join(f"{name} {version(name)}" for name in ("polars", "textual", "visidata"))
    machine = f"{platform.machine()}, {os.cpu_count()} cores"
    print(f"{machine}, Python {platform.python_version()}, {packages}\n")
    # An installed wheel has its bytecode, and so must a checkout.
    for package in ("analysis", "cli", "measuring", "model", "parsers", "runners", "tui", "views"):
        compileall.compile_dir(HERE.parent / package, quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        if options.only in (None, "start"):
            start(Path(folder), options.report, options.runs)
        if options.only in (None, "screen"):
            on_screen(Path(folder), options.report, options.runs)
        if options.only in (None, "large"):
            large_inputs(Path(folder), options.runs)
        if options.only in (None, "growth"):
            growth(Path(folder), options.runs)
            model_memory(Path(folder))
        if options.only in (None, "work"):
            against_load(Path(folder), options.runs)
        if options.only in (None, "arena"):
            arenas(Path(folder), options.runs)
        if options.only in (None, "formats"):
            pytorch_against_orjson(Path(folder), options.runs)
            unused_layouts(Path(folder), 3 * options.runs)


if __name__ == "__main__":
    main()
