"""The clock that the NPU ran at: as eval_perf prints it, or as the table gives it away.

NPU Current Frequency List:
    - 900000000
"""

import re
from bisect import bisect
from dataclasses import replace

import polars as pl

from ...format import Origin, Part
from ...input import Document

#: The runtime then works MacUsage out for a clock that it has only assumed.
_ASSUMED = "Failed to get NPU freq"
_MIN_LAYERS, _MIN_USAGE_PCT, _MIN_TIME_US = 3, 1, 20
_MAX_SPREAD = 1.03


def with_clocks(parts: list[Part], log: Document) -> list[Part]:
    printed = _printed(log)
    is_assumed = log.has(_ASSUMED)
    described: list[Part] = []
    rate = None
    for part in parts:
        before = bisect(printed, (part.layers["line"][0], 0))
        facts: dict[str, float] = {"clock_mhz": printed[before - 1][1] / 1e6} if before else {}
        # One look at a process's first run is enough, and a log can have thousands.
        if part.origin is Origin.NEW_INVOCATION or part.name:
            rate = None if is_assumed else _peak_gmacs_per_core(part)
        facts |= {"peak_gmacs_per_core": rate} if rate else {}
        described.append(replace(part, facts={**part.facts, **facts}) if facts else part)
    return described


def _printed(log: Document) -> list[tuple[int, int]]:
    """The line of each statement, and its hertz."""
    found: list[tuple[int, int]] = []
    for at in log.positions("NPU Current Frequency List"):
        for line, text in log.frame["line", "text"][at + 1 : at + 2].rows():
            if match := re.fullmatch(r"\s*- ([1-9][0-9]{7,9})\s*", text):
                found.append((line, int(match[1])))
    return found


def _peak_gmacs_per_core(part: Part) -> float | None:
    """A layer's MACs, over its time and its share of the multipliers, are the peak rate."""
    if not (part.has("mac_usage_pct") and part.has("macs")):
        return None
    usage, time_us = pl.col("mac_usage_pct"), pl.col("time_us")
    cores = pl.col("mac_usage").str.count_matches(r"[1-9][0-9.]*")
    # A value of 16 bits takes two multipliers.
    width = pl.when(pl.col("dtype").str.contains("16")).then(2).otherwise(1)
    is_rated = (pl.col("macs") > 0) & (usage >= _MIN_USAGE_PCT) & (time_us >= _MIN_TIME_US)
    rate = pl.col("macs") * width / (time_us * usage * cores * 10)
    rates = part.layers.select(rate.filter(is_rated)).to_series()
    if len(rates) < _MIN_LAYERS:
        return None
    low, middle, high = (rates.quantile(share) or 0 for share in (0.25, 0.5, 0.75))
    return round(middle) if 0 < high <= _MAX_SPREAD * low else None
