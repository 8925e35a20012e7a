"""The states of pebble motion, in which one robot travels and the others only make way.

Taking the robot's cell out of a two-way floor leaves up to four parts, called its sides. Within a
side the other robots can be rearranged at will, so only their number matters. That leaves few
states, and the search is complete: if it finds no way, there is none.
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from giveway.planning.graph import NONE, Ints, exits_of


class Step(NamedTuple):
    """The robot is about to move from `cell` to `ahead`, with `crowd` others on that side."""

    cell: int
    ahead: int
    crowd: int


class Region:
    """The cells that are connected to one cell, and the sides of each.

    A depth-first search finds them all at once, as it finds a graph's cut vertices.
    """

    def __init__(self, neighbours: Ints, root: int) -> None:
        self.exits = exits_of(neighbours)
        self.number = {root: 0}  # In the order of discovery.
        self._subtree: dict[int, int] = {}  # How many cells were discovered through each.
        self._branches: dict[int, list[int]] = {}  # Children whose subtrees are sides of their own.
        lowest, stack = {root: 0}, [(root, iter(self.exits[root]))]
        while stack:
            cell, exits = stack[-1]
            beside = next(exits, NONE)
            if beside in self.number:
                lowest[cell] = min(lowest[cell], self.number[beside])
            elif beside != NONE:
                lowest[beside] = self.number[beside] = len(self.number)
                stack.append((beside, iter(self.exits[beside])))
            else:
                stack.pop()
                self._subtree[cell] = len(self.number) - self.number[cell]
                if stack:
                    parent = stack[-1][0]
                    lowest[parent] = min(lowest[parent], lowest[cell])
                    if lowest[cell] >= self.number[parent]:
                        self._branches.setdefault(parent, []).append(cell)

    def side(self, cell: int, other: int) -> int:
        """Name the side of `cell` on which `other` lies."""
        for child in self._branches.get(cell, ()):
            if 0 <= self.number[other] - self.number[child] < self._subtree[child]:
                return child
        return NONE

    def size(self, cell: int, side: int) -> int:
        if side != NONE:
            return self._subtree[side]
        return (
            len(self.number) - 1 - sum(map(self._subtree.__getitem__, self._branches.get(cell, ())))
        )

    def count(self, cell: int, ahead: int, others: Sequence[int]) -> int:
        """Count the `others` that are on the same side of `cell` as `ahead`."""
        side = self.side(cell, ahead)
        return sum(other != cell and self.side(cell, other) == side for other in others)

    def first_steps(self, cell: int, others: Sequence[int]) -> list[Step]:
        steps = [Step(cell, ahead, self.count(cell, ahead, others)) for ahead in self.exits[cell]]
        return [step for step in steps if step.crowd < self.size(cell, self.side(cell, step.ahead))]

    def next_steps(self, step: Step, others: int) -> Iterator[Step]:
        """List the steps that can follow, after any rearrangement of the side being entered."""
        behind, cell, count = step
        entered = self.size(behind, self.side(behind, cell))
        for ahead in self.exits[cell]:
            side = self.side(cell, ahead)
            size = shared = self.size(cell, side)
            fixed = 0
            if side == self.side(cell, behind):  # It includes all that was not entered.
                shared, fixed = size - (len(self.number) - entered), others - count
            fewest, most = max(count - (entered - 1 - shared), 0), min(count, shared)
            for total in range(fixed + fewest, min(fixed + most + 1, size)):
                yield Step(cell, ahead, total)


def shortest_steps(region: Region, cell: int, others: list[int], to_go: Ints) -> list[Step] | None:
    """A* for the fewest steps and, among those, the fewest other robots that change sides."""
    queue: list[tuple[int, int, int, Step, Step | None]] = []
    for first in region.first_steps(cell, others):
        heappush(queue, (1 + int(to_go[first.ahead]), 0, -1, first, None))
    parents: dict[Step, Step | None] = {}
    while queue:
        _, displaced, minus_length, step, parent = heappop(queue)
        if step in parents:
            continue
        parents[step] = parent
        if to_go[step.ahead] == 0:
            steps = [step]
            while earlier := parents[steps[-1]]:
                steps.append(earlier)
            return steps[::-1]
        at_first = {to: region.count(step.ahead, to, others) for to in region.exits[step.ahead]}
        for new in region.next_steps(step, len(others)):
            if new not in parents:
                moved = displaced + abs(new.crowd - at_first[new.ahead])
                estimate = 1 - minus_length + int(to_go[new.ahead])
                heappush(queue, (estimate, moved, minus_length - 1, new, step))
    return None
