"""Write the manual's tables of keys, flags, findings and formats from the code.

uv run python scripts/manual_tables.py
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from edgetui.analysis.findings.rules import RULES
from edgetui.cli.commands import edgetui
from edgetui.parsers.registry.catalog import Catalog
from edgetui.parsers.registry.manifest import FORMATS
from edgetui.parsers.registry.recipes import GIVES
from edgetui.tui.actions import ACTIONS, TABS

ROOT = Path(__file__).resolve().parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: A flag that this many commands take is listed as common.
_COMMON = 5


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in (headings, *rows))
    first, *others = (f"| {line} |" for line in lines)
    return "\n".join([first, "|" + "---|" * len(headings), *others])


def _keys() -> str:
    actions = [action for name, action in ACTIONS.items() if name not in TABS]
    keys = [(f"`{one.keys}`", one.help) for one in actions if one.keys]
    keyless = ", ".join(one.label for one in actions if not one.keys)
    table = _table(("Key", "Does"), [(f"`1` to `{len(TABS)}`", "show a tab"), *keys])
    return f"{table}\n\nThese have no key, and are in the palette: {keyless}."


def _commands(group: click.Group, above: str = "") -> Iterator[tuple[str, click.Command]]:
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from _commands(command, f"{name} ")
        else:
            yield above + name, command


def _flags() -> str:
    """Each command's own flags are in its help."""
    takers: Counter[tuple[str, str]] = Counter()
    for _, command in _commands(edgetui):
        for option in command.params:
            if isinstance(option, click.Option) and option.help:
                usage = (option.get_help_record(click.Context(command)) or ("",))[0]
                takers[usage, option.help] += 1
    common = (flag for flag, count in takers.items() if count >= _COMMON)
    return "\n".join(f"- `{usage}`: {meaning}" for usage, meaning in common)


def _findings() -> str:
    rules = sorted(RULES.values(), key=lambda one: (one.subject, one.rank or math.inf))
    return "\n".join(f"- `{one.id}`: {one.fires_when}." for one in rules)


def _formats() -> str:
    entries = (entry for entry in (*FORMATS, *Catalog().bundled) if entry.label)
    rows = (
        (f"[{one.label}](docs/formats/{one.name}.md)", f"`{one.name}`", GIVES[one.name])
        for one in sorted(entries, key=lambda one: one.label.lower())
    )
    return _table(("Toolchain", "Name", "Gives"), rows)


_TABLES = {"keys": _keys, "flags": _flags, "findings": _findings, "formats": _formats}


def with_tables(page: str) -> str:
    """A table stands between `<!-- generated:NAME -->` and `<!-- end -->`."""
    return re.sub(
        r"(<!-- generated:(\w+) -->).*?(<!-- end -->)",
        lambda found: f"{found[1]}\n\n{_TABLES[found[2]]()}\n\n{found[3]}",
        page,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for path in PAGES:
        path.write_text(with_tables(path.read_text(encoding="utf-8")), encoding="utf-8")
