"""Lifelong planning: replanning as goals keep changing, so that no robot starves.

An ordinary plan has the least sum of steps to the next stations. It treats a robot as gone once it
has reached one, which is safe because the host plans again in that very tick. But such plans can
put one robot off for ever, and on a tight floor none may be found. So each robot has a deadline.
If one would be missed, the robot with the earliest gets a turn with priority: paths on which the
others only make way, and nobody is treated as gone. They are kept until it has arrived, and the
rest of the fleet works round their cells.
"""

import zlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from giveway.planning.graph import NONE, distances_to, ints
from giveway.planning.parking import Traffic, parking_places, passes
from giveway.planning.pebble_motion import clear_way, unreachable_stop, vacate
from giveway.planning.planner import plan
from giveway.planning.policy import Policy
from giveway.planning.problem import NoPlan, Problem, prepare
from giveway.planning.retries import retry_cells, tries_at_once, with_retries
from giveway.planning.scene import Paths, Scene, scene_of
from giveway.worlds.units import TICK_MS

# A robot's deadline is this many times its least time alone, plus so many cells' time.
DETOUR_FACTOR, SLACK = 2, 10
ROBOTS_PER_SLACK = 4  # A turn with priority holds up a large fleet more, so that gets more slack.
RETRY_INTERVAL = 20  # A stuck robot gets to try a move about this often, at the least.


@dataclass
class Progress:
    """What lifelong planning remembers besides the last policy. All of it is plain JSON."""

    goals: list[int]
    time_left: list[float]  # Seconds to each robot's deadline. A stuck one's is for a try.
    is_cut_off: list[bool]  # It is proved that the robot cannot reach its goal.
    priority: int = NONE  # The robot whose turn it is.
    making_way: list[int] = field(default_factory=list)  # Who moves for that one, itself included.
    layout: int = NONE  # A checksum of the floor, and of who is free to move on it.


class JobFleet(NamedTuple):
    """The robots that take jobs, and the cells that matter when they are idle."""

    robots: Collection[int] = ()
    stations: Sequence[int] = ()
    parking: Sequence[int] = ()


_NO_JOBS = JobFleet()


class LifelongPlanner:
    """Plans for the same robots again and again. `routes` has each one's stations, if any.

    A robot that takes jobs is idle while its goal is the cell that it stands on.
    """

    def __init__(
        self, routes: Sequence[Sequence[int]], seed: int, capacity: int, jobs: JobFleet = _NO_JOBS
    ) -> None:
        robots = len(routes)
        self.progress = Progress([NONE] * robots, [0.0] * robots, [False] * robots)
        self._routes, self._capacity, self._jobs = routes, capacity, jobs
        self._works_on = [bool(route) or robot in jobs.robots for robot, route in enumerate(routes)]
        self._quick_plan = partial(plan, seed=seed, capacity=capacity, quick=True)
        self._traffic = Traffic(routes)

    def check(self, problem: Problem) -> None:
        """Raise `NoPlan` if it can be proved that some robot will never reach a station or goal."""
        scene = scene_of(problem, self._works_on, ())
        # Leaving robots out can only make the others' tasks easier.
        robots = [robot for robot in scene.movable if not scene.leaves[robot]]
        stops = [self._routes[robot] or [scene.goals[robot]] for robot in robots]
        if found := unreachable_stop(scene.floor, [scene.starts[r] for r in robots], stops):
            robot, stop = robots[found[0]], found[1]
            route = self._routes[robot]
            where = f"station {route.index(stop) + 1} of its route" if route else "its goal"
            raise NoPlan(f"No sequence of moves brings robot {robot} to {where}.", proved=True)
        try:
            self._quick_plan(problem, rounds=0)
        except NoPlan as failure:
            if failure.proved:
                raise

    def replan(
        self, problem: Problem, previous: Policy | None, elapsed: float, stuck: Collection[int] = ()
    ) -> Policy:
        """Return the policy that follows `previous`, after `elapsed` ticks or seconds.

        Call it in every tick in which a robot reaches a station, a stage ends, or a robot becomes
        stuck or moves again. The problem's order of arrival is ignored.
        """
        progress, scene = self.progress, scene_of(problem, self._works_on, stuck)
        self._update_deadlines(scene, elapsed)
        retries = retry_cells(problem, stuck, scene.floor, scene.movable.values())
        turn: Paths = {}
        if previous and progress.priority in scene.movable:
            turn = scene.remainders(previous, progress.making_way)
        if progress.priority not in turn:
            progress.priority, turn = NONE, {}
        policy = self._plan_fairly(scene, previous, turn, retries.values())
        if not retries:
            return policy
        policy = with_retries(policy, problem, retries, self._capacity)
        due = min(retries, key=progress.time_left.__getitem__)
        if progress.time_left[due] <= 0 and not (turn or tries_at_once(policy, due)):
            # Traffic keeps it from trying, so the fleet pauses and empties the cell that it needs.
            progress.priority, pushed = NONE, vacate(scene.floor, scene.movable, retries[due])
            pause = _as_stage(scene.policy(pushed, None, self._capacity))
            policy = with_retries(pause, problem, retries, self._capacity)
        for robot in retries:
            if tries_at_once(policy, robot):
                progress.time_left[robot] = RETRY_INTERVAL
        return policy

    def _plan_fairly(
        self, scene: Scene, previous: Policy | None, turn: Paths, keep_free: Collection[int]
    ) -> Policy:
        """Carry on with a turn with priority, or plan as usual, or else begin a turn."""
        progress = self.progress
        while not turn:
            policy, waiting = self._plan(scene, previous, keep_free)
            if not waiting or (policy and self._meets_deadlines(policy, waiting)):
                if policy and not scene.stuck:
                    return policy
                return scene.policy({}, policy, self._capacity)
            robot = min(waiting, key=progress.time_left.__getitem__)
            turn = clear_way(scene.floor, scene.movable, robot, scene.goals[robot]) or {}
            progress.is_cut_off[robot] = not turn
            progress.priority = robot if turn else NONE
        progress.making_way = list(turn)
        others, _ = self._plan(scene.without(turn), previous, ())
        return _as_stage(scene.policy(turn, others, self._capacity))

    def _update_deadlines(self, scene: Scene, elapsed: float) -> None:
        """Run the deadlines down, set those of new goals, and see who has no passage to one."""
        progress = self.progress
        layout = zlib.crc32(ints(list(scene.movable)).data, zlib.crc32(scene.floor.data))
        if progress.priority != NONE:
            # An overdue robot's turn does not count, or in a crowd each turn would cause others.
            elapsed = min(elapsed, max(progress.time_left[progress.priority], 0))
        progress.time_left = [ticks - elapsed for ticks in progress.time_left]
        for robot, cell in scene.movable.items():
            goal = scene.goals[robot]
            starts_afresh = goal != progress.goals[robot] or goal == cell
            if starts_afresh or layout != progress.layout:
                steps = 0 if goal == cell else int(distances_to(scene.floor, [goal])[0, cell])
                if starts_afresh or progress.is_cut_off[robot]:
                    progress.time_left[robot] = _deadline(scene, robot, steps)
                progress.is_cut_off[robot] = steps == NONE
            if starts_afresh and robot == progress.priority:
                progress.priority = NONE
        progress.goals = [g if r in scene.movable else NONE for r, g in enumerate(scene.goals)]
        progress.layout = layout

    def _plan(
        self, scene: Scene, previous: Policy | None, keep_free: Collection[int]
    ) -> tuple[Policy | None, list[int]]:
        """Return an ordinary plan, if one is found, and the robots that wait to reach a goal.

        The robots that cannot head for their goals are parked.
        """
        progress, cells, goals = self.progress, scene.movable, scene.goals
        idle = {robot for robot in cells if progress.is_cut_off[robot]}
        idle |= {robot for robot in cells if scene.stays[robot] and goals[robot] in keep_free}
        idle |= {robot for robot in self._jobs.robots if cells.get(robot) == goals[robot]}
        if progress.priority != NONE:
            steps = distances_to(scene.floor, [goals[robot] for robot in cells])
            idle |= {r for r, to_go in zip(cells, steps, strict=True) if to_go[cells[r]] == NONE}
        working = [robot for robot in cells if robot not in idle]
        parked = self._parking_places(scene, sorted(idle), working, keep_free) if idle else {}
        waiting = [robot for robot in working if cells[robot] != goals[robot]]
        try:
            return self._quick_plan(scene.problem(cells, parked), previous=previous), waiting
        except NoPlan:
            return None, waiting

    def _parking_places(
        self, scene: Scene, idle: list[int], working: list[int], keep_free: Collection[int]
    ) -> dict[int, int]:
        floor, cells, goals, jobs = scene.floor, scene.movable, scene.goals, self._jobs
        # A robot that only waits for another's turn to end stays as near as it can.
        passing = working if self.progress.priority == NONE else []
        traffic = self._traffic.of(passing, floor)
        if legs := [(cells[robot], goals[robot]) for robot in passing if robot in jobs.robots]:
            traffic += passes(floor, legs) // 1  # Nobody need move for a way that is one of many.
        traffic[[*jobs.stations, *(goals[robot] for robot in working)]] += 1
        taken = [*keep_free, *(goals[robot] for robot in working if scene.stays[robot])]
        standing = {robot: cells[robot] for robot in idle}
        return parking_places(
            floor, standing, traffic, taken, jobs.parking if passing == working else ()
        )

    def _meets_deadlines(self, policy: Policy, waiting: list[int]) -> bool:
        """Whether no deadline passes before its robot arrives or the host plans again."""
        arrivals = {robot: policy.arrival_ms[robot] / TICK_MS for robot in waiting}
        replans = [time for robot, time in arrivals.items() if self._works_on[robot]]
        if not replans:
            return True  # Then this plan runs to its end.
        soonest = min(replans)
        return all(min(time, soonest) <= self.progress.time_left[r] for r, time in arrivals.items())


def _deadline(scene: Scene, robot: int, steps: int) -> float:
    """Return the seconds that a robot gets for a goal that is so many steps away."""
    timing, slack = scene.given.timing, max(SLACK, len(scene.starts) // ROBOTS_PER_SLACK)
    if timing is None or steps <= 0:
        return DETOUR_FACTOR * steps + slack
    alone_ms = prepare(scene.problem([robot], {})).shortest_ms[0]
    slowest_ms = np.max(np.add(timing.cell_ms, timing.stop_ms))
    return float(DETOUR_FACTOR * alone_ms + slack * slowest_ms) / TICK_MS


def _as_stage(policy: Policy) -> Policy:
    """Have the host plan again once all robots have come to the ends of their paths."""
    ends = tuple(int(path.cells[-1]) for path in policy.timed_paths)
    return replace(policy, stage_end=policy.stage_end or ends)
