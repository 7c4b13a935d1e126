"""Every format that edgetui reads."""

from . import rknn
from .format import Format

FORMATS: tuple[Format, ...] = (rknn.FORMAT,)

#: Tried only when no toolchain claims the file.
LAST_RESORTS: tuple[Format, ...] = ()
