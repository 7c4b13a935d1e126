"""Which tab is shown, and what has been drilled into from it."""

from collections.abc import Generator
from contextlib import contextmanager
from typing import TYPE_CHECKING, cast

from .pane import Host, Pane
from .tabs import build_tab

if TYPE_CHECKING:
    from .panes.profiles import ProfilesPane


class Navigator:
    def __init__(self, host: Host, tab: str) -> None:
        self._host = host
        self.tab = tab
        #: The panes opened over the tab, innermost last.
        self.stack: list[Pane] = []
        # A tab is built when first opened, and then keeps its cursor, order and filter. When it is
        # to show other profiles, a new pane takes those over.
        self._built: dict[str, tuple[object, Pane]] = {}

    @property
    def pane(self) -> Pane:
        return self.stack[-1] if self.stack else self._tab_pane()

    def _tab_pane(self) -> Pane:
        session = self._host.session
        shown: object = (
            session.sides if session.is_split else (session.profile, len(session.loaded))
        )
        if self.tab == "Compare" and len(session.loaded) > 1:
            shown = session.sides, session.in_order
        was_shown, pane = self._built.get(self.tab, (None, None))
        if pane is None or was_shown != shown:
            old, pane = pane, build_tab(self._host, self.tab)
            if old:
                pane.take_over(old.active if pane.active is pane else old)
            self._built[self.tab] = shown, pane
        return pane

    @contextmanager
    def keeping_place(self) -> Generator[None]:
        """Let the session's profiles be replaced, and come back to the same place in them."""
        session = self._host.session
        before = list(session.profiles), session.current
        yield
        is_unchanged = before == (list(session.profiles), session.current)
        old_stack, self.stack = self.stack, []
        for old in old_stack:
            is_current = is_unchanged and not old.lists_profiles
            new = old if is_current else old.reopened(session.profile)
            if new is None:
                break
            if new is not old:
                new.take_over(old)
            self.stack.append(new)

    @property
    def profile_list(self) -> "ProfilesPane | None":
        """The list of profiles, while it is in view."""
        is_in_view = self.stack and self.stack[-1].lists_profiles
        return cast("ProfilesPane", self.stack[-1]) if is_in_view else None

    @property
    def shows_both(self) -> bool:
        session = self._host.session
        return session.is_split or (self.tab == "Compare" and len(session.loaded) > 1)

    def show(self, tab: str) -> None:
        self.tab, self.stack = tab, []

    def choose_profile(self, position: int, side: int | None = None) -> None:
        """Show another profile on the same tab; where it shows two, as one of them."""
        session = self._host.session
        if side is not None:
            session.pick(side, position)
            session.focus_on(side)
            session.is_split |= self.tab != "Compare"
        elif self.shows_both:
            if position not in session.pair:
                session.pick(self._moving_side, position)
            session.focus_on(session.pair.index(position))
        else:
            session.current = position
        self.stack = []

    def step_profile(self, step: int) -> None:
        session = self._host.session
        if self.shows_both:
            session.step_side(self._moving_side, step)
            self.stack = []
        else:
            files = session.of_files
            place = files.index(session.current) + step if session.current in files else 0
            self.choose_profile(files[place % len(files)])

    @property
    def _moving_side(self) -> int:
        return 1 if self.tab == "Compare" else self._host.session.focus
