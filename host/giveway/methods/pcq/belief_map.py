"""The map as the host believes it: what it was given, less what is closed, with its costs."""

import zlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveway.engine.records import Ints, columns
from giveway.engine.state import BLOCKED, WAIT, State
from giveway.errors import InputError, option
from giveway.methods.pcq.least_times import least_times
from giveway.worlds import World
from giveway.worlds.floor import FREE, STEPS, Floor, Move, Wall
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
        self.closed: frozenset[int] = frozenset()  # Cells that no robot may enter.
        self._still_occupied: frozenset[int] = frozenset()  # Those that a robot has yet to leave.
        # How many times as long as promised a move takes: out of each vertex, and of each robot.
        self.cell_factors = np.ones(len(self.cells))
        self.robot_factors = np.ones(len(world.tasks))
        self.exclusive: tuple[tuple[int, ...], ...] = ()  # Vertices for one robot at a time.

    def set_costs(
        self, cell_factors: ArrayLike, robot_factors: ArrayLike, exclusive: Iterable[Sequence[int]]
    ) -> None:
        """Take what the next plan should count on. Cells are the world's, and not vertices."""
        self.cell_factors[self.vertices], self.robot_factors[:] = cell_factors, robot_factors
        self.exclusive = tuple(tuple(self.vertices[list(cells)].tolist()) for cells in exclusive)

    @property
    def costs_checksum(self) -> int | None:
        """A number that changes with the costs. None if they are all as promised."""
        factors = np.concatenate([self.cell_factors, self.robot_factors])
        if (factors == 1).all() and not self.exclusive:
            return None
        return zlib.crc32(repr(self.exclusive).encode(), zlib.crc32(factors.data))

    def update_closed(self, state: State) -> None:
        """Close the cells that an order has closed, and those in which retired robots stand."""
        robots = columns(state.robots)
        robots = robots[robots["is_on_floor"]]
        cells, is_retired = robots["cell"], robots["is_retired"]
        closed = frozenset([*np.flatnonzero(state.closures).tolist(), *cells[is_retired].tolist()])
        occupied = closed.intersection(cells[~is_retired].tolist())
        if (closed, occupied) != (self.closed, self._still_occupied):
            self.closed, self._still_occupied = closed, occupied
            self._forget_derived()

    @cached_property
    def floor(self) -> Floor:
        """The believed floor. Its cells are the vertices."""
        given = self._given
        if not (self.found_walls or self.closed):
            return given
        barriers, exits = self._round_closed_cells()
        walls = given.walls | barriers | set(self.found_walls)
        one_way = frozenset(move for move in given.one_way | exits if _wall(move) not in walls)
        return Floor(given.name, given.rows, walls, one_way=one_way)

    @cached_property
    def successors(self) -> Ints:
        """By cell and action: the cell reached, its own at a wall, NOWHERE off the known cells."""
        return np.asarray(self.cells[self._next_vertices()], np.int32)

    def add_wall(self, cell: int, action: int, episode: int) -> None:
        """Record that this move has just met a wall."""
        (x, y), (dx, dy) = self._positions[cell], STEPS[action]
        self._set_walls(self.found_walls | {_wall(((x, y), (x + dx, y + dy))): int(episode)})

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
        ticks, vertex = np.rint(self.cell_factors).astype(np.int64), int(self.vertices[goal])
        is_even = (ticks == 1).all()
        floor = self.floor
        least = floor.distances(vertex) if is_even else least_times(floor.neighbours, ticks, vertex)
        to_go = np.where(least < 0, MAX_DISTANCE, np.minimum(least, MAX_DISTANCE)).astype(np.int64)
        ahead = self._next_vertices()
        stays = ahead == self.vertices[:, None]
        rows = -np.where(stays, 1, ticks[self.vertices, None]) - to_go[ahead]
        if actions > WAIT:  # Then waiting is better than driving into a wall.
            rows[:, :WAIT] -= stays[:, :WAIT]
            rows[goal, WAIT] = 0
        return np.asarray(rows[:, :actions])

    def state_dict(self) -> list[Any]:
        return list(self.found_walls.items())

    def load_state_dict(self, saved: Iterable[Any]) -> None:
        self._set_walls({wall_from_json(ends): episode for ends, episode in saved})

    def _set_walls(self, walls: dict[Wall, int]) -> None:
        self.found_walls = walls
        self._forget_derived()

    def _forget_derived(self) -> None:
        for derived in "floor", "successors":
            vars(self).pop(derived, None)

    def _round_closed_cells(self) -> tuple[set[Wall], set[Move]]:
        """Return the walls round the closed cells, and the moves left for a robot to leave one."""
        given, walls, exits = self._given, set(), set()
        for cell in self.closed:
            vertex = self.vertices[cell]
            for action, beside in enumerate(given.two_way_neighbours[vertex].tolist()):
                if beside != BLOCKED:
                    move = given.positions[vertex], given.positions[beside]
                    is_open = self.cells[beside] not in self.closed
                    is_permitted = given.neighbours[vertex, action] != BLOCKED
                    if cell in self._still_occupied and is_open and is_permitted:
                        exits.add(move)
                    else:
                        walls.add(_wall(move))
        return walls, exits

    def _next_vertices(self) -> Ints:
        ahead = np.column_stack([self.floor.neighbours[self.vertices], self.vertices])
        return np.where(ahead == BLOCKED, self.vertices[:, None], ahead)


def _wall(move: Move) -> Wall:
    return min(move), max(move)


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
    rows = (FREE * world.width,) * world.height
    return Floor(world.name, rows, frozenset(), one_way=world.one_way)
