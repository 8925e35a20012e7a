"""What has been asked of a fleet: the open jobs, the robots in service and the closed cells.

An order changes it at once, whatever the robots are doing. The dispatcher makes them follow.
"""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from giveway.jobs.models import Cell, Job, JobState, Service
from giveway.jobs.requests import place_name
from giveway.worlds.names import robot_name

PRIORITY_STEP_S = 60  # Waiting for so long counts as one more of priority.

Order = Sequence[Any]  # The name of one of the methods in `ORDERS`, and its arguments, as JSON.
ORDERS = "post", "cancel", "retire", "remove", "restore", "set_closed", "load"


class RobotService(NamedTuple):
    """Whether a robot should work. `version` counts the orders about it."""

    service: Service = "working"
    reason: str | None = None
    cell: Cell | None = None  # Where it was last put on the floor by hand.
    version: int = 0
    placed_version: int = 0  # That of the order which gave the cell.


class RobotChange(NamedTuple):
    robot: int
    service: RobotService


Change = Job | RobotChange | list[Cell]


def due_s(job: Job) -> float:
    """Return when a job of priority 0 would have been posted, to be as urgent as this one."""
    return job.posted_s - PRIORITY_STEP_S * job.priority


class Workload:
    """Holds open jobs only. Each change is also put in `changes`, for the store to take."""

    def __init__(self, robots: int) -> None:
        self.robots = [RobotService()] * robots
        self.closed: list[Cell] = []
        self.jobs: dict[int, Job] = {}  # By number.
        self.robot_jobs: dict[str, Job] = {}  # By letter.
        # The queued jobs' due times and numbers, in order, by the robot that they name or None.
        self.queues: dict[str | None, list[tuple[float, int]]] = defaultdict(list)
        self.last_number = 0
        self.listed = 0  # How many jobs of the spec's list have arrived.
        self.ended: Counter[str] = Counter()  # By state.
        self.changes: list[Change] = []

    def apply(self, order: Order) -> None:
        name, *arguments = order
        if name not in ORDERS:
            raise ValueError(f"there is no order {name!r}")
        getattr(self, name)(*arguments)

    def post(self, fields: Mapping[str, Any]) -> None:
        self.add(Job.model_validate(fields))

    def add(self, job: Job) -> None:
        self.last_number = job.number
        self._index(job)
        self.changes.append(job)

    def withdraw(self, number: int) -> None:
        """Undo the `post` that has just been made."""
        self._unindex(self.jobs[number])
        self.last_number = number - 1
        self.changes.pop()

    def update(self, job: Job, **fields: object) -> None:
        if any(getattr(job, name) != value for name, value in fields.items()):
            self._unindex(job)
            self._index(job := job.model_copy(update=fields))
            self.changes.append(job)

    def end(self, job: Job, state: JobState, now_s: float, reason: str | None = None) -> None:
        is_loaded = job.is_loaded and state != "done"
        if is_loaded:
            reason = f"{reason or ''} {_load_note(job)}".lstrip()
        self.update(job, state=state, reason=reason, ended_s=job.after(now_s), is_loaded=is_loaded)
        self.ended[state] += 1

    def unload(self, job: Job, whereabouts: str) -> None:
        """Note that the load of a job that has ended is no longer on its robot."""
        cause = str(job.reason).removesuffix(_load_note(job))
        self.update(job, is_loaded=False, reason=cause + whereabouts)

    def requeue(self, job: Job) -> None:
        self.update(job, state="queued", robot=None, assigned_s=None, reason=None)

    def cancel(self, number: int, now_s: float) -> None:
        self.end(self.jobs[number], "cancelled", now_s)

    def retire(self, robot: int, reason: str) -> None:
        """Take a robot out of service. A load stays on it, and a job without one goes back."""
        self._set_service(robot, "retired", reason)
        job = self.robot_jobs.get(robot_name(robot))
        if job and job.state == "assigned":
            self.requeue(job)
        elif job and job.state == "carrying":
            self.update(job, reason=f"Robot {job.robot} is out of service, with the load on it.")

    def remove(self, robot: int, reason: str, now_s: float) -> None:
        """Note that a robot has been lifted off the floor, and any load with it."""
        self._set_service(robot, "removed", reason)
        if job := self.robot_jobs.get(robot_name(robot)):
            cause = f"Robot {job.robot} was taken off the floor with the load."
            if job.state == "assigned":
                self.requeue(job)
            elif job.has_ended:
                self.unload(job, cause)
            else:
                self.end(job.model_copy(update={"is_loaded": False}), "failed", now_s, cause)

    def restore(self, robot: int, cell: Cell | None) -> None:
        """Put a robot back in service, on this cell or where it stands."""
        if cell:
            before = self.robots[robot]
            self.robots[robot] = before._replace(
                cell=_cell(cell), placed_version=before.version + 1
            )
        self._set_service(robot, "working", None)
        if (job := self.robot_jobs.get(robot_name(robot))) and not job.has_ended:
            self.update(job, reason=None)

    def set_closed(self, cells: Iterable[Cell], is_closed: bool) -> None:
        given, before = set(map(_cell, cells)), set(self.closed)
        self.closed = sorted(before | given if is_closed else before - given)
        self.changes.append(self.closed)

    def state_dict(self) -> dict[str, Any]:
        """Return all but the jobs, as JSON values. Robots that have had no order are left out."""
        return {
            "robots": [[robot, *each] for robot, each in enumerate(self.robots) if each.version],
            "closed": self.closed,
            "last_number": self.last_number,
            "listed": self.listed,
            "ended": self.ended,
        }

    def load(self, saved: Mapping[str, Any], jobs: Iterable[Mapping[str, Any]]) -> None:
        """Replace everything with what `state_dict` returned, and these open jobs."""
        self.robots = [RobotService()] * len(self.robots)
        for robot, service, reason, cell, *versions in saved["robots"]:
            self.robots[robot] = RobotService(service, reason, cell and _cell(cell), *versions)
        self.closed = list(map(_cell, saved["closed"]))
        self.last_number, self.listed = saved["last_number"], saved["listed"]
        self.ended = Counter(saved["ended"])
        self.jobs, self.robot_jobs, self.queues = {}, {}, defaultdict(list)
        for fields in jobs:
            self._index(Job.model_validate(fields))

    def _set_service(self, robot: int, service: Service, reason: str | None) -> None:
        before = self.robots[robot]
        after = before._replace(service=service, reason=reason, version=before.version + 1)
        self.robots[robot] = after
        self.changes.append(RobotChange(robot, after))

    def _index(self, job: Job) -> None:
        if job.is_open:
            self.jobs[job.number] = job
            if job.robot:
                self.robot_jobs[job.robot] = job
            else:
                insort(self.queues[job.for_robot], (due_s(job), job.number))

    def _unindex(self, job: Job) -> None:
        del self.jobs[job.number]
        if job.robot:
            del self.robot_jobs[job.robot]
        else:
            queue = self.queues[job.for_robot]
            del queue[bisect_left(queue, (due_s(job), job.number))]


def _load_note(job: Job) -> str:
    return f"Robot {job.robot} is to take the load back to {place_name(job.pick or job.drop)}."


def _cell(pair: Sequence[int]) -> Cell:
    return pair[0], pair[1]
