"""Describes a world, as data for scripts and as sentences for people."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from typing import Any

from rich.text import Text

from giveway.files.text import counted
from giveway.worlds.drawing import ARROWS, PARKING, STATION, VISITOR, ZONE, robot_colour
from giveway.worlds.floor import Position
from giveway.worlds.names import cell_name, robot_name
from giveway.worlds.one_way import passages
from giveway.worlds.places import Station, Visitor, Zone
from giveway.worlds.tasks import Change, Task
from giveway.worlds.world import World

MOST_LISTED_CELLS = 8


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
        "one_way": sorted(world.one_way),
        "tasks": [
            {key: value for key, value in asdict(task).items() if (key, value) != ("slip", 0)}
            for task in world.tasks
        ],
        "stations": [asdict(station) for station in world.stations],
        "parking": world.parking,
        "zones": [asdict(zone) for zone in world.zones],
        "visitors": [asdict(visitor) for visitor in world.visitors],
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
    """Yield a line for each task, place, change and setting, and one for the shortest paths."""
    for robot, task in enumerate(world.tasks):
        name = robot_name(robot), f"bold {robot_colour(robot)}"
        yield Text.assemble(name, "  ", describe_task(task, world.stations))
    yield from map(Text, _places(world))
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


def describe_task(task: Task, stations: Sequence[Station]) -> str:
    """Say where a robot starts and where it goes. Stations go by their names."""
    names = {station.cell: station.name for station in stations}
    places = [names.get(at) or cell_name(at) for at in task.route or filter(None, [task.goal])]
    start = "from a random cell" if task.start is None else f"from {cell_name(task.start)}"
    way = ", round " if task.route else " to " if places else ", with no goal"
    slip = f"; it slips in {_share(task.slip)} of its moves" if task.slip else ""
    return f"{start}{way}{', '.join(places)}{slip}"


def describe_zone(zone: Zone) -> str:
    """Say how a zone slows robots, and when."""
    slips = [f"slip {_share(zone.slip)}"] * bool(zone.slip or not zone.shared_slip)
    slips += [f"slip {_share(zone.shared_slip)} when shared"] * bool(zone.shared_slip)
    when = zone.episodes and f", in episodes {zone.episodes[0]:,} to {zone.episodes[1] - 1:,}"
    return f"{' and '.join(slips)}{when or ''}"


def _places(world: World) -> Iterator[str]:
    for station in world.stations:
        loading = f", {station.load_s:g} s to load" if station.load_s else ""
        yield f"{STATION}  station {station.name} on {cell_name(station.cell)}{loading}"
    if world.parking:
        yield f"{PARKING}  parking on {_first_cells(world.parking)}"
    for corners in passages(world.one_way):
        yield f"{ARROWS[1]}  one way from {' to '.join(map(cell_name, corners))}"
    for zone in world.zones:
        yield f"{ZONE}  hidden zone on {_first_cells(zone.cells)}: {describe_zone(zone)}"
    for visitor in world.visitors:
        yield f"{VISITOR}  visitor {_walk(visitor)}"


def _walk(visitor: Visitor) -> str:
    if len(visitor.loop) < 2:
        return f"on {_cells(visitor.loop)}" if visitor.loop else "whose cell is reported live"
    dawdling = f"; it stays put in {_share(visitor.dawdle)} of ticks" if visitor.dawdle else ""
    return f"round {_cells(visitor.loop)}{dawdling}"


def _share(probability: float) -> str:
    return f"{100 * probability:g}%"


def _cells(positions: Iterable[Position]) -> str:
    return ", ".join(map(cell_name, positions))


def _first_cells(positions: Sequence[Position]) -> str:
    rest = len(positions) - MOST_LISTED_CELLS
    return _cells(positions[:MOST_LISTED_CELLS]) + (f" and {rest:,} more" if rest > 0 else "")


def _effects(change: Change) -> Iterator[str]:
    if change.close:
        yield f"close {_cells(change.close)}"
    if change.open:
        yield f"reopen {_cells(change.open)}"
    if change.robot is not None and change.present is not None:
        yield f"{robot_name(change.robot)} {'joins' if change.present else 'leaves'}"
    if change.robot is not None and change.goal is not None:
        yield f"{robot_name(change.robot)}'s goal is {cell_name(change.goal)}"
