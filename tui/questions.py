"""Questions that take a quantity, and come again if it cannot be read."""

from collections.abc import Callable
from typing import TypeVar

from ..model import UsageError
from ..model.units import parse_size
from .pane import Host, Question

T = TypeVar("T")


def ask_value(
    host: Host,
    label: str,
    hint: str,
    parse: Callable[[str], T],
    accept: Callable[[T | None], object],
) -> None:
    """An empty answer is None."""

    def answered(text: str) -> None:
        try:
            value = parse(text) if text.strip() else None
        except UsageError as error:
            host.ask(Question(label, answered, text, hint))
            host.say(str(error), error=True)
        else:
            accept(value)

    host.ask(Question(label, answered, hint=hint))


def ask_ram_budget(host: Host, then: Callable[[], object] = lambda: None) -> None:
    def accept(sizes: tuple[int | None, int | None] | None) -> None:
        host.session.ram_budget_bytes, host.session.flash_budget_bytes = sizes or (None, None)
        then()

    hint = "40KiB with the runtime, or RAM / flash; empty for none"
    ask_value(host, "RAM budget:", hint, _ram_and_flash, accept)


def _ram_and_flash(text: str) -> tuple[int | None, int | None]:
    ram, _, flash = text.partition("/")
    return parse_size(ram) if ram.strip() else None, parse_size(flash) if flash.strip() else None
