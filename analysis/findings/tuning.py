"""The rule on the trials of a toolchain's own accuracy tuning."""

import polars as pl

from ...model import Profile
from ...model.units import counted, short
from ..accuracy import (
    trial_table,
)
from .finding import Finding, indexes
from .rules import rule


@rule(
    title="No tuning trial helps",
    subject="accuracy",
    rank=90,
    fires_when="the tool's trials miss its target, or all are slower than the baseline",
    severity="problem",
    misleads_when="the baseline ran under other conditions, or size matters more than speed",
    caused_by=("slower-kernel",),
)
def tuning_dead_end(profile: Profile) -> Finding | None:
    if profile.tuning is None or not profile.tuning.trials:
        return None
    trials = trial_table(profile.tuning)
    fastest: float | None = trials.select(pl.col("latency_ratio").min()).item()
    closest: float | None = trials.select(pl.col("loss_pct").min()).item()
    faults: list[str] = []
    if profile.tuning.target_met is False:
        loss = "" if closest is None else f" (the best loses {short(closest, 'percent')})"
        faults.append(f"none meets the accuracy target{loss}")
    if fastest is not None and fastest > 1:
        slower = f"{fastest:.1f} times as long as" if fastest >= 1.1 else "longer than"
        faults.append(f"even the fastest takes {slower} the baseline")
    if not faults:
        return None
    blamed = profile.layers.clear()
    if profile.has("accuracy_drop_pct"):
        blamed = profile.layers.filter(pl.col("accuracy_drop_pct") > 0)
    return Finding(
        "problem",
        f"Of {counted(trials.height, 'tuning trial')}, {', and '.join(faults)}.",
        indexes(blamed),
        "More trials of the same kind are unlikely to help. Keep the float model, or try "
        "quantization-aware training.",
        ranked_by="accuracy_drop_pct" if blamed.height else None,
    )
