"""Chooses where robots wait, out of the others' way, while they are idle or cut off."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from giveway.planning.graph import NONE, Ints, distances_from, distances_to

Floats = NDArray[np.float64]

# Beside the square of the steps to a cell, the costs of: one unit of traffic, leaving a parking
# place, a cell that is no parking place, and one that is taken or from which there is no way back.
TRAFFIC_COST, LEAVING_COST, ELSEWHERE_COST, TAKEN_COST = 1e3, 5e2, 1e8, 1e12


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
                route = self._routes[robot]
                self._known[robot] = passes(floor, list(pairwise([*route, *route[:1]])))
            total += self._known[robot]
        return total


def passes(floor: Ints, legs: Sequence[tuple[int, int]]) -> Floats:
    """Return how often each cell is passed, if each leg is driven on one of its shortest paths."""
    total = np.zeros(len(floor))
    origins, goals = [leg[0] for leg in legs], [leg[1] for leg in legs]
    tables = distances_from(floor, origins), distances_to(floor, goals)
    for origin, driven, to_go in zip(origins, *tables, strict=True):
        on_way = (driven != NONE) & (to_go != NONE) & (driven + to_go == to_go[origin])
        # At each step of the leg the robot is on one of the cells that are so far from its origin.
        total[on_way] += 1 / np.bincount(driven[on_way])[driven[on_way]]
    return total


def parking_places(
    floor: Ints,
    cells: Mapping[int, int],
    traffic: Floats,
    taken: Sequence[int],
    preferred: Sequence[int] = (),
) -> dict[int, int]:
    """Give each robot in `cells` a cell of its own that is near, has little traffic and is free.

    As many as can get a `preferred` one.
    """
    from scipy.optimize import linear_sum_assignment  # Slow to import, and seldom needed.

    origins = np.array(list(cells.values()))
    steps = distances_from(floor, origins).astype(np.float64)
    # With squares, robots in a corridor keep their order, and so need not pass each other.
    costs = np.where(steps == NONE, np.inf, steps**2 + TRAFFIC_COST * traffic)
    costs[:, taken] += TAKEN_COST
    is_entered = np.isin(np.arange(len(floor)), floor)  # A closed cell is not.
    costs[:, ~is_entered] += TAKEN_COST
    costs[(distances_to(floor, origins) == NONE) & is_entered[origins, None]] += TAKEN_COST
    if preferred:
        costs[:, preferred] -= ELSEWHERE_COST
        is_parked = np.isin(origins, preferred)
        costs[is_parked, origins[is_parked]] -= LEAVING_COST
    return dict(zip(cells, linear_sum_assignment(costs)[1].tolist(), strict=True))
