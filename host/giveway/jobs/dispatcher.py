"""Making the robots follow the workload, between two ticks."""

import math
import threading
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from giveway.engine import orders
from giveway.engine.method import AbstractMethod
from giveway.engine.records import columns
from giveway.engine.state import NEVER, NOBODY, State
from giveway.errors import InputError, option
from giveway.jobs.models import Cell, Job
from giveway.jobs.requests import Resolver, place_name
from giveway.jobs.workload import Order, RobotService, Workload
from giveway.worlds.names import robot_name

if TYPE_CHECKING:
    from giveway.jobs.scheduler import Scheduler

DISPATCH, TAKEN = "dispatch", "taken"  # Its names in the input log.

# Waits are counted in reviews and not by the clock, so that a long pause fails no job.
REVIEW_EVERY_S = 10
NO_WAY_TIMEOUT_S = 300  # A job fails once it has had no way for so long.
DETOUR_FACTOR = 20  # Or once a trip has taken twice that, and so many times what was expected.


class Trip(NamedTuple):
    """Where a robot has been sent, and for which job."""

    job: int
    cell: int
    is_loaded: bool
    seconds_left: float


class Dispatcher:
    """Gives robots their goals. What it does depends only on the run and on the orders.

    An order can come at any moment. It is recorded with the number of `calls` of `attend` that
    came before it, which is all that a replay needs.
    """

    def __init__(self, method: AbstractMethod) -> None:
        self._spec = spec = method.spec
        self.lock = threading.RLock()
        self.workload = Workload(spec.robots)
        self.resolver = Resolver(spec.world)
        self.calls = 0
        self.has_orders = spec.takes_jobs  # That the simulation has not been told of.
        self.taken: list[tuple[int, Order]] = []  # Those that are not in its input log yet.
        self.sightings: dict[int, Cell | None] = {}  # Of visitors, likewise.
        self._replayed: Iterator[tuple[int, Order]] = iter(())
        self._next_replayed: tuple[int, Order] | None = None
        self._trips: dict[int, Trip] = {}  # By robot.
        self._versions = [0] * spec.robots  # Of the robots' services, as carried out.
        self._hindered_s: dict[int, int] = {}  # By job.
        self._review_ms = NEVER
        self._scheduler: Scheduler | None = None
        if spec.takes_jobs:
            from giveway.jobs import scheduler  # Slow to import, and most runs have no jobs.

            _check(method, self.resolver)
            self._scheduler = scheduler.Scheduler(method, self.workload)

    def take(self, *order: Any) -> None:
        """Change the workload. Any thread may, while it holds `lock`."""
        self.workload.apply(order)
        self.taken.append((self.calls, order))
        self.has_orders = True

    def withdraw_post(self) -> None:
        """Undo the posting of a job, without having let go of `lock` since."""
        self.taken.pop()
        self.workload.withdraw(self.workload.last_number)

    def replay(self, taken: Iterator[tuple[int, Order]]) -> None:
        """Take these orders again, each before the same call as when they were recorded."""
        self._replayed, self._next_replayed = taken, next(taken, None)

    def is_due(self, robot: int, wanted: RobotService) -> bool:
        """Whether this order about a robot has yet to reach the simulation."""
        return wanted.version > self._versions[robot]

    def is_to_be_placed(self, robot: int, wanted: RobotService) -> bool:
        return wanted.placed_version > self._versions[robot]

    def order(self, state: State, name: str, *arguments: Any) -> None:
        if name == DISPATCH:
            state.clock[0].wants_dispatch = True
            for robot, version in arguments[0]:
                self._versions[robot] = max(self._versions[robot], version)

    def attend(self, state: State) -> None:
        with self.lock:
            while self._next_replayed and self._next_replayed[0] <= self.calls:
                self.workload.apply(self._next_replayed[1])
                self._next_replayed = next(self._replayed, None)
            self.calls += 1
            self._note_services(state)
            self._note_arrivals(state)
            if self._scheduler:
                self._schedule(state, self._scheduler)

    def state_dict(self) -> dict[str, Any]:
        """Return what a checkpoint needs. The workload is stored apart, since it may be newer."""
        return {
            "calls": self.calls,
            "trips": [[robot, *trip] for robot, trip in self._trips.items()],
            "versions": self._versions,
            "hindered_s": list(self._hindered_s.items()),
            "review_ms": self._review_ms,
        }

    def load_state_dict(self, saved: Mapping[str, Any]) -> None:
        self.calls, self._review_ms = saved["calls"], saved["review_ms"]
        self._trips = {robot: Trip(*trip) for robot, *trip in saved["trips"]}
        self._versions, self._hindered_s = saved["versions"], dict(saved["hindered_s"])

    def _note_arrivals(self, state: State) -> None:
        workload, now_s = self.workload, _now_s(state)
        for robot, trip in list(self._trips.items()):
            if state.robots[robot].goal != NOBODY:
                continue
            del self._trips[robot]
            job = workload.robot_jobs.get(robot_name(robot))
            is_there = state.robots[robot].cell == trip.cell and not state.robots[robot].is_retired
            if not (job and is_there and self._is_for(trip, job)):
                continue
            if job.has_ended:
                workload.unload(job, f"The load is back at {place_name(job.next_place)}.")
            elif job.state == "assigned" and job.pick_cell:
                workload.update(job, state="carrying", is_loaded=True, picked_s=job.after(now_s))
            else:
                workload.end(job, "done", now_s)

    def _note_services(self, state: State) -> None:
        """Take over what the fleet has done by itself, such as retiring a silent robot."""
        for robot, is_retired in enumerate(columns(state.robots)["is_retired"].tolist()):
            wanted = self.workload.robots[robot]
            if is_retired == (wanted.service == "working") and not self.is_due(robot, wanted):
                if is_retired and not state.robots[robot].is_on_floor:
                    self.workload.remove(robot, "It could not be placed.", _now_s(state))
                elif is_retired:
                    self.workload.retire(robot, "It has a fault.")
                else:
                    self.workload.restore(robot, None)
                self._versions[robot] = self.workload.robots[robot].version

    def _schedule(self, state: State, scheduler: "Scheduler") -> None:
        workload, listed, clock = self.workload, self._spec.jobs, state.clock[0]
        while workload.listed < len(listed) and _ms(listed[workload.listed][0]) <= clock.floor_ms:
            place, number = workload.listed, workload.last_number + 1
            workload.add(self.resolver.listed_job(listed[place], place, number))
            workload.listed += 1
        scheduler.observe(state)
        hindered = scheduler.review(bool(self._hindered_s))
        self._hindered_s = {job.number: self._hindered_s.get(job.number, 0) for job in hindered}
        if clock.floor_ms >= self._review_ms:
            self._review_ms = NEVER
            self._count_waits(state)
            scheduler.observe(state)
        scheduler.assign(_now_s(state))
        self._send_robots(state, scheduler)
        if not self._has_work():
            self._review_ms = NEVER
        elif self._review_ms == NEVER:
            self._review_ms = int(clock.floor_ms) + 1000 * REVIEW_EVERY_S
        is_listed = workload.listed < len(listed)
        next_ms = _ms(listed[workload.listed].time_s) if is_listed else NEVER
        clock.dispatch_ms = min(self._review_ms, next_ms)
        if clock.dispatch_ms == NEVER and not self._spec.serves:
            orders.end_run(state)

    def _has_work(self) -> bool:
        """Whether any job is open, but for the loads that are left on retired robots."""
        workload = self.workload
        return any(
            not job.has_ended or self._is_working(str(job.robot)) for job in workload.jobs.values()
        )

    def _count_waits(self, state: State) -> None:
        """Give up the jobs that have had no way, or have been under way, for too long."""
        overdue = {}
        for number in self._hindered_s:
            self._hindered_s[number] += REVIEW_EVERY_S
            if self._hindered_s[number] > NO_WAY_TIMEOUT_S:
                overdue[number] = self.workload.jobs[number].reason
        for robot, trip in self._trips.items():
            job = self.workload.robot_jobs.get(robot_name(robot))
            if job and self._is_for(trip, job) and not state.robots[robot].is_loading:
                self._trips[robot] = trip._replace(seconds_left=trip.seconds_left - REVIEW_EVERY_S)
                if trip.seconds_left < 0:
                    place = place_name(job.next_place)
                    overdue[job.number] = f"Robot {job.robot} did not get through to {place}."
        for number, reason in sorted(overdue.items()):
            job = self.workload.jobs[number]
            if number in self._hindered_s:
                self._hindered_s[number] = 0
            if not job.has_ended:
                self.workload.end(job, "failed", _now_s(state), reason)
            elif self._is_working(letter := str(job.robot)):
                cause = f"It cannot take back the load of job {job.id}."
                self.workload.retire(self.resolver.robots[letter], cause)
                self.has_orders = True

    def _send_robots(self, state: State, scheduler: "Scheduler") -> None:
        workload, world = self.workload, self._spec.world
        for robot, trip in list(self._trips.items()):
            job = workload.robot_jobs.get(robot_name(robot))
            if not (job and self._is_for(trip, job) and scheduler.may_go(job)):
                orders.release(state, robot)
                del self._trips[robot]
        for letter, job in sorted(workload.robot_jobs.items()):
            robot = self.resolver.robots[letter]
            if robot not in self._trips and scheduler.may_go(job):
                cell = world.cell(job.next_cell)
                # At worst all the other robots are served there first.
                queue_s = 2 * self._spec.robots * int(state.load_ms[cell]) / 1000
                allowed_s = (
                    2 * NO_WAY_TIMEOUT_S + DETOUR_FACTOR * scheduler.expected_s(job) + queue_s
                )
                self._trips[robot] = Trip(job.number, cell, job.is_loaded, allowed_s)
                orders.send(state, robot, cell)

    def _is_for(self, trip: Trip, job: Job) -> bool:
        return trip[:3] == (job.number, self._spec.world.cell(job.next_cell), job.is_loaded)

    def _is_working(self, letter: str) -> bool:
        return self.workload.robots[self.resolver.robots[letter]].service == "working"


def _check(method: AbstractMethod, resolver: Resolver) -> None:
    spec = method.spec
    if not method.tolerates_delay:
        raise InputError(f"{spec.method} cannot take jobs.", f"Use {option('method', 'pcq')}.")
    resolver.check_list(spec.jobs)


def _now_s(state: State) -> float:
    return int(state.clock[0].floor_ms) / 1000


def _ms(seconds: float) -> int:
    return math.ceil(round(1000 * seconds, 3))
