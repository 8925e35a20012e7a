"""Writes a world as the text of a world file."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict

from giveway.worlds.floor import Floor
from giveway.worlds.tasks import Change, Task


def world_text(
    floor: Floor,
    tasks: Sequence[Task],
    changes: Sequence[Change],
    thesis_exchange: bool,
    settings: Mapping[str, Mapping[str, float]],
) -> str:
    """Return the world file that holds these parts of a `World`."""
    lines = [_pair("name", floor.name)]
    if floor.cell_size is not None:
        lines.append(_pair("cell_size", floor.cell_size))
    if not thesis_exchange:
        lines.append(_pair("thesis_exchange", False))
    lines += ['map = """', *floor.rows, '"""']
    if floor.walls:
        lines += ["walls = [", *(f"  {json.dumps(wall)}," for wall in sorted(floor.walls)), "]"]
    for task in tasks:
        lines += ["", "[[robots]]", _pair("start", task.start or "random"), _destination(task)]
    for change in changes:
        given = (item for item in asdict(change).items() if item[1] not in (None, ()))
        lines += ["", "[[changes]]", *(_pair(*item) for item in given)]
    for method, values in sorted(settings.items()):
        lines += ["", f"[settings.{method}]", *(_pair(*item) for item in sorted(values.items()))]
    return "\n".join(lines) + "\n"


def _destination(task: Task) -> str:
    return _pair("route", task.route) if task.route else _pair("goal", task.goal or "none")


def _pair(key: str, value: object) -> str:
    # JSON and TOML spell printable strings, finite numbers, booleans and arrays alike.
    return f"{key} = {json.dumps(value, ensure_ascii=False)}"
