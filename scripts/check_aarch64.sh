#!/usr/bin/env bash
# Install the wheel for aarch64, and use the explorer under qemu-user. Needs uv, micromamba, and
# Debian's qemu-user, libc6-arm64-cross and libstdc++6-arm64-cross.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
micromamba create --quiet --yes --no-pyc --prefix "$scratch/arm" --platform linux-aarch64 \
  -c conda-forge python=3.12
uv build --quiet --wheel --out-dir "$scratch"
uv pip install --quiet --target "$scratch/site" --only-binary :all: --python-version 3.12 \
  --python-platform aarch64-manylinux_2_31 "$scratch"/*.whl
export SITE=$scratch/site PYTHON="qemu-aarch64 -L /usr/aarch64-linux-gnu $scratch/arm/bin/python3"
PYTHONPATH=tests uv run python - <<'END'
import os

from support.terminal import on_terminal, read_until

report = "$SITE/edgetui/sample_logs/rknn_detectors_perf.txt"
line = f"cd /; export PYTHONPATH=$SITE; $PYTHON -c 'import os; print(os.uname().machine)'; "
with on_terminal(f"{line} exec $PYTHON -m edgetui {report}", b"aarch64") as (process, master):
    read_until(master, b"30.58 ms")
    for keys, shown in ((b"2c", b"fallbacks only"), (b"6", b"EdgeDet-v1"), (b"q", b"\x1b[?1049l")):
        os.write(master, keys)
        read_until(master, shown)
    assert process.wait() == 0
print("On aarch64, the explorer opened, filtered, compared and quit.")
END
