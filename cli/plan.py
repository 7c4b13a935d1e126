"""The `plan` commands."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .printer import Printer
from .sources import Loading, by_statistic, on_target, one_profile, open_one, open_whole

if TYPE_CHECKING:
    from rich.text import Text

    from ..analysis.plans import Plan, Step
    from ..model import Profile
    from ..model.chip import Target

_STEP_OPTIONS = ("remove", "scale", "like")


@click.group()
def plan() -> None:
    """Say what to change, in a form that can be pasted."""


def _plan_options(command: Callable[..., int]) -> Callable[..., int]:
    adders = (options.ascii_only, options.loading, options.target, options.output, options.as_json)
    for add in adders:
        command = add(command)
    return options.files(command)


class _Job:
    """The one profile in a command's files, and the way to print its plan."""

    def __init__(
        self,
        files: Sequence[str],
        how: Loading,
        as_json: bool,
        output: str | None,
        ascii_only: bool,
        target: "Target | None",
        pick: Callable[[list["Profile"]], "Profile"] = one_profile,
    ) -> None:
        from ..analysis.pooling import as_one_side

        loaded = open_whole(files, how)
        self.profiles, self.paths = on_target(as_one_side(loaded.profiles), target), loaded.paths
        self.profile = pick(self.profiles)
        self.how = how
        self.printer = Printer(output, self.paths, ascii_only)
        self.wants_json = as_json or self.printer.form("table") == "json"

    def print(self, result: "Plan", lead: Sequence["Text"] = ()) -> int:
        from ..views.pages.plans import plan_json, plan_page
        from ..views.pages.plans.parts import escaped

        printer = replace(self.printer, inputs=self.paths)
        if self.wants_json:
            printer.write(plan_json(self.profile, result))
        else:
            page = plan_page(self.profile, result, printer.width(100))
            printer.write(
                [*lead, *((escaped(row) if printer.is_ascii else row).text for row in page)]
            )
        return 0


@plan.command()
@_plan_options
def cut(**arguments: Any) -> int:
    """Where to end or start the model, so that fallbacks go away."""
    job = _Job(**arguments)
    from ..analysis.plans import plan_cut

    return job.print(plan_cut(job.profile))


@plan.command()
@_plan_options
def precision(**arguments: Any) -> int:
    """Why accuracy is lost, and what to keep in higher precision."""
    job = _Job(**arguments)
    from ..analysis.plans import plan_precision

    return job.print(plan_precision(job.profile))


@plan.command()
@click.option(
    "--max-ram",
    "--ram",
    "ram",
    metavar="SIZE",
    help="For the arena and the runtime, such as 40KiB.",
)
@click.option("--arena", metavar="SIZE", help="For the arena alone.")
@click.option(
    "--max-flash", "--flash", "flash", metavar="SIZE", help="For the model and the runtime."
)
@click.option(
    "--write", metavar="FILE", help="Write the .tflite model with the best order and offsets."
)
@_plan_options
def fit(
    ram: str | None,
    arena: str | None,
    flash: str | None,
    write: str | None,
    target: "Target | None",
    **arguments: Any,
) -> int:
    """Whether the model fits a chip or a budget, and the changes that help.

    Without either, it takes the chip that the report names. With two Vela builds of one model, it
    says what the smaller one costs.
    """
    if ram is not None and arena is not None:
        raise click.UsageError("Give --max-ram or --arena, and not both.")
    if (
        write
        and arguments["output"]
        and Path(write).resolve() == Path(arguments["output"]).resolve()
    ):
        raise click.UsageError("--write and --output need two different files.")
    from ..model.chip import NO_TARGET
    from ..model.units import parse_size

    ram_bytes, arena_bytes, flash_bytes = (
        None if text is None else parse_size(text) for text in (ram, arena, flash)
    )
    if ram_bytes or flash_bytes:
        target = (target or NO_TARGET).with_budgets(ram_bytes, flash_bytes)
    job = _Job(**arguments, target=target, pick=_largest_build)
    from ..analysis.plans import plan_fit

    result = plan_fit(job.profile, job.profiles, arena_bytes)
    if write is not None:
        from ..analysis.plans.fit import as_written
        from .shrinking import write_smaller_model

        write_smaller_model(job.profile, Path(write), job.paths)
        if not job.wants_json:
            return _print_written(job, write, target, arena_bytes)
        result = as_written(result, job.profile, write)
    return job.print(result)


def _print_written(job: _Job, path: str, target: "Target | None", arena_bytes: int | None) -> int:
    """One page is about one model, and this is the one to use."""
    from ..analysis.plans import plan_fit
    from ..views.pages.plans.fit import written_lines

    lead = written_lines(job.profile, path, job.printer.width(100))
    (job.profile,) = on_target([open_one([path], Loading())[0]], target)
    return job.print(plan_fit(job.profile, [], arena_bytes), lead)


def _largest_build(profiles: list["Profile"]) -> "Profile":
    from ..analysis.memory import arena_bytes
    from ..analysis.plans.fit_changes import is_other_build

    first, *others = profiles
    if first.traits.less_ram_option and all(is_other_build(first, one) for one in others):
        return max(profiles, key=arena_bytes)
    return one_profile(profiles)


class _OrderedSteps(click.Command):
    """Click groups the values by option, but steps count in the order in which they are given."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        ctx.meta["steps"] = [one.name for one in given if one.name in _STEP_OPTIONS]
        return super().parse_args(ctx, args)


@plan.command(cls=_OrderedSteps)
@click.option("--max-latency", "--target", "goal", metavar="TIME", help="Such as 20ms or 30fps.")
@click.option("--remove", multiple=True, metavar="FILTER", help="Remove these layers.")
@click.option(
    "--scale", multiple=True, nargs=2, metavar="FILTER FACTOR", help="Multiply their times."
)
@click.option(
    "--like",
    multiple=True,
    nargs=2,
    metavar="FILTER PROFILE",
    help="Give them the times of layers of the same shapes in another report.",
)
@options.statistic
@_plan_options
def speed(goal: str | None, statistic: str, **arguments: Any) -> int:
    """Estimate the time after removing or speeding up layers.

    The steps count in the order given. With the runs of a float and a quantized model, it says
    which operators to leave in float.
    """
    values = {action: iter(arguments.pop(action)) for action in _STEP_OPTIONS}
    job = _Job(**arguments, pick=_quantized_one)
    (job.profile,) = by_statistic([job.profile], statistic)
    from ..analysis.plans import plan_speed
    from ..model.units import parse_frame_time

    actions: list[str] = click.get_current_context().meta["steps"]
    steps = [_step(job, action, next(values[action])) for action in actions]
    target_us = None if goal is None else parse_frame_time(goal)
    return job.print(plan_speed(job.profile, steps, target_us, job.profiles))


def _quantized_one(profiles: list["Profile"]) -> "Profile":
    from ..analysis.plans.integer_ops import is_quantized

    quantized = list(filter(is_quantized, profiles))
    return quantized[0] if len(profiles) == 2 and len(quantized) == 1 else one_profile(profiles)


def _step(job: _Job, action: str, value: Any) -> "Step":
    from ..analysis.plans import Step
    from ..model.units import parse_factor
    from ..views.tables.layers import layers_table
    from ..views.tables.suggestions import matching_layers

    query: str = value if action == "remove" else value[0]
    layers = matching_layers(layers_table(job.profile), query)
    if action == "remove":
        return Step("remove", query, layers)
    if action == "scale":
        return Step("scale", query, layers, factor=parse_factor(value[1]))
    return Step("like", query, layers, other=_other_profile(job, value[1]))


def _other_profile(job: _Job, source: str) -> "Profile":
    """A report, or the name of another profile in the same file."""
    from ..analysis.view import view_of
    from ..model import UsageError

    if "::" not in source and not Path(source).exists():
        source = f"{job.profile.source}::{source}"
    other, paths = open_one([source], job.how._replace(model=None))
    job.paths += paths
    (other,) = by_statistic([other], view_of(job.profile).statistic)
    if not other.has("time_us"):
        raise UsageError(f"{other.source}: has no layer times")
    is_same = other.layers["name", "time_us"].equals(job.profile.layers["name", "time_us"])
    return job.profile if is_same else other
