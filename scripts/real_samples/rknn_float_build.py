"""Compile a model that takes no image, without quantizing it. A plan's text is used unchanged.

python -m real_samples.rknn_float_build MODEL.onnx > build.log 2>&1
python -m real_samples.rknn_float_build cut|extract MODEL.onnx SNIPPET > build.log 2>&1
"""

import sys
from pathlib import Path

from rknn.api import RKNN

from .rknn_build import PLATFORM


def main(arguments: list[str]) -> None:
    rknn = RKNN(verbose=True)
    rknn.config(target_platform=PLATFORM)
    if len(arguments) == 1:
        rknn.load_onnx(model=arguments[0])
    else:
        action, model, snippet = arguments
        exec(Path(snippet).read_text(), {"rknn": rknn})
        if action == "extract":
            rknn.load_onnx(model=f"{Path(model).stem}_cut.onnx")
    if rknn.build(do_quantization=False):
        sys.exit("the build failed")


if __name__ == "__main__":
    main(sys.argv[1:])
