"""The budget on the latency. A statistic is of whole runs, and never a sum over the layers."""

from ...model import STATISTICS, Profile
from ...model.units import counted, exact
from ..runs import has_statistic, with_statistic
from ..spread import run_statistics, run_times_us
from .verdict import Verdict, cost_column, speed_figure, status_of, unanswered, worst_layers

_BUDGET = "max-latency"


def latency(profile: Profile, limit_us: float, statistic: str = "mean") -> Verdict:
    limit, profile = exact(limit_us, "time"), profile.by_default_cost
    value, figure, incomplete = speed_figure(
        profile, "latency_us" if profile.latency_us else "time_us"
    )
    if value is None:
        return unanswered(_BUDGET, limit, profile, "latency or layer times", "time")
    if statistic != "mean":
        value, figure, is_bound = _statistic(profile, statistic, figure)
        incomplete |= is_bound
    if value is None:
        return Verdict(_BUDGET, "unknown", limit, figure=figure)
    shown = with_statistic(profile, statistic) if statistic in STATISTICS else profile
    blame = worst_layers(shown.layers, cost_column(profile)) if profile.cost else ()
    status = status_of(value > limit_us, incomplete=incomplete)
    return Verdict(_BUDGET, status, limit, exact(value, "time"), figure, blame, value_number=value)


def _statistic(profile: Profile, statistic: str, whole: str) -> tuple[float | None, str, bool]:
    """Its value and description, and whether it can only break a budget. `whole` is a run's."""
    if (value := run_statistics(profile).get(statistic)) is not None:
        count = len(run_times_us(profile))
        runs = f" over {counted(count, 'run')}" if count else ""
        is_too_few = count == 1 and statistic not in ("min", "median")
        return value, f"{statistic} of the {whole}{runs}", is_too_few
    has_layer_figures = statistic in STATISTICS and has_statistic(profile, statistic)
    if statistic == "min" and has_layer_figures:
        return profile.total("time_min_us"), "sum of layer minima, which no run need reach", True
    is_printed = has_layer_figures and profile.sample_count == 1 and profile.latency_us is None
    if statistic == "median" and is_printed:
        return (
            profile.total("time_median_us"),
            "sum of the layer medians that the tool prints",
            False,
        )
    return (
        None,
        f"the report has no {statistic} of whole runs; that needs the time of each run",
        True,
    )
