"""The seven tabs: which have data, and the pane of each, whole or split."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from ..analysis import timelines
from ..model import Profile
from ..views.tables.accuracy import accuracy_tables
from .pane import Host, Pane
from .session import Session

_HAS_DATA: dict[str, Callable[[Profile], object]] = {
    "Overview": lambda _: True,
    "Layers": lambda _: True,
    "Groups": lambda profile: any(map(profile.has, ("op", "module", "kernel", "unit"))),
    "Memory": timelines,
    "Accuracy": accuracy_tables,
    "Graph": lambda profile: profile.edges is not None,
}


def has_data(session: Session, tab: str) -> bool:
    if tab == "Compare":
        return len(session.loaded) > 1
    shown = session.sides if session.is_split else [session.profile]
    return any(_HAS_DATA[tab](one) or _has_totals(tab, one) for one in shown)


def _has_totals(tab: str, profile: Profile) -> bool:
    """Without figures for each layer, these tabs still show those of the whole model."""
    return bool({"Memory": profile.ram or profile.flash, "Accuracy": profile.outputs}.get(tab))


def build_tab(host: Host, tab: str) -> Pane:
    session = host.session
    if tab == "Compare" and has_data(session, tab):
        return _module(tab).ComparePane(host)
    if not (session.is_split and has_data(session, tab)):
        return _of_one(host, tab, session.profile)
    comparison = session.comparison
    sides = comparison.a, comparison.b
    others = [one for one in sides if not _is_reference(one)]
    if tab == "Accuracy" and len(others) == 1:
        return _of_one(host, tab, others[0])
    if tab in ("Overview", "Memory", "Accuracy") and all(map(_HAS_DATA[tab], sides)):
        return getattr(_module(f"{tab}_split"), f"{tab}Split")(host, comparison)
    return _module("split").SplitPane(host, comparison, [_of_one(host, tab, one) for one in sides])


def _is_reference(profile: Profile) -> bool:
    """The float model has no errors to show, so the other side gets the whole screen."""
    is_exact = bool(profile.outputs) and all(one.worst_cosine == 1 for one in profile.outputs)
    return is_exact and not accuracy_tables(profile)


def _of_one(host: Host, tab: str, profile: Profile) -> Pane:
    has = _HAS_DATA.get(tab, lambda _: False)
    if has(profile):
        return getattr(_module(tab), f"{tab}Pane")(host, profile)
    others = [one.name for one in host.session.profiles if has(one)]
    return _module("empty").EmptyPane(host, profile, tab, others)


def _module(name: str) -> Any:
    """A tab's module is imported when it is first opened, so that the explorer starts sooner."""
    return import_module(f".panes.{name.lower()}", __package__)
