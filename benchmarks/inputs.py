"""Synthetic reports of any size, the same for the same arguments."""

import gzip
import json
import math
import random
import re
from pathlib import Path
from typing import Any

import onnx
from onnx import TensorProto, helper

_HEADER = (
    "ID OpType DataType Target InputShape OutputShape Cycles(DDR/NPU/Total) Time(us) "
    "MacUsage(%) WorkLoad(0/1/2) RW(KB) FullName"
)
_WIDTHS = (7, 17, 9, 7, 41, 23, 25, 13, 21, 21, 13, 0)
_OPS = ("ConvRelu", "ConvRelu", "ConvExSwish", "Add", "Concat", "Split", "Transpose", "MaxPool")
#: The layers that a sort by time brings to the top, down and up.
SLOWEST, FASTEST = "/slowest/Conv", "/fastest/Conv"


def rknn_table(path: Path, layers: int, seed: int = 0) -> Path:
    """An eval_perf table. Tables of different seeds share half of their names."""
    rng, lines, total_us = random.Random(seed), [_padded(_HEADER.split())], 0
    for number in range(1, layers + 1):
        op, channels, side = rng.choice(_OPS), 16 << rng.randrange(5), 10 << rng.randrange(5)
        name = f"/model.{number // 20}/block{number % 2 * seed}.{number % 20}/{op}"
        time_us, shape = rng.randrange(10, 3000), f"(1,{channels},{side},{side})"
        name, time_us = {layers // 2: (SLOWEST, 9999), layers - 30: (FASTEST, 1)}.get(
            number, (name, time_us)
        )
        cycles, total_us = time_us * 400, total_us + time_us
        cells = (
            *(number, op, "INT8", "CPU" if number % 50 == 7 else "NPU"),
            *(f"{shape},({channels},{channels},3,3),({channels})", shape),
            *(f"{cycles // 3}/{cycles}/{cycles}", time_us, "9.50/9.50/9.50"),
            *(rng.choice(("100.0%/0.0%/0.0%", "33.3%/33.3%/33.3%")), side, f"{op}:{name}"),
        )
        lines.append(_padded(cells))
    lines.append(f"Total Operator Elapsed Per Frame Time(us): {total_us}\n")
    path.write_text("\n".join(lines))
    return path


def real_rknn_table(path: Path, layers: int, report: Path) -> Path:
    """The convolution rows of a real eval_perf table, again and again under new names."""
    text = report.read_text(encoding="utf-8")
    header = re.findall(r"(?m)^ID +OpType.*", text)[0]
    rows = re.findall(r"(?m)^\d+ +(Conv\w* .* \d+/\d+/\d+ +)(\d+) +(.* \w+:)(\S+)", text)
    lines, total_us = [header], 0
    for number in range(1, layers + 1):
        before, time_us, between, name = rows[number % len(rows)]
        time_us, name = {layers // 2: (999_999, SLOWEST), layers - 30: (1, FASTEST)}.get(
            number, (int(time_us), f"/copy.{number // len(rows)}{name}")
        )
        lines.append(f"{number:<4} {before}{time_us:<12} {between}{name}")
        total_us += time_us
    lines.append(f"Total Operator Elapsed Per Frame Time(us): {total_us}\n")
    path.write_text("\n".join(lines))
    return path


def _padded(cells: Any) -> str:
    return "".join(f"{cell} ".ljust(width) for cell, width in zip(cells, _WIDTHS, strict=True))


def rknn_runs(path: Path, runs: int, layers: int) -> Path:
    """What the runtime logs for one inference after another."""
    path.write_text(rknn_table(path, layers).read_text() * runs)
    return path


def rknn_builds(path: Path, builds: int, layers: int) -> Path:
    """The tables of many models in one file, each under its title."""
    tables = [rknn_table(path, layers + seed % 7, seed).read_text() for seed in range(builds)]
    path.write_text("".join(f"# model_{n}\n\n{table}\n" for n, table in enumerate(tables)))
    return path


def long_log(path: Path, megabytes: int) -> Path:
    """An application's log, with a table at its end."""
    table = rknn_table(path, 150).read_text()
    with path.open("w") as stream:
        for frame in range(megabytes * 10**6 // 80):
            stream.write(
                f"2026-01-01 10:00:00.000 camera frame {frame:9} captured, exposure 120 us  \n"
            )
        stream.write(table)
    return path


def gzip_members(path: Path, members: int) -> Path:
    """A log that was packed line by line, with a table at its end."""
    table = rknn_table(path, 150).read_bytes()
    path.write_bytes(gzip.compress(b"frame captured\n") * members + gzip.compress(table))
    return path


def onnx_chain(path: Path, nodes: int, channels: int = 8) -> Path:
    """A model of convolutions in a row. Its size grows with the square of `channels`."""
    shape, kernel = [1, channels, 16, 16], [channels, channels, 3, 3]
    names = [f"/block.{n // 20}/conv.{n % 20}/Conv" for n in range(nodes)]
    tensors = ["images", *(f"{name}_output_0" for name in names)]
    zeros = bytes(4 * math.prod(kernel))
    graph = helper.make_graph(
        [
            helper.make_node("Conv", [tensors[n], f"w{n}"], [tensors[n + 1]], name, pads=[1] * 4)
            for n, name in enumerate(names)
        ],
        "chain",
        [helper.make_tensor_value_info(tensors[0], TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(tensors[-1], TensorProto.FLOAT, shape)],
        [helper.make_tensor(f"w{n}", TensorProto.FLOAT, kernel, zeros, True) for n in range(nodes)],
    )
    onnx.save(helper.make_model(graph), path)
    return path


def chain_table(path: Path, nodes: int) -> Path:
    """The eval_perf table of `onnx_chain`. Every fiftieth layer and the last run on the CPU."""
    lines, shape = [_padded(_HEADER.split())], "(1,8,16,16)"
    for n in range(nodes):
        cells = (
            *(n + 1, "Conv", "INT8", "CPU" if n % 50 == 7 or n == nodes - 1 else "NPU"),
            *(f"{shape},(8,8,3,3)", shape, "10/400/400", 10, "9.50/0.00/0.00"),
            *("100.0%/0.0%/0.0%", 2, f"Conv:/block.{n // 20}/conv.{n % 20}/Conv"),
        )
        lines.append(_padded(cells))
    lines.append(f"Total Operator Elapsed Per Frame Time(us): {10 * nodes}\n")
    path.write_text("\n".join(lines))
    return path


def st_plan(path: Path, buffers: int) -> Path:
    """A Cortex-M c_info with a chain of layers, each with an output and a scratch buffer."""
    rng, size_bytes = random.Random(0), 1 << 20
    plan: list[dict[str, Any]] = []
    for number in range(buffers):
        tick = 4 * (number // 2) + 2
        scratch = number % 2
        plan.append(
            {
                "id": number,
                "name": f"{'scratch' if scratch else 'output'}_{number // 2}",
                "mpool_id": 0,
                "offset_start": rng.randrange(size_bytes // 2),
                "size_bytes": rng.randrange(1, size_bytes // (32 if scratch else 4)),
                "epochs": {"start": tick, "end": tick + (1 if scratch else rng.choice((5, 5, 21)))},
            }
        )
    nodes = [
        {"id": n, "name": f"conv_{n}", "description": "Conv2D", "mapping": "NODE_SW", "macc": 999}
        | {"inputs": [2 * n - 2] if n else [], "outputs": [2 * n], "scratchs": [2 * n + 1]}
        for n in range(buffers // 2)
    ]
    pool = {"id": 0, "name": "arena", "rights": "ACC_WRITE", "used_size_bytes": size_bytes}
    graph = {"name": "chain", "nodes": nodes}
    document = {"json_schema_version": "2.0", "graphs": [graph], "memory_pools": [pool]}
    path.write_text(json.dumps(document | {"buffers": plan}))
    return path


def pytorch_trace(path: Path, sample: Path, megabytes: int) -> Path:
    """The steps of a real trace, as often as fill the size."""
    events = [one for one in json.loads(sample.read_bytes())["traceEvents"] if one["ph"] == "X"]
    span_us = max(one["ts"] + one["dur"] for one in events) - min(one["ts"] for one in events) + 5
    with path.open("w") as stream:
        stream.write('{"schemaVersion": 1, "traceEvents": [\n{"ph": "i", "name": "start"}')
        shift_us = 0.0
        while stream.tell() < megabytes * 10**6:
            for event in events:
                stream.write(",\n" + json.dumps(event | {"ts": round(event["ts"] + shift_us, 3)}))
            shift_us += span_us
        stream.write("\n]}\n")
    return path


def ort_trace(path: Path, megabytes: int, nodes: int = 200) -> Path:
    """An ONNX Runtime trace with as many runs as fill the size."""
    rng, clock_us = random.Random(0), 0
    shape = [{"float": [1, 64, 56, 56]}]
    args = {"op_name": "Conv", "provider": "CPUExecutionProvider", "output_size": "802816"}
    args = args | {"input_type_shape": shape * 3, "output_type_shape": shape, "node_index": "7"}

    def event(category: str, name: str, start_us: int, details: Any) -> str:
        common = {"cat": category, "pid": 1, "tid": 1, "dur": clock_us - start_us, "ts": start_us}
        return json.dumps(common | {"ph": "X", "name": name, "args": details})

    with path.open("w") as stream:
        while stream.tell() < megabytes * 10**6:
            stream.write(",\n" if stream.tell() else "[\n")
            run_start_us = clock_us = clock_us + 5
            for number in range(nodes):
                start_us = clock_us + 1
                clock_us = start_us + rng.randrange(10, 300)
                stream.write(event("Node", f"/n{number}/Conv_kernel_time", start_us, args) + ",\n")
            clock_us += 1
            stream.write(event("Session", "model_run", run_start_us, {}))
        stream.write("\n]\n")
    return path
