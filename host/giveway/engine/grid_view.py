"""The local grid observation: a square of cells with the agent in its middle."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveway.worlds import Position, World

_BLOCKED_CELLS, _ROBOTS, _GOAL, _EAST_WALLS, _SOUTH_WALLS = _CHANNELS = range(5)


class GridView:
    """The floor as a stack of channels, from which each agent's surroundings are cut."""

    def __init__(self, world: World, radius: int) -> None:
        self._radius, self._side = radius, 2 * radius + 1
        self.shape = len(_CHANNELS), self._side, self._side
        # A margin of `radius` blocked cells surrounds the floor.
        shape = len(_CHANNELS), world.height + 2 * radius, world.width + 2 * radius
        self._channels = np.zeros(shape, np.bool_)
        self._free = np.array(world.positions)
        self._robots = self._free[:0]
        self._channels[_BLOCKED_CELLS] = True
        self.close_cells(set())
        for near, far in world.walls:
            self._set(_EAST_WALLS if near[1] == far[1] else _SOUTH_WALLS, [near], True)

    def close_cells(self, closed: set[Position]) -> None:
        """Block these cells, and reopen any others."""
        self._set(_BLOCKED_CELLS, self._free, False)
        self._set(_BLOCKED_CELLS, list(closed), True)

    def place_robots(self, positions: NDArray[np.int32]) -> None:
        self._set(_ROBOTS, self._robots, False)
        self._set(_ROBOTS, positions, True)
        self._robots = positions

    def around(self, position: NDArray[np.int32], goal: NDArray[np.int32]) -> NDArray[np.float32]:
        """Return the view from a position. A goal beyond it shows on its nearest edge cell."""
        (x, y), radius = position, self._radius
        view = self._channels[:, y : y + self._side, x : x + self._side].astype(np.float32)
        view[_ROBOTS, radius, radius] = 0
        if goal[0] >= 0:
            column, row = np.clip(goal - position, -radius, radius) + radius
            view[_GOAL, row, column] = 1
        return view

    def _set(self, channel: int, positions: ArrayLike, value: bool) -> None:
        xs, ys = np.asarray(positions, int).reshape(-1, 2).T + self._radius
        self._channels[channel, ys, xs] = value
