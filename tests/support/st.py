"""Synthetic ST Edge AI files: c_info.json as a dict, and the text reports."""

import json

from support import load_one

BANK_A, BANK_B, HYPER, OCTO = 0x3420_0000, 0x3420_0400, 0x9000_0000, 0x7100_0000


def buffer(id, pool, offset, size, start=0, end=1, **more):
    place = {"mpool_id": pool, "offset_start": offset, "size_bytes": size}
    typed = {"shape": [size], "format": "STAI_FORMAT_S8", "nbits": 8}
    return (
        {"id": id, "name": f"b{id}", "epochs": {"start": start, "end": end}} | place | typed | more
    )


def pool(id, name, used, size=-1, address="NULL", rights="ACC_WRITE", **more):
    sizes = {"used_size_bytes": used, "size_bytes": size}
    return {"id": id, "name": name, "address": str(address), "rights": rights} | sizes | more


def environment(signature="0x51"):
    model = {"name": "tiny", "model_files": [{"name": "tiny.onnx", "signature": "0xab"}]}
    command = "generate --target stm32x --st-neural-art fast@npu.json"
    tool = {"version": "2.2.0-1 abc", "arguments": command, "input_model": model}
    return {"network_signature": signature, "tools": [tool]}


def cortex_m():
    def node(name, op, macs, m_id, inputs, outputs, **more):
        links = {"inputs": inputs, "outputs": outputs, "original_nodes": [m_id]}
        return {"id": m_id, "name": name, "description": op, "macc": macs} | links | more

    nodes = [
        node("conv", "Conv2D", 900, "1", [10, 20], [12], scratchs=[11], sw_functions=["fwd_conv"]),
        node("fc", "Dense", 80, "3", [12, 20, 21], [13], attributes={"num_units": "4"}),
        node("prob", "Nonlinearity", 20, "4", [13], [14], attributes={"nonlinearity": "softmax"}),
    ]
    return {
        "buffers": [
            buffer(10, 0, 0, 64, 2, 5),
            buffer(11, 0, 96, 16, 3, 6),
            buffer(12, 0, 32, 64, 4, 8),
            buffer(13, 0, 0, 4, 7, 10),
            buffer(14, 0, 0, 4, 9, 11),
            buffer(20, 1, 0, 40, is_param=True),
            buffer(21, 1, 40, 8, is_param=True),
        ],
        "environment": environment(),
        "graphs": [{"inputs": [10], "outputs": [14], "nodes": nodes}],
        "memory_footprint": {"activations": 112, "weights": 48, "io": [0, 0], "kernel_flash": 700},
        "memory_pools": [pool(0, "arena", 112), pool(1, "weights_array", 48, rights="ACC_READ")],
        "power_estimates": [],
    }


def neural_art(key="description", prefix="Node kind="):
    steps = [
        ("HW", ["Param"], [], [], 0),
        ("HW", ["Transpose"], [], [], 0),
        ("EC", ["Sub", "Conv", "Mul"], [1, 9, 1], [2], 500),
        ("SW", ["PRelu"], [2], [3], 70),
        ("SW_HW", ["DequantizeLinear", "Transpose"], [3], [], 30),
        ("SW", ["Return"], [4], [], 0),
    ]
    nodes = [
        {
            "id": 100 + n,
            "name": f"epoch_{n}",
            "mapping": f"NODE_{mapping}",
            "macc": 0,
            "inputs": inputs,
            "outputs": outputs,
            "subgraph_nodes": [{"name": f"{op}_{n}", key: prefix + op} for op in ops],
        }
        for n, (mapping, ops, inputs, outputs, _) in enumerate(steps)
    ]
    return {
        "buffers": [
            buffer(1, 6, 0, 300, 0, 2),
            buffer(2, 5, 900, 200, 2, 3),
            buffer(3, 3, 0, 5000, 3, 4),
            buffer(4, 5, 1100, 50, 4, 5),
            buffer(9, 4, 0, 77, 0, 5, is_param=True),
        ],
        "environment": environment(),
        "graphs": [{"inputs": [1], "outputs": [4], "nodes": nodes}],
        "memory_accesses": [
            {"node_id": 102, "mpool_id": 4, "reads": 77, "writes": 0},
            {"node_id": 102, "mpool_id": 1, "reads": 0, "writes": 200},
        ],
        "memory_pools": [
            pool(2, "bankB", 126, 1024, BANK_B),
            pool(1, "bankA", 1024, 1024, BANK_A),
            pool(7, "absent", 0, 0, 0x3400_0000),
            pool(3, "hyperRAM", 5000, 8192, HYPER),
            pool(4, "octoFlash", 77, 8192, OCTO, "ACC_READ"),
            pool(5, "bankA_bankB", 1150, 2048, BANK_A, subpools=[1, 2]),
            pool(6, "_user_io_input_0", 0, 300, "", user_allocated=True),
        ],
        "power_estimates": [
            {"node_id": 100 + n, "max_cycles": step[4], "compute_cycles": step[4] // 2}
            for n, step in enumerate(steps)
        ],
    }


def times_only(count, signature="0x51"):
    entries = [
        {"counters": [n, 70 * n, 9 * n], "cycles": 80 * n, "duration_ms": n / 10}
        for n in range(1, count + 1)
    ]
    metrics = [{"desc": "X-cross #1", "cos": 0.5}, {"desc": "c-model #1", "cos": 0.1}]
    return {
        "aton_execution_time": entries,
        "environment": environment(signature),
        "validation": {"val_metrics": metrics},
    }


HEAD = """\
ST Edge AI Core v2.2.0-1 abc
Parameters            : validate --target stm32x -m tiny.onnx
model_name         :   tiny
model_hash         :   0xab
macc               :   1,000
weights (ro)       :   48 B (48 B) (1 segment)
activations (rw)   :   112 B (112 B) (1 segment)
ram (total)        :   180 B (180 B) = 112 + 64 + 4
"""
C_LAYERS = """\
C-Arrays (1)
c_id   name (*_array)   item/size   domain/mem-pool
0      conv_scratch0    4/16        activations/**default**
C-Layers (3)
c_id   name (*_layer)   id   layer_type     macc   rom   tensors            shape (array id)
------ ---------------- ---- -------------- ------ ----- ------------------ ----------------
0      conv             1    Conv2D         900    40    I: in_output       int8(1x8x8x1) (3)
                                                         S: conv_scratch0
                                                         W: conv_weights    int8(4x3x3x1) (1)
                                                         O: conv_output     int8(1x4x4x4) (2)
1      fc               3    Dense          80     48    I: conv_output     int8(1x4x4x4) (2)
                                                         O: fc_output       f32(1x4) (4)
2      prob             4    Nonlinearity   20     0     I: fc_output       f32(1x4) (4)
                                                         O: prob_output     f32(1x4) (5)
"""
RUN = """\
Running the ST.AI c-model (AI RUNNER)...(name=network, mode=TARGET)
  device.desc    :   stm32 family - 0x1 - STM32X1 @100/100MHz
  nb sample(s)   :   8
  duration       :   1.530 ms by sample (1.5/1.6/0.01)
"""
TIMES = """\
   c_id    m_id   type             dur (ms)       %    cumul  CPU cycles      name
   0       1      Conv2D (0x103)      1.200   78.4%    78.4%  [  120,004 ]    ai_node_0
   1       3      Dense (0x104)       0.300   19.6%    98.0%  [   30,001 ]    ai_node_1
   2       4      NL (0x107)          0.029    2.0%   100.0%  [    2,940 ]    ai_node_2
   total                              1.530                   [  152,945 ]
"""
OUTPUTS = """
Evaluation report (summary)
------------ --------- ---------- ------------
Output       acc       cos        tensor
------------ --------- ---------- ------------
X-cross #1   100.00%   0.999868   'nl_2', 1 x f32(1x12), m_id=[2]
------------ --------- ---------- ------------
"""
VALIDATE = HEAD + C_LAYERS + RUN + TIMES + OUTPUTS


def n6_validate(*epochs, head="Model name - tiny\n", kind="epoch"):
    rows = (
        f"{n}  -  {kind}  0.{epoch}00  1.0%  1.0%  [  1,000  {epoch},000  5 ]  EpochBlock_{epoch}\n"
        for n, epoch in enumerate(epochs)
    )
    header = "c_id  m_id  type  dur (ms)  %  cumul  CPU cycles  name\n"
    return f"{head}{header}{''.join(rows)}total  {sum(epochs) / 10:.3f}\n"


def one(root):
    return load_one(json.dumps(root))


def column(profile, name):
    return profile.layers[name].to_list()
