"""Describes a world, as data for scripts and as sentences for people."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from rich.text import Text

from giveway.files.text import counted
from giveway.worlds.drawing import robot_colour
from giveway.worlds.floor import Position
from giveway.worlds.names import cell_name, robot_name
from giveway.worlds.tasks import Change, Task
from giveway.worlds.world import World


def facts(world: World) -> dict[str, Any]:
    """Return what `giveway show --json` prints."""
    return {
        "world": world.name,
        "width": world.width,
        "height": world.height,
        "cells": len(world.positions),
        "cell_size": world.cell_size,
        "robots": len(world.tasks),
        "lower_bound": world.lower_bound,
        "longest_path": world.longest_path,
        "map": world.rows,
        "walls": sorted(world.walls),
        "tasks": [asdict(task) for task in world.tasks],
        "changes": [asdict(change) for change in world.changes],
        "thesis_exchange": world.thesis_exchange,
        "settings": world.settings,
    }


def heading(world: World) -> Text:
    """Return one line with the world's name, size and number of robots."""
    size = f"{world.width} x {world.height}, {len(world.positions):,} free cells"
    size += "" if world.cell_size is None else f" of {world.cell_size:g} m"
    return Text.assemble((world.name, "bold"), f": {size}, {counted(len(world.tasks), 'robot')}")


def details(world: World) -> Iterator[Text]:
    """Yield a line for each task, change and setting, and one for the shortest paths."""
    for robot, task in enumerate(world.tasks):
        yield Text.assemble((robot_name(robot), f"bold {robot_colour(robot)}"), "  ", _task(task))
    for change in world.changes:
        yield Text(f"From episode {change.episode}: {'; '.join(_effects(change))}.")
    if not world.thesis_exchange:
        yield Text("Exchanging cells is a conflict here, under thesis rules too.")
    for method, settings in world.settings.items():
        values = ", ".join(f"{name}={value}" for name, value in settings.items())
        yield Text(f"Defaults for {method}: {values}.")
    if world.lower_bound is not None:
        mean = round(world.lower_bound, 2)
        yield Text(f"Shortest paths alone: mean {mean:g}, longest {world.longest_path}.")


def _cells(positions: Iterable[Position]) -> str:
    return ", ".join(map(cell_name, positions))


def _task(task: Task) -> str:
    start = "from a random cell" if task.start is None else f"from {cell_name(task.start)}"
    if task.route:
        return f"{start}, round {_cells(task.route)}"
    return f"{start}, with no goal" if task.goal is None else f"{start} to {cell_name(task.goal)}"


def _effects(change: Change) -> Iterator[str]:
    if change.close:
        yield f"close {_cells(change.close)}"
    if change.open:
        yield f"reopen {_cells(change.open)}"
    if change.robot is not None and change.present is not None:
        yield f"{robot_name(change.robot)} {'joins' if change.present else 'leaves'}"
    if change.robot is not None and change.goal is not None:
        yield f"{robot_name(change.robot)}'s goal is {cell_name(change.goal)}"
