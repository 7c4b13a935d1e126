"""Write sample_logs/branchnet.tflite, and what TFLite Micro and Vela say of it in tests/builds.

    uv run --with tflite-micro python scripts/make_arena_samples.py VELA_5 VELA_4

The arguments are the `vela` commands of versions 5.2 and 4.2, each from an environment of its own.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from arena_models import interpreter
from arena_models.builder import model_bytes
from arena_models.random_graphs import named_graph

ROOT = Path(__file__).resolve().parents[1]
BUILDS = ROOT / "tests" / "builds"
SHARED = ("ethos-u55-128", "Ethos_U55_High_End_Embedded", "Shared_Sram")
DEDICATED = ("ethos-u85-256", "Ethos_U85_SYS_DRAM_Mid", "Dedicated_Sram")


def build(
    vela: str, name: str, model: bytes, folder: str, system: tuple[str, ...], *more: str
) -> None:
    """Paths stay relative, since Vela prints them."""
    output = BUILDS / folder
    shutil.rmtree(output, ignore_errors=True)
    output.mkdir(parents=True)
    source = output / f"{name}.tflite"
    source.write_bytes(model)
    command = [vela, source.name, "--output-dir", ".", "--config", "Arm/vela.ini", *more]
    for flag, value in zip(
        ("accelerator-config", "system-config", "memory-mode"), system, strict=True
    ):
        command += (f"--{flag}", value)
    command += ("--verbose-allocation", "--verbose-performance")
    with (output / "console.txt").open("w") as console:
        subprocess.run(command, cwd=output, stdout=console, check=True)
    source.unlink()


def main(vela_5: str, vela_4: str) -> None:
    branchnet, floatnet = model_bytes(named_graph(243, 11)), model_bytes(named_graph(3, 5))
    (ROOT / "sample_logs" / "branchnet.tflite").write_bytes(branchnet)
    build(vela_5, "branchnet", branchnet, "performance", SHARED, "--enable-debug-db")
    build(vela_5, "branchnet", branchnet, "size", SHARED, "--optimise", "Size")
    build(vela_5, "floatnet", floatnet, "dedicated", DEDICATED)
    build(vela_4, "floatnet", floatnet, "vela4", SHARED)
    (BUILDS / "branchnet_tflm.log").write_text(interpreter.run(branchnet).log)


if __name__ == "__main__":
    main(*sys.argv[1:])
