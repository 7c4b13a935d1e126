"""The explorer in a terminal, beside an empty Textual app and VisiData."""

import re
import statistics
import sys
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from inputs import (
    FASTEST,
    SLOWEST,
    real_rknn_table,
    rknn_builds,
    rknn_table,
    st_plan,
)
from terminal import Terminal
from timing import BIN, EDGETUI, HERE, Figures, command, interleaved, print_table

CORPUS = HERE.parents[1] / "shared" / "corpus" / "rknn"
REAL_ROWS, PASTE = CORPUS / "v2_perf_yolov8n_1920x1088.txt", CORPUS / "six_yolos_pasted.txt"
#: Textual loads behind the first screen. Keys are timed once that is over.
LOADING_SECONDS = 1
SIZES = (150, 10_000, 100_000)
# What VisiData gets: the table's own twelve columns, with the time second.
CSV_COLUMNS = "name,time,id,op,dtype,unit,inputs,outputs,cycles,mac_usage,workload,traffic"
DOWN, PAGE_DOWN = "\x1b[B", "\x1b[6~"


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


def moved_beside_panel(report: Path | str) -> Figures:
    with Terminal([EDGETUI, str(report)], 160, 45) as terminal:
        terminal.until(lambda screen: "q Quit" in screen)
        terminal.rest(LOADING_SECONDS)
        terminal.press("2", lambda screen: "s Sort" in screen)
        moves = [terminal.press(DOWN).size_bytes + terminal.rest(0.1) for _ in range(10)]
        burst = terminal.press(DOWN * 10).size_bytes + terminal.rest(0.5)
        return {
            "move_bytes": statistics.median(moves),
            "most_bytes": max(moves),
            "burst_bytes": burst,
        }


def first_screen_cpu(report: Path) -> Figures:
    with Terminal([EDGETUI, str(report)]) as terminal:
        terminal.until(lambda screen: "q Quit" in screen)
        terminal.rest(LOADING_SECONDS)
        return {"cpu_ms": terminal.cpu_ms()}


def explorer(table: Path) -> Figures:
    with Terminal([EDGETUI, str(table)]) as terminal:
        terminal.until(lambda screen: "q Quit" in screen)
        terminal.rest(LOADING_SECONDS)
        figures = {"tab_ms": terminal.press("2", lambda screen: "s Sort" in screen).ms}
        figures["sort_ms"] = terminal.press("s", lambda screen: FASTEST in screen).ms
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
        terminal.press("7", lambda screen: "] Output" in screen)
        return {"page_ms": statistics.median(terminal.press(PAGE_DOWN).ms for _ in range(3))}


def visidata(csv: Path, rows: int, *, sorts: bool = True) -> Figures:
    with Terminal([str(BIN / "vd"), "--motd-url=", "--config=/dev/null", str(csv)]) as terminal:
        loaded = re.compile(rf"\b{rows} rows")
        figures = {"open_ms": terminal.until(lambda screen: bool(loaded.search(screen))).ms}
        if sorts:
            terminal.press("l#", lambda _: True)
            figures["sort_ms"] = terminal.press("]", lambda screen: SLOWEST in screen).ms
        return figures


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


def _one_profile(report: Path) -> Path | str:
    return f"{report}::YOLOv10s" if report == PASTE else report


def start(folder: Path, report: Path, runs: int) -> None:
    (table, csv), saved = table_and_csv(folder, SIZES[-1]), folder / "large.edgetui"
    command("save", table, "-o", saved)
    one_profile, cut = _one_profile(report), folder / "cut.txt"
    cut.write_text(table.read_text().rpartition("Total Operator")[0])
    cases = {
        "floor": floor,
        "first": partial(opened, one_profile),
        "layers": partial(opened_on_layers, one_profile),
        "memory": partial(peak_memory, report),
        "large": partial(opened, table),
        "cut": partial(opened, cut),
        "builds": partial(first_screen_cpu, rknn_builds(folder / "builds.txt", 300, 100)),
        "one build": partial(first_screen_cpu, rknn_table(folder / "one.txt", 30_900)),
        "saved": partial(opened, saved),
        "visidata": partial(visidata, csv, SIZES[-1], sorts=False),
    }
    got = interleaved(cases, runs)

    def ratio(ours: str, theirs: str) -> tuple[str, str, str]:
        by_medians, detail = ratio_of(got, ours, theirs)
        return by_medians, ratio_of(got, ours, theirs, "least_open_ms")[0], detail

    by_cpu = ratio_of(got, "builds", "one build", "cpu_ms")
    peak, floors = (f"{got[name]['peak_mib']:.0f} MiB" for name in ("memory", "floor"))
    print_table(
        ("Measure", "Medians", "Fastest", "Detail"),
        (f"First screen of {report.name}, against the floor", *ratio("first", "floor")),
        ("The Layers tab, with `2` typed at the start", *ratio("layers", "floor")),
        ("100,000 layers, against VisiData", *ratio("large", "visidata")),
        ("The same, cut off before its total", *ratio("cut", "visidata")),
        ("The same from a saved file", *ratio("saved", "visidata")),
        ("CPU for 300 builds, against one of as many rows", by_cpu[0], "", by_cpu[1]),
        ("Peak memory, after Layers and Groups", peak, "", f"the floor: {floors}"),
    )


def on_screen(folder: Path, report: Path, runs: int) -> None:
    cases: dict[str, Callable[[], Figures]] = {"real": partial(moved_about, _one_profile(report))}
    cases["wide"] = partial(moved_beside_panel, _one_profile(report))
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
            "Cursor move at 160x45, with the panel",
            f"{got['wide']['move_bytes']:,.0f} B",
            f"the most of ten: {got['wide']['most_bytes']:,.0f} B",
        ),
        ("Ten such moves in one burst", f"{got['wide']['burst_bytes']:,.0f} B", ""),
        (
            "Cursor move when split",
            f"{got['s150']['move_bytes']:,.0f} B",
            f"idle: {got['s150']['idle_bytes']:.0f} B",
        ),
        (
            "Idle",
            f"{real['idle_bytes']:.0f} B, {real['idle_cpu_pct']:.2f}% of a core",
            "",
        ),
    )
