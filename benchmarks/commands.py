"""Work without a screen, on large and on growing inputs."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import formats
from inputs import (
    chain_table,
    gzip_members,
    long_log,
    onnx_chain,
    ort_trace,
    rknn_runs,
    rknn_table,
    st_plan,
)
from tflite_inputs import tflite_branches, tflite_graph
from timing import Figures, command, interleaved, print_table


def growth(folder: Path, runs: int) -> None:
    def rknn(layers: int, seed: int = 0) -> Path:
        return rknn_table(folder / f"{layers}-{seed}.txt", layers, seed)

    def build(nodes: int) -> tuple[Path, Path]:
        return (
            chain_table(folder / f"chain{nodes}.txt", nodes),
            onnx_chain(folder / f"chain{nodes}.onnx", nodes),
        )

    tasks: dict[str, Callable[[int], tuple[str | Path, ...]]] = {
        "Load, 10,000 layers": lambda n: ("export", rknn(10_000 * n), "--view", "units"),
        "Findings, 10,000 layers": lambda n: ("export", rknn(10_000 * n), "--view", "findings"),
        "Diff, 10,000 layers": lambda n: ("diff", rknn(10_000 * n), rknn(10_000 * n, 1)),
        "Memory, 10,000 buffers": lambda n: (
            "export",
            st_plan(folder / f"{n}.json", 10_000 * n),
            "--view",
            "memory",
        ),
        "Joining a model, 1,000 nodes": lambda n: ("summary", *build(1000 * n)),
        "Graph and plan cut, 1,000 nodes": lambda n: ("plan", "cut", *build(1000 * n)),
        "Plan fit, 1,000 buffers": lambda n: (
            *("plan", "fit", st_plan(folder / f"fit{n}.json", 1000 * n), "--arena", "300KiB"),
        ),
        "Plan speed, 10,000 layers": lambda n: (
            *("plan", "speed", rknn(10_000 * n), "--remove", "unit:cpu"),
        ),
        "History of 4 versions, 1,000 layers": lambda n: (
            *("export", *(rknn(1000 * n, seed) for seed in range(4)), "--view", "history"),
        ),
        "Gzip, 20,000 members": lambda n: ("summary", gzip_members(folder / f"{n}.gz", 20_000 * n)),
        "Trace, 10 MB": lambda n: ("summary", ort_trace(folder / f"trace{n}.json", 10 * n)),
    }
    cases = {
        f"{name}{n}": partial(command, *task(n)) for name, task in tasks.items() for n in (1, 10)
    }
    got = interleaved(cases, runs)

    def cell(name: str, figure: str, unit: str) -> str:
        small, large = got[f"{name}1"][figure], got[f"{name}10"][figure]
        return f"{large / small:.1f} x ({small:,.0f} to {large:,.0f} {unit})"

    rows = ((name, cell(name, "ms", "ms"), cell(name, "peak_mib", "MiB")) for name in tasks)
    print_table(("Ten times the input of", "Time", "Peak memory"), *rows)


def against_load(folder: Path, runs: int) -> None:
    """The work on 100,000 rows, against reading one such file and adding up its units."""
    a, b = (rknn_table(folder / f"side{seed}.txt", 100_000, seed) for seed in (0, 1))
    plan = st_plan(folder / "plan.json", 100_000)
    cases = {
        "load": partial(command, "export", a, "--view", "units"),
        "diff": partial(command, "diff", a, b),
        "load plan": partial(command, "export", plan, "--view", "units"),
        "memory": partial(command, "export", plan, "--view", "memory"),
    }
    got = interleaved(cases, runs)

    def cell(ours: str, load: str) -> str:
        own_ms, load_ms = got[ours]["ms"], got[load]["ms"]
        return f"{own_ms / load_ms:.1f} x ({own_ms:,.0f} ms against {load_ms:,.0f} ms)"

    print_table(
        ("Measure", "Against the load of 100,000 layers", "Against the load of its own file"),
        ("`diff` of 100,000 layers", cell("diff", "load"), ""),
        ("Memory of 100,000 buffers", cell("memory", "load"), cell("memory", "load plan")),
    )


def large_inputs(folder: Path, runs: int) -> None:
    rows, base = 100_000, "RKNN layer table"
    files = {base: rknn_table(folder / "base.txt", rows)}
    for number, (name, layout) in enumerate(formats.LAYOUTS.items()):
        files[name] = formats.table(folder / f"format{number}.txt", layout, rows)
    files["edgetui's CSV export"] = folder / "export.csv"
    command("export", files[base], "-o", folder / "export.csv")
    others = {
        "one table": rknn_table(folder / "one.txt", 150_000),
        "runs": rknn_runs(folder / "runs.txt", 1000, 150),
        "log": long_log(folder / "long.log", 300),
    }
    cases = {
        name: partial(command, "export", path, "--view", "units")
        for name, path in (files | others).items()
    }
    got = interleaved(cases, runs)

    def line(title: str, name: str, against: str) -> tuple[str, ...]:
        ms, peak_mib = got[name]["ms"], got[name]["peak_mib"]
        return title, f"{ms / got[against]['ms']:.1f} x ({ms:,.0f} ms)", f"{peak_mib:,.0f} MiB"

    print_table(
        ("100,000 rows of", "Time", "Peak memory"), *(line(name, name, base) for name in files)
    )
    print_table(
        ("Input", "Time", "Peak memory"),
        line("150,000 RKNN layers in one table", "one table", "one table"),
        line("The same as 1,000 runs", "runs", "one table"),
        line("A table at the end of a 300 MB log", "log", "one table"),
    )


def model_memory(folder: Path) -> None:
    small, large = (onnx_chain(folder / f"{n}.onnx", 40, n) for n in (8, 384))
    extra_mib = command("summary", large)["peak_mib"] - command("summary", small)["peak_mib"]
    size_mib = large.stat().st_size / 2**20
    ratio = f"{extra_mib / size_mib:.2f} x"
    print(f"A model of {size_mib:.0f} MiB takes {ratio} its size more than one without weights.")


def arenas(folder: Path, runs: int) -> None:
    """In this process, since the start-up of a command varies by more than a plan takes."""
    from edgetui import load
    from edgetui.analysis.arena import smallest

    def planned_and_searched(path: Path) -> Figures:
        started = time.perf_counter()
        (profile,) = load(path)
        planned = time.perf_counter()
        smallest.cache_clear()
        smallest(profile.model.network.arena)
        return {
            "plan": (planned - started) * 1000,
            "search": (time.perf_counter() - planned) * 1000,
        }

    models = {f"{n:,} operators": tflite_graph(folder / f"{n}.tflite", n) for n in (300, 3000)}
    models["300 operators in 30 branches"] = tflite_branches(folder / "wide.tflite", 30, 9)
    got = interleaved(
        {name: partial(planned_and_searched, one) for name, one in models.items()}, runs
    )

    def cell(name: str, task: str) -> str:
        return f"{got[name][task] / got['300 operators'][task]:.1f} x ({got[name][task]:,.0f} ms)"

    rows = ((name, cell(name, "plan"), cell(name, "search")) for name in models)
    print_table(("A .tflite model of", "Read and planned", "Searched"), *rows)
