"""The keys that open a plan. The plans' own code is imported only then."""

from collections.abc import Callable, Sequence
from functools import partial

from ..analysis import Finding
from ..analysis.causes import title_of
from ..analysis.findings.rules import RULES
from ..analysis.view import as_measured, chip_of, with_target
from ..model import Profile
from ..model.units import counted, parse_factor
from ..views.cells import cut
from .actions import Key, bind
from .pane import Host, Question
from .questions import ask_budget, ask_value


def plan_key(action: Callable[[], object], help: str = "what to change") -> Key:
    return bind("plan", action, help=f"plan: {help}")


def open_plan(host: Host, profile: Profile, kind: str) -> None:
    from ..analysis.plans.fit_ram import on_chip_bytes
    from .panes.plan import PlanPane

    def show() -> None:
        host.open(PlanPane(host, with_target(profile, host.session.target), kind))

    has_budget = chip_of(profile) or on_chip_bytes(profile)
    has_changes = profile.traits.arena_constant or profile.traits.less_ram_option
    if kind == "fit" and not (has_budget or has_changes):
        ask_budget(host, show)
    else:
        show()


def finding_plan_keys(host: Host, profile: Profile, finding: Finding) -> list[Key]:
    kind = RULES[finding.id].plan
    if kind is None or (kind == "speed" and not profile.has("time_us")):
        return []
    if kind == "speed":
        return [
            plan_key(
                partial(offer_speed_step, host, profile, title_of(finding, profile), finding.layers)
            )
        ]
    return [plan_key(partial(open_plan, host, profile, kind))]


def offer_speed_step(host: Host, profile: Profile, label: str, layers: Sequence[int]) -> None:
    """Ask what is to happen to these layers, add that step, and show the plan."""

    from ..analysis.plans import Step

    def add(step: Step) -> None:
        host.session.speed_steps.setdefault(as_measured(profile), []).append(step)
        open_plan(host, profile, "speed")

    def scale(factor: float | None) -> None:
        if factor is not None:
            add(Step("scale", label, tuple(layers), factor=factor))

    def like(answer: str) -> None:
        wanted = answer.strip().casefold()
        named = [p for n, p in timed.items() if wanted in (str(n), p.name.casefold())]
        if named:
            add(Step("like", label, tuple(layers), other=named[0]))
        elif wanted:
            host.say(f'No profile with times is called "{answer}"; p lists them.', error=True)

    timed = {n: one for n, one in enumerate(host.session.profiles, 1) if one.has("time_us")}
    names = "  ".join(f"{number} {cut(one.name, 16)}" for number, one in timed.items())
    choices = [
        Key("r", lambda: add(Step("remove", label, tuple(layers))), label="Remove"),
        Key("s", lambda: ask_value(host, "Factor:", "0.5", parse_factor, scale), label="Scale"),
        Key(
            "l", lambda: host.ask(Question("Like profile:", like, hint=names)), label="Like another"
        ),
        Key("P enter", lambda: open_plan(host, profile, "speed"), label="Show plan"),
    ]
    host.offer(f"{counted(len(layers), 'layer')}:", choices)
