"""Planning from where the robots stand, on the belief map, and turning the plan into edits."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from giveway.engine.records import Ints, columns
from giveway.engine.spec import Spec
from giveway.engine.state import NOBODY, State
from giveway.engine.tables import Tables
from giveway.errors import InputError, RunError, option
from giveway.jit import working_time
from giveway.methods.pcq.belief_map import BeliefMap
from giveway.methods.pcq.monitor import Monitor
from giveway.methods.pcq.planned.watch import PlanMemory
from giveway.methods.pcq.reasons import PLANNING
from giveway.methods.pcq.table_edits import Edits, plan_entry_edits, row_edits
from giveway.planning import NoPlan, Policy, Problem, plan
from giveway.planning.paths import TimedPath
from giveway_core.layout import NOWHERE

BRIEF_ROUNDS = 20  # For each robot, where a plan will be used only once.

_NO_POLICY = Policy((), (), (), (), None)
_log = logging.getLogger(__name__)

Order = tuple[int, ...] | None  # Of arrival.


class Replanner:
    """It plans thoroughly where the plan will serve many episodes, and briefly elsewhere."""

    def __init__(self, spec: Spec, belief: BeliefMap, capacity: int, rounds: int | None) -> None:
        self.seconds = 0.0  # Spent on planning since the caller last set it to 0.
        self.failures = 0
        self.is_lasting = False  # The latest plan was made for the starts of every episode.
        self.is_staged = False  # The latest plan's tables cover only its beginning.
        self._spec = spec
        self._belief = belief
        self._capacity = capacity
        self._rounds = rounds
        self._seed = spec.seed
        self._latest: tuple[list[int], Policy] | None = None  # With the robots that it is for.
        self._lasting: tuple[object, Policy] | None = None  # With the problem that it solves.

    def edits(
        self, state: State, monitor: Monitor, memory: PlanMemory, order: Order
    ) -> Edits | None:
        """Return the edits that install a new plan, or None if there is no plan."""
        clock = state.clock[0]
        is_exploring = any(m >= clock.episode - 1 >= 0 for m in self._belief.found_walls.values())
        self.is_lasting = clock.tick == 0 and self._spec.repeats_starts and not is_exploring
        present = np.flatnonzero(columns(state.robots)["is_present"]).astype(np.int32)
        policy = self._plan_or_none(state, present.tolist(), order)
        if policy is None:
            return None
        self.is_staged = policy.stage_end is not None
        memory.stage_ends[:] = NOBODY
        if policy.stage_end:
            memory.stage_ends[present] = self._belief.cells[list(policy.stage_end)]
        return self._install(state, policy, present)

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
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        paths = tuple(TimedPath(*np.array(path, np.int32)) for path in saved["paths"])
        policy = replace(_NO_POLICY, timed_paths=paths, stays=tuple(saved["stays"]))
        self._seed, self.failures = saved["seed"], saved["failures"]
        self.is_staged, self._latest = saved["is_staged"], (saved["present"], policy)

    def begin_new_run(self) -> None:
        """Forget all of a loaded state but its seed, which gives the same plan again."""
        self.failures, self._latest = 0, None

    def _plan_or_none(self, state: State, present: list[int], order: Order) -> Policy | None:
        """If there is no plan, give up the guessed order, and then the walls found earlier."""
        while True:
            began = working_time()
            try:
                policy = self._plan(state, present, order)
            except NoPlan as failure:
                if order:
                    order = None
                elif not (failure.proved and self._belief.forget_walls(state.clock[0].episode)):
                    self._report(failure, state)
                    return None
            else:
                self._latest = present, policy
                return policy
            finally:
                self.seconds += working_time() - began

    def _plan(self, state: State, present: list[int], order: Order) -> Policy:
        belief, everyone = self._belief, columns(state.robots)
        robots = everyone[present]
        due = [robot for robot in order or () if not everyone["goal_worth"][robot]]
        problem = Problem(
            belief.floor.neighbours,
            belief.vertices[robots["cell"]].tolist(),
            belief.vertices[robots["goal"]].tolist(),
            robots["stays"].tolist(),
            tuple(map(present.index, due)) or None,
        )
        if self.is_lasting:
            tasks = (present, problem.starts, problem.goals, problem.stays, problem.order)
            key = (tasks, set(belief.found_walls))
            if not self._lasting or self._lasting[0] != key:
                policy = plan(problem, self._seed, self._rounds, capacity=self._capacity)
                self._lasting = key, policy
            return self._lasting[1]
        if state.clock[0].tick and self._latest and self._latest[0] == present:
            return plan(problem, self._seed, previous=self._latest[1], capacity=self._capacity)
        return plan(problem, self._seed, BRIEF_ROUNDS * len(present), capacity=self._capacity)

    def _install(self, state: State, policy: Policy, present: Ints) -> Edits:
        """Leave out what concerns vertices that are not cells, as no robot can ever be there."""
        edits, cells_of = [], self._belief.cells
        places = {robot: place for place, robot in enumerate(present.tolist())}
        for robot, words in enumerate(state.learners):
            tables = Tables(words, 1)
            if robot not in places:
                edits += plan_entry_edits(robot, tables, np.zeros((0, 3), int), tables.rows[:0])
                continue
            vertices, rows = policy.rows[places[robot]]
            keys, corrections = policy.entries[places[robot]]
            own, others, theirs = keys.T
            keys = np.column_stack([cells_of[own], present[others], cells_of[theirs]])
            is_real = (keys[:, 0] != NOWHERE) & (keys[:, 2] != NOWHERE)
            edits += plan_entry_edits(robot, tables, keys[is_real], corrections[is_real])
            cells = cells_of[vertices]
            is_real = cells != NOWHERE
            edits += row_edits(robot, tables, cells[is_real], rows[is_real], PLANNING)
        return edits

    def _report(self, failure: NoPlan, state: State) -> None:
        """Refuse a task that is proved impossible. Otherwise warn, once."""
        spec, clock = self._spec, state.clock[0]
        if failure.proved and spec.repeats_starts:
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
