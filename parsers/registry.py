"""Every format that edgetui reads."""

from . import horizon, onnxruntime, openvino, qualcomm, rknn, st, tensorrt, tflite, vela
from .format import Format
from .generic import any_csv, export

FORMATS: tuple[Format, ...] = (
    export.FORMAT,
    # A trace can be huge, and is recognised before any other detector has the text mended.
    onnxruntime.FORMAT,
    rknn.FORMAT,
    horizon.FORMAT,
    openvino.FORMAT,
    qualcomm.FORMAT,
    st.FORMAT,
    tflite.FORMAT,
    tensorrt.FORMAT,
    vela.FORMAT,
)

#: Tried only when no toolchain claims the file.
LAST_RESORTS: tuple[Format, ...] = (any_csv.FORMAT,)
