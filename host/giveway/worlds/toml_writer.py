"""Writes a world as the text of a world file."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import asdict

from giveway.worlds.one_way import passages
from giveway.worlds.parts import WorldParts


def world_text(world: WorldParts) -> str:
    """Return the world file that holds this world."""
    lines = [_pair("name", world.name)]
    if world.cell_size is not None:
        lines.append(_pair("cell_size", world.cell_size))
    if not world.thesis_exchange:
        lines.append(_pair("thesis_exchange", False))
    lines += ['map = """', *world.rows, '"""']
    if world.walls:
        lines += ["walls = [", *(f"  {json.dumps(wall)}," for wall in sorted(world.walls)), "]"]
    if world.parking:
        lines.append(_pair("parking", world.parking))
    for header, values in _tables(world):
        lines += ["", header, *(_pair(*item) for item in values.items())]
    return "\n".join(lines) + "\n"


def _tables(world: WorldParts) -> Iterator[tuple[str, Mapping[str, object]]]:
    names = {station.cell: station.name for station in world.stations}
    for task in world.tasks:
        goal = task.goal and names.get(task.goal, task.goal)
        route = [names.get(cell, cell) for cell in task.route]
        destination = {"route": route} if route else {"goal": goal or "none"}
        slip = _given({"slip": task.slip})
        yield "[[robots]]", {"start": task.start or "random", **destination, **slip}
    for station in world.stations:
        yield "[[stations]]", _given(asdict(station))
    for corners in passages(world.one_way):
        yield "[[one_way]]", {"cells": corners}
    for zone in world.zones:
        yield "[[zones]]", _given(asdict(zone))
    for visitor in world.visitors:
        yield "[[visitors]]", _given(asdict(visitor))
    for change in world.changes:
        yield "[[changes]]", {k: v for k, v in asdict(change).items() if v not in (None, ())}
    for method, settings in sorted(world.settings.items()):
        yield f"[settings.{method}]", dict(sorted(settings.items()))


def _given(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value}


def _pair(key: str, value: object) -> str:
    # JSON and TOML spell printable strings, finite numbers, booleans and arrays alike.
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"
