"""Generates random layouts from a seed, so that tests and benchmarks can use unseen floors.

Every free cell of a layout can reach every other.
"""

import random
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import NDArray

from giveway.errors import InputError
from giveway.worlds.assignment import with_random_tasks
from giveway.worlds.floor import STEPS, Floor, Position, check_size, rows_of
from giveway.worlds.places import Zone
from giveway.worlds.tasks import Task
from giveway.worlds.world import World

__all__ = [
    "crossing",
    "maze",
    "rooms",
    "scattered",
    "warehouse",
    "with_random_tasks",
    "with_slow_patches",
]


def rooms(
    width: int = 32,
    height: int = 32,
    *,
    room: int = 3,
    doors: float = 0.6,
    robots: int = 2,
    seed: int = 0,
) -> World:
    """Square rooms with doors one cell wide. `doors` is the share of spare walls that get one."""
    free = _joined_rooms(width, height, room, doors, random.Random(seed))
    return _world("rooms", free, robots, seed)


def maze(
    width: int = 31, height: int = 31, *, loops: float = 0.1, robots: int = 2, seed: int = 0
) -> World:
    """Corridors one cell wide. With `loops` 0 there is just one way between any two cells."""
    return _world("maze", _joined_rooms(width, height, 1, loops, random.Random(seed)), robots, seed)


def scattered(
    width: int = 32, height: int = 32, *, blocked: float = 0.1, robots: int = 2, seed: int = 0
) -> World:
    """An open floor with a share of its cells blocked. Pockets that this cuts off are filled."""
    free = ~_all_blocked(width, height)
    _require(0 <= blocked < 1, "blocked must be at least 0 and under 1")
    free.flat[random.Random(seed).sample(range(free.size), int(blocked * free.size))] = False
    regions = Floor("scattered", rows_of(free), frozenset()).regions()
    free[free.copy()] = regions == np.bincount(regions).argmax()
    return _world("scattered", free, robots, seed)


def warehouse(
    width: int = 48, height: int = 22, *, aisle: int = 1, robots: int = 2, seed: int = 0
) -> World:
    """Rows of shelves two cells deep and of random lengths, between two open bays."""
    free = ~_all_blocked(width, height)
    _require(aisle >= 1, "an aisle must be at least 1 cell wide")
    generator = random.Random(seed)
    bay = max(aisle, width // 8)
    left = bay
    while left < width - bay:
        right = min(left + generator.randint(4, 10), width - bay)
        for top in range(aisle, height - aisle - 1, 2 + aisle):
            free[top : top + 2, left:right] = False
        left = right + aisle
    return _world("warehouse", free, robots, seed)


def with_slow_patches(world: World, patches: int = 7, seed: int = 0) -> World:
    """Hide rectangles of 2 to 4 cells a side, with a slip of 0.6 to 0.85. They do not overlap."""
    generator, free = random.Random(f"patches {seed}"), set(world.positions)
    zones: list[Zone] = []
    while free and len(zones) < patches:
        left, top = generator.choice(sorted(free))
        width, height = generator.randint(2, 4), generator.randint(2, 4)
        cells = free.intersection(product(range(left, left + width), range(top, top + height)))
        free -= cells
        zones.append(Zone(tuple(sorted(cells)), slip=round(generator.uniform(0.6, 0.85), 2)))
    return replace(world, zones=(*world.zones, *zones))


def crossing(width: int = 14, height: int = 4, *, seed: int = 0) -> World:
    """Two robots that must cross a band of the floor, which is slow only while both are in it."""
    _require(width >= 10 and height >= 2, "a crossing needs at least 10 x 2 cells")
    generator = random.Random(f"crossing {seed}")
    floor = scattered(width, height, robots=1, seed=seed)
    length = generator.randint(3, width - 7)
    left = (width - length) // 2
    band = tuple(at for at in floor.positions if left <= at[0] < left + length)
    sides = [
        [at for at in floor.positions if at[0] < 2],
        [at for at in floor.positions if at[0] >= width - 2],
    ]
    if min(map(len, sides)) < 2:  # Blocked cells have cut an end off.
        return crossing(width, height, seed=generator.getrandbits(32))
    west, east = (generator.sample(side, 2) for side in sides)
    second = (west[1], east[1]) if generator.random() < 0.5 else (east[1], west[1])
    return replace(
        floor,
        name=f"crossing-{width}x{height}-{seed}",
        tasks=(Task(west[0], east[0]), Task(*second)),
        zones=(Zone(band, shared_slip=round(generator.uniform(0.7, 0.9), 2)),),
    )


def _require(condition: bool, rule: str) -> None:
    if not condition:
        raise InputError(f"cannot generate this layout: {rule}.")


def _all_blocked(width: int, height: int) -> NDArray[np.bool_]:
    _require(min(width, height) >= 1, "width and height must be at least 1")
    check_size(width, height)
    return np.zeros((height, width), np.bool_)


def _world(kind: str, free: NDArray[np.bool_], robots: int, seed: int) -> World:
    name = f"{kind}-{free.shape[1]}x{free.shape[0]}-{seed}"
    # A string seed keeps the tasks independent of the layout's own random numbers.
    task_seed = random.Random(name).getrandbits(32)
    return with_random_tasks(Floor(name, rows_of(free), frozenset()), robots, task_seed)


def _joined_rooms(
    width: int, height: int, room: int, spare: float, generator: random.Random
) -> NDArray[np.bool_]:
    free = _all_blocked(width, height)
    _require(room >= 1, "a room must be at least 1 cell wide")
    _require(0 <= spare <= 1, "a share must be from 0 to 1")
    pitch = room + 1
    free[np.ix_(np.arange(height) % pitch < room, np.arange(width) % pitch < room)] = True
    across, down = range(0, width, pitch), range(0, height, pitch)
    needed = set(_spanning_tree(len(across), len(down), generator))
    for (row, top), (column, left) in product(enumerate(down), enumerate(across)):
        here, east, south = (column, row), (column + 1, row), (column, row + 1)
        if left + pitch < width and ((here, east) in needed or generator.random() < spare):
            free[generator.randrange(top, min(top + room, height)), left + room] = True
        if top + pitch < height and ((here, south) in needed or generator.random() < spare):
            free[top + room, generator.randrange(left, min(left + room, width))] = True
    return free


def _spanning_tree(
    columns: int, rows: int, generator: random.Random
) -> Iterator[tuple[Position, Position]]:
    """The links of a random depth-first walk over a grid, each with the lower end first."""
    stack = [(generator.randrange(columns), generator.randrange(rows))]
    unvisited = set(product(range(columns), range(rows))) - set(stack)
    while stack:
        x, y = stack[-1]
        if options := [(x + dx, y + dy) for dx, dy in STEPS if (x + dx, y + dy) in unvisited]:
            stack.append(generator.choice(options))
            unvisited.remove(stack[-1])
            yield min(stack[-2:]), max(stack[-2:])
        else:
            stack.pop()
