"""The `help` command."""

import click

from ..parsers.manifest import FORMATS

_TOOLCHAINS = {entry.name: entry.label for entry in FORMATS if entry.label}


@click.command("help")
@click.argument("toolchain", required=False)
def help_command(toolchain: str | None) -> int:
    """Print the lines that make a toolchain's richest report."""
    from ..parsers.recipes import ALIASES, RECIPES

    if toolchain is None:
        click.echo("edgetui help TOOLCHAIN prints the lines that make its richest report.\n")
        for name, label in _TOOLCHAINS.items():
            click.echo(f"  {name:12} {label}")
        click.echo("\nedgetui --help lists the commands.")
        return 0
    word = toolchain.lower()
    by_label = {label.lower(): name for name, label in _TOOLCHAINS.items()}
    name = (by_label | ALIASES).get(word, word)
    if name not in RECIPES:
        choices = ", ".join(_TOOLCHAINS)
        raise click.UsageError(f'No toolchain is called "{toolchain}"; choose from {choices}.')
    click.echo(f"# {_TOOLCHAINS[name]}{RECIPES[name]}", nl=False)
    return 0
