"""Keeping robots apart in a tick in which a visitor makes some of them leave the plan."""

import heapq
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from math import inf

Bars = frozenset[tuple[int, int]]  # Robots, each with an action that it must not take.
_MAX_TRIES = 500


def least_costly_bars(
    cells: Mapping[int, int],
    targets: Mapping[int, Sequence[int]],
    chosen: Mapping[int, int],
    losses: Callable[[int], Sequence[float]],
) -> Bars:
    """Find which actions to bar, so that no robots clash and the sum of their losses is least.

    `cells` has every robot on the floor. Those that decide have their `targets` by action, and
    have `chosen` one. A robot takes its first action of least loss that is not barred. If the
    search grows too long, the robots that clash all wait.
    """

    def clash(actions: Mapping[int, int]) -> list[int]:
        return _first_clash(cells, {robot: targets[robot][a] for robot, a in actions.items()})

    def best(robot: int, bars: Bars) -> tuple[float, int]:
        row = enumerate(losses(robot))
        return min((inf if (robot, action) in bars else loss, action) for action, loss in row)

    serial = count()
    seen: set[Bars] = set()
    waiting: list[tuple[float, int, Bars, Mapping[int, int]]] = [(0, 0, frozenset(), chosen)]
    while waiting and len(seen) < _MAX_TRIES:
        cost, _, bars, actions = heapq.heappop(waiting)
        if not (robots := clash(actions)):
            return bars
        for robot in robots:
            if robot in actions and (more := bars | {(robot, actions[robot])}) not in seen:
                seen.add(more)
                loss, action = best(robot, more)
                if loss < inf:
                    extra = loss - losses(robot)[actions[robot]]
                    heapq.heappush(
                        waiting, (cost + extra, next(serial), more, {**actions, robot: action})
                    )
    moving = {robot: targets[robot][action] for robot, action in chosen.items()}
    held = set()
    while robots := _first_clash(cells, moving):
        held |= {robot for robot in robots if moving.pop(robot, cells[robot]) != cells[robot]}
    return frozenset(
        (robot, action)
        for robot in held
        for action, target in enumerate(targets[robot])
        if target != cells[robot]
    )


def _first_clash(cells: Mapping[int, int], targets: Mapping[int, int]) -> list[int]:
    """Return two robots that want one cell, or some that would go round in a ring, or none."""
    claims: dict[int, int] = {}
    for robot, cell in cells.items():
        target = targets.get(robot, cell)
        if target >= 0 and claims.setdefault(target, robot) != robot:
            return [claims[target], robot]
    for robot in cells:
        ring = [robot]
        while (behind := claims.get(cells[ring[-1]], ring[-1])) not in ring:
            ring.append(behind)
        if len(ring) > 1 and claims.get(cells[ring[-1]]) == robot:
            return ring
    return []
