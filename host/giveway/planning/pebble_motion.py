"""Brings one robot to one cell while the others only make way: pebble motion on a graph.

One-way passages change nothing about what is possible, as long as there is a way back from each: a
move against one can be replaced by sending the robots round a loop. Where there is no way back,
the search may miss a way.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

import numpy as np

from giveway.planning.graph import (
    NONE,
    Ints,
    distances_from,
    distances_to,
    exits_of,
    ints,
    passages,
    two_way,
)
from giveway.planning.paths import TimedPath
from giveway.planning.sides import Region, Step, shortest_steps

MOST_STEPS_TO_CHECK = 100_000

Exits = list[list[int]]


def unreachable_stop(
    neighbours: Ints, cells: Sequence[int], stops: Sequence[Sequence[int]]
) -> tuple[int, int] | None:
    """Find a robot and one of its stops that it can never reach, given where all robots stand.

    A robot goes round its stops again and again. None means that no such stop was found, which on
    a very large floor, or where a passage has no way back, does not prove that there is none.
    """
    both_ways = two_way(neighbours)
    regions: list[Region] = []
    explored: list[tuple[set[Step], set[int]]] = []  # Robots that can swap places share one.
    for robot, cell in enumerate(cells):
        region = next((region for region in regions if cell in region.number), None)
        if region is None:
            regions.append(region := Region(both_ways, cell))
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
        lap = [cell, *stops[robot], *stops[robot][:1]]
        for (origin, stop), to_go in zip(
            pairwise(lap), distances_to(neighbours, lap[1:]), strict=True
        ):
            if stop not in reached or to_go[origin] == NONE:
                return robot, stop
    return None


def clear_way(
    neighbours: Ints, cells: dict[int, int], robot: int, goal: int
) -> dict[int, TimedPath] | None:
    """Find paths for `robot`, to `goal`, and for those that must make way. None if there are none.

    `cells` says where each robot stands. The paths make one move in each tick.
    """
    moves, cell = _Moves(neighbours, cells), cells[robot]
    to_go = distances_to(neighbours, [goal])[0]
    if to_go[cell] == NONE:
        return None
    if np.array_equal(neighbours, two_way(neighbours)):
        return moves.timed_paths() if moves.bring(neighbours, cell, goal) else None
    way = [cell]
    while way[-1] != goal:
        way.append(next(to for to in moves.exits[way[-1]] if to_go[to] == to_go[way[-1]] - 1))
    return moves.timed_paths() if _follow_one_way(neighbours, moves, way) else None


def _follow_one_way(neighbours: Ints, moves: "_Moves", way: list[int]) -> bool:
    """Push the others ahead where that works, because a move against a passage is very long.

    A robot is pushed to where it cannot come back from only as a last resort.
    """
    part: set[int] = set()  # The cells that the one ahead can reach and be reached from.
    while len(way) > 1:
        step, needed = Step(way[0], way[1], 0), set(way)
        if step.ahead not in part:
            there, back = (
                search(neighbours, way[1:2]) for search in (distances_from, distances_to)
            )
            part = set(np.flatnonzero((there != NONE) & (back != NONE)).tolist())
        if not moves.push(moves.exits, step, part.__contains__, needed):
            end = max(place for place, cell in enumerate(way) if cell in part)
            floor = two_way(passages(neighbours, list(set(range(len(neighbours))) - part)))
            if step.cell in part and moves.bring(floor, step.cell, way[end]):
                way = way[end:]
                continue
            if not moves.push(moves.exits, step, lambda _: True, needed):
                return False
        moves.drive(way[:2])
        way = way[1:]
    return True


def vacate(neighbours: Ints, cells: dict[int, int], cell: int) -> dict[int, TimedPath]:
    """Find paths that leave a cell empty. Some cell that can be reached from it must be free."""
    moves = _Moves(neighbours, cells)
    moves.push(moves.exits, Step(NONE, cell, 0), lambda _: True, set())
    return moves.timed_paths()


class _Moves:
    """Makes single moves, one in each tick, and records each robot's (cell, tick) pairs."""

    def __init__(self, neighbours: Ints, cells: dict[int, int]) -> None:
        self.exits = exits_of(neighbours)
        self._standing = {cell: robot for robot, cell in cells.items()}
        self._paths: dict[int, list[tuple[int, int]]] = {}
        self._tick = 0

    def timed_paths(self) -> dict[int, TimedPath]:
        return {robot: TimedPath(*map(ints, ints(path).T)) for robot, path in self._paths.items()}

    def drive(self, cells: Sequence[int]) -> None:
        """Move the robot on the first cell along the others, which are free."""
        for cell, ahead in pairwise(cells):
            if ahead not in self.exits[cell]:
                self._go_round(cell, ahead)
                continue
            robot = self._standing[ahead] = self._standing.pop(cell)
            self._tick += 1
            self._paths.setdefault(robot, [(cell, 0)]).append((ahead, self._tick))

    def _go_round(self, cell: int, behind: int) -> None:
        """Bring a robot to the free cell behind it by a loop, on which the others make a lap."""
        ways = _ways(self.exits, Step(NONE, cell, 0), lambda _: True)
        loop = next(way for way in ways if way[-1] == behind)
        size = len(loop)
        places = [place for place in reversed(range(size)) if loop[place] in self._standing]
        ends = [place + size - (place == 0) for place in places]
        while places != ends:
            for turn, end in enumerate(ends):
                while places[turn] < end and loop[(places[turn] + 1) % size] not in self._standing:
                    self.drive([loop[places[turn] % size], loop[(places[turn] + 1) % size]])
                    places[turn] += 1

    def bring(self, floor: Ints, cell: int, goal: int) -> bool:
        """Bring the robot on a cell to a goal, if that is possible on this two-way floor."""
        region = Region(floor, cell)
        to_go = distances_to(floor, [goal])[0]
        steps = shortest_steps(region, cell, self._others(region, cell), to_go) or []
        for place, step in enumerate(steps):
            self._make_way(region, step, steps[place + 1 :])
            self.drive([step.cell, step.ahead])
        return bool(steps)

    def _others(self, region: Region, cell: int) -> list[int]:
        return [other for other in self._standing if other != cell and other in region.number]

    def _make_way(self, region: Region, step: Step, later: Sequence[Step]) -> None:
        """Empty the cell ahead, and leave as many robots beyond it as the next step counts on."""
        standing, cell, needed = self._standing, step.ahead, {each.ahead for each in later}
        if not later:
            self.push(region.exits, step, lambda _: True, needed)
            return
        side = region.side(cell, later[0].ahead)

        def is_beyond(other: int) -> bool:
            return region.side(cell, other) == side

        def is_aside(other: int) -> bool:
            return not is_beyond(other)

        while True:
            others = self._others(region, step.cell)
            surplus = region.count(cell, later[0].ahead, others) - later[0].crowd
            if cell in standing:
                self.push(region.exits, step, is_beyond if surplus < 0 else is_aside, needed)
            elif surplus:
                ways = _ways(region.exits, step, is_beyond if surplus > 0 else is_aside)
                self.drive(next(way for way in ways if way[-1] in standing)[::-1])
            else:
                return

    def push(
        self, exits: Exits, step: Step, is_allowed: Callable[[int], bool], needed: set[int]
    ) -> bool:
        """Shift robots from the cell ahead towards a free cell, if possible one not `needed`.

        Return whether the cell ahead is now free.
        """
        if step.ahead not in self._standing:
            return True
        chosen: list[int] = []
        for way in _ways(exits, step, is_allowed):
            if way[-1] not in self._standing:
                chosen = chosen or way
                if way[-1] not in needed:
                    chosen = way
                    break
        stops = [place for place, cell in enumerate(chosen) if cell in self._standing]
        for start, end in reversed(list(pairwise([*stops, len(chosen) - 1]))):
            self.drive(chosen[start : end + 1])
        return bool(chosen)


def _ways(exits: Exits, step: Step, is_allowed: Callable[[int], bool]) -> Iterator[list[int]]:
    """List shortest ways from the cell ahead to allowed cells, nearest first."""
    queue, seen = deque([[step.ahead]]), {step.cell, step.ahead}
    while queue:
        way = queue.popleft()
        for cell in exits[way[-1]]:
            if cell not in seen and is_allowed(cell):
                seen.add(cell)
                queue.append([*way, cell])
                yield queue[-1]
