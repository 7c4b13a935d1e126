"""The actions that work on every tab."""

from functools import partial

from ..analysis import measures
from ..analysis.view import as_measured, has_statistic, ranking_measure
from ..model import STATISTICS, Column, Profile
from .actions import TABS, Key, bind, bind_quietly, choice
from .navigator import Navigator
from .opening import show_pair
from .pane import Host
from .questions import ask_budget

_NEEDS_TWO = "This needs two profiles. F opens another file."


class Commands:
    def __init__(self, host: Host, navigator: Navigator) -> None:
        self._host, self._navigator, self._session = host, navigator, host.session
        #: Whether the next reload also takes a file that is now damaged.
        self.takes_damage = False

    def bindings(self) -> list[Key]:
        session, navigator = self._session, self._navigator
        if not session.loaded:
            return []
        is_on_tab = not navigator.stack
        is_several, can_split = len(session.loaded) > 1, navigator.tab != "Compare"
        has_measures = len(self._measures()) > 1 and navigator.tab not in ("Memory", "Accuracy")
        split = bind("split", self._split, "Whole" if session.is_split else "")
        shown = [
            (split, is_several and can_split),
            (bind("measure", self._next_measure), has_measures),
            (bind("profiles", self.list_profiles), is_several),
        ]
        return [
            *(key._replace(in_footer=is_on_tab and is_useful) for key, is_useful in shown),
            bind_quietly("budget", partial(ask_budget, self._host)),
            bind_quietly("facts", self._show_facts),
            bind_quietly("open-file", self.list_files),
            bind_quietly("reload", self._reload),
            *(bind_quietly(tab, partial(self.show_tab, tab)) for tab in TABS),
            bind("side-a", partial(self._list_for_side, 0)),
            bind("side-b", partial(self._list_for_side, 1)),
            bind("swap", self._swap),
            bind("previous-profile", partial(navigator.step_profile, -1)),
            bind("next-profile", partial(navigator.step_profile, 1)),
            bind("save", self._save),
            bind("reload-damaged", partial(self._reload, takes_damage=True)),
        ]

    def choices(self) -> list[Key]:
        """For the palette: each measure and each statistic by its name."""
        if not self._session.loaded:
            return []
        measures = [
            choice(f"Measure: {one.label}", partial(self._choose_measure, one), one.meaning)
            for one in self._measures()
        ]
        statistics = [
            choice(
                f"Statistic: {one}", partial(self._choose_statistic, one), "of each layer's runs"
            )
            for one in STATISTICS
            if all(has_statistic(profile, one) for profile in self._shown)
        ]
        return measures + (statistics if len(statistics) > 1 else [])

    def show_tab(self, tab: str) -> None:
        """From the list of profiles, the tab shows the one that the cursor is on."""
        listing = self._navigator.profile_list
        if listing and tab == "Compare" and (pair := listing.pair):
            show_pair(self._session, *pair)
            listing = None
        self._navigator.show(tab)
        if listing and (position := listing.position) is not None:
            self._navigator.choose_profile(position)

    def list_profiles(self, side: int | None = None) -> None:
        from .panes.profiles import ProfilesPane

        self._host.open(ProfilesPane(self._host, self._navigator.choose_profile, side))

    def list_files(self) -> None:
        from .panes.files import FilesPane

        if self._host.reloader:
            self._host.open(FilesPane(self._host, self._host.reloader))
        else:
            self._host.say("No file can be added to a pipe. Save the report as a file.", error=True)

    def _list_for_side(self, side: int) -> None:
        if len(self._session.loaded) < 2:
            self._host.say(_NEEDS_TWO)
        else:
            self.list_profiles(side)

    def _split(self) -> None:
        session, navigator = self._session, self._navigator
        if len(session.loaded) < 2:
            self._host.say(_NEEDS_TWO)
            return
        if listing := navigator.profile_list:
            session.is_split = False
            session.current = session.current if listing.position is None else listing.position
        if listing and (pair := listing.pair):
            show_pair(session, *pair)
        elif session.is_split and navigator.tab != "Compare":
            session.is_split = False
        else:
            session.split()
        navigator.show("Layers" if navigator.tab == "Compare" else navigator.tab)

    def _swap(self) -> None:
        session = self._session
        if len(session.loaded) < 2:
            self._host.say(_NEEDS_TWO)
        elif not self._navigator.shows_both:
            self._host.say("Only a split has sides to swap. | shows A and B side by side.")
        else:
            session.picked = (session.pair[1], session.pair[0])
            self._navigator.show(self._navigator.tab)

    @property
    def _shown(self) -> list[Profile]:
        session = self._session
        return list(session.sides) if self._navigator.shows_both else [session.profile]

    def _measures(self) -> list[Column]:
        """Those that all profiles in view have. Of several figures of accuracy, the first."""
        first, *others = (measures(profile) for profile in self._shown)
        shared = [one for name, one in first.items() if all(name in other for other in others)]
        errors = sorted((one for one in shared if one.error), key=lambda one: one.error != "so_far")
        return [one for one in shared if one not in errors[1:]]

    def _next_measure(self) -> None:
        offered, current = self._measures(), ranking_measure(self._shown[-1])
        if self._navigator.tab == "Compare" and self._navigator.shows_both:
            from ..analysis.reasons import explained_measure

            current = explained_measure(self._session.comparison).name
        if not offered or [one.name for one in offered] == [current]:
            self._host.say("There is no other measure here.")
            return
        names = [one.name for one in offered]
        position = names.index(current) + 1 if current in names else 0
        self._choose_measure(offered[position % len(offered)])

    def _choose_measure(self, chosen: Column) -> None:
        is_default = all(as_measured(profile).cost == chosen.name for profile in self._shown)
        has_ram = any(one.name == "live_bytes" for one in self._measures())
        with self._navigator.keeping_place():
            # Without a choice, a comparison would explain the RAM instead.
            self._session.measure = None if is_default and not has_ram else chosen.name
        words = (f"[{one.label}]" if one == chosen else one.label for one in self._measures())
        self._host.say(f"Measure: {'  '.join(words)}")

    def _choose_statistic(self, statistic: str) -> None:
        with self._navigator.keeping_place():
            self._session.statistic = statistic
        self._host.say(f"Times are each layer's {statistic}.")

    def _show_facts(self) -> None:
        from .panes.facts import FactsPane

        listing = self._navigator.profile_list
        position = listing.position if listing else None
        profile = self._session.profiles[self._session.current if position is None else position]
        self._host.open(FactsPane(self._host, profile))

    def _save(self) -> None:
        from .exporting import save_session

        save_session(self._host)

    def _reload(self, *, takes_damage: bool = False) -> None:
        if self._host.reloader is None:
            self._host.say("A pipe cannot be read again. Save the report as a file.", error=True)
            return
        self.takes_damage = takes_damage
        self._host.reloader.ask()
        self._host.say(self._host.reloader.busy_message)
