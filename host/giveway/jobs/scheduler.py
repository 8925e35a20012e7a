"""Deciding about jobs on the floor as it is: who takes which, and which cannot go on."""

import math
from collections.abc import Iterator

import numpy as np

from giveway.engine.method import AbstractMethod
from giveway.engine.records import columns
from giveway.engine.state import State
from giveway.jobs.assignment import Candidate, FreeRobot, assign
from giveway.jobs.models import Cell, Job
from giveway.jobs.requests import place_name
from giveway.jobs.travel import Travel
from giveway.jobs.workload import PRIORITY_STEP_S, Workload
from giveway.worlds.names import robot_name
from giveway.worlds.units import TICK_MS

CANDIDATES = 32  # The most urgent jobs that are weighed, beyond one for each free robot.
TURNS_PER_MOVE = 0.3  # About what warehouse routes have.
_BARRED = "a closed cell or a retired robot bars it"


class Scheduler:
    """Changes the workload, and only reads the engine's state. Call `observe` first."""

    def __init__(self, method: AbstractMethod, workload: Workload) -> None:
        self._method, self._workload = method, workload
        self._cell = {at: cell for cell, at in enumerate(method.spec.world.positions)}
        self._letters = list(map(robot_name, range(method.spec.robots)))
        self._layout = b""

    def observe(self, state: State) -> None:
        """Take in where the robots are, which cells are barred, and the learned costs."""
        robots, bodies = columns(state.robots), columns(state.bodies)
        usual = np.ones(len(state.moves)), np.ones(len(robots))
        cell_factors, robot_factors = self._method.time_factors() or usual
        barred = np.zeros(len(state.moves), np.bool_)
        barred[robots["cell"][robots["is_retired"] & robots["is_on_floor"]]] = True
        layout = state.moves.tobytes() + barred.tobytes() + cell_factors.tobytes()
        if layout != self._layout:
            self._layout, self._travel = layout, Travel(state.moves, barred, cell_factors)
        move_ms = bodies["cell_ms"] + TURNS_PER_MOVE * (bodies["stop_ms"] + bodies["turn_ms"])
        move_s = (robot_factors * np.where(move_ms, move_ms, TICK_MS) / 1000).tolist()
        cells, ready_s = robots["cell"].tolist(), (bodies["ready_ms"] / 1000).tolist()
        is_working = robots["takes_jobs"] & robots["is_on_floor"] & ~robots["is_retired"]
        is_working &= [each.service == "working" for each in self._workload.robots]
        self._is_clear = self._travel.is_connected and bool(is_working[robots["takes_jobs"]].all())
        self._working = {
            self._letters[at]: FreeRobot(self._letters[at], cells[at], ready_s[at], move_s[at])
            for at in np.flatnonzero(is_working).tolist()
        }

    def assign(self, now_s: float) -> None:
        """Give queued jobs to the robots that have none."""
        workload = self._workload
        while free := [r for r in self._working.values() if r.letter not in workload.robot_jobs]:
            # Jobs that name a robot are done in the order of their queue.
            jobs = [job for robot in free for job in self._possible(robot.letter, 1, free)]
            jobs += self._possible(None, CANDIDATES + len(free), free)
            candidates = [self._candidate(job, now_s) for job in jobs]
            pairs = assign(free, candidates, self._travel) if jobs else []
            for robot, job in pairs:
                assigned_s, letter = jobs[job].after(now_s), free[robot].letter
                workload.update(
                    jobs[job], state="assigned", robot=letter, assigned_s=assigned_s, reason=None
                )
            if not pairs:
                return

    def review(self, had_hindered: bool) -> list[Job]:
        """Note on the robots' jobs, and on the first of each queue, why they cannot go on.

        Return those that cannot. A job that another robot could do goes back to the queue.
        """
        workload = self._workload
        cut_off = {self._letters[robot] for robot in self._method.cut_off_robots()}
        if self._is_clear and not (had_hindered or cut_off):
            return []
        for job in list(workload.robot_jobs.values()):
            if job.state == "assigned" and self._hindrance(job):
                workload.requeue(job)
        hindered = []
        for job in self._under_review():
            reason = self._hindrance(job)
            if not reason and job.robot in cut_off:
                reason = f"Robot {job.robot} has no room to pass, on its way to {_next_name(job)}."
            if not job.has_ended:
                workload.update(job, reason=reason)
            if reason:
                hindered.append(workload.jobs[job.number])
        return hindered

    def may_go(self, job: Job) -> bool:
        """Whether the job's robot is in service, and the floor has a way for it."""
        return self._is_clear or not self._hindrance(job)

    def expected_s(self, job: Job) -> float:
        """Return how long the job's robot would take to its next place, if it were alone."""
        robot = self._working[str(job.robot)]
        moves = self._travel.lengths_from(robot.cell)[self._cell[job.next_cell]]
        return float(moves * robot.move_s)

    def _under_review(self) -> list[Job]:
        workload = self._workload
        jobs = list(workload.robot_jobs.values())
        for queue in workload.queues.values():
            possible = 0
            for _, number in queue:
                jobs.append(workload.jobs[number])
                possible += not self._hindrance(jobs[-1])
                if possible > CANDIDATES:
                    break
        return sorted(jobs, key=lambda job: job.number)

    def _possible(self, letter: str | None, most: int, free: list[FreeRobot]) -> Iterator[Job]:
        """Yield the first jobs of a queue that one of these robots could do."""
        robots = [self._working[letter]] if letter else free
        for _, number in self._workload.queues.get(letter, ()):
            job = self._workload.jobs[number]
            if self._can_carry(job) and self._can_reach(robots, job.next_cell):
                yield job
                if not (most := most - 1):
                    return

    def _candidate(self, job: Job, now_s: float) -> Candidate:
        urgency = job.priority + math.floor(max(0, now_s - job.posted_s) / PRIORITY_STEP_S)
        cells = self._cell[job.next_cell], self._cell[job.drop_cell]
        return Candidate(*cells, urgency, job.for_robot)

    def _hindrance(self, job: Job) -> str | None:
        letter = job.robot or job.for_robot
        if letter and letter not in self._working:
            return f"Robot {letter} is out of service{', with the load on it' * job.is_loaded}."
        if not self._working:
            return "No robot is in service."
        robots = [self._working[letter]] if letter else list(self._working.values())
        if not self._can_reach(robots, job.next_cell):
            who = f"Robot {letter} has no" if letter else "No robot has a"
            return f"{who} way to {_next_name(job)}: {_BARRED}."
        if job.pick and not job.is_loaded and not self._can_carry(job):
            places = f"from {place_name(job.pick)} to {place_name(job.drop)}"
            return f"There is no way {places}: {_BARRED}."
        return None

    def _can_reach(self, robots: list[FreeRobot], cell: Cell) -> bool:
        return any(self._travel.has_way(robot.cell, self._cell[cell]) for robot in robots)

    def _can_carry(self, job: Job) -> bool:
        return self._travel.has_way(self._cell[job.next_cell], self._cell[job.drop_cell])


def _next_name(job: Job) -> str:
    return place_name(job.next_place)
