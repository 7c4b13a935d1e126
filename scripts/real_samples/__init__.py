"""The parts of make_real_samples.py."""

import os

# ONNX Runtime and OpenVINO report usage as soon as they are imported. This runs before any module
# here can import them, and child processes inherit it. OpenVINO sends nothing from a CI job, which
# saves changing the user's own consent file. Vela has no telemetry.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["NNCF_CI"] = "1"
os.environ["CI"] = "true"
