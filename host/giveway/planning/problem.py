"""A multi-agent path finding (MAPF) problem, and the checked form that the searches work on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveway.errors import InputError, RunError
from giveway.jit import compiled
from giveway.planning.timing import Timing
from giveway.worlds.floor import breadth_first

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]

MOVES = 4
WAIT = 4
NONE = -1


@dataclass(frozen=True)
class Problem:
    """Robots on a floor. A robot that does not stay, and starts on its goal, has already left.

    `neighbours` has a row for each cell: north, east, south and west, or -1. A passage counts only
    if the cells at both its ends list it.

    The robots in `order`, which need not be all, must first reach their goals in that order, in
    different ticks.
    """

    neighbours: ArrayLike
    starts: ArrayLike
    goals: ArrayLike
    stays: ArrayLike
    order: tuple[int, ...] | None = None
    timing: Timing | None = None
    exclusive: Sequence[Collection[int]] = ()


class NoPlan(RunError):  # noqa: N818
    """No plan was found. `proved` says whether it is certain that none exists."""

    def __init__(self, cause: str, remedy: str = "", *, proved: bool = False) -> None:
        super().__init__(cause, remedy)
        self.proved = proved


class Instance(NamedTuple):
    """A checked problem, as arrays, with only the robots still on the floor, renumbered from 0."""

    neighbours: Ints
    ids: Ints  # each robot's number in the problem
    starts: Ints
    goals: Ints
    stays: Ints
    order: Ints
    distance: Ints  # robot, cell: steps to the robot's goal

    @property
    def lower_bound(self) -> int:
        return int(self.shortest.sum())

    @property
    def shortest(self) -> Ints:
        """The length of each robot's shortest path."""
        return self.distance[np.arange(len(self.starts)), self.starts]

    def only(self, robots: list[int]) -> "Instance":
        """Return the same floor with the other robots taken off it."""
        order = ints([robots.index(robot) for robot in self.order if robot in robots])
        kept = (values[robots] for values in (self.ids, self.starts, self.goals, self.stays))
        ids, starts, goals, stays = kept
        return Instance(self.neighbours, ids, starts, goals, stays, order, self.distance[robots])


def ints(values: ArrayLike) -> Ints:
    """Return a new array of the one type that the kernels are compiled for."""
    return np.array(values, dtype=np.int32, order="C")


def prepare(problem: Problem) -> Instance:
    """Check a problem, and refuse one that plainly has no solution."""
    neighbours = passages(problem.neighbours)
    starts, goals = ints(problem.starts), ints(problem.goals)
    stays, order = ints(problem.stays), problem.order or ()
    _check(len(neighbours), starts, goals, stays, order)
    distance = distances_to(neighbours, goals)
    due = ints([robot for robot in order if starts[robot] != goals[robot]])
    everyone = Instance(neighbours, ints(range(len(starts))), starts, goals, stays, due, distance)
    instance = everyone.only(np.flatnonzero((starts != goals) | (stays != 0)).tolist())
    if pair := _sharing(instance.starts, instance.ids):
        raise InputError(f"{pair} start in the same cell.", "Give each its own.")
    if pair := _sharing(goals[stays != 0], everyone.ids[stays != 0]):
        raise NoPlan(f"{pair} cannot both stay on the same goal.", proved=True)
    if len(cut_off := instance.ids[instance.shortest == NONE]):
        raise NoPlan(f"No passage leads robot {cut_off[0]} to its goal.", proved=True)
    return instance


def distances_to(neighbours: Ints, goals: ArrayLike) -> Ints:
    """Return, for each goal and cell, the steps between them, or NONE."""
    sources = ints(goals)[:, None]
    distance = np.full((len(sources), len(neighbours)), NONE, np.int32)
    origin, queue = np.empty((2, len(neighbours)), np.int32)
    for goal, steps in zip(sources, distance, strict=True):
        compiled(breadth_first)(neighbours.ravel(), goal, steps, origin, queue)
    return distance


def passages(given: ArrayLike, closed: ArrayLike = ()) -> Ints:
    """Check a table of neighbours, and keep the two-way passages that touch no `closed` cell."""
    neighbours = ints(given)
    cells = np.arange(len(neighbours))[:, None]
    if neighbours.shape[1:] != (MOVES,) or ((neighbours < NONE) | (neighbours >= len(cells))).any():
        raise InputError(
            "The neighbours are malformed.",
            "Give each cell four neighbours, each a cell's number or -1.",
        )
    neighbours[ints(closed)] = NONE
    opposite = (np.arange(MOVES) + 2) % MOVES
    neighbours[neighbours[neighbours, opposite] != cells] = NONE
    return neighbours


def _check(cells: int, starts: Ints, goals: Ints, stays: Ints, order: tuple[int, ...]) -> None:
    if not (starts.ndim == 1 and len(starts) and starts.shape == goals.shape == stays.shape):
        raise InputError(
            "The robots are malformed.",
            "Give at least one robot, each with a start, a goal and a `stays` flag.",
        )
    if min(starts.min(), goals.min()) < 0 or max(starts.max(), goals.max()) >= cells:
        raise InputError("A start or goal is not a cell.", f"Give cells from 0 to {cells - 1}.")
    if len(set(order) & set(range(len(starts)))) < len(order):
        raise InputError(
            "The order is malformed.", f"Name robots from 0 to {len(starts) - 1}, none twice."
        )


def _sharing(cells: Ints, ids: Ints) -> str | None:
    holders: dict[int, int] = {}
    for cell, name in zip(cells.tolist(), ids.tolist(), strict=True):
        if holders.setdefault(cell, name) != name:
            return f"Robots {holders[cell]} and {name}"
    return None
