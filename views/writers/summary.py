"""One profile of `summary --json`."""

from dataclasses import asdict

from ...analysis import findings, timelines, totals
from ...analysis.fit import fit_of
from ...analysis.peak import clock_hz, peak_pct
from ...analysis.view import ranking_measure, view_of
from ...model import LATENCY_STATISTICS, Profile
from ..tables.totals import estimated_totals


def _model(profile: Profile) -> dict[str, object] | None:
    if profile.model is None:
        return None
    return {
        "source": profile.model.network.source,
        "nodes": len(profile.model.network.nodes),
        "matched_pct": profile.model.matched_pct,
        "checked_by": profile.model.checked_by,
    }


def _chip(profile: Profile) -> dict[str, object] | None:
    fit = fit_of(profile)
    return fit and {
        "name": fit.chip.name,
        "fits": fit.fits,
        "clock_hz": clock_hz(profile),
        "peak_pct": peak_pct(profile),
    }


def summary(profile: Profile) -> dict[str, object]:
    peaks = {timeline.pool.name: timeline.peak_bytes for timeline in timelines(profile)}
    return {
        "name": profile.name,
        "format": profile.format,
        "source": profile.source,
        "runs": profile.runs,
        "phase": profile.phase,
        "stat": view_of(profile).statistic,
        "measure": ranking_measure(profile),
        **asdict(totals(profile)),
        "busy_us": profile.busy_us,
        "left_out": [asdict(entry) for entry in profile.left_out],
        "latencies": {name: profile.latencies.get(name) for name in LATENCY_STATISTICS}
        if profile.latencies
        else None,
        "estimates": estimated_totals(profile),
        "derived": sorted(profile.traits.derived),
        "partial": profile.partial,
        "model": _model(profile),
        "chip": _chip(profile),
        "files": [asdict(share) for share in profile.provenance.files],
        "facts": dict(profile.facts),
        "ram": dict(profile.ram),
        "flash": dict(profile.flash),
        "outputs": [asdict(output) for output in profile.outputs],
        "invalid_outputs": list(profile.invalid_outputs),
        "pools": [
            {
                "name": pool.name,
                "kind": pool.kind,
                "on_chip": pool.on_chip,
                "capacity_bytes": pool.capacity_bytes,
                "used_bytes": pool.used_bytes,
                "peak_live_bytes": peaks.get(pool.name),
            }
            for pool in profile.pools
        ],
        "findings": [
            {
                key: getattr(finding, key)
                for key in ("id", "severity", "message", "layers", "advice")
            }
            for finding in findings(profile)
        ],
        "warnings": list(profile.warnings),
    }
