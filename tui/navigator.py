"""Which tab is shown, and what has been drilled into from it."""

from collections.abc import Callable, Generator
from contextlib import contextmanager
from importlib import import_module

from rich.text import Text

from ..analysis import timelines
from ..model import Profile
from ..model.units import counted
from ..views import style
from ..views.cells import cut
from ..views.pages.overview import headline
from ..views.tables.accuracy import accuracy_tables
from ..views.tables.groups import groupings
from .choices import choice_at, choice_line
from .pane import Host, Pane
from .panes.profiles import ProfilesPane

TABS = ("Overview", "Layers", "Groups", "Memory", "Accuracy", "Compare", "Graph")

# Whether a profile has anything to show in each of its tabs.
_HAS_DATA: dict[str, Callable[[Profile], object]] = {
    "Overview": lambda _: True,
    "Layers": lambda _: True,
    "Groups": groupings,
    "Memory": timelines,
    "Accuracy": accuracy_tables,
    "Graph": lambda profile: profile.edges is not None,
}


def _pane_class(tab: str) -> Callable[..., Pane]:
    """A tab's module is imported when it is first opened, so that the explorer starts sooner."""
    return getattr(import_module(f".panes.{tab.lower()}", __package__), f"{tab}Pane")


class Navigator:
    def __init__(self, host: Host, tab: str) -> None:
        self._host = host
        self.tab = tab
        #: The panes opened over the tab, innermost last.
        self.stack: list[Pane] = []
        # A tab is built when first opened, and then keeps its cursor, order and filter. When its
        # profiles are replaced, a new pane takes those over.
        self._built: dict[tuple[str, object], tuple[object, Pane]] = {}
        self._headline: tuple[object, Text] = (None, Text())

    @property
    def pane(self) -> Pane:
        return self.stack[-1] if self.stack else self._tab_pane()

    def _tab_pane(self) -> Pane:
        host, session = self._host, self._host.session
        is_compare = self.tab == "Compare"
        key = (self.tab, session.pair if is_compare else session.current)
        shown = (session.sides, session.in_order) if is_compare else session.profile
        was_shown, pane = self._built.get(key, (None, None))
        if pane is None or was_shown != shown:
            old = pane
            profiles = session.sides if is_compare else [session.profile]
            pane = _pane_class(self.tab)(host, *profiles)
            if old:
                pane.take_over(old)
            self._built[key] = shown, pane
        return pane

    @contextmanager
    def keeping_place(self) -> Generator[None]:
        """Let the session's profiles be replaced, and come back to the same place in them."""
        session = self._host.session
        current, pair, profile = session.current, session.pair, session.profile
        yield
        for (tab, position), built in list(self._built.items()):
            if position in (current, pair):
                self._built[tab, session.pair if tab == "Compare" else session.current] = built
        if self.tab not in self.tabs:
            self.show("Overview")
        old_stack, self.stack = self.stack, []
        for old in old_stack:
            is_current = session.profile is profile and not isinstance(old, ProfilesPane)
            new = old if is_current else old.reopened(session.profile)
            if new is None:
                break
            if new is not old:
                new.take_over(old)
            self.stack.append(new)

    @property
    def tabs(self) -> list[str]:
        """The tabs that have something to show."""
        session = self._host.session
        tabs = [tab for tab, has_data in _HAS_DATA.items() if has_data(session.profile)]
        if len(session.loaded) > 1:
            tabs.append("Compare")
        return sorted(tabs, key=TABS.index)

    @property
    def is_on_list(self) -> bool:
        return bool(self.stack) and isinstance(self.stack[-1], ProfilesPane)

    def show(self, tab: str) -> bool:
        if tab in self.tabs:
            self.tab, self.stack = tab, []
        return tab in self.tabs

    def why_not(self, tab: str) -> str:
        if tab == "Compare":
            return "Compare needs two profiles: edgetui A B"
        if tab == "Graph":
            return "This report has no edges. Open it with its model: --model FILE.onnx"
        others = [p.name for p in self._host.session.profiles if _HAS_DATA[tab](p)]
        return f"This profile has no data for {tab}" + (
            f"; {others[0]} has (p)." if others else "."
        )

    def choose_profile(self, position: int) -> None:
        """Show another profile, on the same tab if it has that."""
        session = self._host.session
        session.current = position
        if self.tab == "Compare" or not self.show(self.tab):
            self.show("Overview")

    def step_profile(self, step: int) -> None:
        if self.tab == "Compare":
            self._host.session.step_b(step)
            self.show("Compare")
        else:
            session = self._host.session
            files = session.of_files
            place = files.index(session.current) + step if session.current in files else 0
            self.choose_profile(files[place % len(files)])

    def header(self, width: int) -> list[Text]:
        tabs = choice_line(self._tab_words, None if self.is_on_list else self.tabs.index(self.tab))
        trail = " > ".join(pane.title for pane in self.stack[-3:])
        if trail and (room := width - tabs.cell_len - 4) > 3:
            tabs.append(f" > {cut(trail, room)}", "bold")
        return [self._title(width), tabs]

    def tab_at(self, x: int) -> str | None:
        position = choice_at(self._tab_words, x)
        return None if position is None else self.tabs[position]

    @property
    def _tab_words(self) -> list[str]:
        return [f"{TABS.index(tab) + 1} {tab}" for tab in self.tabs]

    def _title(self, width: int) -> Text:
        session, look = self._host.session, f"bold {style.ACCENT}"
        if self.tab == "Compare":
            a, b = (cut(session.profiles[n].name, max(width // 2 - 6, 4)) for n in session.pair)
            stale = " [stale]" if any(n in session.stale for n in session.pair) else ""
            return Text.assemble(
                " A ", (a, look), "  ->  B ", (b, look), (stale, style.SEVERITY["warning"])
            )
        if self.is_on_list:
            return Text.assemble(" ", (counted(len(session.loaded), "profile"), look))
        files = session.of_files
        is_one_of_several = len(files) > 1 and session.current in files
        place = (
            f" ({files.index(session.current) + 1} of {len(files)})" if is_one_of_several else ""
        )
        # Every tab shows that figures may be incomplete; the Overview says why.
        warned = " [warning]" if session.profile.warnings else ""
        if session.current in session.stale:
            warned = " [stale]"
        room = width - len(place + warned) - 3
        if self._headline[0] != (session.profile, room):
            figures = headline(session.profile, room - min(len(session.profile.name), 22))
            self._headline = (session.profile, room), figures
        figures = self._headline[1]
        name = cut(session.profile.name, max(room - figures.cell_len, 8))
        parts = ((name, look), (place, style.QUIET), (warned, style.SEVERITY["warning"]))
        line = Text.assemble(" ", *parts, "  ", figures)
        line.truncate(width, overflow="ellipsis")
        return line
