"""What a rule returns, and the phrases that rules share."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import polars as pl

from ...model import Profile
from ...model.names import in_a_sentence
from ...model.units import short, with_unit
from ..patterns import repeated_patterns
from ..totals import operators

Severity = Literal["problem", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("problem", "warning", "note")
MOVING_FAMILIES = ("layout", "convert")


@dataclass(frozen=True)
class Finding:
    severity: Severity
    #: One sentence with what was observed.
    message: str
    #: The `index` of each layer behind it.
    layers: tuple[int, ...] = ()
    #: What to try. A vendor's advice, where the profile has some, replaces the rule's own.
    advice: str = ""
    #: The column that tells most about those layers, if it is not their cost.
    ranked_by: str | None = None
    #: Set where the evidence calls for other advice than usual. A vendor's key is then `id/case`.
    case: str = ""
    #: Its rule sets this.
    id: str = ""

    @cached_property
    def is_behind(self) -> pl.Expr:
        """Whether a row is one of its layers."""
        return pl.col("index").is_in(pl.lit(pl.Series(self.layers, dtype=pl.Int64)).implode())


def indexes(layers: pl.DataFrame) -> tuple[int, ...]:
    """The layers behind some rows, which may be those of a joined accuracy table."""
    return tuple(
        layers.get_column("layer_index", default=layers["index"])
        .drop_nulls()
        .unique(maintain_order=True)
        .to_list()
    )


def measure_of_speed(profile: Profile) -> str | None:
    """The cost column, if it is time or cycles of the work itself, and no rows are missing."""
    is_whole = not (profile.partial or profile.traits.times_only_scheduling)
    return profile.cost if profile.cost_is_speed and is_whole else None


def cost_text(profile: Profile, column: str, value: float) -> str:
    """`9.43 ms`, or `an estimated 1.20 M cycles`."""
    text = with_unit(short(value, profile.columns[column].kind), profile.columns[column])
    return f"an estimated {text}" if column in profile.traits.estimates else text


def top_ops(layers: pl.DataFrame, cost: str | None) -> str:
    """The ops that matter most among some layers, in brackets after a space; or nothing."""
    amounts = layers.select("op", amount=pl.col(cost) if cost else operators(layers))
    weights: dict[str, float] = dict(amounts.drop_nulls("op").group_by("op").sum().iter_rows())
    ops = sorted(weights, key=lambda op: (-weights[op], op))
    if len(ops) > 3:
        return f" ({', '.join(ops[:2])} and {len(ops) - 2} more)"
    unnamed = " and others" if layers["op"].null_count() else ""
    return f" ({', '.join(ops)}{unnamed})" if ops else ""


def patterns_text(layers: pl.DataFrame, cost: str | None = None) -> str:
    """`/blocks.*/attn/Softmax in 12 blocks`, if most of these layers repeat; or nothing."""
    patterns = repeated_patterns(layers, cost)
    if not patterns:
        return ""
    names = [in_a_sentence(name) for name in list(patterns)[:2]]
    names += [f"{len(patterns) - 2} more"] if len(patterns) > 2 else []
    counts = set(patterns.values())
    return f"{listed(names)}, in {'up to ' if len(counts) > 1 else ''}{max(counts)} blocks"


def listed(items: Sequence[object]) -> str:
    """`7, 9 and 6`."""
    words = list(map(str, items))
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def layer_name(row: dict[str, object], max_chars: int = 60) -> str:
    name = str(row.get("scope") or row["name"])
    number = row.get("layer_index", row["index"])
    if number is None:
        return name[:max_chars]
    return f"layer {number}" + (f" ({name})" if 0 < len(name) <= max_chars else "")
