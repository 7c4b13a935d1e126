"""One layer, buffer or pair in full, with keys that step through the list it came from."""

from collections.abc import Sequence

from rich.text import Text

from ...analysis import Comparison
from ...model import Profile
from ...views.pages.details import buffer_details, layer_details
from ...views.pages.page import LayerLink, Link, Row
from ...views.pages.pair_details import pair_details
from ..pane import Host, Key, Pane
from .page import PagePane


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

    def keys(self) -> list[Key]:
        steps = [
            Key(
                "left h N",
                lambda: self._step(-1),
                "the previous or next row of the list",
                "Previous/next",
            ),
            Key("right l n", lambda: self._step(1)),
        ]
        return (steps if len(self._numbers) > 1 else []) + super().keys()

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

    def keys(self) -> list[Key]:
        show = Key(
            "d", lambda: self.host.show_in_graph(self.number), "show it in the Graph tab", "Graph"
        )
        is_shown = self._profile.edges is not None and self._profile is self.host.session.profile
        return [*super().keys(), *([show] if is_shown else [])]


class BufferPane(DetailsPane):
    title = "Buffer"

    def __init__(self, host: Host, profile: Profile, numbers: Sequence[int], position: int) -> None:
        super().__init__(host, numbers, position)
        self._profile = profile

    def build(self, width: int, height: int) -> list[Row]:
        return buffer_details(self._profile, self.number, width)

    def follow(self, link: Link) -> None:
        self.host.follow(self._profile, link)

    def keys(self) -> list[Key]:
        def show() -> None:
            self.host.show_buffer(self.number)

        return [Key("m", show, "show the buffer in the Memory tab", "Map"), *super().keys()]


class PairPane(DetailsPane):
    title = "Pair"

    def __init__(
        self, host: Host, comparison: Comparison, pairs: Sequence[int], position: int
    ) -> None:
        super().__init__(host, pairs, position)
        self._comparison = comparison

    def build(self, width: int, height: int) -> list[Row]:
        return pair_details(self._comparison, self.number, width)
