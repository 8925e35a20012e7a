"""What a result is measured against: each robot alone, and the exact optimum of a small fleet."""

from functools import lru_cache
from itertools import pairwise
from statistics import fmean
from typing import Protocol

import numpy as np

from giveway.engine.setup import closed_cells, move_table
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, WAIT, State
from giveway.worlds import Position, Task, World

MOST_FOR_OPTIMUM = 3


class Snapshot(Protocol):
    """The parts of a simulation that a bound depends on."""

    @property
    def spec(self) -> Spec: ...
    @property
    def state(self) -> State: ...
    @property
    def episode(self) -> int: ...


def lower_bound(simulation: Snapshot) -> float | None:
    """Return the mean shortest path alone, on the floor as it was in the last episode."""
    world, closed = simulation.spec.world, _closed(simulation)
    paths = []
    for task, robot in zip(world.tasks, simulation.state.robots, strict=True):
        if robot.is_present and task.route:
            paths.append(_mean_leg(world, task, closed))
        elif robot.is_present and robot.goal != NOBODY:
            lengths = world.distances(robot.goal, closed)
            starts = lengths >= 0 if robot.start == NOBODY else robot.start
            paths.append(float(np.mean(lengths[starts])))
    return fmean(paths) if paths else None


def deliveries_alone(simulation: Snapshot) -> float:
    """Return the fleet's deliveries per 100 ticks, if no robot were ever in another's way."""
    world, robots = simulation.spec.world, simulation.state.robots
    tasks = [task for task, robot in zip(world.tasks, robots, strict=True) if robot.is_present]
    return sum(100 / _mean_leg(world, task, _closed(simulation)) for task in tasks if task.route)


def optimum(simulation: Snapshot) -> float | None:
    """Return the least possible mean steps without slip, where a joint search can find it."""
    spec = simulation.spec
    robots = {i: robot for i, robot in enumerate(simulation.state.robots) if robot.is_present}
    has_goals = all(robot.goal != NOBODY for robot in robots.values())
    is_known = spec.repeats_starts and has_goals and not spec.world.visitors
    if len(robots) > MOST_FOR_OPTIMUM or not is_known:
        return None
    tasks = tuple((int(r.start), int(r.goal), bool(r.stays)) for r in robots.values())
    order = spec.order and tuple(list(robots).index(i) for i in spec.order if i in robots)
    return _optimum(spec.world, _closed(simulation), tasks, order, spec.may_exchange, spec.may_wait)


@lru_cache(64)
def _optimum(
    world: World,
    closed: frozenset[Position],
    tasks: tuple[tuple[int, int, bool], ...],
    order: tuple[int, ...] | None,
    may_exchange: bool,
    may_wait: bool,
) -> float | None:
    from giveway import planning  # Slow to import, and most runs have no optimum to find.

    starts, goals, stays = zip(*tasks, strict=True)
    problem = planning.Problem(move_table(world, closed)[:, :WAIT], starts, goals, stays, order)
    try:
        return planning.optimum(problem, may_exchange, wait=may_wait)
    except planning.NoPlan:
        return None


def _closed(simulation: Snapshot) -> frozenset[Position]:
    return frozenset(closed_cells(simulation.spec.world, simulation.episode - 1))


def _mean_leg(world: World, task: Task, closed: frozenset[Position]) -> float:
    legs = pairwise(map(world.cell, task.route + task.route[:1]))
    return fmean(int(world.distances(to, closed)[origin]) for origin, to in legs)
