"""Names that differ only in the number of a block: `/blocks.3/attn` is one of `/blocks.*/attn`."""

import polars as pl

from ..model.parallel import with_row_wise_column

MIN_REPEATS = 3
#: The Overview looks for repeats among at most this many layers. More would delay the first screen.
MAX_FOLDED = 20_000
#: What equal layers of different blocks have in common.
EQUALS = ("_pattern", "op", "input_shapes", "output_shapes")
#: A number without a separator, as in `layer7`, counts blocks only if it takes this many values.
#: Otherwise `fc1` and `fc2` would be one.
_MIN_NUMBERS_OF_A_WORD = 4
#: Where there are no shapes, layers are equal only if their costs are within this factor,
#: or too small to tell.
_EQUAL_COST_FACTOR, _SMALL_SHARE = 4, 0.01
#: In other networks, a few layers are equal by chance.
_REPEATED_SHARE = 0.6


def folded_names(names: pl.Series) -> pl.Series:
    """A `*` for each number, but for one at the end: that counts the layers inside a block."""
    frame, name = names.to_frame("name"), pl.col("name")
    found = with_row_wise_column(frame, name.str.extract_all("[A-Za-z]+[0-9]+[./_]"))["name"]
    words = found.explode().drop_nulls().unique().str.head(-1).unique()
    stems = words.str.replace("[0-9]+$", "").alias("stem").value_counts()
    counting = "|".join(stems.filter(pl.col("count") >= _MIN_NUMBERS_OF_A_WORD)["stem"])
    if counting:
        name = name.str.replace_all(f"(^|[^A-Za-z])({counting})[0-9]+([./_])", "${1}${2}*${3}")
    # Two numbers in a row share a separator, so one pass leaves every second.
    for _ in range(2):
        name = name.str.replace_all("([./_])[0-9]+([./_])", "${1}*${2}")
    return with_row_wise_column(frame, name)["name"].alias(names.name)


def folded_modules(modules: pl.Series) -> pl.Series:
    return folded_names(modules.to_frame().select(pl.first() + "/").to_series()).str.head(-1)


def with_patterns(layers: pl.DataFrame, cost: str | None = None) -> pl.DataFrame:
    """Add `_pattern` to the layers that have equals in other blocks, if most of these do."""
    repeats = pl.col("name").n_unique().over(EQUALS) >= MIN_REPEATS
    if cost:
        is_alike = pl.col(cost).max() <= _EQUAL_COST_FACTOR * pl.col(cost).min()
        is_small = pl.col(cost).max().over(EQUALS) <= _SMALL_SHARE * pl.col(cost).sum()
        repeats &= pl.col("output_shapes").is_not_null() | (
            is_alike.over(EQUALS) | is_small
        ).fill_null(True)
    layers = layers.with_columns(_pattern=folded_names(layers["name"]))
    return layers.with_columns(pl.when(repeats, repeats.mean() >= _REPEATED_SHARE).then("_pattern"))


def repeated_patterns(layers: pl.DataFrame, cost: str | None = None) -> dict[str, int]:
    """How often each pattern stands among these layers; nothing unless most of them repeat."""
    if layers.height < MIN_REPEATS:
        return {}
    repeated = with_patterns(layers, cost).drop_nulls("_pattern")
    weight = pl.col(cost).sum() if cost else pl.len()
    found = repeated.group_by("_pattern", maintain_order=True).agg(pl.len(), weight=weight)
    return dict(
        found.sort("weight", descending=True, maintain_order=True)["_pattern", "len"].rows()
    )
