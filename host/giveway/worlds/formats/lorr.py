"""Reads League of Robot Runners problems: a JSON file that names a map, agents and tasks.

The League keeps a pool of tasks, which a scheduler hands out. Here they become fixed routes.
"""

import json
import re
from collections.abc import Iterator
from itertools import groupby, islice
from math import gcd
from pathlib import Path, PureWindowsPath

from pydantic import BaseModel, Field, ValidationError

from giveway.files.reading import Line, Location, pasted_symbol_hint, read_lines, read_text
from giveway.files.text import quoted
from giveway.worlds.assignment import Instance
from giveway.worlds.floor import Floor, Position
from giveway.worlds.formats.movingai import read_map
from giveway.worlds.limits import MAX_JSON_BYTES, MAX_LISTED, MAX_STATIONS, MAX_WORLD_BYTES
from giveway.worlds.names import cell_name
from giveway.worlds.tasks import Task

_CAVEAT = (
    "the tasks are dealt to the robots in turn, as routes of at most "
    f"{MAX_STATIONS} stations, and turns and delays take no time. "
    "Results do not compare with the League's scores."
)


class _Problem(BaseModel):
    """The keys that are used. Each description completes the sentence "KEY must be ..."."""

    map_file: str = Field(alias="mapFile", description="the path of a .map file, in quotes")
    agent_file: str = Field(alias="agentFile", description="the path of the starts, in quotes")
    task_file: str = Field(alias="taskFile", description="the path of the tasks, in quotes")
    team_size: int = Field(alias="teamSize", ge=1, description="the number of robots, from 1")


def read_problem(path: Path) -> Instance:
    problem = _read_json(path)
    floor = read_map(_named_file(path, "mapFile", problem.map_file))
    return Instance(floor, _read_tasks(path, problem, floor), caveat=_CAVEAT)


def _read_json(path: Path) -> _Problem:
    text, file = read_text(path, MAX_JSON_BYTES), Location(str(path))
    try:
        return _Problem.model_validate(json.loads(text))
    except json.JSONDecodeError as error:
        raise Location(str(path), error.lineno, error.colno).error(
            f"this is not valid JSON: {error.msg}.{pasted_symbol_hint(text, error.lineno)}",
            "Check the quotes, brackets and commas, and write paths with /.",
        ) from None
    except ValidationError as error:
        fault = error.errors()[0]
        expected = {field.alias: field.description for field in _Problem.model_fields.values()}
        key = str(fault["loc"][0]) if fault["loc"] else "mapFile"
        if fault["loc"] and fault["type"] != "missing":
            raise file.error(f"{key} must be {expected[key]}.") from None
        raise file.error(
            f"{key} is missing.",
            "A JSON world is a League of Robot Runners problem, with mapFile, agentFile, taskFile "
            "and teamSize.",
        ) from None
    except (RecursionError, ValueError):
        cause = "it is nested too deep, or holds too long a number."
        raise file.error(cause, "Is it the right file?") from None


def _named_file(problem: Path, key: str, name: str) -> Path:
    path = problem.parent / PureWindowsPath(name).as_posix()  # This accepts both kinds of slash.
    if len(name) > 255 or not name.isprintable() or not path.is_file():
        raise Location(str(problem)).error(
            f"{key} names {quoted(name)}, and there is no such file.",
            "Its path counts from the folder of the JSON file.",
        )
    return path


def _read_tasks(path: Path, problem: _Problem, floor: Floor) -> Iterator[tuple[Location, Task]]:
    agents = _read_list(_named_file(path, "agentFile", problem.agent_file), "agents")
    pool = _read_list(_named_file(path, "taskFile", problem.task_file), "tasks")
    team = problem.team_size
    if team > len(agents):
        raise Location(str(path)).error(
            f"teamSize is {team:,}, but {quoted(problem.agent_file)} has {len(agents):,} agents.",
            "Lower it, or add starts.",
        )
    for robot, (location, text) in enumerate(agents[:team]):
        start, *others = _positions((location, text), floor)
        if others:
            raise location.error("an agent has one start.", "Write it as row * width + column.")
        # The pool repeats, so a robot is back at its first task after so many.
        turns = range(len(pool) // gcd(len(pool), team))
        route = _route((pool[(robot + turn * team) % len(pool)] for turn in turns), floor)
        yield location, Task(start, route[0], route if len(route) > 1 else ())


def _read_list(path: Path, what: str) -> list[Line]:
    """Read a count and then so many lines, and skip comments."""
    lines = read_lines(path, MAX_WORLD_BYTES, comment="#")
    location, text = next(lines, (Location(str(path)), ""))
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", digits := text.rstrip(", ")[:100]):
        cause = f"the file must begin with the number of {what}, not {quoted(text)}."
        raise location.error(cause, "Is it the right one?")
    if (count := int(digits)) > MAX_LISTED:
        cause = f"{count:,} {what} are over the limit of {MAX_LISTED:,}."
        raise location.error(cause, "Lower this number, to take only the first.")
    listed = list(islice(lines, count))  # The League's reader too ignores what follows.
    if len(listed) < count:
        cause = f"it announces {count:,} {what}, but {len(listed):,} follow."
        raise location.error(cause, "Is the file cut short?")
    return listed


def _route(tasks: Iterator[Line], floor: Floor) -> tuple[Position, ...]:
    """Join as many whole tasks as fit into a loop, without visiting a cell twice in a row."""
    stations: list[Position] = []
    for task in tasks:
        errands = _positions(task, floor)
        if len(stations) + len(errands) > MAX_STATIONS:
            break
        stations += errands
    route = tuple(station for station, _ in groupby(stations))
    return route[:-1] if len(route) > 1 and route[0] == route[-1] else route


def _positions(line: Line, floor: Floor) -> list[Position]:
    location, text = line
    fields = text.rstrip(", ").split(",", MAX_STATIONS)
    if len(fields) > MAX_STATIONS:
        raise location.error(f"this line is over the limit of {MAX_STATIONS} cells.", "Split it.")
    positions = []
    for field in map(str.strip, fields):
        if not re.fullmatch(r"[0-9]{1,9}", field):
            raise location.error(
                f"{quoted(field)} is not a cell.",
                "Write each as the whole number row * width + column, with commas between them.",
            )
        y, x = divmod(int(field), floor.width)
        if not floor.is_free((x, y)):
            where = "blocked" if floor.contains((x, y)) else "outside the map"
            cause = f"{field} is the cell {cell_name((x, y))}, which is {where}."
            raise location.error(cause, f"Was this file made for the map {floor.name}?")
        positions.append((x, y))
    return positions
