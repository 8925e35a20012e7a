"""The planner's entry points, and the choice between exact and anytime search."""

import numpy as np

from giveway.planning.anytime_search import AnytimeSearch
from giveway.planning.joint_search import DEFAULT_LIMIT, optimal_paths
from giveway.planning.paths import TimedPath, remainders, sum_of_costs
from giveway.planning.policy import Candidate, Policy, Table
from giveway.planning.problem import MOVES, Instance, NoPlan, Problem, ints, prepare

# Joint search gets its full limit for a few robots, and a smaller one for several.
FEW, SEVERAL = 3, 6
BRIEF_LIMIT = 500_000
DEFAULT_CAPACITY = 512
# Memory grows with the square of the robots, times the length of their paths.
LARGEST_PROBLEM = 100_000_000
QUICK_ROUNDS = 8  # for each robot


def plan(
    problem: Problem,
    seed: int,
    rounds: int | None = None,
    *,
    previous: Policy | None = None,
    capacity: int = DEFAULT_CAPACITY,
) -> Policy:
    """Return tables, of at most `capacity` entries a robot, that bring the robots to their goals.

    With `previous`, robots keep what is left of their paths unless a change saves steps, and the
    search is much shorter. Raises `NoPlan`.
    """
    instance = prepare(problem)
    paths = [TimedPath(ints([start]), ints([0])) for start in ints(problem.starts)]
    rows = [Table(ints([]), np.zeros((0, MOVES + 1), np.int32))] * len(paths)
    entries = [table._replace(keys=np.zeros((0, 3), np.int32)) for table in rows]
    stays, stage_end = tuple(map(bool, ints(problem.stays))), None
    if len(instance.ids):
        candidate = _search(instance, seed, rounds, _kept(instance, stays, previous), capacity)
        stage = candidate if candidate.runnable else candidate.first_stage()
        ends = [int(path.cells[0]) for path in paths]
        for name, path, part, row, entry in zip(
            instance.ids, candidate.paths, stage.paths, stage.rows(), stage.entries(), strict=True
        ):
            paths[name], rows[name], entries[name] = path, row, entry
            ends[name] = int(part.cells[-1])
        stage_end = None if stage is candidate else tuple(ends)
    return Policy(tuple(rows), tuple(entries), tuple(paths), stays, stage_end)


def optimum(
    problem: Problem, exchange: bool = False, limit: int = DEFAULT_LIMIT, wait: bool = True
) -> float | None:
    """Return the least possible mean of the robots' steps, or None if the search is too large.

    It is too large once the joint states that it has stored, times the robots, pass `limit`.
    `exchange` allows robots to exchange cells and to move in closed cycles. Without `wait`, a robot
    that has not finished can stand still only beside a wall. Raises `NoPlan` if there is no way.
    """
    paths = optimal_paths(prepare(problem), limit, exchange, wait)
    return None if paths is None else sum_of_costs(paths) / len(ints(problem.starts))


def find_paths(problem: Problem, seed: int = 0) -> list[TimedPath]:
    """Return conflict-free paths, one for each robot, without improving them. Raises `NoPlan`."""
    instance = prepare(problem)
    paths = [TimedPath(ints([start]), ints([0])) for start in ints(problem.starts)]
    if len(instance.ids):
        for name, path in zip(
            instance.ids, AnytimeSearch(instance, seed).first_paths({}), strict=True
        ):
            paths[name] = path
    return paths


def _kept(
    instance: Instance, stays: tuple[bool, ...], previous: Policy | None
) -> dict[int, TimedPath]:
    if previous is None or len(previous.stays) != len(stays):
        return {}
    earlier = {
        robot: previous.timed_paths[name]
        for robot, name in enumerate(instance.ids)
        if previous.stays[name] == stays[name]
    }
    return remainders(instance, earlier)


def _search(
    instance: Instance, seed: int, rounds: int | None, kept: dict[int, TimedPath], capacity: int
) -> Candidate:
    robots = len(instance.starts)
    if robots**2 * int(instance.shortest.max()) > LARGEST_PROBLEM:
        raise NoPlan(f"These paths are too long to plan for {robots} robots.", "Use fewer robots.")
    search = AnytimeSearch(instance, seed)
    limit = DEFAULT_LIMIT if robots <= FEW else BRIEF_LIMIT if robots <= SEVERAL and not kept else 0
    if limit and (paths := optimal_paths(instance, limit)):
        exact = Candidate(instance, paths, capacity)
        return exact if exact.runnable else min(search.refined(exact), exact, key=lambda d: d.cost)
    paths = search.first_paths(kept)
    quick = QUICK_ROUNDS * robots
    if kept:
        return Candidate(
            instance, search.improved(paths, quick if rounds is None else rounds), capacity
        )
    if rounds is None:
        paths = search.improved(paths, quick)
        rounds = search.default_rounds(paths)
    return search.refined(Candidate(instance, search.annealed(paths, rounds), capacity))
