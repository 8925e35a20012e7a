"""A robot's route: the cells that it visits, and the tick at which it enters each."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from giveway.planning.problem import NONE, Ints, Task, ints


class Route(NamedTuple):
    cells: Ints
    ticks: Ints

    def until(self, tick: int) -> "Route":
        end = np.searchsorted(self.ticks, tick, side="right")
        return Route(self.cells[:end], self.ticks[:end])

    def first_visit(self, cell: int) -> int:
        return int(np.argmax(self.cells == cell))

    def path(self) -> Ints:
        """The cell at every tick, up to the final arrival."""
        return np.repeat(self.cells, np.diff(self.ticks, append=self.ticks[-1] + 1))


def routes_through(configurations: Ints) -> list[Route]:
    """From a table of every robot's cell at every tick, with NONE for one that has finished."""
    routes = []
    for path in configurations.T:
        ticks = ints(np.flatnonzero((np.diff(path, prepend=NONE) != 0) & (path != NONE)))
        routes.append(Route(path[ticks], ticks))
    return routes


def total_steps(routes: Sequence[Route]) -> int:
    return sum(int(route.ticks[-1]) for route in routes)


def remainders(task: Task, earlier: dict[int, Route]) -> dict[int, Route]:
    """What is left of an earlier plan, for the robots that can carry on with it.

    The old ticks are kept: they no longer tell the time, but still give the order of passing.
    """
    places = {
        robot: _possible_places(task, robot, route)
        for robot, route in earlier.items()
        if route.cells[-1] == task.goals[robot]
    }
    while True:
        left = {
            robot: Route(earlier[robot].cells[found[-1] :], earlier[robot].ticks[found[-1] :])
            for robot, found in places.items()
            if found
        }
        misfits = _misfits(task, left)
        if not misfits:
            return left if _in_order(task, left) else {}
        for robot in misfits:
            places[robot].pop()


def _possible_places(task: Task, robot: int, route: Route) -> list[int]:
    """Where on its route a robot may be. One that is still due in the order has not been home."""
    end = route.first_visit(task.goals[robot]) if robot in task.order else len(route.cells)
    return np.flatnonzero(route.cells[:end] == task.starts[robot]).tolist()


def _misfits(task: Task, routes: dict[int, Route]) -> list[int]:
    """The robots that stand where another should pass first, or whose way has been closed."""
    first_use = np.full(len(task.neighbours), np.iinfo(np.int32).max)
    for route in routes.values():
        np.minimum.at(first_use, route.cells, route.ticks)
    return [
        robot
        for robot, (cells, ticks) in routes.items()
        if first_use[cells[0]] < ticks[0]
        or not (task.neighbours[cells[:-1]] == cells[1:, None]).any(axis=1).all()
    ]


def _in_order(task: Task, routes: dict[int, Route]) -> bool:
    arrivals = [
        routes[robot].ticks[routes[robot].first_visit(task.goals[robot])]
        for robot in task.order.tolist()
        if robot in routes
    ]
    return all(sooner < later for sooner, later in pairwise(arrivals))
