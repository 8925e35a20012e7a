"""Expected travel between cells, on the floor as it is now and with the learned costs."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from giveway.engine.records import Ints
from giveway.engine.state import BLOCKED, WAIT

Floats = NDArray[np.float64]

CACHED_BYTES = 16 << 20


class Travel:
    """Shortest paths, in moves of the usual time. A robot may leave a barred cell."""

    def __init__(self, moves: Ints, barred: NDArray[np.bool_], cell_factors: Floats) -> None:
        ends = moves[:, :WAIT]
        origins, actions = np.nonzero((ends != BLOCKED) & ~barred[ends])
        edges = cell_factors[origins], (origins.astype(np.int32), ends[origins, actions])
        graph = csr_array(edges, shape=(len(moves),) * 2)
        count, regions = connected_components(graph, connection="strong")
        self.is_connected, self._regions = bool(count == 1), regions.tolist()

        @lru_cache(CACHED_BYTES // (8 * len(moves)))
        def lengths_from(cell: int) -> Floats:
            return np.asarray(dijkstra(graph, indices=cell))

        self.lengths_from = lengths_from  # To every cell; infinite where there is no way.

    def has_way(self, origin: int, goal: int) -> bool:
        is_near = self._regions[origin] == self._regions[goal]
        return is_near or bool(np.isfinite(self.lengths_from(origin)[goal]))
