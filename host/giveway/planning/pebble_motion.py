"""Brings one robot to one cell while the others only make way: pebble motion on a graph.

Taking the robot's cell out of the floor leaves up to four parts, called its sides. Within a side
the other robots can be rearranged at will, so only their number matters. That leaves few states,
and the search is complete on any floor: if it finds no way, there is none.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

from giveway.planning.paths import TimedPath
from giveway.planning.problem import NONE, Ints, distances_to, ints

MOST_STEPS_TO_CHECK = 100_000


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
        self.exits = [[cell for cell in row if cell != NONE] for row in neighbours.tolist()]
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


def unreachable_stop(
    neighbours: Ints, cells: Sequence[int], stops: Sequence[Sequence[int]]
) -> tuple[int, int] | None:
    """Find a robot and one of its stops that it can never reach, given where all robots stand.

    Every move can be undone, so the answer holds for ever. None means that there is no such stop,
    or that the floor is too large to tell.
    """
    regions: list[Region] = []
    explored: list[tuple[set[Step], set[int]]] = []  # Robots that can swap places share one.
    for robot, cell in enumerate(cells):
        region = next((region for region in regions if cell in region.number), None)
        if region is None:
            regions.append(region := Region(neighbours, cell))
        others = [other for other in cells if other != cell and other in region.number]
        queue = region.first_steps(cell, others)
        reached = next((found for steps, found in explored if not steps.isdisjoint(queue)), None)
        if reached is None:
            seen = set(queue)
            for step in queue:
                queue += (new := set(region.next_steps(step, len(others))) - seen)
                seen |= new
                if len(seen) > MOST_STEPS_TO_CHECK:
                    return None
            explored.append((seen, reached := {cell, *(step.ahead for step in seen)}))
        for stop in stops[robot]:
            if stop not in reached:
                return robot, stop
    return None


def clear_way(
    neighbours: Ints, cells: dict[int, int], robot: int, goal: int
) -> dict[int, TimedPath] | None:
    """Find paths for `robot`, to `goal`, and for those that must make way. None if there are none.

    `cells` says where each robot stands. The paths make one move in each tick.
    """
    region = Region(neighbours, cells[robot])
    standing = {cell: each for each, cell in cells.items() if cell in region.number}
    others = [cell for cell, each in standing.items() if each != robot]
    steps = _shortest_steps(region, cells[robot], others, distances_to(neighbours, [goal])[0])
    if steps is None:
        return None
    moves = _Moves(region, standing)
    for place, step in enumerate(steps):
        moves.make_way(step, steps[place + 1 :])
        moves.drive([step.cell, step.ahead])
    return moves.timed_paths()


def vacate(neighbours: Ints, cells: dict[int, int], cell: int) -> dict[int, TimedPath]:
    """Find paths that leave a cell empty. Some cell that is connected to it must be free."""
    moves = _Moves(Region(neighbours, cell), {there: robot for robot, there in cells.items()})
    moves.make_way(Step(NONE, cell, 0), ())
    return moves.timed_paths()


def _shortest_steps(region: Region, cell: int, others: list[int], to_go: Ints) -> list[Step] | None:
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


class _Moves:
    """Carries out steps as single moves, and records each robot's (cell, tick) pairs."""

    def __init__(self, region: Region, standing: dict[int, int]) -> None:
        self._paths: dict[int, list[tuple[int, int]]] = {}
        self._region, self._standing, self._tick = region, standing, 0

    def timed_paths(self) -> dict[int, TimedPath]:
        return {robot: TimedPath(*map(ints, ints(path).T)) for robot, path in self._paths.items()}

    def drive(self, cells: Sequence[int]) -> None:
        """Move the robot on the first cell along the others, which are free."""
        robot = self._standing[cells[-1]] = self._standing.pop(cells[0])
        path = self._paths.setdefault(robot, [(cells[0], 0)])
        path += zip(cells[1:], range(self._tick + 1, self._tick + len(cells)), strict=True)
        self._tick += len(cells) - 1

    def make_way(self, step: Step, later: Sequence[Step]) -> None:
        """Empty the cell ahead, and leave as many robots beyond it as the next step counts on."""
        region, standing, cell = self._region, self._standing, step.ahead
        needed = {each.ahead for each in later}
        if not later:
            if cell in standing:
                self._push(step, lambda _: True, needed)
            return
        side = region.side(cell, later[0].ahead)

        def is_beyond(other: int) -> bool:
            return region.side(cell, other) == side

        def is_aside(other: int) -> bool:
            return not is_beyond(other)

        while True:
            others = [other for other in standing if other != step.cell]
            surplus = region.count(cell, later[0].ahead, others) - later[0].crowd
            if cell in standing:
                self._push(step, is_beyond if surplus < 0 else is_aside, needed)
            elif surplus:
                ways = self._ways(step, is_beyond if surplus > 0 else is_aside)
                self.drive(next(way for way in ways if way[-1] in standing)[::-1])
            else:
                return

    def _push(self, step: Step, is_allowed: Callable[[int], bool], needed: set[int]) -> None:
        """Shift robots from the cell ahead towards a free cell, if possible one not `needed`."""
        chosen: list[int] = []
        for way in self._ways(step, is_allowed):
            if way[-1] not in self._standing:
                chosen = chosen or way
                if way[-1] not in needed:
                    chosen = way
                    break
        stops = [place for place, cell in enumerate(chosen) if cell in self._standing]
        for start, end in reversed(list(pairwise([*stops, len(chosen) - 1]))):
            self.drive(chosen[start : end + 1])

    def _ways(self, step: Step, is_allowed: Callable[[int], bool]) -> Iterator[list[int]]:
        """List shortest ways from the cell ahead to allowed cells, nearest first."""
        queue, seen = deque([[step.ahead]]), {step.cell, step.ahead}
        while queue:
            way = queue.popleft()
            for cell in self._region.exits[way[-1]]:
                if cell not in seen and is_allowed(cell):
                    seen.add(cell)
                    queue.append([*way, cell])
                    yield queue[-1]
