"""Checking what a request names against the world: places, robots, and a way between them."""

from collections.abc import Sequence
from functools import cached_property

from pydantic import ValidationError

from giveway.engine.listed_job import ListedJob
from giveway.files.text import quoted, suggestion
from giveway.jobs.errors import InvalidRequestError, NotFoundError
from giveway.jobs.models import Cell, Job, JobRequest, Place
from giveway.worlds import World
from giveway.worlds.names import cell_name, robot_name

_NAMES_SHOWN = 10
_FIELD_REMEDIES = {
    "id": "Give up to 100 characters of plain text.",
    "robot": "Give a robot's letter.",
    "priority": "Give a whole number from -100 to 100.",
}


def place_name(place: Place) -> str:
    return place if isinstance(place, str) else cell_name(place)


def job_request(**fields: object) -> JobRequest:
    """Make a request, with an error that names the field at fault."""
    try:
        return JobRequest.model_validate(fields)
    except ValidationError as error:
        name = str(error.errors()[0]["loc"][0])
        raise InvalidRequestError(
            f"The {name} {quoted(fields.get(name))} is not valid.",
            _FIELD_REMEDIES.get(name, "Give a cell, as [x, y], or a station's name."),
        ) from None


class Resolver:
    """Turns the names in requests into a world's cells and robots."""

    def __init__(self, world: World) -> None:
        self._world = world
        self.robots = {robot_name(robot): robot for robot in range(len(world.tasks))}

    def robot(self, letter: str) -> int:
        if (robot := self.robots.get(letter.strip().upper())) is None:
            raise NotFoundError(f"There is no robot {quoted(letter)}.", _choices(list(self.robots)))
        return robot

    def cell(self, place: Place) -> Cell:
        world = self._world
        if isinstance(place, str):
            if station := world.station(place):
                return station.cell
            names = [station.name for station in world.stations]
            remedy = suggestion(place, names).strip() or _choices(names)
            raise InvalidRequestError(
                f"{world.name} has no station {quoted(place)}.",
                remedy if names else "Give a cell, as [x, y], or add [[stations]] to the world.",
            )
        x, y = place
        if not world.is_free((x, y)):
            outside = f"outside the {world.width} x {world.height} map"
            raise InvalidRequestError(
                f"{cell_name((x, y))[:60]} is {'a wall' if world.contains((x, y)) else outside}.",
                "Choose a free cell: x is the column and y the row, from 0 at the top left.",
            )
        return x, y

    def job(self, request: JobRequest, number: int, posted_s: float) -> Job:
        """Return the queued job, or refuse one that no robot could ever do."""
        pick = None if request.pick is None else self.cell(request.pick)
        drop = self.cell(request.drop)
        try:
            robot = None if request.robot is None else self.robot(request.robot)
        except NotFoundError as error:
            raise InvalidRequestError(error.cause, error.remedy) from None
        self._check_ways(request, pick, drop, robot)
        return Job(
            number=number,
            id=request.id or str(number),
            pick=request.pick and self._spelled(request.pick),
            drop=self._spelled(request.drop),
            pick_cell=pick,
            drop_cell=drop,
            for_robot=None if robot is None else robot_name(robot),
            priority=request.priority,
            posted_s=posted_s,
        )

    def listed_job(self, listed: ListedJob, place_in_list: int, number: int) -> Job:
        fields = listed._asdict() | {"id": listed.id or str(place_in_list + 1)}
        del fields["time_s"]
        return self.job(job_request(**fields), number, listed.time_s)

    def check_list(self, jobs: Sequence[ListedJob]) -> None:
        ids = set()
        for place, listed in enumerate(jobs):
            try:
                ids.add(self.listed_job(listed, place, 0).id)
                if len(ids) <= place:
                    raise InvalidRequestError("Its id is used twice.", "Give each job its own.")
            except InvalidRequestError as error:
                name = quoted(listed.id or place + 1)
                raise InvalidRequestError(f"Job {name}: {error.cause}", error.remedy) from None

    @cached_property
    def _regions(self) -> list[int]:
        return list(self._world.regions().tolist())

    def _spelled(self, place: Place) -> Place:
        """Spell a station's name as the world does."""
        station = self._world.station(place) if isinstance(place, str) else None
        return station.name if station else place

    def _region(self, cell: Cell) -> int:
        return self._regions[self._world.cell(cell)]

    def _check_ways(
        self, request: JobRequest, pick: Cell | None, drop: Cell, robot: int | None
    ) -> None:
        tasks, region = self._world.tasks, self._region(drop)
        able = [task for task in (tasks if robot is None else [tasks[robot]]) if not task.route]
        if not able:
            who = "Every robot" if robot is None else f"Robot {robot_name(robot)}"
            raise InvalidRequestError(
                f"{who} has a route, and so takes no jobs.",
                'In the world file, give it goal = "none" instead.',
            )
        if pick and request.pick and self._region(pick) != region:
            raise InvalidRequestError(
                f"No way leads from {place_name(request.pick)} to {place_name(request.drop)}.",
                "Choose other places.",
            )
        if not any(task.start is None or self._region(task.start) == region for task in able):
            who = "No robot can" if robot is None else f"Robot {robot_name(robot)} cannot"
            raise InvalidRequestError(
                f"{who} reach {place_name(request.drop)}: it is walled off.",
                "Choose another place.",
            )


def _choices(names: list[str]) -> str:
    more = ", ..." * (len(names) > _NAMES_SHOWN)
    return f"Choose from {', '.join(names[:_NAMES_SHOWN])}{more}."
