"""The deliveries that robots would make on their routes, if none were ever in another's way."""

from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from giveway.engine.bodies import Times
from giveway.worlds import World

_HEADINGS = np.arange(4)
_LAPS = 4  # The time of a lap depends on the heading that the last one ended with.


@lru_cache(8)
def deliveries_alone_per_hour(world: World, times: tuple[Times, ...]) -> float | None:
    """Return the sum over the robots, by their quickest ways and the times that they promise.

    It is None if no robot has a route.
    """
    load_ms = {world.cell(station.cell): 1000 * station.load_s for station in world.stations}
    rates, graphs = [], {own: _graph(world, own) for own in set(times)}
    for task, own in zip(world.tasks, times, strict=True):
        if stations := [world.cell(position) for position in task.route]:
            legs = [_leg_ms(graphs[own], own, *leg) for leg in pairwise(stations + stations[:1])]
            arrivals = np.zeros(4)
            for leg in legs * _LAPS:
                arrivals = (arrivals[:, None] + leg).min(axis=0)
            lap_ms = arrivals.min() / _LAPS + sum(load_ms.get(cell, 0) for cell in stations)
            rates.append(3_600_000 * len(stations) / lap_ms)
    return float(sum(rates)) if rates else None


def _graph(world: World, times: Times) -> csr_array:
    """Return the time of each move. A node is a cell, and the heading with which it is entered."""
    cells, ways = np.nonzero(world.neighbours >= 0)
    turning = _turning_ms(times)[:, ways]
    costs = times.cell_ms + turning + times.stop_ms * (turning > 0)
    origins = 4 * cells + _HEADINGS[:, None]
    targets = np.broadcast_to(4 * world.neighbours[cells, ways] + ways, origins.shape)
    nodes = 4 * len(world.positions)
    return csr_array((costs.ravel(), (origins.ravel(), targets.ravel())), (nodes, nodes))


def _leg_ms(graph: csr_array, times: Times, origin: int, end: int) -> NDArray[np.float64]:
    """Return the time from rest to rest, by the heading at the first station and at the second."""
    driving = dijkstra(graph, indices=4 * origin + _HEADINGS)[:, 4 * end + _HEADINGS]
    best = (_turning_ms(times)[:, :, None] + driving).min(axis=1)
    return np.asarray(best + times.stop_ms)


def _turning_ms(times: Times) -> NDArray[np.int64]:
    return np.array([[times.turning_ms(old, new) for new in range(4)] for old in range(4)])
