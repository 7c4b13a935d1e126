"""The parts of a model before its first learnt layer and after its last, and cuts through them."""

from collections.abc import Callable, Iterable, Set

from ...model import WEIGHTED_FAMILIES, Network, op_family
from ...model.shapes import elements

#: A few constants are settings, such as the k of a TopK. More than this were learnt.
_MAX_SETTINGS = 64
_OTHER_LEARNING_FAMILIES = ("norm", "activation", "other")


def reached(starts: Iterable[int], neighbours: Callable[[int], Iterable[int]]) -> set[int]:
    """The starts, and all that can be reached from them."""
    found = set(starts)
    waiting = list(found)
    while waiting:
        new = set(neighbours(waiting.pop())) - found
        found |= new
        waiting += new
    return found


class ModelEnds:
    """Nodes go by their positions. Constant nodes belong to no part."""

    def __init__(self, network: Network) -> None:
        self.network = network
        self.families = [op_family(node.op) for node in network.nodes]
        running = {at for at, node in enumerate(network.nodes) if not node.is_constant}
        learnt = [at for at in running if self._has_learnt_weights(at)]
        after_first = self.downstream(learnt)
        self.head = running - after_first
        self.tail = after_first - self.upstream(learnt)

    def upstream(self, nodes: Iterable[int]) -> set[int]:
        return reached(nodes, self.network.producers)

    def downstream(self, nodes: Iterable[int]) -> set[int]:
        return reached(nodes, self.network.consumers)

    def with_last_reshapes(self, removed: Set[int]) -> set[int]:
        """Also remove the nodes that would only rearrange a new output."""
        network, wider = self.network, set(removed)
        for at in sorted(self.tail - wider, reverse=True):
            readers = network.consumers(at)
            if self.families[at] == "layout" and readers and wider.issuperset(readers):
                values_in = elements(network.tensor(next(iter(network.nodes[at].inputs))).shape)
                if values_in == elements(network.tensor(network.nodes[at].outputs[0]).shape):
                    wider.add(at)
        return wider

    def measured_by(self, at: int) -> list[str]:
        """The tensors of which a node needs only the shape. A cut must still provide them."""
        nodes, writer = self.network.nodes, self.network.writer

        def is_fixed(name: str) -> bool:
            return name in writer and nodes[writer[name]].is_constant

        steps = reached([at], lambda one: (writer[n] for n in nodes[one].inputs if is_fixed(n)))
        names = (name for step in sorted(steps - {at}) for name in nodes[step].inputs)
        return [name for name in names if not is_fixed(name)]

    def with_shape_readers(self, removed: Set[int]) -> set[int]:
        """At the start, also remove the nodes that need the shape of a tensor that goes."""
        nodes, wider = self.network.nodes, set(removed)
        for at in sorted(self.head - wider):
            gone = {name for one in wider for name in nodes[one].inputs}
            if not gone.isdisjoint(self.measured_by(at)):
                wider |= self.upstream([at])
        return wider

    def boundary(self, kept: Set[int]) -> tuple[list[str], list[str]]:
        """The tensors that these nodes take from outside, and those that they give to it."""
        network, inputs, outputs = self.network, list[str](), list[str]()
        for at in sorted(kept):
            for name in network.nodes[at].inputs:
                writer = network.writer.get(name)
                is_outside = name in network.inputs if writer is None else writer not in kept
                if is_outside and (writer is None or not network.nodes[writer].is_constant):
                    inputs.append(name)
            inputs += (one for one in self.measured_by(at) if network.writer.get(one) not in kept)
            outputs += (
                name
                for name in network.nodes[at].outputs
                if name in network.outputs or not kept >= set(network.readers.get(name, ()))
            )
        return list(dict.fromkeys(inputs)), outputs

    def _has_learnt_weights(self, at: int) -> bool:
        weights = self.network.nodes[at].weights
        values = sum(elements(weight.shape) or 0 for weight in weights)
        if self.families[at] in WEIGHTED_FAMILIES:
            is_small = len(weights) == 1 and values <= _MAX_SETTINGS
            # A detector's DFL takes the mean of a softmax with a fixed convolution.
            return bool(weights) and not (is_small and self._reads_softmax(at))
        return self.families[at] in _OTHER_LEARNING_FAMILIES and values > _MAX_SETTINGS

    def _reads_softmax(self, at: int) -> bool:
        sources = self.network.producers(at)
        while len(sources) == 1 and self.families[sources[0]] in ("layout", "convert"):
            sources = self.network.producers(sources[0])
        return len(sources) == 1 and self.families[sources[0]] == "softmax"
