"""Makes a world from a world file, joining what is drawn in its map with what its tables say."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from giveway.files.reading import Location, Subject
from giveway.files.text import quoted
from giveway.files.toml_document import TomlDocument
from giveway.worlds.checks import check_robot_count
from giveway.worlds.floor import Floor, WorldError
from giveway.worlds.names import ROBOT_LETTERS, SHARED_GOAL, robot_name, world_name
from giveway.worlds.sketch import read_sketch
from giveway.worlds.toml_schema import WorldTable
from giveway.worlds.world import Change, Task, World


@dataclass
class _Robot:
    """What the file says of one robot, under "start", "goal" and "route", and where it says so."""

    name: str
    place: Location
    values: dict[str, Any] = field(default_factory=dict)
    places: dict[str, Location] = field(default_factory=dict)

    @property
    def is_aimless(self) -> bool:
        return "goal" not in self.values and "route" not in self.values

    def give(self, key: str, value: object, place: Location) -> None:
        if self.values.setdefault(key, value) != value:
            raise place.error(f"robot {self.name} has two different {key}s. Remove one.")
        self.places[key] = place

    def task(self) -> Task:
        if "start" not in self.values:
            message = f'robot {self.name} has no start. Add start = [x, y] or start = "random".'
            raise self.place.error(message)
        if self.is_aimless:
            letter = self.name.lower()
            draw = (
                f"Draw {letter} or {SHARED_GOAL} in the map, or give"
                if letter.isalpha()
                else "Give"
            )
            message = f"robot {self.name} has no goal. {draw} it a goal or a route in [[robots]]."
            raise self.place.error(message)
        start, route = self.values["start"], self.values.get("route", ())
        goal = self.values["goal"] if "goal" in self.values else route[0]
        return Task(None if start == "random" else start, None if goal == "none" else goal, route)


class WorldFile:
    """The text of a world file. Every fault in it is raised with its line."""

    def __init__(self, text: str, source_name: str) -> None:
        self._document = TomlDocument(text, source_name)
        self._table = self._document.read(WorldTable)
        self._name = world_name(source_name) if self._table.name is None else self._table.name
        self._robots: list[_Robot] = []
        changes = self._table.changes
        self._change_order = sorted(range(len(changes)), key=lambda index: changes[index].episode)
        with self._located():
            key = self._document.place(("map",))
            self._sketch = read_sketch(self._table.map, self._document.lines, key)
            self._add_robots()
        self._rows = tuple(self._sketch.rows)
        self._walls = frozenset(self._sketch.walls.union(self._table.walls))

    def world(self) -> World:
        if not self._robots:
            raise self._document.place(("map",)).error(
                "there are no robots. Draw a start A and its goal a, add a [[robots]] table, "
                "or ask for random tasks with --robots N."
            )
        tasks = tuple(robot.task() for robot in self._robots)
        changes = tuple(self._change(index) for index in self._change_order)
        exchange, settings = self._table.thesis_exchange, self._table.settings
        with self._located():
            floor, size = (self._name, self._rows, self._walls), self._table.cell_size
            return World(*floor, tasks, changes, exchange, settings, cell_size=size)

    def floor(self) -> Floor:
        """For a caller that brings robots of its own, so that the file needs none."""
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
            place = self._document.place(("robots", index))
            robot = drawn.get((table.name or "").upper()) or self._new_robot(place)
            if table.name is not None and table.name.upper() != robot.name:
                raise self._document.place(("robots", index, "name")).error(
                    f"no start {quoted(table.name)} is drawn in the map, and the next robot is "
                    f"{robot.name}. Use the letter of a drawn start, or leave name out."
                )
            for key, value in table.model_dump(exclude_unset=True, exclude={"name"}).items():
                robot.give(key, value, self._document.place(("robots", index, key)))
        self._add_drawn_goals()
        self._swap_an_aimless_pair()

    def _new_robot(self, place: Location) -> _Robot:
        self._robots.append(_Robot(robot_name(len(self._robots)), place))
        return self._robots[-1]

    def _add_drawn_starts(self) -> None:
        for letter in filter(self._sketch.letters.__contains__, ROBOT_LETTERS):
            place = self._sketch.places[letter]
            robot = self._new_robot(place)
            if robot.name != letter:
                message = f"{letter} is drawn, but {robot.name} is not. Letter the starts from A."
                raise place.error(message)
            robot.give("start", self._sketch.letters[letter], place)

    def _add_drawn_goals(self) -> None:
        for letter, position in self._sketch.letters.items():
            if letter.islower():
                place = self._sketch.places[letter]
                owners = [robot for robot in self._robots if robot.name == letter.upper()]
                if not owners:
                    raise place.error(f"the goal {letter} has no robot. Draw {letter.upper()} too.")
                owners[0].give("goal", position, place)
        if SHARED_GOAL in self._sketch.letters:
            place = self._sketch.places[SHARED_GOAL]
            sharing = [robot for robot in self._robots if robot.is_aimless]
            if self._robots and not sharing:
                raise place.error(
                    f"{SHARED_GOAL} is the goal of robots that have no other, and all have one. "
                    "Remove it; if it is meant as a start, the letter after F is H."
                )
            for robot in sharing:
                robot.give("goal", self._sketch.letters[SHARED_GOAL], place)

    def _swap_an_aimless_pair(self) -> None:
        if len(self._robots) == 2 and all(
            robot.is_aimless and isinstance(robot.values.get("start"), tuple)
            for robot in self._robots
        ):
            for robot, other in zip(self._robots, reversed(self._robots), strict=True):
                robot.give("goal", other.values["start"], other.places["start"])

    def _change(self, index: int) -> Change:
        values = dict(self._table.changes[index])
        if isinstance(name := values["robot"], str):
            names = [robot.name for robot in self._robots]
            if name.upper() not in names:
                message = f"there is no robot {quoted(name)}. They are {names[0]} to {names[-1]}."
                raise self._document.place(("changes", index, "robot")).error(message)
            values["robot"] = names.index(name.upper())
        return Change(**values)

    @contextmanager
    def _located(self) -> Iterator[None]:
        try:
            yield
        except WorldError as error:
            raise self._place(error.subject).error(str(error)) from None

    def _place(self, subject: Subject) -> Location:
        match subject:
            case ("robots", int(robot), str(key)):
                return self._robots[robot].places[key]
            case ("changes", int(index), *rest):
                return self._document.place(("changes", self._change_order[index], *rest))
        return self._document.place(subject)
