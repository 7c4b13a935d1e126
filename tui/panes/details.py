"""One layer, buffer or pair in full, with keys that step through the list it came from."""

from collections.abc import Sequence
from typing import Protocol, cast

from rich.text import Text

from ...analysis import Comparison, ranked_layers, timelines
from ...model import Column, Profile
from ...views.pages.details import buffer_details, layer_details
from ...views.pages.page import LayerLink, Link, Row
from ...views.pages.pair_details import pair_details
from ...views.tables.layers import layer_columns
from ...views.tables.memory import BUFFER_COLUMNS
from ..actions import Key, bind
from ..pane import Host, Pane
from .page import PagePane


class _ShowsLayers(Protocol):
    def show_layer(self, index: int) -> None: ...


class _ShowsBuffers(Protocol):
    def show_buffer(self, number: int) -> None: ...


class DetailsPane(PagePane):
    def __init__(self, host: Host, numbers: Sequence[int], position: int) -> None:
        super().__init__(host)
        self._numbers, self._position = numbers, position

    @property
    def number(self) -> int:
        return self._numbers[self._position]

    def state(self) -> object:
        return self.number

    def status(self) -> tuple[Text, str]:
        place = f"Row {self._position + 1:,} of {len(self._numbers):,} in the list"
        return Text(place if len(self._numbers) > 1 else ""), super().status()[1]

    def bindings(self) -> list[Key]:
        steps = [
            bind("next", lambda: self._step(1), help="the next row of the list"),
            bind("previous", lambda: self._step(-1), help="the previous row of the list"),
        ]
        return (steps if len(self._numbers) > 1 else []) + super().bindings()

    def _step(self, step: int) -> None:
        if 0 <= self._position + step < len(self._numbers):
            self._position += step
            self.restart()


class LayerPane(DetailsPane):
    title = "Layer"

    def __init__(self, host: Host, profile: Profile, indexes: Sequence[int], position: int) -> None:
        super().__init__(host, indexes, position)
        self._profile = profile

    def build(self, width: int, height: int) -> list[Row]:
        return layer_details(self._profile, self.number, width)

    def reopened(self, profile: Profile) -> Pane | None:
        name = self._profile.layers["name"][self._profile.position(self.number)]
        places = (profile.layers["name"] == name).arg_true()
        if len(places) != 1:
            return None
        return LayerPane(self.host, profile, profile.layers["index"].to_list(), places[0])

    def follow(self, link: Link) -> None:
        if isinstance(link, LayerLink):
            # From here on, the list is the network in run order.
            self._numbers = self._profile.layers["index"].to_list()
            self._position = self._profile.position(link.index)
            self.restart()
            # The next link the same way is selected, so that Enter walks on.
            links = (row.link for row in self.rows)
            onward = (one for one in links if isinstance(one, LayerLink) and one.why == link.why)
            self.selected = next(onward, None)
        else:
            self.host.follow(self._profile, link)

    def bindings(self) -> list[Key]:
        def show() -> None:
            cast(_ShowsLayers, self.host.show_tab("Graph").active).show_layer(self.number)

        is_current = self._profile.name == self.host.session.profile.name
        is_shown = self._profile.edges is not None and is_current
        return [
            *super().bindings(),
            *([bind("locate", show, "Show in the graph")] if is_shown else []),
        ]

    def explained_columns(self) -> Sequence[Column]:
        return _filled_columns(self._profile)


class BufferPane(DetailsPane):
    title = "Buffer"

    def __init__(self, host: Host, profile: Profile, numbers: Sequence[int], position: int) -> None:
        super().__init__(host, numbers, position)
        self._profile = profile

    def build(self, width: int, height: int) -> list[Row]:
        return buffer_details(self._profile, self.number, width)

    def follow(self, link: Link) -> None:
        self.host.follow(self._profile, link)

    def bindings(self) -> list[Key]:
        def show() -> None:
            cast(_ShowsBuffers, self.host.show_tab("Memory").active).show_buffer(self.number)

        is_shown = (
            bool(timelines(self._profile)) and self._profile.name == self.host.session.profile.name
        )
        return [
            *([bind("locate", show, "Show in the timeline")] if is_shown else []),
            *super().bindings(),
        ]

    def explained_columns(self) -> Sequence[Column]:
        return list(BUFFER_COLUMNS.values())


class PairPane(DetailsPane):
    title = "Pair"

    def __init__(
        self, host: Host, comparison: Comparison, pairs: Sequence[int], position: int
    ) -> None:
        super().__init__(host, pairs, position)
        self._comparison = comparison

    def build(self, width: int, height: int) -> list[Row]:
        return pair_details(self._comparison, self.number, width)

    def explained_columns(self) -> Sequence[Column]:
        return _filled_columns(self._comparison.b)


def details_of(pane: Pane, profile: Profile, indexes: Sequence[int], position: int) -> Pane:
    """A layer of a list in full. In a split, its partner stands beside it."""
    host = pane.host
    if pane.side is None:
        return LayerPane(host, profile, indexes, position)
    comparison = host.session.comparison
    pair_of = dict(comparison.members[f"index_{'ab'[pane.side]}", "pair"].iter_rows())
    return PairPane(host, comparison, [pair_of[index] for index in indexes], position)


def _filled_columns(profile: Profile) -> list[Column]:
    layers = ranked_layers(profile)
    return [column for name, column in layer_columns(profile).items() if layers[name].count()]
