"""Names from a model file, made fit to show and to list."""

from collections import Counter

from ....model import Node
from ....model.names import printable


def as_name(name: str | bytes | None) -> str:
    """A damaged file can hold bytes that are no text, and control characters."""
    return printable(name.decode(errors="replace") if isinstance(name, bytes) else name or "")


def with_unique_names(nodes: list[Node]) -> tuple[Node, ...]:
    """`source_nodes` puts `;` between names, so TFLite's `a/Relu;a/Add` becomes `a/Relu`."""
    names = [node.name.partition(";")[0] for node in nodes]
    counts = Counter(names)
    unique = (name if name and counts[name] == 1 else f"{name}:{n}" for n, name in enumerate(names))
    return tuple(
        node if name == node.name else node._replace(name=name, written_name=node.name)
        for node, name in zip(nodes, unique, strict=True)
    )
