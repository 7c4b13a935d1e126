"""Advice that holds for every toolchain whose input is a .tflite file."""

_HOW = (
    "the converter's inference_input_type and inference_output_type to tf.int8, and pass integers."
)
INTEGER_EDGES = f"To save this work, set {_HOW}"
INTEGER_ENDS = f"Set {_HOW}"
