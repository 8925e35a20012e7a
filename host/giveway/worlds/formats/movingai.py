"""Reads the maps and scenarios of the Moving AI pathfinding benchmarks."""

import logging
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path, PureWindowsPath

from giveway.files.reading import Line, Location, read_lines
from giveway.files.text import quoted
from giveway.worlds.assignment import with_first_tasks
from giveway.worlds.floor import BLOCKED, FREE, Floor, WorldError, check_size
from giveway.worlds.limits import MAX_WORLD_BYTES
from giveway.worlds.names import world_name
from giveway.worlds.tasks import Task
from giveway.worlds.world import World

# E is the League of Robot Runners' addition: a free cell at which loads are delivered.
_FREE_SYMBOLS, _BLOCKED_SYMBOLS = ".GSEgse", "@OTWotw"
_CELLS = str.maketrans(
    dict.fromkeys(_FREE_SYMBOLS, FREE) | dict.fromkeys(_BLOCKED_SYMBOLS, BLOCKED)
)
_UNKNOWN = re.compile(f"[^{_FREE_SYMBOLS}{_BLOCKED_SYMBOLS}]")
_SIZE = re.compile(r"(height|width)\s+([0-9]{1,9})", re.IGNORECASE)
_HEADER = "A Moving AI map begins with four lines: 'type octile', 'height H', 'width W' and 'map'."
_FIELDS = "bucket, map, width, height, start x, start y, goal x, goal y and distance"

_log = logging.getLogger(__name__)


def read_map(path: Path) -> Floor:
    lines = read_lines(path, MAX_WORLD_BYTES)
    height_at, width, height = _read_header(path, lines)
    try:
        check_size(width, height)
        rows = tuple(_read_row(*line, width) for line in islice(lines, height))
        if len(rows) < height:
            cause = f"the height is {height}, but {len(rows)} rows follow."
            raise height_at.error(cause, "Is the file cut short?")
        if extra := next(lines, None):
            raise extra[0].error(f"the height is {height}, but more rows follow.", "Correct it.")
        return Floor(world_name(str(path)), rows, frozenset())
    except WorldError as error:
        raise error.at(height_at) from None


def read_scenario(path: Path, floor: Floor, robots: int | None) -> World:
    """Return the floor with the scenario's first tasks, or with all if `robots` is None."""
    file, lines = Location(str(path)), read_lines(path, MAX_WORLD_BYTES)
    first = next(lines, None)
    if first and first[1].lower().startswith("version"):
        first = next(lines, None)
    if not first:
        raise file.error("it has no tasks.", f"Each is a line of {_FIELDS}.")
    tasks = (
        (Location(file.file, location.line), _read_task(location, text, floor))
        for location, text in chain([first], lines)
    )
    world = with_first_tasks(floor, tasks, robots, file)
    _warn_of_another_map(path, first[1], floor)
    return world


def _read_header(path: Path, lines: Iterator[Line]) -> tuple[Location, int, int]:
    """Return where the height is given, the width and the height."""
    sizes: dict[str, tuple[Location, int]] = {}
    for location, text in islice(lines, 4):
        if size := _SIZE.fullmatch(text):
            sizes[size[1].casefold()] = location, int(size[2])
        elif text.lower() == "map" and sizes.keys() == {"width", "height"}:
            return sizes["height"][0], sizes["width"][1], sizes["height"][1]
        elif not text.lower().startswith("type"):
            raise location.error(f"{quoted(text)} is not expected here.", _HEADER)
    raise Location(str(path)).error("the header is incomplete.", _HEADER)


def _read_row(location: Location, text: str, width: int) -> str:
    if unknown := _UNKNOWN.search(text):
        raise location.shifted(unknown.start()).error(
            f"unknown symbol {quoted(unknown[0])}.",
            "Use . G S or E for a free cell, and @ O T or W for a blocked one.",
        )
    if len(text) != width:
        cause = f"this row has {len(text)} cells, but the width is {width}."
        raise location.shifted(min(len(text), width)).error(cause, "Make them agree.")
    return text.translate(_CELLS)


def _read_task(location: Location, text: str, floor: Floor) -> Task:
    # Counted from the right, as the map's name may hold spaces.
    fields = text.rsplit(maxsplit=7)
    numbers = fields[1:7]
    if len(fields) < 8 or not all(re.fullmatch(r"-?[0-9]{1,9}", number) for number in numbers):
        remedy = f"Write nine fields, separated by tabs: {_FIELDS}."
        raise location.error("this is not a task.", remedy)
    width, height, start_x, start_y, goal_x, goal_y = map(int, numbers)
    # Some generators write 0 for both sizes.
    if (width, height) not in ((floor.width, floor.height), (0, 0)):
        raise location.error(
            f"this task is for a map {width} wide and {height} high, but {floor.name} is "
            f"{floor.width} wide and {floor.height} high.",
            "Use the scenario made for this map.",
        )
    return Task((start_x, start_y), (goal_x, goal_y))


def _warn_of_another_map(path: Path, task: str, floor: Floor) -> None:
    """Warn if a task names another map. That is no error, since maps get renamed."""
    name = PureWindowsPath(task.rsplit(maxsplit=7)[0].split(maxsplit=1)[-1]).stem
    if name.casefold() != floor.name.casefold():
        _log.warning("%s was made for the map %s, not %s.", path, quoted(name), floor.name)
