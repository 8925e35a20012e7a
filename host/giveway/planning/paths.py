"""Timed paths, and what is left of them once the robots have moved."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.planning.graph import NONE, Ints, ints
from giveway.planning.problem import Instance


class TimedPath(NamedTuple):
    """The cells that a robot visits, and the tick at which it enters each.

    Within a search that has a timing, `ticks` are in that timing's units.
    """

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


class Visits(NamedTuple):
    """Several paths, one after another, so that NumPy can work on all at once."""

    first: Ints  # path: its first visit, with one more number at the end
    path: Ints
    cells: Ints
    ticks: Ints


def joined(paths: Collection[TimedPath]) -> Visits:
    cells, ticks = zip(*paths, strict=True)
    lengths = ints([0, *map(len, cells)])
    path = np.arange(len(paths), dtype=np.int32).repeat(lengths[1:])
    return Visits(ints(lengths.cumsum()), path, np.concatenate(cells), np.concatenate(ticks))


def split(first: Ints, cells: Ints, ticks: Ints) -> list[TimedPath]:
    return [TimedPath(cells[a:b], ticks[a:b]) for a, b in pairwise(first.tolist())]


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
    if not earlier:
        return {}
    robots, visits = ints(list(earlier)), joined(earlier.values())
    is_possible = _possible_places(instance, robots, visits)
    for visit in _closed_moves(instance, visits):
        is_possible[visits.first[visits.path[visit]] : visit + 1] = False
    numbers, ends = np.arange(len(visits.cells)), visits.first[1:]
    while True:
        places = np.maximum.reduceat(np.where(is_possible, numbers, NONE), visits.first[:-1])
        kept = np.flatnonzero(places != NONE)
        is_left = numbers >= np.where(places == NONE, ends, places)[visits.path]
        first_use = np.full(len(instance.neighbours), np.iinfo(np.int32).max, np.int32)
        np.minimum.at(first_use, visits.cells[is_left], visits.ticks[is_left])
        places = places[kept]
        # A robot cannot be where another should pass first.
        too_early = places[first_use[visits.cells[places]] < visits.ticks[places]]
        if not len(too_early):
            break
        is_possible[too_early] = False
    spans = zip(robots[kept].tolist(), places.tolist(), ends[kept].tolist(), strict=True)
    left = {robot: TimedPath(visits.cells[a:b], visits.ticks[a:b]) for robot, a, b in spans}
    return left if _in_order(instance, left) else {}


def _possible_places(instance: Instance, robots: Ints, visits: Visits) -> NDArray[np.bool_]:
    """Mark where on its path each robot may be. One that is due in the order is before its goal."""
    goals = instance.goals[robots]
    is_possible: NDArray[np.bool_] = visits.cells == instance.starts[robots][visits.path]
    is_possible &= (visits.cells[visits.first[1:] - 1] == goals)[visits.path]
    for path in np.flatnonzero(np.isin(robots, instance.order)) if len(instance.order) else ():
        span = slice(*visits.first[path : path + 2])
        is_possible[span] &= np.cumsum(visits.cells[span] == goals[path]) == 0
    return is_possible


def _closed_moves(instance: Instance, visits: Visits) -> Ints:
    """List the visits after which the way has been closed."""
    onward = instance.neighbours.take(visits.cells[:-1], axis=0) == visits.cells[1:, None]
    is_closed = ~(onward[:, 0] | onward[:, 1] | onward[:, 2] | onward[:, 3])
    return ints(np.flatnonzero(is_closed & (visits.path[:-1] == visits.path[1:])))


def _in_order(instance: Instance, paths: dict[int, TimedPath]) -> bool:
    arrivals = [
        paths[robot].ticks[paths[robot].first_visit(instance.goals[robot])]
        for robot in instance.order.tolist()
        if robot in paths
    ]
    return all(sooner < later for sooner, later in pairwise(arrivals))
