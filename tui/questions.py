"""Questions that take a quantity, and come again if it cannot be read."""

import re
from collections.abc import Callable
from typing import TypeVar

from ..model import EdgetuiError
from ..model.chip import Chip, Target
from ..model.units import parse_frame_time, parse_size
from .pane import Host, Question

T = TypeVar("T")
_TIME = re.compile(r"(?i)[0-9.]+ ?(?:fps|[nuµμm]?s)")
_SIZES = re.compile(r"[0-9/][\w. ]*(?:/[\w. ]*)?(?<!\.toml)")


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
        except EdgetuiError as error:
            host.ask(Question(label, answered, text, hint))
            host.say(str(error), error=True)
        else:
            accept(value)

    host.ask(Question(label, answered, hint=hint))


def ask_budget(host: Host, then: Callable[[], object] = lambda: None) -> None:
    """A time is added to the chip, and a chip to the time. Sizes are a chip without a name."""

    def parse(text: str) -> Target:
        target, text = host.session.target, text.strip()
        if _TIME.fullmatch(text):
            return target._replace(latency_us=parse_frame_time(text))
        if not _SIZES.fullmatch(text):
            return target._replace(chip=host.find_chip(text))
        ram, _, flash = (one.strip() for one in text.partition("/"))
        sizes = (parse_size(one) if one else None for one in (ram, flash))
        return target._replace(chip=Chip(kernels=target.named_kernels).with_budgets(*sizes))

    def accept(target: Target | None) -> None:
        host.set_target(target or Target(kernels=host.session.target.kernels))
        then()

    hint = "stm32f411, 30ms, 25fps, 128KiB, or RAM / flash; empty for none"
    ask_value(host, "Chip or budget:", hint, parse, accept)
