"""The commands and their arguments."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from . import options
from .check import check
from .chips import chips
from .diff import diff
from .export import export
from .formats import formats
from .how_to import help_command
from .plan import plan
from .printer import Printer
from .run import run
from .sources import Loading, by_measure, by_statistic, on_target, open_sources, open_whole
from .tune import tune

if TYPE_CHECKING:
    from ..model.chip import Target

_ABOUT = """Find out why a model is slow, too big or wrong, from its toolchain's per-layer report.

It reads RKNN, Horizon, Qualcomm, ST, OpenVINO, PyTorch, plain CSV and more: see edgetui formats.

With files and no command it opens the explorer, which takes --demo, --watch, -r, --model,
--chip, --score, --measure, --stat, --join or --no-join, --format, --layout, --ascii and more: see
edgetui explore --help.
"""
_EXAMPLES = """\b
Examples:
  edgetui                                    choose among the reports in this folder
  edgetui --demo                             explore the bundled samples
  edgetui run model.onnx                     profile a model on this machine
  edgetui run -- ssh board ./bench           open what a command prints
  edgetui tune m.onnx --inputs x.npz -o out  find the best quantized build
  edgetui help rknn                          how to get a toolchain's report
  edgetui perf.txt                           explore a report
  edgetui runs/ --watch                      reload as new reports come
  edgetui fp32.json int8.json                compare two
  edgetui builds/ --score map.csv            choose among several
  edgetui model.tflite --chip stm32f411      see whether it fits
  edgetui build.log perf.txt model.onnx      join one build's files
  ssh board cat perf.log | edgetui -         read from a pipe
  edgetui summary perf.txt --json
  edgetui export perf.txt --filter unit:cpu --sort -time -o cpu.csv
  edgetui diff runs.txt::1 runs.txt::2 --by op --to md
  edgetui check perf.txt --max-latency 30ms --max-fallbacks 0
  edgetui plan fit model.tflite --chip stm32f411
  edgetui plan cut build.log model.onnx
  edgetui save build.log model.onnx -o v1.edgetui

\b
FILE is a report, a folder of them, or - for standard input.
FILE::NAME or FILE::2 picks one profile of several.
Exit codes: 0 fine, 1 a budget is broken, 2 bad input or usage.
"""


class _ExploreByDefault(click.Group):
    """`edgetui FILE` is short for `edgetui explore FILE`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        # While completing, a first word may still grow into a command.
        named = (
            args[0] in (*self.commands, "-h", "--help", "--version")
            if args
            else ctx.resilient_parsing
        )
        # ST's tools write a folder named `run`, which opened before there was such a command.
        if not named or (
            args in (["run"], ["tune"], ["help"], ["formats"], ["chips"]) and Path(args[0]).exists()
        ):
            has_screen_or_input = _is_terminal(sys.stdout) or not _is_terminal(sys.stdin)
            args = ["explore", *args] if args or has_screen_or_input else ["--help"]
        return super().parse_args(ctx, args)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list[Any]:
        commands = super().shell_complete(ctx, incomplete)
        if incomplete.startswith("-"):
            return commands + explore.shell_complete(ctx, incomplete)
        as_file = options.SOURCE.shell_complete(ctx, explore.params[0], incomplete)
        return commands if commands and incomplete else as_file


def _is_terminal(stream: Any) -> bool:
    return stream is not None and stream.isatty()


@click.group(
    cls=_ExploreByDefault,
    help=_ABOUT,
    epilog=_EXAMPLES,
    subcommand_metavar="FILE... | COMMAND [ARGS]...",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="edgetui", message="%(prog)s %(version)s")
def edgetui() -> None:
    pass


@edgetui.command()
@click.argument("files", nargs=-1, type=options.SOURCE, metavar="FILE...")
@click.option("--demo", is_flag=True, help="Open the bundled samples.")
@click.option("--watch", is_flag=True, help="Reload when a file changes, or appears in a folder.")
@options.statistic
@options.measure
@options.target_with_budgets
@options.loading
@options.ascii_only
@options.mouse
def explore(
    files: Sequence[str],
    demo: bool,
    watch: bool,
    statistic: str,
    measure: str | None,
    target: "Target | None",
    how: Loading,
    ascii_only: bool,
    no_mouse: bool,
) -> int:
    """Open the explorer; in a pipe, print the summary. The default."""
    from ..sample_logs import DEMO_START, demo_files

    sources = [*files, *(demo_files() if demo else ())]
    if not sources and not (_is_terminal(sys.stdin) and _is_terminal(sys.stdout)):
        sources = ["-"]
    if not _is_terminal(sys.stdout):
        if watch:
            raise click.UsageError("--watch needs a terminal.")
        printer = Printer(ascii_only=ascii_only)
        return _summary(sources, how, statistic, measure, target, printer, "table")
    from .explorer import open_explorer

    start = DEMO_START if demo and not files else None
    return open_explorer(
        sources,
        how,
        statistic,
        measure,
        target,
        start,
        watch=watch,
        ascii_only=ascii_only,
        mouse=not no_mouse,
    )


@edgetui.command()
@options.files
@options.statistic
@options.measure
@options.page_form
@options.as_json
@options.output
@options.target_with_budgets
@options.loading
@options.ascii_only
def summary(
    files: Sequence[str],
    statistic: str,
    measure: str | None,
    to: str | None,
    as_json: bool,
    output: str | None,
    target: "Target | None",
    how: Loading,
    ascii_only: bool,
) -> int:
    """Print each profile's findings, totals and costliest layers."""
    printer = Printer(output, ascii_only=ascii_only)
    return _summary(files, how, statistic, measure, target, printer, printer.page_form(to, as_json))


def _summary(
    files: Sequence[str],
    how: Loading,
    statistic: str,
    measure: str | None,
    target: "Target | None",
    printer: Printer,
    form: str,
) -> int:
    loaded = open_sources(files, how)
    from ..views.writers.reports import summary_report

    profiles = by_statistic(by_measure(on_target(loaded.profiles, target), measure), statistic)
    report = summary_report(profiles, form, printer.width(100))
    replace(printer, inputs=loaded.paths).write(report)
    return 2 if loaded.errors else 0


@edgetui.command(short_help="Keep profiles whole in one file.")
@options.files
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(readable=False),
    metavar="NAME.edgetui",
    help="Where to write it.",
)
@options.loading
def save(files: Sequence[str], output: str, how: Loading) -> int:
    """Write profiles whole to one file, which opens quickly and serves as a baseline."""
    loaded = open_whole(files, how)
    from ..views.writers.files import save_profiles

    if output == "-":
        raise click.UsageError("-o takes a file name, such as build.edgetui.")
    save_profiles(loaded.profiles, output, loaded.paths)
    return 0


edgetui.add_command(run)
edgetui.add_command(tune)
edgetui.add_command(help_command)
edgetui.add_command(formats)
edgetui.add_command(chips)
edgetui.add_command(export)
edgetui.add_command(diff)
edgetui.add_command(check)
edgetui.add_command(plan)
