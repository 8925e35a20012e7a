"""Makes a world from a world file, joining what is drawn in its map with what its tables say."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from giveway.errors import option
from giveway.files.reading import KeyPath, Location
from giveway.files.text import quoted, suggestion
from giveway.files.toml_document import TomlDocument
from giveway.worlds.ascii_map import read_ascii_map
from giveway.worlds.checks import check_free, check_robot_count
from giveway.worlds.floor import Floor, Move, Position, WorldError
from giveway.worlds.names import (
    ROBOT_LETTERS,
    SHARED_GOAL,
    cell_name,
    robot_name,
    station_key,
    world_name,
)
from giveway.worlds.one_way import moves_along
from giveway.worlds.places import Station, Visitor, Zone
from giveway.worlds.tasks import Change, Task
from giveway.worlds.toml_schema import WorldTable
from giveway.worlds.world import World


@dataclass
class _Robot:
    """What the file says of one robot, by the keys of its table, and where it says so."""

    name: str
    location: Location
    values: dict[str, Any] = field(default_factory=dict)
    locations: dict[str, Location] = field(default_factory=dict)

    @property
    def lacks_goal(self) -> bool:
        return "goal" not in self.values and "route" not in self.values

    def give(self, key: str, value: object, location: Location) -> None:
        if self.values.setdefault(key, value) != value:
            raise location.error(f"robot {self.name} has two different {key}s.", "Remove one.")
        self.locations[key] = location

    def task(self) -> Task:
        if "start" not in self.values:
            remedy = 'Add start = [x, y] or start = "random".'
            raise self.location.error(f"robot {self.name} has no start.", remedy)
        if self.lacks_goal:
            letter = self.name.lower()
            draw = (
                f"Draw {letter} or {SHARED_GOAL} in the map, or give"
                if letter.isalpha()
                else "Give"
            )
            remedy = f"{draw} it a goal or a route in [[robots]]."
            raise self.location.error(f"robot {self.name} has no goal.", remedy)
        start, route = self.values["start"], self.values.get("route", ())
        goal = self.values["goal"] if "goal" in self.values else route[0]
        start, goal = None if start == "random" else start, None if goal == "none" else goal
        return Task(start, goal, route, slip=float(self.values.get("slip", 0)))


def parse_world(text: str, source_name: str) -> World:
    """Return the world in a TOML text. Messages call the text `source_name`."""
    return WorldFile(text, source_name).world()


class WorldFile:
    """A parsed world file. Every fault in it is raised with its line."""

    def __init__(self, text: str, source_name: str) -> None:
        self._document = TomlDocument(text, source_name)
        self._table = self._document.read(WorldTable)
        self._name = world_name(source_name) if self._table.name is None else self._table.name
        self._robots: list[_Robot] = []
        self._stations = {station_key(each.name): each.cell for each in self._table.stations}
        self._passages: dict[Move, int] = {}  # The table that each one-way move comes from.
        changes = self._table.changes
        self._change_order = sorted(range(len(changes)), key=lambda index: changes[index].episode)
        with self._located():
            key = self._document.locate(("map",))
            self._map = read_ascii_map(self._table.map, self._document.lines, key)
            self._add_robots()
        self._rows = tuple(self._map.rows)
        self._walls = frozenset(self._map.walls.union(self._table.walls))

    def world(self) -> World:
        if not self._robots:
            raise self._document.locate(("map",)).error(
                "there are no robots.",
                "Draw a start A and its goal a, add a [[robots]] table, "
                f"or ask for random tasks with {option('robots')}.",
            )
        tasks = tuple(robot.task() for robot in self._robots)
        changes = tuple(self._change(index) for index in self._change_order)
        table = self._table
        with self._located():
            return World(
                self._name,
                self._rows,
                self._walls,
                tasks,
                changes,
                table.thesis_exchange,
                table.settings,
                cell_size=table.cell_size,
                one_way=self._one_way(),
                stations=tuple(Station(s.name, s.cell, float(s.load_s)) for s in table.stations),
                parking=table.parking,
                zones=tuple(
                    Zone(zone.cells, float(zone.slip), float(zone.shared_slip), zone.episodes)
                    for zone in table.zones
                ),
                visitors=tuple(
                    Visitor(self._cells(each.loop, ("visitors", index, "loop")), float(each.dawdle))
                    for index, each in enumerate(table.visitors)
                ),
            )

    def floor(self) -> Floor:
        """Return the world for a caller that replaces its robots. The file need not have any."""
        if not self._robots:
            # Only a world carries settings and changes, and a world needs a robot.
            self._new_robot(Location(self._document.file)).values.update(
                start="random", goal="none"
            )
        return self.world()

    def _add_robots(self) -> None:
        self._add_drawn_starts()
        drawn = {robot.name: robot for robot in self._robots}
        if self._table.robots:
            check_robot_count(len(self._table.robots))
        for index, table in enumerate(self._table.robots):
            location = self._document.locate(("robots", index))
            robot = drawn.get((table.name or "").upper()) or self._new_robot(location)
            if table.name is not None and table.name.upper() != robot.name:
                raise self._document.locate(("robots", index, "name")).error(
                    f"no start {quoted(table.name)} is drawn in the map, and the next robot is "
                    f"{robot.name}.",
                    "Use the letter of a drawn start, or leave name out.",
                )
            for key, value in table.model_dump(exclude_unset=True, exclude={"name"}).items():
                subject = ("robots", index, key)
                if key == "route":
                    value = self._cells(value, subject)
                elif key == "goal" and isinstance(value, str):
                    is_none = value.strip().lower() == "none"
                    value = "none" if is_none else self._cell(value, subject)
                robot.give(key, value, self._document.locate(subject))
        self._add_drawn_goals()
        self._add_swapped_goals()

    def _new_robot(self, location: Location) -> _Robot:
        self._robots.append(_Robot(robot_name(len(self._robots)), location))
        return self._robots[-1]

    def _add_drawn_starts(self) -> None:
        for letter in filter(self._map.letters.__contains__, ROBOT_LETTERS):
            location = self._map.locations[letter]
            robot = self._new_robot(location)
            if robot.name != letter:
                cause = f"{letter} is drawn, but {robot.name} is not."
                raise location.error(cause, "Letter the starts from A.")
            robot.give("start", self._map.letters[letter], location)

    def _add_drawn_goals(self) -> None:
        for letter, position in self._map.letters.items():
            if letter.islower():
                location = self._map.locations[letter]
                owners = [robot for robot in self._robots if robot.name == letter.upper()]
                if not owners:
                    raise location.error(
                        f"the goal {letter} has no robot.", f"Draw {letter.upper()} too."
                    )
                owners[0].give("goal", position, location)
        if SHARED_GOAL in self._map.letters:
            location = self._map.locations[SHARED_GOAL]
            sharing = [robot for robot in self._robots if robot.lacks_goal]
            if self._robots and not sharing:
                raise location.error(
                    f"{SHARED_GOAL} is the goal of robots that have no other, and all have one.",
                    "Remove it; if it is meant as a start, the letter after F is H.",
                )
            for robot in sharing:
                robot.give("goal", self._map.letters[SHARED_GOAL], location)

    def _add_swapped_goals(self) -> None:
        """Make two robots that have no goals swap places."""
        if len(self._robots) == 2 and all(
            robot.lacks_goal and isinstance(robot.values.get("start"), tuple)
            for robot in self._robots
        ):
            for robot, other in zip(self._robots, reversed(self._robots), strict=True):
                robot.give("goal", other.values["start"], other.locations["start"])

    def _change(self, index: int) -> Change:
        values = dict(self._table.changes[index])
        if isinstance(name := values["robot"], str):
            names = [robot.name for robot in self._robots]
            if name.upper() not in names:
                raise self._document.locate(("changes", index, "robot")).error(
                    f"there is no robot {quoted(name)}.", f"They are {names[0]} to {names[-1]}."
                )
            values["robot"] = names.index(name.upper())
        if values["goal"] is not None:
            values["goal"] = self._cell(values["goal"], ("changes", index, "goal"))
        return Change(**values)

    def _cell(self, place: Position | str, subject: KeyPath) -> Position:
        """Return the cell that the file gives, or that of the station which it names."""
        if not isinstance(place, str):
            return place
        if (cell := self._stations.get(station_key(place))) is None:
            hint = suggestion(place, [station.name for station in self._table.stations])
            keyword = ' or "none"' if subject[0] == "robots" and subject[-1] == "goal" else ""
            raise self._document.locate(subject).error(
                f"there is no station {quoted(place)}.{hint}",
                f"Write a cell such as [2, 0]{keyword}, or add a [[stations]] table of that name.",
            )
        return cell

    def _cells(self, places: Iterable[Position | str], subject: KeyPath) -> tuple[Position, ...]:
        return tuple(self._cell(place, subject) for place in places)

    def _one_way(self) -> frozenset[Move]:
        if not self._table.one_way:
            return frozenset()
        floor = Floor(self._name, self._rows, self._walls)
        for index, passage in enumerate(self._table.one_way):
            subject = ("one_way", index, "cells")
            for corner in passage.cells:
                check_free(floor, corner, "the passage's cell", subject)
            for move in moves_along(passage.cells, subject):
                if move in self._passages:  # Also keeps the work within the size of the floor.
                    raise WorldError(
                        f"the move from {cell_name(move[0])} to {cell_name(move[1])} is in a "
                        "one-way passage already.",
                        "List it once.",
                        subject,
                    )
                self._passages[move] = index
        return frozenset(self._passages)

    @contextmanager
    def _located(self) -> Iterator[None]:
        """Add its line to each `WorldError` that the block raises."""
        try:
            yield
        except WorldError as error:
            raise error.at(self._locate(error.subject)) from None

    def _locate(self, subject: KeyPath) -> Location:
        match subject:
            case ("robots", int(robot), str(key)):
                return self._robots[robot].locations[key]
            case ("one_way", int(x), int(y), int(to_x), int(to_y)):
                subject = ("one_way", self._passages[(x, y), (to_x, to_y)], "cells")
            case ("changes", int(index), *rest):
                return self._document.locate(("changes", self._change_order[index], *rest))
        return self._document.locate(subject)
