"""A world: a floor, what each robot has to do on it, and what changes when."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from statistics import fmean

from giveway.worlds.checks import check_changes, check_settings, check_tasks
from giveway.worlds.names import station_key
from giveway.worlds.parts import WorldParts
from giveway.worlds.place_checks import (
    check_parking,
    check_stations,
    check_visitors,
    check_way_back,
    check_zones,
)
from giveway.worlds.places import Station
from giveway.worlds.tasks import initially_present
from giveway.worlds.toml_writer import world_text


@dataclass(frozen=True)
class World(WorldParts):
    """A floor with a task for each robot, and scheduled changes.

    It is checked when it is made: every robot can do its task, before and after every change.
    """

    def __post_init__(self) -> None:
        super().__post_init__()
        check_way_back(self)
        check_stations(self, self.stations)
        check_parking(self, self.parking, self.stations)
        check_tasks(self, self.tasks)
        check_changes(self, self.tasks, self.changes)
        check_zones(self, self.zones)
        check_visitors(self, self.visitors, len(self.tasks))
        check_settings(self.settings)

    def station(self, name: str) -> Station | None:
        """The station of this name, in any letter case."""
        return self._stations_by_name.get(station_key(name))

    @cached_property
    def present_at_first(self) -> tuple[bool, ...]:
        """For each robot, whether it is on the floor before any change."""
        return initially_present(len(self.tasks), self.changes)

    @cached_property
    def lower_bound(self) -> float | None:
        """The mean, over robots with goals, of the shortest path alone and before any change."""
        return fmean(mean for mean, _ in self._path_lengths) if self._path_lengths else None

    @cached_property
    def longest_path(self) -> int:
        """The longest shortest path to a goal or between two stations; 0 without goals."""
        legs = {leg for task in self.tasks for leg in pairwise(task.route + task.route[:1])}
        lengths = [int(self.distances(self.cell(to))[self.cell(origin)]) for origin, to in legs]
        return max(lengths + [worst for _, worst in self._path_lengths], default=0)

    def to_toml(self) -> str:
        """The text of a world file, from which `parse_world` makes an equal world."""
        return world_text(self)

    @cached_property
    def _stations_by_name(self) -> dict[str, Station]:
        return {station_key(station.name): station for station in self.stations}

    @cached_property
    def _path_lengths(self) -> list[tuple[float, int]]:
        """The mean and the worst distance from start to goal, for each robot with a goal."""
        paths = []
        for task in self.tasks:
            if task.goal is not None:
                lengths = self.distances(self.cell(task.goal))
                if task.start is not None:
                    lengths = lengths[[self.cell(task.start)]]
                paths.append((float(lengths.mean()), int(lengths.max())))
        return paths

    @property
    def _expected_searches(self) -> int:
        return len(self.changes) + sum(1 + len(task.route) for task in self.tasks)
