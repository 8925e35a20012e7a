"""Writes a world in other tools' formats, or refuses if the format cannot hold it."""

import math
from itertools import product
from pathlib import PurePath
from typing import Any

import numpy as np

from giveway.errors import InputError
from giveway.worlds.floor import BLOCKED, Floor, Position
from giveway.worlds.names import robot_name
from giveway.worlds.pursuit import Pursuit
from giveway.worlds.world import World


def file_text(world: World, path: PurePath) -> str:
    """Return the world in the format that the path's suffix names."""
    match path.suffix.lower():
        case ".map":
            return map_text(world)
        case ".scen":
            return scenario_text(world, path.with_suffix(".map").name)
        case ".toml" if not isinstance(world, Pursuit):
            return world.to_toml()
        case ".toml":
            raise InputError("no world file can describe pursuit.", "Use it by its name.")
    raise InputError(f"{path}: its suffix names no format.", "End it in .map, .scen or .toml.")


def map_text(world: World) -> str:
    """Return the floor as a Moving AI map."""
    _require_plain_floor(world, "A Moving AI map")
    header = ["type octile", f"height {world.height}", f"width {world.width}", "map"]
    return "\n".join([*header, *(row.replace(BLOCKED, "@") for row in world.rows), ""])


def scenario_text(world: World, map_file: str) -> str:
    """Return the tasks as a Moving AI scenario for the map of this file name."""
    _require_plain_floor(world, "A Moving AI scenario")
    tasks = _starts_and_goals(world)
    lines = ["version 1"]
    for (start, goal), distance in zip(tasks, _octile_distances(world, tasks), strict=True):
        bucket = int(distance / 4)
        fields = bucket, map_file, world.width, world.height, *start, *goal, f"{distance:.8f}"
        lines.append("\t".join(map(str, fields)))
    return "\n".join([*lines, ""])


def cbs_map(floor: Floor, closed: set[Position]) -> dict[str, Any]:
    """Return the `map` of a libMultiRobotPlanning instance. It has no thin walls."""
    cells = product(range(floor.width), range(floor.height))
    obstacles = [list(cell) for cell in cells if cell in closed or not floor.is_free(cell)]
    return {"dimensions": [floor.width, floor.height], "obstacles": obstacles}


def _require_plain_floor(world: World, form: str) -> None:
    for is_present, feature in (
        (isinstance(world, Pursuit), "edges that wrap round"),
        (bool(world.walls), "thin walls"),
        (bool(world.one_way), "one-way passages"),
        (bool(world.zones), "zones"),
        (bool(world.visitors), "visitors"),
        (bool(world.stations), "named stations"),
        (bool(world.parking), "parking places"),
        (any(change.close for change in world.changes), "cells that close"),
    ):
        if is_present:
            cause = f"{form} cannot hold the {feature} of {world.name}."
            raise InputError(cause, "Write a .toml file, or use free and blocked cells only.")


def _starts_and_goals(world: World) -> list[tuple[Position, Position]]:
    remedy = "A Moving AI scenario gives each robot one fixed start and one goal."
    if world.changes:
        raise InputError(f"the robots of {world.name} change between episodes.", remedy)
    pairs = []
    for robot, task in enumerate(world.tasks):
        if task.start is None or task.goal is None or task.route:
            kind = "a route" if task.route else "no goal" if task.start else "a random start"
            raise InputError(f"robot {robot_name(robot)} of {world.name} has {kind}.", remedy)
        if task.slip:
            raise InputError(f"robot {robot_name(robot)} of {world.name} has a slip.", remedy)
        pairs.append((task.start, task.goal))
    return pairs


def _octile_distances(floor: Floor, tasks: list[tuple[Position, Position]]) -> list[float]:
    """Return each task's length as the benchmarks give it: with diagonals that cut no corner."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import dijkstra

    # An extra row, so that the neighbours of "no cell" (-1) are no cells either.
    neighbours = np.vstack([floor.neighbours, np.full(4, -1)])
    straight, turned = floor.neighbours, np.roll(floor.neighbours, -1, axis=1)
    one_way = neighbours[straight, np.roll(np.arange(4), -1)]
    ends = np.hstack([straight, np.where(turned >= 0, one_way, -1)])
    cells, moves = np.nonzero(ends >= 0)
    lengths = np.where(moves < 4, 1, math.sqrt(2))
    graph = coo_array((lengths, (cells, ends[cells, moves])), shape=(len(ends),) * 2).tocsr()
    return [float(dijkstra(graph, indices=floor.cell(a))[floor.cell(b)]) for a, b in tasks]
