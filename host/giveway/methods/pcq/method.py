"""Prioritised CQ-learning: the host plans what it can foresee, and robots learn what it cannot.

`kernels` runs in every tick. When it finds that the tables may be out of date, `Pcq.attend`
updates the belief map, and then has either `planned` or `learned` fill the tables.
"""

from collections.abc import Mapping
from copy import deepcopy
from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from giveway.engine.grid import GOAL_REWARD
from giveway.engine.records import Records, columns
from giveway.engine.setup import goal_cell
from giveway.engine.spec import Spec, Trained
from giveway.engine.state import NOBODY, Edit, State
from giveway.engine.tables import Tables
from giveway.jit import compiled
from giveway.methods.automata import AutomatonSettings, configure_automaton
from giveway.methods.base import Method
from giveway.methods.edits import join_edits
from giveway.methods.pcq import format_1
from giveway.methods.pcq.arrival_order import ArrivalOrder
from giveway.methods.pcq.belief_map import BeliefMap
from giveway.methods.pcq.costs.analyst import CostAnalyst
from giveway.methods.pcq.earlier_runs import for_learner, has_same_goals, has_same_map
from giveway.methods.pcq.evaluation import StoredEvaluation
from giveway.methods.pcq.kernels import LEARNED_KERNELS, PLANNED_KERNELS, Memory
from giveway.methods.pcq.learned.learner import FloorLearner
from giveway.methods.pcq.monitor import new_monitor, note_goals
from giveway.methods.pcq.planned.replanner import Replanner
from giveway.methods.pcq.planned.watch import new_plan_memory
from giveway.methods.pcq.reasons import REASONS
from giveway.methods.pcq.settings import PcqSettings, check_spec
from giveway.methods.pcq.table_edits import Edits
from giveway.methods.pcq.visitors.kernels import with_visitors
from giveway.methods.pcq.visitors.learner import VisitorLearner
from giveway.methods.settings import fixed_point
from giveway_core.layout import ALPHA
from giveway_core.learners import prioritised, visitors

FIXED_WALL_FACTOR = 16  # Times `retry`, for the walls that `pcq-ni` meets as it first explores.


class Pcq(Method[PcqSettings]):
    settings_class = PcqSettings
    kernels = PLANNED_KERNELS
    tests = REASONS
    follows_routes = tolerates_delay = True
    knows_walls: ClassVar[bool] = True
    scale = 1
    memory: Memory

    def __init__(self, spec: Spec) -> None:
        super().__init__(spec)
        check_spec(spec)
        settings = self.settings
        self._belief = BeliefMap(spec.world, self.knows_walls)
        self._replanner = Replanner(spec, self._belief, settings.capacity, settings.rounds or None)
        self._learner = FloorLearner(spec, self._belief, settings.gla)
        self._costs = CostAnalyst(spec, self._belief, is_learning=settings.alpha > 0)
        self.memory = Memory(
            new_monitor(spec), new_plan_memory(spec), self._learner.memory, self._costs.samples
        )
        self._visitors = None
        if spec.world.visitors and settings.visitors:
            self._visitors = VisitorLearner(spec, self._belief, settings.visitor_gla)
            self.memory = self.memory._replace(visitors=self._visitors.memory)
        self._may_plan = spec.plan and spec.may_wait  # A plan is kept by waiting.
        self._order = ArrivalOrder()
        self._guess: tuple[int, ...] | None = None  # The order of arrival that is being tried.
        self._retry_after = settings.retry
        self._evaluation = StoredEvaluation(spec)
        if spec.start and has_same_map(spec, spec.start):
            if "walls" in spec.start.knowledge and has_same_goals(spec, spec.start):
                self._start_from(spec.start.knowledge)
            self._costs.start_from(spec.start)
        if self._evaluation.is_active and self._learner.has_filled_tables:
            self._may_plan = False
        self._set_mode(is_planning=self._may_plan)

    def initial_tables(self, robot: int) -> Tables:
        world, actions = self.spec.world, self.spec.actions
        capacity = self.settings.capacity
        if self._visitors and "capacity" not in self.settings.model_fields_set:
            capacity *= 2
        shape = (len(world.positions), actions, actions, capacity)
        tables = Tables.blank(self._code, *shape, self.scale, has_times=True)
        tables.words[ALPHA] = fixed_point("alpha", self.settings.alpha)
        goal = max(goal_cell(world, robot), 0)  # A robot that takes jobs gets its rows by a plan.
        tables.rows[:] = tables.stored(self._belief.rows(goal, actions))
        configure_automaton(tables, AutomatonSettings(gla_rate=0.1))
        return tables

    def inherited_tables(self, robot: int, start: Trained) -> Tables:
        """Move times do not depend on the goal, so on the same map they suit any task."""
        spec, has_times = self.spec, len(start.tables[0].times) > 0
        is_new_task = has_same_map(spec, start) and not has_same_goals(spec, start)
        if not (is_new_task and has_times and spec.episodes):
            return super().inherited_tables(robot, for_learner(start, robot, self._code))
        tables = self.initial_tables(robot)
        if robot < len(start.tables):
            tables.adopt_times(start.tables[robot])
        return tables

    def attend(self, state: State) -> Records[Edit] | None:
        clock, monitor = state.clock[0], self.memory.monitor
        if self._visitors and clock.awaits_answers:
            stopwatches = self.memory.costs.stopwatches
            return join_edits(self._visitors.edits(state, monitor, stopwatches), clock)
        has_new_costs = self._costs.review(state, monitor)
        if self._costs.was_only_reason() and not (has_new_costs or clock.has_bodies):
            return None
        if has_new_costs:
            self._learner.invalidate_tables()
        self._update_map_and_goals(state)
        if clock.is_closing:
            self._update_order(state)
            monitor.fleet[0].is_start_ready = False
            return join_edits(self._evaluation.final_edits(state), clock)
        if clock.tick == 0 and self._order.matters:
            self._guess_order(state)
        edits = self._fill_tables(state)
        self._costs.explain_entries(edits)
        monitor.successors[:] = self._belief.successors
        return join_edits(edits, clock)

    def findings(self, tables: list[Tables]) -> dict[str, Any]:
        monitor = self.memory.monitor
        return {
            "plan": self._may_plan,
            "plans_not_found": self._replanner.failures,
            "walls_found": len(self._belief.found_walls),
            "averted_conflicts": int(self.memory.learned.progress[0].averted_conflicts),
            "stuck_robots": int(monitor.fleet[0].stuck_findings),
            "stuck": [robot for robot, each in enumerate(monitor.robots) if each.was_ever_stuck],
            **(self._visitors.findings() if self._visitors else {}),
        } | self._costs.summary(tables)

    def learned_times(self, state: State) -> dict[str, Any]:
        """Return the move times that have been learned so far, with their evidence."""
        return self._costs.learned_times([Tables(words, self.scale) for words in state.learners])

    def time_factors(self) -> tuple[NDArray[Any], NDArray[Any]]:
        return self._belief.cell_factors[self._belief.vertices], self._belief.robot_factors

    def cut_off_robots(self) -> list[int]:
        return self._replanner.cut_off

    def host_needed_because(self, state: State) -> str | None:
        if self._visitors:
            return "only the host knows where the visitors are"
        if self.memory.monitor.fleet[0].is_planning and self._replanner.is_staged:
            return "the tables hold only a part of a plan, and the host pushes the other parts"
        return None

    def knowledge(self) -> dict[str, Any]:
        return self.state_dict()

    def state_dict(self) -> dict[str, Any]:
        return {
            "walls": self._belief.state_dict(),
            "order": asdict(self._order),
            "guess": self._guess,
            "retry_after": self._retry_after,
            "is_start_ready": bool(self.memory.monitor.fleet[0].is_start_ready),
            "planned": self._replanner.state_dict(),
            "learned": self._learner.state_dict(),
            "visitors": self._visitors and self._visitors.state_dict(),
            "costs": self._costs.state_dict(),
        }

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        if "planned" not in saved:
            saved = format_1.upgraded_state_dict(saved, self.state_dict())
        self._belief.load_state_dict(saved["walls"])
        self._order = ArrivalOrder(**saved["order"])
        self._guess = saved["guess"] and tuple(saved["guess"])
        self._retry_after = saved["retry_after"]
        self._replanner.load_state_dict(saved["planned"])
        self._learner.load_state_dict(saved["learned"])
        if self._visitors and saved.get("visitors"):
            self._visitors.load_state_dict(saved["visitors"])
        if "costs" in saved:
            self._costs.load_state_dict(saved["costs"])
        self._set_mode(is_planning=bool(self.memory.monitor.fleet[0].is_planning))

    def migrate_memory(self, arrays: dict[str, Any]) -> None:
        if "costs.schedule" not in arrays:  # Then the robots' tables have no room for times.
            self.memory.costs.schedule[0].is_learning = False
            arrays |= format_1.named_arrays(self.memory) | arrays
        if "mind" in arrays:
            arrays |= format_1.upgraded_arrays(arrays, self.memory)

    @property
    def _code(self) -> int:
        return visitors.CODE if self._visitors else prioritised.CODE

    def _start_from(self, knowledge: Mapping[str, Any]) -> None:
        """Load an earlier run's state, but for what belongs to its own episodes and settings."""
        retry_after = self._retry_after
        self.load_state_dict(deepcopy(dict(knowledge)))
        self._belief.load_state_dict((wall, -1) for wall in self._belief.found_walls)
        self._replanner.begin_new_run()
        if self._visitors:
            self._visitors.backups = 0
        self._guess, self._retry_after = None, retry_after
        factor = 1 if self.knows_walls else FIXED_WALL_FACTOR
        self.memory.monitor.fleet[0].retry_episode = retry_after * factor or NOBODY

    def _fill_tables(self, state: State) -> Edits:
        """Install a plan if there is one. Otherwise the robots learn on the floor."""
        monitor, replanner = self.memory.monitor, self._replanner
        fleet, edits = monitor.fleet[0], None
        fleet.is_start_ready = True
        # A change in the group is no reason to ask for a plan that was not found before.
        is_regrouping = state.clock[0].tick and self.memory.learned.progress[0].needs_restart
        if self._may_plan and not is_regrouping:
            replanner.seconds = 0.0
            edits = replanner.edits(state, monitor, self.memory.planned, self._guess)
            self.plan_seconds += replanner.seconds
            fleet.is_start_ready = replanner.is_lasting
        if edits is not None:
            self._set_mode(is_planning=True)
            self._learner.invalidate_tables()
            return [] if self._evaluation.keeps_plan(state, replanner) else edits
        if self._evaluation.keeps_tables(self._learner):
            self._set_mode(is_planning=True)  # Their roles are unknown, so robots see everyone.
            return []
        self._set_mode(is_planning=False)
        return self._learner.edits(state, monitor)

    def _set_mode(self, is_planning: bool) -> None:
        self.memory.monitor.fleet[0].is_planning = is_planning
        kernels = PLANNED_KERNELS if is_planning else LEARNED_KERNELS
        self.kernels = with_visitors(kernels) if self._visitors else kernels

    def _update_map_and_goals(self, state: State) -> None:
        """Note new walls and goals. A closed passage is tried again, ever more rarely."""
        clock, monitor = state.clock[0], self.memory.monitor
        fleet = monitor.fleet[0]
        self._belief.update_closed(state)
        if clock.episode == fleet.retry_episode and clock.tick == 0:
            waited = int(clock.episode) - max(self._belief.found_walls.values(), default=0)
            if self._belief.forget_walls(clock.episode):
                self._retry_after = 2 * max(self._retry_after, waited)
        compiled(note_goals)(state.robots, monitor.robots)
        for index in np.flatnonzero(columns(monitor.robots)["blocked_action"] != NOBODY).tolist():
            robot, status = state.robots[index], monitor.robots[index]
            self._schedule_retry(int(clock.episode))
            self._belief.add_wall(robot.origin, status.blocked_action, clock.episode)
            status.blocked_action = NOBODY

    def _schedule_retry(self, episode: int) -> None:
        """Set when the wall that has just been met is tried again, unless that is due sooner."""
        fleet = self.memory.monitor.fleet[0]
        latest = max(self._belief.found_walls.values(), default=-1)
        if latest < episode and self._retry_after:
            # While robots first explore a floor, what they meet is mostly there to stay.
            is_exploring = not self.knows_walls and episode <= max(0, 2 * latest + 1)
            due = episode + self._retry_after * (FIXED_WALL_FACTOR if is_exploring else 1)
            is_pending = fleet.retry_episode > episode
            fleet.retry_episode = min(due, fleet.retry_episode) if is_pending else due

    def _update_order(self, state: State) -> None:
        """Learn about the order of arrival from an episode in which a goal paid less."""
        fleet, statuses = self.memory.monitor.fleet[0], self.memory.monitor.robots
        if fleet.was_underpaid:
            fleet.was_underpaid = False
            arrivals = {
                index: (int(statuses[index].first_arrival), bool(robot.goal_worth == GOAL_REWARD))
                for index, robot in enumerate(state.robots)
                if robot.goal_worth
            }
            self._order.observe(arrivals)

    def _guess_order(self, state: State) -> None:
        robots = state.robots
        present = [index for index, robot in enumerate(robots) if robot.is_present]
        present.sort(key=lambda at: self._belief.distance(robots[at].cell, robots[at].goal))
        self._guess = self._order.guess(present)
        self._learner.require_order(self._guess)


METHOD = Pcq
