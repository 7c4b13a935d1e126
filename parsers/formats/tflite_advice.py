"""Advice that holds for every toolchain whose input is a .tflite file."""

INTEGER_EDGES = (
    "To save this work, set the converter's inference_input_type and inference_output_type to "
    "tf.int8, and pass integers."
)
