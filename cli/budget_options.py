"""The budgets of `check`, as flags and as keys of a budget file."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import click

from .options import KERNELS, find_chip

if TYPE_CHECKING:
    from ..model import Kind


class BudgetOption(NamedTuple):
    #: The flag without its dashes, and the field of `Budgets` that it sets.
    name: str
    field: str
    kind: "Kind"
    metavar: str
    help: str
    needs_baseline: bool = False


BUDGETS = (
    BudgetOption(
        "max-latency",
        "max_latency_us",
        "time",
        "TIME",
        "Such as 30ms or 25fps. Without a latency, the layer sum is used.",
    ),
    BudgetOption("max-fallbacks", "max_fallbacks", "id", "N", "Layers that may fall back."),
    BudgetOption(
        "require-unit", "require_unit", "text", "UNIT", "Some layer must run on it, such as NPU."
    ),
    BudgetOption("chip", "chip", "text", "NAME|FILE", "Its RAM and flash, such as stm32f411."),
    BudgetOption(
        "kernels", "kernels", "text", "NAME", "For a .tflite. Default: the chip's, or all."
    ),
    BudgetOption("max-ram", "max_ram_bytes", "bytes", "SIZE", "Such as 64KiB."),
    BudgetOption("max-flash", "max_flash_bytes", "bytes", "SIZE", "Such as 1MiB."),
    BudgetOption(
        "min-cosine", "min_cosine", "cosine", "X", "For every layer and output, such as 0.95."
    ),
    BudgetOption("min-output-cosine", "min_output_cosine", "cosine", "X", "For the outputs alone."),
    BudgetOption("fail-on", "fail_on", "text", "problem|warning", "Fail on findings this severe."),
    BudgetOption(
        "max-regression",
        "max_regression_pct",
        "percent",
        "PERCENT",
        "How much slower than the baseline, such as 5%.",
        True,
    ),
    BudgetOption(
        "max-ram-growth",
        "max_ram_growth_pct",
        "percent",
        "PERCENT",
        "How much more RAM than the baseline.",
        True,
    ),
    BudgetOption(
        "max-flash-growth",
        "max_flash_growth_pct",
        "percent",
        "PERCENT",
        "How much more flash than the baseline.",
        True,
    ),
    BudgetOption(
        "max-new-fallbacks",
        "max_new_fallbacks",
        "id",
        "N",
        "How many more fallbacks than the baseline.",
        True,
    ),
    BudgetOption(
        "max-cosine-drop",
        "max_cosine_drop",
        "cosine",
        "X",
        "How far the worst output's cosine may fall.",
        True,
    ),
)


#: These take any measure. As texts, their keys are `max NAME` and `min NAME`.
BOUNDS = {"max": "maxima", "min": "minima"}


def bound_texts(bound: str, given: Sequence[str]) -> dict[str, str]:
    texts: dict[str, str] = {}
    for name, _, limit in (text.partition("=") for text in given):
        if not (name.strip() and limit.strip()):
            raise click.UsageError(f"--{bound} takes a column and a limit, such as macs=2G.")
        if texts.setdefault(f"{bound} {name.strip()}", limit) != limit:
            raise click.UsageError(f"--{bound} has two limits for {name}.")
    return texts


def budget_flags(command: Callable[..., int]) -> Callable[..., int]:
    for bound, example in (("min", "sqnr_db=20"), ("max", "macs=2G")):
        help = f"For any measure's total, such as {example}."
        add = click.option(
            f"--{bound}", BOUNDS[bound], multiple=True, metavar="COLUMN=N", help=help
        )
        command = add(command)
    for budget in reversed(BUDGETS):
        command = click.option(f"--{budget.name}", metavar=budget.metavar, help=budget.help)(
            command
        )
    return command


def parse_limits(texts: Mapping[str, str]) -> dict[str, Any]:
    """The fields of `Budgets`, from texts by budget name. Raises UsageError for a bad one."""
    limits: dict[str, Any] = {field: {} for field in BOUNDS.values()}
    for key, text in texts.items():
        bound, _, name = key.partition(" ")
        if name:
            limits[BOUNDS[bound]][name] = text
    return limits | {
        one.field: _parse(one, texts[one.name]) for one in BUDGETS if one.name in texts
    }


def needing_baseline(texts: Mapping[str, str]) -> list[str]:
    return [one.name for one in BUDGETS if one.needs_baseline and one.name in texts]


def _parse(budget: BudgetOption, text: str) -> object:
    from ..model import UsageError
    from ..model.units import parse_frame_time, parse_quantity

    if budget.name == "fail-on" and text not in ("problem", "warning"):
        raise UsageError(f'--fail-on takes problem or warning, not "{text}"')
    if budget.name == "chip":
        return find_chip(text)
    if budget.name == "kernels":
        if text.lower() not in KERNELS:
            raise UsageError(f'--kernels takes one of {", ".join(KERNELS)}, not "{text}"')
        return text.lower()
    if budget.kind == "text":
        return text
    if budget.kind == "time" and not text.strip().lower().endswith("s"):
        raise UsageError(f"--{budget.name} needs a unit, such as {text}ms")
    if budget.name == "max-latency" and text.strip().lower().endswith("fps"):
        return parse_frame_time(text)
    if budget.kind != "id":
        return parse_quantity(text, budget.kind)
    if not (text.isascii() and text.isdigit() and len(text) < 10):
        raise UsageError(f'--{budget.name} takes a whole number, not "{text}"')
    return int(text)
