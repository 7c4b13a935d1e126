"""The reports that `edgetui --demo` opens."""

from pathlib import Path

_FIRST = "rknn_detectors_perf.txt"
#: The demo opens on that file's second profile, which has something wrong with it.
DEMO_START = 1


def demo_files() -> list[str]:
    files = sorted(Path(__file__).parent.iterdir(), key=lambda p: (p.name != _FIRST, p.name))
    return [str(path) for path in files if path.suffix in (".csv", ".json", ".log", ".txt")]
