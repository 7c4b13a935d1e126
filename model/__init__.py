"""What a profile is."""

from .columns import (
    COLUMNS,
    COST_COLUMNS,
    DERIVED,
    DTYPES,
    LAYER_COLUMNS,
    RECORD,
    ROLES,
    SCHEMA_VERSION,
    Column,
    Kind,
    kind_of,
)
from .errors import (
    EdgetuiError,
    InputError,
    NoLayersError,
    OutputError,
    UnknownFormatError,
    UsageError,
)
from .families import FAMILIES, op_family
from .layers import build_layers, shapes_text
from .memory import BUFFER_KINDS, BUFFER_SCHEMA, Pool
from .profile import OutputCosine, Profile, Traits, Trial, Tuning

__all__ = [
    "BUFFER_KINDS",
    "BUFFER_SCHEMA",
    "COLUMNS",
    "COST_COLUMNS",
    "DERIVED",
    "DTYPES",
    "FAMILIES",
    "LAYER_COLUMNS",
    "RECORD",
    "ROLES",
    "SCHEMA_VERSION",
    "Column",
    "EdgetuiError",
    "InputError",
    "Kind",
    "NoLayersError",
    "OutputCosine",
    "OutputError",
    "Pool",
    "Profile",
    "Traits",
    "Trial",
    "Tuning",
    "UnknownFormatError",
    "UsageError",
    "build_layers",
    "kind_of",
    "op_family",
    "shapes_text",
]
