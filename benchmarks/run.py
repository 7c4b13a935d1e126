"""Measure the real command beside its baselines, and print the tables of benchmarks/README.md.

    uv run --group bench python benchmarks/run.py [--runs N] [--report FILE]

The cases take turns, so that a busy machine slows all of them alike. Figures are medians.
"""

import argparse
import compileall
import os
import platform
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import partial
from importlib.metadata import version
from pathlib import Path

import formats
from extensions import pytorch_against_orjson, unused_layouts
from inputs import (
    FASTEST,
    SLOWEST,
    chain_table,
    gzip_members,
    long_log,
    onnx_chain,
    ort_trace,
    real_rknn_table,
    rknn_runs,
    rknn_table,
    st_plan,
)
from terminal import Terminal
from tflite_inputs import tflite_branches, tflite_graph

HERE = Path(__file__).parent
BIN = Path(sys.executable).parent
EDGETUI = str(BIN / "edgetui")
CORPUS = HERE.parents[1] / "shared" / "corpus" / "rknn"
REAL_ROWS, PASTE = CORPUS / "v2_perf_yolov8n_1920x1088.txt", CORPUS / "six_yolos_pasted.txt"
#: Textual loads behind the first screen. Keys are timed once that is over.
LOADING_SECONDS = 1
SECTIONS = ("start", "screen", "large", "growth", "arena", "formats")
SIZES = (150, 10_000, 100_000)
# What VisiData gets: the table's own twelve columns, with the time second.
CSV_COLUMNS = "name,time,id,op,dtype,unit,inputs,outputs,cycles,mac_usage,workload,traffic"
DOWN, PAGE_DOWN = "\x1b[B", "\x1b[6~"

# A child's peak memory starts at its parent's, so a small process stands in between.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

Figures = dict[str, float]


def floor() -> Figures:
    with Terminal([sys.executable, str(HERE / "floor.py")]) as terminal:
        opened = terminal.until(lambda screen: "ready" in screen)
        return {"open_ms": opened.ms, "peak_mib": terminal.peak_mib()}


def idle(terminal: Terminal) -> Figures:
    terminal.rest(1)
    cpu_ms = terminal.cpu_ms()
    return {"idle_bytes": terminal.rest(3), "idle_cpu_pct": (terminal.cpu_ms() - cpu_ms) / 30}


def opened(report: Path | str) -> Figures:
    with Terminal([EDGETUI, str(report)]) as terminal:
        return {"open_ms": terminal.until(lambda screen: "q Quit" in screen).ms}


def opened_on_layers(report: Path | str) -> Figures:
    with Terminal([EDGETUI, str(report)]) as terminal:
        terminal.type("2")
        return {"open_ms": terminal.until(lambda screen: "s Sort" in screen).ms}


def peak_memory(report: Path) -> Figures:
    with Terminal([EDGETUI, str(report)]) as terminal:
        terminal.type("23")
        terminal.until(lambda screen: "b " in screen.rpartition("\n")[2])
        return {"peak_mib": terminal.peak_mib()}


def moved_about(report: Path) -> Figures:
    with Terminal([EDGETUI, str(report)]) as terminal:
        terminal.until(lambda screen: "q Quit" in screen)
        terminal.press("2")
        figures: Figures = {}
        moves = [terminal.press(DOWN, lambda _: True).size_bytes for _ in range(8)]
        figures["move_bytes"] = max(moves)
        figures["page_bytes"] = terminal.press(PAGE_DOWN).size_bytes
        terminal.press("3")
        return figures | idle(terminal)


def explorer(table: Path) -> Figures:
    with Terminal([EDGETUI, str(table)]) as terminal:
        terminal.until(lambda screen: "q Quit" in screen)
        terminal.rest(LOADING_SECONDS)
        figures = {"tab_ms": terminal.press("2", lambda screen: "s Sort" in screen).ms}
        figures["sort_ms"] = terminal.press("[", lambda screen: FASTEST in screen).ms
        figures["page_ms"] = statistics.median(terminal.press(PAGE_DOWN).ms for _ in range(3))
        return figures | {"peak_mib": terminal.peak_mib()}


def split(a: Path, b: Path) -> Figures:
    with Terminal([EDGETUI, str(a), str(b)]) as terminal:
        terminal.until(lambda screen: "q Quit" in screen)
        terminal.press("2", lambda screen: "s Sort" in screen)
        moves = [terminal.press(DOWN, lambda _: True).size_bytes for _ in range(8)]
        pages = [terminal.press(PAGE_DOWN).ms for _ in range(5)]
        return {"move_bytes": max(moves), "page_ms": statistics.median(pages)} | idle(terminal)


def graph(plan: Path) -> Figures:
    with Terminal([EDGETUI, str(plan)]) as terminal:
        terminal.until(lambda screen: "q Quit" in screen)
        terminal.press("7", lambda screen: "Follow" in screen)
        return {"page_ms": statistics.median(terminal.press(PAGE_DOWN).ms for _ in range(3))}


def visidata(csv: Path, rows: int, *, sorts: bool = True) -> Figures:
    with Terminal([str(BIN / "vd"), "--motd-url=", "--config=/dev/null", str(csv)]) as terminal:
        loaded = re.compile(rf"\b{rows} rows")
        figures = {"open_ms": terminal.until(lambda screen: bool(loaded.search(screen))).ms}
        if sorts:
            terminal.press("l#", lambda _: True)
            figures["sort_ms"] = terminal.press("]", lambda screen: SLOWEST in screen).ms
        return figures


def command(*arguments: str | Path) -> Figures:
    """A whole command without a screen, start-up included."""
    line = [sys.executable, "-c", _MEASURE, EDGETUI, *arguments]
    seconds, kibibytes = subprocess.check_output(line).split()
    return {"ms": float(seconds) * 1000, "peak_mib": int(kibibytes) / 1024}


def interleaved(cases: Mapping[str, Callable[[], Figures]], runs: int) -> dict[str, Figures]:
    """The median of each figure, and its least as `least_<figure>`."""
    seen: dict[str, defaultdict[str, list[float]]] = {name: defaultdict(list) for name in cases}
    for _ in range(runs):
        for name, case in cases.items():
            for figure, value in case().items():
                seen[name][figure].append(value)
    return {
        name: {figure: statistics.median(values) for figure, values in own.items()}
        | {f"least_{figure}": min(values) for figure, values in own.items()}
        for name, own in seen.items()
    }


def print_table(*rows: tuple[str, ...]) -> None:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    print(lines[0], "|" + "---|" * len(rows[0]), *lines[1:], "", sep="\n", flush=True)


def table_and_csv(folder: Path, size: int) -> tuple[Path, Path]:
    table, csv = folder / f"{size}.txt", folder / f"{size}.csv"
    if REAL_ROWS.exists():
        real_rknn_table(table, size, REAL_ROWS)
    else:
        rknn_table(table, size)
    command("export", table, "--columns", CSV_COLUMNS, "-o", csv)
    return table, csv


def ratio_of(
    got: Mapping[str, Figures], ours: str, theirs: str, figure: str = "open_ms"
) -> tuple[str, str]:
    a, b = got[ours][figure], got[theirs][figure]
    return f"{a / b:.2f} x", f"{a:,.0f} ms against {b:,.0f} ms"


def start(folder: Path, report: Path, runs: int) -> None:
    (table, csv), saved = table_and_csv(folder, SIZES[-1]), folder / "large.edgetui"
    command("save", table, "-o", saved)
    one_profile = f"{report}::YOLOv10s" if report == PASTE else report
    cases = {
        "floor": floor,
        "first": partial(opened, one_profile),
        "layers": partial(opened_on_layers, one_profile),
        "memory": partial(peak_memory, report),
        "large": partial(opened, table),
        "saved": partial(opened, saved),
        "visidata": partial(visidata, csv, SIZES[-1], sorts=False),
    }
    got = interleaved(cases, runs)

    def ratio(ours: str, theirs: str) -> tuple[str, str, str]:
        by_medians, detail = ratio_of(got, ours, theirs)
        return by_medians, ratio_of(got, ours, theirs, "least_open_ms")[0], detail

    peak, floors = (f"{got[name]['peak_mib']:.0f} MiB" for name in ("memory", "floor"))
    print_table(
        ("Measure", "Medians", "Fastest", "Detail"),
        (f"First screen of {report.name}, against the floor", *ratio("first", "floor")),
        ("The Layers tab, with `2` typed at the start", *ratio("layers", "floor")),
        ("100,000 layers, against VisiData", *ratio("large", "visidata")),
        ("The same from a saved file", *ratio("saved", "visidata")),
        ("Peak memory, after Layers and Groups", peak, "", f"the floor: {floors}"),
    )


def on_screen(folder: Path, report: Path, runs: int) -> None:
    cases: dict[str, Callable[[], Figures]] = {"real": partial(moved_about, report)}
    for size in SIZES:
        table, _ = table_and_csv(folder, size)
        cases[f"e{size}"] = partial(explorer, table)
    cases["v100000"] = partial(visidata, folder / "100000.csv", SIZES[-1])
    for size in SIZES[:2]:
        cases[f"g{size}"] = partial(graph, st_plan(folder / f"graph{size}.json", 2 * size))
    for size in SIZES[::2]:
        sides = (rknn_table(folder / f"side{size}-{seed}.txt", size, seed) for seed in (0, 1))
        cases[f"s{size}"] = partial(split, *sides)
    got = interleaved(cases, runs)
    ratio = partial(ratio_of, got)

    def by_size(figure: str, unit: str) -> str:
        return " / ".join(f"{got[f'e{size}'][figure]:,.0f}" for size in SIZES) + f" {unit}"

    real = got["real"]
    print_table(
        ("Measure", "Result", "Detail"),
        ("Numeric sort, 100,000 layers, against VisiData", *ratio("e100000", "v100000", "sort_ms")),
        ("Peak memory", by_size("peak_mib", "MiB"), "150 / 10,000 / 100,000 layers"),
        ("First visit to Layers", by_size("tab_ms", "ms"), "the same three sizes"),
        ("Page down", by_size("page_ms", "ms"), "the same three sizes"),
        ("Page down when split, 100,000 layers against 150", *ratio("s100000", "s150", "page_ms")),
        ("Page down in Graph, 10,000 layers against 150", *ratio("g10000", "g150", "page_ms")),
        (
            "Cursor move, the most of eight",
            f"{real['move_bytes']:,.0f} B",
            f"a page down: {real['page_bytes']:,.0f} B",
        ),
        (
            "The same when split",
            f"{got['s150']['move_bytes']:,.0f} B",
            f"idle: {got['s150']['idle_bytes']:.0f} B",
        ),
        (
            "Idle",
            f"{real['idle_bytes']:.0f} B, {real['idle_cpu_pct']:.2f}% of a core",
            "",
        ),
    )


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
    for package in ("analysis", "cli", "model", "parsers", "runners", "tui", "views"):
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
        if options.only in (None, "arena"):
            arenas(Path(folder), options.runs)
        if options.only in (None, "formats"):
            pytorch_against_orjson(Path(folder), options.runs)
            unused_layouts(Path(folder), 3 * options.runs)


if __name__ == "__main__":
    main()
