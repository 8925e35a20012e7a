"""A plan without its clock: the routes, and the order in which robots pass through each cell."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from giveway.jit import compiled, kernel
from giveway.planning.paths import Route
from giveway.planning.problem import NONE, Ints, Task, ints


class Visits(NamedTuple):
    """Every robot's visits to cells, numbered along one route after another."""

    first: Ints  # robot: its first visit, with one more number at the end
    robot: Ints
    cell: Ints
    before: Ints  # the preceding visit to the same cell, by anyone
    awaited: Ints  # the arrival that the required order puts before this one
    twin: Ints  # a ring through the same robot's visits to the same cell
    tick: Ints  # when the visit begins if nobody is delayed or waits needlessly
    reached: Ints  # visit, robot: how far that robot must have come by then, whatever the delays

    def routes(self) -> list[Route]:
        return [Route(self.cell[a:b], self.tick[a:b]) for a, b in pairwise(self.first.tolist())]


def order_visits(task: Task, routes: Sequence[Route]) -> Visits:
    """The visits of a plan, less any outing from a cell that nobody else needed meanwhile."""
    visits = _link(task, routes)
    while outing := _needless_outings(task, visits):
        visits = _link(task, [_without(route, outing.get(r)) for r, route in enumerate(routes)])
        routes = visits.routes()
    return visits


def _needless_outings(task: Task, visits: Visits) -> dict[int, slice]:
    """For each robot that has any, the part of its route that makes up the longest one."""
    returns = np.flatnonzero(
        (visits.before != NONE) & (visits.robot[visits.before] == visits.robot)
    )
    outings = {}
    for back in returns[np.argsort(returns - visits.before[returns], stable=True)]:
        robot, away = int(visits.robot[back]), visits.before[back] + 1
        # Touching the goal early may be what keeps the required order.
        if robot not in task.order or task.goals[robot] not in visits.cell[away:back]:
            outings[robot] = slice(away - visits.first[robot], back + 1 - visits.first[robot])
    return outings


def _without(route: Route, part: slice | None) -> Route:
    return Route(np.delete(route.cells, part), np.delete(route.ticks, part)) if part else route


def _link(task: Task, routes: Sequence[Route]) -> Visits:
    lengths = [len(route.cells) for route in routes]
    first, robot = ints(np.cumsum([0, *lengths])), np.repeat(ints(range(len(routes))), lengths)
    cell = np.concatenate([route.cells for route in routes])
    by_cell = np.lexsort((np.concatenate([route.ticks for route in routes]), cell))
    before, awaited, twin, tick = np.full((4, len(cell)), NONE, np.int32)
    before[by_cell[1:]] = np.where(np.diff(cell[by_cell]) == 0, by_cell[:-1], NONE)
    on_goal = [np.flatnonzero(routes[due].cells == task.goals[due]) for due in task.order]
    arrivals = [first[due] + at[0] for due, at in zip(task.order, on_goal, strict=True) if len(at)]
    awaited[arrivals[1:]] = arrivals[:-1]
    reached = np.empty((len(cell), len(routes)), np.int32)
    visits = Visits(first, robot, cell, before, awaited, twin, tick, reached)
    compiled(_trace)(visits, first[:-1].copy())
    return visits


@kernel
def is_last(visits: Visits, visit: int) -> bool:
    return bool(visit + 1 == visits.first[visits.robot[visit] + 1])


@kernel
def _trace(visits: Visits, upcoming: Ints) -> None:
    """Take each robot as far as the others allow, in turn, until all are through."""
    moved = True
    while moved:
        moved = False
        for robot in range(len(upcoming)):
            while upcoming[robot] < visits.first[robot + 1] and _enter(visits, upcoming[robot]):
                _join_twins(visits, upcoming[robot])
                upcoming[robot] += 1
                moved = True


@kernel
def _enter(visits: Visits, visit: int) -> bool:
    """Work out `tick` and `reached`, if those of everything that must come first are known."""
    robot, before = visits.robot[visit], visits.before[visit]
    visits.tick[visit] = 0
    for other in range(len(visits.first) - 1):
        visits.reached[visit, other] = visit if other == robot else visits.first[other]
    if visit == visits.first[robot]:
        return True
    # A cell is free as its last visitor moves on, or a tick after it has left the floor there.
    follows = before != NONE and not is_last(visits, before)
    causes = ((visit - 1, 1), (before + follows, 1 - follows), (visits.awaited[visit] + 0, 1))
    for cause, lag in causes:
        if cause == NONE:
            continue
        if visits.tick[cause] == NONE:
            visits.tick[visit] = NONE
            return False
        visits.tick[visit] = max(visits.tick[visit], visits.tick[cause] + lag)
        for other in range(len(visits.first) - 1):
            visits.reached[visit, other] = max(
                visits.reached[visit, other], visits.reached[cause, other]
            )
    return True


@kernel
def _join_twins(visits: Visits, visit: int) -> None:
    earlier = visits.before[visit]
    while earlier != NONE and visits.robot[earlier] != visits.robot[visit]:
        earlier = visits.before[earlier]
    visits.twin[visit] = visit
    if earlier != NONE:
        visits.twin[visit], visits.twin[earlier] = visits.twin[earlier], visit
