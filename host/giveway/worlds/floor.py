"""A grid of free and blocked cells with thin walls, and the distances across it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from giveway.errors import InputError
from giveway.files.reading import KeyPath, Location
from giveway.jit import compiled, kernel
from giveway.worlds.limits import MAX_CELL_SIZE, MAX_CELLS, MAX_NAME_LENGTH, MAX_SIDE
from giveway.worlds.names import cell_name

Position = tuple[int, int]
Wall = tuple[Position, Position]
Move = tuple[Position, Position]

FREE, BLOCKED = ".", "#"
NORTH, EAST, SOUTH, WEST = range(4)
STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))

# The interpreter visits about this many cells in the time that Numba takes to load.
_VISITS_WORTH_COMPILING = 500_000


class WorldError(InputError):
    """An impossible world. `subject` is the key at fault, as a world file would name it."""

    def __init__(self, cause: str, remedy: str = "", subject: KeyPath = ()) -> None:
        super().__init__(cause, remedy)
        self.subject = subject

    def at(self, location: Location) -> InputError:
        """Return this error with the place in a file that caused it."""
        return location.error(self.cause, self.remedy)


@dataclass(frozen=True)
class Floor:
    """A world without its robots. A thin wall is a pair of adjacent free cells, the lower first.

    `one_way` holds moves, from a cell to the next, whose reverse is forbidden.
    """

    name: str
    rows: tuple[str, ...]
    walls: frozenset[Wall]
    cell_size: float | None = field(default=None, kw_only=True)  # Metres, for robots that drive.
    one_way: frozenset[Move] = field(default=frozenset(), kw_only=True)

    def __post_init__(self) -> None:
        if not (0 < len(self.name) <= MAX_NAME_LENGTH and self.name.isprintable()):
            cause = f"the name must be one line of 1 to {MAX_NAME_LENGTH} printable characters."
            raise WorldError(cause, subject=("name",))
        if self.cell_size is not None and not 0 < self.cell_size <= MAX_CELL_SIZE:
            cause = f"the cell size must be in metres, above 0 and at most {MAX_CELL_SIZE}."
            raise WorldError(cause, subject=("cell_size",))
        _check_rows(self.rows)
        for wall in sorted(self.walls):
            self._check_wall(wall)
        walls = (sorted(wall) for wall in self.walls if all(map(self.is_free, wall)))
        object.__setattr__(self, "walls", frozenset((near, far) for near, far in walls))
        for move in sorted(self.one_way):
            self._check_one_way(move)

    def __getstate__(self) -> dict[str, Any]:
        """Leave cached properties out of pickles."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @property
    def width(self) -> int:
        return len(self.rows[0])

    @property
    def height(self) -> int:
        return len(self.rows)

    def contains(self, position: Position) -> bool:
        return 0 <= position[0] < self.width and 0 <= position[1] < self.height

    def is_free(self, position: Position) -> bool:
        return self.contains(position) and self.rows[position[1]][position[0]] == FREE

    @cached_property
    def positions(self) -> tuple[Position, ...]:
        """The free cells in reading order. A cell's number is its index here."""
        ys, xs = np.nonzero(self._numbers >= 0)
        return tuple(zip(xs.tolist(), ys.tolist(), strict=True))

    def cell(self, position: Position) -> int:
        """The number of the free cell at this position."""
        if not self.is_free(position):
            raise WorldError(f"{cell_name(position)} is not a free cell of {self.name}.")
        return int(self._numbers[position[1], position[0]])

    @cached_property
    def neighbours(self) -> NDArray[np.int32]:
        """For each cell, where a move north, east, south or west leads; -1 where none may."""
        return self._without((target, origin) for origin, target in self.one_way)

    @cached_property
    def two_way_neighbours(self) -> NDArray[np.int32]:
        """The same as `neighbours`, as if no passage were one-way: -1 only at a wall."""
        ys, xs = np.nonzero(self._numbers >= 0)
        padded = np.pad(self._numbers, 1, constant_values=-1)
        table = np.stack([padded[ys + 1 + dy, xs + 1 + dx] for dx, dy in STEPS], axis=1)
        for near, far in self.walls:
            forth, back = (EAST, WEST) if near[1] == far[1] else (SOUTH, NORTH)
            table[self.cell(near), forth] = table[self.cell(far), back] = -1
        return np.ascontiguousarray(table, dtype=np.int32)

    def distances(
        self, cell: int, closed: Iterable[Position] = (), *, is_two_way: bool = False
    ) -> NDArray[np.int32]:
        """The fewest moves from every cell to this one; -1 where there is no way.

        `is_two_way` ignores one-way passages, as a visitor does.
        """
        if not 0 <= cell < len(self.neighbours):
            raise IndexError(f"{self.name} has no cell {cell}")
        table = self.two_way_neighbours if is_two_way else self._predecessors
        return self._search(table, np.array([cell], np.int32), closed)[0]

    def regions(self, closed: Iterable[Position] = ()) -> NDArray[np.int32]:
        """For each cell, the lowest cell that it can reach and return from; -1 if closed."""
        if self.one_way:
            return _strong_components(self.neighbours, [self.cell(at) for at in closed])
        cells = np.arange(len(self.neighbours), dtype=np.int32)
        return self._search(self.neighbours, cells, closed)[1]

    @cached_property
    def _predecessors(self) -> NDArray[np.int32]:
        """For each cell, the neighbours from which a robot may enter it."""
        return self._without(self.one_way)

    def _without(self, moves: Iterable[Move]) -> NDArray[np.int32]:
        table = self.two_way_neighbours.copy()
        for (x, y), (to_x, to_y) in moves:
            table[self.cell((x, y)), STEPS.index((to_x - x, to_y - y))] = -1
        return table

    @cached_property
    def _numbers(self) -> NDArray[np.int32]:
        """Each cell's number by row and column; -1 where blocked."""
        free = np.frombuffer("".join(self.rows).encode(), np.uint8) == ord(FREE)
        numbers = np.where(free, np.cumsum(free, dtype=np.int32) - 1, -1)
        return numbers.reshape(self.height, self.width)

    @property
    def _expected_searches(self) -> int:
        """About how many searches will be made, which decides whether to compile them."""
        return 1

    def _search(
        self, table: NDArray[np.int32], sources: NDArray[np.int32], closed: Iterable[Position]
    ) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return each cell's distance from the first source that reaches it, and that source."""
        cells = len(table)
        distance, origin, queue = (np.full(cells, -1, np.int32) for _ in range(3))
        closed_cells = [self.cell(position) for position in closed]
        distance[closed_cells] = 0  # Marked as visited, so that the search skips them.
        arrays = (table.ravel(), sources, distance, origin, queue)
        if cells * self._expected_searches > _VISITS_WORTH_COMPILING:
            compiled(breadth_first)(*arrays)
        else:
            breadth_first(*(array.data for array in arrays))
        distance[closed_cells] = -1
        return distance, origin

    def _check_wall(self, wall: Wall) -> None:
        (x, y), (other_x, other_y) = wall
        if abs(x - other_x) + abs(y - other_y) != 1 or not all(map(self.contains, wall)):
            raise WorldError(
                f"no thin wall can stand between {cell_name(wall[0])} and {cell_name(wall[1])}.",
                f"Name two cells that share a side, on the {self.width} x {self.height} map.",
                ("walls",),
            )

    def _check_one_way(self, move: Move) -> None:
        (x, y), (to_x, to_y) = origin, target = move
        names, subject = (
            f"{cell_name(origin)} to {cell_name(target)}",
            ("one_way", x, y, to_x, to_y),
        )
        is_open = all(map(self.is_free, move)) and (min(move), max(move)) not in self.walls
        if (to_x - x, to_y - y) not in STEPS or not is_open:
            cause = f"no robot can drive from {names}, as this one-way passage asks."
            raise WorldError(cause, "Lead it over free cells, and through no wall.", subject)
        if (target, origin) in self.one_way:
            cause = f"one-way passages lead from {names}, and also the other way."
            raise WorldError(cause, "Remove one of them, or both.", subject)


def _strong_components(neighbours: NDArray[np.int32], closed: list[int]) -> NDArray[np.int32]:
    """Return the lowest cell of each cell's strongly connected component; -1 for a closed one."""
    from scipy.sparse import coo_array  # Slow to import, and most floors have no one-way passage.
    from scipy.sparse.csgraph import connected_components

    cells, moves = np.nonzero((neighbours >= 0) & ~np.isin(neighbours, closed))
    edges = np.ones(len(cells)), (cells, neighbours[cells, moves])
    graph = coo_array(edges, shape=(len(neighbours),) * 2)
    labels = connected_components(graph, connection="strong")[1]
    regions: NDArray[np.int32] = np.unique(labels, return_index=True)[1][labels].astype(np.int32)
    regions[closed] = -1
    return regions


@kernel
def breadth_first(neighbours: Any, sources: Any, distance: Any, origin: Any, queue: Any) -> None:
    """Search from each source in turn, over the cells that no earlier one has reached."""
    for source in sources:
        if distance[source] >= 0:
            continue
        distance[source] = 0
        queue[0] = source
        head, tail = 0, 1
        while head < tail:
            cell = queue[head]
            head += 1
            origin[cell] = source
            for slot in range(4 * cell, 4 * cell + 4):
                neighbour = neighbours[slot]
                if neighbour >= 0 and distance[neighbour] < 0:
                    distance[neighbour] = distance[cell] + 1
                    queue[tail] = neighbour
                    tail += 1


def check_size(width: int, height: int, remedy: str = "Use a smaller map.") -> None:
    if max(width, height) > MAX_SIDE:
        cause = f"the map is {width:,} x {height:,} cells, over the limit of {MAX_SIDE:,} a side."
        raise WorldError(cause, remedy, ("map",))


def check_free_cells(count: int, remedy: str = "Use a smaller map.") -> None:
    if count > MAX_CELLS:
        cause = f"the map has {count:,} free cells, over the limit of {MAX_CELLS:,}."
        raise WorldError(cause, remedy, ("map",))


def rows_of(free: NDArray[np.bool_]) -> tuple[str, ...]:
    """A floor's rows, from an array that is true where a cell is free."""
    symbols = np.where(free, np.uint8(ord(FREE)), np.uint8(ord(BLOCKED)))
    return tuple(row.tobytes().decode() for row in symbols)


def _check_rows(rows: tuple[str, ...]) -> None:
    free_cells = sum(row.count(FREE) for row in rows)
    if not free_cells:
        raise WorldError("the map has no free cell.", "Draw free cells as '.'.", ("map",))
    check_size(len(rows[0]), len(rows))
    check_free_cells(free_cells)
    if any(len(row) != len(rows[0]) or row.strip(FREE + BLOCKED) for row in rows):
        cause = "the rows must be equally long, and hold only '.' and '#'."
        raise WorldError(cause, subject=("map",))
