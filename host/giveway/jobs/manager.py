"""The calls through which programs and people command a fleet while it runs."""

import secrets
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from typing import Any, get_args

from giveway.engine.simulation import Simulation
from giveway.engine.state import NOBODY
from giveway.errors import RunError, option
from giveway.files.text import printable, quoted
from giveway.jobs import store
from giveway.jobs.dispatcher import Dispatcher
from giveway.jobs.errors import ConflictError, NotFoundError, QueueFullError
from giveway.jobs.journal import Journal
from giveway.jobs.models import Cell, Event, Job, JobRequest, JobState, RobotStatus
from giveway.jobs.robot_status import Health, robot_statuses
from giveway.jobs.workload import RobotChange
from giveway.worlds.names import cell_name, robot_name

MAX_OPEN_JOBS = 10_000
MAX_REASON_LENGTH = 300
WRITE_TIMEOUT_S = 1.0  # For another program that is reading the run file.


class FleetManager:
    """Takes jobs and orders from any thread, and never waits for the run's own.

    Whatever it returns is in the run file already. `wake` tells the run that there are orders.
    """

    def __init__(
        self,
        simulation: Simulation,
        dispatcher: Dispatcher,
        wake: Callable[[], None],
        health: Callable[[], Health] = tuple,
    ) -> None:
        spec = simulation.spec
        self.takes_jobs = spec.takes_jobs
        self.takes_orders = spec.is_continuous and simulation.method.tolerates_delay
        self.journal = Journal(dispatcher, lambda change: self._statuses([change])[0])
        self._simulation, self._dispatcher = simulation, dispatcher
        self._workload, self._resolver = dispatcher.workload, dispatcher.resolver
        self._wake, self._health = wake, health
        self._listed_ids = {job.id or str(at) for at, job in enumerate(spec.jobs, 1)}
        self._has_ended = False

    def post(self, request: JobRequest) -> tuple[Job, bool]:
        """Add a job. Return it, and False if the same had been posted before."""
        if not self.takes_jobs:
            raise ConflictError("This run takes no jobs.", "Start one with giveway serve.")
        request = request.model_copy(update={"id": request.id or secrets.token_hex(6)})
        with self._writing():
            job = self._resolver.job(request, self._workload.last_number + 1, self._now_s)
            earlier = store.find_job(self.journal.database.read, job.id)
            if earlier and _request_of(earlier) == _request_of(job):
                return earlier, False
            if earlier or job.id in self._listed_ids:
                cause = f"There is another job with the id {quoted(job.id)}."
                raise ConflictError(cause, "Choose a new id, or leave it out.")
            self._check_possible(job)
            job = job.model_copy(update={"posted_at": round(time.time(), 3)})
            self._dispatcher.take("post", job.model_dump(mode="json", exclude_defaults=True))
            try:
                self.journal.commit(WRITE_TIMEOUT_S)
            except RunError:
                self._dispatcher.withdraw_post()
                raise
            return self.job(job.id), True

    def job(self, job_id: str) -> Job:
        with self._reading() as read:
            if job_id.isprintable() and (job := store.find_job(read, job_id)):
                return job
        raise NotFoundError(f"There is no job {quoted(job_id)}.", "Check its id.")

    def jobs(
        self,
        states: Collection[JobState] = (),
        after: int = 0,
        limit: int = 1000,
        newest: bool = False,
    ) -> list[Job]:
        """Return jobs in order of number: the first so many after that number, or the newest."""
        with self._reading() as read:
            return store.list_jobs(read, states, min(after, 2**62), limit, newest)

    def counts(self) -> dict[str, int]:
        """Return how many jobs there are in each state."""
        with self._dispatcher.lock:
            jobs = self._workload.jobs.values()
            counts = self._workload.ended + Counter(job.state for job in jobs if not job.has_ended)
        return {state: counts[state] for state in get_args(JobState)}

    def cancel(self, job_id: str) -> Job:
        """Cancel a job. If it has been picked up, its robot takes the load back."""
        with self._writing():
            job = self.job(job_id)
            if not job.has_ended:
                self._dispatcher.take("cancel", job.number, self._now_s)
            elif job.state != "cancelled":
                raise ConflictError(f"Job {quoted(job_id)} has ended already, as {job.state}.")
            self.journal.commit(WRITE_TIMEOUT_S)
            return self.job(job_id)

    def robots(self) -> list[RobotStatus]:
        with self._dispatcher.lock:
            return self._statuses(list(map(RobotChange._make, enumerate(self._workload.robots))))

    def retire(self, letter: str, reason: str = "It was retired by request.") -> RobotStatus:
        """Take a robot out of service where it stands. It keeps its cells."""
        robot = self._resolver.robot(letter)
        with self._ordering():
            if self._workload.robots[robot].service == "working":
                self._dispatcher.take("retire", robot, printable(reason[:MAX_REASON_LENGTH]))
        return self.robots()[robot]

    def remove(self, letter: str) -> RobotStatus:
        """Confirm that a retired robot has been lifted off the floor, which frees its cells."""
        robot = self._resolver.robot(letter)
        with self._ordering():
            before = self._workload.robots[robot]
            if before.service == "working":
                raise ConflictError(
                    f"Robot {robot_name(robot)} is in service.", "Retire it, and then lift it off."
                )
            if before.service == "retired":
                self._dispatcher.take("remove", robot, before.reason, self._now_s)
        return self.robots()[robot]

    def restore(self, letter: str, cell: Cell | None = None) -> RobotStatus:
        """Put a robot back in service on a free cell: by default, where it was retired."""
        robot, world = self._resolver.robot(letter), self._simulation.spec.world
        state = self._simulation.state
        with self._ordering():
            before = self._workload.robots[robot]
            if before.service == "removed" and cell is None:
                cell = world.positions[state.robots[robot].cell]
            if before.service != "working":
                cell = cell and self._resolver.cell(cell)
                if cell and (other := state.occupants[world.cell(cell)]) not in (NOBODY, robot):
                    raise ConflictError(
                        f"Robot {robot_name(other)} is on {cell_name(cell)}.",
                        f"Name a free cell for robot {robot_name(robot)}.",
                    )
                if cell and cell in self._workload.closed:
                    raise ConflictError(f"{cell_name(cell)} is closed.", "Name an open cell.")
                self._dispatcher.take("restore", robot, cell)
        return self.robots()[robot]

    def close_cells(self, cells: Collection[Cell]) -> list[Cell]:
        """Let no robot enter these cells, and return all that are closed."""
        return self._set_closed(cells, True)

    def open_cells(self, cells: Collection[Cell]) -> list[Cell]:
        return self._set_closed(cells, False)

    def closed_cells(self) -> list[Cell]:
        return list(self._workload.closed)

    def see_visitor(self, index: int, cell: Cell | None) -> None:
        """Say where one of the world's visitors is now, or that it is out of sight."""
        world = self._simulation.spec.world
        if not 0 <= index < len(world.visitors):
            raise NotFoundError(
                f"{world.name} has no visitor {index}.",
                "Add [[visitors]] to the world. They are numbered from 0.",
            )
        self._dispatcher.sightings[index] = None if cell is None else self._resolver.cell(cell)
        self._wake()

    @property
    def last_event(self) -> int:
        return self.journal.events.last

    def events(self, after: int, limit: int = 500) -> list[Event]:
        """Return the events that follow the one with this number. It never waits."""
        return self.journal.events.after(after, limit)

    def subscribe(self, callback: Callable[[], object]) -> AbstractContextManager[None]:
        """Have a quick function called, from any thread, whenever there are new events."""
        return self.journal.events.subscribe(callback)

    def figures(self) -> dict[str, Any]:
        """Return what jobs add to the summary, as far as they are in the file."""
        floor_s = int(self._simulation.state.clock[0].floor_ms) / 1000
        return store.figures(self.journal.database.read, floor_s)

    def close(self) -> None:
        """Refuse all further calls that need the file."""
        with self._dispatcher.lock:
            self._has_ended = True

    @property
    def _now_s(self) -> float:
        executor = self._simulation.executor
        unreported_ms = executor.traffic.bodies.unreported_ms() if executor else 0
        return (int(self._simulation.state.clock[0].floor_ms) + unreported_ms) / 1000

    @contextmanager
    def _reading(self) -> Iterator[store.Read]:
        with self._dispatcher.lock:
            if self._has_ended:
                raise RunError("The run has ended.", "Its jobs are in its run file, if it has one.")
            yield self.journal.database.read

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """Bring the file up to date before the block, and wake the run after it."""
        try:
            with self._reading():
                self.journal.commit(WRITE_TIMEOUT_S)
                yield
        finally:
            if self._dispatcher.has_orders:
                self._wake()

    @contextmanager
    def _ordering(self) -> Iterator[None]:
        if not self.takes_orders:
            raise ConflictError(
                "Robots and cells cannot be taken out of this run.",
                f"That needs routes or jobs, and {option('method', 'pcq')}.",
            )
        with self._writing():
            yield
            self.journal.commit(WRITE_TIMEOUT_S)

    def _check_possible(self, job: Job) -> None:
        workload = self._workload
        if len(workload.jobs) >= MAX_OPEN_JOBS:
            raise QueueFullError(
                f"{MAX_OPEN_JOBS:,} jobs are open, which is the limit.",
                "Post it again when some are done, or cancel some.",
            )
        for cell in job.pick_cell, job.drop_cell:
            if cell and cell in workload.closed:
                raise ConflictError(f"{cell_name(cell)} is closed.", "Open it first.")
        named = job.for_robot and workload.robots[self._resolver.robots[job.for_robot]]
        if named and named.service != "working":
            raise ConflictError(
                f"Robot {job.for_robot} is out of service.", "Restore it, or name no robot."
            )

    def _set_closed(self, cells: Collection[Cell], is_closed: bool) -> list[Cell]:
        given = set(map(self._resolver.cell, cells))
        with self._ordering():
            closed = set(self._workload.closed)
            if changed := given - closed if is_closed else given & closed:
                self._dispatcher.take("set_closed", sorted(changed), is_closed)
            return self.closed_cells()

    def _statuses(self, changes: Sequence[RobotChange]) -> list[RobotStatus]:
        return robot_statuses(self._simulation, self._dispatcher, changes, self._health())


def _request_of(job: Job) -> tuple[object, ...]:
    return job.pick_cell, job.drop_cell, job.for_robot, job.priority
