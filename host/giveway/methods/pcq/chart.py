"""The map as the host believes it: what it was given, less the passages that robots found shut."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from giveway.engine.records import Ints
from giveway.engine.state import BLOCKED, WAIT
from giveway.errors import InputError
from giveway.worlds import Position, World
from giveway.worlds.floor import FREE, STEPS, Floor, Wall
from giveway.worlds.limits import MAX_CELLS
from giveway_core.layout import NOWHERE

FARTHEST = 30_000  # Ticks to go that still fit the robots' values, with their corrections.


class Chart:
    """Its places are called sites. Without the walls, some of them are not cells of the world."""

    def __init__(self, world: World, knows_walls: bool) -> None:
        self._positions = world.positions
        self._given: Floor = world if knows_walls else _open(world)
        self.found: dict[Wall, int] = {}  # The episode in which each was last met.
        self.sites = np.array([self._given.cell(at) for at in world.positions], np.int32)
        self.cells = np.full(len(self._given.positions), NOWHERE, np.int32)
        self.cells[self.sites] = range(len(self.sites))

    @cached_property
    def floor(self) -> Floor:
        given = self._given
        return Floor(given.name, given.rows, given.walls | set(self.found)) if self.found else given

    def shut(self, cell: int, action: int, episode: int) -> None:
        (x, y), (dx, dy) = self._positions[cell], STEPS[action]
        self.add([((x, y), (x + dx, y + dy))], episode)

    def add(self, passages: Iterable[tuple[Position, Position]], episode: int) -> None:
        self.found |= {(min(ends), max(ends)): episode for ends in passages}
        self._redraw()

    def forget(self, before_episode: int) -> bool:
        """Take passages that were found shut before then for open again. Were there any?"""
        count = len(self.found)
        self.found = {wall: met for wall, met in self.found.items() if met >= before_episode}
        self._redraw()
        return len(self.found) < count

    def distance(self, cell: int, goal: int) -> int:
        """-1 if there is no way."""
        return int(self.floor.distances(int(self.sites[goal]))[self.sites[cell]])

    @cached_property
    def landings(self) -> Ints:
        """By cell and action: the cell reached, its own at a wall, NOWHERE off the known cells."""
        return np.asarray(self.cells[self._site_landings()], np.int32)

    def rows(self, goal: int, actions: int) -> NDArray[np.int64]:
        """Minus the ticks to the goal, by cell and action."""
        distances = self.floor.distances(int(self.sites[goal])).astype(np.int64)
        distances[(distances < 0) | (distances > FARTHEST)] = FARTHEST
        landings = self._site_landings()
        rows = -1 - distances[landings]
        if actions > WAIT:  # Then waiting is better than driving into a wall.
            rows[:, :WAIT] -= landings[:, :WAIT] == self.sites[:, None]
            rows[goal, WAIT] = 0
        return np.asarray(rows[:, :actions])

    def _redraw(self) -> None:
        for derived in "floor", "landings":
            vars(self).pop(derived, None)

    def _site_landings(self) -> Ints:
        ahead = np.column_stack([self.floor.neighbours[self.sites], self.sites])
        return np.where(ahead == BLOCKED, self.sites[:, None], ahead)


def _open(world: World) -> Floor:
    if world.width * world.height > MAX_CELLS:
        raise InputError(
            f"{world.name} is {world.width} x {world.height}, and pcq-ni can explore at most "
            f"{MAX_CELLS:,} places. Use --method pcq, or a smaller map."
        )
    return Floor(world.name, (FREE * world.width,) * world.height, frozenset())
