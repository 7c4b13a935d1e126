"""The table of a profile's layers, and that of the findings about them."""

from dataclasses import replace

import polars as pl

from ...analysis import Finding, findings, ranked_layers
from ...analysis.cache import per_profile
from ...analysis.evidence import evidence
from ...analysis.measures import measures
from ...analysis.view import as_measured, by_means, view_of
from ...model import COLUMNS, STATISTICS, Column, Profile
from .table import Sort, Table, by_name, flag, worst_first

_DERIVED = by_name(
    Column("share_pct", "Share", "percent", "Part of the sum of all layers' cost."),
    Column("rank", "Rank", "id", "Place by cost; 1 is the costliest."),
    Column(
        "cosine_lost", "Lost", "cosine", "Fall in cosine from its worst input, or the row before."
    ),
    Column("cycles_us", "Time", "time", "The cycles at the chip's clock."),
    Column("gmacs_per_s", "GMAC/s", "number", "Billions of multiply-accumulates in a second."),
    Column(
        "lost_us", "Time lost", "time", "Time beyond what it would take at the unit's good rate."
    ),
)
# These say how to read the other columns, so that an export opens again as what it was.
_PROVENANCE = by_name(
    Column("estimates", "Estimates", "text", "Columns that hold estimates, not measurements."),
    Column("run_order", "In order", "flag", "Whether the index follows the order of execution."),
    Column("partial", "Partial", "flag", "Whether the report lacks rows."),
    Column("evidence", "Evidence", "text", "What check needs to know beyond the rows."),
)


def cost_words(profile: Profile) -> str:
    """What a profile's shares are of: `time`, `estimated cycles`."""
    if profile.cost is None:
        return "layer count"
    name = profile.columns[profile.cost].noun
    if view_of(profile).statistic != "mean" and profile.cost == "time_us":
        name = f"{view_of(profile).statistic} {name}"
    return {"~": "estimated ", "^": "derived "}.get(profile.traits.sign(profile.cost), "") + name


def time_column(profile: Profile) -> Column:
    """`time_us`, under the heading of the statistic that it holds."""
    shown = COLUMNS[STATISTICS[view_of(profile).statistic]]
    return replace(COLUMNS["time_us"], label=shown.label, meaning=shown.meaning)


def derived_columns(profile: Profile) -> frozenset[str]:
    """The columns that come from shapes, and those that follow from them."""
    derived = profile.traits.derived | {"cycles_us"}
    return derived | {"gmacs_per_s", "lost_us"} if "macs" in derived else derived


def layer_columns(profile: Profile) -> dict[str, Column]:
    """What each column of `ranked_layers` holds."""
    known = profile.columns | _DERIVED | {"live_bytes": COLUMNS["live_bytes"]}
    return {name: known[name] for name in ranked_layers(profile).columns if name in known}


def name_columns(profile: Profile) -> tuple[str, ...]:
    second = (column.name for column in profile.extra_columns if column.is_second_name)
    return ("name", *filter(profile.has, second))


@per_profile
def layers_table(profile: Profile) -> Table:
    estimates = [name for name in profile.columns if name in profile.traits.estimates]
    evidence_text = str(evidence(profile))
    frame = ranked_layers(profile).with_columns(
        flag(pl.col("fallback")),
        _problem=pl.col("index").is_in(_slow_problems(profile)),
        _quiet=pl.col("role").is_in(["tap", "skipped"]),
        estimates=pl.lit(" ".join(filter(profile.has, estimates)) or None, pl.String),
        run_order=profile.traits.run_order,
        partial=profile.partial,
        evidence=pl.lit(evidence_text),
    )
    if view_of(profile).statistic != "mean":
        # `time_us` is the mean in every table of layers. The statistic has its own column.
        frame = frame.with_columns(as_measured(profile).layers["time_us"])
    names = name_columns(profile)
    if len(names) > 1:
        frame = frame.with_columns(
            _show_name=pl.concat_str(names, separator=" ", ignore_nulls=True)
        )
    columns = layer_columns(profile) | _PROVENANCE
    cost = STATISTICS[view_of(profile).statistic] if profile.cost == "time_us" else profile.cost
    known = measures(profile)
    # A column that says the same in every row is the first to give up its place.
    varied = frame.select(pl.col("unit", "dtype").drop_nulls().n_unique() > 1).row(0, named=True)
    unit, dtype = (("unit",) if varied["unit"] else ()), (("dtype",) if varied["dtype"] else ())
    prominent = [c.name for c in profile.extra_columns if c.prominent and c.name not in names]
    errors = [name for name, column in known.items() if column.error and name in COLUMNS]
    sums = [name for name, column in known.items() if column.over_layers == "sum"]
    costs = [name for name in sums if known[name].cost_rank is not None]
    op = () if frame["op"].equals(frame["name"]) else ("op",)
    count = ("count",) if profile.has("count") else ()
    reason = ("reason",) if count and not cost and profile.has("reason") else ()
    # Weights matter where they fill a microcontroller's flash.
    weights = ("weight_bytes",) if "weights" in profile.flash else ()
    figures = (*count, cost, "share_pct") if cost else (*count, *errors)
    sort = Sort(cost, descending=True, unknown_first=True) if cost else Sort("index")
    bar = (cost, "share_pct") if cost else None
    if (chosen := view_of(profile).measure) and chosen.name != profile.cost:
        figures, sort = (*count, chosen.name), worst_first(chosen)
        bar = (chosen.name, chosen.name) if chosen.better == "lower" else None
    return Table(
        "layers",
        frame,
        columns,
        lead=("index", "name", *op, *unit, *figures, *reason),
        more=(
            *(
                "invalid",
                *(["cycles_us"] if "cycles_us" in columns else []),
                "live_bytes",
                *weights,
                *(name for name in errors if known[name].error == "so_far"),
                "kernel",
                "threshold",
                "subgraph",
            ),
            *("output_shapes", "cores", *dtype, "gmacs_per_s", *prominent, "accuracy_drop_pct"),
            *(*costs, "weight_bytes", "lost_us"),
            *("traffic_bytes", "input_shapes", "time_min_us", "time_median_us", "time_p90_us"),
            *("time_max_us", "unit", "dtype"),
            *("op_family", "reason", *known),
        ),
        names=("name", *reason),
        searched=(*names[1:], *(["source_nodes"] if profile.model else [])),
        noun="layer",
        sort=sort,
        cost=cost,
        bar=bar,
        estimates=profile.traits.estimates,
        derived=derived_columns(profile),
        summed=(*sums, *STATISTICS.values(), "share_pct", "count", "lost_us", "cycles_us"),
        about={"profile": _about(profile, evidence_text)},
    )


def finding_table(profile: Profile, finding: Finding) -> Table:
    """All layers, ranked by the column that tells most about a finding."""
    table, column = layers_table(profile), finding.ranked_by
    if column is None:
        return table
    lead, more = (*table.lead[:3], column), (*table.lead[3:], *table.more)
    sort = worst_first(table.columns[column])
    return replace(table, lead=lead, more=more, sort=sort, bar=(column, column))


def _slow_problems(profile: Profile) -> list[int]:
    """The few layers whose time is a problem."""
    if not (profile.layers["fallback"].any() or profile.has("float_kernel")):
        return []
    found = (one for one in findings(profile) if one.id in ("cpu-fallback", "slower-kernel"))
    return [index for one in found if one.severity == "problem" for index in one.layers]


def _about(profile: Profile, evidence_text: str) -> dict[str, object]:
    return {
        "name": profile.name,
        "format": profile.format,
        "runs": profile.runs,
        "latency_us": by_means(profile).latency_us,
        "estimates": sorted(profile.traits.estimates),
        "sum_is_latency": profile.traits.sum_is_latency,
        "facts": dict(profile.facts),
        "evidence": evidence_text,
    }


def findings_table(*profiles: Profile) -> Table:
    columns = by_name(
        Column("id", "Finding", "text", "The rule that fired."),
        Column("severity", "Severity", "text", "problem, warning or note."),
        Column("message", "Message", "text", "What was observed."),
        Column("layers", "Layers", "text", "The index of each layer behind it."),
        Column("advice", "What to try", "text", "What to try."),
        Column("profile", "Profile", "text", "The profile that it is about."),
    )
    rows = [
        (
            one.id,
            one.severity,
            one.message,
            " ".join(map(str, one.layers)),
            one.advice,
            profile.name,
        )
        for profile in profiles
        for one in findings(profile)
    ]
    return Table(
        "findings",
        pl.DataFrame(rows, schema=dict.fromkeys(columns, pl.String), orient="row"),
        columns,
        lead=(*(["profile"] if len(profiles) > 1 else []), "id", "severity", "message"),
        more=("advice",),
        names=("message", "advice"),
        noun="finding",
        lists=("layers",),
    )
