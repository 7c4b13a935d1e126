"""TFLite models of any size."""

import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "scripts"))

from arena_models.builder import Graph, Operator, Tensor, model_bytes
from arena_models.random_graphs import random_graph


def tflite_graph(path: Path, operators: int) -> Path:
    path.write_bytes(model_bytes(random_graph(1, operators)))
    return path


def tflite_branches(path: Path, branches: int, length: int) -> Path:
    """The search's hard case: so many orders that it runs until its limits."""
    chance, source = random.Random(0), Tensor("input", (1000,))
    graph = Graph([source])
    ends = [source] * branches
    for step in range(length + 1):
        for branch, before in enumerate(ends):
            ends[branch] = Tensor(f"b{branch}_{step}", (chance.randrange(100, 9000),))
            graph.operators.append(Operator("RESHAPE", [before], [ends[branch]]))
    graph.outputs += ends
    path.write_bytes(model_bytes(graph))
    return path
