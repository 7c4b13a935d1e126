"""A bar whose parts lie end to end."""

from collections.abc import Iterable

#: A cell's character and style.
Look = tuple[str, str]


def stacked_cells(parts: Iterable[tuple[float, Look]], cells_per_unit: float) -> list[Look]:
    """Each part's end is rounded, and not its length, so that the whole keeps its length."""
    cells: list[Look] = []
    so_far = 0.0
    for size, look in parts:
        so_far += size
        cells += [look] * (round(so_far * cells_per_unit) - len(cells))
    return cells
