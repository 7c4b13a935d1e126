"""Arguments and exit codes.

Nothing here imports polars or Textual until a command needs them, so `--help` is instant.
"""

from .run import main

__all__ = ["main"]
