"""A multi-agent path finding (MAPF) problem, and the checked form that the searches work on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from giveway.errors import InputError, RunError
from giveway.jit import kernel
from giveway.planning.graph import NONE, Ints, Longs, distances_to, ints, passages
from giveway.planning.timing import (
    FIRST_HEADING,
    NEXT_GOAL,
    READY,
    Durations,
    Timing,
    durations_of,
    in_ticks,
    lead_time,
    times_to,
)


@dataclass(frozen=True)
class Problem:
    """Robots on a floor. A robot that does not stay, and starts on its goal, has already left.

    `neighbours` has a row for each cell: north, east, south and west, or -1. A passage that only
    one of its ends lists is one-way.

    The robots in `order`, which need not be all, must first reach their goals in that order, in
    different ticks.

    With a `timing` the cost is the sum of the robots' times, and otherwise that of their steps.

    Each group of cells in `exclusive` holds one robot at a time, if the planner finds a way to keep
    it so. Groups that overlap count as one.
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
    distance: Ints  # robot, cell: steps to the robot's goal, or NONE
    durations: Durations
    time_to_go: Ints  # robot, cell, heading
    groups: Ints  # cell: the lowest cell of its exclusive group, or NONE

    @property
    def shortest(self) -> Ints:
        """The length of each robot's shortest path."""
        return self.distance[np.arange(len(self.starts)), self.starts]

    @property
    def quickest(self) -> Ints:
        """The time at which each robot could reach its goal if it were alone."""
        robots = self.durations.robots
        to_go = self.time_to_go[np.arange(len(robots)), self.starts, robots[:, FIRST_HEADING]]
        return robots[:, READY] + to_go

    @property
    def shortest_ms(self) -> Longs:
        return self.quickest.astype(np.int64) * self.durations.unit_ms

    @property
    def lower_bound(self) -> int:
        return int(self.quickest.sum())

    @property
    def has_groups(self) -> bool:
        return bool(self.groups.max() != NONE)

    def only(self, robots: list[int]) -> "Instance":
        """Return the same floor with the other robots taken off it."""
        chosen = np.array(robots, np.intp)
        by_robot = "ids", "starts", "goals", "stays", "distance", "time_to_go"
        return self._replace(
            order=_renumbered(self.order.tolist(), robots),
            durations=self.durations._replace(robots=self.durations.robots[chosen]),
            **{name: getattr(self, name)[chosen] for name in by_robot},
        )

    def with_groups(self, kept: Sequence[int]) -> "Instance":
        """Return the instance in which only these groups are exclusive."""
        return self._replace(groups=ints(np.where(np.isin(self.groups, kept), self.groups, NONE)))


@kernel
def resource_of(instance: Instance, cell: int) -> int:
    """Return the number of what a robot on this cell holds: the cell, or its exclusive group."""
    return int(cell if instance.groups[cell] == NONE else instance.groups[cell])


@kernel
def quickest(instance: Instance, robot: int) -> int:
    robots = instance.durations.robots
    to_go = instance.time_to_go[robot, instance.starts[robot], robots[robot, FIRST_HEADING]]
    return int(robots[robot, READY] + to_go)


@kernel
def lead_into(instance: Instance, robot: int, source: int, heading: int, move: int) -> int:
    """Return the lead time of a move. No robot can follow another into a group within one tick."""
    group = instance.groups[instance.neighbours[source, move]]
    may_overlap = group == NONE or group == instance.groups[source]
    return lead_time(instance.durations, robot, source, (move - heading) & 3, may_overlap)


def prepare(problem: Problem) -> Instance:
    """Check a problem, and refuse one that plainly has no solution."""
    neighbours = passages(problem.neighbours)
    starts, goals = ints(problem.starts), ints(problem.goals)
    stays, order = ints(problem.stays), problem.order or ()
    _check(len(neighbours), starts, goals, stays, order)
    size = len(starts), len(neighbours)
    durations = durations_of(problem.timing, *size) if problem.timing else in_ticks(*size)
    ids = ints(np.flatnonzero((starts != goals) | (stays != 0)))
    due = _renumbered([robot for robot in order if starts[robot] != goals[robot]], ids.tolist())
    starts, goals, stays = starts[ids], goals[ids], stays[ids]
    durations = durations._replace(robots=durations.robots[ids])
    if pair := _sharing(starts, ids):
        raise InputError(f"{pair} start in the same cell.", "Give each its own.")
    if pair := _sharing(goals[stays != 0], ids[stays != 0]):
        raise NoPlan(f"{pair} cannot both stay on the same goal.", proved=True)
    distance = distances_to(neighbours, goals)
    to_go = distance.reshape(*distance.shape, 1)
    if problem.timing:
        durations.robots[stays != 0, NEXT_GOAL] = NONE
        to_go = times_to(neighbours, durations, goals)
        headings = durations.robots[:, FIRST_HEADING]
        best = to_go[np.arange(len(ids)), starts].argmin(axis=1)
        headings[:] = np.where(headings == NONE, best, headings % to_go.shape[2])
    groups = _groups(len(neighbours), problem.exclusive, starts, goals[stays != 0])
    instance = Instance(
        neighbours, ids, starts, goals, stays, due, distance, durations, to_go, groups
    )
    if len(cut_off := ids[instance.shortest == NONE]):
        raise NoPlan(f"No passage leads robot {cut_off[0]} to its goal.", proved=True)
    return instance


def _renumbered(order: list[int], robots: list[int]) -> Ints:
    return ints([robots.index(robot) for robot in order if robot in robots])


def _groups(cells: int, exclusive: Sequence[Collection[int]], starts: Ints, homes: Ints) -> Ints:
    """Join the groups that overlap, and leave out those in which two robots start or stay."""
    groups = np.full(cells, NONE, np.int32)
    for members in (ints(sorted(group)) for group in exclusive if len(set(group)) > 1):
        if members[0] < 0 or members[-1] >= cells:
            raise InputError(
                "An exclusive group is malformed.", f"Give cells from 0 to {cells - 1}."
            )
        is_joined = np.isin(groups, groups[members]) & (groups != NONE)
        is_joined[members] = True
        groups[is_joined] = is_joined.argmax()
    for places in (starts, homes) if len(exclusive) else ():
        held, robots = np.unique(groups[places], return_counts=True)
        groups[np.isin(groups, held[robots > 1])] = NONE
    return groups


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
