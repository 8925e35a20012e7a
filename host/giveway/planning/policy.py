"""Turns paths into what robots run: rows for the cells on a path, and augmented entries."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from giveway.planning.graph import MOVES, WAIT, Ints, ints
from giveway.planning.paths import TimedPath, standing_at, sum_of_costs
from giveway.planning.problem import Instance, Problem
from giveway.planning.temporal_plan_graph import temporal_plan_graph
from giveway.planning.wait_conditions import find_conditions

# In ticks, beside 0 for the planned action. A held move must fall below waiting.
WAITING, OFF_PATH, HELD = -1, -2, -4
# Conditions are found with repeats, so they need more room than the entries that they become.
CONDITIONS_PER_ENTRY = 16


class Table(NamedTuple):
    """Keys, in ascending order, each with five values in whole ticks."""

    keys: Ints
    values: Ints


@dataclass(frozen=True)
class Policy:
    """What each robot runs, and the plan behind it."""

    rows: tuple[Table, ...]
    """Keyed by the cells of the path. The values are relative: the best action has 0."""
    entries: tuple[Table, ...]
    """Keyed by (cell, other robot, its cell). The values are corrections to the row."""
    timed_paths: tuple[TimedPath, ...]
    stays: tuple[bool, ...]
    stage_end: tuple[int, ...] | None
    """None if the tables bring every robot to its goal. Otherwise the cells in which the robots
    will come to rest: plan again from there, with this policy as `previous`."""
    arrival_ms: tuple[int, ...] = ()
    """When each robot is expected at the end of its path. Without a timing a tick is a second."""

    @property
    def paths(self) -> list[Ints]:
        """Each robot's cell at every tick up to its final arrival, if nobody is delayed."""
        return [path.by_tick() for path in self.timed_paths]

    @property
    def cost(self) -> int:
        """The sum of the robots' steps."""
        return sum_of_costs(self.timed_paths)


class Candidate:
    """A possible plan: paths without needless waits, and the entries that keep their order."""

    def __init__(self, instance: Instance, paths: Sequence[TimedPath], capacity: int) -> None:
        self.instance, self.capacity = instance, capacity
        self.graph = graph = temporal_plan_graph(instance, paths)
        self.paths = graph.paths()
        self.arrivals = graph.time[graph.first[1:] - 1]
        self.cost = int(self.arrivals.sum())
        self.actions = np.argmax(
            instance.neighbours[graph.cell] == np.roll(graph.cell, -1)[:, None], 1
        )
        self.actions[graph.first[1:] - 1] = WAIT
        conditions, ambiguities = find_conditions(
            graph, CONDITIONS_PER_ENTRY * capacity * len(paths)
        )
        moves, observed = conditions.T
        other = instance.ids[graph.robot[observed]]
        self.keys, entry = _distinct(
            graph.robot[moves], graph.cell[moves], other, graph.cell[observed]
        )
        self.corrections = np.zeros((len(self.keys), MOVES + 1), np.int32)
        self.corrections[entry, self.actions[moves]] = HELD
        self.ambiguities = np.flatnonzero(ambiguities)
        self.excess = np.maximum(np.bincount(self.keys[:, 0], minlength=len(paths)) - capacity, 0)

    @property
    def runnable(self) -> bool:
        """Whether robots with no memory and tables of this capacity can follow the paths."""
        return not (len(self.ambiguities) or self.excess.any())

    def robots_to_replan(self) -> Ints:
        """List the robots with too many entries, and all that pass a cell with an ambiguity."""
        passing = self.graph.robot[np.isin(self.graph.cell, self.graph.cell[self.ambiguities])]
        return ints([*np.flatnonzero(self.excess), *passing])

    def looks(self) -> int:
        """Count the decisions, away from the goal, that are made in a cell with an entry."""
        graph, cells = self.graph, len(self.instance.neighbours)
        has_entry = np.isin(graph.robot * cells + graph.cell, self.keys[:, :2] @ (cells, 1))
        counted = has_entry & (graph.cell != self.instance.goals[graph.robot])
        return int(np.diff(graph.tick)[counted[:-1]].sum())

    def first_stage(self) -> "Candidate":
        """Return a long beginning of the paths that is runnable. A single tick needs no entries."""
        good, bad = 1, int(self.graph.tick.max())
        while good + 1 < bad:
            middle = (good + bad) // 2
            good, bad = (middle, bad) if self._until(middle).runnable else (good, middle)
        return self._until(good)

    def _until(self, tick: int) -> "Candidate":
        return Candidate(self.instance, [path.until(tick) for path in self.paths], self.capacity)

    def rows(self) -> list[Table]:
        keys, row = _distinct(self.graph.robot, self.graph.cell)
        values = np.full((len(keys), MOVES + 1), OFF_PATH, np.int32)
        values[:, WAIT] = WAITING
        values[row, self.actions] = 0
        # Where a robot both sets out and comes to rest, the move must win until it is held.
        values[values[:, :MOVES].max(axis=1) == 0, WAIT] = WAITING
        return self._by_robot(keys[:, 0], keys[:, 1], values)

    def entries(self) -> list[Table]:
        return self._by_robot(self.keys[:, 0], self.keys[:, 1:], self.corrections)

    def _by_robot(self, robots: Ints, keys: Ints, values: Ints) -> list[Table]:
        bounds = np.searchsorted(robots, range(len(self.paths) + 1)).tolist()
        keys = ints(keys)
        return [Table(keys[a:b], values[a:b]) for a, b in pairwise(bounds)]


def policy_of(problem: Problem, candidate: Candidate | None) -> Policy:
    """Return the tables for a candidate, or for its first stage. None means that all have left."""
    ends = ints(problem.starts).tolist()
    paths: dict[int, TimedPath] = {}
    rows = [Table(ints([]), np.zeros((0, MOVES + 1), np.int32))] * len(ends)
    entries = [rows[0]._replace(keys=np.zeros((0, 3), np.int32))] * len(ends)
    arrival_ms, stage_end = np.zeros(len(ends), np.int64), None
    if candidate:
        ids = candidate.instance.ids.tolist()
        paths = dict(zip(ids, candidate.paths, strict=True))
        arrival_ms[ids] = candidate.arrivals
        arrival_ms *= candidate.instance.durations.unit_ms
        stage = candidate if candidate.runnable else candidate.first_stage()
        last_cells = stage.graph.cell[stage.graph.first[1:] - 1].tolist()
        parts = zip(ids, stage.rows(), stage.entries(), last_cells, strict=True)
        for robot, row, entry, end in parts:
            rows[robot], entries[robot], ends[robot] = row, entry, end
        stage_end = None if stage is candidate else tuple(ends)
    return Policy(
        tuple(rows),
        tuple(entries),
        tuple(paths.get(robot) or standing_at(cell) for robot, cell in enumerate(ends)),
        tuple((ints(problem.stays) != 0).tolist()),
        stage_end,
        tuple(arrival_ms.tolist()),
    )


def _distinct(*columns: Ints) -> tuple[Ints, NDArray[np.intp]]:
    """Return the distinct rows, sorted, and the place of each given row among them."""
    shape = [int(column.max(initial=0)) + 1 for column in columns]
    codes, places = np.unique(np.ravel_multi_index(columns, shape), return_inverse=True)
    return ints(np.stack(np.unravel_index(codes, shape), axis=1)), places
