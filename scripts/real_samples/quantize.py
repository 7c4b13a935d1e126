"""Quantize a model, with a text from a plan pasted where the plan says.

python -m real_samples.quantize onnxruntime|nncf|litert FLOAT TARGET [TEXT]
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np


def _samples(shape: Sequence[int]) -> Any:
    return np.random.default_rng(1).uniform(-1, 1, (16, *shape)).astype(np.float32)


def _onnx_feeds(model: Any) -> list[dict[str, Any]]:
    (source,) = model.graph.input
    shape = [size.dim_value for size in source.type.tensor_type.shape.dim]
    return [{source.name: values} for values in _samples(shape)]


def onnxruntime(source: str, target: str, text: str) -> None:
    import onnx
    from onnxruntime import quantization

    feeds = iter(_onnx_feeds(onnx.load(source)))

    class Reader(quantization.CalibrationDataReader):
        def get_next(self) -> dict[str, Any] | None:
            return next(feeds, None)

    call = f"quantize_static(source, target, reader, per_channel=True, {text})"
    names = {"source": source, "target": target, "reader": Reader()}
    exec(text if "quantize_dynamic" in text else call, vars(quantization) | names)


def nncf(source: str, target: str, text: str) -> None:
    import nncf
    import onnx

    model = onnx.load(source)
    names = {"nncf": nncf, "model": model, "data": nncf.Dataset(_onnx_feeds(model))}
    onnx.save(eval(f"nncf.quantize(model, data, subset_size=16, {text})", names), target)


def litert(source: str, target: str, text: str) -> None:
    from ai_edge_litert.interpreter import Interpreter
    from ai_edge_quantizer import Quantizer, recipe

    quantizer = Quantizer(source)
    quantizer.load_quantization_recipe(recipe.static_wi8_ai8())
    exec(text, {"quantizer": quantizer})
    samples = _samples(Interpreter(source).get_input_details()[0]["shape"])
    ranges = quantizer.calibrate({"serving_default": [{"input": one} for one in samples]})
    quantizer.quantize(ranges).export_model(target, overwrite=True)


if __name__ == "__main__":
    tool, source, target, *pasted = sys.argv[1:]
    {"onnxruntime": onnxruntime, "nncf": nncf, "litert": litert}[tool](
        source, target, "".join(pasted)
    )
