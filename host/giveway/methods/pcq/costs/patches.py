"""Sets of cells: their connected parts, their rims, and the price of picking one out."""

import math
from collections.abc import Collection, Iterable

import numpy as np

from giveway.engine.state import BLOCKED
from giveway.methods.pcq.costs.moves import Flags
from giveway.worlds.floor import Floor
from giveway_core.layout import NOWHERE


class Patches:
    """A patch is a connected set of cells. It may lie across a thin wall, as a carpet may."""

    def __init__(self, floor: Floor) -> None:
        self.cell_count = len(floor.positions)
        self._neighbours = Floor(floor.name, floor.rows, frozenset()).neighbours

    def of(self, cells: Iterable[int]) -> list[list[int]]:
        """Split cells into patches, each in ascending order."""
        left, patches = set(cells), []
        for first in sorted(left):
            if first in left:
                left.remove(first)
                patch = [first]
                for cell in patch:
                    joined = left.intersection(self.beside(cell))
                    left -= joined
                    patch += joined
                patches.append(sorted(patch))
        return patches

    def beside(self, cell: int) -> list[int]:
        return [each for each in self._neighbours[cell].tolist() if each != BLOCKED]

    def rim(self, cells: Collection[int]) -> list[int]:
        """List the other cells that are beside these."""
        return sorted(set(self._neighbours[list(cells)].ravel().tolist()) - {BLOCKED, *cells})

    def around(self, cells: Collection[int]) -> list[int]:
        """List these cells and their rim."""
        return sorted([*cells, *self.rim(cells)])

    def mask(self, cells: Iterable[int]) -> Flags:
        """Return flags that any cell's number can index, and NOWHERE too."""
        flags = np.zeros(NOWHERE + 1, np.bool_)
        flags[list(cells)] = True
        return flags

    def log_choices(self, patch: Collection[int], is_sampled: Flags) -> float:
        """Return minus the logarithm of a patch's share of the significance level.

        It is the chance of drawing a sampled cell, and then tossing a coin for each sampled
        neighbour of the cells drawn so far. Over all patches these shares add up to 1.
        """
        tosses = len(patch) - 1 + int(is_sampled[self.rim(patch)].sum())
        return math.log(is_sampled.sum() / len(patch)) + tosses * math.log(2)
