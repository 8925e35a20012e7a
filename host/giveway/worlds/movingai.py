"""Reads the maps and scenarios of the Moving AI pathfinding benchmarks."""

import logging
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path, PureWindowsPath

from giveway.files.reading import Location, read_text
from giveway.files.text import quoted
from giveway.worlds.checks import check_robot_count
from giveway.worlds.floor import BLOCKED, FREE, Floor, WorldError, check_size
from giveway.worlds.limits import MAX_ROBOTS, MAX_WORLD_BYTES
from giveway.worlds.names import world_name
from giveway.worlds.tasks import with_tasks
from giveway.worlds.world import Task, World

_CELLS = str.maketrans(dict.fromkeys(".GSgs", FREE) | dict.fromkeys("@OTWotw", BLOCKED))
_UNKNOWN = re.compile(r"[^.GSgs@OTWotw]")
_SIZE = re.compile(r"(height|width)\s+([0-9]{1,9})", re.IGNORECASE)
_HEADER = "A Moving AI map begins with four lines: 'type octile', 'height H', 'width W' and 'map'."
_FIELDS = "bucket, map, width, height, start x, start y, goal x, goal y and distance"

_Lines = Iterator[tuple[Location, str]]
_log = logging.getLogger(__name__)


def read_map(path: Path) -> Floor:
    lines = _lines(path)
    place, width, height = _read_header(path, lines)
    try:
        check_size(width, height)
        rows = tuple(_read_row(*line, width) for line in islice(lines, height))
        if len(rows) < height:
            message = f"the height is {height}, but {len(rows)} rows follow. Is the file cut short?"
            raise place.error(message)
        if extra := next(lines, None):
            raise extra[0].error(f"the height is {height}, but more rows follow. Correct it.")
        return Floor(world_name(str(path)), rows, frozenset())
    except WorldError as error:
        raise place.error(str(error)) from None


def read_scenario(path: Path, floor: Floor, robots: int | None) -> World:
    """The floor with the scenario's first tasks, or with all if `robots` is None."""
    if robots is not None:
        check_robot_count(robots)
    lines = list(islice(_task_lines(path), robots or MAX_ROBOTS + 1))
    file = Location(str(path))
    if len(lines) > MAX_ROBOTS:
        raise file.error(f"it has over {MAX_ROBOTS} tasks. Take the first N with --robots N.")
    if not lines:
        raise file.error(f"it has no tasks. Each is a line of {_FIELDS}.")
    tasks = tuple(_read_task(*line, floor) for line in lines)
    if robots and len(tasks) < robots:
        raise file.error(f"it has only {len(tasks)} tasks. Ask for no more with --robots.")
    try:
        world = with_tasks(floor, tasks)
    except WorldError as error:
        match error.subject:
            case ("robots", int(robot), _):
                file = Location(file.file, lines[robot][0].line)
        raise file.error(str(error)) from None
    _warn_of_another_map(path, lines[0][1], floor)
    return world


def _lines(path: Path) -> _Lines:
    """The lines that are not blank, without the spaces around them."""
    text, number, previous = read_text(path, MAX_WORLD_BYTES), 1, 0
    for line in re.finditer(r"\S.*", text):
        number += text.count("\n", previous, line.start())
        previous = line.start()
        column = previous - text.rfind("\n", 0, previous)
        yield Location(str(path), number, column), line[0].rstrip()


def _read_header(path: Path, lines: _Lines) -> tuple[Location, int, int]:
    """Where the height is given, the width and the height."""
    sizes: dict[str, tuple[Location, int]] = {}
    for place, text in islice(lines, 4):
        if size := _SIZE.fullmatch(text):
            sizes[size[1].casefold()] = place, int(size[2])
        elif text.lower() == "map" and sizes.keys() == {"width", "height"}:
            return sizes["height"][0], sizes["width"][1], sizes["height"][1]
        elif not text.lower().startswith("type"):
            raise place.error(f"{quoted(text)} is not expected here. {_HEADER}")
    raise Location(str(path)).error(f"the header is incomplete. {_HEADER}")


def _read_row(place: Location, text: str, width: int) -> str:
    if unknown := _UNKNOWN.search(text):
        raise place.shifted(unknown.start()).error(
            f"unknown symbol {quoted(unknown[0])}. Use . G or S for a free cell, "
            "and @ O T or W for a blocked one."
        )
    if len(text) != width:
        message = f"this row has {len(text)} cells, but the width is {width}. Make them agree."
        raise place.shifted(min(len(text), width)).error(message)
    return text.translate(_CELLS)


def _task_lines(path: Path) -> _Lines:
    lines = _lines(path)
    first = [line for line in islice(lines, 1) if not line[1].lower().startswith("version")]
    return chain(first, lines)


def _read_task(place: Location, text: str, floor: Floor) -> Task:
    # Counted from the right, as the map's name may hold spaces.
    fields = text.rsplit(maxsplit=7)
    numbers = fields[1:7]
    if len(fields) < 8 or not all(re.fullmatch(r"-?[0-9]{1,9}", number) for number in numbers):
        raise place.error(f"this is not a task. Write nine fields, parted by tabs: {_FIELDS}.")
    width, height, start_x, start_y, goal_x, goal_y = map(int, numbers)
    if (width, height) != (floor.width, floor.height):
        raise place.error(
            f"this task is for a map {width} wide and {height} high, but {floor.name} is "
            f"{floor.width} wide and {floor.height} high. Use the scenario made for this map."
        )
    return Task((start_x, start_y), (goal_x, goal_y))


def _warn_of_another_map(path: Path, task: str, floor: Floor) -> None:
    """Only a warning, as maps get renamed."""
    name = PureWindowsPath(task.rsplit(maxsplit=7)[0].split(maxsplit=1)[-1]).stem
    if name.casefold() != floor.name.casefold():
        _log.warning("%s was made for the map %s, not %s.", path, quoted(name), floor.name)
