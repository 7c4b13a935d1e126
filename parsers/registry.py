"""Every format that edgetui reads."""

from . import horizon, onnxruntime, openvino, qualcomm, rknn, st
from .format import Format

FORMATS: tuple[Format, ...] = (
    # A trace can be huge, and is recognised before any other detector has the text mended.
    onnxruntime.FORMAT,
    rknn.FORMAT,
    horizon.FORMAT,
    openvino.FORMAT,
    qualcomm.FORMAT,
    st.FORMAT,
)

#: Tried only when no toolchain claims the file.
LAST_RESORTS: tuple[Format, ...] = ()
