"""Cosine, SQNR and noise on one scale, and back in the unit that the tool printed.

The scale is the cosine. For an error that does not follow the signal, cosine = 1 / sqrt(1 + noise),
and noise = 10 ** (-dB / 10).
"""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import polars as pl

from ..model import COLUMNS, Column, Profile
from ..model.columns import Error
from ..model.units import cosine_text, with_unit

_LOWEST_COSINE = 1e-4


class Scale(NamedTuple):
    column: Column

    @property
    def as_cosine(self) -> pl.Expr:
        value = pl.col(self.column.name)
        if self.column.scale == "cosine":
            return value
        noise = value / 100 if self.column.scale == "noise_pct" else 10 ** (-value / 10)
        return 1 / (1 + noise).sqrt()

    @property
    def noun(self) -> str:
        return {"cosine": "cosine", "sqnr_db": "SQNR", "noise_pct": "noise"}[self.column.scale]

    @property
    def worsens(self) -> str:
        return "falls" if self.column.better == "higher" else "rises"

    @property
    def worse_than(self) -> str:
        return "under" if self.column.better == "higher" else "over"

    def as_printed(self, row: Mapping[str, Any]) -> str:
        value = row[self.column.name]
        if self.column.scale == "cosine":
            return with_unit(cosine_text(value), self.column)
        spec = {"sqnr_db": ".1f", "noise_pct": ".3g"}[self.column.scale]
        return with_unit(format(value, spec if abs(value) < 100 else ",.0f"), self.column)

    def text(self, cosine: float, spec: str = "") -> str:
        """A cosine in this column's unit. `spec` is another format for a real cosine."""
        if self.column.scale == "cosine":
            return format(cosine, spec) if spec else cosine_text(cosine)
        noise = max(1 / max(cosine, _LOWEST_COSINE) ** 2 - 1, 1e-15)
        if self.column.scale == "noise_pct":
            return f"{noise * 100:.3g}%" if noise < 1 else f"{noise * 100:,.0f}%"
        return f"{-10 * math.log10(noise):.1f} dB"


def scale_of(profile: Profile, error: Error) -> Scale | None:
    """The first column of this error that the profile has. The common columns come first."""
    columns = (*COLUMNS.values(), *profile.extra_columns)
    return next((Scale(c) for c in columns if c.error == error and profile.has(c.name)), None)


def noise_of(cosine: pl.Expr) -> pl.Expr:
    """Noise over signal. Unlike cosines, the noises of several layers add up."""
    return 1 / cosine.clip(_LOWEST_COSINE, 1) ** 2 - 1
