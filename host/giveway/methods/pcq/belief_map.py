"""The map as the host believes it: what it was given, less the passages found closed."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints
from giveway.engine.state import BLOCKED, WAIT
from giveway.errors import InputError, option
from giveway.worlds import World
from giveway.worlds.floor import FREE, STEPS, Floor, Wall
from giveway.worlds.limits import MAX_CELLS
from giveway_core.layout import NOWHERE

MAX_DISTANCE = 30_000  # Ticks to go that still fit the robots' values, with their corrections.


class BeliefMap:
    """A graph whose vertices are the places that the host takes for free.

    If the walls are not given, some vertices are not cells of the world.
    """

    def __init__(self, world: World, knows_walls: bool) -> None:
        self._positions = world.positions
        self._given: Floor = world if knows_walls else _without_walls(world)
        self.found_walls: dict[Wall, int] = {}  # The episode in which each was last met.
        self.vertices = np.array([self._given.cell(at) for at in world.positions], np.int32)
        self.cells = np.full(len(self._given.positions), NOWHERE, np.int32)  # By vertex.
        self.cells[self.vertices] = range(len(self.vertices))

    @cached_property
    def floor(self) -> Floor:
        """The believed floor. Its cells are the vertices."""
        given, found = self._given, set(self.found_walls)
        return Floor(given.name, given.rows, given.walls | found) if found else given

    @cached_property
    def successors(self) -> Ints:
        """By cell and action: the cell reached, its own at a wall, NOWHERE off the known cells."""
        return np.asarray(self.cells[self._next_vertices()], np.int32)

    def add_wall(self, cell: int, action: int, episode: int) -> None:
        """Record that this move has just met a wall."""
        (x, y), (dx, dy) = self._positions[cell], STEPS[action]
        ends = (x, y), (x + dx, y + dy)
        self._set_walls(self.found_walls | {(min(ends), max(ends)): int(episode)})

    def forget_walls(self, before_episode: int) -> bool:
        """Take the walls that were last met before then for open. Return whether there were any."""
        count = len(self.found_walls)
        self._set_walls({w: met for w, met in self.found_walls.items() if met >= before_episode})
        return len(self.found_walls) < count

    def distance(self, cell: int, goal: int) -> int:
        """Return the length of the shortest path, or -1 if there is none."""
        return int(self.floor.distances(int(self.vertices[goal]))[self.vertices[cell]])

    def rows(self, goal: int, actions: int) -> NDArray[np.int64]:
        """Return a robot's local values: minus the ticks to the goal, by cell and action."""
        distances = self.floor.distances(int(self.vertices[goal])).astype(np.int64)
        distances[(distances < 0) | (distances > MAX_DISTANCE)] = MAX_DISTANCE
        ahead = self._next_vertices()
        rows = -1 - distances[ahead]
        if actions > WAIT:  # Then waiting is better than driving into a wall.
            rows[:, :WAIT] -= ahead[:, :WAIT] == self.vertices[:, None]
            rows[goal, WAIT] = 0
        return np.asarray(rows[:, :actions])

    def state_dict(self) -> list[Any]:
        return list(self.found_walls.items())

    def load_state_dict(self, saved: Iterable[Any]) -> None:
        self._set_walls({wall_from_json(ends): episode for ends, episode in saved})

    def _set_walls(self, walls: dict[Wall, int]) -> None:
        self.found_walls = walls
        for derived in "floor", "successors":
            vars(self).pop(derived, None)

    def _next_vertices(self) -> Ints:
        ahead = np.column_stack([self.floor.neighbours[self.vertices], self.vertices])
        return np.where(ahead == BLOCKED, self.vertices[:, None], ahead)


def wall_from_json(ends: Any) -> Wall:
    (x, y), (far_x, far_y) = ends
    return (x, y), (far_x, far_y)


def _without_walls(world: World) -> Floor:
    if world.width * world.height > MAX_CELLS:
        raise InputError(
            f"{world.name} is {world.width} x {world.height}, and pcq-ni can explore at most "
            f"{MAX_CELLS:,} places.",
            f"Use {option('method', 'pcq')}, or a smaller map.",
        )
    return Floor(world.name, (FREE * world.width,) * world.height, frozenset())
