"""The views of a memory plan: pools, their steps, and buffers."""

from dataclasses import replace

import polars as pl

from ...analysis import Timeline, timelines
from ...analysis.cache import per_profile
from ...analysis.memory import step_numbers, step_word, steps
from ...model import BUFFER_SCHEMA, COLUMNS, DTYPES, Column, Profile
from .table import Sort, Table, by_name

BUFFER_COLUMNS = by_name(
    Column("buffer", "#", "id", "Position in the report, from 1."),
    Column("name", "Buffer", "text", "Name in the report."),
    Column("kind", "Kind", "text", "activation, scratch, input, output or weight."),
    Column("pool", "Pool", "text", "The pool in which the buffer starts."),
    Column(
        "offset_bytes", "Offset", "id", "Where in that pool it starts; on screen in hexadecimal."
    ),
    Column("size_bytes", "Size", "bytes", "Its size; buffers can share bytes on purpose."),
    Column("shape", "Shape", "text", "Shape of the tensor."),
    Column("dtype", "Type", "text", "Data type of the tensor."),
    Column("first_epoch", "First epoch", "id", "First epoch in which it is live."),
    Column("last_epoch", "Last epoch", "id", "Last epoch in which it is live."),
    Column("producer", "Producer", "text", "The layer that writes it."),
    Column("last_consumer", "Last reader", "text", "The last layer that reads it."),
    Column("producer_index", "Producer #", "id", "Index of the layer that writes it."),
    Column("consumer_indexes", "Readers #", "text", "Index of each layer that reads it."),
    Column(
        "logical_bytes", "Values", "bytes", "What its values need, without the layout's padding."
    ),
    Column("first_layer", "Layers", "id", "The layers during which it is live, by their index."),
)


def memory_table(profile: Profile) -> Table:
    """One row per pool and step."""
    columns = by_name(
        Column("pool", "Pool", "text", "The pool."),
        COLUMNS["epoch"],
        Column("layer", "Layer", "text", "The layer that runs at this step."),
        Column("live_bytes", "Live", "bytes", "Bytes that live buffers hold; shared ones once."),
        replace(COLUMNS["index"], meaning="Index of that layer."),
    )
    at = steps(profile).rename({"name": "layer"})
    empty = at.clear().with_columns(pool=pl.lit(""), live_bytes=pl.lit(0, pl.Int64))
    frames = [
        at.with_columns(
            pool=pl.lit(t.pool.name), live_bytes=pl.Series(t.live_bytes, dtype=pl.Int64)
        )
        for t in timelines(profile)
    ]
    return Table(
        "memory",
        pl.concat([empty, *frames]),
        columns,
        lead=("pool", "epoch", "layer", "live_bytes"),
        names=("layer",),
        noun="step",
        bar=("live_bytes", "live_bytes"),
    )


@per_profile
def buffers_table(profile: Profile) -> Table:
    buffers = pl.DataFrame(schema=BUFFER_SCHEMA) if profile.buffers is None else profile.buffers

    def name_of(index: pl.Expr) -> pl.Expr:
        layers = profile.layers
        return index.replace_strict(layers["index"], layers["name"], default=None)

    frame = buffers.with_columns(
        buffer=pl.int_range(1, pl.len() + 1),
        producer=name_of(pl.col("producer")),
        last_consumer=name_of(pl.col("consumers").list.max()),
        producer_index="producer",
        consumer_indexes=pl.col("consumers").cast(pl.List(pl.String)).list.join(" "),
    )
    lead = ("name", "size_bytes", "offset_bytes", "shape", "dtype")
    more = (life_column(profile).name, "producer", "last_consumer")
    if frame["logical_bytes"].count():
        # Where a layout pads, the shape explains the size, and needs the room.
        lead, more = ("name", "size_bytes", "logical_bytes", "shape"), (*lead[2:], *more)
    else:
        lead, more = lead + more, ()
    return Table(
        "buffers",
        _with_lives(frame, profile),
        BUFFER_COLUMNS | by_name(life_column(profile)),
        lead=lead,
        more=(*more, "pool", "kind"),
        names=("name",),
        noun="buffer",
        sort=Sort("size_bytes", descending=True),
        lists=("consumer_indexes",),
    )


def life_column(profile: Profile) -> Column:
    """The column that says when a buffer is live, in the numbers that the charts use."""
    if step_word(profile) == "epoch":
        meaning = "The epochs in which it is live."
        return replace(BUFFER_COLUMNS["first_epoch"], label="Epochs", meaning=meaning)
    return BUFFER_COLUMNS["first_layer"]


def _with_lives(buffers: pl.DataFrame, profile: Profile) -> pl.DataFrame:
    at = steps(profile)
    first = pl.lit(at["epoch"]).search_sorted(pl.col("first_epoch"), "left").cast(pl.Int64)
    last = pl.lit(at["epoch"]).search_sorted(pl.col("last_epoch"), "right").cast(pl.Int64) - 1
    is_live = (
        pl.col("first_epoch").is_not_null() & pl.col("last_epoch").is_not_null() & (first <= last)
    )

    def at_step(step: pl.Expr, numbers: pl.Series) -> pl.Expr:
        return pl.lit(numbers).gather(pl.when(is_live).then(step)).cast(pl.Int64)

    start, end = (at_step(step, step_numbers(profile)) for step in (first, last))
    life = (
        pl.when(start == end).then(start.cast(pl.String)).otherwise(pl.format("{}-{}", start, end))
    )
    return buffers.with_columns(
        life.alias(f"_show_{life_column(profile).name}"), first_layer=at_step(first, at["index"])
    )


def pool_buffers_table(profile: Profile, timeline: Timeline) -> Table:
    """The buffers with bytes in one pool, with the steps at which each is live."""
    table = buffers_table(profile)
    spans = timeline.blocks.select("buffer", _first_step="first_step", _last_step="last_step")
    frame = table.frame.join(spans.unique("buffer"), "buffer", maintain_order="left")
    is_remarkable = pl.col("kind").is_in(["input", "output", "scratch"])
    says_kind = pl.col("name").str.to_lowercase().str.contains(pl.col("kind"), literal=True)
    named = pl.when(is_remarkable & ~says_kind).then(pl.format("{} ({})", "name", "kind"))
    # A buffer can start in the bank before, and then its offset needs the pool's name.
    pool = ("pool",) if (frame["pool"] != timeline.pool.name).any() else ()
    padding = ("logical_bytes",) if frame["logical_bytes"].count() else ()
    life, count = life_column(profile).name, len(timeline.live_bytes)
    return replace(
        table,
        frame=frame.with_columns(
            _show_name=named,
            _life_start=pl.col("_first_step") / count,
            _life_stop=(pl.col("_last_step") + 1) / count,
        ),
        lead=("name", "size_bytes", *padding, *pool, *(() if padding else ["offset_bytes"]), life),
        more=("offset_bytes", "shape", "dtype", "producer", "last_consumer"),
        order=(
            "name",
            "size_bytes",
            *padding,
            *pool,
            "offset_bytes",
            life,
            "shape",
            "dtype",
            "producer",
            "last_consumer",
        ),
        bar=("_life_stop", life),
        bar_start="_life_start",
    )


def pools_table(profile: Profile) -> Table:
    columns = by_name(
        Column("pool", "Pool", "text", "Name of the pool."),
        Column("kind", "Kind", "text", "ram, flash, or io for RAM that the application provides."),
        Column("place", "Place", "text", "On or off the chip."),
        Column("used_bytes", "Used", "bytes", "High-water mark, holes included."),
        Column("peak_live_bytes", "Peak live", "bytes", "Most bytes in use at one step."),
        Column("capacity_bytes", "Capacity", "bytes", "Size of the pool."),
        Column("full_pct", "Full", "percent", "Used size over capacity."),
        Column("buffers", "Buffers", "count", "Buffers with bytes in the pool."),
    )
    places = {True: "on chip", False: "off chip", None: None}
    rows = [
        (
            *(t.pool.name, t.pool.kind, places[t.pool.on_chip], t.pool.used_bytes, t.peak_bytes),
            t.pool.capacity_bytes,
            t.pool.used_bytes * 100 / t.pool.capacity_bytes if t.pool.capacity_bytes else None,
            t.blocks.height,
        )
        for t in timelines(profile)
    ]
    schema = {name: DTYPES[column.kind] for name, column in columns.items()}
    return Table(
        "pools",
        pl.DataFrame(rows, schema=schema, orient="row"),
        columns,
        lead=tuple(columns)[:-1],
        more=("buffers",),
        names=("pool",),
        noun="pool",
        exact_bytes=profile.traits.exact_bytes,
    )
