"""The quickest ways to a goal, for a robot alone on a floor whose cells differ in speed."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveway.engine.records import Ints
from giveway.engine.state import BLOCKED


def least_times(neighbours: Ints, times: ArrayLike, goal: int) -> NDArray[np.float64]:
    """Return the time from each cell to the goal, or inf. `times` has the time to leave each."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    count = len(neighbours)
    origins, actions = np.nonzero(neighbours != BLOCKED)
    backwards = neighbours[origins, actions], origins.astype(np.int32)
    graph = csr_array((np.asarray(times, np.float64)[origins], backwards), shape=(count, count))
    return np.asarray(dijkstra(graph, indices=goal))
