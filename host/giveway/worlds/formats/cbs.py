"""Reads the grid instances of libMultiRobotPlanning's CBS and ECBS solvers."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np

from giveway.files.reading import Location
from giveway.files.text import quoted, suggestion
from giveway.files.yaml_document import YamlNode
from giveway.worlds.assignment import Instance
from giveway.worlds.floor import Floor, Position, WorldError, check_size, rows_of
from giveway.worlds.names import world_name
from giveway.worlds.tasks import Task

# Keys of the library's other solvers, with the cause and the remedy.
_UNSUPPORTED = {
    "roadmap": (
        "this instance is on a roadmap, which is a graph and not a grid.",
        "Use an instance with map, dimensions and obstacles.",
    ),
    "potentialgoals": (
        "potentialGoals leaves the choice of goals to the solver, and here a robot has one goal.",
        "Give each agent its goal.",
    ),
}


def is_instance(root: YamlNode) -> bool:
    return any(
        key.lower() in ("map", "agents", "roadmap") and value.text is None
        for key, _, value in root.pairs()
    )


def read_instance(root: YamlNode) -> Instance:
    # An exported schedule holds its instance too, and so opens as one.
    fields = _fields(root, ("map", "agents"), optional=("statistics", "schedule"))
    return Instance(_read_floor(fields["map"]), _read_tasks(fields["agents"]))


def _read_floor(node: YamlNode) -> Floor:
    fields = _fields(node, ("dimensions",), optional=("obstacles",))
    width, height = _pair(fields["dimensions"], "dimensions")
    try:
        check_size(width, height)
        free = np.ones((max(height, 0), max(width, 0)), np.bool_)
        for obstacle in _list(fields["obstacles"], "obstacles") if "obstacles" in fields else ():
            x, y = _pair(obstacle, "an obstacle")
            if 0 <= x < width and 0 <= y < height:  # The solvers ignore the others too.
                free[y, x] = False
        if not free.any():
            raise WorldError("the map has no free cell.", "Check dimensions and obstacles.")
        return Floor(world_name(node.file), rows_of(free), frozenset())
    except WorldError as error:
        raise error.at(fields["dimensions"].location) from None


def _read_tasks(agents: YamlNode) -> Iterator[tuple[Location, Task]]:
    for agent in _list(agents, "agents"):
        fields = _fields(agent, ("start", "goal"), optional=("name",))
        yield agent.location, Task(_pair(fields["start"], "start"), _pair(fields["goal"], "goal"))


def _fields(
    node: YamlNode, required: Sequence[str], optional: Sequence[str]
) -> dict[str, YamlNode]:
    """Return a mapping's values by lower-case key. Unknown keys may be typos, so are refused."""
    fields, known = {}, (*required, *optional)
    for key, location, value in node.pairs():
        name = key.lower()
        if name in _UNSUPPORTED:
            raise location.error(*_UNSUPPORTED[name])
        if name not in known:
            cause = f"unknown key {quoted(key)}.{suggestion(name, known)}"
            raise location.error(cause, f"The keys here are: {', '.join(known)}.")
        if name in fields:
            raise location.error(f"{name} is given twice.", "Remove one.")
        fields[name] = value
    for name in required:
        if name not in fields:
            raise node.location.error(f"{name} is missing.", "Add it, or check the indentation.")
    return fields


def _list(node: YamlNode, name: str) -> Iterator[YamlNode]:
    if not node.is_list and node.text not in ("", "~", "null"):
        raise node.location.error(f"{name} must be a list.", "Begin each item with '- '.")
    return node.items()


def _pair(node: YamlNode, what: str) -> Position:
    texts = [item.text or "" for item in islice(node.items(), 3)]
    if len(texts) != 2 or not all(re.fullmatch(r"-?[0-9]{1,9}", text) for text in texts):
        raise node.location.error(f"{what} must be two whole numbers.", "Write them as [4, 2].")
    return int(texts[0]), int(texts[1])
