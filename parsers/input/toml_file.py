"""Read a small TOML file that a user wrote."""

import sys
from pathlib import Path
from typing import Any

from ...model import InputError
from ...model.errors import cause_of

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_MAX_BYTES = 1 << 20


def read_toml(path: Path, what: str) -> dict[str, Any]:
    """Raises InputError."""
    try:
        with path.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise InputError(f"is too large for {what}", str(path))
        return tomllib.loads(data.decode("utf-8-sig"))
    except OSError as error:
        raise InputError(cause_of(error), str(path)) from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"is not TOML: {error}", str(path)) from error
