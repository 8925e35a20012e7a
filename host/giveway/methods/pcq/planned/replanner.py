"""Planning from where the robots stand, on the belief map, and turning the plan into edits."""

import logging
from collections.abc import Iterable
from dataclasses import asdict, replace
from itertools import compress
from typing import Any

import numpy as np

from giveway.engine.records import columns
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, State
from giveway.errors import InputError, RunError, option
from giveway.jit import working_time
from giveway.methods.pcq.belief_map import BeliefMap
from giveway.methods.pcq.monitor import Monitor
from giveway.methods.pcq.planned.install import policy_edits
from giveway.methods.pcq.planned.timing import timing_of
from giveway.methods.pcq.planned.watch import PlanMemory
from giveway.methods.pcq.table_edits import Edits
from giveway.planning import NoPlan, Policy, Problem, plan
from giveway.planning.lifelong import JobFleet, LifelongPlanner, Progress
from giveway.planning.paths import TimedPath
from giveway.worlds import Position
from giveway.worlds.units import TICK_MS

BRIEF_ROUNDS = 20  # For each robot, where a plan will be used only once.

_NO_POLICY = Policy((), (), (), (), None)
_log = logging.getLogger(__name__)

Order = tuple[int, ...] | None  # Of arrival.


class Replanner:
    """Plans thoroughly where the plan will serve many episodes, and briefly elsewhere.

    With routes or jobs, and while a robot is stuck or a cell is closed, it hands over
    to a `LifelongPlanner`.
    """

    def __init__(self, spec: Spec, belief: BeliefMap, capacity: int, rounds: int | None) -> None:
        self.seconds = 0.0  # Spent on planning since the caller last set it to 0.
        self.failures = 0
        self.is_lasting = False  # The latest plan was made for the starts of every episode.
        self.is_staged = False  # This episode's plan has needed more than one set of tables.
        self._spec = spec
        self._belief = belief
        self._capacity = capacity
        self._rounds = rounds
        self._seed = spec.seed
        self._latest: tuple[list[int], Policy] | None = None  # With the robots that it is for.
        self._lasting: tuple[object, Policy] | None = None  # With the problem that it solves.
        self._lifelong: LifelongPlanner | None = None  # If it made the latest plan.
        self._costs: int | None = None  # The checksum of those that the latest plan counted on.
        self._planned_at = 0.0  # The tick or second of its latest plan, over all episodes.

    @property
    def cut_off(self) -> list[int]:
        """The robots of which the latest plan has proved that they cannot reach their goals."""
        if not (self._lifelong and self._latest):
            return []
        return list(compress(self._latest[0], self._lifelong.progress.is_cut_off))

    def edits(
        self, state: State, monitor: Monitor, memory: PlanMemory, order: Order
    ) -> Edits | None:
        """Return the edits that install a new plan, or None if there is no plan."""
        clock = state.clock[0]
        is_exploring = any(m >= clock.episode - 1 >= 0 for m in self._belief.found_walls.values())
        is_settled = not (is_exploring or self._belief.closed)
        self.is_lasting = clock.tick == 0 and self._spec.repeats_starts and is_settled
        robots, was_cut_off = columns(state.robots), self.cut_off
        present = np.flatnonzero(robots["is_present"] & ~robots["is_retired"]).astype(np.int32)
        memory.is_stuck[:] = columns(monitor.robots)["is_stuck"]
        if not len(present):
            memory.stage_ends[:], memory.is_at_rest[:] = NOBODY, True
            return []
        policy = self._plan_or_none(state, monitor, present.tolist(), order)
        clock.wants_dispatch |= self.cut_off != was_cut_off
        if policy is None:
            return None
        self.is_staged = policy.stage_end is not None or bool(self.is_staged and clock.tick)
        memory.stage_ends[:], memory.is_at_rest[:] = NOBODY, True
        memory.is_at_rest[present] = [len(path.cells) == 1 for path in policy.timed_paths]
        if policy.stage_end:
            memory.stage_ends[present] = self._belief.cells[list(policy.stage_end)]
        return policy_edits(state.learners, policy, present, self._belief.cells)

    def state_dict(self) -> dict[str, Any]:
        """Of the latest plan, only the paths bear on the next. A lasting one can be made again."""
        present, policy = self._latest or ([], _NO_POLICY)
        return {
            "seed": self._seed,
            "failures": self.failures,
            "is_staged": self.is_staged,
            "present": present,
            "paths": [[path.cells.tolist(), path.ticks.tolist()] for path in policy.timed_paths],
            "stays": policy.stays,
            "progress": self._lifelong and asdict(self._lifelong.progress),
            "planned_at": self._planned_at,
            "costs": self._costs,
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        paths = tuple(TimedPath(*np.array(path, np.int32)) for path in saved["paths"])
        policy = replace(_NO_POLICY, timed_paths=paths, stays=tuple(saved["stays"]))
        self._seed, self.failures = saved["seed"], saved["failures"]
        self.is_staged, self._latest = saved["is_staged"], (saved["present"], policy)
        self._lifelong, self._planned_at = None, saved["planned_at"]
        self._costs = saved.get("costs")
        if saved["progress"]:
            self._lifelong = self._new_lifelong_planner(saved["present"])
            self._lifelong.progress = Progress(**saved["progress"])

    def begin_new_run(self) -> None:
        """Forget all of a loaded state but its seed, which gives the same plan again."""
        self.failures, self._latest, self._lifelong = 0, None, None

    def _plan_or_none(
        self, state: State, monitor: Monitor, present: list[int], order: Order
    ) -> Policy | None:
        """If there is no plan, give up the guessed order, and then the walls found earlier."""
        while True:
            began = working_time()
            try:
                policy = self._plan(state, monitor, present, order)
            except NoPlan as failure:
                if order:
                    order = None
                elif not (failure.proved and self._belief.forget_walls(state.clock[0].episode)):
                    self._report(failure, state)
                    return None
            else:
                self._latest, self._costs = (present, policy), self._belief.costs_checksum
                return policy
            finally:
                self.seconds += working_time() - began

    def _plan(self, state: State, monitor: Monitor, present: list[int], order: Order) -> Policy:
        belief, everyone = self._belief, columns(state.robots)
        robots = everyone[present]
        due = [robot for robot in order or () if robot in present]
        due = [robot for robot in due if not everyone["goal_worth"][robot]]
        is_idle = robots["takes_jobs"] & (robots["is_loading"] | (robots["goal"] == NOBODY))
        problem = Problem(
            belief.floor.neighbours,
            belief.vertices[robots["cell"]].tolist(),
            belief.vertices[np.where(is_idle, robots["cell"], robots["goal"])].tolist(),
            (robots["stays"] & ~robots["takes_jobs"]).tolist(),
            tuple(map(present.index, due)) or None,
            timing=timing_of(state, belief, present),
            exclusive=belief.exclusive,
        )
        stuck = np.flatnonzero(columns(monitor.robots)["is_stuck"][present]).tolist()
        # Robots that are due after a stuck one have to wait for it anyway.
        if self._spec.is_continuous or (stuck and not due) or belief.closed:
            return self._plan_lifelong(state, monitor, present, problem, stuck)
        self._lifelong = None
        if self.is_lasting:
            tasks = (present, problem.starts, problem.goals, problem.stays, problem.order)
            key = (tasks, set(belief.found_walls), problem.timing, problem.exclusive)
            if not self._lasting or self._lasting[0] != key:
                policy = plan(problem, self._seed, self._rounds, capacity=self._capacity)
                self._lasting = key, policy
            return self._lasting[1]
        if state.clock[0].tick and (previous := self._previous(present)):
            return plan(problem, self._seed, previous=previous, capacity=self._capacity)
        return plan(problem, self._seed, BRIEF_ROUNDS * len(present), capacity=self._capacity)

    def _plan_lifelong(
        self, state: State, monitor: Monitor, present: list[int], problem: Problem, stuck: list[int]
    ) -> Policy:
        clock, fleet = state.clock[0], monitor.fleet[0]
        ticks = int(clock.episode) * int(state.rules[0].max_ticks) + int(clock.tick)
        now = int(clock.floor_ms) / TICK_MS if clock.has_bodies else ticks
        if not (self._lifelong and self._latest and self._latest[0] == present):
            self._lifelong, self._planned_at = self._new_lifelong_planner(present), now
        if ticks == 0 and not (self._spec.takes_jobs or self._belief.closed):
            self._lifelong.check(problem)
        # Slip is no reason for priority. It delays a robot's own moves, and those that it awaits.
        success_rate = 1 - int(fleet.failed_moves) / (int(fleet.moves) + 1)
        elapsed, self._planned_at = (now - self._planned_at) * success_rate**2, now
        policy = self._lifelong.replan(problem, self._previous(present), elapsed, stuck)
        is_cut_off = any(self._lifelong.progress.is_cut_off) and not stuck
        if is_cut_off and self._belief.forget_walls(clock.episode):
            reopened = replace(problem, neighbours=self._belief.floor.neighbours)
            return self._lifelong.replan(reopened, policy, 0)
        return policy

    def _previous(self, present: list[int]) -> Policy | None:
        """Return the latest plan, if it was made for these robots and for today's costs."""
        robots, policy = self._latest or (None, None)
        return policy if (robots, self._costs) == (present, self._belief.costs_checksum) else None

    def _new_lifelong_planner(self, present: list[int]) -> LifelongPlanner:
        world, vertices = self._spec.world, self._belief.vertices

        def located(positions: Iterable[Position]) -> list[int]:
            return [int(vertices[world.cell(position)]) for position in positions]

        tasks = [world.tasks[robot] for robot in present]
        jobs = JobFleet()
        if self._spec.takes_jobs:
            robots = {robot for robot, task in enumerate(tasks) if task.goal is None}
            stations = located(station.cell for station in world.stations)
            jobs = JobFleet(robots, stations, located(world.parking))
        routes = [located(task.route) for task in tasks]
        return LifelongPlanner(routes, self._seed, self._capacity, jobs)

    def _report(self, failure: NoPlan, state: State) -> None:
        """Refuse a task that is proved impossible. Otherwise warn, once."""
        spec, clock = self._spec, state.clock[0]
        if failure.proved and (spec.repeats_starts or spec.is_continuous):
            remedy = "Give the robots room to pass, or change their tasks."
            if columns(state.robots)["stays"].any():
                remedy += f" Or try {option('arrival', 'leave')}."
            kind = RunError if clock.episode or clock.tick else InputError
            raise kind(f"{spec.world.name} has no solution. {failure.cause}", remedy)
        if not self.failures:
            verdict = "has no solution" if failure.proved else "may still have a solution"
            _log.warning(
                f"No plan for episode {clock.episode} of {spec.world.name}, which {verdict}. "
                f"{failure} Where there is no plan, the robots learn on the floor."
            )
        self.failures += 1
