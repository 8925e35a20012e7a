"""The floor as a directed graph: a table of each cell's neighbours, and the distances across it."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from giveway.errors import InputError
from giveway.jit import compiled, kernel
from giveway.worlds.floor import breadth_first

Ints = NDArray[np.int32]
Longs = NDArray[np.int64]
Key = TypeVar("Key", bound=Hashable)

MOVES = 4
WAIT = 4
NONE = -1
CACHED_FLOORS, CACHED_VALUES_PER_FLOOR = 6, 4_000_000

_OPPOSITE = (np.arange(MOVES) + 2) % MOVES


def ints(values: ArrayLike) -> Ints:
    """Return a new array of the one type that the kernels are compiled for."""
    return np.array(values, dtype=np.int32, order="C")


def passages(given: ArrayLike, closed: ArrayLike = ()) -> Ints:
    """Check a table of neighbours, and keep the passages that touch no `closed` cell."""
    neighbours = ints(given)
    is_valid = neighbours.shape[1:] == (MOVES,) and len(neighbours)
    if not (is_valid and _is_grid(neighbours.tobytes())):
        raise InputError(
            "The neighbours are malformed.",
            "Give each cell four neighbours, each a cell's number or -1, as on a grid.",
        )
    if len(closed := ints(closed)):
        neighbours[closed] = neighbours[np.isin(neighbours, closed)] = NONE
    return neighbours


@lru_cache(CACHED_FLOORS)
def _is_grid(floor: bytes) -> bool:
    """Whether no cell has two neighbours on one side, counting those that lead into it."""
    neighbours = np.frombuffer(floor, np.int32).reshape(-1, MOVES)
    if neighbours.min() < NONE or neighbours.max() >= len(neighbours):
        return False
    both_ways = two_way(neighbours)
    is_kept = (neighbours == NONE) | (neighbours == both_ways)
    return bool(is_kept.all() and (reverse(both_ways) == both_ways).all())


def reverse(neighbours: Ints) -> Ints:
    """Return the floor on which every passage leads the other way."""
    cells, moves = np.nonzero(neighbours != NONE)
    entrances = np.full_like(neighbours, NONE)
    entrances[neighbours[cells, moves], _OPPOSITE[moves]] = cells
    return entrances


def two_way(neighbours: Ints) -> Ints:
    """Return the floor on which every passage leads both ways."""
    return np.maximum(neighbours, reverse(neighbours))


def exits_of(neighbours: Ints) -> list[list[int]]:
    return [[cell for cell in row if cell != NONE] for row in neighbours.tolist()]


def distances_to(neighbours: Ints, goals: ArrayLike) -> Ints:
    """Return, for each goal and cell, the steps from the cell to the goal, or NONE."""

    def search(missing: list[int]) -> Ints:
        distance = np.full((len(missing), len(neighbours)), NONE, np.int32)
        origin, queue = np.empty((2, len(neighbours)), np.int32)
        entrances = reverse(neighbours).ravel()
        for goal, steps in zip(ints(missing)[:, None], distance, strict=True):
            compiled(breadth_first)(entrances, goal, steps, origin, queue)
        return distance

    return cached_rows([neighbours], ints(goals).tolist(), search).reshape(-1, len(neighbours))


def distances_from(neighbours: Ints, origins: ArrayLike) -> Ints:
    """Return, for each origin and cell, the steps from the origin to the cell, or NONE."""
    return distances_to(reverse(neighbours), origins)


def cached_rows(
    floor: Sequence[Ints], keys: Sequence[Key], search: Callable[[list[Key]], Ints]
) -> Ints:
    """Return a row for each key, and `search` only for those that this floor has not had lately."""
    cache = _cache(*(table.tobytes() for table in floor))
    rows = {key: cache.get(key) for key in keys}
    if missing := [key for key, row in rows.items() if row is None]:
        found = dict(zip(missing, search(missing), strict=True))
        rows |= found
        cache |= found
        if len(cache) * found[missing[0]].size > CACHED_VALUES_PER_FLOOR:
            cache.clear()
    return np.array([rows[key] for key in keys], np.int32)


@lru_cache(CACHED_FLOORS)
def _cache(*_floor: bytes) -> dict[Any, Ints]:
    return {}


@kernel
def move_between(neighbours: Ints, cell: int, beside: int) -> int:
    move = 0
    while move < MOVES - 1 and neighbours[cell, move] != beside:
        move += 1
    return move
