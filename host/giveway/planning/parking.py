"""Chooses where robots wait, out of the others' way, while they cannot reach their goals."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from giveway.planning.problem import NONE, Ints, distances_to

Floats = NDArray[np.float64]

# Beside the square of the steps to a cell: the cost of one unit of traffic, and of a taken cell.
TRAFFIC_COST, TAKEN_COST = 1e3, 1e12


class Traffic:
    """Estimates how often robots on routes pass each cell in a lap, if they take shortest paths."""

    def __init__(self, routes: Sequence[Sequence[int]]) -> None:
        self._routes = routes
        self._floor = b""
        self._known: dict[int, Floats] = {}

    def of(self, robots: Iterable[int], floor: Ints) -> Floats:
        total = np.zeros(len(floor))
        for robot in robots:
            if self._floor != floor.tobytes():
                self._floor, self._known = floor.tobytes(), {}
            if robot not in self._known:
                self._known[robot] = _passes(floor, self._routes[robot])
            total += self._known[robot]
        return total


def _passes(floor: Ints, route: Sequence[int]) -> Floats:
    passes = np.zeros(len(floor))
    distances = list(distances_to(floor, route))
    for (origin, goal), station in zip(pairwise(distances + distances[:1]), route, strict=True):
        on_way = (origin != NONE) & (goal != NONE) & (origin + goal == goal[station])
        # At each step of the leg the robot is on one of the cells that are so far from its origin.
        passes[on_way] += 1 / np.bincount(origin[on_way])[origin[on_way]]
    return passes


def parking_places(
    floor: Ints, cells: Mapping[int, int], traffic: Floats, taken: Sequence[int]
) -> dict[int, int]:
    """Give each robot in `cells` a cell of its own that is near, has little traffic and is free."""
    from scipy.optimize import linear_sum_assignment  # Slow to import, and seldom needed.

    steps = distances_to(floor, list(cells.values())).astype(np.float64)
    # With squares, robots in a corridor keep their order, and so need not pass each other.
    costs = np.where(steps == NONE, np.inf, steps**2 + TRAFFIC_COST * traffic)
    costs[:, taken] += TAKEN_COST
    return dict(zip(cells, linear_sum_assignment(costs)[1].tolist(), strict=True))
