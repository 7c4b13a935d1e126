"""The class of each processor that reports name, and which of them is a fallback beside which."""

import re
from functools import lru_cache
from typing import Literal

UnitClass = Literal["CPU", "GPU", "accelerator", "unknown"]

# The first match wins, so that an epoch on `NPU+CPU` counts as accelerated.
_PATTERNS: dict[UnitClass, str] = {
    "accelerator": r"[NBTVKA]PU|DLA|DSP|DPU|HTP|ETHOS|HEXAGON|NEUTRON|MYRIAD|^(?:ANE|NNA|QNN)$",
    "CPU": r"CPU|HOST|CORTEX|^(?:ARM|XNNPACK|DNNL|ACL)$",
    "GPU": r"GPU|CUDA|VULKAN|OPENCL|^(?:TENSORRT|NVTENSORRTRTX|ROCM|MIGRAPHX|DML|METAL|MPS)$",
}
#: A layer has fallen back if another runs on a unit of a higher rank. A name that is not known
#: here is no CPU, and so most likely an accelerator's.
RANKS: dict[UnitClass, int] = {"CPU": 0, "GPU": 1, "accelerator": 2, "unknown": 2}


@lru_cache(maxsize=1024)
def unit_class(unit: str | None) -> UnitClass:
    """In any letter case."""
    name = (unit or "")[:200].strip().upper()
    for found, pattern in _PATTERNS.items():
        if re.search(pattern, name):
            return found
    return "unknown"


def common_unit(unit: str) -> str:
    """`CPU` for `Cortex-A55` and `GPU` for `cuda`. An accelerator keeps its name, in capitals."""
    found = unit_class(unit)
    return found if found in ("CPU", "GPU") else unit.upper()
