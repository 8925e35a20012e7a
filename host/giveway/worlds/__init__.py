"""Floors and the robots' tasks on them: built in, typed by hand, or read from other tools' maps."""

from giveway.worlds.floor import Position
from giveway.worlds.load import BUILT_IN, load_world
from giveway.worlds.places import Station, Visitor, Zone
from giveway.worlds.tasks import Change, Task
from giveway.worlds.toml_reader import parse_world
from giveway.worlds.world import World

__all__ = [
    "BUILT_IN",
    "Change",
    "Position",
    "Station",
    "Task",
    "Visitor",
    "World",
    "Zone",
    "load_world",
    "parse_world",
]
