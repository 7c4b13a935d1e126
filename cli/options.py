"""Options that several commands share. A test checks these names against the code behind them."""

import re
from collections.abc import Callable, Sequence
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from ..parsers import FORMAT_NAMES
from .sources import Loading

if TYPE_CHECKING:
    from ..model.chip import Chip, Target

VIEWS = (
    *("layers", "ops", "families", "modules", "kernels", "units", "blocks"),
    *("memory", "buffers", "pools", "accuracy", "trials", "edges", "findings", "profiles"),
    *("history", "module-history"),
)
GROUPINGS = ("layer", "op", "family", "kernel", "module", "unit")
STATISTICS = ("mean", "median", "min", "p90")
#: `check` can also ask for these of whole runs.
RUN_STATISTICS = (*STATISTICS, "p99", "max")

KERNELS = ("reference", "cmsis-nn", "cmsis-nn-helium", "esp-nn")

#: A path, `-` or `PATH::NAME`. The loader reports a missing file, so that the others still open.
SOURCE = click.Path(readable=False)


def _format_names(context: click.Context, parameter: click.Parameter, start: str) -> list[str]:
    return [name for name in FORMAT_NAMES if name.startswith(start)]


files = click.argument("files", nargs=-1, required=True, type=SOURCE, metavar="FILE...")
report_format = click.option(
    "--format",
    "report_format",
    metavar="NAME",
    shell_complete=_format_names,
    help="Skip detection. edgetui formats lists the names.",
)
layouts = click.option(
    "--layout",
    "layouts",
    multiple=True,
    type=SOURCE,
    metavar="FILE",
    help="A TOML file that describes your own format.",
)
score = click.option(
    "--score",
    metavar="TABLE[::HEADING]",
    help="A figure for each build, such as its mAP; ::-HEADING if lower is better.",
)
model = click.option(
    "--model", type=SOURCE, metavar="FILE", help="The report's .onnx or .tflite model."
)
join = click.option(
    "--join/--no-join",
    default=True,
    help="Make one profile of a build's tables, or keep them apart. Default: join.",
)


def _shapes(_: click.Context, __: click.Parameter, texts: Sequence[str]) -> dict[str, list[int]]:
    found: dict[str, list[int]] = {}
    for text in texts:
        name, _equals, sizes = text.rpartition("=")
        if not re.fullmatch(r"[\[(]?[0-9]{1,9}(?: ?[x,] ?[0-9]{1,9})*[\])]?", sizes):
            raise click.BadParameter(f'"{text}" is not like image=1x3x224x224 or batch=1')
        found[name] = list(map(int, re.findall("[0-9]+", sizes)))
    return found


shapes = click.option(
    "--shape",
    "shapes",
    multiple=True,
    callback=_shapes,
    metavar="NAME=SIZES",
    help="For an input or an open dimension: image=1x3x224x224, or batch=1.",
)
SECONDS = click.FloatRange(0, 1e6, min_open=True)
python = click.option(
    "--python", metavar="PATH", help="The Python that has the runtime, if it is not edgetui's."
)
recursive = click.option("-r", "--recursive", is_flag=True, help="Read subfolders too.")


def _hertz(context: click.Context, parameter: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    from ..model import UsageError
    from ..model.units import parse_rate

    try:
        return parse_rate(text)
    except UsageError as error:
        raise click.BadParameter(str(error)) from error


clock = click.option(
    "--clock", metavar="RATE", callback=_hertz, help="Ticks in a second, such as 25MHz."
)


def _headings(
    context: click.Context, parameter: click.Parameter, texts: Sequence[str]
) -> dict[str, str]:
    found: dict[str, str] = {}
    for text in texts:
        column, equals, heading = text.partition("=")
        if not equals or column in found:
            raise click.BadParameter(f'"{text}" is not like time_us=Duration, once for a column')
        found[column] = heading
    return found


headings = click.option(
    "--map",
    "headings",
    multiple=True,
    metavar="COLUMN=HEADING",
    callback=_headings,
    help="Where a plain table has a column, such as time_ms=Duration.",
)
statistic = click.option(
    "--stat",
    "statistic",
    type=click.Choice(STATISTICS),
    default="mean",
    help="Which of each layer's times to use. Noise changes min the least. Default: mean.",
)
measure = click.option(
    "--measure", metavar="COLUMN", help="Rank and add up by this, such as macs. Default: the time."
)
page_form = click.option(
    "--to",
    type=click.Choice(["table", "md", "json"], case_sensitive=False),
    help="Output form; md is one page for a pull request. The ending of -o also chooses it.",
)
ascii_only = click.option("--ascii", "ascii_only", is_flag=True, help="Draw with ASCII only.")
mouse = click.option("--no-mouse", is_flag=True, help="Leave the mouse to the terminal.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
query = click.option(
    "--filter", "query", default="", metavar="EXPR", help="Keep matching rows: 'op:conv time>1ms'."
)
sort = click.option("--sort", metavar="[-]COLUMN", help="Sort by a column; with -, descending.")
output = click.option(
    "-o",
    "--output",
    type=click.Path(readable=False),
    metavar="PATH",
    help="Write to a file, whole or not at all.",
)
to = click.option(
    "--to",
    type=click.Choice(["csv", "json", "md", "table"], case_sensitive=False),
    help="Output form. The ending of -o also chooses it.",
)


def find_chip(word: str) -> "Chip":
    """The chips' code is imported only when one is asked for."""
    from ..parsers import chips

    return chips.find_chip(word)


def target(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options that describe the board, and pass them on as one argument, `target`."""

    @wraps(command)
    def run(chip: str | None, kernels: str | None, **arguments: Any) -> int:
        # Importing the model takes long, and the progress line should come first.
        if chip is None and kernels is None:
            return command(target=None, **arguments)
        from ..model.chip import Target

        found = None if chip is None else find_chip(chip)
        return command(target=Target(found, kernels), **arguments)

    add_chip = click.option(
        "--chip", metavar="NAME|FILE", help="Such as stm32f411. edgetui chips lists them."
    )
    add_kernels = click.option(
        "--kernels",
        type=click.Choice(KERNELS, case_sensitive=False),
        metavar="NAME",
        help=f"For a .tflite: {', '.join(KERNELS)}. Default: the chip's, or else all of them.",
    )
    return add_chip(add_kernels(run))


def target_with_budgets(command: Callable[..., int]) -> Callable[..., int]:
    """`target`, with the limits that rule a build out."""

    @wraps(command)
    def run(
        target: "Target | None",
        max_latency: str | None,
        max_ram: str | None,
        max_flash: str | None,
        **arguments: Any,
    ) -> int:
        if max_latency is None and max_ram is None and max_flash is None:
            return command(target=target, **arguments)
        from ..model.chip import NO_TARGET
        from ..model.units import parse_frame_time, parse_size

        target = target or NO_TARGET
        if max_latency is not None:
            target = target._replace(latency_us=parse_frame_time(max_latency))
        sizes = [None if text is None else parse_size(text) for text in (max_ram, max_flash)]
        return command(target=target.with_budgets(*sizes) if any(sizes) else target, **arguments)

    add_latency = click.option(
        "--max-latency", metavar="TIME", help="Rule out slower builds: 30ms or 25fps."
    )
    add_ram = click.option("--max-ram", metavar="SIZE", help="Rule out builds with more RAM.")
    add_flash = click.option("--max-flash", metavar="SIZE", help="Rule out builds with more flash.")
    return target(add_latency(add_ram(add_flash(run))))


def loading(command: Callable[..., int]) -> Callable[..., int]:
    """Add the options that say how to open files, and pass them on as one argument, `how`."""

    @wraps(command)
    def run(
        report_format: str | None,
        model: str | None,
        join: bool,
        recursive: bool,
        clock: float | None,
        headings: dict[str, str],
        layouts: Sequence[str],
        score: str | None,
        **arguments: Any,
    ) -> int:
        how = Loading(report_format, model, join, recursive, clock, headings, layouts, score)
        return command(how=how, **arguments)

    return model(join(recursive(clock(headings(layouts(report_format(score(run))))))))
