"""The two entry points: a policy for the robots, and the optimum to measure it against."""

import numpy as np

from giveway.planning.anytime_search import AnytimeSearch
from giveway.planning.joint_search import DEFAULT_LIMIT, best_routes
from giveway.planning.paths import Route, remainders, total_steps
from giveway.planning.policy import Draft, Policy, Table
from giveway.planning.problem import MOVES, NoPlan, Problem, Task, ints, prepare

# Joint search is tried in earnest for a few robots, and briefly for several.
FEW, SEVERAL = 3, 6
BRIEF_LIMIT = 500_000
DEFAULT_CAPACITY = 512
# Memory grows with the square of the robots, times the length of their routes.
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
    """Tables, of at most `capacity` entries a robot, that bring the robots to their goals.

    With `previous`, robots keep what is left of their routes unless a change saves steps, and the
    search is much shorter. Raises `NoPlan`.
    """
    task = prepare(problem)
    routes = [Route(ints([start]), ints([0])) for start in ints(problem.starts)]
    rows = [Table(ints([]), np.zeros((0, MOVES + 1), np.int32))] * len(routes)
    entries = [table._replace(keys=np.zeros((0, 3), np.int32)) for table in rows]
    stays, stage_end = tuple(map(bool, ints(problem.stays))), None
    if len(task.names):
        draft = _draft(task, seed, rounds, _kept(task, stays, previous), capacity)
        stage = draft if draft.runnable else draft.first_stage()
        ends = [int(route.cells[0]) for route in routes]
        for name, route, part, row, entry in zip(
            task.names, draft.routes, stage.routes, stage.rows(), stage.entries(), strict=True
        ):
            routes[name], rows[name], entries[name] = route, row, entry
            ends[name] = int(part.cells[-1])
        stage_end = None if stage is draft else tuple(ends)
    return Policy(tuple(rows), tuple(entries), tuple(routes), stays, stage_end)


def optimum(
    problem: Problem, exchange: bool = False, limit: int = DEFAULT_LIMIT, wait: bool = True
) -> float | None:
    """The least possible mean of the robots' steps, or None if the search is too large.

    It is too large once the joint states that it has stored, times the robots, pass `limit`.
    `exchange` allows robots to exchange cells and to move in closed cycles. Without `wait`, a robot
    that has not finished can stand still only beside a wall. Raises `NoPlan` if there is no way.
    """
    routes = best_routes(prepare(problem), limit, exchange, wait)
    return None if routes is None else total_steps(routes) / len(ints(problem.starts))


def find_paths(problem: Problem, seed: int = 0) -> list[Route]:
    """Return conflict-free paths, one for each robot, without improving them. Raises `NoPlan`."""
    task = prepare(problem)
    routes = [Route(ints([start]), ints([0])) for start in ints(problem.starts)]
    if len(task.names):
        for name, route in zip(task.names, AnytimeSearch(task, seed).first_routes({}), strict=True):
            routes[name] = route
    return routes


def _kept(task: Task, stays: tuple[bool, ...], previous: Policy | None) -> dict[int, Route]:
    if previous is None or len(previous.stays) != len(stays):
        return {}
    earlier = {
        robot: previous.routes[name]
        for robot, name in enumerate(task.names)
        if previous.stays[name] == stays[name]
    }
    return remainders(task, earlier)


def _draft(
    task: Task, seed: int, rounds: int | None, kept: dict[int, Route], capacity: int
) -> Draft:
    robots = len(task.starts)
    if robots**2 * int(task.alone.max()) > LARGEST_PROBLEM:
        raise NoPlan(f"These routes are too long to plan for {robots} robots. Use fewer robots.")
    search = AnytimeSearch(task, seed)
    limit = DEFAULT_LIMIT if robots <= FEW else BRIEF_LIMIT if robots <= SEVERAL and not kept else 0
    if limit and (routes := best_routes(task, limit)):
        exact = Draft(task, routes, capacity)
        return exact if exact.runnable else min(search.polished(exact), exact, key=lambda d: d.cost)
    routes = search.first_routes(kept)
    quick = QUICK_ROUNDS * robots
    if kept:
        return Draft(task, search.regrouped(routes, quick if rounds is None else rounds), capacity)
    if rounds is None:
        routes = search.regrouped(routes, quick)
        rounds = search.default_rounds(routes)
    return search.polished(Draft(task, search.annealed(routes, rounds), capacity))
