"""What a robot's sensors can see: cells that no wall hides."""

import numpy as np
from numpy.typing import NDArray

from giveway.engine.state import BLOCKED
from giveway.worlds import World
from giveway.worlds.floor import STEPS


def lines_of_sight(world: World, reach: int) -> NDArray[np.bool_]:
    """Return whether an open path of Manhattan length leads from each cell to each offset.

    The array is by cell, dy + `reach` and dx + `reach`.
    """
    neighbours = world.two_way_neighbours
    in_sight = np.zeros((len(neighbours), 2 * reach + 1, 2 * reach + 1), np.bool_)
    in_sight[:, reach, reach] = True
    span = range(-reach, reach + 1)
    offsets = [(dx, dy) for dx in span for dy in span if 0 < abs(dx) + abs(dy) <= reach]
    for dx, dy in sorted(offsets, key=lambda offset: abs(offset[0]) + abs(offset[1])):
        for direction, (x, y) in enumerate(STEPS):
            if x * dx + y * dy > 0:
                ahead = neighbours[:, direction]
                onward = in_sight[ahead, reach + dy - y, reach + dx - x]
                in_sight[:, reach + dy, reach + dx] |= (ahead != BLOCKED) & onward
    return in_sight
