"""Profile a small network with PyTorch, and write the trace and the table.

python -m real_samples.pytorch_profile
"""

import json
from pathlib import Path

import torch
from torch import nn
from torch.profiler import profile, schedule

_WARM_UP, _RUNS = 3, 2


def network() -> nn.Module:
    def stage(inputs: int, outputs: int) -> nn.Module:
        return nn.Sequential(nn.Conv2d(inputs, outputs, 3, 2, 1), nn.SiLU())

    return nn.Sequential(
        stage(3, 16), stage(16, 32), nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(32, 10)
    )


def write(profiler: profile) -> None:
    """The trace loses the machine's name, and the frames that are no modules, for their paths."""
    profiler.export_chrome_trace("whole.json")
    trace = json.loads(Path("whole.json").read_text())
    trace.pop("host_name", None)
    trace["traceEvents"] = [
        event
        for event in trace["traceEvents"]
        if event.get("cat") != "python_function" or event["name"].startswith("nn.Module")
    ]
    Path("trace.json").write_text(json.dumps(trace).replace('{"ph"', '\n{"ph"') + "\n")
    table = profiler.key_averages().table(sort_by="self_cpu_time_total", row_limit=-1)
    Path("table.txt").write_text(table)


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model, image = network().eval(), torch.rand(1, 3, 160, 160)
    steps = schedule(wait=0, warmup=_WARM_UP, active=_RUNS, repeat=1)
    with (
        torch.no_grad(),
        profile(schedule=steps, record_shapes=True, with_stack=True, on_trace_ready=write) as own,
    ):
        for _ in range(_WARM_UP + _RUNS):
            model(image)
            own.step()


if __name__ == "__main__":
    main()
