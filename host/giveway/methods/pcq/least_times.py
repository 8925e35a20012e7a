"""The quickest ways to a goal, for a robot alone on a floor whose cells differ in speed."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveway.engine.state import BLOCKED
from giveway.worlds.floor import Floor


def least_times(floor: Floor, times: ArrayLike, goal: int) -> NDArray[np.float64]:
    """Return the time from each cell to the goal, or inf. `times` has the time to leave each."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    count = len(floor.positions)
    origins, actions = np.nonzero(floor.neighbours != BLOCKED)
    backwards = floor.neighbours[origins, actions], origins.astype(np.int32)
    graph = csr_array((np.asarray(times, np.float64)[origins], backwards), shape=(count, count))
    return np.asarray(dijkstra(graph, indices=goal))
