"""The two lines at the top: what is open, and the tabs."""

from rich.text import Text

from ..views import style
from ..views.names import shortened
from ..views.pages.headline import headline
from .actions import TABS
from .choices import choice_at, choice_line
from .navigator import Navigator
from .session import Session
from .tabs import has_data

_NAME = f"bold {style.ACCENT}"


class Header:
    def __init__(self, session: Session, navigator: Navigator) -> None:
        self._session, self._navigator = session, navigator
        self._words: list[str] = []
        self._figures: tuple[object, Text] = (None, Text())

    def lines(self, width: int) -> list[Text]:
        session, navigator = self._session, self._navigator
        if not session.loaded:
            return [
                Text.assemble(" ", ("edgetui", _NAME), "  Open a toolchain's per-layer report"),
                Text(),
            ]
        chosen = None if navigator.profile_list else TABS.index(navigator.tab)
        dim = [n for n, tab in enumerate(TABS) if not has_data(session, tab)]
        # Not every terminal can dim a word, so a tab without data also stands in parentheses.
        self._words = [f"({tab})" if n in dim else f"{n + 1} {tab}" for n, tab in enumerate(TABS)]
        if choice_line(self._words, None).cell_len > width:
            brief = ["·" if n in dim else str(n + 1) for n in range(len(TABS))]
            self._words = [self._words[n] if n == chosen else brief[n] for n in range(len(TABS))]
        title = self._title(width)
        title.truncate(width, overflow="ellipsis")
        return [title, choice_line(self._words, chosen, dim)]

    def tab_at(self, x: int) -> str | None:
        position = choice_at(self._words, x)
        return None if position is None else TABS[position]

    def _title(self, width: int) -> Text:
        session, navigator = self._session, self._navigator
        if listing := navigator.profile_list:
            return Text.assemble(" ", listing.headline(width - 2))
        positions = session.pair if navigator.shows_both else [session.current]
        # Every tab shows that figures may be incomplete; the Overview says why.
        warned = " [warning]" if any(session.loaded[n].warnings for n in positions) else ""
        if any(position in session.stale for position in positions):
            warned = " [stale]"
        warning = (warned, style.SEVERITY["warning"])
        if navigator.shows_both:
            from ..views.pages.pair_headline import pair_headline

            key = (session.comparison, width - len(warned) - 2)
            if self._figures[0] != key:
                self._figures = key, pair_headline(*key)
            return Text.assemble(" ", self._figures[1], warning)
        files, profile = session.of_files, session.profile
        is_one_of_several = len(files) > 1 and session.current in files
        place = (
            f" ({files.index(session.current) + 1} of {len(files)})" if is_one_of_several else ""
        )
        room = width - len(place + warned) - 3
        if self._figures[0] != (profile, room):
            self._figures = (profile, room), headline(profile, room - min(len(profile.name), 22))
        figures = self._figures[1]
        name = shortened(profile.name, max(room - figures.cell_len, 8))
        return Text.assemble(" ", (name, _NAME), (place, style.QUIET), warning, "  ", figures)
