"""The profiles that are open, and which of them are being looked at."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ..analysis import with_measure, with_statistic
from ..analysis.view import by_one_statistic, with_target
from ..model import FileError, Profile, UsageError
from ..model.chip import NO_TARGET, Target

if TYPE_CHECKING:
    from ..analysis import Comparison
    from ..analysis.plans import Step


_Choice = tuple[Profile, str, str | None, Target]


def _as_chosen(profile: Profile, statistic: str, measure: str | None, target: Target) -> Profile:
    profile = with_target(profile, target)
    if measure:
        with suppress(UsageError):
            profile = with_measure(profile, measure)
    return with_statistic(profile, statistic)


@dataclass
class Session:
    """A profile keeps its position for good. A reload puts the new version there."""

    #: With their means, whatever the statistic is.
    loaded: Sequence[Profile]
    #: The files that were opened, which no export may overwrite.
    inputs: Sequence[Path] = ()
    current: int = 0
    #: The positions of A and B, once somebody has chosen them.
    picked: tuple[int, int] | None = None
    #: Whether the tabs show both. `current` is then the side that the keys go to.
    is_split: bool = False
    #: The files that did not open.
    errors: Sequence[FileError] = ()
    statistic: str = "mean"
    #: The word for the chosen measure; None for each profile's own cost.
    measure: str | None = None
    #: Why a profile is no longer what its file holds.
    stale: dict[int, str] = field(default_factory=dict[int, str])
    #: The positions of each profile's earlier versions, oldest first.
    earlier: dict[int, list[int]] = field(default_factory=dict[int, list[int]])
    #: For a profile from a new file, the position of the one that was in view before.
    follows: dict[int, int] = field(default_factory=dict[int, int])
    #: The profiles that the user has made of several runs.
    pooled: set[int] = field(default_factory=set[int])
    #: Whether wide screens have a panel beside their table.
    shows_aside: bool = True
    #: The chip or the budget, once the user has set it.
    target: Target = NO_TARGET
    #: Where a file that is being opened as side B is to be shown.
    tab_for_side_b: str = "Overview"
    #: The steps of each profile's speed plan.
    speed_steps: dict[Profile, list["Step"]] = field(default_factory=dict[Profile, list["Step"]])
    _shown: dict[_Choice, Profile] = field(default_factory=dict[_Choice, Profile])

    _compared: "Comparison | None" = None

    @property
    def profiles(self) -> Sequence[Profile]:
        """By the chosen statistic and measure, where they have them, and on the chosen chip."""
        if self.statistic == "mean" and self.measure is None and self.target == NO_TARGET:
            return self.loaded
        keys = [(profile, self.statistic, self.measure, self.target) for profile in self.loaded]
        self._shown = {key: self._shown.get(key) or _as_chosen(*key) for key in keys}
        return list(self._shown.values())

    @property
    def profile(self) -> Profile:
        return self.profiles[self.current]

    @property
    def of_files(self) -> list[int]:
        """The positions of the profiles that stand for a file as it is now."""
        made = self.pooled.union(*self.earlier.values())
        return [position for position in range(len(self.loaded)) if position not in made]

    @property
    def in_order(self) -> list[Profile]:
        """The files' profiles, each after its earlier versions."""
        profiles = self.profiles
        return [profiles[n] for last in self.of_files for n in (*self.earlier.get(last, ()), last)]

    @property
    def pair(self) -> tuple[int, int]:
        """A and B: by default the version before and this one, or else this one and the next."""
        if self.picked:
            return self.picked
        if self.current in self.earlier:
            return self.earlier[self.current][-1], self.current
        if self.current in self.follows:
            return self.follows[self.current], self.current
        first = max(min(self.current, len(self.loaded) - 2), 0)
        return first, first + 1

    @property
    def sides(self) -> tuple[Profile, Profile]:
        """Both by the chosen statistic, or else both by their means."""
        a, b = by_one_statistic([self.profiles[position] for position in self.pair])
        return a, b

    def add(self, profile: Profile) -> int:
        self.loaded = [*self.loaded, profile]
        return len(self.loaded) - 1

    def put(self, position: int, profile: Profile) -> None:
        self.speed_steps.pop(self.loaded[position], None)
        self.loaded = [*self.loaded[:position], profile, *self.loaded[position + 1 :]]

    @property
    def comparison(self) -> "Comparison":
        from ..analysis import compare

        sides = self.sides
        if self._compared is None or (self._compared.a, self._compared.b) != sides:
            self._compared = compare(*sides)
        return self._compared

    @property
    def focus(self) -> int:
        """The side that the keys go to: 0 for A, and 1 for B."""
        return int(self.current == self.pair[1])

    def focus_on(self, side: int) -> None:
        self.picked = self.pair
        self.current = self.picked[side]

    def split(self) -> None:
        if self.current not in self.pair:
            self.pick(0, self.current)
        self.picked, self.is_split = self.pair, True

    def pick(self, side: int, position: int) -> None:
        """Make a profile A (0) or B (1). If it was the other side, the two change places."""
        pair, focus = list(self.pair), self.focus
        if pair[1 - side] == position:
            pair[1 - side] = pair[side]
        pair[side] = position
        self.picked = (pair[0], pair[1])
        if self.is_split:
            self.current = pair[focus]

    def step_side(self, side: int, step: int) -> None:
        others = [n for n in range(len(self.loaded)) if n != self.pair[1 - side]]
        self.pick(side, others[(others.index(self.pair[side]) + step) % len(others)])
