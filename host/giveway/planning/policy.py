"""Routes turned into what robots run: rows for the cells on a route, and augmented entries."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.planning.dependency_graph import order_visits
from giveway.planning.holds import find_holds
from giveway.planning.paths import Route, total_steps
from giveway.planning.problem import MOVES, WAIT, Ints, Task, ints

# In ticks, beside 0 for the planned action. A held move must fall below waiting.
WAITING, STRAYING, HELD = -1, -2, -4
# Holds are found with repeats, so they need more room than the entries that they become.
HOLDS_PER_ENTRY = 16


class Table(NamedTuple):
    """Keys, in ascending order, each with five values in whole ticks."""

    keys: Ints
    values: Ints


@dataclass(frozen=True)
class Policy:
    """What each robot runs, and the plan behind it."""

    rows: tuple[Table, ...]
    """Keyed by the cells of the route. The values are relative: the best action has 0."""
    entries: tuple[Table, ...]
    """Keyed by (cell, other robot, its cell). The values are corrections to the row."""
    routes: tuple[Route, ...]
    stays: tuple[bool, ...]
    stage_end: tuple[int, ...] | None
    """None if the tables take everyone home. Otherwise the cells in which the robots will come to
    rest: plan again from there, with this policy as `previous`."""

    @property
    def paths(self) -> list[Ints]:
        """Each robot's cell at every tick up to its final arrival, if nobody is delayed."""
        return [route.path() for route in self.routes]

    @property
    def cost(self) -> int:
        """The sum of the robots' steps."""
        return total_steps(self.routes)


class Draft:
    """Routes with their needless waits taken out, and the entries that would keep their order."""

    def __init__(self, task: Task, routes: Sequence[Route], capacity: int) -> None:
        self.task, self.capacity = task, capacity
        self.visits = visits = order_visits(task, routes)
        self.routes = visits.routes()
        self.cost = total_steps(self.routes)
        self.actions = np.argmax(
            task.neighbours[visits.cell] == np.roll(visits.cell, -1)[:, None], 1
        )
        self.actions[visits.first[1:] - 1] = WAIT
        holds, faults = find_holds(visits, HOLDS_PER_ENTRY * capacity * len(routes))
        moves, sightings = holds.T
        other = task.names[visits.robot[sightings]]
        self.keys, entry = _distinct(
            visits.robot[moves], visits.cell[moves], other, visits.cell[sightings]
        )
        self.corrections = np.zeros((len(self.keys), MOVES + 1), np.int32)
        self.corrections[entry, self.actions[moves]] = HELD
        self.faults = np.flatnonzero(faults)
        self.excess = np.maximum(np.bincount(self.keys[:, 0], minlength=len(routes)) - capacity, 0)

    @property
    def runnable(self) -> bool:
        """Whether robots with no memory and tables of this capacity can follow the routes."""
        return not (len(self.faults) or self.excess.any())

    def culprits(self) -> Ints:
        """The robots with too many entries, and all that pass where visits are confused."""
        passing = self.visits.robot[np.isin(self.visits.cell, self.visits.cell[self.faults])]
        return ints([*np.flatnonzero(self.excess), *passing])

    def looks(self) -> int:
        """The decisions, away from the goal, that are made in a cell with an entry."""
        visits, cells = self.visits, len(self.task.neighbours)
        watchful = np.isin(visits.robot * cells + visits.cell, self.keys[:, :2] @ (cells, 1))
        counted = watchful & (visits.cell != self.task.goals[visits.robot])
        return int(np.diff(visits.tick)[counted[:-1]].sum())

    def first_stage(self) -> "Draft":
        """A long beginning of the routes that is runnable. A single tick needs no entries."""
        good, bad = 1, int(self.visits.tick.max())
        while good + 1 < bad:
            middle = (good + bad) // 2
            good, bad = (middle, bad) if self._until(middle).runnable else (good, middle)
        return self._until(good)

    def _until(self, tick: int) -> "Draft":
        return Draft(self.task, [route.until(tick) for route in self.routes], self.capacity)

    def rows(self) -> list[Table]:
        keys, row = _distinct(self.visits.robot, self.visits.cell)
        values = np.full((len(keys), MOVES + 1), STRAYING, np.int32)
        values[:, WAIT] = WAITING
        values[row, self.actions] = 0
        # Where a robot both sets out and comes to rest, the move must win until it is held.
        values[values[:, :MOVES].max(axis=1) == 0, WAIT] = WAITING
        return self._by_robot(keys[:, 0], keys[:, 1], values)

    def entries(self) -> list[Table]:
        return self._by_robot(self.keys[:, 0], self.keys[:, 1:], self.corrections)

    def _by_robot(self, robots: Ints, keys: Ints, values: Ints) -> list[Table]:
        bounds = np.searchsorted(robots, range(len(self.routes) + 1)).tolist()
        return [Table(keys[a:b].copy(), values[a:b]) for a, b in pairwise(bounds)]


def _distinct(*columns: Ints) -> tuple[Ints, NDArray[np.intp]]:
    """The distinct rows, sorted, and the place of each given row among them."""
    shape = [int(column.max(initial=0)) + 1 for column in columns]
    codes, places = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True)
    return ints(np.stack(np.unravel_index(codes, shape), axis=1)), places
