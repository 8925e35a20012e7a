"""Timed paths, and what is left of them once the robots have moved."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from giveway.planning.problem import NONE, Instance, Ints, ints


class TimedPath(NamedTuple):
    """The cells that a robot visits, and the tick at which it enters each."""

    cells: Ints
    ticks: Ints

    def until(self, tick: int) -> "TimedPath":
        end = np.searchsorted(self.ticks, tick, side="right")
        return TimedPath(self.cells[:end], self.ticks[:end])

    def first_visit(self, cell: int) -> int:
        return int(np.argmax(self.cells == cell))

    def by_tick(self) -> Ints:
        """Return the cell at every tick, up to the final arrival."""
        return np.repeat(self.cells, np.diff(self.ticks, append=self.ticks[-1] + 1))


def standing_at(cell: int) -> TimedPath:
    return TimedPath(ints([cell]), ints([0]))


def paths_through(configurations: Ints) -> list[TimedPath]:
    """Convert a table of each robot's cell at each tick, NONE once it has finished, to paths."""
    paths = []
    for cells in configurations.T:
        ticks = ints(np.flatnonzero((np.diff(cells, prepend=NONE) != 0) & (cells != NONE)))
        paths.append(TimedPath(cells[ticks], ticks))
    return paths


def sum_of_costs(paths: Sequence[TimedPath]) -> int:
    return sum(int(path.ticks[-1]) for path in paths)


def remainders(instance: Instance, earlier: dict[int, TimedPath]) -> dict[int, TimedPath]:
    """Return what is left of an earlier plan, for the robots that can carry on with it.

    The old ticks are kept: they no longer tell the time, but still give the order of passing.
    """
    places = {
        robot: _possible_places(instance, robot, path)
        for robot, path in earlier.items()
        if path.cells[-1] == instance.goals[robot]
    }
    while True:
        left = {
            robot: TimedPath(earlier[robot].cells[found[-1] :], earlier[robot].ticks[found[-1] :])
            for robot, found in places.items()
            if found
        }
        invalid = _invalid(instance, left)
        if not invalid:
            return left if _in_order(instance, left) else {}
        for robot in invalid:
            places[robot].pop()


def _possible_places(instance: Instance, robot: int, path: TimedPath) -> list[int]:
    """List where on its path a robot may be. One that is due in the order is before its goal."""
    end = path.first_visit(instance.goals[robot]) if robot in instance.order else len(path.cells)
    return np.flatnonzero(path.cells[:end] == instance.starts[robot]).tolist()


def _invalid(instance: Instance, paths: dict[int, TimedPath]) -> list[int]:
    """List the robots that stand where another should pass first, or whose way has been closed."""
    first_use = np.full(len(instance.neighbours), np.iinfo(np.int32).max)
    for path in paths.values():
        np.minimum.at(first_use, path.cells, path.ticks)
    return [
        robot
        for robot, (cells, ticks) in paths.items()
        if first_use[cells[0]] < ticks[0]
        or not (instance.neighbours[cells[:-1]] == cells[1:, None]).any(axis=1).all()
    ]


def _in_order(instance: Instance, paths: dict[int, TimedPath]) -> bool:
    arrivals = [
        paths[robot].ticks[paths[robot].first_visit(instance.goals[robot])]
        for robot in instance.order.tolist()
        if robot in paths
    ]
    return all(sooner < later for sooner, later in pairwise(arrivals))
