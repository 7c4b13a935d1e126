"""Synthetic tables of any length in the text and CSV formats other than RKNN's layer table."""

import random
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

_QNN_TOTAL = "Accelerator (execute) time (cycles)"


class Layout(NamedTuple):
    head: str
    #: Takes a row's number, name and time in microseconds.
    row: Callable[[int, str, int], str]
    #: Takes the number of rows and their sum.
    foot: Callable[[int, int], str] = lambda rows, total_us: ""


LAYOUTS = {
    "Plain CSV": Layout("name,op,time_us", lambda n, name, us: f"{name},Conv,{us}"),
    "OpenVINO CSV": Layout(
        "layerName;execStatus;layerType;execType;realTime (ms);cpuTime (ms)",
        lambda n, name, us: (
            f"{name};EXECUTED;Convolution;jit_avx2_I8;{us / 1e3:.3f};{us / 1e3:.3f}"
        ),
        lambda rows, total_us: f"Total;;;;{total_us / 1e3:.3f};{total_us / 1e3:.3f}",
    ),
    "OpenVINO console": Layout(
        "Performance counts for 0-th infer request",
        lambda n, name, us: (
            f"{name}  EXECUTED  layerType: Convolution  realTime: {us}  cpu: {us}  "
            "execType: jit_avx2_FP32"
        ),
        lambda rows, total_us: f"Total time: {total_us} microseconds",
    ),
    "Horizon": Layout(
        "Node   ON   Subgraph  Type   Cosine Similarity  Threshold  DataType\n" + "-" * 60,
        lambda n, name, us: f"{name}   BPU  id(0)   HzSQuantizedConv   0.99{us:04}   2.64   int8",
        lambda rows, total_us: "Output   Cosine Similarity  L1 Distance\nout   0.999   0.01",
    ),
    "TFLite": Layout(
        "Operator-wise Profiling Info for Regular Benchmark Runs:\n====== Run Order ======\n"
        "[node type]  [first]  [avg ms]  [%]  [cdf%]  [mem KB]  [times called]  [Name]",
        lambda n, name, us: (
            f"CONV_2D  {us / 1e3:.3f}  {us / 1e3:.3f}  0.001%  0.001%  0.000  1  [{name}]:{n}"
        ),
        lambda rows, total_us: (
            f"Number of nodes executed: {rows}\n"
            f"Timings (microseconds): count=1 first={total_us} curr={total_us}"
        ),
    ),
    "TensorRT": Layout(
        "Layer   Time (ms)   Avg. Time (ms)   Median Time (ms)   Time %",
        lambda n, name, us: f"{name}   {us / 1e3:.3f}   {us / 1e3:.4f}   {us / 1e3:.4f}   0.0",
        lambda rows, total_us: f"Total   {total_us / 1e3:.3f}   1.0   1.0   100.0",
    ),
    "Vela CSV": Layout(
        "Original Operator,NNG Operator,Target,Staging Usage,Op Cycles,NPU,SRAM AC,DRAM AC,"
        "MAC Count,Util% (MAC),Name",
        lambda n, name, us: f"Conv2D,Conv2D,NPU,4096,{us},{us},{us // 2},0,{us * 99},38.67,{name}",
    ),
    "TFLite Micro": Layout(
        "", lambda n, name, us: f"{'CONV_2D' if n else 'QUANTIZE'} took {us} ticks (0 ms)."
    ),
    "ExecuTorch CSV": Layout(
        "event_block_name,event_name,avg (ms),is_delegated_op",
        lambda n, name, us: f"Execute,native_call_convolution.out,{us / 1e3:.4f},False",
        lambda rows, total_us: f"Execute,Method::execute,{total_us / 1e3:.4f},False",
    ),
    "ESP-DL": Layout(
        "Analysing Graphwise Quantization Error\nLayer | NOISE:SIGNAL POWER RATIO",
        lambda n, name, us: f"{name}: | ████ | {us / 1e3:.3f}%",
    ),
    "Axera": Layout(
        "Quant Precision Table【PerLayer Reference】\n┃ Operator ┃ Type ┃ Shape ┃ Cosin ┃ MSE ┃",
        lambda n, name, us: f"│ {name} │ AxQuantizedConv │ (1, 8, 4, 4) │ 0.9{us:04} │ 0.00003 │",
        lambda rows, total_us: "└───┴───┴───┴───┴───┘",
    ),
    "ST times": Layout(
        "c_id  m_id  type  dur (ms)  %  cumul  CPU cycles  name",
        lambda n, name, us: (
            f"{n}  {n}  Conv2D (0x103)  {us / 1e3:.3f}  0.1%  0.1%  [ {us * 480:,} ]  ai_node_{n}"
        ),
        lambda rows, total_us: f"total  {total_us / 1e3:.3f}",
    ),
    "ST layers, two lines each": Layout(
        "c_id  name (*_layer)  id  layer_type  macc  rom  tensors  shape (array id)",
        lambda n, name, us: (
            f"{n}  conv2d_{n}  {n}  Conv2D  {us * 99}  {us}  I: t{n}  int8(1x8x8x4) ({n})\n"
            f"{'':40}O: t{n + 1}  int8(1x8x8x4) ({n + 1})"
        ),
    ),
    "ST epochs": Layout(
        "Epochs details",
        lambda n, name, us: f"epoch {n + 1}  {'HW' if n % 9 else '-SW-  (  Softmax  )'}",
    ),
    "QNN CSV": Layout(
        "Msg Timestamp,Message,Time,Unit of Measurement,Timing Source,Event Level,Event Identifier",
        lambda n, name, us: f"0,NODE,{us},CYCLES,BACKEND,SUB-EVENT,{name}:OpId_{n} (cycles)",
        lambda rows, total: f"0,BACKEND,{total},CYCLES,BACKEND,ROOT,{_QNN_TOTAL}",
    ),
    "QNN text": Layout(
        "Execute Stats (Average):\nGraph 0 (net):",
        lambda n, name, us: f"{name}:OpId_{n} (cycles): {us}  cycles",
        lambda rows, total: f"Backend ({_QNN_TOTAL}): {total}  cycles",
    ),
    "SNPE CSV": Layout(
        ",, ,DSP_timing(2 runs), , ,\n,, ,avg (us),max (us),min (us),runtime",
        lambda n, name, us: f",,layer_{n:03} (Name:{name} Type:convolutional),{us},{us},{us},DSP",
    ),
    "Edge TPU": Layout(
        "Edge TPU Compiler version 16.0\nOperator   Count   Status",
        lambda n, name, us: f"CONV_2D   {us}   Mapped to Edge TPU",
    ),
    "ncnn, a layout": Layout(
        "", lambda n, name, us: f"Convolution  {name}  {us / 100:.2f}ms    |   [ 8, 8, 4 *4]"
    ),
    "MNN, a layout": Layout(
        "Node Name  Op Type  Avg(ms)  %  Flops Rate",
        lambda n, name, us: f"{name}  Convolution  {us / 1e3:.6f}  0.001000  0.001000",
        lambda rows, total_us: f"total time : {total_us / 1e3:.6f} ms, total mflops : 301.0",
    ),
    "llama.cpp, a layout": Layout(
        "Vulkan Timings:",
        lambda n, name, us: f"MUL_MAT_VEC q8_0 m={n + 1} n=1 k=128: 1 x {us} us = {us} us",
        lambda rows, total_us: f"Total time: {total_us} us.",
    ),
    "Ascend, a layout": Layout(
        "Op Name,OP Type,Task Type,Task Duration(us),Input Shapes",
        lambda n, name, us: f'{name},Conv2D,AI_CORE,{us},"1,8,4,4;8"',
    ),
    "RKNN accuracy": Layout(
        "layer_name        simulator_error\n          entire      single\n"
        "       cos      euc   cos      euc\n" + "-" * 60,
        lambda n, name, us: f"[Conv] {name}    0.9{us:04} | 1.25    0.9{us:04} | 1.25",
    ),
}


def table(path: Path, layout: Layout, rows: int) -> Path:
    rng = random.Random(0)
    times = [rng.randrange(10, 3000) for _ in range(rows)]
    lines = (
        layout.row(n, f"/model.{n // 20}/block.{n % 20}/Conv", us) for n, us in enumerate(times)
    )
    path.write_text("\n".join([layout.head, *lines, layout.foot(rows, sum(times)), ""]), "utf-8")
    return path
