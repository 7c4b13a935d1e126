"""edgetui reads the per-layer reports of edge-AI toolchains.

The names here load on first use, so that `edgetui --help` imports neither polars nor Textual.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .parsers import load
    from .views.writers.files import save_profiles as save

    __version__: str

__all__ = ["__version__", "load", "save"]


def __getattr__(name: str) -> object:
    if name == "load":
        from .parsers import load

        return load
    if name == "save":
        from .views.writers.files import save_profiles

        return save_profiles
    if name == "__version__":
        from importlib.metadata import version

        return version("edgetui")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
